// xtensor with xsimd and TBB, and ranks fixed at compile time. It has no matmul of its own.
#define XTENSOR_USE_XSIMD
#define XTENSOR_USE_TBB
#define XTENSOR_TBB_THRESHOLD 32768
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>

#include <algorithm>
#include <memory>

#include "contestants/contestants.hpp"

namespace bench {
namespace {

template <std::size_t Rank> using Tensor = xt::xtensor<float, Rank>;
constexpr auto immediate = xt::evaluation_strategy::immediate;

// A copy, because xtensor uses aligned loads only on its own containers. It is shared between copies of a trial.
template <std::size_t Rank, class Element = float> auto own(Input const& input) {
  using Owned = xt::xtensor<Element, Rank>;
  auto tensor = std::make_shared<Owned>(Owned::from_shape(input.sizes()));
  std::copy_n(input.data<Element>(), input.numel(), tensor->data());
  return tensor;
}

Trial chain(Inputs const& in) {
  return make_trial([a = own<1>(in[0]), b = own<1>(in[1]), c = own<1>(in[2]), d = own<1>(in[3])]() -> Tensor<1> {
    return *a * *b + *c * 2.0F - *d;
  });
}

Trial gelu_formula(Inputs const& in) {
  return make_trial([input = own<1>(in[0])]() -> Tensor<1> {
    Tensor<1> const& x = *input;
    return 0.5F * x * (1.0F + xt::tanh(0.7978846F * (x + 0.044715F * x * x * x)));
  });
}

Trial exponential(Inputs const& in) {
  return make_trial([x = own<1>(in[0])]() -> Tensor<1> { return xt::exp(*x); });
}

Trial normalize_image(Inputs const& in) {
  return make_trial([image = own<3, std::uint8_t>(in[0]), mean = own<1>(in[1]), scale = own<1>(in[2])]() -> Tensor<3> {
    return (*image - *mean) / *scale;
  });
}

// xtensor adds in sequence, so a float total of this many terms would be wrong in its second digit.
Trial squared_distance(Inputs const& in) {
  return make_trial(
      [a = own<2>(in[0]), b = own<2>(in[1])]() -> Tensor<0> { return xt::sum<double>(xt::square(*a - *b)); });
}

Trial column_sum(Inputs const& in) {
  return make_trial([a = own<2>(in[0])]() -> Tensor<1> { return xt::sum(*a, {0}, immediate); });
}

Trial add_transposed(Inputs const& in) {
  return make_trial([a = own<2>(in[0]), b = own<2>(in[1])]() -> Tensor<2> { return *a + xt::transpose(*b); });
}

Trial row_softmax(Inputs const& in) {
  return make_trial([x = own<2>(in[0])] {
    Tensor<2> const largest = xt::amax(*x, {1}, xt::keep_dims | immediate);
    Tensor<2> result = *x - largest;
    xt::noalias(result) = xt::exp(result);  // Apart from the broadcast, which is not vectorised.
    Tensor<2> const total = xt::sum(result, {1}, xt::keep_dims | immediate);
    xt::noalias(result) /= total;
    return result;
  });
}

Trial pairwise_distance(Inputs const& in) {
  return make_trial(
      [p = own<3>(in[0]), c = own<2>(in[1])]() -> Tensor<2> { return xt::sum(xt::square(*p - *c), {2}); });
}

}  // namespace

Contestant xtensor_contestant() {
  return {"xtensor",
          {{"chain", chain},
           {"gelu_formula", gelu_formula},
           {"exp", exponential},
           {"normalize", normalize_image},
           {"squared_distance", squared_distance},
           {"column_sum", column_sum},
           {"add_transposed", add_transposed},
           {"softmax", row_softmax},
           {"pairwise_distance", pairwise_distance}}};
}

}  // namespace bench
