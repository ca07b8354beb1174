// Linear systems, and functions of matrices.
#include <tenet/linalg.hpp>

#include "../registry.hpp"

namespace conformance {
namespace {

namespace linalg = tenet::linalg;

#define LINALG_OP(function)                                                   \
  Op {                                                                        \
    #function, [](Arguments const& a) { return linalg::function(a.input()); } \
  }
#define LINALG_PAIR_OP(function, ...)                                                                                \
  Op {                                                                                                               \
    #function,                                                                                                       \
        [](Arguments const& a) { return linalg::function(a.input(), a.tensor("other") __VA_OPT__(, ) __VA_ARGS__); } \
  }

Value adjoint(Value const& x) { return conj(x).mT(); }

/// What is no square matrix is left for the op to refuse.
Value hermitian(Value const& x) { return x.dim() < 2 || x.size(-1) != x.size(-2) ? x : (x + adjoint(x)) / 2; }

Outputs call_slogdet(Arguments const& a) {
  auto const [sign, logarithm] = linalg::slogdet(a.input());
  return {sign, logarithm};
}

Outputs call_qr(Arguments const& a) {
  auto const [q, r] = linalg::qr(
      a.input(), {.mode = a.text("mode") == "complete" ? linalg::QrMode::complete : linalg::QrMode::reduced});
  return {tenet::matmul(q, r), tenet::matmul(adjoint(q), q), abs(r)};
}

Outputs call_eigh(Arguments const& a) {
  auto const [w, v] = linalg::eigh(hermitian(a.input()));
  return {w, tenet::matmul(v * w.unsqueeze(-2), adjoint(v)), abs(v)};
}

Outputs call_eigvals(Arguments const& a) {
  Value const w = linalg::eigvals(a.input());
  return {tenet::sum(w, -1), tenet::sum(w * w, -1), tenet::sum(w * w * w, -1)};
}

Outputs call_svd(Arguments const& a) {
  auto const [u, s, vh] = linalg::svd(a.input(), {.full_matrices = false});
  return {s, tenet::matmul(u * s.unsqueeze(-2), vh), abs(u), abs(vh)};
}

Value call_matrix_norm(Arguments const& a) {
  std::string const ord = a.text("ord");
  return ord == "fro" || ord == "nuc" ? linalg::matrix_norm(a.input(), ord)
                                      : linalg::matrix_norm(a.input(), std::stod(ord));
}

[[maybe_unused]] bool const has_solvers = Op::add({
    LINALG_OP(inv),
    LINALG_OP(det),
    LINALG_OP(svdvals),
    LINALG_OP(pinv),
    LINALG_OP(matrix_rank),
    LINALG_OP(matrix_exp),
    LINALG_PAIR_OP(solve),
    LINALG_PAIR_OP(solve_triangular,
                   {.upper = a.flag("upper"), .left = a.flag("left"), .unitriangular = a.flag("unitriangular")}),
    LINALG_PAIR_OP(cross, a.integer("dim")),
    LINALG_PAIR_OP(vecdot, a.integer("dim")),
    LINALG_PAIR_OP(tensordot, a.sizes("dims_input"), a.sizes("dims_other")),
    UNARY_OP(trace),
    TENSOR_PAIR_OP(kron),
    {"slogdet", call_slogdet},
    {"qr", call_qr},
    {"eigh", call_eigh},
    {"eigvals", call_eigvals},
    {"svd", call_svd},
    {"matrix_norm", call_matrix_norm},
    {"cholesky", [](Arguments const& a) { return linalg::cholesky(hermitian(a.input()), {.upper = a.flag("upper")}); }},
    {"cholesky_solve",
     [](Arguments const& a) { return tenet::cholesky_solve(a.input(), tenet::tril(a.tensor("factor"))); }},
    {"eigvalsh", [](Arguments const& a) { return linalg::eigvalsh(hermitian(a.input())); }},
    {"lstsq", [](Arguments const& a) { return linalg::lstsq(a.input(), a.tensor("other")).solution; }},
    {"matrix_power", [](Arguments const& a) { return linalg::matrix_power(a.input(), a.integer("n")); }},
});

}  // namespace
}  // namespace conformance
