// Trading time for memory: a function's graph is dropped, and made again when backward comes to it.
#pragma once
#include "modes.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// The plain parts of some towers that are in the graph.
inline std::vector<Tower*> in_graph(Towers& towers) {
  std::vector<Tower*> found;
  for (Tower& tower : towers)
    tower.for_each_plain([&](Tower& plain) {
      if (plain.node) found.push_back(&plain);
    });
  return found;
}

/// Whether a second run gave these values again. A device may add in another order each time.
template <class X> bool is_repeated(Tower const& first, Tower const& second) {
  bool is_same = first.layout().sizes == second.layout().sizes;
  on_inexact<X>("checkpoint", first.layout().dtype, first.layout().device, [&]<ScalarType S, Backend B>() {
    Tensor<S, B> const a = typed<S, B>(first.values()), b = typed<S, B>(second.values());
    if (!is_same || a.numel() == 0) return;
    if constexpr (is_host<B>) is_same = all((a == b) | (a != a)).item();
    else is_same = !any(abs(a - b) > amax(abs(a)) * 0.02).item();
  });
  return is_same;
}

class Recomputation final : public JointFlow {
 public:
  /// Runs the function on its inputs, and checks its results against those that are given.
  using Again = std::function<Towers(Towers inputs, Towers const& expected)>;

  Recomputation(Again again, Towers inputs, Towers results, std::vector<RandomStream> streams)
      : again_{std::move(again)},
        inputs_{std::move(inputs)},
        results_{std::move(results)},
        streams_{std::move(streams)} {
    for (Tower& result : results_) result = result.constant();
  }

  void release_saved() override {
    again_ = {};
    inputs_.clear();
    results_.clear();
  }

  [[noreturn]] static void fail_differs() {
    fail<GradError>("checkpoint", {"the function gave another result when backward ran it again; "
                                   "something that it captures has changed, so pass that as an input"});
  }

 private:
  // The new nodes are the newest of all, so this pass takes them next, and goes on into the nodes that were captured.
  void run_jointly(std::vector<Handle> grads, BackwardPass& pass) const override {
    if (!again_) fail_freed("checkpoint");
    Recording const recording{true};
    std::vector<RandomStream> streams = streams_;
    Rerunning const same{streams, true};
    Towers results = again_(unshared(inputs_), results_);
    std::vector<Tower*> const ends = in_graph(results);
    if (ends.size() != grads.size()) fail_differs();
    for (std::size_t i = 0; i < ends.size(); ++i)
      if (grads[i]) pass.send(ends[i]->node, std::move(grads[i]));
  }

  Again again_;
  Towers inputs_, results_;
  std::vector<RandomStream> streams_;
};

/// The type under which a tensor is kept, and comes back.
template <class X> using KeptAs = decltype(std::declval<Bare<X> const&>().eval());

/// As `taken_apart`, but each leaf is to come back as what it was, and what is no tensor stays in the tree.
template <class Tree> auto kept_apart(Tree&& tree, Towers& towers) {
  return each_leaf(TENET_FORWARD(tree), [&]<class X>(X&& leaf) {
    if constexpr (TensorKind<X> && !SparseKind<X>) {
      towers.push_back(tower_of(TENET_FORWARD(leaf)));
      return Hollow<KeptAs<X>>{};
    } else {
      return Bare<X>{TENET_FORWARD(leaf)};
    }
  });
}

template <class X> inline constexpr bool is_hollow = false;
template <class X> inline constexpr bool is_hollow<Hollow<X>> = true;

template <class Hollows> auto as_they_were(Hollows const& hollows, Towers towers) {
  auto next = towers.begin();
  return each_leaf(hollows, [&]<class X>(X const& leaf) {
    if constexpr (is_hollow<X>) return face_of<typename X::type>(std::move(*next++));
    else return leaf;
  });
}

/// A copy of a leaf may be written to, so it is no leaf.
inline Tower writable(Tower x) {
  Mapping const same = [](Towers given) { return given; };
  return x.node && x.node->is_leaf() ? linearly(listed(std::move(x)), same, same) : x;
}

inline bool is_on_trail(Tower const& x) { return x.trail || std::any_of(x.parts.begin(), x.parts.end(), is_on_trail); }

}  // namespace tenet::detail::inline TENET_TARGET::jets

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Gives f(inputs...), but keeps only the inputs and a copy of f, which backward runs again.
template <class F, class... X> [[nodiscard]] auto checkpoint(F f, X const&... inputs) {
  using namespace detail::jets;
  Towers kept, results;
  std::vector<detail::RandomStream> streams;
  auto const arguments = kept_apart(std::tie(inputs...), kept);
  for (Tower& input : kept) input = writable(std::move(input));
  F again = f;
  auto const hollows = [&] {
    auto given = as_they_were(arguments, unshared(kept));
    Rerunning const first{streams, false};
    return kept_apart(std::apply(f, given), results);
  }();
  // What they are views of must not change with them.
  results = unshared(std::move(results));
  std::vector<Tower*> const ends = in_graph(results);
  if (!ends.empty() && std::none_of(results.begin(), results.end(), is_on_trail)) {
    auto const rerun = [again = std::move(again), arguments](Towers towers, Towers const& expected) {
      auto given = as_they_were(arguments, std::move(towers));
      Towers found;
      std::size_t at = 0;
      auto const leaves = kept_apart(std::apply(F{again}, given), found);
      if (found.size() != expected.size()) Recomputation::fail_differs();
      each_leaf(leaves, [&]<class Leaf>(Leaf const& /*leaf*/) {
        if constexpr (is_hollow<Leaf>) {
          if (!is_repeated<detail::Detached<typename Leaf::type>>(expected[at], found[at]))
            Recomputation::fail_differs();
          ++at;
        }
        return 0;
      });
      return found;
    };
    attach(ends, std::make_unique<Recomputation>(rerun, std::move(kept), results, std::move(streams)));
  }
  return as_they_were(hollows, std::move(results));
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
