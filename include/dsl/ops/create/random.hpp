// Constructors of random tensors.
#pragma once
#include "../order/sorting.hpp"
#include "../pointwise/exponential.hpp"
#include "filled.hpp"
#include "philox.hpp"

namespace tenet::detail::inline TENET_TARGET {

// A distribution turns one block into `per_block` values, which its `reshape<N>`, if any, then takes in N pairs at
// once.

/// Uses only as many bits as S has digits, so that no value rounds up to 1.
template <ScalarType S> struct Uniform {
  using Value = real_t<S>;
  static constexpr int per_block = 16 / sizeof(Value), digits = std::numeric_limits<element_t<S>>::digits;
  static constexpr double scale_of_parts = 1;

  TENET_LANE void operator()(RandomBlock const& block, Value* values) const {
    for (int i = 0; i < per_block; ++i) {
      std::uint64_t const bits = per_block == 2 ? block.wide(i) : std::uint64_t{block.words[i]} << 32U;
      values[i] =
          static_cast<Value>(static_cast<int64_t>(bits >> (64 - digits))) / static_cast<Value>(int64_t{1} << digits);
    }
  }
};

/// The Box-Muller transform.
template <ScalarType S> struct Normal {
  using Value = real_t<S>;
  static constexpr int per_block = Uniform<S>::per_block;
  static constexpr double scale_of_parts = 0.70710678118654752;  // so that a complex number has variance 1

  TENET_LANE void operator()(RandomBlock const& block, Value* values) const {
    Uniform<LaneTraits<S>::is_half_precision ? ScalarType::f32 : S>{}(block, values);
  }

  template <int N> TENET_LANE static void reshape(Value* pairs) {
    using V = lane::Vec<Value, N>;
    V first, second;
    V::load_pairs(pairs, first, second);
    V const radius = sqrt(log(V{1} - first) * -2), turn = second * 6.283185307179586;
    V::store_pairs(pairs, radius * cos(turn), radius * sin(turn));
  }
};

/// Takes the top of a 128-bit fraction times the range, whose bias is below 2^-64.
struct UniformInteger {
  using Value = int64_t;
  static constexpr int per_block = 1;
  std::uint64_t low, range;

  TENET_LANE void operator()(RandomBlock const& block, Value* values) const {
    __extension__ using Wide = unsigned __int128;
    Wide const scaled = Wide{block.wide(0)} * range + (Wide{block.wide(1)} * range >> 64U);
    values[0] = static_cast<int64_t>(low + static_cast<std::uint64_t>(scaled >> 64U));
  }
};

/// Fills a group of blocks, N at a time. All groups go alike, so the threads' shares do not change a value.
template <ScalarType S, class Distribution, int N> struct Draw {
  using Value = typename Distribution::Value;
  static constexpr int blocks = N == 1 ? 1 : 4 * N, per_block = Distribution::per_block, length = blocks * per_block;
  element_t<S>* out;
  int64_t count;
  RandomStream stream;
  Distribution distribution;

  TENET_LANE void operator()(int64_t group) const {
    std::uint32_t words[4][std::size_t{blocks}];
    TENET_UNROLL
    for (int at = 0; at < blocks; at += N) {
      Lanes<u64, N> wide[4];
      stream.blocks(group * blocks + at, wide);
      for (int i = 0; i < 4; ++i) convert_lanes<u32>(wide[i]).store(words[i] + at);
    }
    Value values[std::size_t{length}];
    for (int at = 0; at < blocks; ++at)
      distribution({{words[0][at], words[1][at], words[2][at], words[3][at]}}, values + at * per_block);
    if constexpr (requires { Distribution::template reshape<1>(values); }) {
      constexpr int pairs = N == 1 ? 1 : N * per_block / 2;
      for (int at = 0; at < length; at += 2 * pairs) Distribution::template reshape<pairs>(values + at);
    }
    int64_t const wanted = smaller(length, count - group * length);
    for (int i = 0; i < length; ++i)
      if (wanted == length || i < wanted) Lanes<S, 1>{values[i]}.store(out + group * length + i);
  }
};

template <ScalarType S, Backend B, class Distribution>
Handle drawn(Sizes const& sizes, Device device, Generator& generator, Distribution const& distribution) {
  using Group = Draw<S, Distribution, Kernels<B>::lanes_for(8)>;
  Handle result = Kernels<B>::allocate(S, sizes, device);
  RandomStream const stream = GeneratorAccess::reserve(generator, ceil_div(result->numel, Distribution::per_block));
  Kernels<B>::for_each(ceil_div(result->numel, Group::length),
                       Group{result->as<element_t<S>>(), result->numel, stream, distribution}, {result}, {},
                       256 * Group::blocks);
  return result;
}

template <template <ScalarType> class Distribution> struct RandomReals {
  static constexpr Domain domain = domain::inexact;
  std::string_view name;
  Sizes sizes;
  Generator* generator;
  template <ScalarType S, Backend B> Handle make(Device device) const {
    if constexpr (is_complex(S)) {
      constexpr ScalarType R = real_dtype(S);
      Handle const parts = drawn<R, B>(joined(sizes, {2}), device, *generator, Distribution<R>{});
      store<B>(load<R>(parts) * Distribution<R>::scale_of_parts, parts);
      return parts.view_as(S, sizes, contiguous_strides(sizes));
    } else {
      return drawn<S, B>(sizes, device, *generator, Distribution<S>{});
    }
  }
};

/// Refuses a dtype that would round some integer from `low` to `high`, which could then be drawn twice or out of range.
template <ScalarType S> void check_holds_integers(std::string_view operation, int64_t low, int64_t high) {
  for (int64_t const bound : {low, high}) check_fits(operation, bound, S);
  if constexpr (is_floating_point(S)) {
    constexpr int64_t exact = int64_t{1} << std::numeric_limits<element_t<S>>::digits;
    if (low < -exact || high > exact)
      fail<ValueError>(operation, {S, " holds every integer only as far as ", exact, ", not from ", low, " to ", high,
                                   "; use a wider dtype"});
  }
}

struct RandomIntegers {
  static constexpr std::string_view name = "randint";
  static constexpr Domain domain = domain::real;
  int64_t low, high;
  Sizes sizes;
  Generator* generator;

  template <ScalarType S, Backend B> Handle make(Device device) const {
    if (low >= high || (S == boolean && (low < 0 || high > 2)))
      fail<ValueError>(name, {"[", low, ", ", high, ") is no range of ", S});
    check_holds_integers<S>(name, low, high - 1);
    auto const first = static_cast<std::uint64_t>(low);
    return drawn<S, B>(sizes, device, *generator, UniformInteger{first, static_cast<std::uint64_t>(high) - first});
  }
};

/// The order of random keys, which any backend can sort alike.
struct RandomPermutation {
  static constexpr std::string_view name = "randperm";
  static constexpr Domain domain = domain::real_numeric;
  int64_t count;
  Generator* generator;

  template <ScalarType S, Backend B> Handle make(Device device) const {
    checked_numel(name, {count});
    check_holds_integers<S>(name, 0, larger(count - 1, 0));
    return converted<S, i64, B>(
        first_in_order<f64, B>(drawn<f64, B>({count}, device, *generator, Uniform<f64>{}), 0, count, false));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

#define TENET_RANDOM_REALS(function, Distribution)                                                        \
  template <ScalarType S = f32, Backend B = CPU>                                                          \
  [[nodiscard]] Tensor<S, B> function(Sizes const& sizes, Generator& generator = default_generator()) {   \
    return detail::create<S, B>(detail::RandomReals<detail::Distribution>{#function, sizes, &generator}); \
  }                                                                                                       \
  TENET_FROM_BARE_SIZES(function)                                                                         \
  template <ScalarType S = f32, Backend B = CPU, detail::FixedShape Sh>                                   \
  [[nodiscard]] Tensor<S, B, Sh> function(Sh shape, Generator& generator = default_generator()) {         \
    return function<S, B>(detail::known_sizes(shape), generator);                                         \
  }                                                                                                       \
  template <class Maker = detail::RandomReals<detail::Distribution>>                                      \
  [[nodiscard]] auto function(Sizes const& sizes, Options const& options,                                 \
                              Generator& generator = default_generator()) {                               \
    return detail::create(Maker{#function, sizes, &generator}, options, detail::default_floating());      \
  }                                                                                                       \
  template <detail::TensorKind X>                                                                         \
  [[nodiscard]] auto function##_like(X const& x, Generator& generator = default_generator()) {            \
    return detail::create_beside<detail::ShapeLike<X>>(                                                   \
        x, detail::RandomReals<detail::Distribution>{#function, x.sizes(), &generator});                  \
  }                                                                                                       \
  TENET_USES_UP(function##_like)

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Uniform random numbers in [0, 1).
TENET_RANDOM_REALS(rand, Uniform)
/// Standard normal random numbers.
TENET_RANDOM_REALS(randn, Normal)

/// Uniform random integers in [low, high).
template <ScalarType S = i64, Backend B = CPU>
[[nodiscard]] Tensor<S, B> randint(std::int64_t low, std::int64_t high, Sizes const& sizes,
                                   Generator& generator = default_generator()) {
  return detail::create<S, B>(detail::RandomIntegers{low, high, sizes, &generator});
}
template <class Maker = detail::RandomIntegers>
[[nodiscard]] auto randint(std::int64_t low, std::int64_t high, Sizes const& sizes, Options const& options,
                           Generator& generator = default_generator()) {
  return detail::create(Maker{low, high, sizes, &generator}, options, i64);
}

/// The integers below `count` in random order.
template <ScalarType S = i64, Backend B = CPU>
[[nodiscard]] Tensor<S, B> randperm(std::int64_t count, Generator& generator = default_generator()) {
  return detail::create<S, B>(detail::RandomPermutation{count, &generator});
}
template <class Maker = detail::RandomPermutation>
[[nodiscard]] auto randperm(std::int64_t count, Options const& options, Generator& generator = default_generator()) {
  return detail::create(Maker{count, &generator}, options, i64);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

#undef TENET_RANDOM_REALS
