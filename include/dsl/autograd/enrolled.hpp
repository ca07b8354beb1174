// Where all the parameters and layers of the process lie. C++ cannot list a struct's members, so this is how a module
// finds one that its own list lacks.
#pragma once
#include <set>
#include <vector>

#include "../support/locks.hpp"

namespace tenet::detail {

namespace process {
// Never destroyed, since a module may be a static object.
TENET_PROCESS_WIDE inline std::set<void const*>& enrolled() {
  static auto* const all = new std::set<void const*>;
  return *all;
}
}  // namespace process

inline BriefLock& enrolment_lock() { return process::locks.of_storage(&process::locks); }

namespace base {

struct Enrolled {
  Enrolled() noexcept {  // NOLINT(bugprone-exception-escape): a move must not throw
    std::lock_guard const lock{enrolment_lock()};
    process::enrolled().insert(this);
  }
  Enrolled(Enrolled const& /*other*/) noexcept : Enrolled{} {}
  Enrolled& operator=(Enrolled const&) = default;
  ~Enrolled() {
    std::lock_guard const lock{enrolment_lock()};
    process::enrolled().erase(this);
  }
};

}  // namespace base

/// Those that lie within an object.
inline std::vector<void const*> enrolled_within(void const* object, std::size_t bytes) {
  std::lock_guard const lock{enrolment_lock()};
  auto const& all = process::enrolled();
  return {all.lower_bound(object), all.lower_bound(static_cast<char const*>(object) + bytes)};
}

}  // namespace tenet::detail
