// Ops and backends that do not do what they declare, in the manner of rejected.cpp.
#include <tenet/autograd.hpp>

namespace tenet::detail::inline TENET_TARGET {

struct Mistyped : Operation<Mistyped> {
  static constexpr std::string_view name = "mistyped";
  template <ScalarType S, Backend B> Handle run(Handle const& x, Sizes const& /*sizes*/) const { return x; }
};
void derive(Mistyped, auto& tape, auto const& x, bool /*sizes*/) { tape.flow(x, passed_on); }

struct Underived : Pointwise<Underived> {
  static constexpr std::string_view name = "underived";
  static constexpr Signature signature = pointwise(domain::floating);
  template <class V> static V apply(V x) { return x; }
  template <class V> static V derivative(V grad) { return grad; }
};

struct WithoutScan : Kernels<CPU> {
  static void scan() = delete;
};

void mistakes(Variable<Tensor<f32>> x) {
#if CASE == 1
  auto r = Mistyped{}(x, Sizes{1});  // refused: tenet: no derive.. takes this op's arguments
#elif CASE == 2
  auto r = Underived{}(x);  // refused: tenet: no derivative.. of this op fits an operand
#elif CASE == 3
  static_assert(meets_contract<WithoutScan, true>());  // refused: tenet: this backend lacks a kernel for reductions
#endif
}

}  // namespace tenet::detail::inline TENET_TARGET
