// The rows on small matrices. A Library has each computation; `items_of<T, Operand>(input)`; and
// `each<T, Operands...>(f)`, which gives its Entry.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>
#include <string>

#include "ops/fixed/fixed.hpp"

namespace bench {

inline constexpr std::int64_t few_items = 128, many_items = 100'000;

enum class Kind : std::uint8_t { any, regular, positive_definite };

// An operand of each item; with one column it is a vector.
template <int Rows, int Columns = 1, Kind Is = Kind::any> struct Operand {
  static constexpr int rows = Rows, columns = Columns;

  static InputSpec spec(std::int64_t items) { return {{items, Rows, Columns}}; }

  // Row-major. A regular matrix has its large elements in random places, so that it needs pivoting.
  template <class T> static std::vector<T> values(Input const& input) {
    std::vector<T> all(input.data(), input.data() + input.numel());
    std::mt19937 engine{1};
    std::vector<int> places(Rows);
    std::iota(places.begin(), places.end(), 0);
    for (T* item = all.data(); Is != Kind::any && item != all.data() + all.size(); item += Rows * Columns) {
      if (Is == Kind::regular) std::shuffle(places.begin(), places.end(), engine);
      for (int i = 0; i < Rows; ++i) {
        item[i * Columns + places[i]] += 2 * Rows + 1;
        for (int j = 0; Is == Kind::positive_definite && j < i; ++j) item[i * Columns + j] = item[j * Columns + i];
      }
    }
    return all;
  }
};

template <int N> using Regular = Operand<N, N, Kind::regular>;
template <int N> using Covariance = Operand<N, N, Kind::positive_definite>;

template <class Library, class T> struct Rows {
  std::vector<Case>& all;
  std::string prefix;
  std::int64_t items;

  template <class... Operands> void add(std::string const& name, auto f) const {
    all.push_back({prefix + name + (sizeof(T) == 4 ? "_f32" : "_f64"),
                   {Operands::spec(items)...},
                   Library::template each<T, Operands...>(f),
                   1e-3});
  }

  template <int N> void product() const {
    add<Operand<N, N>, Operand<N, N>>("product_" + std::to_string(N), Library::product);
  }
  template <int N> void inverse() const { add<Regular<N>>("inverse_" + std::to_string(N), Library::inverse); }
  template <int N> void solve() const { add<Regular<N>, Operand<N>>("solve_" + std::to_string(N), Library::solve); }

  // The state, its covariance and a reading. All items share one model: the motion, the sensor and its noise.
  template <int N, int M> void kalman() const {
    auto const shared = []<class Operand>(Operand /*kind*/, unsigned seed) {
      return Library::template items_of<T, Operand>(Input{Operand::spec(1), seed})[0];
    };
    add<Operand<N>, Covariance<N>, Operand<M>>(
        "kalman_" + std::to_string(N) + "x" + std::to_string(M),
        [f = shared(Operand<N, N>{}, 7), h = shared(Operand<M, N>{}, 8), r = shared(Covariance<M>{}, 9)](
            auto const& x, auto const& p, auto const& z) { return Library::kalman(x, p, f, h, r, z); });
  }

  template <int... N> void one_by_one() const {
    (product<N>(), ...);
    (inverse<N>(), ...);
    (solve<N>(), ...);
    kalman<4, 2>();
    kalman<6, 3>();
    kalman<12, 6>();
    add<Operand<3>, Operand<3>, Operand<4, 4>>("geometry", Library::geometry);
  }

  void in_bulk() const {
    product<3>();
    product<4>();
    inverse<3>();
    inverse<4>();
    solve<3>();
    solve<6>();
    kalman<4, 2>();
    kalman<6, 3>();
    add<Covariance<3>>("eigh_3", Library::eigh);
    add<Covariance<3>>("eigh_3_closed_form", Library::eigh_closed_form);
    add<Operand<3, 3>>("svd_3", Library::svd);
  }
};

template <class Library> std::vector<Case> fixed_rows() {
  std::vector<Case> all;
  Rows<Library, float>{all, "fixed_", few_items}.template one_by_one<2, 3, 4, 6, 12>();
  Rows<Library, double>{all, "fixed_", few_items}.template one_by_one<2, 3, 4, 6, 12>();
  return all;
}

template <class Library> std::vector<Case> bulk_rows() {
  std::vector<Case> all;
  Rows<Library, float>{all, "vmap_", many_items}.in_bulk();
  Rows<Library, double>{all, "vmap_", many_items}.in_bulk();
  return all;
}

}  // namespace bench
