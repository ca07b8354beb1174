// Constructors of sparse tensors.
#pragma once
#include "sparse_tensor.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Indices of any integer dtype, as i64 beside the values.
template <Backend B, class X> Tensor<i64, B> indices_on(Device device, X const& indices) {
  if constexpr (RecordedKind<X>) {
    return indices_on<B>(device, indices.detach());
  } else if constexpr (TypedKind<X>) {
    if constexpr (category(X::dtype()) != Category::integer) refuse<Fault::index_dtype, X>();
    return indices.template to<i64, B>(device);
  } else {
    if (category(indices.dtype()) != Category::integer)
      fail<DtypeError>("sparse_coo_tensor", {"indices must be integers, not ", indices.dtype()});
    return indices.to(device).template to<i64, B>();
  }
}

template <class Indices, class Values>
auto checked_entries(Indices const& given, Values const& values, std::optional<Sizes> const& wanted) {
  constexpr std::string_view name = "sparse_coo_tensor";
  auto const indices = indices_on<Values::backend()>(values.device(), given);
  // As in PyTorch, one 0-d value stands for a list of one.
  Values const list = values.dim() == 0 ? values.unsqueeze(0) : values;
  if (indices.dim() != 2 || indices.size(1) != list.size(0))
    fail<ShapeError>(name, {"needs indices [sparse dims, entries] and values [entries, ...], not ", indices.sizes(),
                            " and ", values.sizes()});

  Sizes sizes(indices.size(0), 0);
  for (int64_t d = 0; !wanted && indices.size(1) > 0 && d < sizes.ssize(); ++d)
    sizes[d] = clamped(max(indices[d]).item(), 0, lane::highest<int64_t> - 1) + 1;
  sizes = joined(sizes, part(list.sizes(), 1, list.dim()));
  if (wanted && (wanted->size() != sizes.size() ||
                 part(*wanted, indices.size(0), sizes.ssize()) != part(list.sizes(), 1, list.dim())))
    fail<ShapeError>(name, {"the size ", *wanted, " does not fit indices of shape ", indices.sizes(),
                            " and values of shape ", values.sizes()});
  sizes = wanted.value_or(sizes);
  if (sizes.ssize() > max_rank || std::any_of(sizes.begin(), sizes.end(), [](int64_t size) { return size < 0; }))
    fail<ShapeError>(name, {"the size ", sizes, " has a negative number or more than 64 dims"});

  Entries<Values> entries{indices, list, sizes, indices.size(1) < 2};
  check_positions(name, entries);
  return entries;
}

template <class Indices, class X>
auto sparse_from(Indices const& indices, X const& values, std::optional<Sizes> const& sizes) {
  if constexpr (TypedDense<X>) {
    return with_sparse_face(checked_entries(indices, as_stored(values), sizes));
  } else {
    refuse<Fault::typed_only, X>();
    return Dependent<X, Poison>{};
  }
}

template <ScalarType S, Backend... B, class Indices, class X>
auto sparse_as(Indices const& indices, X const& values, std::optional<Sizes> const& sizes) {
  return sparse_from(indices, values.template to<S, B...>(), sizes);
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A sparse tensor with a value for each column of indices, sharing both where it can; without a size it is just large
/// enough, and without a dtype it has the values'.
template <detail::TensorKind Indices, detail::TensorKind Values>
[[nodiscard]] auto sparse_coo_tensor(Indices const& indices, Values const& values) {
  return detail::sparse_from(indices, values, std::nullopt);
}
template <detail::TensorKind Indices, detail::TensorKind Values>
[[nodiscard]] auto sparse_coo_tensor(Indices const& indices, Values const& values, Sizes const& sizes) {
  return detail::sparse_from(indices, values, sizes);
}
template <ScalarType S, Backend... B, detail::TensorKind Indices, detail::TensorKind Values>
[[nodiscard]] auto sparse_coo_tensor(Indices const& indices, Values const& values) {
  return detail::sparse_as<S, B...>(indices, values, std::nullopt);
}
template <ScalarType S, Backend... B, detail::TensorKind Indices, detail::TensorKind Values>
[[nodiscard]] auto sparse_coo_tensor(Indices const& indices, Values const& values, Sizes const& sizes) {
  return detail::sparse_as<S, B...>(indices, values, sizes);
}

/// A sparse tensor of this size with no entries.
template <ScalarType S = f32, Backend B = CPU> [[nodiscard]] SparseTensor<S, B> sparse_coo_tensor(Sizes const& sizes) {
  return detail::sparse_from(zeros<i64, B>({sizes.size(), 0}), zeros<S, B>({0}), sizes);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

// For load_sparse_npz, whose header may come first.
namespace tenet::detail::base {
using tenet_functions::sparse_coo_tensor;
}  // namespace tenet::detail::base
