// Times the ports: programs SECONDS [NAME...]. Each is repeated for that long; without names, all are run.
#include <algorithm>
#include <iomanip>
#include <iostream>

#include "harness.hpp"

namespace programs {
namespace {
std::vector<std::string_view> chosen;
std::chrono::duration<double> budget;
}  // namespace

T noise(Sizes const& sizes, Int seed) {
  constexpr Int prime = 1000003;
  T result = empty<f64>(sizes);
  Int place = seed * 7919;
  for (double& x : result.span()) {
    Int mixed = place++ % prime;
    mixed = (mixed * mixed + 12345 * mixed + seed) % prime;
    x = static_cast<double>((mixed * mixed + 54321 * mixed) % prime) / prime;
  }
  return result;
}
F noise32(Sizes const& sizes, Int seed) { return (noise(sizes, seed) - 0.5).to<f32>(); }
Z noise_complex(Sizes const& sizes, Int seed) { return make_complex(noise(sizes, seed), noise(sizes, seed + 50)); }
I noise_int(Sizes const& sizes, Int seed, int below) { return (noise(sizes, seed) * below).to<i64>(); }
Image noise_image(Sizes const& sizes, Int seed, int below) { return noise_int(sizes, seed, below).to<u8>(); }
T definite(Int n) {
  T const a = noise({n, n}, 1);
  return a + a.t() + 2 * n * eye<f64>(n);
}

bool is_chosen(std::string_view name) { return chosen.empty() || std::ranges::find(chosen, name) != chosen.end(); }

void report(std::string_view name, std::function<double(double*)> const& run) {
  double check = 0, best = run(&check);
  auto const end = std::chrono::steady_clock::now() + budget;
  for (int runs = 0; runs < 3 || std::chrono::steady_clock::now() < end; ++runs) best = std::min(best, run(nullptr));
  std::cout << name << ' ' << std::setprecision(17) << best << ' ' << check << '\n';
}

}  // namespace programs

int main(int count, char** words) try {
  using namespace programs;
  budget = std::chrono::duration<double>{count > 1 ? std::stod(words[1]) : 0.3};
  chosen.assign(words + std::min(count, 2), words + count);
  for (auto const group : {race_products, race_loops, race_stencils, race_flows, race_science, race_learning,
                           race_images, race_signals, race_statistics, race_graphs})
    group();
} catch (std::exception const& error) {
  std::cerr << "programs: " << error.what() << '\n';
  return 1;
}
