// The derivatives of the collectives. What is differentiated is the sum of all processes' losses.
#pragma once
#include "../autograd/tape.hpp"
#include "collectives.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// How a product, a minimum or a maximum over the processes changes with this one's x. Ties share the slope.
template <class T> T own_slope(World const& world, T const& x, ReduceOp op) {
  if constexpr (!T::is_complex()) {
    if (op != ReduceOp::product) {
      T const is_extreme = (x == all_reduce(world, x, op)).template to<T::dtype()>();
      return is_extreme / all_reduce(world, is_extreme);
    }
  }
  auto const is_zero = (x == 0).template to<i32>().eval();
  T const factor = where(x == 0, 1, x);
  auto const other_zeros = all_reduce(world, is_zero) - is_zero;
  return where(other_zeros > 0, 0, all_reduce(world, factor, op) / factor);
}

/// `joined(grad)` gives the gradient of the whole result, to which all processes have added.
void derive_reduction(auto& tape, auto const& x, World const& world, ReduceOp op, auto const& joined) {
  if (op == ReduceOp::sum || op == ReduceOp::avg)
    tape.flow(x,
              [=, count = op == ReduceOp::avg ? world.size() : 1](auto const& grad) { return joined(grad) / count; });
  else
    tape.flow(
        x,
        [=](auto const& grad, auto const& own) {
          auto const total = joined(grad);
          return total * own_slope(world, own, op);
        },
        x);
}

void derive(AllReduce const& op, auto& tape, auto const& x) {
  derive_reduction(tape, x, op.world, op.op, [world = op.world](auto const& grad) { return all_reduce(world, grad); });
}

void derive(ReduceScatter const& op, auto& tape, auto const& x) {
  derive_reduction(tape, x, op.world, op.op, [world = op.world](auto const& grad) { return all_gather(world, grad); });
}

template <OneOf<AllReduce, ReduceScatter> Op, class T> T formula(Op const& op, auto const& /*y*/, T const& x) {
  if (op.op == ReduceOp::sum || op.op == ReduceOp::avg) return as_linear(op, x);
  Op adding = op;
  adding.op = ReduceOp::sum;
  if (op.op == ReduceOp::product && depth_of(x) > 1)
    fail<GradError>(Op::name,
                    {"a product over processes has only first derivatives; gather its factors, and use prod()"});
  return as_linear(adding, T{x * own_slope(op.world, plain(x), op.op)});
}

void derive(AllGather const& op, auto& tape, auto const& x) {
  ReduceScatter const back{{}, op.world, ReduceOp::sum, x.dim() == 0 ? 1 : x.size(0)};
  tape.flow(x, [back, sizes = x.sizes()](auto const& grad) { return back(grad).reshape(sizes); });
}

}  // namespace tenet::detail::inline TENET_TARGET
