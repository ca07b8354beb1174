// The ways to fold many values into one, for lanes of any width.
#pragma once
#include "nodes.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct SumFold {
  static constexpr bool locates = false;
  template <class V> TENET_LANE static V identity() { return 0; }
  template <class V> TENET_LANE static V merge(V a, V b) { return a + b; }
};

struct ProductFold {
  static constexpr bool locates = false;
  template <class V> TENET_LANE static V identity() { return 1; }
  template <class V> TENET_LANE static V merge(V a, V b) { return a * b; }
};

/// The greatest or least value, with NaN beating all. If it Locates, it also finds the first position of that value.
template <bool Greatest, bool Locates = false> struct ExtremeFold {
  static constexpr bool locates = Locates;
  template <class V> TENET_LANE static V identity() {
    using T = typename V::value_type;
    if constexpr (lane::Floating<V>) return Greatest ? -lane::infinity<T> : lane::infinity<T>;
    else return Greatest ? lane::lowest<T> : lane::highest<T>;
  }
  // In this order the test for NaN does not wait for the running value, a.
  template <class V> TENET_LANE static V merge(V a, V b) { return Greatest ? greatest(b, a) : least(b, a); }
  template <class V> TENET_LANE static auto beats(V a, V b) { return ~(Greatest ? a <= b : a >= b) & ~is_nan(b); }
};

using MaxFold = ExtremeFold<true>;
using MinFold = ExtremeFold<false>;

/// Folds a row's values as they are.
struct Unchanged {
  template <class V> TENET_LANE V operator()(V x) const { return x; }
};

/// The dtype that a running fold of S is carried in: it cannot be pairwise, so it is wider.
constexpr ScalarType carry_dtype(ScalarType dtype) {
  return is_complex(dtype) ? c128 : is_floating_point(dtype) ? f64 : dtype;
}

struct NoPosition {};

/// A fold in progress, in N lanes. Merging is commutative, so any tree of merges finds the same position.
template <class Fold, ScalarType S, int N> struct Partial {
  using Value = Lanes<S, N>;
  using Position = std::conditional_t<Fold::locates, lane::Vec<int64_t, N>, NoPosition>;
  Value value;
  [[no_unique_address]] Position position;

  TENET_LANE static Partial identity() {
    if constexpr (Fold::locates) return {Fold::template identity<Value>(), lane::highest<int64_t>};
    else return {Fold::template identity<Value>(), {}};
  }

  TENET_LANE static Partial load(void const* values, [[maybe_unused]] int64_t const* positions, int64_t at) {
    Value const loaded = Value::load(static_cast<element_t<S> const*>(values) + at);
    if constexpr (Fold::locates) return {loaded, Position::load(positions + at)};
    else return {loaded, {}};
  }

  TENET_LANE void store(void* values, [[maybe_unused]] int64_t* positions, int64_t at) const {
    value.store(static_cast<element_t<S>*>(values) + at);
    if constexpr (Fold::locates) position.store(positions + at);
  }

  TENET_LANE static Partial choose(lane::Mask<N> mask, Partial const& yes, Partial const& no) {
    if constexpr (Fold::locates) return {blend(mask, yes.value, no.value), blend(mask, yes.position, no.position)};
    else return {blend(mask, yes.value, no.value), {}};
  }

  TENET_LANE Partial merged(Partial const& other) const {
    if constexpr (Fold::locates) {
      auto const earlier = other.position < position;
      return choose(Fold::beats(other.value, value) | (earlier & ~Fold::beats(value, other.value)), other, *this);
    } else {
      return {Fold::merge(value, other.value), {}};
    }
  }
};

}  // namespace tenet::detail::inline TENET_TARGET
