// What operations do to static shapes. Each rule mirrors a check that is also made at run time.
#pragma once
#include "shape.hpp"

namespace tenet::detail::rules {

inline constexpr int64_t unknown = Extents::unknown;

/// Merges `other` into `extent`, which must be equal at run time. A name wins over a size, and a size over dyn.
constexpr Fault align(int64_t& extent, int64_t other, Fault mismatch) {
  if (extent == other || other == unknown) return Fault::none;
  if (Extents::is_name(extent)) return Extents::is_name(other) ? Fault::names : Fault::none;
  if (extent >= 0 && other >= 0) return mismatch;
  extent = other;
  return Fault::none;
}

/// As `align`, where an extent of 1 stretches.
constexpr Fault stretch(int64_t& extent, int64_t other, Fault mismatch) {
  if (extent == 1) extent = other;
  return other == 1 ? Fault::none : align(extent, other, mismatch);
}

constexpr int64_t least(int64_t a, int64_t b) { return a == b ? a : a >= 0 && b >= 0 ? smaller(a, b) : unknown; }

constexpr int64_t times(int64_t a, int64_t b) {
  if (a == 1 || b == 1) return a == 1 ? b : a;
  return a >= 0 && b >= 0 ? a * b : unknown;
}

/// Turns dims given by number or name into numbers. Of an unknown shape, numbers stay as they are.
struct Resolve {
  static constexpr Extents apply(Extents const& shape, Extents dims, int extra_rank = 0, bool distinct = true) {
    int const rank = shape.rank + extra_rank > 1 ? shape.rank + extra_rank : 1;
    for (int i = 0; i < dims.rank; ++i) {
      int64_t& dim = dims.at[i];
      if (Extents::is_name(dim)) {
        int found = 0, place = 0;
        for (int d = 0; d < shape.rank; ++d) {
          if (shape.at[d] != dim) continue;
          ++found;
          place = d;
        }
        if (found != 1) return Extents::failed(Fault::dim_name);
        dim = place;
      } else if (shape.ranked()) {
        if (dim < -rank || dim >= rank) return Extents::failed(Fault::dim_range);
        if (dim < 0) dim += rank;
      }
      for (int earlier = 0; distinct && earlier < i; ++earlier)
        if (dims.at[earlier] == dim) return Extents::failed(Fault::dim_repeated);
    }
    return dims;
  }
};

/// The base of rules that take dims: resolves them, and hands a ranked shape to `Rule::with_dims`.
template <class Rule, int ExtraRank = 0, bool Distinct = true> struct TakesDims {
  static constexpr Extents resolve(Extents const& shape, Extents const& given) {
    return Resolve::apply(shape, given, ExtraRank, Distinct);
  }
  static constexpr Extents apply(Extents const& shape, Extents const& given) {
    Extents const dims = resolve(shape, given);
    if (dims.fault != Fault::none) return dims;
    return shape.ranked() ? Rule::with_dims(shape, dims) : shape;
  }
};

constexpr bool contains(Extents const& dims, int64_t dim) {
  for (int i = 0; i < dims.rank; ++i)
    if (dims.at[i] == dim) return true;
  return false;
}

struct Broadcast {
  static constexpr Extents pair(Extents const& a, Extents const& b) {
    if (a.fault != Fault::none) return a;
    if (!a.ranked() || !b.ranked()) return Extents::any();
    Extents result = a.rank >= b.rank ? a : b;
    Extents const& other = a.rank >= b.rank ? b : a;
    for (int d = 0; d < other.rank; ++d) {
      Fault const fault = stretch(result.at[result.rank - other.rank + d], other.at[d], Fault::broadcast);
      if (fault != Fault::none) return Extents::failed(fault);
    }
    return result;
  }
  template <class... Rest> static constexpr Extents apply(Extents first, Rest const&... rest) {
    ((first = pair(first, rest)), ...);
    return first;
  }
};

/// Storing `from` in a tensor declared as `to`.
struct Convert {
  static constexpr Extents apply(Extents const& to, Extents from) {
    if (!to.ranked() || !from.ranked()) return to;
    if (to.rank != from.rank) return Extents::failed(Fault::conversion);
    for (int d = 0; d < to.rank; ++d)
      if (Fault const fault = align(from.at[d], to.at[d], Fault::conversion); fault != Fault::none)
        return Extents::failed(fault);
    return to;
  }
};

/// Writing `from` into the elements of `to`: only `from` stretches.
struct Assign {
  static constexpr Extents apply(Extents const& to, Extents const& from) {
    for (int back = 1; to.ranked() && back <= from.rank; ++back) {
      int64_t extent = from.at[from.rank - back];
      Fault const fault = stretch(extent, back <= to.rank ? to.at[to.rank - back] : 1, Fault::broadcast);
      bool const shrinks = extent > 1 && (back > to.rank || to.at[to.rank - back] == 1);
      if (fault != Fault::none || shrinks) return Extents::failed(shrinks ? Fault::broadcast : fault);
    }
    return to;
  }
};

struct Matmul {
  static constexpr Extents apply(Extents a, Extents b) {
    if (a.rank == 0 || b.rank == 0) return Extents::failed(Fault::matmul_rank);
    if (!a.ranked() || !b.ranked()) return Extents::any();
    bool const has_rows = a.rank > 1, has_columns = b.rank > 1;
    int64_t inner = a.at[--a.rank];
    int64_t const rows = has_rows ? a.at[--a.rank] : 1, columns = has_columns ? b.at[--b.rank] : 1;
    if (Fault const fault = align(inner, b.at[--b.rank], Fault::inner_sizes); fault != Fault::none)
      return Extents::failed(fault);
    Extents result = Broadcast::pair(a, b);
    if (result.ranked() && has_rows) result.push(rows);
    if (result.ranked() && has_columns) result.push(columns);
    return result;
  }
};

struct Dot {
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    if ((a.ranked() && a.rank != 1) || (b.ranked() && b.rank != 1)) return Extents::failed(Fault::vectors);
    int64_t length = a.at[0];
    Fault const fault = a.ranked() && b.ranked() ? align(length, b.at[0], Fault::vector_lengths) : Fault::none;
    return fault == Fault::none ? Extents{} : Extents::failed(fault);
  }
};

struct Outer {
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    return a.rank == 1 && b.rank == 1 ? Extents{.rank = 2, .at = {a.at[0], b.at[0]}} : Extents::any();
  }
};

/// `x @ weight.T + bias`.
struct Linear {
  static constexpr Extents apply(Extents const& x, Extents weight, Extents const& bias) {
    if (weight.rank == 2) std::swap(weight.at[0], weight.at[1]);
    return Assign::apply(Matmul::apply(x, weight), bias);
  }
};

/// `(query @ key.T) @ value`.
struct Attention {
  static constexpr Extents apply(Extents const& query, Extents key, Extents value) {
    // Whether heads may be shared is known only at run time.
    for (Extents* const shared : {&key, &value}) {
      if (query.rank < 3 || shared->rank < 3) continue;
      int64_t const wanted = query.at[query.rank - 3];
      int64_t& heads = shared->at[shared->rank - 3];
      if (heads > 1 && wanted > 1 && wanted % heads == 0) heads = wanted;
    }
    if (key.rank >= 2) std::swap(key.at[key.rank - 2], key.at[key.rank - 1]);
    Extents const scores = Matmul::apply(query, key);
    return scores.ranked() ? Matmul::apply(scores, value) : scores;
  }
};

/// Over the given dims, or over all if there are none.
template <bool Keep> struct Reduce : TakesDims<Reduce<Keep>> {
  static constexpr Extents with_dims(Extents const& shape, Extents const& dims) {
    Extents result;
    for (int d = 0; d < shape.rank; ++d) {
      if (dims.rank > 0 && !contains(dims, d)) result.push(shape.at[d]);
      else if (Keep) result.push(1);
    }
    return result;
  }
};

/// An operation along a dim that keeps the shape.
struct Along : TakesDims<Along> {
  static constexpr Extents with_dims(Extents const& shape, Extents const& /*dims*/) { return shape; }
};

struct Transpose : TakesDims<Transpose, 0, false> {
  static constexpr Extents with_dims(Extents shape, Extents const& dims) {
    std::swap(shape.at[dims.at[0]], shape.at[dims.at[1]]);
    return shape;
  }
};

struct Permute : TakesDims<Permute> {
  static constexpr Extents with_dims(Extents const& shape, Extents const& dims) {
    if (dims.rank != shape.rank) return Extents::failed(Fault::permutation);
    Extents result;
    for (int d = 0; d < dims.rank; ++d) result.push(shape.at[dims.at[d]]);
    return result;
  }
};

struct Squeeze : TakesDims<Squeeze> {
  static constexpr Extents with_dims(Extents const& shape, Extents const& dims) {
    Extents result;
    for (int d = 0; d < shape.rank; ++d) {
      if (dims.rank == 0 ? shape.at[d] != 1 : !contains(dims, d)) result.push(shape.at[d]);
      else if (shape.at[d] >= 0 && shape.at[d] != 1) return Extents::failed(Fault::squeeze);
    }
    return result;
  }
};

/// Length elements from Start. If it Selects, that is one, and the dim goes.
template <int64_t Start, int64_t Length, bool Selects> struct Narrow : TakesDims<Narrow<Start, Length, Selects>> {
  static constexpr Extents with_dims(Extents shape, Extents const& dims) {
    if (shape.rank == 0) return Extents::failed(Fault::dim_range);
    int64_t const extent = std::exchange(shape.at[dims.at[0]], Length), first = Start < 0 ? Start + extent : Start;
    if (Length < 0 || (extent >= 0 && (first < 0 || first + Length > extent)))
      return Extents::failed(Fault::index_range);
    return Selects ? Reduce<false>::with_dims(shape, dims) : shape;
  }
};

constexpr Extents inserted(Extents const& shape, int64_t place, int64_t extent) {
  Extents result;
  for (int d = 0; d <= shape.rank; ++d) {
    if (d == place) result.push(extent);
    if (d < shape.rank) result.push(shape.at[d]);
  }
  return result;
}

struct Unsqueeze : TakesDims<Unsqueeze, 1> {
  static constexpr Extents with_dims(Extents const& shape, Extents const& dims) {
    return inserted(shape, dims.at[0], 1);
  }
};

struct Flatten : TakesDims<Flatten, 0, false> {
  static constexpr Extents with_dims(Extents const& shape, Extents const& dims) {
    if (dims.at[0] > dims.at[1]) return Extents::failed(Fault::dim_range);
    if (shape.rank == 0) return {.rank = 1, .at = {1}};
    Extents result;
    for (int d = 0; d < shape.rank; ++d) {
      if (d <= dims.at[0] || d > dims.at[1]) result.push(shape.at[d]);
      else result.at[result.rank - 1] = times(result.at[result.rank - 1], shape.at[d]);
    }
    return result;
  }
};

/// A target extent is a size, a name of the source, or at most one -1 (or new name) for what is left.
struct Reshape {
  static constexpr Extents apply(Extents source, Extents target) {
    int64_t wanted = 1, held = source.ranked() ? 1 : unknown;
    int open = -1;
    for (int d = 0; d < target.rank; ++d) {
      int64_t const extent = target.at[d];
      int const from = place_of(source, extent);
      if (extent >= 0) wanted *= extent;
      else if (from >= 0) source.at[from] = 1;
      else if (open >= 0 || (extent != unknown && !Extents::is_name(extent)))
        return Extents::failed(Fault::element_count);
      else open = d;
    }
    for (int d = 0; d < source.rank; ++d) held = times(held, source.at[d]);
    if (held < 0) return target;
    if (open < 0 ? held != wanted : wanted == 0 || held % wanted != 0) return Extents::failed(Fault::element_count);
    if (open >= 0 && target.at[open] == unknown) target.at[open] = held / wanted;
    return target;
  }
  static constexpr int place_of(Extents const& source, int64_t name) {
    for (int d = 0; Extents::is_name(name) && d < source.rank; ++d)
      if (source.at[d] == name) return d;
    return -1;
  }
};

/// `cat` if not Stacks, else `stack`.
template <bool Stacks> struct Join {
  static constexpr Extents resolve(Extents const& first, Extents const& given) {
    return Resolve::apply(first, given, Stacks ? 1 : 0);
  }
  template <class... Rest> static constexpr Extents apply(Extents const& given, Extents result, Rest const&... rest) {
    Extents const dims = resolve(result, given);
    if (dims.fault != Fault::none) return dims;
    if (!result.ranked() || !(rest.ranked() && ...)) return Extents::any();
    if (!Stacks && result.rank == 0) return Extents::failed(Fault::dim_range);
    Extents const shapes[]{result, rest...};
    for (std::size_t i = 1; i < 1 + sizeof...(rest); ++i)
      if (Fault const fault = append(result, shapes[i], Stacks ? -1 : dims.at[0]); fault != Fault::none)
        return Extents::failed(fault);
    return Stacks ? inserted(result, dims.at[0], 1 + sizeof...(rest)) : result;
  }
  static constexpr Fault append(Extents& result, Extents const& next, int64_t along) {
    if (next.rank != result.rank) return Fault::join;
    for (int d = 0; d < result.rank; ++d) {
      int64_t& extent = result.at[d];
      if (d == along && extent >= 0 && next.at[d] >= 0) {
        extent += next.at[d];
      } else if (Fault const fault = align(extent, next.at[d], Fault::join); fault != Fault::none) {
        return fault;
      } else if (d == along && extent >= 0) {
        extent = unknown;
      }
    }
    return Fault::none;
  }
};

/// One of Count chunks. A name stays, since it says what the dim means and not how long it is.
template <int Count> struct Chunk : TakesDims<Chunk<Count>> {
  static constexpr Extents with_dims(Extents shape, Extents const& dims) {
    if (shape.rank == 0) return Extents::failed(Fault::dim_range);
    int64_t& extent = shape.at[dims.at[0]];
    if (extent > 0 && ceil_div(extent, ceil_div(extent, Count)) != Count) return Extents::failed(Fault::chunks);
    if (extent > 0) extent = extent % Count == 0 ? extent / Count : unknown;
    return shape;
  }
};

/// What one subscript does to a shape.
enum class Step : std::uint8_t { integer, slice, newaxis, ellipsis };

template <Step... Steps> struct Subscripts {
  static constexpr Extents apply(Extents const& shape) {
    if (!shape.ranked()) return shape;
    int const consumed = (0 + ... + (Steps == Step::integer || Steps == Step::slice ? 1 : 0));
    if (consumed > shape.rank) return Extents::failed(Fault::index_count);
    Extents result;
    int d = 0, skipped = shape.rank - consumed;
    for (Step const step : {Steps..., Step::ellipsis}) {
      if (step == Step::newaxis) result.push(1);
      if (step == Step::slice) result.push(Extents::is_name(shape.at[d]) ? shape.at[d] : unknown);
      if (step == Step::integer || step == Step::slice) ++d;
      for (; step == Step::ellipsis && skipped > 0; --skipped) result.push(shape.at[d++]);
    }
    return result;
  }
};

}  // namespace tenet::detail::rules

namespace tenet::detail {

template <class... Shapes> struct InferBroadcast : Infer<rules::Broadcast, Shapes...> {};
// Code that ignores shapes should not pay for the rules.
template <class... Shapes>
  requires((static_rank<Shapes> <= 0) && ...)
struct InferBroadcast<Shapes...> : Known<std::conditional_t<(is_ranked<Shapes> && ...), Shape<>, AnyShape>> {};

/// The numbers of dims given as template arguments to an operation with this rule.
template <class Rule, class Sh, auto... Dims> Sizes dim_numbers(Static<Dims...> given) {
  using Pool = decltype(ExtentPool<>{} + Sh{} + given);
  constexpr Extents dims = Rule::resolve(Pool::read(Sh{}), Pool::read(Static<Dims...>{}));
  Sizes numbers;
  for (int i = 0; i < dims.rank; ++i) numbers.push_back(dims.at[i]);
  return numbers;
}

/// The outcome of a rule for dims given either way: run-time dims leave `Otherwise`.
template <class Rule, class Sh, class Dims, class Otherwise = AnyShape> struct InferDims : Known<Otherwise> {};
template <class Rule, class Sh, auto... Dims, class Otherwise>
struct InferDims<Rule, Sh, Static<Dims...>, Otherwise> : Infer<Rule, Sh, Static<Dims...>> {};

}  // namespace tenet::detail
