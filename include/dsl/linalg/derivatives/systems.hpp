// The derivatives of solves, inverses, determinants and LU. These are holomorphic, so their formulas have plain
// transposes. All values have the tape's dtype, real results too.
#pragma once
#include "../tensor/spectra.hpp"

namespace tenet::detail::inline TENET_TARGET {

void derive(Inverse op, auto& tape, auto const& a) {
  tape.flow(
      a, [](auto const& grad, auto const& y) { return -matmul(y.mT(), matmul(grad, y.mT())); }, tape.unrounded(op, a));
}

auto tangent(Inverse, auto const& y, auto const& /*a*/, auto const& da) { return -matmul(y, matmul(da, y)); }

void derive(Solve op, auto& tape, auto const& a, auto const& b) {
  tape.flow_jointly(
      std::tie(a, b),
      [op, sizes = SystemSizes{Solve::name, a.sizes(), b.sizes(), true}]<class T>(T const& grad, T const& matrix,
                                                                                  T const& x) {
        T const of_b = op(matrix.mT(), sizes.as_matrices(grad));
        return std::tuple{-matmul(of_b, sizes.as_matrices(x).mT()), sizes.as_given(of_b)};
      },
      a, tape.unrounded(op, a, b));
}

template <class T, class Y> T formula(Solve op, Y const& y, T const& a, T const& b) {
  SystemSizes const sizes{Solve::name, a.sizes(), b.sizes(), true};
  auto const solver = [op](Y const& matrix) { return [op, matrix](Y const& sides) -> Y { return op(matrix, sides); }; };
  Y const matrix = plain(a).clone();
  return with_derivatives_of(
      sizes.as_matrices(y), [&](auto const& x) -> T { return sizes.as_matrices(b) - matmul(a, x); }, solver(matrix),
      solver(matrix.mT()));
}

void derive(SolveTriangular op, auto& tape, auto const& a, auto const& b) {
  tape.flow_jointly(
      std::tie(a, b),
      [given = op.options, is_vector = b.dim() == 1]<class T>(T const& grad, T const& matrix, T const& solution) {
        int64_t const added = given.left ? -1 : -2, edge = given.unitriangular ? 1 : 0;
        T const x = is_vector ? solution.unsqueeze(added) : solution;
        T const of_b = triangular_solution(matrix.mT(), is_vector ? grad.unsqueeze(added) : grad,
                                           {!given.upper, given.left, given.unitriangular});
        T const whole = given.left ? matmul(of_b, x.mT()) : matmul(x.mT(), of_b);
        return std::tuple{-(given.upper ? triu(whole, edge) : tril(whole, -edge)),
                          is_vector ? of_b.squeeze(added) : of_b};
      },
      a, tape.unrounded(op, a, b));
}

template <class T, class Y> T formula(SolveTriangular op, Y const& y, T const& a, T const& b) {
  auto const [upper, left, unitriangular] = op.options;
  auto const as_matrices = [&, added = left ? -1 : -2](auto const& x) { return b.dim() == 1 ? x.unsqueeze(added) : x; };
  auto const solver = [](Y const& matrix, linalg::TriangularOptions options) {
    return [=](Y const& sides) { return triangular_solution(matrix, sides, options); };
  };
  int64_t const edge = unitriangular ? 1 : 0;
  T read = upper ? triu(a, edge) : tril(a, -edge);
  if (unitriangular) read = read + identity_beside(a, a.size(-1));
  Y const matrix = plain(a).clone();
  return with_derivatives_of(
      as_matrices(y),
      [&, is_left = left](auto const& x) -> T {
        return as_matrices(b) - (is_left ? matmul(read, x) : matmul(x, read));
      },
      solver(matrix, op.options), solver(matrix.mT(), {!upper, left, unitriangular}));
}

/// The cofactors, by a way that a singular matrix does not bar.
template <class T> T cofactors_by_svd(T const& a) {
  auto const [u, s, vh] = SvdOfWidth{{}, false}(a);
  T const others = prod(where(identity_beside(s, s.size(-1)) != 0, 1, s.unsqueeze(-2)), -1).template to<T::dtype()>();
  T const phases = Determinant{}(u)*Determinant{}(vh);
  return matmul(conjugated(u) * (others * phases.unsqueeze(-1)).eval().unsqueeze(-2), conjugated(vh));
}

/// The cofactors of matrices with these determinants.
template <class T> T cofactors_of(T const& in, T const& y) {
  if (in.numel() == 0) return in;
  int64_t const n = in.size(-1);
  T const matrices = in.reshape({-1, n, n}), dets = y.reshape({-1, 1, 1});
  // A small matrix has its determinant and its inverse by different ways, whose roundings do not cancel.
  auto const lost = n > 4 ? zeros_like(abs(dets))
                          : (prod(sum(abs(matrices), -1, true), -2, true) * std::cbrt(epsilon_of<T::dtype()>)).eval();
  auto const is_doubtful = (((abs(dets) < lost + lane::least_normal<real_t<T::dtype()>>) | isinf(dets)) &
                            all(isfinite(matrices), {-2, -1}, true))
                               .eval();
  bool const has_doubts = any(is_doubtful).item();
  T const cofactors =
      Inverse{}(has_doubts ? T{where(is_doubtful, identity_beside(in, n), matrices)} : matrices).mT() * dets;
  if (has_doubts) cofactors[is_doubtful.flatten()] = cofactors_by_svd<T>(matrices[is_doubtful.flatten()]);
  return cofactors.reshape(in.sizes());
}

void derive(Determinant op, auto& tape, auto const& a) {
  tape.flow(
      a,
      [](auto const& grad, auto const& in, auto const& y) {
        return cofactors_of(in, y) * grad.reshape(joined(y.sizes(), {1, 1}));
      },
      a, tape.unrounded(op, a));
}

/// Beyond the first order it needs the inverse, so a singular matrix is refused.
template <class T> T tangent(Determinant, T const& y, T const& a, T const& da) {
  if (depth_of(a) == 0) return sum(cofactors_of(plain(a), plain(y)) * da, {-2, -1});
  return y * sum(Inverse{}(a).mT() * da, {-2, -1});
}

void derive(Slogdet, auto& tape, auto const& a) {
  tape.flow(
      a,
      []<class T>(auto const& grads, T const& in, [[maybe_unused]] T const& sign) {
        T const factor = [&]() -> T {
          if constexpr (T::is_complex()) return make_complex(real(grads[1]), imag(grads[0] * sign));
          else return grads[1];
        }();
        return Inverse{}(in).mT() * factor.reshape(joined(factor.sizes(), {1, 1}));
      },
      a, tape.result);
}

template <class T> auto tangent(Slogdet, auto const& y, T const& a, T const& da) {
  T const trace = sum(Inverse{}(a).mT() * da, {-2, -1});
  if constexpr (T::is_complex()) return std::tuple{T{std::get<0>(y) * (trace - conj(trace)) * 0.5}, real(trace).eval()};
  else return std::tuple{zeros_like(trace), trace};
}

void derive(LuFactor op, auto& tape, auto const& a) {
  // A matrix that is not square is taken as a corner of one that is, whose further pivots are 1.
  tape.flow(
      a,
      [op]<class T>(T const& given, T const& in) {
        int64_t const m = in.size(-2), n = in.size(-1), size = larger(m, n);
        auto const [factors, pivots] = op(in);
        T const lu = pad(factors, {0, size - n, 0, size - m}), grad = pad(given, {0, size - n, 0, size - m});
        lu.diagonal(0, -2, -1).narrow(-1, smaller(m, n), size - smaller(m, n)) = 1;
        T const lower = tril(lu, -1) + identity_beside(lu, size), upper = triu(lu);
        T const middle = tril(matmul(lower.mT(), tril(grad, -1)), -1) + triu(matmul(triu(grad), upper.mT()));
        T const pivoted =
            triangular_solution(upper.mT(), triangular_solution(lower.mT(), middle, {.upper = true}), {.left = false})
                .narrow(-2, 0, m)
                .narrow(-1, 0, n);
        return scatter(
            pivoted, -2,
            pivoted_rows(LuFactor::name, pivots.template to<i64>().eval(), m).unsqueeze(-1).expand(in.sizes()),
            pivoted);
      },
      a);
}

template <class T> T tangent(LuFactor, auto const& y, T const& a, T const& da) {
  int64_t const m = a.size(-2), n = a.size(-1), size = larger(m, n);
  auto const rows = pivoted_rows(LuFactor::name, std::get<1>(y).template to<i64>().eval(), m);
  T const lu = pad(std::get<0>(y), {0, size - n, 0, size - m}),
          pivoted = gather(da, -2, rows.unsqueeze(-1).expand(a.sizes()));
  lu.diagonal(0, -2, -1).narrow(-1, smaller(m, n), size - smaller(m, n)) = 1;
  T const lower = tril(lu, -1) + identity_beside(lu, size), upper = triu(lu);
  T const middle = triangular_solution(upper, triangular_solution(lower, pad(pivoted, {0, size - n, 0, size - m}), {}),
                                       {.upper = true, .left = false});
  return (matmul(lower, tril(middle, -1)) + matmul(triu(middle), upper)).eval().narrow(-2, 0, m).narrow(-1, 0, n);
}

}  // namespace tenet::detail::inline TENET_TARGET
