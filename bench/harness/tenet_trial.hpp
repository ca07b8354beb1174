// What all of tenet's trials share.
#pragma once

#include <tenet/tenet.hpp>

#include <vector>

#include "harness/trial.hpp"

namespace bench {

template <class Element = float> tenet::Tensor<tenet::scalar_type_of<Element>> borrow(Input const& input) {
  return tenet::from_blob(input.data<Element>(), input.sizes());
}

inline tenet::IndexTensor indices_below(Input const& input, std::int64_t bound) {
  return (abs(borrow(input)).to<tenet::f64>() / 2 * (bound - 1)).to<tenet::i64>();
}

inline std::vector<float> values_of(tenet::Tensor<tenet::f32> const& result) {
  tenet::Tensor<tenet::f32> const dense = result.contiguous();
  return {dense.data(), dense.data() + dense.numel()};
}

// Times `compute` together with the evaluation of what it returns into a fresh `Result`.
template <class Result = tenet::Tensor<tenet::f32>, class Compute> Trial tenet_trial(Compute const& compute) {
  return make_trial([compute]() -> Result { return compute(); }, values_of);
}

}  // namespace bench
