// Sparse matrices from others: products, Kronecker products, blocks, diagonals, and chosen rows and columns.
#pragma once
#include "matmul.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class Values> void check_matrix(std::string_view operation, Entries<Values> const& x) {
  if (x.sizes.size() != 2 || x.sparse_dim() != 2)
    fail<ShapeError>(operation,
                     {"needs a matrix with two sparse dims, not the shape ", x.sizes, " with ", x.sparse_dim()});
}

/// All pairs of a wanted key and an equal one among some that are sorted, as the places of both.
template <class Indices> std::pair<Indices, Indices> matching(Indices const& wanted, Indices const& sorted) {
  Indices const firsts = searchsorted(sorted, wanted), counts = searchsorted(sorted, wanted, {.right = true}) - firsts,
                askers = repeat_interleave(counting_beside(wanted, wanted.numel()), counts);
  return {askers,
          index_select(firsts + counts - cumsum(counts, 0), 0, askers) + counting_beside(wanted, askers.numel())};
}

template <class A, class C> auto sparse_times_sparse(Entries<A> const& given, Entries<C> const& other) {
  constexpr ScalarType S = A::dtype(), W = compute_dtype(S);
  constexpr Backend B = A::backend();
  if (given.sizes.size() != 2 || other.sizes.size() != 2 || given.sizes[1] != other.sizes[0] ||
      given.sparse_dim() + other.sparse_dim() != 4)
    fail<ShapeError>("matmul", {"needs two matrices with two sparse dims that fit, not the shapes ", given.sizes,
                                " and ", other.sizes});
  Entries<A> const a = coalesced(given);
  Entries<C> const b = coalesced(other);
  Sizes const sizes{a.sizes[0], b.sizes[1]};
  using Values = WrappedLike<Tensor<S, B>, A, C>;
  if constexpr (MultipliesSparse<B> && !RecordedKind<Values>) {
    if (is_worth_counting(larger(larger(sizes[0], sizes[1]), b.sizes[0]), a.count() + b.count())) {
      auto const factor = [](auto const& x) {
        return SparseFactor{contiguous<B>(Access::handle(x.indices)), contiguous<B>(handle_in<W>(x.values)), x.sizes[0],
                            x.compressed ? x.compressed : std::make_shared<CompressedRows>()};
      };
      auto const [indices, values] = Kernels<B>::template sparse_pair_product<W>(factor(a), factor(b), sizes[1]);
      return Entries<Values>{typed<i64, B>(indices), typed<W, B>(values).template to<S>(), sizes, true};
    }
  }
  // Every term is an entry, and those at one position add up.
  auto const [left, right] = matching(a.indices[1], b.indices[0]);
  auto const terms =
      index_select(a.values.template to<W>(), 0, left) * index_select(b.values.template to<W>(), 0, right);
  return Entries<Values>{in_dtype<S>(coalesced(make_entries(
      stack({index_select(a.indices[0], 0, left), index_select(b.indices[1], 0, right)}), terms, sizes, false)))};
}

template <class A, class C> auto sparse_kron(Entries<A> const& given, Entries<C> const& other) {
  check_matrix("kron", given);
  check_matrix("kron", other);
  Entries<A> const a = coalesced(given);
  Entries<C> const b = coalesced(other);
  Sizes const sizes{checked_numel("kron", {a.sizes[0], b.sizes[0]}), checked_numel("kron", {a.sizes[1], b.sizes[1]})};
  auto const along = [&](int64_t dim) {
    return (a.indices[dim].unsqueeze(1) * b.sizes[dim] + b.indices[dim]).eval().flatten();
  };
  return coalesced(
      make_entries(stack({along(0), along(1)}), as_stored(a.values.unsqueeze(1) * b.values).flatten(), sizes, false));
}

template <class Values> Entries<Values> sparse_cat(std::vector<Entries<Values>> parts, int64_t dim) {
  if (parts.empty()) fail<ValueError>(Cat::name, {"the list of tensors is empty"});
  // As among dense tensors, one of shape [0] goes with any shape.
  Entries<Values> first = parts.front();
  std::erase_if(parts, [](Entries<Values> const& each) { return each.sizes == Sizes{0}; });
  if (parts.empty()) return first;
  Entries<Values> const& model = parts.front();
  dim = existing_dim(Cat::name, dim, model.sizes.ssize());
  Sizes starts{0};
  for (Entries<Values> const& each : parts) {
    if (each.sizes.size() != model.sizes.size() || replaced(each.sizes, dim, model.sizes[dim]) != model.sizes ||
        each.sparse_dim() != model.sparse_dim())
      fail<ShapeError>(Cat::name, {"the shapes ", model.sizes, " with ", model.sparse_dim(), " sparse dims and ",
                                   each.sizes, " with ", each.sparse_dim(), " differ apart from dim ", dim});
    if (each.sizes[dim] > lane::highest<int64_t> - starts.back())
      fail<ShapeError>(Cat::name, {"the sizes along dim ", dim, " overflow"});
    starts.push_back(starts.back() + each.sizes[dim]);
  }
  std::vector<typename Entries<Values>::Indices> indices;
  std::vector<Values> values;
  bool stays_sorted = dim == 0 && model.sparse_dim() > 0;
  for (int64_t i = 0; i < std::ssize(parts); ++i) {
    Entries<Values> const& each = parts[to_size(i)];
    stays_sorted = stays_sorted && each.is_coalesced;
    indices.push_back(each.indices +
                      (counting_beside(each.indices, each.sparse_dim()) == dim).unsqueeze(1) * starts[i]);
    auto const zeros_for = [&](int64_t length) {
      return Values{each.values.new_zeros(replaced(each.values.sizes(), dim - each.sparse_dim() + 1, length))};
    };
    values.push_back(dim < each.sparse_dim()
                         ? each.values
                         : cat({zeros_for(starts[i]), each.values, zeros_for(starts.back() - starts[i + 1])},
                               dim - each.sparse_dim() + 1));
  }
  return coalesced(
      Entries<Values>{cat(indices, 1), cat(values), replaced(model.sizes, dim, starts.back()), stays_sorted});
}

/// The length of a matrix's diagonal, or less than 0 if the offset lies outside it.
inline int64_t diagonal_length(Sizes const& sizes, int64_t offset) {
  return offset >= 0 ? smaller(sizes[0], sizes[1] - offset) : smaller(sizes[0] + offset, sizes[1]);
}

template <class Values> Values sparse_diagonal(Entries<Values> const& x, int64_t offset) {
  check_matrix("diagonal", x);
  int64_t const length = larger(diagonal_length(x.sizes, offset), 0);
  auto const places = nonzero(x.indices[1] - x.indices[0] == offset).flatten();
  return added_into(length, index_select(x.indices[offset >= 0 ? 0 : 1], 0, places),
                    Values{index_select(x.values, 0, places)});
}

template <class Values>
Entries<Values> sparse_selection(Entries<Values> const& x, int64_t dim,
                                 typename Entries<Values>::Indices const& index) {
  constexpr std::string_view name = "index_select";
  dim = existing_dim(name, dim, x.sizes.ssize());
  if (index.dim() > 1) fail<ShapeError>(name, {"the index must be a vector, not of shape ", index.sizes()});
  Sizes const sizes = replaced(x.sizes, dim, index.numel());
  if (dim >= x.sparse_dim())
    return {x.indices, index_select(x.values, dim - x.sparse_dim() + 1, index), sizes, x.is_coalesced};
  check_indices<Values::backend()>(name, Access::handle(index), dim, x.sizes[dim], false);
  auto const [sorted, order] = sort(index.flatten());
  auto const [entries, places] = matching(x.indices[dim], sorted);
  auto indices = index_select(x.indices, 1, entries);
  indices[dim] = index_select(order, 0, places);
  return coalesced(Entries<Values>{indices, index_select(x.values, 0, entries), sizes, false});
}

/// Takes time by the entries, however long the slice is.
template <class Values> Entries<Values> sparse_slice(Entries<Values> const& x, int64_t dim, Slice const& slice) {
  if (dim >= x.sparse_dim())
    fail<IndexError>("index", {"the shape ", x.sizes, " has only ", x.sparse_dim(), " sparse dims to slice"});
  // A row of that length that has no elements shows what the slice takes.
  auto const length_of = [&](Slice const& part) {
    return x.indices.new_empty({0, x.sizes[dim]}).index(Slice{}, part).size(1);
  };
  int64_t const length = length_of(slice),
                from_start = length_of({.start = slice.start, .step = slice.step > 0 ? 1 : -1}),
                first = slice.step > 0 ? x.sizes[dim] - from_start : from_start - 1;
  auto const distance = x.indices[dim] - first;
  auto const place = floor_divide(distance, slice.step).eval();
  auto const kept = nonzero((place * slice.step == distance) & (place >= 0) & (place < length)).flatten();
  auto indices = index_select(x.indices, 1, kept);
  indices[dim] = index_select(place, 0, kept);
  return {indices, index_select(x.values, 0, kept), replaced(x.sizes, dim, length), x.is_coalesced && slice.step > 0};
}

}  // namespace tenet::detail::inline TENET_TARGET
