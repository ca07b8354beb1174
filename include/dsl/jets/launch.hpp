// Running the kernels of an expression of jets.
#pragma once
#include "kernel.hpp"
#include "pointwise.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// An expression's leaves and its towers, in the order that a JetKernel takes.
inline std::vector<Leaf> arranged(Leaves own, Moving moving, bool pulls, Towers const& inputs) {
  std::vector<Leaf> operands;
  operands.reserve(own.size() + inputs.size());
  std::size_t count = 0;
  for (std::size_t leaf = 0; leaf < own.size(); ++leaf)
    operands.push_back((moving >> leaf & 1) != 0 ? Leaf{inputs[count++].data} : own[leaf]);
  std::size_t const width = count + (pulls ? 1 : 0);
  for (std::size_t i = width; i < inputs.size(); ++i)
    if (i % width < count) operands.push_back({inputs[i].data});
  for (std::size_t i = count; pulls && i < inputs.size(); i += width) operands.push_back({inputs[i].data});
  return operands;
}

/// A kernel with so many results. It stores the first, and the others follow its operands.
template <Backend B> struct Launch {
  Toolkit const* kit;
  ScalarType dtype;
  std::size_t count;
  std::function<void(Leaves operands, Handle const& first)> store;

  /// If the results are gradients, `owners` are the kernel's towers.
  [[nodiscard]] Towers run(std::vector<Leaf> const& operands, Towers const* owners) const {
    LeafValues const values{operands};
    Sizes const sizes = sizes_of(values);
    Device const device = operands[0].handle->device;
    std::vector<Handle> results(count);
    if (is_host<B> && owners != nullptr) sum_by_blocks(values, sizes, *owners, results);
    if (!results[0]) {
      for (Handle& result : results) result = Kernels<B>::allocate(dtype, sizes, device);
      store_all(transformed(values, [](Handle const& x) { return x; }), results);
    }
    Towers towers;
    towers.reserve(count);
    for (Handle& result : results) towers.emplace_back(std::move(result), kit);
    return towers;
  }

 private:
  template <class F> static std::vector<Leaf> transformed(Leaves leaves, F const& f) {
    std::vector<Leaf> found;
    found.reserve(2 * leaves.size());
    for (Leaf const& leaf : leaves) found.push_back(Leaf::of(f(leaf.handle)));
    return found;
  }

  void store_all(std::vector<Leaf> operands, std::vector<Handle> const& results) const {
    for (std::size_t i = 1; i < count; ++i) operands.push_back(Leaf::of(results[i]));
    store(operands, results[0]);
  }

  /// The gradient of a leaf that is the same for all rows is summed a block at a time, while that is in cache. If there
  /// is none, or little to do, this leaves the results empty.
  void sum_by_blocks(Leaves operands, Sizes const& sizes, Towers const& owners, std::vector<Handle>& results) const {
    constexpr int64_t block_bytes = 1 << 19, least_rows = 8;
    if (sizes.empty() || product(sizes) == 0) return;
    int64_t const rows = block_bytes /
                         (product(sizes, 1, sizes.ssize()) * itemsize(dtype) * static_cast<int64_t>(count)) /
                         least_rows * least_rows;
    if (rows == 0 || sizes[0] < 4 * rows || compute_dtype(dtype) != dtype) return;
    std::size_t const leaves = count / (owners.size() - count);
    std::vector<Sizes> summed(count);
    for (std::size_t i = 0; i < count; ++i) {
      Sizes const& own = owners[i % leaves].layout().sizes;
      if (Sizes const whole = joined(Sizes(sizes.ssize() - own.ssize(), 1), own); whole[0] == 1) summed[i] = whole;
    }
    if (std::all_of(summed.begin(), summed.end(), [](Sizes const& each) { return each.empty(); })) return;

    int64_t const blocks = ceil_div(sizes[0], rows);
    for (std::size_t i = 0; i < count; ++i)
      results[i] = Kernels<B>::allocate(dtype, summed[i].empty() ? sizes : replaced(summed[i], 0, blocks), CPU);
    auto const one_block = [&](int64_t block) {
      int64_t const first = block * rows, height = smaller(rows, sizes[0] - first);
      auto const cut = [&](Handle const& x) {
        return x->rank() < sizes.ssize() || x->sizes[0] == 1 ? x : restride::narrow(x, 0, first, height);
      };
      std::vector<Handle> parts(count);
      for (std::size_t i = 0; i < count; ++i)
        parts[i] = summed[i].empty() ? cut(results[i]) : Kernels<B>::allocate(dtype, replaced(sizes, 0, height), CPU);
      store_all(transformed(operands, cut), parts);
      for (std::size_t i = 0; i < count; ++i)
        if (!summed[i].empty())
          Kernels<B>::copy(restride::narrow(results[i], 0, block, 1), kit->summed_to(parts[i], summed[i]));
    };
    if constexpr (is_host<B>) Kernels<B>::for_each(blocks, one_block, {}, {}, block_bytes);
    for (std::size_t i = 0; i < count; ++i)
      if (!summed[i].empty()) results[i] = kit->summed_to(results[i], summed[i]);
  }
};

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
    auto const root = root_of(Kernel{x_.node}, LeafDtypes<Node>{}, std::make_index_sequence<Kernel::further>{});
    auto const store = [&root](Leaves operands, Handle const& first) {
      if constexpr (Kernel::results == 1) Kernels<B>::template map<Tuning::none>(root, operands, first);
      else Kernels<B>::template map_several<Kernel::results - 1>(root, operands, first);
    };
    return Launch<B>{toolkit<S, B>(), S, Kernel::results, store}.run(arranged(x_.leaves, Bits, Pulls, inputs),
                                                                     Pulls ? &inputs : nullptr);
  }

  Lazy<Node> x_;
};

}  // namespace tenet::detail::inline TENET_TARGET::jets
