// The simulated Gpu's memory, and plain loops in place of cuBLAS and CUB.
#include "gpu.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <complex>
#include <stdexcept>

namespace simulation {
namespace {

using namespace tenet;
using detail::to_size;

/// Whole words, as on a device, that start out as NaNs.
class Memory final : public detail::Owner {
 public:
  Memory(int64_t bytes, bool is_on_host)
      : bytes_(to_size(detail::round_up(bytes, 4)), std::byte{0xFF}), is_on_host_{is_on_host} {
    set_reachable(false);
  }
  ~Memory() override { set_reachable(true); }

  [[nodiscard]] bool is_pinned() const override { return is_on_host_; }
  std::byte* data() { return bytes_.data(); }

  void set_reachable(bool is_reachable) {
    if (is_reachable || is_on_host_) ASAN_UNPOISON_MEMORY_REGION(data(), bytes_.size());
    else ASAN_POISON_MEMORY_REGION(data(), bytes_.size());
  }

 private:
  std::vector<std::byte> bytes_;
  bool is_on_host_;
};

void set_reachable(gpu::Touched const& touched, bool is_reachable) {
  for (Handle const& tensor : touched)
    if (auto* const memory = dynamic_cast<Memory*>(tensor.owner())) memory->set_reachable(is_reachable);
}

/// Refuses what cuBLAS would.
void check_leading(gpu::Matrices const& x, int64_t rows, int64_t columns) {
  if (x.leading < (x.is_transposed ? rows : columns)) throw std::logic_error{"the lines of a matrix overlap"};
}

void* element_of(gpu::Matrices const& x, ScalarType dtype, int64_t matrix, int64_t row, int64_t column) {
  int64_t const place = x.is_transposed ? column * x.leading + row : row * x.leading + column;
  return gpu::pointer<void>(x.start + (matrix * x.spacing + place) * itemsize(dtype));
}

std::complex<double> value_at(void const* element, ScalarType dtype) {
  std::complex<double> value;
  detail::switch_dtype(dtype, [&]<ScalarType S>(detail::DtypeTag<S>) {
    value = Scalar{*static_cast<element_t<S> const*>(element)}.to<std::complex<double>>();
  });
  return value;
}

}  // namespace

Reachable::Reachable(gpu::Touched touched) : touched_{std::move(touched)} { set_reachable(touched_, true); }
Reachable::~Reachable() { set_reachable(touched_, false); }

Handle Gpu::allocate(ScalarType dtype, Sizes const& sizes, Device device) {
  auto memory = std::make_unique<Memory>(detail::checked_numel("allocate", sizes) * itemsize(dtype), device == CPU);
  void* const data = memory->data();
  return Handle::on_memory(data, dtype, device, sizes, detail::contiguous_strides(sizes), std::move(memory));
}

Handle Gpu::allocate_pinned(ScalarType dtype, Sizes const& sizes) { return allocate(dtype, sizes, CPU); }

void Gpu::transfer(Handle const& to, Handle const& from, bool /*blocking*/) {
  Reachable const reachable{{to, from}};
  if (to->numel > 0) std::memcpy(to->data, from->data, to_size(to->numel * itemsize(to->dtype)));
}

void Gpu::multiply(gpu::MatrixProduct const& product, gpu::Touched const& touched) {
  auto const& [dtype, result_dtype, batch, rows, columns, depth, to, left, right, accumulates] = product;
  check_leading(left, rows, depth);
  check_leading(right, depth, columns);
  check_leading({to.start, to.leading, to.spacing, false}, rows, columns);
  Reachable const reachable{touched};
  for (int64_t i = 0; i < batch * rows * columns; ++i) {
    int64_t const matrix = i / columns / rows, row = i / columns % rows, column = i % columns;
    void* const result = element_of({to.start, to.leading, to.spacing, false}, result_dtype, matrix, row, column);
    std::complex<double> total = accumulates ? value_at(result, result_dtype) : 0;
    for (int64_t k = 0; k < depth; ++k)
      total += value_at(element_of(left, dtype, matrix, row, k), dtype) *
               value_at(element_of(right, dtype, matrix, k, column), dtype);
    std::memcpy(result, detail::ElementBytes::of(result_dtype, total).bytes, to_size(itemsize(result_dtype)));
  }
}

void Gpu::select_positions(Handle const& to, Handle const& mask) {
  Reachable const reachable{{to, mask}};
  auto* next = to->as<int64_t>();
  for (int64_t i = 0; i < mask->numel; ++i)
    if (mask->as<std::uint8_t>()[i] != 0) *next++ = i;
}

template <class Key> void Gpu::sort_pairs(gpu::Pairs const& to, gpu::Pairs const& from, int bits) {
  Reachable const reachable{{to.keys, to.values, from.keys, from.values}};
  auto const* const keys = from.keys->as<Key>();
  std::vector<std::size_t> order(to_size(from.keys->numel));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t i) { return std::pair{keys[i] << (8 * sizeof(Key) - to_size(bits)), i}; });
  for (std::size_t i = 0; i < order.size(); ++i) {
    to.keys->as<Key>()[i] = keys[order[i]];
    to.values->as<int64_t>()[i] = from.values->as<int64_t>()[order[i]];
  }
}
template void Gpu::sort_pairs<std::uint32_t>(gpu::Pairs const&, gpu::Pairs const&, int);
template void Gpu::sort_pairs<std::uint64_t>(gpu::Pairs const&, gpu::Pairs const&, int);

}  // namespace simulation
