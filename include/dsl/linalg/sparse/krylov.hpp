// Krylov methods for linear systems, on plain tensors.
#pragma once
#include <functional>

#include "../../ops/create/random.hpp"
#include "../tensor/stacks.hpp"

namespace tenet::linalg {

/// When `cg`, `minres` or `bicgstab` stops: at a residual of `atol`, or `rtol` of b's length, or after `maxiter` steps,
/// by default ten per unknown.
struct CgOptions {
  double rtol = 1e-5, atol = 0;
  std::optional<std::int64_t> maxiter{};
};

}  // namespace tenet::linalg

namespace tenet::detail {

/// The same for `gmres`, which starts afresh after `restart` steps.
struct GmresOptions {
  double rtol = 1e-5, atol = 0;
  int64_t restart = 20;
  std::optional<int64_t> maxiter{};
};

/// What an iterative solver gives.
template <class Solution> struct Iterated {
  Solution solution;
  bool converged;
  std::int64_t iterations;
};

}  // namespace tenet::detail

namespace tenet::detail::inline TENET_TARGET {

/// Solves one system for each position along the dims other than `dims`, or a single one if there are none.
template <class Method, class T> class Krylov {
 public:
  using Real = Tensor<real_dtype(T::dtype()), T::backend()>;

  std::function<T(T const&)> multiply, inverse;  // the latter may be empty
  Sizes dims;
  typename Method::Options options;

  /// It works on b over a power of two near its length, so that no square leaves the dtype's range.
  [[nodiscard]] Iterated<T> solve(T const& b, std::optional<T> const& start) const {
    if (!(options.rtol >= 0 && options.atol >= 0) || options.maxiter.value_or(0) < 0)
      fail<ValueError>(Method::name, {"rtol, atol and maxiter must not be negative"});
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
      steps += Method::descend(*this, x, residual, goal, limit - steps);
      residual = b / unit - product_with(x);
      Real const before = std::exchange(remaining, inner(residual, residual));
      goal = where(remaining * 4 < before, goal, maximum(goal, remaining));
    }
    return {x * unit, all(remaining <= enough).item(), steps};
  }

  [[nodiscard]] T product_with(T const& v) const { return checked("operator", multiply(v), v); }
  [[nodiscard]] T preconditioned(T const& v) const { return inverse ? checked("preconditioner", inverse(v), v) : v; }

  [[nodiscard]] Real inner(T const& a, T const& b) const {
    if constexpr (T::is_complex()) return sum(real(conj(a) * b), dims, true);
    else return sum(a * b, dims, true);
  }

 private:
  static T checked(std::string_view what, T result, T const& v) {
    if (result.sizes() != v.sizes())
      fail<ShapeError>(Method::name, {"the ", what, " turns shape ", v.sizes(), " into ", result.sizes()});
    return result;
  }
};

// A method's `descend` updates x and the residual until the square of that is at the goal, and gives its steps.

struct ConjugateGradients {
  static constexpr std::string_view name = "cg";
  static constexpr bool takes_batches = true, is_hermitian = true;
  using Options = linalg::CgOptions;

  template <class System, class T, class Real>
  static int64_t descend(System const& system, T& x, T& residual, Real const& goal, int64_t limit) {
    auto const check = [&](std::string_view what, auto const& is_wrong) {
      if (!any(is_wrong).item()) return;
      Sizes const batch = system.dims.empty() ? Sizes{} : part(is_wrong.sizes(), 0, is_wrong.dim() - 1);
      fail<ValueError>(name, {what, matrix_at(batch, argmax(is_wrong).item()), " is not positive definite"});
    };
    T direction = system.preconditioned(residual).clone();
    Real remaining = system.inner(residual, residual),
         weighted = system.inverse ? system.inner(residual, direction) : remaining;
    int64_t steps = 0;
    for (; steps < limit && any(remaining > goal).item(); ++steps) {
      T const image = system.product_with(direction);
      auto const is_open = (remaining > goal).eval();
      Real const curvature = system.inner(direction, image);
      check("the preconditioner of ", is_open & (weighted <= 0));
      check("", is_open & (curvature <= 0));
      Real const step = where(is_open, weighted / curvature, 0);
      x += direction * step;
      residual -= image * step;
      T const downhill = system.preconditioned(residual);
      remaining = system.inner(residual, residual);
      Real const before = std::exchange(weighted, system.inverse ? system.inner(residual, downhill) : remaining);
      direction.copy_(downhill + direction * where(is_open, weighted / before, 0).eval());
    }
    return steps;
  }
};

template <class T> double length_of(T const& x) { return vector_norm(x).template item<double>(); }

template <class T> element_t<T::dtype()> inner_number(T const& a, T const& b) {
  if constexpr (T::is_complex()) return sum(conj(a) * b).item();
  else return sum(a * b).item();
}

/// Whether a solver has stopped only where rounding left it.
template <class T> bool is_near_solution(T const& image, T const& b, double rtol) {
  double const digits = b.dtype() == f64 || b.dtype() == c128 ? epsilon_of<f64> : epsilon_of<f32>;
  return length_of(image - b) <= length_of(b) * std::fmax(rtol, std::sqrt(digits));
}

/// Paige and Saunders' method: rotations keep the tridiagonal matrix of Lanczos's process triangular as it grows.
struct Minres {
  static constexpr std::string_view name = "minres";
  static constexpr bool takes_batches = false, is_hermitian = true;
  using Options = linalg::CgOptions;

  template <class System, class T>
  static int64_t descend(System const& system, T& x, T& residual, auto const& goals, int64_t limit) {
    // A vector's image under the preconditioner, and its length in that measure.
    auto const weighed = [&](T const& v) {
      T const image = system.preconditioned(v);
      double const square = std::real(inner_number(v, image));
      if (square < 0) fail<ValueError>(name, {"the preconditioner is not positive definite"});
      return std::pair{image, std::sqrt(square)};
    };
    auto const goal = goals.template item<double>();
    T const change = zeros_like(x), left = residual.clone();
    T vector = residual, before = zeros_like(x), direction = before, older = before;
    auto [image, length] = weighed(vector);
    double const first_length = length;
    double length_before = 1, remaining = length, cosine = -1, sine = 0, above = 0, far_above = 0, scale = 0;
    int64_t steps = 0;
    do {
      ++steps;
      T const unit = image / length, next = system.product_with(unit) - before * (length / length_before);
      double const diagonal = std::real(inner_number(unit, next));
      next -= vector * (diagonal / length);
      before = std::exchange(vector, next);
      length_before = length;
      std::tie(image, length) = weighed(vector);

      double const unturned = sine * above - cosine * diagonal, pivot = std::hypot(unturned, length);
      scale = std::fmax(scale, std::hypot(diagonal, length));
      if (!(pivot > scale * epsilon_of<T::dtype()>)) break;
      T const newest = (unit - older * far_above - direction * (cosine * above + sine * diagonal)) / pivot;
      older = std::exchange(direction, newest);
      far_above = sine * length;
      above = -cosine * length;
      cosine = unturned / pivot;
      sine = length / pivot;
      change += direction * (cosine * remaining);
      left.copy_(left * (sine * sine) - vector * (cosine * remaining / pivot));
      remaining *= sine;
    } while (steps < limit && length > 0 && std::real(inner_number(left, left)) > goal);
    // Rounding can do harm in a singular matrix.
    if (weighed(residual - system.product_with(change)).second < first_length) x += change;
    return steps;
  }
};

struct Bicgstab {
  static constexpr std::string_view name = "bicgstab";
  static constexpr bool takes_batches = false, is_hermitian = false;
  using Options = linalg::CgOptions;

  /// Where it breaks down, as it does at once for a point source, it goes on with a random shadow vector.
  template <class System, class T>
  static int64_t descend(System const& system, T& x, T& residual, auto const& goals, int64_t limit) {
    auto const goal = goals.template item<double>();
    Generator generator;
    int64_t steps = 0;
    for (int failures = 0; failures < 3 && steps < limit && std::real(inner_number(residual, residual)) > goal;) {
      T const shadow = steps == 0 ? residual.clone() : randn_like(residual, generator);
      int64_t const taken = until_breakdown(system, x, residual, shadow, goal, limit - steps);
      failures = taken == 1 ? failures + 1 : 0;
      steps += taken;
    }
    return steps;
  }

 private:
  template <class System, class T>
  static int64_t until_breakdown(System const& system, T& x, T& residual, T const& shadow, double goal, int64_t limit) {
    using Number = element_t<T::dtype()>;
    auto const is_sound = [](Number z) { return std::isfinite(std::abs(z)) && z != Number{0}; };
    T const direction = residual.clone();
    Number lean = inner_number(shadow, residual);
    for (int64_t steps = 1;; ++steps) {
      T const first = system.preconditioned(direction), image = system.product_with(first).contiguous();
      Number const step = lean / inner_number(shadow, image);
      if (!is_sound(step)) return steps;
      x += first * step;
      residual -= image * step;
      // A function may use its buffer again.
      T const kept = Access::stored(image).is_unshared() ? image : image.clone();
      T const second = system.preconditioned(residual), turned = system.product_with(second);
      Number const smoothing = inner_number(turned, residual) / inner_number(turned, turned);
      if (!is_sound(smoothing)) return steps;
      x += second * smoothing;
      residual -= turned * smoothing;
      Number const before = std::exchange(lean, inner_number(shadow, residual));
      if (steps == limit || !(std::real(inner_number(residual, residual)) > goal) || !is_sound(lean)) return steps;
      direction.copy_(residual + (direction - kept * smoothing) * (lean / before * (step / smoothing)));
    }
  }
};

/// Takes from a vector its parts along the orthonormal rows of a basis, and gives their sizes. If less than a share of
/// its length is left, rounding has left some too, so it goes over them again.
template <class T> T orthogonalise(T const& v, T const& basis, double share) {
  auto const once = [&] {
    T parts = conjugated(T{matmul(basis, conjugated(v))});
    v -= matmul(parts, basis);
    return parts;
  };
  T const parts = once();
  return length_of(v) * std::sqrt(1 - share * share) < share * length_of(parts) ? T{parts + once()} : parts;
}

struct Gmres {
  static constexpr std::string_view name = "gmres";
  static constexpr bool takes_batches = false, is_hermitian = false;
  using Options = GmresOptions;

  /// The preconditioner stands on the right, so the residual is the system's own.
  template <class System, class T>
  static int64_t descend(System const& system, T& x, T& residual, auto const& goals, int64_t limit) {
    if (system.options.restart < 1)
      fail<ValueError>(name, {"restart must be at least 1, not ", system.options.restart});
    int64_t const most = smaller(smaller(system.options.restart, limit), x.numel());
    double const goal = std::sqrt(goals.template item<double>());
    T const basis = x.new_empty({most + 1, x.numel()});
    int64_t steps = 0;
    for (double length = length_of(residual); steps < limit && length > goal;) {
      basis[0] = residual.flatten() / length;
      LeastResidual<element_t<carry_dtype(T::dtype())>> small{{}, {}, {length}};
      int64_t size = 0;
      for (bool goes_on = true; goes_on && size < most && steps < limit; ++size, ++steps) {
        T const next = basis[size + 1];
        next.copy_(system.product_with(system.preconditioned(basis[size].reshape(x.sizes()))).flatten());
        auto const parts = orthogonalise(next, basis.narrow(0, 0, size + 1), 0.01).to_vector();
        double const rest = length_of(next);
        goes_on = small.add({parts.begin(), parts.end()}, rest) > goal && rest > 0;
        if (goes_on) next /= rest;
      }
      T const weights = x.new_tensor(small.weights());
      T const change = system.preconditioned(matmul(weights, basis.narrow(0, 0, weights.numel())).reshape(x.sizes()));
      T const left = residual - system.product_with(change);
      double const before = std::exchange(length, length_of(left));
      if (length >= before) break;  // rounding, in a singular matrix
      x += change;
      residual = left;
    }
    return steps;
  }

 private:
  /// The least squares problem of a Hessenberg matrix, which rotations keep triangular as it grows.
  template <class Number> struct LeastResidual {
    std::vector<std::vector<Number>> columns;
    std::vector<std::pair<Number, double>> rotations;
    std::vector<Number> side;

    static Number conjugate(Number z) {
      if constexpr (std::is_floating_point_v<Number>) return z;
      else return std::conj(z);
    }
    static void rotate(std::pair<Number, double> const& by, Number& upper, Number& lower) {
      upper = conjugate(by.first) * upper + by.second * std::exchange(lower, by.first * lower - by.second * upper);
    }

    /// Adds a column, with one more element below it, and gives the residual's length. A dependent one is left out.
    double add(std::vector<Number> column, double below) {
      for (std::size_t i = 0; i < rotations.size(); ++i) rotate(rotations[i], column[i], column[i + 1]);
      double const length = std::hypot(std::abs(column.back()), below);
      double largest = 0;
      for (Number const each : column) largest = std::fmax(largest, std::abs(each));
      if (!(length > largest * 4 * epsilon_of<f64>)) return 0;
      rotations.emplace_back(column.back() / length, below / length);
      column.back() = length;
      side.push_back(0);
      rotate(rotations.back(), side[side.size() - 2], side.back());
      columns.push_back(std::move(column));
      return std::abs(side.back());
    }

    [[nodiscard]] std::vector<Number> weights() const {
      std::vector<Number> y{side.begin(), side.end() - 1};
      for (std::size_t j = y.size(); j-- > 0;) {
        y[j] /= columns[j][j];
        for (std::size_t i = 0; i < j; ++i) y[i] -= columns[j][i] * y[j];
      }
      return y;
    }
  };
};

}  // namespace tenet::detail::inline TENET_TARGET
