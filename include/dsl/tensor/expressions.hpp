// The public faces of values that are not yet computed: fused expressions, and elements picked by a tensor.
#pragma once
#include "tensor.hpp"

namespace tenet::detail {

namespace base {

#define TENET_REFUSE_UPDATE(symbol, Op) \
  template <OperandArg X> void operator symbol(X&& /*operand*/) const& { refuse<Fault::read_only, Self, X>(); }

template <class Self> struct ComputedMembers {
  static constexpr bool is_stored = false;

  /// The values, computed now, as a read-only range in row-major order.
  [[nodiscard]] TENET_TAGGED auto elements() const {
    if constexpr (!is_host<Self::backend()>) refuse<Fault::host_only, Self>();
    return Elements<element_t<Self::dtype()> const>{Access::handle(static_cast<Self const&>(*this))};
  }

  TENET_MEMBER_USES_UP(elements)

 private:
  friend Access;
  template <class... Indices> [[nodiscard]] TENET_TAGGED auto at(Indices... indices) const& {
    return value_of(static_cast<Self const&>(*this), indices...);
  }
  template <class... Indices> [[nodiscard]] TENET_TAGGED auto at(Indices... indices) && {
    return value_of(held(static_cast<Self&&>(*this)), indices...);
  }
  template <class... Indices> TENET_TAGGED static auto value_of(Self const& self, Indices... indices) {
    if constexpr (!is_host<Self::backend()>) refuse<Fault::host_only, Self, Indices...>();
    if constexpr (sizeof...(Indices) == 0) check_index_count(0, self.sizes());
    return self.item(indices...);
  }
};

}  // namespace base

/// A fused pointwise expression. It is computed at each use, from the values that its operands had when it was
/// built, and is read-only.
template <ScalarType S, Backend B, class Sh, class Node>
class Expr : public base::TypedMembers<Expr<S, B, Sh, Node>, S, B, Sh>,
             public base::ComputedMembers<Expr<S, B, Sh, Node>> {
  using Self = Expr;

 public:
  Expr(Expr const&) = default;
  TENET_INLINE Expr(Expr&&) noexcept = default;
  TENET_INLINE ~Expr() = default;
  Expr& operator=(Expr const&) & = default;
  Expr& operator=(Expr&&) & noexcept = default;

  template <class X>
    requires(!std::is_same_v<Bare<X>, Expr>)
  void operator=(X&& /*values*/) const& {  // NOLINT(misc-unconventional-assign-operator)
    refuse<Fault::read_only, X>();
  }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  template <std::same_as<Expr> X> void operator=(X const& /*values*/) && { refuse<Fault::read_only, X>(); }
  TENET_COMPOUND_ASSIGNMENTS(TENET_REFUSE_UPDATE)

 private:
  friend Access;
  TENET_INLINE Expr(Access /*key*/, Lazy<Node>&& lazy) : lazy_{std::move(lazy)} {}

  [[nodiscard]] Handle as_handle() const& {
    if constexpr (Hoists<B, Node>) return Expr{*this}.as_handle();
    else return evaluate<B, Tuning::full>(lazy_);
  }
  [[nodiscard]] Handle as_handle() && {
    auto&& own = hoisted<B>(std::move(lazy_));
    return consumed<B, Tuning::full>(own);
  }
  [[nodiscard]] TENET_INLINE Lazy<Node> as_lazy() const& { return lazy_; }
  [[nodiscard]] TENET_INLINE Lazy<Node> as_lazy() && { return std::move(lazy_); }
  [[nodiscard]] Sizes own_sizes() const { return sizes_of(lazy_.leaves); }
  [[nodiscard]] Device own_device() const { return lazy_.leaves[0].handle->device; }

  Lazy<Node> lazy_;
};

/// The members of a selection from a Base.
template <class Self, class Base> struct IndexedFace;
template <class Self, ScalarType S, Backend B>
struct IndexedFace<Self, Tensor<S, B>> : base::TypedMembers<Self, S, B, AnyShape>, base::ComputedMembers<Self> {
  TENET_TAGGED static Handle read(Selection const& selection) { return detail::read<B>(selection); }
};

#define TENET_UPDATE_SELECTED(symbol, Op)                                    \
  TENET_REFUSE_UPDATE(symbol, Op)                                            \
  template <OperandArg X> TENET_TAGGED void operator symbol(X&& operand)&& { \
    std::move(*this) = dispatch(Op{}, *this, TENET_FORWARD(operand));        \
  }

/// Elements picked by tensors or lists. It reads like an expression; as a temporary, assigning to it scatters.
template <class Base, bool Writable> class Indexed : public IndexedFace<Indexed<Base, Writable>, Base> {
  using Self = Indexed;

 public:
  Indexed(Indexed const&) = default;
  Indexed(Indexed&&) noexcept = default;
  ~Indexed() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator)
  TENET_TAGGED void operator=(Indexed const& values) && { write(values); }
  template <OperandArg X> TENET_TAGGED void operator=(X&& values) && { write(TENET_FORWARD(values)); }
  template <OperandArg X> void operator=(X&& /*values*/) const& { refuse<Fault::read_only, X>(); }
  // NOLINTEND(misc-unconventional-assign-operator)
  TENET_COMPOUND_ASSIGNMENTS(TENET_UPDATE_SELECTED)

 private:
  friend Access;
  Indexed(Access /*key*/, Selection selection) : selection_{std::move(selection)} {}

  template <class X> TENET_TAGGED void write(X&& values) {
    if constexpr (Writable) {
      Selection const target = std::move(selection_).as_target();
      dispatch(IndexPut<false>{}, Access::adopt<Base>(Handle{target.source}), target, TENET_FORWARD(values));
    } else {
      refuse<Fault::read_only, X>();
    }
  }

  [[nodiscard]] TENET_TAGGED Handle as_handle() const& { return this->read(selection_); }
  [[nodiscard]] TENET_TAGGED Handle as_handle() && {
    Selection own = std::move(selection_);
    return own.values && own.values.is_unshared() ? std::move(own.values) : this->read(own);
  }
  [[nodiscard]] TENET_TAGGED auto as_lazy() const& { return load<Base::dtype()>(as_handle()); }
  [[nodiscard]] TENET_TAGGED auto as_lazy() && { return load<Base::dtype()>(std::move(*this).as_handle()); }
  [[nodiscard]] Sizes const& own_sizes() const { return selection_.layout().sizes; }
  [[nodiscard]] Device own_device() const { return selection_.layout().device; }
  [[nodiscard]] ScalarType own_dtype() const { return selection_.layout().dtype; }

  Selection selection_;
};

#undef TENET_UPDATE_SELECTED
#undef TENET_REFUSE_UPDATE

}  // namespace tenet::detail
