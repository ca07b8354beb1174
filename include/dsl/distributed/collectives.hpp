// Operations that every process of a World calls together, each with its own tensor.
#pragma once
#include "../tensor/tensor.hpp"
#include "messages.hpp"
#include "world.hpp"

namespace tenet::detail {

inline void check_rank(std::string_view operation, Group const& group, int rank) {
  if (rank < 0 || rank >= group.size)
    fail<ValueError>(operation, {"there is no process ", rank, "; they run from 0 to ", group.size - 1});
}

inline void check_combinable(std::string_view operation, ScalarType dtype, ReduceOp op) {
  if (op == ReduceOp::avg ? category(dtype) < Category::floating : op >= ReduceOp::min && is_complex(dtype))
    fail<DtypeError>(operation, {"there is no ", op, " of ", dtype});
}

/// The shape that a process sends ahead of a tensor.
struct SentShape {
  int64_t rank = 1, extents[max_rank]{};

  SentShape() = default;
  explicit SentShape(Sizes const& own) : rank{own.ssize()} { std::ranges::copy(own, extents); }
  [[nodiscard]] Sizes sizes() const { return std::span{extents, to_size(rank)}; }
};

inline namespace TENET_TARGET {

// MPI sees host memory only; for a device's tensors that is pinned.
template <Backend B> Handle outgoing(Handle const& x) { return transferred<B, CPU>(contiguous<B>(x), CPU, false); }
template <Backend B> Handle incoming(ScalarType dtype, Sizes const& sizes) {
  if constexpr (is_host<B>) return Kernels<B>::allocate(dtype, sizes, CPU);
  else return Kernels<B>::allocate_pinned(dtype, sizes);
}

/// Has `send(combiner, own, result)` combine x in its compute dtype into a result of these sizes.
template <Backend B, class Send>
Handle reduced_by(Group const& group, Handle const& x, ReduceOp op, Sizes const& sizes, Send const& send) {
  ScalarType const dtype = compute_dtype(x->dtype);
  Handle const result = incoming<B>(dtype, sizes);
  send(Combiner{dtype, op}, *outgoing<B>(converted<B>(x, dtype)), *result);
  auto const divide = [&]<class T>(T count) {
    for (T& part : std::span{result->as<T>(), to_size(byte_count(*result)) / sizeof(T)}) part /= count;
  };
  if (op == ReduceOp::avg && real_dtype(dtype) == f32) divide(static_cast<float>(group.size));
  if (op == ReduceOp::avg && real_dtype(dtype) == f64) divide(static_cast<double>(group.size));
  return converted<B>(on_device<B>(result, x->device), x->dtype);
}

struct AllReduce : Rearrangement<AllReduce> {
  static constexpr std::string_view name = "all_reduce";
  static constexpr Linearity linearity = Linearity::none;
  template <class X> using Shaped = Known<shape_of<X>>;
  World world;
  ReduceOp op;

  template <Backend B> Handle run(Handle const& x) const {
    Group const& group = group_of(world);
    agree(group, Claim::about(text({name, '(', op, ')'}), x->dtype, x->sizes));
    check_combinable(name, x->dtype, op);
    return reduced_by<B>(group, x, op, x->sizes, [&](Combiner const& by, Layout const& own, Layout const& result) {
      by.all_reduce(group, own, result);
    });
  }
};

struct ReduceScatter : Rearrangement<ReduceScatter> {
  static constexpr std::string_view name = "reduce_scatter";
  static constexpr Linearity linearity = Linearity::none;
  World world;
  ReduceOp op;
  std::optional<int64_t> own_rows{};  // if the parts are not the even ones

  template <Backend B> Handle run(Handle const& x) const {
    Group const& group = group_of(world);
    agree(group, Claim::about(text({name, '(', op, own_rows ? ", uneven)" : ")"}), x->dtype, x->sizes));
    check_combinable(name, x->dtype, op);
    if (x->rank() == 0) fail<ShapeError>(name, {"a 0-d tensor has no rows to share out"});
    Bounds const bounds = own_rows ? bounds_from(group, *own_rows) : even_bounds(x->sizes[0], group.size);
    int64_t const rows = bounds[to_size(group.rank + 1)] - bounds[to_size(group.rank)];
    return reduced_by<B>(group, x, op, replaced(x->sizes, 0, rows),
                         [&](Combiner const& by, Layout const& own, Layout const& result) {
                           by.reduce_scatter(group, own, result, bounds);
                         });
  }
};

struct AllGather : Rearrangement<AllGather> {
  static constexpr std::string_view name = "all_gather";
  World world;

  template <Backend B> Handle run(Handle const& x) const {
    Group const& group = group_of(world);
    agree(group, Claim::about(std::string{name}, x->dtype, x->sizes, 0));
    Handle const own = restride::at_least_1d(is_host<B> ? x : outgoing<B>(x));
    Bounds const bounds = bounds_from(group, own->sizes[0]);
    Handle const whole = incoming<B>(x->dtype, replaced(own->sizes, 0, bounds.back()));
    Kernels<host_of<B>>::copy(restride::narrow(whole, 0, bounds[to_size(group.rank)], own->sizes[0]), own);
    gather_rows(group, *whole, bounds);
    return on_device<B>(whole, x->device);
  }
};

struct Broadcast : Rearrangement<Broadcast> {
  static constexpr std::string_view name = "broadcast";
  static constexpr int differentiable_results = 0;
  World world;
  int root;

  template <Backend B> Handle run(Handle const& x) const {
    Group const& group = group_of(world);
    agree(group, {text({name, " from ", root}), text({x->dtype})});
    check_rank(name, group, root);
    SentShape shape{x->sizes};
    broadcast_bytes(group, reinterpret_cast<std::byte*>(&shape), sizeof shape, root);
    Handle const result = group.rank != root ? incoming<B>(x->dtype, shape.sizes())
                          : is_host<B>       ? clone<B>(x)
                                             : outgoing<B>(x);
    broadcast_bytes(group, result->data, byte_count(*result), root);
    return on_device<B>(result, x->device);
  }
};

struct SendReceive : Rearrangement<SendReceive> {
  static constexpr std::string_view name = "send_receive";
  static constexpr int differentiable_results = 0;
  World world;
  std::optional<int> to, from;

  template <Backend B> Handle run(Handle const& x) const {
    Group const& group = group_of(world);
    agree(group, {std::string{name}, text({x->dtype})});
    check_partners(group);
    int const target = to.value_or(MPI_PROC_NULL), source = from.value_or(MPI_PROC_NULL);
    SentShape const sent{x->sizes};
    SentShape shape;
    exchange_bytes(group, &sent, sizeof sent, target, &shape, sizeof shape, source);
    Handle const own = outgoing<B>(x), result = incoming<B>(x->dtype, shape.sizes());
    exchange_bytes(group, own->data, byte_count(*own), target, result->data, byte_count(*result), source);
    return on_device<B>(result, x->device);
  }

 private:
  /// Each process looks at the partners of all, so that all throw.
  void check_partners(Group const& group) const {
    constexpr int nobody = std::numeric_limits<int>::min();
    std::array const own{to.value_or(nobody), from.value_or(nobody)};
    std::vector<std::array<int, 2>> partners(to_size(group.size));
    MPI_Allgather(own.data(), 2, MPI_INT, partners.data(), 2, MPI_INT, group.communicator);
    for (int rank = 0; rank < group.size; ++rank)
      for (bool const sends : {true, false}) {
        int const partner = partners[to_size(rank)][sends ? 0 : 1];
        if (partner == nobody) continue;
        check_rank(name, group, partner);
        if (partners[to_size(partner)][sends ? 1 : 0] != rank)
          fail<ValueError>(name, {"process ", rank, sends ? " sends to " : " receives from ", partner,
                                  ", which does not ", sends ? "receive from it" : "send to it"});
      }
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The tensors of all processes combined, element by element, into a new one.
template <TensorLike X> [[nodiscard]] auto all_reduce(World const& world, X const& x, ReduceOp op = ReduceOp::sum) {
  return detail::dispatch(detail::AllReduce{{}, world, op}, x);
}

/// This process's rows of what `all_reduce` would give, cut as `shard` cuts.
template <TensorLike X> [[nodiscard]] auto reduce_scatter(World const& world, X const& x, ReduceOp op = ReduceOp::sum) {
  return detail::dispatch(detail::ReduceScatter{{}, world, op}, x);
}

/// The tensors of all processes joined along the first dim, in which alone they may differ; 0-d ones give a vector.
template <TensorLike X> [[nodiscard]] auto all_gather(World const& world, X const& x) {
  return detail::dispatch(detail::AllGather{{}, world}, x);
}

/// A copy of the root's tensor, whatever the shape of this one.
template <TensorLike X> [[nodiscard]] auto broadcast(World const& world, X const& x, int root) {
  return detail::dispatch(detail::Broadcast{{}, world, root}, detail::detached(x));
}

/// Sends x to one process and gives what another sent, or an empty tensor if `from` is `std::nullopt`.
template <TensorLike X>
[[nodiscard]] auto send_receive(World const& world, X const& x, std::optional<int> to, std::optional<int> from) {
  return detail::dispatch(detail::SendReceive{{}, world, to, from}, detail::detached(x));
}

TENET_USES_UP(all_reduce)
TENET_USES_UP(reduce_scatter)
TENET_USES_UP(all_gather)
TENET_USES_UP(broadcast)
TENET_USES_UP(send_receive)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
