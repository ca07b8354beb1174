// The iterative solvers as users call them: with matrices or functions, preconditioners and derivatives.
#pragma once
#include "implicit.hpp"
#include "krylov.hpp"

namespace tenet::detail {

/// What `preconditioned` gives.
template <class A, class M> struct Preconditioned {
  A matrix;
  M inverse;
};

inline namespace TENET_TARGET {

template <class A> void check_one_matrix(std::string_view operation, A const& a, bool must_be_square) {
  if (a.dim() != 2 || (must_be_square && a.size(0) != a.size(1)))
    fail<ShapeError>(operation, {"needs one ", must_be_square ? "square " : "", "matrix, not the shape ", a.sizes()});
}

/// An operand that is ready for many products.
template <class A> decltype(auto) merged(A const& a) {
  if constexpr (SparseKind<A>) return a.is_coalesced() ? a : a.coalesce();
  else return a;
}

/// An operand as a function of vectors, which lie along the last dim.
template <class A> auto as_operator(A const& a) {
  if constexpr (SparseKind<A>) {
    return [matrix = merged(a)](auto const& v) {
      return v.dim() == 1
                 ? matmul(matrix, v)
                 : matmul(matrix, v.flatten(0, -2).t()).t().reshape(replaced(v.sizes(), v.dim() - 1, matrix.size(0)));
    };
  } else if constexpr (TensorKind<A>) {
    return [matrix = a.eval()](auto const& v) { return matmul(matrix, v.unsqueeze(-1)).squeeze(-1); };
  } else {
    return a;
  }
}

/// A matrix without its derivatives.
template <class A> auto constant_matrix(A const& a) {
  if constexpr (requires { a.detach(); }) return a.detach().eval();
  else return a.eval();
}

template <class M> auto for_transpose(M const& preconditioner) {
  if constexpr (requires { preconditioner.tenet_transposed(); }) return preconditioner.tenet_transposed();
  else return preconditioner;
}

/// Applies f to each vector along the last dim.
template <class T, class F> T each_vector(T const& x, F const& f) {
  if (x.dim() == 1 || x.numel() == 0) return x.dim() == 1 ? T{f(x)} : x;
  return stack(transformed(unbind(x.flatten(0, -2), 0), [&](T const& v) { return T{f(v)}; })).reshape(x.sizes());
}

/// Solves for a plain, typed or erased b. What the operator records is dropped at once.
template <class Method, class F, class M, class T>
Iterated<T> iterated(F const& f, M const& inverse, T const& b, std::optional<T> const& start, Sizes const& dims,
                     typename Method::Options const& options) {
  if constexpr (ErasedKind<T>) {
    return visit<f32, f64, c64, c128>(
        [&]<class U>(U const& sides) {
          auto const as_typed = [](T const& x) { return x.template as<U::dtype(), U::backend()>(); };
          auto const on_typed = [&]<class G>([[maybe_unused]] G const& g) {
            if constexpr (std::is_same_v<G, std::nullopt_t>) return std::nullopt;
            else return [&](U const& v) { return as_typed(detached(g(T{v}))); };
          };
          auto const found = iterated<Method>(on_typed(f), on_typed(inverse), sides,
                                              start ? std::optional{as_typed(*start)} : std::nullopt, dims, options);
          return Iterated<T>{found.solution, found.converged, found.iterations};
        },
        b);
  } else {
    Krylov<Method, T> system{[&](T const& v) { return T{detached(f(v))}; }, {}, dims, options};
    if constexpr (!std::is_same_v<M, std::nullopt_t>) {
      auto const plainly = [&](T const& v) { return T{detached(inverse(v))}; };
      system.inverse = [plainly, &dims](T const& v) { return dims.empty() ? plainly(v) : each_vector(v, plainly); };
    }
    if (Method::takes_batches || dims.empty() || b.dim() == 1) return system.solve(b, start);
    Iterated<T> all{{}, true, 0};
    int64_t row = 0;
    all.solution = each_vector(b, [&](T const& side) {
      auto const found = system.solve(side, start ? std::optional<T>{start->flatten(0, -2)[row++]} : std::nullopt);
      all.converged = all.converged && found.converged;
      all.iterations = larger(all.iterations, found.iterations);
      return found.solution;
    });
    return all;
  }
}

template <class C> constexpr Fault fault_of_sides() {
  if constexpr (TypedKind<C>)
    return compute_dtype(C::dtype()) != C::dtype() ? Fault::needs_floating
                                                   : Judge::of_dtype(domain::inexact, C::dtype());
  else return Fault::none;
}

template <class A, class B> using Unknown = std::conditional_t<ErasedKind<Detached<A>>, AnyTensor, Unshaped<B>>;

template <class Method, class A, class M, class C, class Start>
auto solved_iteratively(A const& a, M const& inverse, C const& b, Start const& start,
                        typename Method::Options const& options) {
  constexpr bool is_matrix = TensorKind<A>;
  using T = Unknown<A, C>;
  T sides = detached(b);
  if constexpr (is_matrix) {
    SystemSizes const sizes{Method::name, a.sizes(), b.sizes(), true, true};
    if (a.dtype() != b.dtype())
      fail<DtypeError>(Method::name, {"the operands must have one dtype, not ", a.dtype(), " and ", b.dtype()});
    if (!Method::takes_batches && a.dim() > 2)
      fail<ShapeError>(Method::name, {"takes one matrix, not the shape ", a.sizes()});
    sides = sides.expand(joined(sizes.batch, {-1}));
  }
  std::optional<T> first;
  if constexpr (TensorKind<Start>) {
    check_broadcasts_to(Method::name, start.sizes(), sides.sizes());
    first = T{detached(start)}.expand(sides.sizes());
  }
  auto const f = as_operator(a);
  Sizes const dims = is_matrix ? Sizes{-1} : Sizes{};
  auto found = [&] {
    if constexpr (SparseKind<A>)
      return iterated<Method>(as_operator(constant_matrix(a)), inverse, sides, first, dims, options);
    else return iterated<Method>(f, inverse, sides, first, dims, options);
  }();
  if constexpr (RecordedKind<C> || RecordedKind<decltype(f(sides))>) {
    typename Method::Options relative = options;
    relative.atol = 0;
    if (found.converged) relative.maxiter = 10 * (is_matrix ? sides.size(-1) : sides.numel());
    // A matrix is copied, so that backward gets the values that it has now.
    auto const kept = [&] {
      if constexpr (is_matrix) return constant_matrix(a).clone();
      else return a;
    }();
    auto const solve_with = [=, is_exact = found.converged](auto const& g, auto const& helper, T const& given) {
      auto back = iterated<Method>(g, helper, given, std::optional<T>{}, dims, relative);
      auto const has_failed = [&] {
        return is_exact && !back.converged && (!Method::is_hermitian || back.iterations == relative.maxiter) &&
               all(isfinite(given)).item() && !is_near_solution(T{detached(g(back.solution))}, given, relative.rtol);
      };
      // A user's preconditioner may be no good for the transpose.
      if constexpr (!Method::is_hermitian && !std::is_same_v<Bare<decltype(helper)>, std::nullopt_t>)
        if (has_failed()) back = iterated<Method>(g, std::nullopt, given, std::optional<T>{}, dims, relative);
      if (has_failed()) fail<GradError>(Method::name, {"the gradient did not converge in ", back.iterations, " steps"});
      return back.solution;
    };
    auto const solve = [=](T const& given) { return solve_with(as_operator(kept), inverse, given); };
    auto const transposed = [=](T const& given) -> T {
      if constexpr (Method::is_hermitian) return given.is_complex() ? T{conj(solve(T{conj(given)}))} : solve(given);
      else if constexpr (is_matrix)
        return solve_with(as_operator(kept.transpose(-2, -1)), for_transpose(inverse), given);
      else
        return solve_with([&](T const& y) { return transposed_by_backward(Method::name, kept, y); },
                          for_transpose(inverse), given);
    };
    auto const x = as_solution(found.solution, [&](auto const& at) { return (b - f(at)).eval(); }, solve, transposed);
    return Iterated<Bare<decltype(x)>>{x, found.converged, found.iterations};
  } else {
    return found;
  }
}

template <class F, class T>
concept ActsOn = TensorKind<F> || std::is_same_v<F, std::nullopt_t> || std::is_invocable_v<F const&, T const&>;

template <class A, class M, class B> constexpr Fault fault_of_system() {
  if constexpr (constexpr Fault fault = fault_of_sides<Detached<B>>(); fault != Fault::none) return fault;
  else return ActsOn<A, Unknown<A, B>> && ActsOn<M, Unknown<A, B>> ? Fault::none : Fault::no_operator;
}

template <class Method, class A, class M, class B, class Start>
auto solve_by(A const& a, M const& inverse, B const& b, Start const& x0, typename Method::Options const& options) {
  if constexpr (requires { a.matrix, a.inverse; }) {
    return solve_by<Method>(a.matrix, a.inverse, b, x0, options);
  } else if constexpr (constexpr Fault fault = fault_of_system<A, M, B>(); fault != Fault::none) {
    refuse<fault, B>();
    return Iterated<Dependent<B, Poison>>{};
  } else {
    return solved_iteratively<Method>(merged(a), inverse, b, x0, options);
  }
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

#define TENET_ITERATIVE(function, Method)                                                                             \
  template <class A, detail::TensorKind B, class Start>                                                               \
    requires detail::TensorKind<Start> || std::same_as<Start, std::nullopt_t>                                         \
  [[nodiscard]] auto function(A const& a, B const& b, Start const& x0, detail::Method::Options const& options = {}) { \
    return detail::solve_by<detail::Method>(a, std::nullopt, b, x0, options);                                         \
  }                                                                                                                   \
  template <class A, detail::TensorKind B>                                                                            \
  [[nodiscard]] auto function(A const& a, B const& b, detail::Method::Options const& options = {}) {                  \
    return detail::solve_by<detail::Method>(a, std::nullopt, b, std::nullopt, options);                               \
  }                                                                                                                   \
  TENET_USES_UP(function)

namespace tenet::linalg::inline TENET_TARGET {

/// Solves with a Hermitian positive definite matrix, dense or sparse, or with a function that multiplies by one.
TENET_ITERATIVE(cg, ConjugateGradients)
/// The same for a Hermitian matrix that need not be definite.
TENET_ITERATIVE(minres, Minres)
/// The same for any square matrix, with a residual that never grows.
TENET_ITERATIVE(gmres, Gmres)
/// The same for any square matrix, in the memory of a few vectors.
TENET_ITERATIVE(bicgstab, Bicgstab)

/// A matrix or a function for those solvers, with a function of a vector that is roughly its inverse.
template <class A, class M> [[nodiscard]] auto preconditioned(A const& a, M inverse) {
  if constexpr (detail::TensorKind<A>)
    return detail::Preconditioned<decltype(a.eval()), M>{a.eval(), std::move(inverse)};
  else return detail::Preconditioned<std::decay_t<A>, M>{a, std::move(inverse)};
}

/// The preconditioner that divides by a matrix's diagonal.
template <detail::TensorKind A> [[nodiscard]] auto jacobi(A const& a) {
  detail::check_one_matrix("jacobi", a, true);
  auto const own = diagonal(detail::constant_matrix(a));
  if (any(own == 0).item())
    detail::fail<ValueError>("jacobi",
                             {"the diagonal is zero in row ", nonzero(own == 0).template item<std::int64_t>(0, 0)});
  return [inverses = (1 / own).eval()](auto const& v) { return (v * inverses).eval(); };
}

}  // namespace tenet::linalg::inline TENET_TARGET

#undef TENET_ITERATIVE
