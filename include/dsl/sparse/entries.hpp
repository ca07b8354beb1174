// A sparse tensor without its public face. It is built from dense operations on its values, which may be a Variable,
// so every backend and the gradients follow.
#pragma once
#include "../ops/order/searching.hpp"
#include "../tensor/expressions.hpp"

namespace tenet::detail {

template <class Values> struct Entries {
  using Indices = Tensor<i64, Values::backend()>;

  Indices indices;  // [sparse dims, entries]
  Values values;    // [entries, dense dims...]
  Sizes sizes;
  bool is_coalesced = false;
  std::shared_ptr<CompressedRows> compressed{};  // only a tensor's own entries have it, and only while coalesced

  [[nodiscard]] int64_t count() const { return indices.size(1); }
  [[nodiscard]] int64_t sparse_dim() const { return indices.size(0); }
};

inline namespace TENET_TARGET {

/// A tensor, expression or Variable as one that is stored and has no static shape.
template <class X> auto as_stored(X const& x) { return WrappedLike<Tensor<X::dtype(), X::backend()>, X>{x}; }

template <class Indices, class X>
auto make_entries(Indices const& indices, X const& values, Sizes const& sizes, bool is_coalesced) {
  return Entries<decltype(as_stored(values))>{indices, as_stored(values), sizes, is_coalesced};
}

/// The same positions with other values.
template <class Values, class X> auto with_values(Entries<Values> const& x, X const& values) {
  return make_entries(x.indices, values, x.sizes, x.is_coalesced);
}

template <class Values> void check_positions(std::string_view operation, Entries<Values> const& x) {
  for (int64_t d = 0; d < x.sparse_dim(); ++d)
    check_indices<Values::backend()>(operation, Access::handle(x.indices[d]), d, x.sizes[d], false);
}

/// 0, 1, 2, ... on the device of x.
template <class X> Tensor<i64, X::backend()> counting_beside(X const& x, int64_t count) {
  return typed<i64, X::backend()>(counting<X::backend()>(count, x.device()));
}

/// Whether a counter for each of so many rows or columns costs about as little as the entries do, and 32 bits hold
/// both.
inline bool is_worth_counting(int64_t lines, int64_t entries) {
  return larger(lines, entries) < lane::highest<std::uint32_t> && lines <= 4 * entries + 1024;
}

/// Each column's row-major position within the dims from `first` to before `last`.
template <class Indices>
Indices flat_positions(Indices const& indices, Sizes const& sizes, int64_t first, int64_t last) {
  if (first == last) return indices.new_zeros({indices.size(1)});
  Indices flat = indices[first];
  for (int64_t d = first + 1; d < last; ++d) flat = flat * sizes[d] + indices[d];
  return flat;
}

/// The stable row-major order of the columns. Dims are sorted as one number for as long as that cannot overflow.
template <class Indices> Indices row_major_order(Indices const& indices, Sizes const& sizes) {
  std::optional<Indices> order;
  for (int64_t last = indices.size(0), first = last; last > 0 || !order; last = first) {
    for (int64_t span = 1; first > 0 && !__builtin_mul_overflow(span, sizes[first - 1], &span);) --first;
    Indices const keys = flat_positions(indices, sizes, first, last);
    order = order ? index_select(*order, 0, argsort(index_select(keys, 0, *order))) : argsort(keys);
  }
  return *order;
}

/// Where a column of sorted indices differs from the one before it.
template <class Indices> auto run_starts(Indices const& sorted) {
  auto starts = sorted.template new_ones<boolean>({sorted.size(1)});
  starts[Slice{1}] = any(sorted.index(Slice{}, Slice{1}) != sorted.index(Slice{}, Slice{0, -1}), 0);
  return starts;
}

/// Whether each column comes after the one before it in row-major order.
template <class Indices> bool is_ascending(Indices const& indices) {
  auto is_later = indices.template new_zeros<boolean>({larger(indices.size(1) - 1, 0)});
  for (int64_t d = indices.size(0); d-- > 0;) {
    Indices const own = indices(d, Slice{1}), before = indices(d, Slice{0, -1});
    is_later.copy_((own > before) | ((own == before) & is_later));
  }
  return all(is_later).item();
}

/// `count` slices, each the sum of the values that `slots` send there. 16-bit floats round once.
template <class Indices, class Values> Values added_into(int64_t count, Indices const& slots, Values const& values) {
  constexpr ScalarType C = compute_dtype(Values::dtype());
  auto total = values.template new_zeros<C>(replaced(values.sizes(), 0, count));
  if constexpr (RecordedKind<Values>)
    return index_add(total, 0, slots, values.template to<C>()).template to<Values::dtype()>();
  else return total.index_add_(0, slots, values.template to<C>()).template to<Values::dtype()>();
}

template <class Values> Entries<Values> coalesced(Entries<Values> const& x) {
  if (x.is_coalesced || x.count() < 2) return {x.indices, x.values, x.sizes, true, x.compressed};
  if constexpr (constexpr Backend B = Values::backend(); MultipliesSparse<B>) {
    if (x.sparse_dim() == 2 && is_worth_counting(x.sizes[0], x.count()) && x.sizes[1] <= lane::highest<std::uint32_t>) {
      auto const positions = x.indices.contiguous();
      constexpr ScalarType S = Values::dtype();
      if constexpr (!RecordedKind<Values> && category(S) >= Category::floating && compute_dtype(S) == S) {
        if (x.values.dim() == 1) {
          Values const values = x.values.contiguous();
          auto const found =
              Kernels<B>::template merged_positions<S>(*Access::handle(positions), values.const_data(), x.sizes[0]);
          return {typed<i64, B>(found.indices), typed<S, B>(found.sums), x.sizes, true};
        }
      }
      auto const found = Kernels<B>::template merged_positions<f64>(*Access::handle(positions), nullptr, x.sizes[0]);
      return {typed<i64, B>(found.indices), added_into(found.indices->sizes[1], typed<i64, B>(found.slots), x.values),
              x.sizes, true};
    }
  }
  auto const order = row_major_order(x.indices, x.sizes);
  auto const sorted = index_select(x.indices, 1, order);
  auto const starts = run_starts(sorted);
  Values const values = index_select(x.values, 0, order);
  if (all(starts).item()) return {sorted, values, x.sizes, true};
  auto const distinct = sorted.index(Slice{}, starts).eval();
  return {distinct, added_into(distinct.size(1), (cumsum(starts, 0) - 1).eval(), values), x.sizes, true};
}

/// For each entry of x, the first entry of `layout` that has its position; nothing if some position is missing there.
template <class Values> auto places_among(Entries<Values> const& layout, Entries<Values> const& x) {
  auto const both = cat({layout.indices, x.indices}, 1);
  auto const order = row_major_order(both, layout.sizes);
  auto const starts = run_starts(index_select(both, 1, order));
  auto firsts = empty_like(order);
  firsts[order] = index_select(order[starts], 0, cumsum(starts, 0) - 1);
  return all(firsts < layout.count()).item() ? std::optional{firsts[Slice{layout.count()}]} : std::nullopt;
}

/// Duplicates add up in their own dtype, so they are merged before it changes.
template <ScalarType S, class Values> auto in_dtype(Entries<Values> const& x) {
  if constexpr (S == Values::dtype()) {
    return x;
  } else {
    Entries<Values> const merged = coalesced(x);
    return with_values(merged, merged.values.template to<S>());
  }
}

template <class Values> Values densified(Entries<Values> const& x) {
  checked_numel("to_dense", x.sizes);
  return added_into(product(x.sizes, 0, x.sparse_dim()), flat_positions(x.indices, x.sizes, 0, x.sparse_dim()),
                    x.values)
      .reshape(x.sizes);
}

template <class Dense> Entries<Dense> sparsified(Dense const& x, int64_t sparse_dim) {
  if (sparse_dim < smaller(x.dim(), 1) || sparse_dim > x.dim())
    fail<ValueError>("to_sparse", {"shape ", x.sizes(), " cannot have ", sparse_dim, " sparse dims"});
  Sizes const sizes = x.sizes(), sparse = part(sizes, 0, sparse_dim);
  int64_t const slots = product(sparse);
  auto const plain = Access::adopt<Tensor<Dense::dtype(), Dense::backend()>>(Access::handle(x));
  auto const is_held =
      any(plain.reshape({slots, product(sizes, sparse_dim, x.dim())}) != 0, 1).template to<boolean>().eval();
  return {nonzero(is_held.reshape(sparse)).transpose(0, 1).contiguous(),
          x.reshape(joined({slots}, part(sizes, sparse_dim, x.dim())))[is_held], sizes, true};
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail
