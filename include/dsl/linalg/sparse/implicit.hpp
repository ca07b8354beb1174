// Derivatives of the solution of linear equations, by one more solve and never through the steps that found it.
#pragma once
#include "../../autograd/tape.hpp"
#include "../tensor/stacks.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The solution moves as the inverse does with `residual(x)`, which is b less the matrix times x. If that carries no
/// derivatives, neither does the result.
template <class T, class Residual, class Solve, class Transposed>
auto as_solution(T const& x, [[maybe_unused]] Residual const& residual, [[maybe_unused]] Solve const& solve,
                 [[maybe_unused]] Transposed const& transposed) {
  using Missed = decltype(residual(x));
  if constexpr (JetKind<Missed>) {
    return with_derivatives_of(x, residual, solve, transposed);
  } else if constexpr (RecordedKind<Missed>) {
    auto const conjugate = [](T const& z) { return z.is_complex() ? T{conj(z)} : z; };
    return custom_function(
        [&](auto const& /*missed*/) { return x.clone(); },
        [=](T const& grad, auto const& /*missed*/) { return conjugate(transposed(conjugate(grad))); }, residual(x));
  } else {
    return x;
  }
}

template <class Base> NodePointer graph_node_of(Variable<Base> const& x) { return Access::inside(x)->current_node(); }

/// The transpose of a linear function, which is its gradient.
template <class F, class T>
T transposed_by_backward(std::string_view operation, [[maybe_unused]] F const& f, [[maybe_unused]] T const& y) {
  if constexpr (std::is_invocable_v<F const&, Variable<T> const&>) {
    Recording const recording{true};
    NodePointer const start = std::make_shared<GraphNode>(&accumulate_gradient<T::dtype(), T::backend()>, Flows{});
    NodePointer const end =
        graph_node_of(f(Access::adopt<Variable<T>>(make_state(Access::handle(zeros_like(y)), start))).eval());
    BackwardPass pass;
    if (end) pass.send(end, Access::handle(y));
    pass.run(false, start.get());
    Handle const found = pass.total_for(start);
    if (found) return Access::adopt<T>(found);
  }
  fail<GradError>(operation, {"the gradient needs the transpose of the function, so that must take its argument as "
                              "`auto`, and not detach it"});
}

}  // namespace tenet::detail::inline TENET_TARGET
