// Seeded random shapes, layouts and values for property tests.
#pragma once
#include <cstdint>

#include "array.hpp"

namespace test {

/// Where a tensor's elements lie in a buffer of `length` elements.
struct Placement {
  Integers strides;
  int64_t offset = 0, length = 0;
};

/// Whether a random layout may have strides of zero, as an expanded tensor has.
enum class Repeats : std::uint8_t { never, sometimes };

class RandomSource {
 public:
  explicit RandomSource(std::uint64_t seed) : state_{seed} {}

  /// Both bounds are included.
  int64_t integer(int64_t low, int64_t high);
  double real(double low, double high);

  /// Shapes of rank 1 to 4 with each inner size from 1 to 17 and 67, then some that are large enough to be threaded.
  std::vector<Integers> shapes();
  /// Sizes that broadcast to the given ones.
  Integers broadcastable_to(Integers sizes);
  /// Row-major one time in three; otherwise some mix of permuted, sliced, reversed, misaligned and expanded.
  Placement placement(Integers const& sizes, Repeats repeats);

 private:
  std::uint64_t next();
  bool one_in(int64_t count) { return integer(1, count) == 1; }

  std::uint64_t state_;
};

}  // namespace test
