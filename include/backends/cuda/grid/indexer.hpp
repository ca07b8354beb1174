// From a thread's number to its place in each operand.
#pragma once
#include "loops.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// Divides numbers below 2^31 by multiplying (Granlund and Montgomery, 1994).
struct Divisor {
  static constexpr int64_t limit = int64_t{1} << 31;
  std::uint32_t value, multiplier, shift;

  static Divisor of(int64_t divisor) {
    auto const wide = static_cast<std::uint64_t>(divisor), power = std::bit_ceil(wide);
    return {static_cast<std::uint32_t>(wide), static_cast<std::uint32_t>(((power - wide) << 32U) / wide + 1),
            static_cast<std::uint32_t>(std::countr_zero(power))};
  }

  [[nodiscard]] TENET_LANE std::uint32_t quotient(std::uint32_t number) const {
    return (static_cast<std::uint32_t>(std::uint64_t{number} * multiplier >> 32U) + number) >> shift;
  }
};

/// One number for each of N operands.
template <int N> struct Offsets {
  int64_t of[std::size_t{N}];

  static Offsets from(PerOperand const& values) {
    Offsets result{};
    std::copy_n(values.begin(), smaller(values.ssize(), N), result.of);
    return result;
  }

  TENET_LANE int64_t operator[](int operand) const { return of[operand]; }

  template <class Count> TENET_LANE void add(Count steps, Offsets const& strides) {
    TENET_UNROLL
    for (int k = 0; k < N; ++k) of[k] += steps * strides.of[k];
  }
};

/// Loops as a kernel argument. The outermost axis needs no division, so contiguous operands need none at all.
template <int N> struct Indexer {
  static constexpr int most_fast_axes = 6;
  struct FastAxis {
    Divisor size;
    Offsets<N> strides;
  };
  struct WideAxis {
    int64_t size;
    Offsets<N> strides;
  };

  int64_t count;
  int fast_axes, wide_axes;  // the inner axes are all of one kind
  Offsets<N> starts, outermost;
  Address wide;  // a table in device memory, for 2^31 positions or more, or for more axes than fit here
  FastAxis fast[most_fast_axes];

  /// Moves `at` on by the position with this number.
  [[nodiscard]] TENET_LANE Offsets<N> advanced(Offsets<N> at, int64_t index) const {
    TENET_ROLLED
    for (int d = 0; d < wide_axes; ++d) {
      WideAxis const& axis = pointer<WideAxis const>(wide)[d];
      int64_t const rest = index / axis.size;
      at.add(index - rest * axis.size, axis.strides);
      index = rest;
    }
    TENET_ROLLED
    for (int d = 0; d < fast_axes; ++d) {
      auto const narrow = static_cast<std::uint32_t>(index), rest = fast[d].size.quotient(narrow);
      at.add(narrow - rest * fast[d].size.value, fast[d].strides);
      index = rest;
    }
    at.add(index, outermost);
    return at;
  }

  [[nodiscard]] TENET_LANE Offsets<N> locate(int64_t index) const { return advanced(starts, index); }
};

}  // namespace tenet::detail::inline TENET_TARGET::gpu
