// Functions of matrices and vectors that are written in other operations.
#pragma once
#include "spectra.hpp"

namespace tenet::detail {

struct NamedNorm {
  static constexpr std::string_view operation = "matrix_norm", words[]{"fro", "nuc"};
  enum class Value : std::uint8_t { fro, nuc };
};

/// The order of a matrix norm: a word or a number.
struct MatrixOrder {
  std::optional<NamedNorm::Value> named;
  double number = 0;

  template <std::size_t N> consteval MatrixOrder(char const (&word)[N]) : named{Choice<NamedNorm>{word}.value} {}
  template <std::convertible_to<std::string_view> Text>
    requires(!std::is_array_v<Text>)
  MatrixOrder(Text const& word) : named{Choice<NamedNorm>{word}.value} {}
  constexpr MatrixOrder(double order) : number{order} {}
};

inline namespace TENET_TARGET {

template <ScalarType S> struct CrossOfTriple {
  element_t<S>* out;
  element_t<S> const *a, *b;
  int64_t step;

  TENET_LANE void operator()(int64_t triple) const {
    int64_t const first = step == 1 ? 3 * triple : triple / step * 3 * step + triple % step;
    auto const at = [&](element_t<S> const* x, int64_t i) { return Lanes<S, 1>::load(x + first + i % 3 * step); };
    TENET_UNROLL
    for (int i = 0; i < 3; ++i)
      (at(a, i + 1) * at(b, i + 2) - at(a, i + 2) * at(b, i + 1)).store(out + first + i * step);
  }
};

/// For operands of one shape.
struct CrossOfAlike : Operation<CrossOfAlike> {
  static constexpr std::string_view name = Cross::name;
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr Signature signature = Cross::signature.with_dims_at(2);

  template <ScalarType S, Backend B> Handle run(Handle const& first, Handle const& second, int64_t dim) const {
    using T = element_t<S>;
    Handle const a = contiguous<B>(first), b = contiguous<B>(second);
    Handle result = Kernels<B>::allocate(S, a->sizes, a->device);
    Kernels<B>::for_each(a->numel / 3,
                         CrossOfTriple<S>{result->as<T>(), a->as<T>(), b->as<T>(), lines_along(a->sizes, dim).inner},
                         {result}, {a, b}, 96);
    return result;
  }
};

void derive(CrossOfAlike op, auto& tape, auto const& a, auto const& b, int64_t dim) {
  tape.flow(a, [op, dim](auto const& grad, auto const& other) { return op(other, grad, dim); }, b);
  tape.flow(b, [op, dim](auto const& grad, auto const& other) { return op(grad, other, dim); }, a);
}

template <class T> T cross_along(Cross /*op*/, T const& a, T const& b, int64_t dim) {
  dim = existing_dim(Cross::name, dim, a.dim());
  if (a.dim() != b.dim() || a.size(dim) != 3 || b.size(dim) != 3)
    fail<ShapeError>(Cross::name,
                     {"the shapes ", a.sizes(), " and ", b.sizes(), " need one rank, and 3 elements along dim ", dim});
  Sizes const sizes = broadcast(Cross::name, a.sizes(), b.sizes());
  return CrossOfAlike{}(a.expand(sizes), b.expand(sizes), dim);
}

struct CrossAlong : Composed<CrossAlong> {
  static constexpr std::string_view name = Cross::name;
  static constexpr Signature signature = Cross::signature.with_dims_at(2);
  template <class A, class C, class Dim> using Shaped = InferBroadcast<shape_of<A>, shape_of<C>>;
  template <class T> T compose(T const& a, T const& b, int64_t dim) const { return cross_along(Cross{}, a, b, dim); }
};

struct Vecdot : Composed<Vecdot> {
  static constexpr std::string_view name = "vecdot";
  static constexpr Signature signature = Signature{.domain = domain::numeric}.with_dims_at(2);
  template <class A, class C, class Dims>
  struct Shaped : InferReduced<typename InferBroadcast<shape_of<A>, shape_of<C>>::type, Dims, std::false_type> {
    static constexpr Fault fault = InferBroadcast<shape_of<A>, shape_of<C>>::fault;
  };
  template <class X> static Sizes read_static(Static<-1> /*last*/) { return {-1}; }

  template <class T> auto compose(T const& a, T const& b, Sizes const& dims) const {
    wrap_dim(name, dims[0], broadcast(name, a.sizes(), b.sizes()).ssize());
    return sum(conjugated(a) * b, dims).template to<T::dtype()>();
  }
};

struct MatrixPower : Composed<MatrixPower> {
  static constexpr std::string_view name = "matrix_power";
  static constexpr Signature signature{.domain = domain::numeric};
  template <class A, class Power> using Shaped = Infer<OfSquares<Side::rows, Side::columns>, shape_of<A>>;

  template <class T> T compose(T a, int64_t power) const {
    MatrixBatch const sizes{name, a.sizes(), true};
    if (power == 0)
      return where(identity_beside(a, sizes.rows) != 0, 1, where(a.template new_zeros<boolean>({}), a, 0));
    if constexpr (category(T::dtype()) < Category::floating) {
      if (power < 0) fail<ValueError>(name, {"an integer matrix has no negative power; convert it with to<f64>()"});
    } else if (power < 0) {
      a = Inverse{}(a);
    }
    std::optional<T> result;
    for (; power != 0; power /= 2) {
      if (power % 2 != 0) result = result ? matmul(*result, a) : a.clone();
      if (power / 2 != 0) a = matmul(a, a);
    }
    return *result;
  }
};

/// By scaling and squaring around the Padé approximant of degree 13 (Higham, 2005).
struct MatrixExp : Composed<MatrixExp> {
  static constexpr std::string_view name = "matrix_exp";
  static constexpr bool is_wide = true;  // each squaring doubles the error
  static constexpr Signature signature{.domain = domain::inexact};
  template <class A> using Shaped = Infer<OfSquares<Side::rows, Side::columns>, shape_of<A>>;

  template <class T> T compose(T const& a) const {
    if (MatrixBatch const sizes{name, a.sizes(), true}; a.numel() == 0) return a.clone();
    auto const halvings = halvings_for(plain(a));
    if (amax(halvings).item() < 4) return squared_back(a, halvings);
    // Rows and columns in unlike units would take so many halvings that the diagonal is rounded away.
    auto const scales = balancing(abs(plain(a)).eval());
    auto const helps = (halvings_for((plain(a) * scales).eval()) + 2 < halvings).eval();
    T const balanced = a * where(helps, scales, 1).eval();
    return squared_back(balanced, halvings_for(plain(balanced))) / where(helps, scales, 1).eval();
  }

 private:
  template <class T> static RealOf<T::dtype(), T::backend()> halvings_for(T const& a) {
    auto const norms = amax(sum(abs(a), -2, true), -1, true);
    return where(isfinite(norms), clamp(ceil(log2(norms / 5.371920351148152)), 0), 0);
  }

  /// The powers of two d(j) / d(i) that make each row about as large as its column. All d move at once, by half steps.
  template <class Real> static Real balancing(Real const& sizes) {
    Real exponents = zeros_like(sizes.narrow(-2, 0, 1)), scales = ones_like(sizes);
    for (int turn = 0; turn < 100; ++turn) {
      Real const now = sizes * scales, step = trunc(log2((sum(now, -1, true).mT() + 1) / (sum(now, -2, true) + 1)) / 4);
      if (!any(isfinite(step) & (step != 0)).item()) break;
      exponents = clamp(exponents + where(isfinite(step), step, 0), -500, 500);
      scales = exp2(exponents - exponents.mT());
    }
    return scales;
  }

  template <class T> static T squared_back(T const& a, auto const& halvings) {
    T result = approximant(T{a * exp2(-halvings).eval()});
    for (int64_t done = 0, most = amax(halvings).template item<int64_t>(); done < most; ++done)
      result = where(halvings > done, matmul(result, result), result);
    return result;
  }

  template <class T> static T approximant(T const& a) {
    std::array<double, 14> c{1};
    for (std::size_t k = 1; k < c.size(); ++k)
      c[k] = c[k - 1] * static_cast<double>(14 - k) / static_cast<double>(k * (27 - k));
    T const one = identity_beside(a, a.size(-1)), a2 = matmul(a, a), a4 = matmul(a2, a2), a6 = matmul(a4, a2);
    auto const three_terms = [&](std::size_t k) -> T { return a2 * c[k] + a4 * c[k + 2] + a6 * c[k + 4]; };
    auto const every_second = [&](std::size_t k) -> T {
      return matmul(a6, three_terms(k + 8)) + three_terms(k + 2) + one * c[k];
    };
    T const even = every_second(0), odd = matmul(a, every_second(1));
    return Solve{}(even - odd, even + odd);
  }
};

struct MatrixNorm : Composed<MatrixNorm> {
  static constexpr std::string_view name = "matrix_norm";
  static constexpr Signature signature = Signature{.domain = domain::inexact}.with_dims_at(2);
  template <class A, class... Rest>
  using Shaped = std::conditional_t<sizeof...(Rest) == 1, Infer<OfMatrices<>, shape_of<A>>, Known<AnyShape>>;

  template <class T>
  auto compose(T const& a, MatrixOrder order, Sizes const& dims = {-2, -1}, bool keep = false) const {
    if (a.dim() < 2 || dims.size() != 2)
      fail<ShapeError>(name, {"dims ", dims, " of shape ", a.sizes(), " are no matrix"});
    Reduction const shape = plan_reduction(name, Access::lazy(plain(a)).leaves, dims, keep);
    T const matrices = a.movedim(dims, {-2, -1});
    if (order.named == NamedNorm::Value::fro) return vector_norm(matrices, {-2, -1}).reshape(shape.result);
    double const size = std::abs(order.number);
    if (!order.named && size != 1 && size != 2 && !std::isinf(size))
      fail<ValueError>(name, {"the order must be fro, nuc, or plus or minus 1, 2 or infinity, not ", order.number});
    auto const parts = order.named || size == 2 ? Svdvals{}(matrices) : sum(abs(matrices), size == 1 ? -2 : -1);
    return (order.named || (order.number > 0 && parts.size(-1) == 0) ? sum(parts, -1)
            : order.number > 0                                       ? amax(parts, -1)
                                                                     : amin(parts, -1))
        .reshape(shape.result);
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::linalg::inline TENET_TARGET {

/// The cross product along a dim of size 3.
[[nodiscard]] auto cross(detail::TensorArg auto const& a, detail::TensorArg auto const& b, std::int64_t dim) {
  return detail::dispatch(detail::CrossAlong{}, a, b, dim);
}
/// The sums of conj(a) * b along a dim.
[[nodiscard]] auto vecdot(detail::TensorArg auto const& a, detail::TensorArg auto const& b) {
  return detail::dispatch(detail::Vecdot{}, a, b, detail::Static<-1>{});
}
[[nodiscard]] auto vecdot(detail::TensorArg auto const& a, detail::TensorArg auto const& b, std::int64_t dim) {
  return detail::dispatch(detail::Vecdot{}, a, b, Sizes{dim});
}
/// A matrix multiplied by itself n times; its inverse if n is negative.
[[nodiscard]] auto matrix_power(detail::TensorArg auto const& a, std::int64_t n) {
  return detail::dispatch(detail::MatrixPower{}, a, n);
}
/// The matrix exponential.
[[nodiscard]] auto matrix_exp(detail::TensorArg auto const& a) { return detail::dispatch(detail::MatrixExp{}, a); }
/// The norm of order "fro", "nuc", or plus or minus 1, 2 or infinity.
[[nodiscard]] auto matrix_norm(detail::TensorArg auto const& a, detail::MatrixOrder ord = "fro") {
  return detail::dispatch(detail::MatrixNorm{}, a, ord);
}
[[nodiscard]] auto matrix_norm(detail::TensorArg auto const& a, detail::MatrixOrder ord, Sizes const& dims,
                               bool keep = false) {
  return detail::dispatch(detail::MatrixNorm{}, a, ord, dims, keep);
}
/// A view of a diagonal of each matrix.
[[nodiscard]] auto diagonal(detail::TensorArg auto const& a, std::int64_t offset = 0) {
  return ::tenet::diagonal(a, offset, -2, -1);
}

/// `tenet::vector_norm` with its arguments in PyTorch's order.
[[nodiscard]] auto vector_norm(detail::TensorArg auto const& x, double ord = 2) {
  return ::tenet::vector_norm(x, NormOptions{.ord = ord});
}
[[nodiscard]] auto vector_norm(detail::TensorArg auto const& x, double ord, detail::DimsArg auto const& dims,
                               bool keep = false) {
  return ::tenet::vector_norm(x, dims, NormOptions{.ord = ord}, keep);
}
[[nodiscard]] auto vector_norm(detail::TensorArg auto const& x, double ord, std::initializer_list<std::int64_t> dims,
                               bool keep = false) {
  return ::tenet::vector_norm(x, dims, NormOptions{.ord = ord}, keep);
}

// PyTorch or NumPy has these here too.
using ::tenet::matmul, ::tenet::outer, ::tenet::tensordot;

TENET_USES_UP(vecdot)
TENET_USES_UP(matrix_power)
TENET_USES_UP(matrix_exp)
TENET_USES_UP(matrix_norm)
TENET_USES_UP(diagonal)
TENET_USES_UP(vector_norm)

}  // namespace tenet::linalg::inline TENET_TARGET
