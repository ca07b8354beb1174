// The layer of the front door for run-time dtypes: it promotes, casts, and switches once into the typed op.
#pragma once
#include "any_tensor.hpp"

namespace tenet::detail {

/// Judges a call's arguments by their run-time dtypes, ranks and devices.
class RuntimeVerdict {
 public:
  Device device;

  RuntimeVerdict(std::string_view operation, Signature const& signature)
      : operation_{operation}, judge_{signature, default_floating()} {}

  template <class T> void see([[maybe_unused]] Role role, T const& argument) {
    if constexpr (TensorKind<T>) see_tensor(role, argument.dtype(), argument.dim() == 0, argument.device());
    else if constexpr (TensorList<T>) for_each_item(argument, [&](auto const& item) { see(role, item); });
    else if constexpr (ScalarLike<T>) judge_.see_number(role, category(Scalar{argument}));
  }

  /// Whether converting the values to this dtype would round one of them to 16 bits.
  [[nodiscard]] bool would_round(ScalarType dtype) const {
    return compute_dtype(dtype) != dtype && value_dtypes_ != bit_of(dtype);
  }

  [[nodiscard]] bool rounds_integers() const { return judge_.rounds_integers(); }

  /// The dtype that the op runs in.
  TENET_NOINLINE ScalarType conclude() {
    judge_.conclude();
    ScalarType const culprit = judge_.culprit, other = judge_.dtype;
    switch (judge_.fault) {
      case Fault::none: return judge_.dtype;
      case Fault::dtypes_differ:
        refuse({"the operands must have one dtype, not ", other, " and ", culprit, "; convert one with to()"});
      case Fault::no_common_dtype: refuse({"no dtype holds both ", other, " and ", culprit, "; convert one with to()"});
      case Fault::index_dtype: refuse({"indices must be int32 or int64, not ", culprit});
      case Fault::mask_dtype: refuse({"a mask must be bool, not ", culprit});
      case Fault::subscript_dtype: refuse({"a subscript must be int32, int64 or bool, not ", culprit});
      case Fault::lossy_store:
        refuse({culprit, " cannot be stored in ", other, " without loss; convert it with to(), or use copy_()"});
      default: refuse({"not defined for ", culprit, "; convert with to()"});
    }
  }

 private:
  static unsigned bit_of(ScalarType dtype) { return 1U << static_cast<unsigned>(dtype); }

  [[noreturn]] void refuse(std::initializer_list<Piece> message) const { fail<DtypeError>(operation_, message); }

  TENET_NOINLINE void see_tensor(Role role, ScalarType dtype, bool zero_dim, Device where) {
    if (has_device_) check_same_device(operation_, device, where);
    device = where;
    has_device_ = true;
    if (role == Role::value) value_dtypes_ |= bit_of(dtype);
    judge_.see_tensor(role, dtype, zero_dim);
  }

  std::string_view operation_;
  Judge judge_;
  unsigned value_dtypes_ = 0;
  bool has_device_ = false;
};

inline namespace TENET_TARGET {

#ifdef TENET_SAMPLED_DTYPES
struct NotSampled {};
template <ScalarType S, ScalarType... Sampled> inline constexpr bool is_sampled = ((S == Sampled) || ...);
#endif

/// `switch_dtype` among the instances of an op. The conformance runner's sample builds only a few of CUDA's.
template <Backend B, class F> void switch_instance(ScalarType dtype, F f) {
#ifdef TENET_SAMPLED_DTYPES
  switch_dtype(dtype, [&]<ScalarType S>([[maybe_unused]] DtypeTag<S> tag) {
    if constexpr (!is_host<B> && is_sampled<S, TENET_SAMPLED_DTYPES>) f(tag);
    else throw NotSampled{};
  });
#else
  switch_dtype(dtype, f);
#endif
}

/// Does for erased arguments what `lower` does for typed ones, short of making expressions.
template <class Op, Role R, class Source, class T>
decltype(auto) lower_erased(T const& argument, [[maybe_unused]] ScalarType dtype) {
  if constexpr (is_handed_on(R) || !(TensorKind<T> || TensorList<T>)) {
    return lower<Op, R, f32, Source>(argument);
  } else if constexpr (TensorList<T>) {
    std::vector<Handle> handles;
    for_each_item(argument, [&](auto const& item) { handles.push_back(converted_to(Access::handle(item), dtype)); });
    return handles;
  } else if constexpr (R == Role::mask || Op::is_view) {
    return Handle{Access::handle(argument)};
  } else {
    return converted_to(Access::handle(argument), arriving_dtype(R, dtype));
  }
}

/// A handle as the op wants it, once the dtype is static.
template <class Op, Role R, ScalarType S, class T> TENET_INLINE decltype(auto) with_dtype(T const& lowered) {
  if constexpr (std::is_same_v<T, Handle> && Op::signature.takes == Takes::expressions)
    return load < R == Role::mask ? boolean : S > (lowered);
  else return (lowered);
}

/// Makes results erased. An expression is computed into `target` if there is one.
template <Backend B, bool ReadOnly> struct WrapErased {
  std::string_view operation;
  Handle const* target;

  template <std::size_t> [[nodiscard]] WrapErased field() const { return *this; }

  auto operator()(Handle result) const {
    if constexpr (ReadOnly) return Access::adopt<Indexed<AnyTensor, false>>(Selection{{result, copier<B>}, {}, {}});
    else return Access::adopt<AnyTensor>(std::move(result));
  }
  template <ScalarType R> auto operator()(HandleOf<R> result) const { return (*this)(std::move(result.handle)); }
  template <class Node> AnyTensor operator()(Lazy<Node>&& result) const {
    if (target == nullptr) return (*this)(evaluate<B>(result));
    assign<B>(operation, *target, std::move(result));
    return (*this)(*target);
  }
  auto operator()(Selection result) const { return Access::adopt<Indexed<AnyTensor, !ReadOnly>>(std::move(result)); }
};

template <class Op> struct ErasedCall {
  template <class... Args> static auto run(Op const& op, Args const&... args) {
    if constexpr (Op::is_typed_only) {
      refuse<Fault::typed_only, Op, Args...>();
      return Dependent<Op, Poison>{};
    } else {
      return call(std::index_sequence_for<Args...>{}, op, nullptr, args...);
    }
  }

  /// Stores a pointwise result in the op's first argument: in the same pass, if it has that dtype.
  template <class Target, class... Operands>
  static void update(Op const& op, Target const& target, Operands const&... operands) {
    AnyTensor const result =
        call(std::index_sequence_for<Target, Operands...>{}, op, &Access::stored(target), target, operands...);
    if (Access::stored(result).storage() != Access::stored(target).storage())
      dispatch(Store{{}, Op::name}, target, result);
  }

  static constexpr Signature signature = Op::signature;

  /// Some dtype that the op runs in, to find its result type by.
  static constexpr ScalarType sample = [] {
    auto dtype = f32;
    for (std::size_t row = 0; !signature.runs_in(dtype); ++row) dtype = static_cast<ScalarType>(row);
    return dtype;
  }();

 private:
  template <std::size_t... At, class... Args>
  static auto call(std::index_sequence<At...> places, Op const& op, Handle const* target, Args const&... args) {
    using First = std::tuple_element_t<0, std::tuple<Args...>>;
    RuntimeVerdict verdict{Op::name, signature};
    (verdict.see(signature.role(At), args), ...);
    ScalarType const dtype = verdict.conclude();
    if (target != nullptr && (*target)->dtype != dtype) target = nullptr;
    // A view of what is read-only stays so, or a write to it would be lost.
    constexpr bool read_only = (Op::is_view || Op::gives == Gives::selection) && !Stored<First>;
    auto const in_dtype = [&](ScalarType chosen, Handle const* into) {
      return switched<read_only>(places, op, chosen, verdict.device, into,
                                 lower_erased<Op, signature.role(At), First>(args, chosen)...);
    };
    if constexpr (Op::is_pointwise && signature.domain.floating)
      if (!Op::minds_dtype && verdict.rounds_integers())
        return in_dtype(carry_dtype(dtype), nullptr).to(Op::result_dtype(dtype));
    if constexpr (Op::use == Use::computes && signature.domain.floating) {
      if (verdict.would_round(dtype)) {
        auto const wide = in_dtype(f32, nullptr);
        return wide.dtype() == f32 ? wide.to(dtype) : wide;
      }
    }
    return in_dtype(dtype, target);
  }

  template <bool ReadOnly, class Places, class... Lowered> struct Instances;
  template <bool ReadOnly, std::size_t... At, class... Lowered>
  struct Instances<ReadOnly, std::index_sequence<At...>, Lowered...> {
    template <ScalarType S, Backend B>
    static auto typed(Op const& op, Handle const* target, Lowered const&... lowered) {
      return publish<Op>(WrapErased<B, ReadOnly>{Op::name, target},
                         run_op<S, B>(op, with_dtype<Op, signature.role(At), S>(lowered)...));
    }

    template <Backend B> static auto choose([[maybe_unused]] ScalarType dtype) {
      auto* chosen = &typed<sample, B>;
      if constexpr (!DtypeBlind<Op>) {
        switch_instance<B>(dtype, [&]<ScalarType S>(DtypeTag<S>) {
          if constexpr (signature.runs_in(S)) chosen = &typed<S, B>;
        });
      }
      return chosen;
    }
  };

  template <bool ReadOnly, class Places, class... Lowered>
  static auto switched(Places /*places*/, Op const& op, ScalarType dtype, Device device, Handle const* target,
                       Lowered const&... lowered) {
    auto* const chosen = on_backend(Op::name, device, [dtype]<Backend B>() {
      return Instances<ReadOnly, Places, Lowered...>::template choose<B>(dtype);
    });
    return chosen(op, target, lowered...);
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail
