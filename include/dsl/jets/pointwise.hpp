// The primitives of a pointwise expression: it and its gradient, each on Duals of some depth. A forward level makes
// either one deeper. So does a reverse level, in effect, since mixed derivatives do not depend on their order.
#pragma once
#include "linear.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// An expression without its moving leaves. Towers come to it component by component, each for all those leaves in turn
/// and then, if it pulls, for the result's gradient.
struct Formula {
  Formula() = default;
  Formula(Formula const&) = delete;
  Formula& operator=(Formula const&) = delete;
  virtual ~Formula() = default;
  [[nodiscard]] virtual Towers run(int depth, bool pulls, Towers inputs) const = 0;
};

class Fusion final : public Primitive {
 public:
  Fusion(std::shared_ptr<Formula const> formula, int depth, bool pulls)
      : formula_{std::move(formula)}, depth_{depth}, pulls_{pulls} {}

  [[nodiscard]] Towers compute(Towers inputs) const override {
    return formula_->run(depth_, pulls_, std::move(inputs));
  }

  [[nodiscard]] Towers push(Towers inputs, Towers tangents) const override {
    tangents = padded(std::move(tangents), inputs);
    return run(depth_ + 1, pulls_, followed_by(std::move(inputs), std::move(tangents)));
  }

  // Within Duals, a component's gradient belongs with the component at the other end.
  void pull(Towers const& inputs, Towers cotangents, std::vector<Total> const& totals) const override {
    std::size_t const components = std::size_t{1} << depth_, width = inputs.size() / components,
                      leaves = width - (pulls_ ? 1 : 0);
    auto const mirrored = [&](std::size_t component) { return components - 1 - component; };
    auto const send = [&](Towers gradients, std::size_t first, std::size_t count) {
      std::size_t const start = gradients.size() - components * count;
      for (std::size_t c = 0; c < components; ++c)
        for (std::size_t i = 0; i < count; ++i)
          totals[mirrored(c) * width + first + i].add(std::move(gradients[start + c * count + i]));
    };
    Towers operands, directions;
    for (std::size_t c = 0; c < components; ++c) {
      for (std::size_t i = 0; i < leaves; ++i) operands.push_back(inputs[c * width + i]);
      if (!pulls_) operands.push_back(std::move(cotangents[mirrored(c)]));
    }
    if (!pulls_) return send(run(depth_, true, std::move(operands)), 0, leaves);

    bool wants_leaves = false, wants_gradient = false;
    for (std::size_t c = 0; c < components; ++c) {
      for (std::size_t i = 0; i < leaves; ++i) {
        operands.push_back(cotangents[mirrored(c) * leaves + i]);
        directions.push_back(operands.back());
        wants_leaves = wants_leaves || totals[c * width + i].sum != nullptr;
      }
      directions.push_back(totals[leaves].outline.zeros());
      wants_gradient = wants_gradient || totals[c * width + leaves].sum != nullptr;
    }
    if (wants_gradient) send(run(depth_ + 1, false, std::move(operands)), leaves, 1);
    if (wants_leaves) send(run(depth_ + 1, true, followed_by(inputs, std::move(directions))), 0, leaves);
  }

  [[nodiscard]] std::string_view name() const override { return "a pointwise expression"; }

 private:
  [[nodiscard]] Towers run(int depth, bool pulls, Towers inputs) const {
    return (*std::make_shared<Fusion>(formula_, depth, pulls))(std::move(inputs));
  }

  std::shared_ptr<Formula const> formula_;
  int depth_;
  bool pulls_;
};

}  // namespace tenet::detail::inline TENET_TARGET::jets
