// Triangular systems, and the Cholesky and QR factorisations.
#pragma once
#include "elimination.hpp"

namespace tenet::linalg {

/// Whether `qr` gives only as many columns of Q as R needs, or a square Q.
enum class QrMode : std::uint8_t { reduced, complete };
/// The parameter of `qr`.
struct QrOptions {
  QrMode mode = QrMode::reduced;
};

}  // namespace tenet::linalg

namespace tenet::detail::inline TENET_TARGET {

/// A system x a = b as the transposed one, whose matrix stands on the left.
template <class T> T transposed_unless(bool left, T const& x) { return left || x.dim() < 2 ? x : x.mT(); }

template <ScalarType S, Backend B>
Tensor<S, B> solved(SolveTriangular op, Tensor<S, B> const& matrix, Tensor<S, B> const& given) {
  constexpr std::string_view name = SolveTriangular::name;
  bool const left = op.options.left, upper = op.options.upper == left;
  Tensor<S, B> const b = transposed_unless(left, given);
  SystemSizes const sizes{name, matrix.sizes(), b.sizes(), true, b.dim() == 1};
  ByColumns<S, B> const a{name, transposed_unless(left, matrix)},
      x{name, sizes.as_matrices(b).expand(joined(sizes.batch, {-1, -1}))};
  std::vector<int64_t> const numbers = sizes.matrix_numbers<host_of<B>>();
  x.run(name, "is singular", [&](auto& solver, int64_t i) {
    return solver.solve_triangular(upper, op.options.unitriangular, x.rows, x.columns, a[numbers[to_size(i)]], x[i]);
  });
  return sizes.is_vector ? x.view().squeeze(-1) : transposed_unless(left, x.view());
}

template <ScalarType S, Backend B> Tensor<S, B> solved(Cholesky op, Tensor<S, B> const& given) {
  // Whether a pivot within rounding of zero is positive is left to LAPACK.
  if (auto const small = by_lanes(op, given))
    if (all(square(real((*small)[0].diagonal(0, -2, -1))) > real(given.diagonal(0, -2, -1)) * (4 * epsilon_of<S>))
            .item())
      return (*small)[0];
  // The upper factor is the transpose of the lower one of the transpose.
  bool const upper = op.options.upper;
  MatrixBatch const sizes{Cholesky::name, given.sizes(), true};
  ByColumns<S, B> const a{Cholesky::name, upper ? given.mT() : given};
  a.run(Cholesky::name, "is not positive definite",
        [&](auto& solver, int64_t i) { return solver.factor_cholesky(a.rows, a[i]); });
  a.clear_above();
  return upper ? a.view().mT() : a.view();
}

struct CholeskySolve : Composed<CholeskySolve> {
  static constexpr std::string_view name = "cholesky_solve";
  static constexpr Signature signature{.domain = domain::inexact};
  template <class C, class A, class Upper> using Shaped = Infer<rules::System<true>, shape_of<A>, shape_of<C>>;

  template <class T> T compose(T const& b, T const& factor, bool upper) const {
    SystemSizes const sizes{name, factor.sizes(), b.sizes(), true, b.dim() == 1};
    T const lower = upper ? adjoint(factor) : factor;
    return sizes.as_given(
        triangular_solution(adjoint(lower), triangular_solution(lower, sizes.as_matrices(b), {}), {.upper = true}));
  }
};

struct QrInMode : OnMatrices<QrInMode, OfMatrices<Side::rows, Side::any>, OfMatrices<Side::any, Side::columns>> {
  static constexpr std::string_view name = "qr";
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 2;
  bool complete;
  static auto named(auto const& q, auto const& r) { return Qr::named(q, r); }
};

template <OneOf<Qr, QrInMode> Op, ScalarType S, Backend B>
std::tuple<Tensor<S, B>, Tensor<S, B>> solved(Op op, Tensor<S, B> const& given) {
  if (auto const small = by_lanes(Qr{}, given)) return {(*small)[0], (*small)[1]};
  ByColumns<S, B> const a{Qr::name, given};
  int const k = a.least(), width = op.complete ? a.rows : k;
  Tensor<S, B> const scales = a.template vectors<S>(k);
  a.run(Qr::name, nullptr,
        [&](auto& solver, int64_t i) { return solver.factor_qr(a.rows, a.columns, a[i], scales.data() + i * k); });
  ByColumns<S, B> const q{Qr::name, a.batch, a.rows, width, given.device()};
  q.view().narrow(-1, 0, k) = a.view().narrow(-1, 0, k);
  // cuSOLVER does not promise to leave these unread.
  if (width > k) q.view().narrow(-1, k, width - k).zero_();
  q.run(Qr::name, nullptr,
        [&](auto& solver, int64_t i) { return solver.form_q(a.rows, width, k, q[i], scales.data() + i * k); });
  return {q.view(), triu(a.view().narrow(-2, 0, width))};
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::linalg::inline TENET_TARGET {

/// The factors Q and R, with Q square if the mode asks for it.
[[nodiscard]] auto qr(detail::TensorArg auto const& a, QrOptions options) {
  return detail::dispatch(detail::QrInMode{{}, options.mode == QrMode::complete}, a);
}

}  // namespace tenet::linalg::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// As `linalg::solve`, with the right side first, from what `cholesky` gave.
[[nodiscard]] auto cholesky_solve(detail::TensorArg auto const& b, detail::TensorArg auto const& factor,
                                  linalg::CholeskyOptions options = {}) {
  return detail::dispatch(detail::CholeskySolve{}, b, factor, options.upper);
}

TENET_USES_UP(cholesky_solve)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
