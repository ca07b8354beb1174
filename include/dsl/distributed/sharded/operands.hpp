// Operations on several operands, of which some are Sharded. Those that are whole are narrowed to fit.
#pragma once
#include "../../ops/create/philox.hpp"
#include "../../ops/index/gather_scatter.hpp"
#include "cut.hpp"

namespace tenet::detail {

/// Where the dims of a factor of `matmul` go, in a result with so many batch dims and this rank.
inline Sizes factor_places(int64_t rank, bool is_left, int64_t batch_dims, int64_t result_rank) {
  if (rank < 2) return Sizes(rank, Cut::summed);
  Sizes places(rank - 2, 0);
  std::iota(places.begin(), places.end(), batch_dims - places.ssize());
  return joined(places, is_left ? Sizes{batch_dims, Cut::summed} : Sizes{Cut::summed, result_rank - 1});
}

inline namespace TENET_TARGET {

template <class... Args> int64_t broadcast_rank(std::string_view operation, Args const&... args) {
  Sizes sizes;
  ((sizes = broadcast(operation, sizes, sizes_if_any(args))), ...);
  return sizes.ssize();
}

template <class Op, class... Args> auto map_shards(Op const& op, Args const&... args) {
  int64_t const rank = broadcast_rank(Op::name, args...);
  Cut const cut = common_cut(Op::name, aligned(args, rank)...);
  return as_sharded(op(part_of(Op::name, aligned(args, rank), cut)...), cut);
}

template <class Op, class Target, class Value> auto store_shards(Op const& op, Target const& target, Value&& value) {
  int64_t const rank = broadcast_rank(Op::name, target, value);
  Cut const cut = common_cut(Op::name, aligned(target, rank), aligned(value, rank));
  if constexpr (is_sharded<Bare<Value>>) {
    bool is_whole = true;
    if constexpr (is_sharded<Target>) is_whole = cut_of(target).is_whole();
    if (is_whole && !cut.is_whole()) refuse_gather(Op::name, value);
  }
  auto part = part_of(Op::name, aligned(used_up(TENET_FORWARD(value)), rank), cut);
  return op(local_of(target), std::move(part));
}

template <class Op, class A, class B> bool compare_shards(Op const& op, A const& a, B const& b) {
  if (Op::name == "equal" && a.sizes() != b.sizes()) return false;
  int64_t const rank = broadcast_rank(Op::name, a, b);
  Cut const cut = common_cut(Op::name, aligned(a, rank), aligned(b, rank));
  auto const holds = [&] {
    return op(part_of(Op::name, aligned(a, rank), cut), part_of(Op::name, aligned(b, rank), cut));
  };
  if (cut.is_whole()) return holds();
  return group_of(cut.world).first_where(!on_each_part(Op::name, cut, holds)) == cut.world.size();
}

template <class Op, class A, class B> auto multiply_shards(Op const& op, A const& a, B const& b) {
  if (a.dim() > 0 && b.dim() > 0 && a.size(-1) != b.size(b.dim() > 1 ? -2 : -1))
    fail<ShapeError>(Op::name, {"the shapes ", a.sizes(), " and ", b.sizes(), " cannot be multiplied"});
  int64_t const batch_dims = larger(larger(a.dim(), b.dim()) - 2, 0);
  int64_t const rank = batch_dims + (a.dim() > 1 ? 1 : 0) + (b.dim() > 1 ? 1 : 0);
  Placed const left{a, factor_places(a.dim(), true, batch_dims, rank)};
  Placed const right{b, factor_places(b.dim(), false, batch_dims, rank)};
  Cut const cut = common_cut(Op::name, left, right);
  auto rows = part_of(Op::name, left, cut);
  auto const columns = part_of(Op::name, right, cut);
  using Result = decltype(op(rows, columns));
  if constexpr (!PoisonKind<Result>) {
    if (cut.dim == Cut::summed) {
      auto const own = on_each_part(
          Op::name, cut, [&] { return op(widened_to<compute_dtype>(rows), widened_to<compute_dtype>(columns)); });
      return as_sharded(rounded_to<Result>(all_reduce(cut.world, own), [&] { return rows; }), {cut.world});
    }
  }
  return as_sharded(op(rows, columns), cut);
}

/// Only the rows of x may be cut.
template <class Op, class X, class Weight, class Bias>
auto linear_shards(Op const& op, X const& x, Weight const& weight, Bias const& bias) {
  auto const rows = in_place_but(x, larger(x.dim() - 1, 0), Cut::gathered);
  Placed const columns{weight, Sizes(weight.dim(), Cut::gathered)};
  auto offsets = aligned(bias, x.dim() + weight.dim() - 2);
  if (weight.dim() == 2 && !offsets.places.empty()) offsets.places[offsets.places.ssize() - 1] = Cut::gathered;
  Cut const cut = common_cut(Op::name, rows, columns, offsets);
  return as_sharded(op(part_of(Op::name, rows, cut), local_of(weight), part_of(Op::name, offsets, cut)), cut);
}

template <class Op, class X, class Indices, class Source>
auto index_add_shards(Op const& op, X const& x, int64_t given_dim, Indices const& index, Source const& source) {
  int64_t const dim = wrap_dim(Op::name, given_dim, x.dim());
  auto const target = in_place_but(x, dim, Cut::gathered);
  auto const slots = in_place_but(index, 0, Cut::summed);
  auto const terms = in_place_but(source, dim, Cut::summed);
  Cut const cut = common_cut(Op::name, target, slots, terms);
  auto own_target = part_of(Op::name, target, cut);
  auto const own_slots = part_of(Op::name, slots, cut);
  auto const own_terms = part_of(Op::name, terms, cut);
  using Result = decltype(op(own_target, dim, own_slots, own_terms));
  if constexpr (!PoisonKind<Result>) {
    if (cut.dim == Cut::summed) {
      auto const start = widened_to<compute_dtype>(own_target);
      auto const own = on_each_part(
          Op::name, cut, [&] { return op(zeros_like(start), dim, own_slots, widened_to<compute_dtype>(own_terms)); });
      return as_sharded(rounded_to<Result>(start + all_reduce(cut.world, own), [&] { return own_target; }),
                        {cut.world});
    }
  }
  return as_sharded(op(own_target, dim, own_slots, own_terms), cut);
}

template <class Op, class X, class Indices>
auto index_select_shards(Op const& op, X const& x, int64_t given_dim, Indices const& index) {
  int64_t const dim = wrap_dim(Op::name, given_dim, x.dim());
  auto const table = in_place_but(x, dim, Cut::gathered);
  auto const picks = in_place_but(index, 0, dim);
  Cut const cut = common_cut(Op::name, table, picks);
  auto const select = [&] { return op(part_of(Op::name, table, cut), dim, part_of(Op::name, picks, cut)); };
  return as_sharded(cut.dim == dim ? on_each_part(Op::name, cut, select) : select(), cut);
}

template <class Op, class List> auto cat_shards(Op const& op, List const& parts, Sizes const& dims) {
  auto const placed = [&](auto const& part) {
    return in_place_but(part, wrap_dim(Op::name, dims[0], part.dim()), Cut::gathered);
  };
  if constexpr (std::ranges::range<List>)
    if (parts.empty()) fail<ValueError>(Op::name, {"there are no tensors to join"});
  CommonCut common{Op::name};
  for_each_item(parts, [&](auto const& part) { common.add(placed(part)); });
  Cut const& cut = common.get();
  return as_sharded(
      op(transformed(parts, [&](auto const& part) { return part_of(Op::name, placed(part), cut); }), dims), cut);
}

/// Any other op takes only operands that are whole. A random result is that of process 0, so that it is whole too.
template <class Op, class... Args> auto on_whole(Op const& op, Args const&... args) {
  CommonCut common{Op::name};
  auto const add = [&]<class X>(X const& item) {
    common.add(Placed{item, Sizes(sizes_if_any(item).ssize(), Cut::gathered)});
  };
  auto const add_each = [&]<class X>(X const& argument) {
    if constexpr (TensorList<X>) for_each_item(argument, add);
    else add(argument);
  };
  (add_each(args), ...);
  auto const result = op(local_of(args)...);
  if constexpr (requires { op.generator; } || (std::is_same_v<Args, Generator*> || ...))
    return as_sharded(tenet::broadcast(common.get().world, result, 0), common.get());
  else return as_sharded(result, common.get());
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail
