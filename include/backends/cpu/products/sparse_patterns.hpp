// Sparse matrices from unsorted entries, and from products, by work that is linear in their rows.
#pragma once
#include <algorithm>
#include <numeric>

#include "sparse_matmul.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

using Allocate = decltype(Copier::allocate);

/// Most rows are short and nearly in order.
template <class T> TENET_INLINE void sort_row(T* first, T* last) {
  if (last - first > 48) return std::sort(first, last);
  for (T* next = first; next < last; ++next) {
    T const item = *next;
    T* place = next;
    for (; place > first && item < place[-1]; --place) *place = place[-1];
    *place = item;
  }
}

/// `indices` is contiguous [2, entries]. The entries and the sizes number less than 2^32.
template <ScalarType S>
MergedPositions merge_positions(Layout const& indices, element_t<S> const* values, int64_t height, Allocate allocate) {
  int64_t const count = indices.sizes[1], *const rows = indices.as<int64_t>(), *const columns = rows + count;
  Handle const counters = allocate(u32, {2, height + 2}, CPU), buckets = allocate(u64, {count}, CPU);
  std::uint32_t *const starts = counters->as<std::uint32_t>(), *const firsts = starts + height + 2;
  auto* const keys = buckets->as<std::uint64_t>();  // a column, and then the number of its entry
  std::fill_n(starts, height + 2, 0);
  for (int64_t k = 0; k < count; ++k) ++starts[rows[k] + 2];
  std::partial_sum(starts, starts + height + 2, starts);
  for (int64_t k = 0; k < count; ++k)
    keys[starts[rows[k] + 1]++] = static_cast<std::uint64_t>(columns[k]) << 32U | static_cast<std::uint64_t>(k);

  firsts[0] = 0;
  parallel_ranges(height, count * 64, [=](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      sort_row(keys + starts[row], keys + starts[row + 1]);
      std::uint32_t distinct = 0;
      for (std::uint32_t k = starts[row]; k < starts[row + 1]; ++k)
        distinct += k == starts[row] || (keys[k] ^ keys[k - 1]) >> 32U != 0 ? 1 : 0;
      firsts[row + 1] = distinct;
    }
  });
  std::partial_sum(firsts, firsts + height + 1, firsts);

  int64_t const merged = firsts[height];
  MergedPositions found{allocate(i64, {2, merged}, CPU), allocate(i64, {values != nullptr ? 0 : count}, CPU),
                        allocate(S, {values != nullptr ? merged : 0}, CPU)};
  auto *const out = found.indices->as<int64_t>(), *const slots = found.slots->as<int64_t>();
  auto* const sums = found.sums->as<element_t<S>>();
  parallel_ranges(height, count * 64, [=](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      for (int64_t k = starts[row], end = starts[row + 1], slot = firsts[row]; k < end; ++slot) {
        std::uint64_t const column = keys[k] >> 32U;
        Lanes<carry_dtype(S), 1> sum = 0;
        for (; k < end && keys[k] >> 32U == column; ++k) {
          if (values == nullptr) slots[keys[k] & 0xFFFFFFFF] = slot;
          else sum = sum + convert_lanes<carry_dtype(S)>(Lanes<S, 1>::load(values + (keys[k] & 0xFFFFFFFF)));
        }
        if (values != nullptr) convert_lanes<S>(sum).store(sums + slot);
        out[slot] = row;
        out[merged + slot] = static_cast<int64_t>(column);
      }
    }
  });
  return found;
}

/// Gustavson's product: each row of the result is gathered in a dense one. Gives its indices and its values.
template <ScalarType S>
std::pair<Handle, Handle> multiply_sparse_pair(SparseFactor const& a, SparseFactor const& b, int64_t width,
                                               Allocate allocate) {
  using V = Lanes<S, 1>;
  using T = element_t<S>;
  for (SparseFactor const* x : {&a, &b})
    compress_once(*x->rows, x->indices->as<int64_t>(), x->indices->as<int64_t>() + x->values->numel, x->values->numel,
                  x->height);
  std::uint32_t const *const own = a.rows->starts.data(), *const middles = a.rows->columns.data(),
                             *const other = b.rows->starts.data(), *const columns = b.rows->columns.data();
  // Each share has a dense row to itself, so there are only as many as pay for one.
  int64_t const work = (a.values->numel + a.height) * 256,
                shares = clamped(work / (256 * width + work_per_thread), 1, 16);
  auto const by_shares = [&](auto const& f) {
    parallel_ranges(shares, work,
                    [&](int64_t first, int64_t last) { f(a.height * first / shares, a.height * last / shares); });
  };
  auto const unseen = [&] {
    Handle marks = allocate(u32, {width}, CPU);
    std::fill_n(marks->as<std::uint32_t>(), width, lane::highest<std::uint32_t>);
    return marks;
  };

  std::vector<int64_t> starts(to_size(a.height + 1));
  by_shares([&](int64_t first, int64_t last) {
    Handle const marks = unseen();
    auto* const seen_in = marks->as<std::uint32_t>();
    for (auto row = static_cast<std::uint32_t>(first); row < last; ++row) {
      int64_t count = 0;
      for (std::uint32_t i = own[row]; i < own[row + 1]; ++i)
        for (std::uint32_t j = other[middles[i]], end = other[middles[i] + 1]; j < end; ++j)
          count += std::exchange(seen_in[columns[j]], row) != row ? 1 : 0;
      starts[row + 1] = count;
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::pair result{allocate(i64, {2, starts.back()}, CPU), allocate(S, {starts.back()}, CPU)};
  by_shares([&, out = result.first->template as<int64_t>(), values = result.second->template as<T>(),
             left = a.values->as<T>(), right = b.values->as<T>()](int64_t first, int64_t last) {
    Handle const marks = unseen(), dense = allocate(S, {width}, CPU), list = allocate(u32, {width}, CPU);
    auto *const seen_in = marks->as<std::uint32_t>(), *const found = list->as<std::uint32_t>();
    T* const sums = dense->as<T>();
    for (auto row = static_cast<std::uint32_t>(first); row < last; ++row) {
      std::uint32_t* next = found;
      for (std::uint32_t i = own[row], stop = own[row + 1]; i < stop; ++i) {
        V const factor = V::load(left + i);
        for (int64_t j = other[middles[i]], end = other[middles[i] + 1]; j < end; ++j) {
          std::uint32_t const column = columns[j];
          V const term = factor * V::load(right + j);
          if (seen_in[column] == row) {
            (V::load(sums + column) + term).store(sums + column);
          } else {
            seen_in[column] = row;
            term.store(sums + (*next++ = column));
          }
        }
      }
      sort_row(found, next);
      for (int64_t k = 0, at = starts[row], count = starts.back(); k < next - found; ++k) {
        out[at + k] = row;
        out[count + at + k] = found[k];
        values[at + k] = sums[found[k]];
      }
    }
  });
  return result;
}

/// For entries in any order, or for the transpose of a matrix of `depth` rows with that index. `out` starts as zeros.
template <ScalarType S>
void multiply_unsorted(SparseProduct<element_t<S>> const& given, CompressedRows* index, int64_t depth,
                       element_t<carry_dtype(S)>* out) {
  using V = Lanes<S, 1>;
  SparseProduct<element_t<S>> const of = given;
  auto const add = [=](int64_t entry, int64_t to, V factor) TENET_INLINE_LAMBDA {
    (Lanes<carry_dtype(S), 1>::load(out + to) + convert_lanes<carry_dtype(S)>(V::load(of.values + entry) * factor))
        .store(out + to);
  };
  if (index != nullptr) {
    compress_once(*index, of.columns, of.rows, of.entries, depth);
    std::uint32_t const *const starts = index->starts.data(), *const targets = index->columns.data();
    for (int64_t row = 0, k = 0; row < depth; ++row) {
      V const factor = V::load(of.dense + row);
      for (int64_t const end = starts[row + 1]; k < end; ++k) add(k, targets[k], factor);
    }
  } else if (of.width == 1) {
    // Three streams outrun the processor's own prefetching.
    for (int64_t k = 0; k < of.entries;) {
      int64_t const ahead = smaller(k + 128, of.entries - 1);
      __builtin_prefetch(of.rows + ahead);
      __builtin_prefetch(of.columns + ahead);
      __builtin_prefetch(of.values + ahead);
      for (int64_t const end = smaller(k + 8, of.entries); k < end; ++k)
        add(k, of.rows[k], V::load(of.dense + of.columns[k]));
    }
  } else {
    for (int64_t k = 0; k < of.entries; ++k)
      for (int64_t j = 0; j < of.width; ++j)
        add(k, of.rows[k] * of.width + j, V::load(of.dense + of.columns[k] * of.width + j));
  }
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
