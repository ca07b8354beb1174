// Adding to picked elements. The terms come in no order that allows a pairwise sum, so long totals are carried wider.
#pragma once
#include <bit>

#include "picking.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// So many terms lose no more in order than a pairwise sum does.
inline constexpr int64_t few_terms = 32;

/// The dtype in which long totals are carried, which on a device is also wide enough for atomics.
template <Backend B> constexpr ScalarType adding_dtype(ScalarType dtype) {
  return Kernels<B>::adds_atomically && category(dtype) < Category::floating && itemsize(dtype) < 4
             ? i32
             : carry_dtype(dtype);
}

/// The most terms that can land on one element, whatever the indices are.
inline int64_t possible_terms(Layout const& base) {
  int64_t terms = 1;
  for (int64_t d = 0; d < base.rank(); ++d)
    if (base.strides[d] == 0) terms *= base.sizes[d];
  return terms;
}

/// Whether each index picks a whole slice, so that two pick the same elements or none in common.
inline bool picks_whole_slices(Picks const& picks) {
  Handle const index = restride::expand(picks.index, picks.base->sizes);
  for (int64_t d = 0; d < index->rank(); ++d)
    if (index->sizes[d] > 1 && (index->strides[d] == 0) == (picks.base->strides[d] == 0)) return false;
  return true;
}

/// Whether it is quickly seen that none of these indices of whole slices comes often.
TENET_DRIVER bool are_seldom_repeated(Layout const& index, int64_t wrap) {
  if (!index.contiguous || wrap == 0 || wrap > 64 * index.numel || index.numel > few_terms * wrap) return false;
  std::vector<std::uint8_t> repeats(to_size(wrap));
  for (int64_t const given : std::span{index.as<int64_t>(), to_size(index.numel)})
    if (++repeats[to_size(given < 0 ? given + wrap : given)] > few_terms) return false;
  return true;
}

struct DistinctIndices {
  Handle values, slots;  // the latter has the place in the former of each index
  int64_t most_repeats = 0;
};

template <Backend B> DistinctIndices distinct_indices(Handle const& index, int64_t wrap) {
  DistinctIndices result{Kernels<B>::allocate(i64, {index->numel}, CPU), Kernels<B>::allocate(i64, index->sizes, CPU)};
  struct Entry {
    int64_t slot, repeats;
  };
  std::size_t const room = std::bit_ceil(to_size(2 * (wrap > 0 ? smaller(wrap, index->numel) : index->numel)));
  std::vector<Entry> table(room);
  auto *const values = result.values->as<int64_t>(), *const slots = result.slots->as<int64_t>();
  int64_t count = 0;
  for (int64_t i = 0; i < index->numel; ++i) {
    int64_t const given = index->as<int64_t>()[i], value = given < 0 ? given + wrap : given;
    std::size_t at = to_size(value) * 0x9E3779B97F4A7C15U >> (64 - std::countr_zero(room));
    while (table[at].repeats > 0 && values[table[at].slot] != value) at = (at + 1) & (room - 1);
    if (table[at].repeats++ == 0) values[table[at].slot = count++] = value;
    slots[i] = table[at].slot;
    result.most_repeats = larger(result.most_repeats, table[at].repeats);
  }
  result.values = result.values.view({count}, {1});
  return result;
}

template <ScalarType C, ScalarType From, Backend B> void add_terms(Picks const& picks, Handle const& values) {
  if constexpr (!Kernels<B>::adds_atomically && From == f32 && C == f64)
    Kernels<B>::template scatter_add<C, From>(picks, values);
  else Kernels<B>::template scatter_add<C>(picks, converted<C, From, B>(values));
}

/// Carries the totals in a table of the slices that are picked.
template <ScalarType S, Backend B> void add_by_slots(Picks const& picks, Handle const& values) {
  constexpr ScalarType C = adding_dtype<B>(S);
  DistinctIndices const distinct = distinct_indices<B>(contiguous<B>(picks.index), picks.wrap);
  if constexpr (compute_dtype(S) == S)
    if (distinct.most_repeats <= few_terms) return add_terms<S, S, B>(picks, values);
  Layout const& base = *picks.base;
  Sizes slice = base.sizes, strides = base.strides;
  int64_t length = 1;
  for (int64_t d = base.rank(); d-- > 0; length *= slice[d]) {
    if (base.strides[d] == 0) slice[d] = 1;
    else strides[d] = length;
  }
  Sizes const count{distinct.values->numel};
  Picks const slices{picks.base.view(joined(count, slice), joined({0}, base.strides)),
                     restride::try_reshape(distinct.values, joined(count, Sizes(base.rank(), 1))), picks.scale, 0};
  Handle const totals = converted<C, S, B>(gathered<B>(slices));
  add_terms<C, S, B>({totals.view(base.sizes, strides), distinct.slots, length, 0}, values);
  Kernels<B>::scatter(slices, converted<S, C, B>(totals));
}

/// Leaves alone the elements that gain nothing, for another thread may be at them.
template <ScalarType S, ScalarType C> struct AddGains {
  element_t<S>* totals;
  element_t<C>* gains;

  TENET_LANE void operator()(int64_t i) const {
    Lanes<C, 1> const gain = Lanes<C, 1>::load(gains + i);
    element_t<S>* const to = any_lane(gain != 0) ? totals + i : reinterpret_cast<element_t<S>*>(gains + i);
    convert_lanes<S>(convert_lanes<C>(Lanes<S, 1>::load(to)) + gain).store(to);
  }
};

/// Carries them in a wide copy of the target's memory.
template <ScalarType S, Backend B>
void add_in_wide_copy(Handle const& target, Picks const& picks, Handle const& values) {
  constexpr ScalarType C = adding_dtype<B>(S);
  auto const [low, high] = reach(*target);
  Handle const memory = Kernels<B>::allocate(C, {high - low}, target->device);
  Picks const wide{
      memory.view(picks.base->sizes, picks.base->strides, (picks.base->data - target->data) / itemsize(S) - low),
      picks.index, picks.scale, picks.wrap};
  // Only the picked elements go there and back, if that is less work.
  if (4 * picks.base->numel < target->numel || !target->contiguous) {
    Kernels<B>::scatter(wide, converted<C, S, B>(gathered<B>(picks)));
    add_terms<C, S, B>(wide, values);
    return Kernels<B>::scatter(picks, converted<S, C, B>(gathered<B>(wide)));
  }
  Kernels<B>::fill_contiguous(memory, ElementBytes{});
  add_terms<C, S, B>(wide, values);
  Kernels<B>::for_each(target->numel, AddGains<S, C>{target->as<element_t<S>>(), memory->as<element_t<C>>()},
                       {target, memory}, {});
}

/// The dim along which each line of the index picks from the same line of the target, if all lie densely; or -1.
inline int64_t dim_of_own_lines(Layout const& target, Picks const& picks, Layout const& values) {
  Layout const& base = *picks.base;
  if (base.rank() != target.rank() || base.data != target.data || picks.index->sizes != base.sizes ||
      values.sizes != base.sizes || !(target.contiguous && picks.index->contiguous && values.contiguous))
    return -1;
  for (int64_t d = 0; d < base.rank(); ++d)
    if (picks.scale == target.strides[d] && picks.wrap == target.sizes[d] &&
        base.strides == replaced(target.strides, d, 0) && base.sizes == replaced(target.sizes, d, base.sizes[d]))
      return d;
  return -1;
}

/// Takes a band of such lines at a time, and counts the terms of each total. Only those after the first few are wide.
struct AddToBand {
  static constexpr int64_t widest_band = 64;
  float* totals;
  float const* terms;
  int64_t const* index;
  Lines lines;
  int64_t size;  // of a line of the totals

  [[nodiscard]] int64_t bands() const { return ceil_div(lines.inner, widest_band); }

  void operator()(int64_t first, int64_t last) const {
    std::vector<std::uint16_t> repeats;
    for (int64_t number = first; number < last; ++number) {
      int64_t const outer = number / bands(), column = number % bands() * widest_band,
                    width = smaller(lines.inner - column, widest_band);
      repeats.assign(to_size(size * width), 0);
      if (lines.inner == 1) add(outer * size, outer * lines.length, 1, 1, repeats.data());
      else
        add(outer * size * lines.inner + column, outer * lines.length * lines.inner + column, width, lines.inner,
            repeats.data());
    }
  }

 private:
  TENET_INLINE void add(int64_t to, int64_t from, int64_t width, int64_t pitch, std::uint16_t* repeats) const {
    std::vector<double> gains;
    AddToBand const own = *this;
    for (int64_t i = 0; i < own.lines.length; ++i, from += pitch)
      for (int64_t j = 0; j < width; ++j) {
        int64_t const given = own.index[from + j], place = given < 0 ? given + own.size : given;
        if (repeats[place * width + j] < few_terms) [[likely]] {
          ++repeats[place * width + j];
          own.totals[to + place * pitch + j] += own.terms[from + j];
        } else {
          if (gains.empty()) gains.resize(to_size(size * width));
          gains[to_size(place * width + j)] += own.terms[from + j];
        }
      }
    for (int64_t at = 0; at < std::ssize(gains); ++at)
      if (float& total = totals[to + at / width * pitch + at % width]; gains[to_size(at)] != 0)
        total = static_cast<float>(total + gains[to_size(at)]);
  }
};

template <Backend B> void add_by_bands(Picks const& picks, Handle const& values, int64_t dim) {
  AddToBand const add{picks.base->as<float>(), values->as<float>(), picks.index->as<int64_t>(),
                      lines_along(values->sizes, dim), picks.wrap};
  int64_t const count = add.lines.outer * add.bands(), each = values->numel / count, together = ceil_div(16384, each);
  Kernels<B>::for_each(
      ceil_div(count, together), [=](int64_t part) { add(part * together, smaller((part + 1) * together, count)); }, {},
      {}, 32 * together * each);
}

/// Values of f32 are added to f64 totals from where they lie.
template <ScalarType S, Backend B, ScalarType From = S>
void put_added(std::string_view operation, Handle const& target, Picks picks, Handle values) {
  prepare_write<B>(operation, target, picks, values);
  int64_t const count = picks.base->numel;
  if (count == 0) return;
  if constexpr (adding_dtype<B>(S) == S) {
    add_terms<S, From, B>(picks, values);
  } else {
    values = converted<S, From, B>(values);
    if constexpr (S == f32 || S == c64)
      if (possible_terms(*picks.base) <= few_terms ||
          (is_host<B> && picks_whole_slices(picks) && are_seldom_repeated(*picks.index, picks.wrap)))
        return add_terms<S, S, B>(picks, values);
    if constexpr (is_host<B>) {
      // Looking through the indices pays if they are few, beside the terms or beside the target.
      bool const is_short = 16 * picks.index->numel <= count && 4 * target->numel > count;
      if ((is_short || 4 * count < target->numel) && picks_whole_slices(picks))
        return add_by_slots<S, B>(picks, values);
      if constexpr (S == f32)
        if (int64_t const dim = dim_of_own_lines(*target, picks, *values); dim >= 0 && 4 * count >= target->numel)
          return add_by_bands<B>(picks, values, dim);
    }
    add_in_wide_copy<S, B>(target, picks, values);
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
