// Programs that spend their time in matrix products, whole or a line at a time.
#include <tenet/linalg.hpp>

#include "harness.hpp"

namespace programs {
namespace {

T gemm(double a, double b, T C, T A, T B) {
  C.copy_(matmul(a * A, B) + b * C);
  return C;
}

T k2mm(double a, double b, T A, T B, T C, T D) {
  D.copy_(matmul(matmul(a * A, B), C) + b * D);
  return D;
}

T atax(T A, T x) { return matmul(matmul(A, x), A); }

auto mvt(T A, T x, T y, T p, T q) {
  x += matmul(A, p);
  y += matmul(q, A);
  return std::tuple{x, y};
}

T gemver(double a, double b, T A, T p, T q, T r, T s, T w, T x, T y, T z) {
  A += outer(p, q) + outer(r, s);
  x += matmul(b * y, A) + z;
  w += matmul(a * A, x);
  return w;
}

T doitgen(T A, T C) {
  A.copy_(matmul(A(_, _, newaxis), C).reshape(A.sizes()));
  return A;
}

T cholesky2(T A) {
  A.copy_(linalg::cholesky(A) + triu(A, 1));
  return A;
}

T covariance(T X) {
  auto n = X.size(0), m = X.size(1);
  X -= X.mean(0);
  T C = zeros<f64>({m, m});
  for (Int i = 0; i < m; ++i) C(Slice{i}, i) = C(i, Slice{i}) = matmul(X(_, i), X(_, Slice{i})) / (n - 1);
  return C;
}

T covariance2(T X) { return cov(X.t()); }

T symm(double a, double b, T C, T A, T B) {
  auto m = C.size(0), n = C.size(1);
  T lower = empty<f64>({n});
  C *= b;
  for (Int i = 0; i < m; ++i) {
    for (Int j = 0; j < n; ++j) {
      C(Slice{0, i}, j) += a * B(i, j) * A(i, Slice{0, i});
      lower(j) = dot(B(Slice{0, i}, j), A(i, Slice{0, i}));
    }
    C[i] += a * B[i] * A(i, i) + a * lower;
  }
  return C;
}

T syrk(double a, double b, T C, T A) {
  for (Int i = 0; i < A.size(0); ++i) {
    C(i, Slice{0, i + 1}) *= b;
    for (Int k = 0; k < A.size(1); ++k) C(i, Slice{0, i + 1}) += a * A(i, k) * A(Slice{0, i + 1}, k);
  }
  return C;
}

}  // namespace

void race_products() {
  RACE(gemm, 1.5, 1.2, noise({1000, 1100}, 1), noise({1000, 1200}, 2), noise({1200, 1100}, 3));
  RACE(k2mm, 1.5, 1.2, noise({800, 900}, 1), noise({900, 850}, 2), noise({850, 950}, 3), noise({800, 950}, 4));
  RACE(atax, noise({4000, 5000}, 1), noise({5000}, 2));
  RACE(mvt, noise({4500, 4500}, 1), noise({4500}, 2), noise({4500}, 3), noise({4500}, 4), noise({4500}, 5));
  RACE(gemver, 1.5, 1.2, noise({1000, 1000}, 1), noise({1000}, 2), noise({1000}, 3), noise({1000}, 4), noise({1000}, 5),
       noise({1000}, 6), noise({1000}, 7), noise({1000}, 8), noise({1000}, 9));
  RACE(doitgen, noise({60, 60, 128}, 1), noise({128, 128}, 2));
  RACE(cholesky2, definite(1000));
  RACE(covariance, noise({600, 500}, 1));
  RACE(covariance2, noise({600, 500}, 1));
  RACE(symm, 1.5, 1.2, noise({40, 50}, 1), noise({40, 40}, 2), noise({40, 50}, 3));
  RACE(syrk, 1.5, 1.2, noise({70, 70}, 1), noise({70, 50}, 2));
}

}  // namespace programs
