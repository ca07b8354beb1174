// Conjugate gradients.
#pragma once
#include <functional>

#include "stacks.hpp"

namespace tenet::linalg {

/// When `cg` stops: at a residual of `atol`, or `rtol` of b's length, or after `maxiter` steps, by default ten per
/// unknown.
struct CgOptions {
  double rtol = 1e-5, atol = 0;
  std::optional<std::int64_t> maxiter{};
};

}  // namespace tenet::linalg

namespace tenet::detail {

/// What `cg` gives.
template <class Solution> struct Iterated {
  Solution solution;
  bool converged;
  std::int64_t iterations;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

/// Solves one system for each position along the dims other than `dims`, or a single one if there are none.
template <class T> class ConjugateGradients {
 public:
  std::function<T(T const&)> multiply;
  Sizes dims;
  linalg::CgOptions options;

  /// It works on b over a power of two near its length, so that no square leaves the dtype's range.
  [[nodiscard]] Iterated<T> solve(T const& b, std::optional<T> const& start) const {
    if (!(options.rtol >= 0 && options.atol >= 0) || options.maxiter.value_or(0) < 0)
      fail<ValueError>("cg", {"rtol, atol and maxiter must not be negative"});
    Real const length = vector_norm(b, dims, true), unit = where(length == 0, 1, exp2(floor(log2(length))));
    // Far below the rounding, further steps would only underflow.
    Real const enough =
        square(maximum(options.atol / unit, length / unit * std::fmax(options.rtol, epsilon_of<T::dtype()> / 100)));
    T x = zeros_like(b), residual = b / unit;
    if (start) {
      // A start that is worse than none would leave its own rounding in the solution.
      T const guess = *start / unit, left = residual - product_with(guess);
      auto const helps = (inner(left, left) < inner(residual, residual)).eval();
      x = where(helps, guess, x);
      residual = where(helps, left, residual);
    }
    int64_t const limit = options.maxiter.value_or(10 * b.numel() / larger(length.numel(), 1));
    int64_t steps = 0;
    Real remaining = inner(residual, residual);
    // The residual that the steps keep drifts from the true one, so they start again from that for as long as it helps.
    for (Real goal = enough; steps < limit && any(remaining > goal).item();) {
      steps += descend(x, residual, goal, limit - steps);
      residual = b / unit - product_with(x);
      Real const before = std::exchange(remaining, inner(residual, residual));
      goal = where(remaining * 4 < before, goal, maximum(goal, remaining));
    }
    return {x * unit, all(remaining <= enough).item(), steps};
  }

 private:
  using Real = Tensor<real_dtype(T::dtype()), T::backend()>;

  /// Updates x and the residual, and gives the number of steps.
  [[nodiscard]] int64_t descend(T& x, T& residual, Real const& goal, int64_t limit) const {
    T direction = residual.clone();
    Real remaining = inner(residual, residual);
    int64_t steps = 0;
    for (; steps < limit && any(remaining > goal).item(); ++steps) {
      T const image = product_with(direction);
      auto const is_open = (remaining > goal).eval();
      Real const curvature = inner(direction, image);
      check_definite(is_open & (curvature <= 0));
      Real const step = where(is_open, remaining / curvature, 0);
      x += direction * step;
      residual -= image * step;
      Real const before = std::exchange(remaining, inner(residual, residual));
      direction.copy_(residual + direction * where(is_open, remaining / before, 0).eval());
    }
    return steps;
  }

  [[nodiscard]] T product_with(T const& v) const {
    T result = multiply(v);
    if (result.sizes() != v.sizes())
      fail<ShapeError>("cg", {"the operator turns shape ", v.sizes(), " into ", result.sizes()});
    return result;
  }

  [[nodiscard]] Real inner(T const& a, T const& b) const {
    if constexpr (T::is_complex()) return sum(real(conj(a) * b), dims, true);
    else return sum(a * b, dims, true);
  }

  void check_definite(auto const& is_wrong) const {
    if (!any(is_wrong).item()) return;
    Sizes const batch = dims.empty() ? Sizes{} : part(is_wrong.sizes(), 0, is_wrong.dim() - 1);
    fail<ValueError>("cg", {matrix_at(batch, argmax(is_wrong).item()), " is not positive definite"});
  }
};

/// The operand of `cg` as a function of vectors.
template <class A> auto as_operator(A const& a) {
  if constexpr (SparseKind<A>) {
    return [matrix = a.is_coalesced() ? a : a.coalesce()](auto const& v) {
      return v.dim() == 1 ? matmul(matrix, v) : matmul(matrix, v.flatten(0, -2).t()).t().reshape(v.sizes());
    };
  } else if constexpr (TensorKind<A>) {
    return [matrix = a.eval()](auto const& v) { return matmul(matrix, v.unsqueeze(-1)).squeeze(-1); };
  } else {
    return a;
  }
}

/// Solves for a plain, typed or erased b. What the operator records is dropped at once.
template <class F, class T>
Iterated<T> iterated(F const& f, T const& b, std::optional<T> const& start, Sizes const& dims,
                     linalg::CgOptions const& options) {
  if constexpr (TypedKind<T>) {
    return ConjugateGradients<T>{[&](T const& v) { return T{detached(f(v))}; }, dims, options}.solve(b, start);
  } else {
    return visit<f32, f64, c64, c128>(
        [&]<class U>(U const& sides) {
          auto const as_typed = [](T const& x) { return x.template as<U::dtype(), U::backend()>(); };
          auto const found = iterated([&](U const& v) { return as_typed(detached(f(T{v}))); }, sides,
                                      start ? std::optional{as_typed(*start)} : std::nullopt, dims, options);
          return Iterated<T>{found.solution, found.converged, found.iterations};
        },
        b);
  }
}

template <class C> constexpr Fault fault_of_sides() {
  if constexpr (TypedKind<C>)
    return compute_dtype(C::dtype()) != C::dtype() ? Fault::needs_floating
                                                   : Judge::of_dtype(domain::inexact, C::dtype());
  else return Fault::none;
}

template <class A, class C, class Start>
auto conjugate_gradients(A const& a, C const& b, Start const& start, linalg::CgOptions const& options) {
  constexpr bool is_matrix = TensorKind<A>;
  using T = std::conditional_t<ErasedKind<Detached<A>>, AnyTensor, Unshaped<C>>;
  T sides = detached(b);
  if constexpr (is_matrix) {
    SystemSizes const sizes{"cg", a.sizes(), b.sizes(), true, true};
    if (a.dtype() != b.dtype())
      fail<DtypeError>("cg", {"the operands must have one dtype, not ", a.dtype(), " and ", b.dtype()});
    sides = sides.expand(joined(sizes.batch, {-1}));
  }
  std::optional<T> first;
  if constexpr (TensorKind<Start>) {
    check_broadcasts_to("cg", start.sizes(), sides.sizes());
    first = T{detached(start)}.expand(sides.sizes());
  }
  auto const f = as_operator(a);
  Sizes const dims = is_matrix ? Sizes{-1} : Sizes{};
  auto found = iterated(f, sides, first, dims, options);
  if constexpr (RecordedKind<C> || RecordedKind<decltype(f(sides))>) {
    // The solution moves as the inverse does with its residual, so no step is recorded.
    int64_t const ample = 10 * (is_matrix ? sides.size(-1) : sides.numel());
    linalg::CgOptions const relative{.rtol = options.rtol, .maxiter = found.converged ? ample : options.maxiter};
    // A dense matrix is an input, so that backward gets the values that it has now. A sparse one is copied.
    constexpr bool is_dense = is_matrix && !SparseKind<A>;
    auto const kept = [&] {
      if constexpr (SparseKind<A>) return as_operator(a.clone());
      else if constexpr (is_dense) return 0;
      else return f;
    }();
    auto const solved_with = [=, is_exact = found.converged](auto const& g, T const& grad) {
      auto const back = iterated(g, grad, std::optional<T>{}, dims, relative);
      if (is_exact && !back.converged && back.iterations == relative.maxiter && all(isfinite(grad)).item())
        fail<GradError>("cg", {"the gradient did not converge in ", back.iterations, " steps"});
      return back.solution;
    };
    auto const matrix = [&] {
      if constexpr (is_dense) return detached(a);
      else return T{};
    }();
    auto const inverse = [=](T const& grad, [[maybe_unused]] auto const& dense) {
      if constexpr (is_dense) return solved_with(as_operator(dense), grad);
      else return solved_with(kept, grad);
    };
    auto const x = [&] {
      if constexpr (JetKind<decltype(b - f(sides))>) {
        auto const solve = [inverse, dense = matrix.clone()](T const& missed) { return inverse(missed, dense); };
        return with_derivatives_of(
            found.solution, [&](auto const& at) { return (b - f(at)).eval(); }, solve,
            [solve](T const& grad) { return conjugated(solve(conjugated(grad))); });
      } else {
        return custom_function([&](auto const&... /*inputs*/) { return found.solution.clone(); },
                               [inverse](T const& grad, auto const& /*residual*/, auto const& dense) {
                                 return std::tuple{inverse(grad, dense), std::nullopt};
                               },
                               b - f(found.solution), matrix);
      }
    }();
    return Iterated<Bare<decltype(x)>>{x, found.converged, found.iterations};
  } else {
    return found;
  }
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::linalg::inline TENET_TARGET {

/// Solves with a Hermitian positive definite matrix, dense or sparse, or with a function that multiplies by one.
template <class A, detail::TensorKind B, class Start>
  requires detail::TensorKind<Start> || std::same_as<Start, std::nullopt_t>
[[nodiscard]] auto cg(A const& a, B const& b, Start const& x0, CgOptions const& options = {}) {
  constexpr detail::Fault fault = detail::fault_of_sides<detail::Detached<B>>();
  if constexpr (fault == detail::Fault::none) {
    return detail::conjugate_gradients(a, b, x0, options);
  } else {
    detail::refuse<fault, B>();
    return detail::Iterated<detail::Dependent<B, detail::Poison>>{};
  }
}
template <class A, detail::TensorKind B> [[nodiscard]] auto cg(A const& a, B const& b, CgOptions const& options = {}) {
  return cg(a, b, std::nullopt, options);
}

TENET_USES_UP(cg)

}  // namespace tenet::linalg::inline TENET_TARGET
