#include "harness/inputs.hpp"

#include <algorithm>
#include <functional>
#include <new>
#include <numeric>
#include <random>

namespace bench {

Input::Input(InputSpec const& spec, unsigned seed) : sizes_{spec.sizes} {
  std::mt19937 engine{seed};
  if (spec.fill == Fill::bytes) {
    data_ = allocate_aligned(numel());
    std::generate_n(data<std::uint8_t>(), numel(), [&] { return static_cast<std::uint8_t>(engine()); });
  } else {
    std::uniform_real_distribution<float> uniform{spec.fill == Fill::positive_floats ? 0.5F : -2.0F, 2.0F};
    data_ = allocate_aligned(numel() * sizeof(float));
    std::generate_n(data(), numel(), [&] { return uniform(engine); });
  }
}

std::int64_t Input::numel() const {
  return std::accumulate(sizes_.begin(), sizes_.end(), std::int64_t{1}, std::multiplies{});
}

std::shared_ptr<void> allocate_aligned(std::size_t bytes) {
  // Offsets within a page decide whether loads falsely wait for stores, so they must not vary with the heap's history.
  static constexpr std::align_val_t page{4096};
  return {operator new(bytes, page), [](void* block) { operator delete(block, page); }};
}

Inputs make_inputs(std::vector<InputSpec> const& specs) {
  Inputs inputs;
  inputs.reserve(specs.size());
  for (InputSpec const& spec : specs) inputs.emplace_back(spec, static_cast<unsigned>(inputs.size()));
  return inputs;
}

}  // namespace bench
