// The catalogue's solvers, transforms, complex values, writes and layers, which are checked in f64 alone.
#include <tenet/fft.hpp>
#include <tenet/linalg.hpp>
#include <tenet/modules.hpp>

#include "catalogue.hpp"

using namespace tenet;
using test::Input;

namespace {

Input const square_pair{{2, 5, 5}}, tall{{6, 3}}, wide{{3, 6}}, dozen{{12}}, small{{12}, -0.7, 0.7};

auto complex_of(auto const& x) { return make_complex(x[0], x[1]).eval(); }
auto parts_of(auto const& z) { return stack(std::tuple{real(z), imag(z)}); }
auto adjoint_of(auto const& a) { return conj(a).eval().mT(); }
auto hermitian(auto const& a) { return (a + adjoint_of(a)).eval(); }
auto definite(auto const& a) {
  return (matmul(a, adjoint_of(a)) + eye<f64>(a.size(-1)).template to<std::remove_cvref_t<decltype(a)>::dtype()>())
      .eval();
}
auto flat(auto const&... parts) { return cat(std::tuple{parts.eval().flatten()...}); }

/// Factors, with what hides their phases.
auto qr_of(auto const& a) {
  auto const [q, r] = linalg::qr(a);
  return flat(q, r);
}
auto eigh_of(auto const& a) {
  auto const [values, vectors] = linalg::eigh(hermitian(a));
  return flat(values, abs(vectors));
}
auto eig_of(auto const& a) {
  auto const [values, vectors] = linalg::eig(a);
  return flat(abs(values), abs(vectors));
}
auto svd_of(auto const& a) {
  auto const [u, s, vh] = linalg::svd(a, {.full_matrices = false});
  return flat(abs(u), s, abs(matmul(u, vh)), abs(vh));
}
auto slogdet_of(auto const& a) {
  auto const [sign, logarithm] = linalg::slogdet(a);
  return (sign * logarithm).eval();
}

auto dropped(auto const& x) {
  Generator generator{5};
  return dropout(x, 0.3, true, generator);
}

auto noisy(auto const& x) {
  Generator generator{5};
  return (x * bernoulli(x * 0 + 0.5, generator)).eval();
}

template <class Cell> auto recurred(auto const& x, std::int64_t gates) {
  return detail::Recurrence<Cell>{}(x[0].narrow(2, 0, 3 * gates), x[1], x[2], x[3].narrow(0, 0, 3 * gates));
}

template <class V> V written(V const& given, V const& row) {
  V x = given.clone();
  V const last = x.select(2, 4);
  x[0] = row;
  x[1][Slice{1}] *= x[1][Slice{0, -1}];
  x[x > 1] *= 0.5;
  x.index_add_(2, tensor({4, 4}), x.narrow(2, 0, 2));
  last.copy_(last * last);
  return x;
}

// clang-format off
[[maybe_unused]] bool const fields_entered[]{
    OPERATION(unchecked, (square_pair), linalg::inv(definite(x[0]))),
    OPERATION(unchecked, (square_pair, {{5}}), linalg::solve(x[0] + 6 * eye<f64>(5), x[1])),
    OPERATION(unchecked, (square_pair, {{3, 5}}), linalg::solve_triangular(x[0] + 6 * eye<f64>(5), x[1], {.upper = true, .left = false})),
    OPERATION(unchecked, (square_pair, {{5}}), linalg::solve_triangular(x[0], x[1], {.unitriangular = true})),
    OPERATION(unchecked, (square_pair), linalg::det(x[0])),
    OPERATION(unchecked, (square_pair), slogdet_of(x[0])),
    OPERATION(unchecked, (square_pair), linalg::cholesky(definite(x[0]))),
    OPERATION(unchecked, (tall), linalg::lu_factor(x[0]).LU),
    OPERATION(unchecked, (wide), linalg::lu_factor(x[0]).LU),
    OPERATION(unchecked, (tall), qr_of(x[0])),
    OPERATION(unchecked, (wide), qr_of(x[0])),
    OPERATION(unchecked, (square_pair), eigh_of(x[0])),
    OPERATION(unchecked, (square_pair), linalg::eigvalsh(hermitian(x[0]))),
    OPERATION(unchecked, ({{4, 4}}), eig_of(x[0])),
    OPERATION(unchecked, ({{4, 4}}), abs(linalg::eigvals(x[0]))),
    OPERATION(unchecked, (tall), svd_of(x[0])),
    OPERATION(unchecked, (wide), svd_of(x[0])),
    OPERATION(unchecked, (wide), linalg::svdvals(x[0])),
    OPERATION(unchecked, (tall), linalg::pinv(x[0])),
    OPERATION(unchecked, (wide), linalg::pinv(x[0])),
    OPERATION(unchecked, (tall, {{6}}), linalg::lstsq(x[0], x[1]).solution),
    OPERATION(unchecked, ({{4, 4}}), linalg::matrix_exp(x[0])),
    OPERATION(unchecked, (tall, {{1, 3}}), linalg::cross(x[0], x[1])),
    OPERATION(unchecked, (square_pair, {{5}}), linalg::cg(definite(x[0]), x[1], {.rtol = 1e-14}).solution),
    OPERATION(unchecked, (tall, tall), parts_of(qr_of(complex_of(x)))),
    OPERATION(unchecked, (tall, tall), svd_of(complex_of(x))),
    OPERATION(unchecked, (square_pair, square_pair), eigh_of(complex_of(x))),
    OPERATION(unchecked, (square_pair, square_pair), parts_of(linalg::cholesky(definite(complex_of(x)), {.upper = true}))),
    OPERATION(unchecked, (square_pair, square_pair), parts_of(slogdet_of(complex_of(x)))),
    OPERATION(unchecked, (dozen, dozen), parts_of(fft::fft(complex_of(x)))),
    OPERATION(unchecked, (dozen), square(parts_of(fft::rfft(x[0], {.n = 9})))),
    OPERATION(unchecked, (dozen, dozen), fft::irfft(complex_of(x))),
    OPERATION(unchecked, (dozen, dozen), abs(complex_of(x)) * angle(complex_of(x))),
    OPERATION(unchecked, (dozen, dozen), view_as_real(polar(x[0], x[1]).eval())),
    OPERATION(unchecked, ({{6, 2}}), parts_of(conj(view_as_complex(x[0])) * x[0].select(1, 0))),
    OPERATION(unchecked, (small, small), parts_of(tanh(exp(complex_of(x)) / sqrt(complex_of(x) + 2)))),
    OPERATION(unchecked, (small, small), parts_of(pow(complex_of(x) + 2, sin(complex_of(x))))),
    OPERATION(unchecked, ({{2, 3, 5}}, {{5}}), written(x[0], x[1])),
    OPERATION(unchecked, (dozen), dropped(square(x[0]))),
    OPERATION(unchecked, (dozen), noisy(x[0])),
    OPERATION(unchecked, ({{3, 2, 12}}, {{2, 3}}, {{2, 3}}, {{12, 3}}), recurred<detail::LstmCell>(x, 4)),
    OPERATION(unchecked, ({{3, 2, 12}}, {{2, 3}}, {{3}}, {{12, 3}}), recurred<detail::GruCell>(x, 3)),
};
// clang-format on

}  // namespace
