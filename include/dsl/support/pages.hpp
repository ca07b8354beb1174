#pragma once
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>

#include "integers.hpp"

namespace tenet::detail {

/// Takes out of resident memory the whole pages of a range whose contents will not be used again.
inline void drop_pages(void* first, int64_t bytes) {
  int64_t const page = ::sysconf(_SC_PAGESIZE);
  auto const lead = static_cast<int64_t>(-reinterpret_cast<std::uintptr_t>(first) % to_size(page));
  if (bytes > lead)
    ::madvise(static_cast<std::byte*>(first) + lead, to_size((bytes - lead) / page * page), MADV_DONTNEED);
}

}  // namespace tenet::detail
