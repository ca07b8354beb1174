// What the ports share: short names, the inputs that inputs.py makes alike, and the timer.
#pragma once
#include <chrono>
#include <complex>
#include <functional>
#include <string_view>
#include <tenet/tenet.hpp>
#include <tuple>

namespace programs {

using namespace tenet;
using namespace tenet::indexing;
using namespace std::complex_literals;

using Int = std::int64_t;
using T = Tensor<f64>;
using F = Tensor<f32>;
using Z = Tensor<c128>;
using I = Tensor<i64>;
using Image = Tensor<u8>;

/// Scrambled numbers in [0, 1), from integer arithmetic, so that NumPy gets the same bits.
T noise(Sizes const& sizes, Int seed);
F noise32(Sizes const& sizes, Int seed);
Z noise_complex(Sizes const& sizes, Int seed);
I noise_int(Sizes const& sizes, Int seed, int below);
Image noise_image(Sizes const& sizes, Int seed, int below);
/// Symmetric and diagonally dominant.
T definite(Int n);

template <ScalarType S> double checksum(Tensor<S> const& result) {
  double total = 0;
  Int place = 0;
  auto const add = [&](double x) { total += (x + 2 * std::abs(x)) * static_cast<double>(1 + place++ % 13); };
  for (auto const x : result.const_elements()) {
    if constexpr (S == c128) add(x.real()), add(x.imag());
    else add(static_cast<double>(x));
  }
  return total;
}
template <class... Part> double checksum(std::tuple<Part...> const& parts) {
  return std::apply([](auto const&... part) { return (checksum(part) + ...); }, parts);
}

/// Every run gets its own copy of an input, except of the very large ones, to which no program writes.
template <class Input> Input fresh(Input const& input) {
  if constexpr (TensorLike<Input>) return input.numel() < 2'000'000 ? input.clone() : input;
  else return input;
}

bool is_chosen(std::string_view name);
/// Prints the name, the least seconds that a run took, and the checksum that the first leaves where it is told to.
void report(std::string_view name, std::function<double(double* check)> const& run);

template <class Program, class Make> void race(std::string_view name, Program program, Make make_inputs) {
  if (!is_chosen(name)) return;
  auto const inputs = make_inputs();
  report(name, [&](double* check) {
    auto const own = std::apply([](auto const&... input) { return std::tuple{fresh(input)...}; }, inputs);
    auto const start = std::chrono::steady_clock::now();
    auto const result = std::apply(program, own);
    std::chrono::duration<double> const taken = std::chrono::steady_clock::now() - start;
    if (check != nullptr) *check = checksum(result);
    return taken.count();
  });
}

#define RACE(program, ...) race(#program, program, [] { return std::tuple{__VA_ARGS__}; })

void race_products();
void race_loops();
void race_stencils();
void race_flows();
void race_science();
void race_learning();
void race_images();
void race_signals();
void race_statistics();
void race_graphs();

}  // namespace programs
