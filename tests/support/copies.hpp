#pragma once
#include <tenet/tenet.hpp>

namespace test {

/// How many snapshots are taken while `work` runs.
std::int64_t copies_in(auto const& work) {
  std::int64_t const before = tenet::detail::process::snapshots_taken;
  work();
  return tenet::detail::process::snapshots_taken - before;
}

}  // namespace test

#define CHECK_NO_COPY(...) CHECK(::test::copies_in([&] { (void)(__VA_ARGS__); }) == 0)
