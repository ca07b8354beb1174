// What follows from the LU factorisation: solutions, inverses and determinants.
#pragma once
#include "small_batches.hpp"

namespace tenet::linalg {

/// The parameter of `solve` and `lu_solve`: whether the matrix stands left of x.
struct SolveOptions {
  bool left = true;
};

}  // namespace tenet::linalg

namespace tenet::detail {

/// A determinant as its sign, which has length 1 unless it is 0, and the logarithm of its magnitude.
template <class Sign, class Logarithm> struct SignAndLogarithm {
  Sign sign;
  Logarithm logabsdet;
};
/// Both triangular factors in one matrix, without L's ones, and the row that each was swapped with, counted from 1.
template <class Factors, class Pivots> struct LuFactors {
  Factors LU;
  Pivots pivots;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType S, Backend B> struct Eliminated {
  ByColumns<S, B> factors;
  Tensor<scalar_type_of<typename SolverFor<S, B>::Pivot>, B> pivots;

  /// A singular matrix is an error if it is to be solved with.
  Eliminated(std::string_view operation, Tensor<S, B> const& a, bool must_be_square, bool must_be_regular)
      : factors{operation, a, must_be_square},
        pivots{factors.template vectors<decltype(pivots)::dtype()>(factors.least())} {
    factors.run(operation, must_be_regular ? "is singular" : nullptr, [&](auto& solver, int64_t i) {
      return solver.factor_lu(factors.rows, factors.columns, factors[i], pivots.data() + i * factors.least());
    });
  }

  [[nodiscard]] Tensor<S, B> solution(std::string_view operation, SystemSizes const& sizes,
                                      Tensor<S, B> const& b) const {
    ByColumns<S, B> const x{operation, sizes.as_matrices(b).expand(joined(sizes.batch, {-1, -1}))};
    std::vector<int64_t> const numbers = sizes.matrix_numbers<host_of<B>>();
    x.run(operation, nullptr, [&](auto& solver, int64_t i) {
      int64_t const own = numbers[to_size(i)];
      return solver.solve_lu(x.rows, x.columns, factors[own], pivots.data() + own * x.rows, x[i]);
    });
    return sizes.as_given(x.view());
  }

  /// The numbers whose product is the determinant.
  [[nodiscard]] Tensor<S, B> signed_diagonal() const {
    Tensor<S, B> const diagonal = factors.view().diagonal(0, -2, -1);
    return where(pivots - 1 == typed<i64, B>(counting<B>(factors.rows, pivots.device())), diagonal, -diagonal);
  }
};

/// Whether LAPACK would refuse one of a batch of small matrices. Lanes round differently, and might not notice.
template <ScalarType S, Backend B> bool has_singular(Tensor<S, B> const& a) {
  auto const doubts = by_lanes(Doubt{}, a);
  if (!doubts || !any((*doubts)[0]).item()) return false;
  return any(Eliminated<S, B>{Solve::name, a[(*doubts)[0] != 0], true, false}.signed_diagonal() == 0).item();
}

template <ScalarType S, Backend B> Tensor<S, B> solved(Solve op, Tensor<S, B> const& a, Tensor<S, B> const& b) {
  SystemSizes const sizes{Solve::name, a.sizes(), b.sizes(), true};
  if (sizes.columns == 1 && sizes.batch == sizes.matrices.batch)
    if (auto const small = by_lanes(op, a, sizes.as_matrices(b).expand(joined(sizes.batch, {-1, -1})));
        small && !has_singular(a))
      return sizes.as_given((*small)[0].unsqueeze(-1));
  return Eliminated<S, B>{Solve::name, a, true, true}.solution(Solve::name, sizes, b);
}

template <ScalarType S, Backend B> Tensor<S, B> solved(Inverse op, Tensor<S, B> const& a) {
  if (auto const small = by_lanes(op, a); small && !has_singular(a)) return (*small)[0];
  Eliminated<S, B> const lu{Inverse::name, a, true, true};
  return lu.solution(Inverse::name, {Inverse::name, a.sizes(), a.sizes(), true}, identity_beside(a, a.size(-1)));
}

template <ScalarType S, Backend B> Tensor<S, B> solved(Determinant op, Tensor<S, B> const& a) {
  if (auto const small = by_lanes(op, a)) return (*small)[0];
  return prod(Eliminated<S, B>{Determinant::name, a, true, false}.signed_diagonal(), -1);
}

struct Slogdet : OnMatrices<Slogdet, OfSquares<>, OfSquares<>> {
  static constexpr std::string_view name = "slogdet";
  static constexpr Gives gives = Gives::fields;
  static constexpr int differentiable_results = 2;
  template <class A, class B> static auto named(A const& sign, B const& logarithm) {
    return SignAndLogarithm<A, B>{sign, logarithm};
  }
};

template <ScalarType S, Backend B> auto solved(Slogdet /*op*/, Tensor<S, B> const& a) {
  Tensor<S, B> const diagonal = Eliminated<S, B>{Slogdet::name, a, true, false}.signed_diagonal();
  auto const lengths = abs(diagonal).eval();
  return std::tuple{prod(where(lengths == 0, 0, diagonal / lengths), -1), sum(log(lengths), -1)};
}

struct LuFactor : OnMatrices<LuFactor, OfMatrices<Side::rows, Side::columns>, OfMatrices<Side::least>> {
  static constexpr std::string_view name = "lu_factor";
  static constexpr Gives gives = Gives::fields;
  template <class A, class B> static auto named(A const& factors, B const& pivots) {
    return LuFactors<A, B>{factors, pivots};
  }
};

template <ScalarType S, Backend B> auto solved(LuFactor /*op*/, Tensor<S, B> const& a) {
  Eliminated<S, B> const lu{LuFactor::name, a, false, true};
  return std::tuple{lu.factors.view(), lu.pivots.template to<i32>().eval()};
}

/// For each row of the factors, the row of the matrix that it came from.
template <Backend B>
Tensor<i64, B> pivoted_rows(std::string_view operation, Tensor<i64, B> const& pivots, int64_t rows) {
  int64_t const count = pivots.size(-1);
  auto const order = arange<i64, host_of<B>>(rows).expand(replaced(pivots.sizes(), pivots.dim() - 1, rows)).clone();
  int64_t place = 0;
  for (int64_t const pivot : pivots.to_vector()) {
    if (pivot < 1 || pivot > rows)
      fail<IndexError>(operation, {"the pivot ", pivot, " does not lie in [1, ", rows, "]"});
    int64_t* const own = order.data() + place / count * rows;
    std::swap(own[place++ % count], own[pivot - 1]);
  }
  return order.template to<B>(pivots.device());
}

template <class T> T triangular_solution(T const& a, T const& b, linalg::TriangularOptions options) {
  return SolveTriangular{{}, options}(a, b);
}

struct LuSolve : Composed<LuSolve> {
  static constexpr std::string_view name = "lu_solve";
  static constexpr Signature signature{.domain = domain::inexact, .roles = {Role::value, Role::index}};
  template <class A, class Pivots, class C, class Left>
  using Shaped = Infer<rules::System<true, false>, shape_of<A>, shape_of<C>>;

  template <class T> T compose(T const& lu, Tensor<i64, T::backend()> const& pivots, T const& given, bool left) const {
    bool const is_turned = !left && given.dim() > 1;
    SystemSizes const sizes{name, lu.sizes(), (is_turned ? given.mT() : given).sizes(), true, given.dim() == 1};
    if (pivots.sizes() != sizes.matrices.with({sizes.matrices.rows}))
      fail<ShapeError>(name, {"pivots of shape ", pivots.sizes(), " do not fit factors of shape ", lu.sizes()});
    T const b = sizes.as_matrices(is_turned ? given.mT() : given).expand(joined(sizes.batch, {-1, -1}));
    auto const rows = pivoted_rows(name, pivots, sizes.matrices.rows).unsqueeze(-1).expand(b.sizes());
    if (left)
      return sizes.as_given(triangular_solution(
          lu, triangular_solution(lu, gather(b, -2, rows), {.unitriangular = true}), {.upper = true}));
    T const moved =
        triangular_solution(lu.mT(), triangular_solution(lu.mT(), b, {}), {.upper = true, .unitriangular = true});
    T const x = sizes.as_given(scatter(moved, -2, rows, moved));
    return is_turned ? x.mT().contiguous() : x;
  }
};

struct SolveOnSide : Composed<SolveOnSide> {
  static constexpr std::string_view name = "solve";
  static constexpr Signature signature{.domain = domain::inexact};
  template <class A, class C, class Left> using Shaped = Infer<rules::System<true, false>, shape_of<A>, shape_of<C>>;

  template <class T> T compose(T const& a, T const& b, bool left) const {
    if (left || a.dim() < 2) return Solve{}(a, b);
    if (b.dim() < 2) return Solve{}(a.mT(), b);
    T columns = b.mT();
    while (columns.dim() < a.dim()) columns = columns.unsqueeze(0);  // or it might be taken for vectors
    return Solve{}(a.mT(), columns).mT().contiguous();
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::linalg::inline TENET_TARGET {

/// The x for which `matmul(a, x)` is b or, if not `left`, `matmul(x, a)`.
[[nodiscard]] auto solve(detail::TensorArg auto const& a, detail::TensorArg auto const& b, SolveOptions options) {
  return detail::dispatch(detail::SolveOnSide{}, a, b, options.left);
}
/// The determinant in a form that cannot overflow.
[[nodiscard]] auto slogdet(detail::TensorArg auto const& a) { return detail::dispatch(detail::Slogdet{}, a); }
/// The LU factorisation with partial pivoting.
[[nodiscard]] auto lu_factor(detail::TensorArg auto const& a) { return detail::dispatch(detail::LuFactor{}, a); }
/// As `solve`, from what `lu_factor` gave.
[[nodiscard]] auto lu_solve(detail::TensorArg auto const& lu, detail::TensorArg auto const& pivots,
                            detail::TensorArg auto const& b, SolveOptions options = {}) {
  return detail::dispatch(detail::LuSolve{}, lu, pivots, b, options.left);
}

TENET_USES_UP(slogdet)
TENET_USES_UP(lu_factor)
TENET_USES_UP(lu_solve)

}  // namespace tenet::linalg::inline TENET_TARGET
