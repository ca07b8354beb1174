// An op that the layers know only by its declarations: that of docs/architecture.md.
#include "gradients.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Centre : Operation<Centre> {
  static constexpr std::string_view name = "centre";
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 2;
  template <class X> using Shaped = Known<Types<shape_of<X>, Shape<>>>;
  static auto named(auto centred, auto mean) { return std::pair{centred, mean}; }

  template <ScalarType S, Backend B> [[nodiscard]] auto run(Handle const& x) const {
    Handle const mean = Mean{}.run<S, B>(load<S>(x), {}, false).handle;
    return std::tuple{evaluate<B>(load<S>(x) - load<S>(mean)), mean};
  }
};

void derive(Centre, auto& tape, auto const& x) {
  tape.flow(x, [count = x.numel()](auto const& grads) { return grads[0] + (grads[1] - sum(grads[0])) / count; });
}

}  // namespace tenet::detail::inline TENET_TARGET

using namespace tenet;
using namespace test;

TEST_CASE("each result of an op has its own static shape") {
  Tensor<f64, CPU, Shape<3>> const x = tensor<f64>({1, 2, 6});
  auto const [centred, centre] = detail::Centre{}(x);
  STATIC_CHECK(std::is_same_v<decltype(centred), decltype(x)>);
  STATIC_CHECK(std::is_same_v<decltype(centre), Tensor<f64, CPU, Shape<>> const>);
  CHECK(holds(centred, {-2, -1, 3}));
  CHECK(centre.item() == 3);
}

TEST_CASE("gradients flow from each of several results, and from all at once") {
  Double const at = tensor<f64>({{1, 2, 6}, {-1, 4, 0}});
  CHECK(matches_differences(at, [](auto const& x) { return detail::Centre{}(x).first; }));
  CHECK(matches_differences(at, [](auto const& x) { return detail::Centre{}(x).second; }));
  CHECK(matches_differences(at, [](auto const& x) {
    auto const [centred, centre] = detail::Centre{}(x);
    return centred * centre;
  }));
}
