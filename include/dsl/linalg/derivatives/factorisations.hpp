// The derivatives of factorisations and least squares, by the formulas of PyTorch's convention. Those give the graph's
// if all kept values are conjugated. All values have the tape's dtype, real results too.
#pragma once
#include "ties.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class T> T with_diagonal(T const& matrices, T const& diagonal) {
  matrices.diagonal(0, -2, -1) = diagonal;
  return matrices;
}

/// u diag(values) vh.
template <class T> T recomposed(T const& u, T const& values, T const& vh) {
  return matmul(u * values.unsqueeze(-2), vh);
}

void derive(Cholesky op, auto& tape, auto const& a) {
  tape.flow(
      a,
      [upper = op.options.upper]<class T>(T const& grad, T const& y) {
        T const factor = upper ? y.mT() : conjugated(y),
                inner = tril(matmul(adjoint(factor), upper ? adjoint(grad) : grad));
        T const middle = (inner + adjoint(tril(inner, -1))) * 0.5;
        return triangular_solution(factor, triangular_solution(adjoint(factor), middle, {.upper = true}),
                                   {.left = false});
      },
      tape.unrounded(op, a));
}

/// Only such a change keeps a matrix Hermitian.
template <class T> T hermitian_part(T const& x) { return (x + adjoint(x)) * 0.5; }

template <class T> T with_halved_diagonal(T const& x) { return x * (1 - identity_beside(x, x.size(-1)) * 0.5).eval(); }

template <class T> T tangent(Cholesky op, T const& y, T const& /*a*/, T const& da) {
  T const lower = op.options.upper ? adjoint(y) : y;
  T const inner = triangular_solution(adjoint(lower), triangular_solution(lower, hermitian_part(da), {}),
                                      {.upper = true, .left = false});
  T const change = matmul(lower, with_halved_diagonal<T>(tril(inner)));
  return op.options.upper ? adjoint(change) : change;
}

template <OneOf<Qr, QrInMode> Op, class OpTape> void derive(Op op, OpTape& tape, auto const& a) {
  tape.flow(
      a,
      [op]<class T>(auto const& grads, T const& first, T const& second) -> T {
        T const q = conjugated(first), r = conjugated(second);
        int64_t const m = q.size(-2), n = r.size(-1);
        if (op.complete && m > n)
          fail<GradError>(Qr::name, {"the last columns of a complete Q have no derivative; use the reduced mode"});
        T const change = matmul(grads[1], adjoint(r)) - matmul(adjoint(q), grads[0]);
        auto const over_r = [&](T const& x) {
          return triangular_solution(adjoint(r.narrow(-1, 0, smaller(m, n))), x, {.left = false});
        };
        auto const halved_diagonal = [](T const& x) { return with_diagonal<T>(x, x.diagonal(0, -2, -1) * 0.5); };
        if (m >= n) return over_r(matmul(q, halved_diagonal(triu(change) + adjoint(triu(change)))) + grads[0]);
        return pad(over_r(matmul(q, halved_diagonal(tril(adjoint(change) - change)))), {0, n - m}) +
               matmul(q, grads[1]);
      },
      tape.result, tape.template result_at<OpTape::dtype>(1));
}

template <OneOf<Qr, QrInMode> Op, class T> std::tuple<T, T> tangent(Op op, auto const& y, T const& a, T const& da) {
  auto const& [q, r] = y;
  int64_t const m = a.size(-2), n = a.size(-1), k = smaller(m, n);
  if (op.complete && m > n)
    fail<GradError>(Qr::name, {"the last columns of a complete Q have no derivative; use the reduced mode"});
  T const moved = triangular_solution<T>(r.narrow(-1, 0, k), da.narrow(-1, 0, k), {.upper = true, .left = false}),
          along = matmul(adjoint(q), moved);
  T const below = with_halved_diagonal<T>(tril(along)), turn = below - adjoint(below);
  return {matmul(q, turn - along) + moved, matmul(adjoint(q), da) - matmul(turn, r)};
}

template <class OpTape> void derive(Eigh, OpTape& tape, auto const& a) {
  tape.flow(
      a,
      []<class T>(auto const& grads, T const& values, T const& vectors) {
        T const v = conjugated(vectors), turn = matmul(adjoint(v), grads[1]);
        Ties<T> const ties{Eigh::name, values, grads[0], {grads[1]}};
        return matmul(v, matmul(with_diagonal(ties.over_gaps((turn - adjoint(turn)) * 0.5), grads[0]), adjoint(v)));
      },
      tape.result, tape.template result_at<OpTape::dtype>(1));
}

/// At (i, j), the numerator over value j less value i, and zero on the diagonal. Equal values give no finite quotient.
template <class T> T over_gaps_between(T const& numerator, T const& values) {
  auto const is_own = (identity_beside(numerator, values.size(-1)) != 0).eval();
  return where(is_own, 0, numerator / where(is_own, 1, values.unsqueeze(-2) - values.unsqueeze(-1)));
}

template <class T> auto tangent(Eigh, auto const& y, T const& /*a*/, T const& da) {
  auto const& [values, v] = y;
  T const along = matmul(adjoint(v), matmul(hermitian_part(da), v));
  return std::tuple{real(along.diagonal(0, -2, -1)).eval(),
                    matmul(v, over_gaps_between<T>(along, values.template to<T::dtype()>()))};
}

void derive(Eigvalsh, auto& tape, auto const& a) {
  tape.flow(
      a,
      []<class T>(T const& grad, T const& in) {
        T const v = conjugated(Eigh{}(in).eigenvectors);
        return recomposed(v, grad, adjoint(v));
      },
      a);
}

auto formula(Eigvalsh, auto const& /*y*/, auto const& a) { return Eigh{}(a).eigenvalues; }

template <class OpTape> void derive(Eig, OpTape& tape, auto const& a) {
  tape.flow(
      a,
      []<class T>(auto const& grads, T const& values, T const& vectors) {
        T const v = conjugated(vectors), turn = matmul(adjoint(v), grads[1]);
        T const kept_length = turn - matmul(adjoint(v), v * real(turn.diagonal(0, -2, -1)).unsqueeze(-2));
        Ties<T> const ties{Eig::name, values, grads[0], {grads[1]}};
        return Solve{}(adjoint(v), matmul(with_diagonal(ties.over_gaps(kept_length), grads[0]), adjoint(v)));
      },
      tape.result, tape.template result_at<OpTape::dtype>(1));
}

template <class T> std::tuple<T, T> tangent(Eig, std::tuple<T, T> const& y, auto const& /*a*/, auto const& da) {
  auto const& [values, v] = y;
  T const along = Solve{}(v, matmul(da.template to<T::dtype()>(), v)),
          turned = matmul(v, over_gaps_between(along, values));
  return {along.diagonal(0, -2, -1), turned - v * real(sum(conjugated(v) * turned, -2, true))};
}

template <class OpTape> void derive(Eigvals, OpTape& tape, auto const& a) {
  // The vectors must come in the order of the values, which only the same routine on the same dtype makes sure of.
  tape.flow(
      a,
      [is_real = !a.is_complex()]<class T>(T const& grad, T const& in) {
        auto const v = is_real ? Eig{}(real(in)).eigenvectors : Eig{}(in).eigenvectors;
        return Solve{}(v.mT(), v.mT() * grad.unsqueeze(-1));
      },
      a);
}

auto formula(Eigvals, auto const& /*y*/, auto const& a) { return Eig{}(a).eigenvalues; }

template <OneOf<Svd, SvdOfWidth> Op, class OpTape> void derive(Op, OpTape& tape, auto const& a) {
  tape.flow(
      a,
      []<class T>(auto const& grads, T const& left, T const& s, T const& right) {
        int64_t const k = s.size(-1);
        T const u = conjugated(left.narrow(-1, 0, k)), vh = conjugated(right.narrow(-2, 0, k));
        T const of_u = grads[0].narrow(-1, 0, k), of_vh = grads[2].narrow(-2, 0, k);
        T const along_u = matmul(adjoint(u), of_u), along_v = matmul(of_vh, adjoint(vh));
        T const turn_u = along_u - adjoint(along_u), turn_v = adjoint(along_v) - along_v;
        Ties<T> const ties{Svd::name, s, grads[1], {of_u, of_vh.mT()}};
        // Only turning U and V together is hindered by equal values.
        T const middle =
            (ties.over_gaps(turn_u + turn_v) + quotient<T>(turn_u - turn_v, s.unsqueeze(-2) + s.unsqueeze(-1))) * 0.5;
        T const phases = quotient<T>(turn_u.diagonal(0, -2, -1), s * 2);
        T result = matmul(u, matmul(with_diagonal<T>(middle, grads[1] + phases), vh));
        if (u.size(-2) > k) result += matmul(ties.over_values(of_u - matmul(u, along_u), of_u), vh);
        if (vh.size(-1) > k) result += matmul(u, ties.over_values((of_vh - matmul(along_v, vh)).mT(), of_vh.mT()).mT());
        return result;
      },
      tape.result, tape.template result_at<OpTape::dtype>(1), tape.template result_at<OpTape::dtype>(2));
}

template <OneOf<Svd, SvdOfWidth> Op, class T> auto tangent(Op, auto const& y, T const& /*a*/, T const& da) {
  auto const& [left, values, right] = y;
  int64_t const k = values.size(-1);
  T const u = left.narrow(-1, 0, k), v = adjoint<T>(right.narrow(-2, 0, k)), s = values.template to<T::dtype()>();
  T const across = matmul(da, v), along = matmul(adjoint(u), across);
  // U and V turn together by the Hermitian part, and against each other by the rest.
  T const together = over_gaps_between(hermitian_part(along), s);
  T apart = along - hermitian_part(along);
  T const sums = s.unsqueeze(-2) + s.unsqueeze(-1);
  if constexpr (T::is_complex()) apart = apart / sums;
  else apart = apart / where(identity_beside(along, k) != 0, 1, sums);
  T du = matmul(u, together + apart), dv = matmul(v, together - apart);
  if (u.size(-2) > k) du = du + (across - matmul(u, along)) / s.unsqueeze(-2);
  if (v.size(-2) > k) dv = dv + (matmul(adjoint(da), u) - matmul(v, adjoint(along))) / s.unsqueeze(-2);
  return std::tuple{pad(du, {0, left.size(-1) - k}), real(along.diagonal(0, -2, -1)).eval(),
                    pad(adjoint(dv), {0, 0, 0, right.size(-2) - k})};
}

void derive(Svdvals, auto& tape, auto const& a) {
  tape.flow(
      a,
      []<class T>(T const& grad, T const& in) {
        auto const factors = SvdOfWidth{{}, false}(in);
        return conjugated(recomposed(factors.U, grad, factors.Vh));
      },
      a);
}

auto formula(Svdvals, auto const& /*y*/, auto const& a) { return SvdOfWidth{{}, false}(a).S; }

/// Holds while the rank stays the same. No product in it is larger than a.
template <class T> T pinv_gradient(T const& grad, T const& a, T const& p) {
  if (a.size(-2) < a.size(-1)) return adjoint(pinv_gradient(adjoint(grad), adjoint(a), adjoint(p)));
  T const ph = adjoint(p), outside = matmul(adjoint(grad), matmul(p, ph)), inside = matmul(p, adjoint(grad));
  return outside - matmul(a, matmul(p, outside)) + matmul(ph, inside - matmul(inside, matmul(p, a)) - matmul(grad, ph));
}

void derive(Pinv const& op, auto& tape, auto const& a) {
  tape.flow(
      a,
      [](auto const& grad, auto const& in, auto const& y) {
        return pinv_gradient(grad, conjugated(in), conjugated(y));
      },
      a, tape.unrounded(op, a));
}

template <class T> T tangent(Pinv const& op, T const& p, T const& a, T const& da) {
  if (a.size(-2) < a.size(-1)) return adjoint(tangent(op, adjoint(p), adjoint(a), adjoint(da)));
  T const outside = matmul(matmul(p, adjoint(p)), adjoint(da)), inside = matmul(adjoint(da), adjoint(p));
  return outside - matmul(matmul(outside, a), p) + matmul(inside - matmul(matmul(p, a), inside) - matmul(p, da), p);
}

template <class OpTape> void derive(Lstsq const& op, OpTape& tape, auto const& a, auto const& b) {
  tape.flow_jointly(
      std::tie(a, b),
      [pinv = Pinv{{}, {.rtol = op.template cutoff<OpTape::dtype>(a.sizes())}},
       sizes = SystemSizes{Lstsq::name, a.sizes(), b.sizes(), false}]<class T>(T const& given, T const& in,
                                                                               T const& sides) {
        T const grad = sizes.as_matrices(given), matrix = conjugated(in), p = pinv(matrix);
        return std::tuple{pinv_gradient(matmul(grad, sizes.as_matrices(sides).mT()), matrix, p),
                          sizes.as_given(matmul(adjoint(p), grad))};
      },
      a, b);
}

template <class T> T formula(Lstsq const& op, auto const& /*y*/, T const& a, T const& b) {
  SystemSizes const sizes{Lstsq::name, a.sizes(), b.sizes(), false};
  return matmul(Pinv{{}, {.rtol = op.template cutoff<T::dtype()>(a.sizes())}}(a), sizes.as_matrices(b));
}

}  // namespace tenet::detail::inline TENET_TARGET
