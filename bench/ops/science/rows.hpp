// The rows of the scientific workloads.
#pragma once

#include "ops/science/science.hpp"

namespace tenet {}

namespace bench {

enum class Dense : std::uint8_t { solve, cholesky, eigh, svd, lstsq, inv, fft, fft_single, rfft, fft2 };

// `Library::dense(job, inputs)` works in double, but for `fft_single`. It makes a symmetric matrix as a @ a.T + I.
template <class Library> std::vector<Case> dense_rows() {
  std::vector<Case> rows;
  auto const add = [&](std::string const& name, Dense job, std::vector<InputSpec> const& inputs) {
    rows.push_back({name, inputs, [job](Inputs const& in) { return Library::dense(job, in); }});
  };
  for (std::int64_t const n : {64, 128, 256, 512, 1024}) {
    std::string const size = std::to_string(n);
    add("solve_" + size, Dense::solve, {{{n, n}}, {{n}}});
    add("cholesky_" + size, Dense::cholesky, {{{n, n}}});
    add("eigh_" + size, Dense::eigh, {{{n, n}}});
    add("svd_" + size, Dense::svd, {{{n, n}}});
    add("lstsq_" + size, Dense::lstsq, {{{n, n / 2}}, {{n}}});
  }
  add("inv_100k_of_3", Dense::inv, {{{100'000, 3, 3}}});
  add("eigh_100k_of_3", Dense::eigh, {{{100'000, 3, 3}}});
  add("solve_1k_of_16", Dense::solve, {{{1000, 16, 16}}, {{16}}});
  for (std::int64_t const n : {256, 4096, 65'536, 1 << 20, 1009, 10'007, 100'003})
    add("fft_" + std::to_string(n), Dense::fft, {{{n}}, {{n}}});
  add("fft_c64_65536", Dense::fft_single, {{{65'536}}, {{65'536}}});
  add("rfft_65536", Dense::rfft, {{{65'536}}});
  add("fft_1024_of_1024", Dense::fft, {{{1024, 1024}}, {{1024, 1024}}});
  add("fft_16384_of_32", Dense::fft, {{{16'384, 32}}, {{16'384, 32}}});
  add("rfft_2048_of_400", Dense::rfft, {{{2048, 400}}});
  for (std::int64_t const n : {128, 1024}) add("fft2_" + std::to_string(n), Dense::fft2, {{{n, n}}, {{n, n}}});
  return rows;
}

template <class Library> std::vector<Case> statistics_rows() {
  using namespace tenet;  // libtorch's functions are found by their arguments
  std::vector<InputSpec> const flat{{{1 << 20}}}, square{{{1024, 1024}}};
  auto const points = [](std::int64_t count, std::int64_t length) {
    return std::vector<InputSpec>{{{count, length}}, {{count, length}}};
  };
  auto const of = [](auto f) {
    return [f](Inputs const& in) {
      return Library::trial([f, x = Library::load(in[0]), y = Library::load(in.back())] { return f(x, y); });
    };
  };
  return {
      {"median_1m", flat, of([](auto const& x, auto const&) { return median(x); })},
      {"median_rows_1024", square, of([](auto const& x, auto const&) { return Library::values(median(x, 1)); })},
      {"median_columns_1024", square, of([](auto const& x, auto const&) { return Library::values(median(x, 0)); })},
      {"median_rows_of_9", {{{100'000, 9}}}, of([](auto const& x, auto const&) {
         return Library::values(median(x, 1));
       })},
      {"quantile_1m", flat, of([](auto const& x, auto const&) { return quantile(x, 0.9); })},
      {"quantile_rows_1024", square, of([](auto const& x, auto const&) { return quantile(x, 0.25, 1); })},
      {"histc_1m", flat, of([](auto const& x, auto const&) { return histc(x, 100); })},
      // libtorch finds a bin in f32, and so moves some elements at its edges to the next.
      {"histc_1m_10k_bins", flat, of([](auto const& x, auto const&) { return histc(x, 10'000); }), 2e-2},
      {"cdist_1000_of_3", points(1000, 3), of([](auto const& x, auto const& y) { return cdist(x, y); }), 1e-2},
      {"cdist_1000_of_64", points(1000, 64), of([](auto const& x, auto const& y) { return cdist(x, y); })},
      {"cdist_500_of_784", points(500, 784), of([](auto const& x, auto const& y) { return cdist(x, y); })},
      {"cdist_p1_500_of_64", points(500, 64), of([](auto const& x, auto const& y) { return cdist(x, y, 1); })},
  };
}

// A square matrix in double, as its entries.
struct Triplets {
  std::int64_t side;
  std::vector<std::int64_t> rows{}, columns{};
  std::vector<double> values{};

  void add(std::int64_t row, std::int64_t column, double value) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(value);
  }
};

inline Triplets poisson_grid(std::int64_t n) {
  Triplets matrix{n * n};
  for (std::int64_t i = 0; i < n * n; ++i) {
    matrix.add(i, i, 4);
    if (i % n > 0) matrix.add(i, i - 1, -1);
    if (i % n < n - 1) matrix.add(i, i + 1, -1);
    if (i >= n) matrix.add(i, i - n, -1);
    if (i < n * (n - 1)) matrix.add(i, i + n, -1);
  }
  return matrix;
}

inline Triplets scattered(Input const& input, std::int64_t side) {
  Triplets matrix{side};
  auto const place = [&](float x) { return static_cast<std::int64_t>((x + 2.0) / 4 * static_cast<double>(side - 1)); };
  for (float const* x = input.data(); x != input.data() + input.numel(); x += 3)
    matrix.add(place(x[0]), place(x[1]), x[2]);
  return matrix;
}

inline constexpr double cg_tolerance = 1e-8;

template <class Library> std::vector<Case> iterative_rows() {
  auto const random = [](Inputs const& in) { return Library::product(scattered(in[1], in[0].size(0)), in[0]); };
  return {
      {"spmv_poisson_400", {{{160'000}}}, [](Inputs const& in) { return Library::product(poisson_grid(400), in[0]); }},
      {"spmv_random_2e6", {{{200'000}}, {{2'000'000, 3}}}, random},
      {"spmv_random_long_rows", {{{5000}}, {{1'000'000, 3}}}, random},
      {"cg_poisson_400", {{{160'000}}}, [](Inputs const& in) { return Library::cg(poisson_grid(400), in[0]); }},
  };
}

}  // namespace bench
