// The tree of a fused expression. Nodes hold no tensors and no shapes, so a kernel takes one by value.
//
// A node has a `dtype`, the number of `leaves` that it reads, the size of its `widest` lane type, and
// `eval<First>(reader)`, which computes it from the leaves numbered from First. A reader has a number of `lanes`,
// `load<S, Leaf>()` and `fail_if(mask)`.
#pragma once
#include <utility>

#include "complex_lane.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType S> struct LaneTraits {
  static constexpr bool is_complex = tenet::is_complex(S), is_half_precision = compute_dtype(S) != S;
  using Real = element_t<real_dtype(compute_dtype(S))>;
};

/// The type in each lane while computing in dtype S; for a complex dtype, the type of one part.
template <ScalarType S> using real_t = typename LaneTraits<S>::Real;

/// N lanes of dtype S.
template <ScalarType S, int N>
using Lanes =
    std::conditional_t<LaneTraits<S>::is_complex, lane::Complex<lane::Vec<real_t<S>, N>>, lane::Vec<real_t<S>, N>>;

/// Converts lanes to those of dtype S, without rounding to a 16-bit float.
template <ScalarType S, class V> TENET_LANE Lanes<S, V::lanes> convert_lanes(V x) {
  using Real = real_t<S>;
  if constexpr (std::is_same_v<Lanes<S, V::lanes>, V>) return x;
  else if constexpr (S == ScalarType::boolean) return x != 0;
  else if constexpr (LaneTraits<S>::is_complex && V::is_complex) return {convert<Real>(x.re), convert<Real>(x.im)};
  else if constexpr (LaneTraits<S>::is_complex) return {convert<Real>(x), 0};
  else if constexpr (V::is_complex) return convert<Real>(x.re);
  else return convert<Real>(x);
}

template <ScalarType S> struct Load {
  static constexpr ScalarType dtype = S;
  static constexpr int leaves = 1, widest = sizeof(real_t<S>);
  static constexpr bool may_fail = false;

  template <int First, class Reader> TENET_LANE Lanes<S, Reader::lanes> eval(Reader& reader) const {
    return reader.template load<S, First>();
  }
};

template <ScalarType S> struct Constant {
  static constexpr ScalarType dtype = S;
  static constexpr int leaves = 0, widest = sizeof(real_t<S>);
  static constexpr bool may_fail = false;
  Lanes<S, 1> value;

  /// Rounds or wraps the value to S.
  TENET_INLINE static constexpr Constant of(Scalar const& scalar) {
    auto const element = scalar.to<element_t<S>>();
    return {Lanes<S, 1>::load(&element)};
  }

  template <int First, class Reader> TENET_LANE Lanes<S, Reader::lanes> eval(Reader& /*reader*/) const {
    if constexpr (LaneTraits<S>::is_complex) return {value.re.raw, value.im.raw};
    else return value.raw;
  }
};

/// Converts to S, and rounds to it if it is a 16-bit float.
template <ScalarType S, class Child> struct Cast {
  static constexpr ScalarType dtype = S;
  static constexpr int leaves = Child::leaves;
  static constexpr int widest = Child::widest > Load<S>::widest ? Child::widest : Load<S>::widest;
  static constexpr bool may_fail = Child::may_fail;
  Child child;

  template <int First, class Reader> TENET_LANE Lanes<S, Reader::lanes> eval(Reader& reader) const {
    auto const value = convert_lanes<S>(child.template eval<First>(reader));
    if constexpr (LaneTraits<S>::is_half_precision) {
      element_t<S> narrow[std::size_t{Reader::lanes}];
      value.store(narrow);
      return Lanes<S, Reader::lanes>::load(narrow);
    } else {
      return value;
    }
  }
};

/// Multiplies by a real factor.
template <class Child> struct Scaled {
  static constexpr ScalarType dtype = Child::dtype;
  static constexpr int leaves = Child::leaves, widest = Child::widest;
  static constexpr bool may_fail = Child::may_fail;
  Child child;
  real_t<dtype> factor;

  template <int First, class Reader> TENET_LANE Lanes<dtype, Reader::lanes> eval(Reader& reader) const {
    return scaled_by(child.template eval<First>(reader), Lanes<real_dtype(dtype), Reader::lanes>{factor});
  }
};

template <std::size_t Place, class Child> struct Slot {
  Child child;
};

template <class Places, class... Children> struct Slots;
template <std::size_t... Place, class... Children>
struct Slots<std::index_sequence<Place...>, Children...> : Slot<Place, Children>... {
  template <std::size_t At> static constexpr int leaves_before = (0 + ... + (Place < At ? Children::leaves : 0));

  template <int First, class Op, class Reader> TENET_LANE auto feed(Op const& op, Reader& reader) const {
    return call(op, reader, Slot<Place, Children>::child.template eval<First + leaves_before<Place>>(reader)...);
  }
  template <class Op, class Reader, class... V>
  TENET_LANE static auto call(Op const& op, [[maybe_unused]] Reader& reader, V... values) {
    if constexpr (Op::template may_fail<Children::dtype...>) reader.fail_if(op.fails(values...));
    return op.apply(values...);
  }
};

template <class... Nodes> constexpr int widest_of() {
  int64_t widest = 1;
  ((widest = larger(widest, Nodes::widest)), ...);
  return static_cast<int>(widest);
}

/// Applies a pointwise op, whose result has dtype S.
template <class Op, ScalarType S, class... Children> struct Apply {
  static constexpr ScalarType dtype = S;
  static constexpr int leaves = (0 + ... + Children::leaves), widest = widest_of<Load<S>, Children...>();
  static constexpr bool may_fail = (Op::template may_fail<Children::dtype...> || ... || Children::may_fail);
  Op op;
  Slots<std::index_sequence_for<Children...>, Children...> slots;

  template <int First, class Reader> TENET_LANE Lanes<S, Reader::lanes> eval(Reader& reader) const {
    return slots.template feed<First>(op, reader);
  }
};

/// What the op at the root of an expression gives, if one pass is to store several results.
template <class V, std::size_t Count> struct Several {
  V at[Count];
};

template <ScalarType... S> struct Dtypes {
  template <ScalarType... More> Dtypes<S..., More...> operator+(Dtypes<More...> /*more*/) const;
};

template <ScalarType S> Dtypes<S> leaf_dtypes(Load<S>);
template <ScalarType S> Dtypes<> leaf_dtypes(Constant<S>);
template <ScalarType S, class Child> auto leaf_dtypes(Cast<S, Child> node) -> decltype(leaf_dtypes(node.child));
template <class Child> auto leaf_dtypes(Scaled<Child> node) -> decltype(leaf_dtypes(node.child));
template <class Op, ScalarType S, class... Children>
auto leaf_dtypes(Apply<Op, S, Children...>) -> decltype((Dtypes<>{} + ... + leaf_dtypes(std::declval<Children>())));

/// The Dtypes of a node's leaves, in order.
template <class Node> using LeafDtypes = decltype(leaf_dtypes(std::declval<Node>()));

/// What a reader's `fail_if` leads to: the one error that can stop a kernel midway.
[[noreturn]] inline void fail_division() { fail<ValueError>("div", {"integer division or remainder by zero"}); }

}  // namespace tenet::detail::inline TENET_TARGET
