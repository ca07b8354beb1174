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

  /// Takes out of resident memory the whole pages of a mapped range that will not be used again.
  static void drop_pages(std::byte* first, int64_t bytes) {
    int64_t const page = ::sysconf(_SC_PAGESIZE);
    auto const lead = static_cast<int64_t>(-reinterpret_cast<std::uintptr_t>(first) % to_size(page));
    if (bytes > lead) ::madvise(first + lead, to_size((bytes - lead) / page * page), MADV_DONTNEED);
  }

 private:
  std::size_t bytes_;
  void* start_;
};

}  // namespace tenet::detail
