// Views of a Sharded, and other operations along dims that are not cut. None of them sends anything.
#pragma once
#include "cut.hpp"

namespace tenet::detail {

/// The cut of a tensor that is reshaped, if each process's elements are still some rows along one dim.
inline std::optional<Cut> regrouped(Cut const& cut, Sizes const& from, Sizes const& to) {
  if (cut.is_whole() || product(to) == 0) return Cut{cut.world};
  int64_t dim = to.ssize() - 1;
  while (dim >= 0 && product(to, 0, dim) != product(from, 0, cut.dim)) --dim;
  if (dim < 0) return std::nullopt;
  int64_t const old_row = product(from, cut.dim + 1, from.ssize()), new_row = product(to, dim + 1, to.ssize());
  Bounds bounds = *cut.bounds;
  for (int64_t& bound : bounds) {
    if (bound * old_row % new_row != 0) return std::nullopt;
    bound = bound * old_row / new_row;
  }
  return Cut::at(cut.world, dim, std::move(bounds));
}

/// What is left of a cut dim after `length` rows from `start` on are taken: the new cut, and this process's rows.
inline std::pair<Cut, Slice> sliced_cut(Cut const& cut, int64_t start, int64_t length, int64_t step = 1) {
  if (start < 0) start = larger(start + cut.length(), 0);
  Bounds bounds = *cut.bounds;
  for (int64_t& bound : bounds) bound = bound <= start ? 0 : smaller((bound - start - 1) / step + 1, length);
  Cut const result = Cut::at(cut.world, cut.dim, std::move(bounds));
  if (result.count() == 0) return {result, {0, 0}};
  int64_t const first = start + result.first() * step - cut.first();
  return {result, {first, first + (result.count() - 1) * step + 1, step}};
}

/// Which subscript meets a dim, if one does, and where that dim is afterwards.
inline std::pair<std::size_t, int64_t> subscript_at(int64_t dim, int64_t rank, std::span<Index const> subscripts) {
  using enum Subscript::Kind;
  for (Subscript const& subscript : subscripts) rank -= dims_consumed(subscript);
  int64_t source = 0, shift = 0;
  for (std::size_t place = 0; place < subscripts.size(); ++place) {
    Subscript::Kind const kind = subscripts[place].kind;
    source += kind == ellipsis ? rank : dims_consumed(subscripts[place]);
    if (source > dim) return {kind == ellipsis ? subscripts.size() : place, dim + shift};
    shift += kind == newaxis ? 1 : kind == integer ? -1 : 0;
  }
  return {subscripts.size(), dim + shift};
}

inline namespace TENET_TARGET {

/// The sizes that a view of a tensor of these sizes has, or its error. The tensor is one byte, expanded.
template <class Base, class Op, class... Args> Sizes view_sizes(Op const& op, Sizes const& sizes, Args const&... args) {
  return op(Dependent<Op, Tensor<u8, CPU, Shape<>>>{}.expand(sizes), at_run_time<Op, Base>(args)...).sizes();
}

/// For views that move dims about, whatever their sizes.
template <class Op, class Base, class... Args>
auto reorder_shards(Op const& op, Sharded<Base> const& x, Args const&... args) {
  Cut const& cut = cut_of(x);
  Sizes marked(x.dim(), 1);
  if (!cut.is_whole()) marked[cut.dim] = 2;
  marked = view_sizes<Base>(op, marked, args...);
  return as_sharded(op(x.to_local(), args...), cut.moved_to(std::ranges::find(marked, 2) - marked.begin()));
}

/// For views that keep the elements in their order.
template <class Op, class Base, class... Args>
auto reshape_shards(Op const& op, Sharded<Base> const& x, Args const&... args) {
  Sizes const sizes = view_sizes<Base>(op, x.sizes(), args...);
  std::optional<Cut> const cut = regrouped(cut_of(x), x.sizes(), sizes);
  if (!cut) refuse_gather(Op::name, x);
  if constexpr (Op::name == "view") return as_sharded(x.to_local().view(cut->own_sizes(sizes)), *cut);
  else return as_sharded(x.to_local().reshape(cut->own_sizes(sizes)), *cut);
}

template <class Op, class Base> auto expand_shards(Op const& op, Sharded<Base> const& x, Sizes const& wanted) {
  Sizes const sizes = view_sizes<Base>(op, x.sizes(), wanted);
  Cut const cut = cut_of(x).moved_to(cut_of(x).dim + sizes.ssize() - x.dim());
  if (!cut.is_whole() && sizes[cut.dim] != cut.length()) refuse_gather(Op::name, x);
  return as_sharded(op(x.to_local(), cut.own_sizes(sizes)), cut);
}

template <class Op, class Base>
auto narrow_shards(Op const& op, Sharded<Base> const& x, int64_t dim, int64_t start, int64_t length) {
  view_sizes<Base>(op, x.sizes(), dim, start, length);
  if (wrap_dim(Op::name, dim, x.dim()) != cut_of(x).dim)
    return as_sharded(op(x.to_local(), dim, start, length), cut_of(x));
  auto const [cut, rows] = sliced_cut(cut_of(x), start, length);
  return as_sharded(op(x.to_local(), dim, rows.start.value_or(0), cut.count()), cut);
}

template <class Op, class Base, class... Given>
auto subscript_shards(Op const& op, Sharded<Base> const& x, Given const&... given) {
  Sizes const sizes = view_sizes<Base>(op, x.sizes(), given...);
  Cut cut = cut_of(x);
  if (cut.is_whole()) return as_sharded(op(x.to_local(), given...), cut);
  std::array<Index, sizeof...(Given)> subscripts{Index{given}...};
  auto const [place, dim] = subscript_at(cut.dim, x.dim(), subscripts);
  if (place < subscripts.size()) {
    Slice& slice = subscripts[place].slice;
    if (subscripts[place].kind != Subscript::Kind::slice || slice.step < 0) refuse_gather(Op::name, x);
    std::tie(cut, slice) = sliced_cut(cut, slice.start.value_or(0), sizes[dim], slice.step);
  }
  auto const own = []<class T>([[maybe_unused]] T const& subscript, [[maybe_unused]] Index const& adapted) {
    if constexpr (std::is_same_v<T, Slice>) return adapted.slice;
    else return subscript;
  };
  return as_sharded(
      [&]<std::size_t... At>(std::index_sequence<At...>) {
        return op(x.to_local(), own(given, subscripts[At])...);
      }(std::index_sequence_for<Given...>{}),
      cut.moved_to(dim));
}

/// For an op that works along some dims: a bit for each of the `count` arguments after the tensor that names them.
constexpr unsigned places_of_dims(std::string_view name, std::size_t count) {
  if (is_among(name, {"softmax", "log_softmax", "cumsum", "cumprod", "cummax", "cummin", "logcumsumexp", "flip", "sort",
                      "argsort", "select", "narrow", "unfold"}))
    return 0b1;
  if (is_among(name, {"split", "chunk", "unbind", "diff"})) return 1U << (count - 1);
  return name == "topk" ? 0b10 : name == "diagonal" ? 0b110 : 0;
}

template <class Op, class Base, class... Args>
auto along_shards(Op const& op, Sharded<Base> const& x, Args const&... args) {
  Sizes dims;
  auto const note = [&]<std::size_t At>(std::index_sequence<At>, [[maybe_unused]] auto const& argument) {
    if constexpr (((places_of_dims(Op::name, sizeof...(Args)) >> At) & 1U) != 0)
      for (int64_t const dim : dim_list(at_run_time<Op, Base>(argument)))
        dims.push_back(wrap_dim(Op::name, dim, x.dim()));
  };
  [&]<std::size_t... At>(std::index_sequence<At...>) {
    (note(std::index_sequence<At>{}, args), ...);
  }(std::index_sequence_for<Args...>{});
  Cut const& cut = cut_of(x);
  if (std::ranges::count(dims, cut.dim) > 0) refuse_gather(Op::name, x);
  return as_sharded(op(x.to_local(), args...),
                    is_among(Op::name, {"select", "unbind", "diagonal"}) ? cut.without(dims) : cut);
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail
