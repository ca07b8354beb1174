// What the tenet contestant and the twins share.
#pragma once

#include <tenet/tenet.hpp>

#include <stdexcept>
#include <vector>

#include "harness/contestant.hpp"

namespace bench {

template <class Element = float> tenet::Tensor<tenet::scalar_type_of<Element>> borrow(Input const& input) {
  auto* const data = input.data<Element>();
  switch (input.sizes().size()) {
    case 1: return tenet::from_blob(data, {input.size(0)});
    case 2: return tenet::from_blob(data, {input.size(0), input.size(1)});
    case 3: return tenet::from_blob(data, {input.size(0), input.size(1), input.size(2)});
    default: throw std::invalid_argument{"an input must have one to three dims"};
  }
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
