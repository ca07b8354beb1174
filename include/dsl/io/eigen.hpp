// Exchanging matrices with Eigen.
#pragma once
#include <Eigen/Sparse>

#include "../sparse/matrices.hpp"

namespace tenet::detail {

template <class X>
concept EigenDense = requires(Bare<X>* x) { []<class Derived>(Eigen::DenseBase<Derived>* /*base*/) {}(x); };

template <class T>
using EigenMap = Eigen::Map<Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>, Eigen::Unaligned,
                            Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

/// A map that keeps its tensor alive.
template <class T> class EigenView : public EigenMap<T> {
 public:
  EigenView(T* first, Handle matrix)
      : EigenMap<T>{first, matrix->sizes[0], matrix->sizes[1], {matrix->strides[1], matrix->strides[0]}},
        matrix_{std::move(matrix)} {}
  EigenView(EigenView const&) = default;
  ~EigenView() = default;

  /// As for any map, assigning writes the elements.
  using EigenMap<T>::operator=;
  EigenView& operator=(EigenView const& other) {  // NOLINT(cert-oop54-cpp)
    EigenMap<T>::operator=(other);
    return *this;
  }

 private:
  Handle matrix_;
};

inline namespace TENET_TARGET {

template <class X> auto from_eigen(X&& x) {
  using Matrix = Bare<X>;
  if constexpr ((Matrix::Flags & Eigen::DirectAccessBit) == 0) {
    return from_eigen(typename Matrix::PlainObject{x});
  } else {
    auto shared = Matrix::IsVectorAtCompileTime
                      ? from_blob(x.data(), {x.size()}, {x.innerStride()})
                      : from_blob(x.data(), {x.rows(), x.cols()}, {x.rowStride(), x.colStride()});
    // A temporary matrix dies with its elements, and so may a temporary Ref to constants.
    constexpr bool is_constant = std::is_const_v<std::remove_pointer_t<decltype(x.data())>>,
                   may_own = std::is_base_of_v<Eigen::PlainObjectBase<Matrix>, Matrix> ||
                             (is_constant && std::is_base_of_v<Eigen::RefBase<Matrix>, Matrix>);
    if constexpr (may_own && !std::is_lvalue_reference_v<X>) return shared.clone();
    if constexpr (is_constant) Access::stored(shared).make_read_only();
    return shared;
  }
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A matrix, array, block or map of Eigen's as a tensor on its memory; an expression or a temporary matrix is copied.
template <detail::EigenDense X> [[nodiscard]] auto as_tensor(X&& x) { return detail::from_eigen(TENET_FORWARD(x)); }
// Its vectors are ranges too.
template <detail::EigenDense X>
  requires detail::TensorSource<X>
[[nodiscard]] auto as_tensor(X&& x) {
  return detail::from_eigen(TENET_FORWARD(x));
}

/// A copy of a sparse matrix of Eigen's.
template <class Derived> [[nodiscard]] auto as_tensor(Eigen::SparseMatrixBase<Derived> const& x) {
  Eigen::SparseMatrix<typename Derived::Scalar, Eigen::RowMajor, std::int64_t> rows{x};
  rows.makeCompressed();
  auto const values = from_blob(rows.valuePtr(), {rows.nonZeros()}).clone();
  return sparse_csr_tensor(from_blob(rows.outerIndexPtr(), {rows.rows() + 1}),
                           from_blob(rows.innerIndexPtr(), {rows.nonZeros()}), values, {rows.rows(), rows.cols()});
}

/// An `Eigen::Map` on a matrix's memory, or on a vector's as one column. It counts as a write, as `data()` does.
template <ScalarType S, class Sh> [[nodiscard]] detail::EigenView<element_t<S>> as_eigen(Tensor<S, CPU, Sh> const& x) {
  if (x.dim() != 1 && x.dim() != 2)
    detail::fail<ShapeError>("as_eigen", {"needs a matrix or a vector, not the shape ", x.sizes()});
  return {x.data(), detail::Access::handle(x.dim() == 1 ? Tensor<S>{x}.unsqueeze(1) : Tensor<S>{x})};
}

/// A copy of a sparse matrix, for Eigen.
template <ScalarType S> [[nodiscard]] Eigen::SparseMatrix<element_t<S>> as_eigen(SparseTensor<S> const& x) {
  if (x.dim() == 2 && std::max({x.size(0), x.size(1), x.nnz()}) > detail::lane::highest<int>)
    detail::fail<ValueError>("as_eigen",
                             {"the sizes ", x.sizes(), " and the ", x.nnz(), " entries must be fewer than 2^31"});
  auto const [starts, columns, values] = to_csr(x);
  Tensor<S> const dense = values.contiguous();
  return Eigen::Map<Eigen::SparseMatrix<element_t<S>, Eigen::RowMajor, std::int64_t> const>{
      x.size(0), x.size(1), dense.numel(), starts.const_data(), columns.const_data(), dense.const_data()};
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
