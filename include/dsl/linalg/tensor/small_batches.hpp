// Many matrices of up to four rows, one to a lane.
#pragma once
#include "../../fixed/fixed_call.hpp"
#include "../../fixed/vmap.hpp"
#include "../fixed/cofactors.hpp"
#include "../fixed/spectra.hpp"
#include "stacks.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Gives the fields of a result as a tuple.
template <class Op> struct OnItems {
  Op op;
  TENET_LANE auto operator()(auto const&... items) const {
    auto const result = dispatch(op, items...);
    if constexpr (Op::differentiable_results == 1) {
      return std::tuple{result};
    } else if constexpr (Op::differentiable_results == 2) {
      auto const& [first, second] = result;
      return std::tuple{first, second};
    } else {
      auto const& [first, second, third] = result;
      return std::tuple{first, second, third};
    }
  }
};

/// Gives 1 for a matrix that may be singular but for rounding, and otherwise 0.
struct Doubt {
  static constexpr int differentiable_results = 1;
};
template <> struct OnItems<Doubt> {
  Doubt op;
  template <class A> TENET_LANE auto operator()(A const& a) const {
    auto const is_sound = abs(dispatch(Determinant{}, a)) > prod(sum<1>(abs(a))) * (64 * epsilon_of<A::dtype()>);
    return std::tuple{(~is_sound).template to<A::dtype()>()};
  }
};

template <class Op, ScalarType S, Backend B>
using SmallResults = std::optional<std::array<Tensor<S, B>, std::size_t{Op::differentiable_results}>>;

/// The results of an op for a batch of small, real, square matrices, and perhaps a vector for each. There are none for
/// any other operands, nor if a result is not finite: LAPACK then finds out which matrix is at fault.
template <int N = 2, class Op, ScalarType S, Backend B, class... Vectors>
SmallResults<Op, S, B> by_lanes([[maybe_unused]] Op const& op, [[maybe_unused]] Tensor<S, B> const& a,
                                [[maybe_unused]] Vectors const&... b) {
  if constexpr (N > 4 || is_complex(S)) {
    return std::nullopt;
  } else {
    if (a.dim() < 3 || a.size(-1) != a.size(-2) || a.numel() < 8 * a.size(-1) * a.size(-1)) return std::nullopt;
    if (a.size(-1) != N) return by_lanes<N + 1>(op, a, b...);
    auto const results = std::apply([](auto const&... each) { return std::array{Tensor<S, B>{each}...}; },
                                    vmap(OnItems<Op>{op}, Tensor<S, B, Shape<dyn, N, N>>{a.reshape({-1, N, N})},
                                         Tensor<S, B, Shape<dyn, N>>{b.reshape({-1, N})}...));
    for (Tensor<S, B> const& each : results)
      if (!std::isfinite(sum(each).item())) return std::nullopt;
    return transformed(results, [batch = part(a.sizes(), 0, a.dim() - 2)](Tensor<S, B> const& each) {
      return each.reshape(joined(batch, part(each.sizes(), 1, each.dim())));
    });
  }
}

}  // namespace tenet::detail::inline TENET_TARGET
