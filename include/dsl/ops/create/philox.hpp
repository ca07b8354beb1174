// Philox 4x32-10 (Salmon et al., SC 2011). Its output depends on a seed and a counter alone, so any thread or device
// can produce any part of a stream.
#pragma once
#include <atomic>
#include <cstdint>

#include "../../dispatch/dispatch.hpp"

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
    std::uint64_t words[4]{counter, counter >> 32U, attempt, 0};
    scramble(words, [](std::uint64_t a, std::uint64_t b) { return static_cast<Word>(a) * b; });
    return {{static_cast<Word>(words[0]), static_cast<Word>(words[1]), static_cast<Word>(words[2]),
             static_cast<Word>(words[3])}};
  }

  /// The blocks from `number` on, one in each lane.
  template <class Wide> TENET_LANE void blocks(int64_t number, Wide (&words)[4]) const {
    Wide const counter = Wide::iota() + (first + static_cast<std::uint64_t>(number));
    words[0] = counter;
    words[1] = counter >> 32;
    words[2] = words[3] = 0;
    scramble(words, [](Wide a, Wide b) { return multiply_low_halves(a, b); });
  }

  /// Philox's rounds, on one block or on one in each lane. Only the low half of a word counts, for `times` too.
  template <class Wide, class Times> TENET_LANE void scramble(Wide (&words)[4], Times times) const {
    std::uint64_t key_low = seed, key_high = seed >> 32U;
    TENET_UNROLL
    for (int round = 0; round < 10; ++round) {
      Wide const a = times(words[0], Wide{0xD2511F53}), b = times(words[2], Wide{0xCD9E8D57});
      words[0] = (b >> 32U) ^ words[1] ^ key_low;
      words[1] = b;
      words[2] = (a >> 32U) ^ words[3] ^ key_high;
      words[3] = a;
      key_low += 0x9E3779B9;
      key_high += 0xBB67AE85;
    }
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

  /// The seed and the place in its stream, as bytes that can be stored.
  template <Backend B = CPU> [[nodiscard]] TENET_TAGGED Tensor<u8, B> get_state() const {
    detail::Handle const bytes = detail::Kernels<detail::host_of<B>>::allocate(u8, {sizeof(State)}, CPU);
    State const state{.seed = seed_, .used = used_};
    std::memcpy(bytes->data, &state, sizeof state);
    return detail::Access::adopt<Tensor<u8, detail::host_of<B>>>(bytes).template to<B>();
  }

  /// Goes on from what `get_state` gave.
  template <detail::TensorKind X> TENET_TAGGED void set_state(X const& bytes) {
    State state;
    if (bytes.dtype() != u8 || bytes.sizes() != Sizes{sizeof state})
      detail::fail<ValueError>("set_state", {"a generator's state is ", sizeof state, " bytes of uint8, not ",
                                             bytes.dtype(), " of shape ", bytes.sizes()});
    detail::Handle const held = detail::transferred_to(detail::Access::handle(bytes.eval().contiguous()), CPU);
    std::memcpy(static_cast<void*>(&state), held->data, sizeof state);
    if (state.mark != State{}.mark)
      detail::fail<ValueError>("set_state", {"these bytes did not come from get_state()"});
    if (state.version != State{}.version)
      detail::fail<ValueError>(
          "set_state", {"the state has format version ", state.version, ", and this tenet reads ", State{}.version});
    seed_ = state.seed;
    used_ = state.used;
  }

 private:
  struct State {
    std::array<char, 4> mark{'P', 'H', 'L', 'X'};
    std::uint32_t version = 1;
    std::uint64_t seed = 0, used = 0;
  };

  friend detail::GeneratorAccess;
  std::atomic<std::uint64_t> seed_, used_{0};
};

namespace detail {

/// The random numbers of a function that is run more than once. The first run notes them, and the others repeat it.
struct Rerun {
  std::vector<RandomStream>* streams;
  bool is_repeat;
  Rerun* outer;
  std::size_t next = 0;
};

namespace process {
TENET_PROCESS_WIDE inline constinit Generator generator;
TENET_PROCESS_WIDE inline std::atomic<int> rank_in_job{0};
TENET_PROCESS_WIDE inline thread_local Rerun* rerun = nullptr;
}  // namespace process

/// If so, running statistics have seen these values before.
inline bool is_repeating() {
  Rerun const* run = process::rerun;
  while (run != nullptr && !run->is_repeat) run = run->outer;
  return run != nullptr;
}

struct GeneratorAccess {
  static RandomStream reserve(Generator& generator, int64_t blocks, std::uint64_t salt = 0,
                              Rerun* run = process::rerun) {
    if (run == nullptr) return {generator.seed_ ^ salt, generator.used_.fetch_add(static_cast<std::uint64_t>(blocks))};
    if (!run->is_repeat) return run->streams->emplace_back(reserve(generator, blocks, salt, run->outer));
    return run->next < run->streams->size() ? (*run->streams)[run->next++] : RandomStream{};
  }

  /// The processes of a job seed the default generator alike, for like weights, but each needs noise of its own.
  static RandomStream reserve_noise(Generator& generator, int64_t blocks) {
    int const rank = &generator == &process::generator ? process::rank_in_job.load() : 0;
    return reserve(generator, blocks, static_cast<std::uint64_t>(rank) * 0x9E3779B97F4A7C15U);
  }
};

}  // namespace detail

/// The generator that is used where none is given.
[[nodiscard]] inline Generator& default_generator() { return detail::process::generator; }

/// Seeds the default generator; until then its seed is 0.
inline void manual_seed(std::uint64_t seed) { default_generator().manual_seed(seed); }

}  // namespace tenet
