// Writing into a tensor that exists, and converting between dtypes.
#pragma once
#include "pointwise/pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType Target> struct To : Operation<To<Target>> {
  static constexpr std::string_view name = "to";
  static constexpr Signature signature{.takes = Takes::expressions};
  static constexpr bool is_fusable = true;
  template <class X> using Shaped = Known<shape_of<X>>;
  template <ScalarType S, Backend B, class Node> TENET_INLINE auto run(Lazy<Node>&& x) const {
    return cast<Target>(std::move(x));
  }
};

/// A row-major copy if Always, and otherwise only of what is not row-major.
template <bool Always> struct Copy : Rearrangement<Copy<Always>> {
  static constexpr std::string_view name = Always ? "clone" : "contiguous";
  static constexpr Effect effect = Always ? Effect::none : Effect::shares;
  template <class X> using Shaped = Known<shape_of<X>>;
  template <Backend B> Handle run(Handle const& x) const { return Always ? clone<B>(x) : contiguous<B>(x); }
};

/// Assignment lets its value have more dims than its target, if those have size 1. Gives no handle if it has no more.
inline Handle with_rank_of(Handle const& target, Leaves value) {
  Handle result;
  for (Leaf const& leaf : value)
    while ((result ? result : target)->rank() < leaf.handle->rank())
      result = restride::unsqueeze(result ? result : target, 0);
  return result;
}

struct Store : Operation<Store> {
  static constexpr std::string_view name = "copy_";
  static constexpr Signature signature{.takes = Takes::expressions, .roles = {Role::value, Role::stored}};
  static constexpr Gives gives = Gives::nothing;
  static constexpr Effect effect = Effect::replaces;
  template <class Target, class Value>
  using Shaped = std::conditional_t<is_ranked<shape_of<Target>>,
                                    Infer<rules::Assign, shape_of<Target>, shape_of<Value>>, Known<AnyShape>>;
  /// The compound assignment whose result this is, if any.
  std::string_view update{};
  [[nodiscard]] std::string_view shown_name() const { return update.empty() ? name : update; }

  template <ScalarType S, Backend B, class Node>
  TENET_INLINE NoResult run(Lazy<Load<S>>&& target, Lazy<Node>&& value) const {
    if constexpr (Node::dtype == S) write<B>(target.leaves[0].handle, std::move(value));
    else write<B>(target.leaves[0].handle, cast<S>(std::move(value)));
    return {};
  }

  template <ScalarType S, Backend B> NoResult run(Lazy<Load<S>>&& target, Scalar const& value) const {
    Handle const& handle = target.leaves[0].handle;
    check_fits("fill_", value, S);
    check_writable("fill_", *handle);
    before_write(handle);
    Kernels<B>::fill(handle, ElementBytes::of(S, value));
    return {};
  }

 private:
  template <Backend B, class Node> TENET_INLINE void write(Handle const& target, Lazy<Node>&& value) const {
    if (try_store_short<B, Tuning::full>(value, target)) target.note_write();
    else write_any<B>(*this, target, std::move(value));
  }
  template <Backend B, class Node>
  TENET_NOINLINE static void write_any(Store op, Handle const& target, Lazy<Node>&& value) {
    Handle const lifted = op.update.empty() ? with_rank_of(target, value.leaves) : Handle{};
    assign<B, Tuning::full>(op.shown_name(), lifted ? lifted : target, hoisted<B>(std::move(value)));
  }
};

/// Stores `op(target, operands...)` in `target`, in one pass.
template <class Op, class Target, class... Operands>
TENET_INLINE void update(Op const& op, Target const& target, Operands&&... operands) {
  using Present = KindsOf<Target, Operands...>;
  constexpr bool is_dense = !Present::overridden && !Present::poisoned && !Present::sparse && !Present::fields;
  if constexpr (!is_dense) {
    dispatch(Store{{}, Op::name}, target, dispatch(op, target, TENET_FORWARD(operands)...));
  } else if constexpr (Present::fixed) {
    FixedCall<Op>::update(op, target, computed(TENET_FORWARD(operands))...);
  } else if constexpr (Present::recorded) {
    RecordedCall<Op>::update(op, target, TENET_FORWARD(operands)...);
  } else if constexpr (Present::erased) {
    ErasedCall<Op>::update(op, target, computed(TENET_FORWARD(operands))...);
  } else {
    dispatch(Store{{}, Op::name}, target, typed_call<Computed::at_once>(op, target, TENET_FORWARD(operands)...));
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
