#pragma once
#include "../dsl/expr/kernels.hpp"
#include "../dsl/expr/leaves.hpp"
#include "../dsl/expr/nodes.hpp"
#include "../dsl/storage/restride.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// A matrix product as a reduction: [rows, depth, 1] times [1, depth, columns], summed over the depth.
template <ScalarType S, ScalarType A = S, ScalarType B = S> struct ProductTerms {
  struct Times {
    template <ScalarType...> static constexpr bool may_fail = false;
    template <class V> TENET_LANE static V apply(V a, V b) { return a * b; }
  };

  template <ScalarType From> using Read = std::conditional_t<From == S, Load<S>, Cast<S, Load<From>>>;

  Apply<Times, S, Read<A>, Read<B>> node{};
  Leaf leaves[2]{};
  Reduction shape;

  ProductTerms(Handle const& to, Handle const& a, Handle const& b)
      : leaves{Leaf::of(restride::unsqueeze(a, -1)), Leaf::of(restride::unsqueeze(b, -3))} {
    Sizes const terms = joined(a->sizes, {b->sizes.back()});
    shape = {terms, replaced(terms, a->rank() - 1, 1), to->sizes, a->sizes.back(), to->device};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
