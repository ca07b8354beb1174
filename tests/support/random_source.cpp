#include "random_source.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace test {

// SplitMix64. The standard distributions differ between libraries, and a failing case should be the same everywhere.
std::uint64_t RandomSource::next() {
  std::uint64_t bits = state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31U);
}

int64_t RandomSource::integer(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
}

double RandomSource::real(double low, double high) {
  return low + (high - low) * (static_cast<double>(next() >> 11U) * 0x1p-53);
}

std::vector<Integers> RandomSource::shapes() {
  std::vector<Integers> result;
  for (int64_t const inner : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 67}) {
    for (int64_t rank = 1; rank <= 4; ++rank) {
      Integers sizes;
      while (std::ssize(sizes) + 1 < rank) sizes.push_back(integer(1, rank == 2 ? 70 : 6));
      sizes.push_back(inner);
      result.push_back(sizes);
    }
  }
  result.insert(result.end(), {{150'001}, {389, 401}, {50'021, 3}, {3, 50'021}, {37, 61, 67}});
  return result;
}

Integers RandomSource::broadcastable_to(Integers sizes) {
  if (one_in(2)) return sizes;
  for (int64_t& size : sizes)
    if (one_in(3)) size = 1;
  sizes.erase(sizes.begin(), sizes.begin() + (one_in(2) ? 0 : integer(0, std::ssize(sizes))));
  return sizes;
}

Placement RandomSource::placement(Integers const& sizes, Repeats repeats) {
  bool const plain = one_in(3);
  Integers inner_to_outer(sizes.size());
  std::iota(inner_to_outer.rbegin(), inner_to_outer.rend(), 0);
  if (!plain && one_in(2))
    for (int64_t d = 1; d < std::ssize(sizes); ++d)
      std::swap(item(inner_to_outer, d), item(inner_to_outer, integer(0, d)));

  Placement result{.strides = Integers(sizes.size(), 0), .offset = plain ? 0 : integer(0, 3)};
  int64_t stride = 1;
  for (int64_t const dim : inner_to_outer) {
    if (!plain && repeats == Repeats::sometimes && one_in(8)) continue;
    if (!plain && one_in(4)) stride *= integer(2, 3);
    item(result.strides, dim) = stride;
    stride *= item(sizes, dim) + (!plain && one_in(4) ? 1 : 0);
  }
  // The buffer ends with the last element, so that a sanitizer sees any read past it.
  result.length = result.offset + 1;
  for (std::size_t d = 0; d < sizes.size(); ++d)
    result.length += result.strides[d] * std::max<int64_t>(sizes[d] - 1, 0);
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (plain || sizes[d] == 0 || !one_in(6)) continue;
    result.offset += result.strides[d] * (sizes[d] - 1);
    result.strides[d] = -result.strides[d];
  }
  return result;
}

}  // namespace test
