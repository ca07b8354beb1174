// Factorisations of sparse matrices, whole and incomplete. They work in double precision.
#pragma once
#include "../../sparse/algebra.hpp"
#include "implicit.hpp"

namespace tenet::detail {

struct IncompleteLuOptions {
  double drop_tol = 1e-4;
  int fill_factor = 10;
};

inline namespace TENET_TARGET {

/// Whether tenet/eigen.hpp has been included, and can take such values.
template <class Values>
concept Factorises =
    is_host<Values::backend()> && requires { sizeof(SparseFactorisations<element_t<carry_dtype(Values::dtype())>>); };

/// Solves with a matrix that has been factorised. If the Values carry derivatives, so do the solutions.
template <class Values> class SparseFactors {
  static constexpr ScalarType S = Values::dtype(), W = carry_dtype(S);
  static constexpr Backend B = Values::backend();
  using Plain = Tensor<S, B>;
  using Library = SparseFactorisations<element_t<W>>;

 public:
  /// `factorise(library, entries)` gives nothing for a matrix that has this fault.
  template <class F>
  SparseFactors(std::string_view operation, Entries<Values> const& given, std::string_view fault, F const& factorise)
      : size_{given.sizes.empty() ? 0 : given.sizes[0]} {
    check_matrix(operation, given);
    if (given.sizes[1] != size_) fail<ShapeError>(operation, {"needs a square matrix, not the shape ", given.sizes});
    Entries<Values> const a = coalesced(given);
    if (a.count() > lane::highest<int>) fail<ValueError>(operation, {"takes fewer than 2^31 entries, not ", a.count()});
    Tensor<W, B> const values = detached(a.values).template to<W>().eval().contiguous();
    Tensor<i64, B> const indices = a.indices.contiguous();
    if (!all(isfinite(values)).item()) fail<ValueError>(operation, {"the matrix has an entry that is not finite"});
    if (size_ > 0 && a.count() >= size_)
      inverse_ =
          factorise(Library{}, SparseEntries<element_t<W>>{size_, a.count(), indices.const_data(),
                                                           indices.const_data() + a.count(), values.const_data()});
    if (size_ > 0 && !inverse_) fail<ValueError>(operation, {"the matrix is ", fault});
    if constexpr (RecordedKind<Values>) matrix_ = Entries<Values>{indices.clone(), a.values.clone(), a.sizes, true};
  }

  /// The x for which the matrix times x is b, a vector or a matrix.
  template <TensorKind X> [[nodiscard]] auto solve(X const& b) const {
    if constexpr (!std::is_same_v<Unshaped<X>, Plain>) {
      return refused<ErasedKind<Detached<X>> ? Fault::typed_only : Fault::dtypes_differ, X>();
    } else {
      auto sides = as_stored(b);
      if (sides.dim() < 1 || sides.dim() > 2 || sides.size(0) != size_)
        fail<ShapeError>("solve",
                         {"a right side of shape ", sides.sizes(), " does not fit a matrix with ", size_, " rows"});
      Solver const inverse{inverse_, false}, transposed{inverse_, true};
      auto const residual = [&]([[maybe_unused]] auto const& x) {
        if constexpr (RecordedKind<Values>) return (sides - sparse_times_dense(*matrix_, as_stored(x))).eval();
        else return sides;
      };
      if constexpr (JetKind<X> && !RecordedKind<Values>) return by_linear_map(sides, inverse, transposed);
      else return as_solution(inverse(detached(sides)), residual, inverse, transposed);
    }
  }

  /// The same, so that it serves as a preconditioner.
  template <TensorKind X> auto operator()(X const& b) const { return solve(b); }
  [[nodiscard]] auto tenet_transposed() const { return Solver{inverse_, true}; }

 private:
  struct Solver {
    SparseInverse<element_t<W>> inverse;
    bool is_transposed;

    Plain operator()(Plain const& b) const {
      Tensor<W, B> const columns = b.transpose(0, -1).template to<W>().clone();
      if (columns.numel() > 0) inverse({columns.data(), b.dim() == 1 ? 1 : b.size(1)}, is_transposed);
      return columns.transpose(0, -1).template to<S>().contiguous();
    }
  };

  int64_t size_;
  SparseInverse<element_t<W>> inverse_;
  std::optional<Entries<Values>> matrix_;
};

template <class Values, class F>
auto factors_of([[maybe_unused]] std::string_view operation, [[maybe_unused]] Entries<Values> const& a,
                [[maybe_unused]] std::string_view fault, [[maybe_unused]] F const& factorise) {
  if constexpr (category(Values::dtype()) < Category::floating) return refused<Fault::needs_floating, Values>();
  else if constexpr (!Factorises<Values>) return refused<Fault::needs_eigen, Values>();
  else return SparseFactors<Values>{operation, a, fault, factorise};
}

/// The same matrix without its derivatives.
template <class Values> auto constant_entries(Entries<Values> const& a) { return with_values(a, detached(a.values)); }

template <class Values> auto quickest_factors(std::string_view operation, Entries<Values> const& a) {
  return factors_of(operation, a, "singular", [](auto library, auto const& entries) {
    auto const inverse = library.cholesky(entries, epsilon_of<f64>, true);
    return inverse ? inverse : library.lu(entries);
  });
}

template <class Values, class X>
  requires TypedKind<Detached<X>>
auto on_entries(Solve, Entries<Values> const& a, X const& b) {
  auto const factors = quickest_factors(Solve::name, a);
  if constexpr (PoisonKind<decltype(factors)>) return factors;
  else return factors.solve(b);
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::linalg::inline TENET_TARGET {

/// The LU factors of a sparse matrix, whose `solve` serves many right sides.
template <detail::SparseKind A> [[nodiscard]] auto splu(A const& a) {
  return detail::factors_of("splu", detail::Access::entries(a), "singular",
                            [](auto library, auto const& entries) { return library.lu(entries); });
}

/// The same by Cholesky's method, for a Hermitian positive definite one.
template <detail::SparseKind A> [[nodiscard]] auto spcholesky(A const& a) {
  return detail::factors_of("spcholesky", detail::Access::entries(a),
                            "singular, not Hermitian or not positive definite; splu() needs neither of the last two",
                            [](auto library, auto const& entries) {
                              return library.cholesky(entries, 100 * detail::epsilon_of<A::dtype()>);
                            });
}

/// A preconditioner for such a matrix, by an incomplete Cholesky factorisation of its lower triangle.
template <detail::SparseKind A> [[nodiscard]] auto ichol(A const& a) {
  return detail::factors_of("ichol", detail::constant_entries(detail::Access::entries(a)), "not positive definite",
                            [](auto library, auto const& entries) { return library.incomplete_cholesky(entries); });
}

/// A preconditioner for any square one, by an incomplete LU factorisation.
template <detail::SparseKind A> [[nodiscard]] auto spilu(A const& a, detail::IncompleteLuOptions options = {}) {
  if (!(options.drop_tol >= 0) || options.fill_factor < 1)
    detail::fail<ValueError>("spilu", {"drop_tol must not be negative, and fill_factor must be at least 1"});
  return detail::factors_of("spilu", detail::constant_entries(detail::Access::entries(a)), "singular",
                            [options](auto library, auto const& entries) {
                              return library.incomplete_lu(entries, options.drop_tol, options.fill_factor);
                            });
}

}  // namespace tenet::linalg::inline TENET_TARGET
