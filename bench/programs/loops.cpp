// Programs whose NumPy form loops over single elements or short lines.
#include "harness.hpp"

namespace programs {
namespace {

T lu(T A) {
  auto n = A.size(0);
  for (Int i = 0; i < n; ++i) {
    for (Int j = 0; j < i; ++j) A(i, j) = (A(i, j) - dot(A(i, Slice{0, j}), A(Slice{0, j}, j)).item()) / A(j, j);
    for (Int j = i; j < n; ++j) A(i, j) -= dot(A(i, Slice{0, i}), A(Slice{0, i}, j));
  }
  return A;
}

T ludcmp(T A, T b) {
  lu(A);
  T x = zeros_like(b), y = zeros_like(b);
  for (Int i = 0; i < b.size(0); ++i) y(i) = b(i) - dot(A(i, Slice{0, i}), y(Slice{0, i})).item();
  for (Int i = b.size(0) - 1; i >= 0; --i) x(i) = (y(i) - dot(A(i, Slice{i + 1}), x(Slice{i + 1})).item()) / A(i, i);
  return x;
}

auto gramschmidt(T A) {
  auto n = A.size(1);
  T Q = zeros_like(A), R = zeros<f64>({n, n});
  for (Int k = 0; k < n; ++k) {
    R(k, k) = std::sqrt(dot(A(_, k), A(_, k)).item());
    Q(_, k) = A(_, k) / R(k, k);
    for (Int j = k + 1; j < n; ++j) {
      R(k, j) = dot(Q(_, k), A(_, j));
      A(_, j) -= Q(_, k) * R(k, j);
    }
  }
  return std::tuple{Q, R};
}

auto floyd_warshall(Tensor<i32> D) {
  for (Int k = 0; k < D.size(0); ++k) D.copy_(minimum(D, D(_, k, newaxis) + D[k]));
  return D;
}

T spmv(I starts, I columns, T values, T x) {
  T y = empty<f64>({starts.size(0) - 1});
  for (Int i = 0; i < y.size(0); ++i) {
    Slice row{starts(i), starts(i + 1)};
    y(i) = dot(values(row), x[columns(row)]);
  }
  return y;
}

T seidel_2d(int steps, T A) {
  auto n = A.size(0);
  for (Int t = 0; t < steps; ++t)
    for (Int i = 1; i < n - 1; ++i) {
      A(i, "1:-1"_s) += A(i - 1, ":-2"_s) + A(i - 1, "1:-1"_s) + A(i - 1, "2:"_s) + A(i, "2:"_s) + A(i + 1, ":-2"_s) +
                        A(i + 1, "1:-1"_s) + A(i + 1, "2:"_s);
      for (Int j = 1; j < n - 1; ++j) A(i, j) = (A(i, j) + A(i, j - 1)) / 9;
    }
  return A;
}

Z scattering(I near, Z H, Z G, Z D) {
  Z out = zeros_like(G);
  for (Int k = 0; k < G.size(0); ++k)
    for (Int e = 0; e < G.size(1); ++e)
      for (Int q = 0; q < D.size(0); ++q)
        for (Int w = 0; w < std::min(e + 1, D.size(1)); ++w)
          for (Int a = 0; a < near.size(0); ++a)
            for (Int b = 0; b < near.size(1); ++b)
              for (Int i = 0; i < D.size(4); ++i)
                for (Int j = 0; j < D.size(5); ++j)
                  out.index(k, e, a) += matmul(matmul(G.index(k, e - w, near(a, b)), H.index(a, b, i)),
                                               H.index(a, b, j) * D(q, w, a, b, i, j));
  return out;
}

}  // namespace

void race_loops() {
  RACE(lu, definite(60));
  RACE(ludcmp, definite(60), noise({60}, 2));
  RACE(gramschmidt, noise({70, 60}, 1));
  RACE(floyd_warshall, (noise_int({200, 200}, 1, 999) + 1).to<i32>().eval());
  RACE(spmv, I(cumsum(noise_int({4097}, 1, 5), 0)), noise_int({9000}, 2, 4096), noise({9000}, 3), noise({4096}, 4));
  RACE(seidel_2d, 7, noise({50, 50}, 1));
  RACE(scattering, noise_int({6, 2}, 1, 6), noise_complex({6, 2, 2, 3, 3}, 2), noise_complex({2, 4, 6, 3, 3}, 3),
       noise_complex({2, 2, 6, 2, 2, 2}, 4));
}

}  // namespace programs
