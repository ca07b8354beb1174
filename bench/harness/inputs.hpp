// The random operands of a workload. All implementations borrow the same memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace bench {

enum class Fill : std::uint8_t { signed_floats, positive_floats, bytes };

struct InputSpec {
  std::vector<std::int64_t> sizes;
  Fill fill = Fill::signed_floats;
};

// A contiguous row-major array that starts on a page.
class Input {
 public:
  Input(InputSpec const& spec, unsigned seed);

  [[nodiscard]] std::vector<std::int64_t> const& sizes() const { return sizes_; }
  [[nodiscard]] std::int64_t size(std::size_t dim) const { return sizes_.at(dim); }
  [[nodiscard]] std::int64_t numel() const;
  template <class Element = float> [[nodiscard]] Element* data() const { return static_cast<Element*>(data_.get()); }

 private:
  std::vector<std::int64_t> sizes_;
  std::shared_ptr<void> data_;
};

using Inputs = std::vector<Input>;

std::shared_ptr<void> allocate_aligned(std::size_t bytes);
Inputs make_inputs(std::vector<InputSpec> const& specs);

}  // namespace bench
