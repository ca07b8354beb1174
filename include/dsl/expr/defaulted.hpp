// The parts of an expression that are f32 only by default: integers or masks, with plain numbers. Nobody chose that
// precision, so no digits are lost to it before the part is stored, or meets a tensor that is f32 by choice.
#pragma once
#include "../dtype/promotion.hpp"
#include "folds.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The part in both precisions, on the same leaves. Narrow is computed, unless the part is wanted in f64.
template <class Wide, class Narrow = void> struct Defaulted : Narrow {
  Wide wide;
};

/// One whose operands have more digits than f32 is always computed in f64.
template <class Wide> struct Defaulted<Wide> : Cast<is_complex(Wide::dtype) ? c64 : f32, Wide> {};

template <class Node> inline constexpr bool is_defaulted = false;
template <class Wide, class Narrow> inline constexpr bool is_defaulted<Defaulted<Wide, Narrow>> = true;

/// Whether a node has digits that f32 would lose.
template <class Node> inline constexpr bool exceeds_f32 = has_more_digits_than_f32(Node::dtype);
template <class Wide> inline constexpr bool exceeds_f32<Defaulted<Wide>> = true;

template <class Wide, class Narrow> TENET_INLINE Wide const& wide_form(Defaulted<Wide, Narrow> const& node) {
  if constexpr (std::is_void_v<Narrow>) return node.child;
  else return node.wide;
}

}  // namespace tenet::detail::inline TENET_TARGET
