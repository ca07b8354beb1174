// The primitives that are linear, in all their inputs at once or in each alone. Their derivatives are themselves and
// their transposes, under the pairing real(g * z), so they need no rules.
#pragma once
#include <functional>

#include "primitive.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// A function of plain towers.
using Mapping = std::function<Towers(Towers)>;

class LinearMap : public Primitive {
 public:
  /// If it also adds constants, `shifted` is the whole of it.
  LinearMap(Mapping forward, Mapping backward, Mapping shifted = {})
      : forward_{std::move(forward)}, backward_{std::move(backward)}, shifted_{std::move(shifted)} {}

  [[nodiscard]] Towers compute(Towers inputs) const override {
    return (shifted_ ? shifted_ : forward_)(std::move(inputs));
  }

  [[nodiscard]] Towers push(Towers inputs, Towers tangents) const override {
    tangents = padded(std::move(tangents), inputs);
    Towers values = (*this)(std::move(inputs));
    return followed_by(std::move(values), shifted_
                                              ? (*std::make_shared<LinearMap>(forward_, backward_))(std::move(tangents))
                                              : (*this)(std::move(tangents)));
  }

  void pull(Towers const& /*inputs*/, Towers cotangents, std::vector<Total> const& totals) const override {
    Towers gradients = (*std::make_shared<LinearMap>(backward_, forward_))(std::move(cotangents));
    for (std::size_t i = 0; i < totals.size(); ++i) totals[i].add(std::move(gradients[i]));
  }

  [[nodiscard]] bool keeps_inputs() const override { return false; }
  [[nodiscard]] std::string_view name() const override { return "a linear map"; }

 private:
  Mapping forward_, backward_, shifted_;
};

inline Tower linearly(Towers inputs, Mapping forward, Mapping backward, Mapping shifted = {}) {
  return std::move((*std::make_shared<LinearMap>(std::move(forward), std::move(backward), std::move(shifted)))(
      std::move(inputs))[0]);
}

/// The Mapping of one tower to one of its dtype, by `f(toolkit, values)`.
template <class F> Mapping on_values(F f) {
  return [f = std::move(f)](Towers x) {
    InUse use;
    x[0].data.add_to(use);
    use.announce();
    return listed(Tower{f(*x[0].kit, x[0].take()), x[0].kit});
  };
}

inline Tower added(Tower a, Tower b) {
  if (!a) return b;
  return linearly(
      listed(std::move(a), std::move(b)),
      [](Towers x) { return listed(Tower{x[0].kit->added(x[0].take(), x[1].take()), x[0].kit}); },
      [](Towers grad) { return listed(grad[0], grad[0]); });
}

/// Sums over the dims that `sizes` lack, and stretches to those that they have.
inline Tower fitted(Tower x, Sizes const& sizes) {
  if (x.layout().sizes == sizes) return x;
  auto const to = [](Sizes const& wanted) {
    return on_values([wanted](Toolkit const& kit, Handle values) { return kit.summed_to(std::move(values), wanted); });
  };
  Mapping back = to(x.layout().sizes);
  return linearly(listed(std::move(x)), to(sizes), std::move(back));
}

inline Mapping widening(Toolkit const* kit) {
  return [kit](Towers x) { return listed(Tower{kit->widened(x[0].take()), kit->wide()}); };
}
inline Mapping narrowing(Toolkit const* kit) {
  return [kit](Towers x) { return listed(Tower{kit->narrowed(x[0].take()), kit}); };
}

inline Tower widened(Tower x) {
  Toolkit const* const kit = x.bottom().kit;
  return kit == kit->wide() ? std::move(x) : linearly(listed(std::move(x)), widening(kit), narrowing(kit));
}

inline Tower narrowed(Tower x, Toolkit const* kit) {
  return kit == kit->wide() ? std::move(x) : linearly(listed(std::move(x)), narrowing(kit), widening(kit));
}

void Total::add(Tower more) const {
  if (sum != nullptr) *sum = added(std::move(*sum), fitted(widened(std::move(more)), outline.sizes));
}

/// Between PyTorch's convention for a complex gradient and that pairing.
inline Tower conjugate_of(Tower x) {
  if (!is_complex(x.layout().dtype)) return x;
  Mapping const flipped = on_values([](Toolkit const& kit, Handle values) { return kit.conjugate(std::move(values)); });
  return linearly(listed(std::move(x)), flipped, flipped);
}

/// A product and the gradient of its result give a number that is linear in each factor and in that gradient. This is
/// its derivative by one of those *sides*, as a function of the others; by the last, it is the product itself.
class Multilinear final : public Primitive {
 public:
  /// Takes all the sides, of which the one that is wanted is zeros.
  using Derivative = std::function<Tower(Towers const& sides, std::size_t wanted)>;

  Multilinear(std::string_view operation, Derivative derivative, std::size_t side, std::optional<Outline> outline = {})
      : operation_{operation}, derivative_{std::move(derivative)}, side_{side}, outline_{std::move(outline)} {}

  [[nodiscard]] Towers compute(Towers inputs) const override {
    inputs.insert(inputs.begin() + std::ptrdiff_t(side_), outline_ ? outline_->zeros() : Tower{});
    return listed(derivative_(inputs, side_));
  }

  [[nodiscard]] Towers push(Towers inputs, Towers tangents) const override {
    Towers value = (*this)(inputs);
    Tower tangent;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!tangents[i]) continue;
      Towers moved = inputs;
      moved[i] = std::move(tangents[i]);
      tangent = added(std::move(tangent), std::move((*this)(std::move(moved))[0]));
    }
    value.push_back(std::move(tangent));
    return value;
  }

  void pull(Towers const& inputs, Towers cotangents, std::vector<Total> const& totals) const override {
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (totals[i].sum == nullptr) continue;
      std::size_t const side = i < side_ ? i : i + 1;
      Towers others = inputs;
      others.insert(others.begin() + std::ptrdiff_t(side_), cotangents[0]);
      others.erase(others.begin() + std::ptrdiff_t(side));
      auto const other = std::make_shared<Multilinear>(operation_, derivative_, side, totals[i].outline);
      totals[i].add(std::move((*other)(std::move(others))[0]));
    }
  }

  [[nodiscard]] std::string_view name() const override { return operation_; }

 private:
  std::string_view operation_;
  Derivative derivative_;
  std::size_t side_;
  std::optional<Outline> outline_;
};

}  // namespace tenet::detail::inline TENET_TARGET::jets
