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

#include "versus/implementations.hpp"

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

template <Results Mode, std::size_t Rank> Trial trial(auto const& expression) {
  auto const make = [expression]() -> Tensor<Rank> { return expression(); };
  if constexpr (Mode == Results::fresh) return make_trial(make);
  else return filling_trial<Mode>(make, [expression](Tensor<Rank>& result) { xt::noalias(result) = expression(); });
}

template <Results Mode> Trial chain(Inputs const& in) {
  return trial<Mode, 1>([a = own<1>(in[0]), b = own<1>(in[1]), c = own<1>(in[2]), d = own<1>(in[3])] {
    return *a * *b + *c * 2.0F - *d;
  });
}

template <Results Mode> Trial gelu_formula(Inputs const& in) {
  return trial<Mode, 1>([input = own<1>(in[0])] {
    Tensor<1> const& x = *input;
    return 0.5F * x * (1.0F + xt::tanh(0.7978846F * (x + 0.044715F * x * x * x)));
  });
}

template <Results Mode> Trial exponential(Inputs const& in) {
  return trial<Mode, 1>([x = own<1>(in[0])] { return xt::exp(*x); });
}

template <Results Mode> Trial normalize_image(Inputs const& in) {
  return trial<Mode, 3>([image = own<3, std::uint8_t>(in[0]), mean = own<1>(in[1]), scale = own<1>(in[2])] {
    return (*image - *mean) / *scale;
  });
}

// xtensor adds in sequence, so a float total of this many terms would be wrong in its second digit.
template <Results Mode> Trial squared_distance(Inputs const& in) {
  return trial<Mode, 0>([a = own<2>(in[0]), b = own<2>(in[1])] { return xt::sum<double>(xt::square(*a - *b)); });
}

template <Results Mode> Trial column_sum(Inputs const& in) {
  return trial<Mode, 1>([a = own<2>(in[0])] { return xt::sum(*a, {0}, immediate); });
}

template <Results Mode> Trial add_transposed(Inputs const& in) {
  return trial<Mode, 2>([a = own<2>(in[0]), b = own<2>(in[1])] { return *a + xt::transpose(*b); });
}

template <Results Mode> Trial row_softmax(Inputs const& in) {
  auto const x = own<2>(in[0]);
  return filling_trial<Mode>([x] { return Tensor<2>::from_shape(x->shape()); },
                             [x](Tensor<2>& result) {
                               Tensor<2> const largest = xt::amax(*x, {1}, xt::keep_dims | immediate);
                               xt::noalias(result) = *x - largest;
                               xt::noalias(result) =
                                   xt::exp(result);  // Apart from the broadcast, which is not vectorised.
                               Tensor<2> const total = xt::sum(result, {1}, xt::keep_dims | immediate);
                               xt::noalias(result) /= total;
                             });
}

template <Results Mode> Trial pairwise_distance(Inputs const& in) {
  return trial<Mode, 2>([p = own<3>(in[0]), c = own<2>(in[1])] { return xt::sum(xt::square(*p - *c), {2}); });
}

template <Results Mode> Implementation implementation() {
  return {"xtensor",
          {{"chain", chain<Mode>},
           {"gelu_formula", gelu_formula<Mode>},
           {"exp", exponential<Mode>},
           {"normalize", normalize_image<Mode>},
           {"squared_distance", squared_distance<Mode>},
           {"column_sum", column_sum<Mode>},
           {"add_transposed", add_transposed<Mode>},
           {"softmax", row_softmax<Mode>},
           {"pairwise_distance", pairwise_distance<Mode>}}};
}

}  // namespace

Implementation xtensor_implementation(Results results) {
  return results == Results::fresh ? implementation<Results::fresh>() : implementation<Results::reused>();
}

}  // namespace bench
