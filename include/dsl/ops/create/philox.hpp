// Philox 4x32-10 (Salmon et al., SC 2011). Its output depends on a seed and a counter alone, so any thread or device
// can produce any part of a stream.
#pragma once
#include <atomic>
#include <cstdint>

#include "../../support/integers.hpp"

namespace tenet {
namespace detail {

struct RandomBlock {
  std::uint32_t words[4];

  [[nodiscard]] TENET_LANE std::uint64_t wide(int64_t half) const {
    return std::uint64_t{words[2 * half]} << 32U | words[2 * half + 1];
  }
};

/// A stretch of a generator's stream.
struct RandomStream {
  std::uint64_t seed, first;

  /// A draw that may be rejected has a fresh block for each attempt.
  [[nodiscard]] TENET_LANE RandomBlock block(int64_t number, std::uint32_t attempt = 0) const {
    using Word = std::uint32_t;
    std::uint64_t const counter = first + static_cast<std::uint64_t>(number);
    RandomBlock state{{static_cast<Word>(counter), static_cast<Word>(counter >> 32U), attempt, 0}};
    auto key_low = static_cast<Word>(seed), key_high = static_cast<Word>(seed >> 32U);
    TENET_UNROLL
    for (int round = 0; round < 10; ++round) {
      std::uint64_t const a = std::uint64_t{0xD2511F53} * state.words[0],
                          b = std::uint64_t{0xCD9E8D57} * state.words[2];
      state = {{static_cast<Word>(b >> 32U) ^ state.words[1] ^ key_low, static_cast<Word>(b),
                static_cast<Word>(a >> 32U) ^ state.words[3] ^ key_high, static_cast<Word>(a)}};
      key_low += 0x9E3779B9;
      key_high += 0xBB67AE85;
    }
    return state;
  }
};

struct GeneratorAccess;

}  // namespace detail

/// A stream of random numbers, the same for a seed on any backend and thread count. Threads may draw from one at once.
class Generator {
 public:
  constexpr explicit Generator(std::uint64_t seed = 0) noexcept : seed_{seed} {}
  Generator(Generator const& other) noexcept : seed_{other.seed_.load()}, used_{other.used_.load()} {}
  Generator& operator=(Generator const& other) noexcept {
    seed_ = other.seed_.load();
    used_ = other.used_.load();
    return *this;
  }
  ~Generator() = default;

  /// Starts the stream of another seed.
  void manual_seed(std::uint64_t seed) noexcept { *this = Generator{seed}; }

 private:
  friend detail::GeneratorAccess;
  std::atomic<std::uint64_t> seed_, used_{0};
};

namespace detail {

struct GeneratorAccess {
  static RandomStream reserve(Generator& generator, int64_t blocks) {
    return {generator.seed_, generator.used_.fetch_add(static_cast<std::uint64_t>(blocks))};
  }
};

namespace process {
TENET_PROCESS_WIDE inline constinit Generator generator;
}  // namespace process

inline Generator& default_generator() { return process::generator; }

}  // namespace detail

/// Seeds the generator that is used where none is given; until then its seed is 0.
inline void manual_seed(std::uint64_t seed) { detail::default_generator().manual_seed(seed); }

}  // namespace tenet
