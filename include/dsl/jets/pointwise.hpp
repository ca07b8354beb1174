// The primitives of a pointwise expression: it and its gradient, each on Duals of some depth. A forward level makes
// either one deeper. So does a reverse level, in effect, since mixed derivatives do not depend on their order.
#pragma once
#include "kernel.hpp"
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

[[noreturn]] inline void fail_escaped(std::string_view operation) {
  fail<GradError>(operation,
                  {"a value came here from another derivative, other than through the result of the function "
                   "that is differentiated; return it from there, or pass its detach()"});
}

/// Puts an expression's leaves and its towers in the order that a JetKernel takes.
inline void arrange(Leaves own, Moving moving, bool pulls, Towers const& inputs, std::span<Leaf> operands) {
  auto next = operands.begin();
  std::size_t count = 0;
  for (std::size_t leaf = 0; leaf < own.size(); ++leaf)
    *next++ = (moving >> leaf & 1) != 0 ? Leaf{inputs[count++].data} : own[leaf];
  std::size_t const width = count + (pulls ? 1 : 0);
  for (std::size_t i = width; i < inputs.size(); ++i)
    if (i % width < count) *next++ = Leaf{inputs[i].data};
  for (std::size_t i = count; pulls && i < inputs.size(); i += width) *next++ = Leaf{inputs[i].data};
}

/// Only the depths that the Order allows are compiled. A lesser one runs as the least of them.
template <class Node, Moving Bits, Backend B, int Least, int Backward> class FormulaOf final : public Formula {
 public:
  explicit FormulaOf(Lazy<Node> x) : x_{std::move(x)} {
    for (std::size_t leaf = 0; leaf < Node::leaves; ++leaf)
      if (moves(leaf)) x_.leaves[leaf].handle = {};
  }

  [[nodiscard]] Towers run(int depth, bool pulls, Towers inputs) const override {
    for (int level = depth; level < Least; ++level) inputs = followed_by(inputs, padded(Towers(inputs.size()), inputs));
    Towers results = run_from<Least>(std::max(depth, Least), pulls, inputs);
    results.resize(results.size() >> std::max(Least - depth, 0));
    return results;
  }

 private:
  static constexpr ScalarType S = Node::dtype;
  static constexpr bool moves(std::size_t leaf) { return (Bits >> leaf & 1) != 0; }

  template <int Depth>
  [[nodiscard]] Towers run_from(int depth, [[maybe_unused]] bool pulls, Towers const& inputs) const {
    if constexpr (Depth + 1 < Least + Backward)
      if (depth > Depth) return run_from<Depth + 1>(depth, pulls, inputs);
    if (depth > Depth || (pulls && Backward == 0)) fail_escaped("a pointwise expression");
    if constexpr (Backward > 0)
      if (pulls) return launch<Depth, true>(inputs);
    return launch<Depth, false>(inputs);
  }

  template <ScalarType... Own, std::size_t... More>
  static auto root_of(auto const& kernel, Dtypes<Own...> /*leaves*/, std::index_sequence<More...> /*further*/) {
    return Apply<Bare<decltype(kernel)>, S, Constant<Node::widest == 8 ? f64 : f32>, Load<Own>...,
                 Load<((void)More, S)>...>{kernel, {}};
  }

  template <int Depth, bool Pulls> [[nodiscard]] Towers launch(Towers const& inputs) const {
    using Kernel = JetKernel<Node, Bits, Depth, Pulls>;
    constexpr std::size_t read = Node::leaves + Kernel::further;
    auto const root = root_of(Kernel{x_.node}, LeafDtypes<Node>{}, std::make_index_sequence<Kernel::further>{});
    std::array<Leaf, read + Kernel::results - 1> operands;
    arrange(x_.leaves, Bits, Pulls, inputs, operands);
    std::array<Handle, Kernel::results> results;
    results[0] = allocate_result<B>(S, {operands.data(), read}, 0);
    for (std::size_t i = 1; i < results.size(); ++i) {
      results[i] = Kernels<B>::allocate(S, results[0]->sizes, results[0]->device);
      operands[read + i - 1] = Leaf::of(results[i]);
    }
    if constexpr (Kernel::results == 1) Kernels<B>::template map<Tuning::none>(root, LeafValues{operands}, results[0]);
    else Kernels<B>::template map_several<Kernel::results - 1>(root, LeafValues{operands}, results[0]);
    operands = {};
    Towers towers;
    towers.reserve(results.size());
    for (Handle& result : results) towers.emplace_back(std::move(result), toolkit<S, B>());
    return towers;
  }

  Lazy<Node> x_;
};

}  // namespace tenet::detail::inline TENET_TARGET::jets
