// `eigsh` and `svds`. The vectors are constants, which gives the values their first derivatives.
#pragma once
#include "direct.hpp"
#include "iterative.hpp"
#include "lanczos.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class A> auto as_entries(A const& a) {
  if constexpr (SparseKind<A>) return Access::entries(a);
  else return sparsified(as_stored(a), 2);
}

/// Solves with a matrix less sigma times the identity.
template <bool CanFactorise, class T, class A>
std::function<T(T const&)> shifted_inverse(std::string_view operation, [[maybe_unused]] A const& matrix,
                                           [[maybe_unused]] double sigma) {
  if constexpr (CanFactorise) {
    Entries<T> const a = as_entries(matrix);
    auto const along = counting_beside(a.values, a.sizes[0]);
    Entries<T> const shifted{cat({a.indices, stack({along, along})}, 1),
                             cat({a.values, a.values.new_full({a.sizes[0]}, -sigma)}), a.sizes};
    return factors_of(operation, shifted,
                      "singular when shifted; move sigma a little, as to -1e-3 for a graph's Laplacian",
                      [](auto library, auto const& entries) { return library.lu(entries); });
  } else {
    fail<ValueError>(operation, {"sigma needs a matrix on the CPU, and <tenet/eigen.hpp> to factorise it"});
  }
}

/// The wanted eigenvectors of `multiply`, as rows. With a sigma they are found through `inverse()`.
template <class T, class Inverse>
T extreme_vectors(std::string_view operation, std::function<T(T const&)> const& multiply, Inverse const& inverse,
                  T const& start, int64_t count, SpectrumOptions const& options) {
  std::function<T(T const&)> const stepped = options.sigma ? inverse() : multiply;
  Lanczos<T> lanczos{operation, stepped, start, count, options};
  T const vectors = lanczos.run();
  // One more solve rids them of the rounding that a huge entry would multiply.
  for (int64_t i = 0; options.sigma && options.which.value == SpectrumEnd::Value::largest_size && i < count; ++i) {
    T const next = stepped(vectors[i]);
    if (i > 0) orthogonalise(next, vectors.narrow(0, 0, i), 1);
    vectors[i] = next / length_of(next);
  }
  // A miss is weighed by the terms of the equations, which random factors keep from cancelling, and not by the norm.
  Generator generator;
  T const images = each_vector(vectors, multiply),
          terms = each_vector(T{vectors * randn_like(start, generator)}, multiply);
  double const scale = std::fmax(std::fmax(length_of(images), length_of(terms)),
                                 options.sigma ? std::abs(*options.sigma) : lanczos.usual_value),
               missed =
                   amax(vector_norm(images - vectors * real(sum(conjugated(vectors) * images, 1, true)), 1)).item();
  if (!(missed <= scale * std::fmax(10 * options.tol, std::sqrt(epsilon_of<T::dtype()>))))
    fail<ValueError>(operation, {"the vectors miss their equations by ", missed,
                                 "; the matrix is not Hermitian, or needs a sigma near the values, but not at one"});
  return vectors;
}

template <class X> auto with_first_derivatives(std::string_view operation, X const& values) {
  auto result = values.eval();
  if constexpr (JetKind<X>)
    if (depth_of(result) > 1) fail<GradError>(operation, {"its values have only first derivatives"});
  return result;
}

/// `image(rows)` multiplies each by the matrix.
template <class T, class Image> auto eigenpairs_of(T const& vectors, Image const& image) {
  auto const values = with_first_derivatives("eigsh", real(sum(conjugated(vectors) * image(vectors), 1)));
  auto const order = argsort(detached(values));
  return Eigh::named(index_select(values, 0, order), index_select(vectors, 0, order).t().contiguous());
}

template <class A> constexpr Fault fault_of_matrix() {
  if constexpr (ErasedKind<Detached<A>>) return Fault::typed_only;
  else return fault_of_sides<Tensor<A::dtype(), A::backend()>>();
}

template <class A> Tensor<A::dtype(), A::backend()> zeros_beside(A const& a, int64_t size) {
  return typed<A::dtype(), A::backend()>(filled<A::backend()>(A::dtype(), {size}, a.device(), 0));
}

/// Erased matrices have no static dtype, and so do not.
template <class A> inline constexpr bool can_factorise = Factorises<A>;

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::linalg::inline TENET_TARGET {

/// k eigenvalues of a Hermitian matrix, from one end or nearest to `sigma`, in rising order, with their eigenvectors.
template <detail::TensorKind A, bool CanFactorise = detail::can_factorise<A>>
[[nodiscard]] auto eigsh(A const& a, std::int64_t k = 6, detail::SpectrumOptions const& options = {}) {
  if constexpr (constexpr detail::Fault fault = detail::fault_of_matrix<A>(); fault != detail::Fault::none) {
    return detail::Eigh::named(detail::refused<fault, A>(), detail::Poison{});
  } else {
    using T = Tensor<A::dtype(), A::backend()>;
    detail::check_one_matrix("eigsh", a, true);
    auto const& given = detail::merged(a);
    auto const matrix = detail::constant_matrix(given);
    auto const inverse = [&] { return detail::shifted_inverse<CanFactorise, T>("eigsh", matrix, *options.sigma); };
    return detail::eigenpairs_of(detail::extreme_vectors<T>("eigsh", detail::as_operator(matrix), inverse,
                                                            detail::zeros_beside(a, a.size(0)), k, options),
                                 detail::as_operator(given));
  }
}

/// The same for a function that multiplies a vector by the matrix, from a first guess at an eigenvector.
template <class F, detail::TypedKind V>
  requires(!detail::TensorKind<F>)
[[nodiscard]] auto eigsh(F const& f, V const& v0, std::int64_t k = 6, detail::SpectrumOptions const& options = {}) {
  if constexpr (constexpr detail::Fault fault = detail::fault_of_matrix<V>(); fault != detail::Fault::none) {
    return detail::Eigh::named(detail::refused<fault, V>(), detail::Poison{});
  } else {
    using T = detail::Unshaped<V>;
    auto const image = [&](T const& v) {
      auto const result = f(v.reshape(v0.sizes())).eval();
      if (result.sizes() != v0.sizes())
        detail::fail<ShapeError>("eigsh", {"the operator turns shape ", v0.sizes(), " into ", result.sizes()});
      return result.flatten();
    };
    auto const inverse = [] { return detail::shifted_inverse<false, T>("eigsh", 0, 0); };
    T const vectors = detail::extreme_vectors<T>(
        "eigsh", [&](T const& v) { return T{detail::detached(image(v))}; }, inverse, v0.eval().flatten(), k, options);
    return detail::eigenpairs_of(vectors,
                                 [&](T const& rows) { return stack(detail::transformed(unbind(rows, 0), image)); });
  }
}

/// k singular values of a matrix, the largest, the smallest or those near `sigma`, in rising order, with their vectors.
template <detail::TensorKind A, bool CanFactorise = detail::can_factorise<A>>
[[nodiscard]] auto svds(A const& a, std::int64_t k = 6, detail::SpectrumOptions options = {}) {
  if constexpr (constexpr detail::Fault fault = detail::fault_of_matrix<A>(); fault != detail::Fault::none) {
    return detail::Svd::named(detail::refused<fault, A>(), detail::Poison{}, detail::Poison{});
  } else {
    using T = Tensor<A::dtype(), A::backend()>;
    detail::check_one_matrix("svds", a, false);
    bool const is_tall = a.size(0) >= a.size(1);
    auto const given = detail::constant_matrix(detail::merged(a));
    auto const turned = conj(given.transpose(0, 1)).eval();
    decltype(turned) const tall = is_tall ? decltype(turned){given} : turned,
                           wide = is_tall ? turned : decltype(turned){given};
    auto const first = detail::as_operator(tall), second = detail::as_operator(wide);
    auto const inverse = [&] {
      return detail::shifted_inverse<CanFactorise, T>("svds", matmul(wide, tall), *options.sigma * *options.sigma);
    };
    T const rows = detail::extreme_vectors<T>(
        "svds", [&](T const& v) { return second(first(v)); }, inverse, detail::zeros_beside(a, tall.size(1)), k,
        options);
    // Squares have lost the digits of small values, which the matrix itself still has.
    auto const [long_side, values, turn] = detail::SvdOfWidth{{}, false}(T{first(rows)}.t());
    T const left = flip(long_side, {1}), right = flip(matmul(turn, detail::conjugated(rows)), {0});
    T const u = is_tall ? left : detail::adjoint(right), vh = is_tall ? right : detail::adjoint(left);
    return detail::Svd::named(
        u.contiguous(),
        detail::with_first_derivatives("svds", real(sum(detail::conjugated(u) * matmul(a, detail::adjoint(vh)), 0))),
        vh.contiguous());
  }
}

}  // namespace tenet::linalg::inline TENET_TARGET
