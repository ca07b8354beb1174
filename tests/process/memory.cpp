// The cache of large blocks, and what it leaves for the rest of the process.
#include <sys/resource.h>

#include <fstream>

#include "child.hpp"
#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

constexpr int64_t megabyte = 1 << 20;

struct Footprint {
  int64_t mapped = 0, resident = 0;

  Footprint() {
    std::ifstream{"/proc/self/statm"} >> mapped >> resident;
    mapped *= sysconf(_SC_PAGESIZE);
    resident *= sysconf(_SC_PAGESIZE);
  }
};

void fill_cache(int64_t megabytes) {
  std::vector<Tensor<u8>> held;
  for (; megabytes > 0; megabytes -= 40) held.push_back(ones<u8>({40 * megabyte}));
}

}  // namespace

TEST_CASE("the cache can be measured, bounded and released") {
  release_cached_memory();
  fill_cache(120);
  CHECK(cached_memory() == 120 * megabyte);
  set_cached_memory_limit(90 * megabyte);
  CHECK(cached_memory() == 80 * megabyte);
  fill_cache(120);
  CHECK(cached_memory() == 80 * megabyte);

  Footprint const before;
  release_cached_memory();
  CHECK(cached_memory() == 0);
  // The sanitizer's shadow of what is freed stays resident.
  CHECK(before.resident - Footprint{}.resident > (is_sanitized ? 50 : 70) * megabyte);
  CHECK(throws<ValueError>([] { set_cached_memory_limit(-1); }, {"negative"}));
  set_cached_memory_limit(512 * megabyte);
}

TEST_CASE("a block is at most an eighth larger than its tensor") {
  for (int64_t const bytes : {300'000, 2'400'000, 4'200'000, 5'000'000, 8'500'000, 17'000'000}) {
    release_cached_memory();
    (void)empty<u8>({bytes});
    CHECK(cached_memory() >= bytes);
    CHECK(cached_memory() <= bytes + bytes / 8);
  }
}

TEST_CASE("a tensor that grows leaves no trail of blocks") {
  release_cached_memory();
  Footprint const before;
  Tensor<u8> grown = ones<u8>({0});
  while (grown.numel() < 32 * megabyte) grown = cat({grown, ones<u8>({megabyte / 2})});
  CHECK(cached_memory() < 64 * megabyte);
  CHECK((is_sanitized || Footprint{}.resident - before.resident < 100 * megabyte));
}

TEST_CASE("sort needs little more memory than its results, and unique under twice as much") {
  Tensor<f32> const x = rand({megabyte});
  // Whatever was needed and is no longer held has gone to the cache.
  auto const left_over = [](auto const& work) {
    release_cached_memory();
    auto const results = work();
    return cached_memory();
  };
  CHECK(left_over([&] { return sort(x); }) < 2 * megabyte);
  CHECK(left_over([&] { return unique(x); }) < 16 * megabyte);
}

TEST_CASE("an allocation that fails empties the cache and tries again") {
  if (is_sanitized) {
    SKIP("the sanitizer cannot run under a limit on addresses");
  }
  auto const survives = [](std::function<void()> const& allocate) {
    return holds_in_child([&] {
      fill_cache(400);
      auto const limit = static_cast<rlim_t>(Footprint{}.mapped + 8 * megabyte);
      rlimit const addresses{limit, limit};
      setrlimit(RLIMIT_AS, &addresses);
      allocate();
      return cached_memory() < 200 * megabyte;
    });
  };
  auto const small_tensors = [] {
    std::vector<Tensor<u8>> held(10'000);
    for (Tensor<u8>& each : held) each = empty<u8>({30'000});
  };
  CHECK(survives(small_tensors));
  CHECK(survives([] { (void)empty<u8>({100 * megabyte}); }));
  Tensor<u8> const large = ones<u8>({100 * megabyte});
  CHECK(survives([&] { CHECK(std::ssize(large.to_vector()) == large.numel()); }));
  CHECK(survives([&] {
    std::set_new_handler([] { throw std::bad_alloc{}; });
    small_tensors();
  }));
}
