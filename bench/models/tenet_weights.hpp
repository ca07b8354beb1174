// Gives a module the weights that libtorch's side gets.
#pragma once

#include <tenet/modules.hpp>

#include "harness/tenet_trial.hpp"
#include "models/rows.hpp"

namespace bench {

inline tenet::Tensor<tenet::f32> cut(Input const& pool, tenet::Sizes const& sizes, std::int64_t start = 0) {
  return borrow(pool).narrow(0, start, tenet::detail::product(sizes)).reshape(sizes);
}

template <class Module> std::shared_ptr<Module> filled(Input const& pool, Module module) {
  std::int64_t start = 0;
  for (auto const& parameter : tenet::parameters(module)) {
    auto const values = cut(pool, parameter.sizes(), ++start);
    parameter.detach().template as<tenet::f32>() = values / std::sqrt(values.numel() / values.size(0));
  }
  return std::make_shared<Module>(std::move(module));
}

}  // namespace bench
