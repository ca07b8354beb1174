// Loops whose bounds are known, and the places in a Fixed that they visit.
#pragma once
#include "../shape/rules.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// Calls f(i) from `first` to before Count: unrolled, unless at about Work instructions each that would be long.
template <int Count, int Work = 1, class F> TENET_INLINE constexpr void repeat_from(int first, F const& f) {
  if constexpr (Count <= 64 && Count * Work <= 320) {
    TENET_UNROLL
    for (int i = 0; i < Count; ++i)
      if (i >= first) f(i);
  } else {
    for (int i = first; i < Count; ++i) f(i);
  }
}
template <int Count, int Work = 1, class F> TENET_INLINE constexpr void repeat(F const& f) {
  repeat_from<Count, Work>(0, f);
}

template <int Value> inline constexpr int known = Value;

template <class Sh> inline constexpr int count_of = 0;
template <auto... E> inline constexpr int count_of<Shape<E...>> = (1 * ... * E);

/// The extent of a dim, which may count from the end.
template <int Dim, auto... E> constexpr int extent_at(Shape<E...> /*shape*/) {
  int const all[]{int{E}...};
  return all[Dim < 0 ? Dim + int{sizeof...(E)} : Dim];
}
template <class Sh, int Dim> inline constexpr int extent_of = extent_at<Dim>(Sh{});

/// Nested loops, outermost first, over the row-major elements of some shape.
struct Walk {
  int start = 0, rank = 0;
  int sizes[max_rank]{}, strides[max_rank]{};

  constexpr void push(int64_t size, int64_t stride) {
    if (size == 1) return;
    if (rank == 0 || strides[rank - 1] != size * stride) sizes[rank++] = 1;
    sizes[rank - 1] *= static_cast<int>(size);
    strides[rank - 1] = static_cast<int>(stride);
  }
  /// The steps of the loops from this one inward.
  [[nodiscard]] constexpr int steps(int first = 0) const { return first < rank ? sizes[first] * steps(first + 1) : 1; }
};

constexpr int64_t stride_of(Extents const& shape, int64_t dim) {
  return dim + 1 < shape.rank ? shape.at[dim + 1] * stride_of(shape, dim + 1) : 1;
}

/// The walk that a rule gives for some Shapes and Statics. `at(i)` is where its step i leads.
template <class Rule, class... Lists> struct Places {
  static constexpr Walk walk = Rule::walk(ExtentPool<>::read(Lists{})...);
  static constexpr int count = walk.steps();

  TENET_INLINE static constexpr int at(int step) { return at(step, std::make_integer_sequence<int, walk.rank>{}); }

 private:
  template <int... D>
  TENET_INLINE static constexpr int at([[maybe_unused]] int step, std::integer_sequence<int, D...> /*loops*/) {
    return (known<walk.start> + ... +
            (step / known<walk.steps(D + 1)> % known<walk.sizes[D]> * known<walk.strides[D]>));
  }
};

/// Over `to`, in a shape that broadcasts to it. Each may have some last dims that are left out.
template <int OwnLast = 0, int ToLast = 0> struct Stretched {
  static constexpr Walk walk(Extents const& own, Extents const& to) {
    Walk result;
    for (int d = 0, from = own.rank - OwnLast - (to.rank - ToLast); d < to.rank - ToLast; ++d, ++from)
      result.push(to.at[d], from < 0 || own.at[from] == 1 ? 0 : stride_of(own, from));
    return result;
  }
};

/// Over the given dims, of which none means all; or over the others.
template <bool Given> struct AlongDims {
  static constexpr Walk walk(Extents const& shape, Extents const& given) {
    Extents const dims = rules::Resolve::apply(shape, given);
    Walk result;
    for (int d = 0; d < shape.rank; ++d)
      if ((dims.rank == 0 || rules::contains(dims, d)) == Given) result.push(shape.at[d], stride_of(shape, d));
    return result;
  }
};

/// Over a shape whose dims the rule of `permute` or `transpose` has put in another order.
template <class Rule> struct Reordered {
  static constexpr Walk walk(Extents const& shape, Extents const& given) {
    Extents numbers;
    for (int d = 0; d < shape.rank; ++d) numbers.push(d);
    Extents const order = Rule::apply(numbers, given);
    Walk result;
    for (int d = 0; d < order.rank; ++d) result.push(shape.at[order.at[d]], stride_of(shape, order.at[d]));
    return result;
  }
};

/// Over Length indices of a dim, from Start.
template <int64_t Start, int64_t Length> struct Narrowed {
  static constexpr Walk walk(Extents const& shape, Extents const& given) {
    int64_t const dim = rules::Resolve::apply(shape, given).at[0];
    Walk result{.start = static_cast<int>((Start < 0 ? Start + shape.at[dim] : Start) * stride_of(shape, dim))};
    for (int d = 0; d < shape.rank; ++d) result.push(d == dim ? Length : shape.at[d], stride_of(shape, d));
    return result;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::fixed
