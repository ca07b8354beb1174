// Does not include tenet, so that every one of its symbols comes from one of the two units.
#include <cstdint>
#include <iostream>
#include <string_view>

namespace baseline {
std::string_view kernels();
float hand_over_ones(std::int64_t count);
}  // namespace baseline

namespace wide {
std::string_view kernels();
float hand_over_ones(std::int64_t count);
}  // namespace wide

int main() {
  constexpr int skipped = 77;
  if (!__builtin_cpu_supports("avx2")) return skipped;

  std::cout << "kernels: " << baseline::kernels() << " and " << wide::kernels() << '\n';
  bool passed = baseline::kernels() == "sse2" && wide::kernels() == "avx2";
  // The larger tensor comes from the block cache and is worked on by several threads.
  for (std::int64_t const count : {67, 1 << 21}) {
    for (float const total : {baseline::hand_over_ones(count), wide::hand_over_ones(count)}) {
      std::cout << "twice " << count << " ones: " << total << '\n';
      passed = passed && total == static_cast<float>(2 * count);
    }
  }
  return passed ? 0 : 1;
}
