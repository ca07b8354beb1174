// The derivatives of solves, inverses, determinants and LU. These are holomorphic, so their formulas have plain
// transposes. All values have the tape's dtype, real results too.
#pragma once
#include "../tensor/spectra.hpp"

namespace tenet::detail::inline TENET_TARGET {

void derive(Inverse op, auto& tape, auto const& a) {
  tape.flow(
      a, [](auto const& grad, auto const& y) { return -matmul(y.mT(), matmul(grad, y.mT())); }, tape.unrounded(op, a));
}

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

/// The cofactors, by a way that a singular matrix does not bar.
template <class T> T cofactors_by_svd(T const& a) {
  auto const [u, s, vh] = SvdOfWidth{{}, false}(a);
  T const others = prod(where(identity_beside(s, s.size(-1)) != 0, 1, s.unsqueeze(-2)), -1).template to<T::dtype()>();
  T const phases = Determinant{}(u)*Determinant{}(vh);
  return matmul(conjugated(u) * (others * phases.unsqueeze(-1)).eval().unsqueeze(-2), conjugated(vh));
}

void derive(Determinant op, auto& tape, auto const& a) {
  tape.flow(
      a,
      []<class T>(T const& grad, T const& in, T const& y) {
        if (in.numel() == 0) return in;
        int64_t const n = in.size(-1);
        T const matrices = in.reshape({-1, n, n}), dets = y.reshape({-1, 1, 1});
        // A small matrix has its determinant and its inverse by different ways, whose roundings do not cancel.
        auto const lost =
            n > 4 ? zeros_like(abs(dets))
                  : (prod(sum(abs(matrices), -1, true), -2, true) * std::cbrt(epsilon_of<T::dtype()>)).eval();
        auto const is_doubtful = (((abs(dets) < lost + lane::least_normal<real_t<T::dtype()>>) | isinf(dets)) &
                                  all(isfinite(matrices), {-2, -1}, true))
                                     .eval();
        bool const has_doubts = any(is_doubtful).item();
        T const cofactors =
            Inverse{}(has_doubts ? T{where(is_doubtful, identity_beside(in, n), matrices)} : matrices).mT() * dets;
        if (has_doubts) cofactors[is_doubtful.flatten()] = cofactors_by_svd<T>(matrices[is_doubtful.flatten()]);
        return T{cofactors * grad.reshape({-1, 1, 1})}.reshape(in.sizes());
      },
      a, tape.unrounded(op, a));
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

}  // namespace tenet::detail::inline TENET_TARGET
