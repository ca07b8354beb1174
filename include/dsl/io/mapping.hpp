// A file as memory.
#pragma once
#include <sys/mman.h>

#include "../storage/handle.hpp"
#include "file.hpp"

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

}  // namespace tenet::detail
