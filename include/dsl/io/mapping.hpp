// A file as memory.
#pragma once
#include <sys/mman.h>

#include "../support/pages.hpp"
#include "elements.hpp"

namespace tenet::detail {

/// A whole file mapped copy-on-write: pages are read when they are touched, and writes never reach the file.
class Mapping final : public Owner {
 public:
  /// The bytes that an open file has left.
  static Handle rest_of(InputFile const& file) {
    auto mapping = std::make_unique<Mapping>(file);
    std::byte* const rest = static_cast<std::byte*>(mapping->start_) + file.position();
    return Handle::on_memory(rest, u8, CPU, {file.remaining()}, {1}, std::move(mapping));
  }

  // Without MAP_NORESERVE, a file larger than memory would be refused.
  explicit Mapping(InputFile const& file)
      : bytes_{to_size(file.position() + file.remaining())},
        start_{::mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.descriptor(), 0)} {
    file.context().check_call(start_ != MAP_FAILED);
  }
  Mapping(Mapping const&) = delete;
  Mapping& operator=(Mapping const&) = delete;
  ~Mapping() override { ::munmap(start_, bytes_); }

 private:
  std::size_t bytes_;
  void* start_;
};

/// Keeps a file's data alive for one tensor. A view would do that too, but would share its readers.
struct Share final : Owner {
  Handle data;
  explicit Share(Handle whole) : data{std::move(whole)} {}
};

inline namespace TENET_TARGET {

/// Elements so many bytes into mapped data, or a copy if they lie misaligned there.
template <Backend Host>
Handle mapped_elements(Handle const& data, ScalarType dtype, Sizes const& sizes, int64_t begin) {
  int64_t const bytes = product(sizes) * itemsize(dtype);
  std::byte* const first = data->data + begin;
  Sizes const strides = contiguous_strides(sizes);
  if (reinterpret_cast<std::uintptr_t>(first) % to_size(itemsize(dtype)) == 0)
    return Handle::on_memory(first, dtype, CPU, sizes, strides, std::make_unique<Share>(data));

  Handle const copy = clone<Host>(data.view({bytes}, {1}, begin));
  drop_pages(first, bytes);
  return copy.view_as(dtype, sizes, strides);
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail
