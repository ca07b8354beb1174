// Code for one item, run on many: an item to a lane.
#pragma once
#include "../expr/transfer.hpp"
#include "../expr/user_function.hpp"
#include "fixed.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

/// The shape of many items, as the first extent and the shape of one.
template <class Sh> struct Batched : std::false_type {};
template <auto First, auto... E> struct Batched<Shape<First, E...>> : std::bool_constant<FixedParameters<f32, E...>> {
  using Count = Shape<First>;
  using Item = Shape<E...>;
};

template <class X>
concept Batch = TypedKind<X> && Batched<shape_of<X>>::value && !is_complex(X::dtype());

struct SameCount {
  template <class... Rest> static constexpr Extents apply(Extents first, Rest const&... rest) {
    Fault fault = Fault::none;
    ((fault = fault != Fault::none ? fault : rules::align(first.at[0], rest.at[0], Fault::vmap_counts)), ...);
    return fault == Fault::none ? first : Extents::failed(fault);
  }
};

template <auto First, auto... E> Shape<First, E...> batch_of(Shape<First>, Shape<E...>);

/// What a function gives, as a list: a value, or a tuple or a result of tenet's that holds several.
template <class R> struct Results {
  static constexpr bool are_small = SmallKind<R>;
  using List = Types<R>;
  TENET_INLINE static constexpr void visit(R const& result, auto const& f) { f(result); }
  static auto gathered(auto tensor) { return tensor; }
};
template <template <class...> class Holder, class... R> struct Results<Holder<R...>> {
  static constexpr std::size_t count = sizeof...(R);
  static constexpr bool is_tuple = requires { std::tuple_size<Holder<R...>>::value; };
  static constexpr bool are_small = (SmallKind<R> && ...) && (is_tuple ? count > 0 : count == 2 || count == 3);
  using List = Types<Bare<R>...>;
  TENET_INLINE static constexpr void visit(Holder<R...> const& result, auto const& f) {
    if constexpr (is_tuple) {
      std::apply(f, result);
    } else if constexpr (count == 2) {
      auto const& [first, second] = result;
      f(first, second);
    } else {
      auto const& [first, second, third] = result;
      f(first, second, third);
    }
  }
  template <class... T> static auto gathered(T... tensors) { return Holder<T...>{std::move(tensors)...}; }
};

/// N items from contiguous memory, of which the first `count` exist.
template <class Item, int N>
TENET_INLINE constexpr Item loaded(void const* all, int64_t first, [[maybe_unused]] int count) {
  constexpr int each = count_of<shape_of<Item>>;
  auto const* const from = static_cast<element_t<Item::dtype()> const*>(all) + first * each;
  Item item{base::Unset{}};
  if constexpr (N == 1) repeat<each>([&](int i) TENET_INLINE_LAMBDA { Access::element(item, i) = from[i]; });
  else load_items<each>(&Access::element(item, 0), from, count, Mask<N>{});
  return item;
}

template <int N, class Item>
TENET_INLINE constexpr void stored(Item const& item, void* all, int64_t first, [[maybe_unused]] int count) {
  constexpr int each = count_of<shape_of<Item>>;
  using V = LanesOf<real_t<Item::dtype()>, N>;
  auto* const to = static_cast<element_t<Item::dtype()>*>(all) + first * each;
  if constexpr (N == 1) {
    repeat<each>([&](int i) TENET_INLINE_LAMBDA { to[i] = Access::element(item, i); });
  } else {
    SmallOf<Item::dtype(), V, shape_of<Item>> const& in_lanes = item;
    store_items<each>(&Access::element(in_lanes, 0), to, count, Mask<N>{});
  }
}

/// Calls f on the N items of one block.
template <Backend B, int N, class F, std::size_t Outputs, class... Item> struct ItemBlocks {
  F f;
  int64_t items;
  void const* inputs[sizeof...(Item)];
  void* outputs[Outputs];

  TENET_ON_CALLERS_SIDE
  [[gnu::flatten]] TENET_HD void operator()(int64_t block) const { run(block * N, std::index_sequence_for<Item...>{}); }

  TENET_ON_CALLERS_SIDE
  template <std::size_t... At>
  TENET_HD TENET_INLINE void run(int64_t first, std::index_sequence<At...> /*inputs*/) const {
    auto const count = static_cast<int>(smaller(N, items - first));
    auto const results = call_on<B>(f, loaded<Item, N>(inputs[At], first, count)...);
    Results<Bare<decltype(results)>>::visit(results, [&](auto const&... result) TENET_INLINE_LAMBDA {
      void* const* to = outputs;
      (stored<N>(result, *to++, first, count), ...);
    });
  }
};

template <class F, class First, class... Rest> struct Vmap {
  static constexpr Backend B = First::backend();
  // Masks and narrow integers would ask for more lanes than a float has.
  static constexpr int lanes =
      Kernels<B>::lanes_for(widest_of<Load<f32>, Load<First::dtype()>, Load<Rest::dtype()>...>());

  template <class X> using ItemOf = SmallOf<X::dtype(), Mask<lanes>, typename Batched<shape_of<X>>::Item>;
  using Result =
      Bare<decltype(std::declval<F const&>()(std::declval<ItemOf<First>>(), std::declval<ItemOf<Rest>>()...))>;
  using Count = Infer<SameCount, typename Batched<shape_of<First>>::Count, typename Batched<shape_of<Rest>>::Count...>;

  static constexpr Fault fault = ((Rest::backend() != B) || ...) ? Fault::backends
                                 : Results<Result>::are_small    ? Count::fault
                                                                 : Fault::vmap_result;

  template <class... R> static auto run(Types<R...> /*results*/, F const& f, Handle const& first, auto const&... rest) {
    int64_t const items = first->sizes[0];
    for (Layout const* const other : std::initializer_list<Layout const*>{&*rest...}) {
      check_same_device("vmap", *first, *other);
      if (other->sizes[0] != items)
        fail<ShapeError>("vmap", {"one argument has ", items, " items, and another ", other->sizes[0]});
    }
    return [&](auto const&... results) {
      ItemBlocks<B, lanes, F, sizeof...(R), ItemOf<First>, ItemOf<Rest>...> const blocks{
          f, items, {first->data, rest->data...}, {results->data...}};
      // What f costs is not known, so it is taken to be a few passes over its arguments and results.
      constexpr int64_t work = 4 * (bytes_of<Result> + bytes_of<ItemOf<First>> + (0 + ... + bytes_of<ItemOf<Rest>>));
      Kernels<B>::for_each(ceil_div(items, lanes), blocks, {results...}, {first, rest...}, work);
      return Results<Result>::gathered(
          Access::adopt<Tensor<R::dtype(), B, decltype(batch_of(typename Count::type{}, shape_of<R>{}))>>(results)...);
    }(Kernels<B>::allocate(R::dtype(), joined({items}, R::sizes()), first->device)...);
  }
};

template <class List> inline constexpr bool has_poison = false;
template <class... R> inline constexpr bool has_poison<Types<R...>> = (PoisonKind<R> || ...);

}  // namespace tenet::detail::inline TENET_TARGET::fixed

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Calls f on the items along the first dim of each tensor, many at once, and stacks what it gives.
template <class F, detail::TensorArg First, detail::TensorArg... Rest>
[[nodiscard]] auto vmap(F const& f, First const& first, Rest const&... rest) {
  using namespace detail;
  if constexpr (!(fixed::Batch<First> && ... && fixed::Batch<Rest>)) {
    refuse<KindsOf<First, Rest...>::poisoned ? Fault::none : Fault::vmap_argument, First, Rest...>();
    return Dependent<F, Poison>{};
  } else {
    using Call = fixed::Vmap<F, First, Rest...>;
    using List = typename fixed::Results<typename Call::Result>::List;
    if constexpr (Call::fault == Fault::none) {
      return Call::run(List{}, f, detail::contiguous<Call::B>(Access::handle(first)),
                       detail::contiguous<Call::B>(Access::handle(rest))...);
    } else {
      refuse<fixed::has_poison<List> ? Fault::none : Call::fault, typename Call::Result, First, Rest...>();
      return Dependent<F, Poison>{};
    }
  }
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
