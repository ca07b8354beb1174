// Running a function under one more level, forward or in reverse.
#pragma once
#include "../ops/create/philox.hpp"
#include "jet_call.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// Notes this thread's random numbers while it lives, or repeats them.
class Rerunning {
 public:
  Rerunning(std::vector<RandomStream>& streams, bool is_repeat) : run_{&streams, is_repeat, process::rerun} {
    process::rerun = &run_;
  }
  Rerunning(Rerunning const&) = delete;
  Rerunning& operator=(Rerunning const&) = delete;
  ~Rerunning() { process::rerun = run_.outer; }

 private:
  Rerun run_;
};

/// Throws unless the towers that were given as `what` match those that they belong to.
inline void check_like(std::string_view operation, std::string_view what, Towers const& given, Towers const& owners) {
  if (given.size() != owners.size())
    fail<ValueError>(operation, {"needs ", owners.size(), " ", what, "s, not ", given.size()});
  for (std::size_t i = 0; i < given.size(); ++i) {
    Layout const &x = given[i].layout(), &owner = owners[i].layout();
    if (x.sizes != owner.sizes)
      fail<ShapeError>(operation, {"the ", what, " must have shape ", owner.sizes, ", not ", x.sizes});
    if (x.dtype != owner.dtype)
      fail<DtypeError>(operation, {"the ", what, " must be ", owner.dtype, ", not ", x.dtype});
    check_same_device(operation, owner, x);
  }
}

/// A derivative is taken under a NoGradGuard too, and its results are then constants.
class Level {
 protected:
  [[nodiscard]] Tower outside(Tower x) const { return was_recording_ ? std::move(x) : x.constant(); }

 private:
  bool was_recording_ = process::records_gradients;
  Recording recording_{true};
};

class ForwardLevel : Level {
 public:
  [[nodiscard]] Towers entering(Towers inputs, Towers tangents) const {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      inputs[i] = Tower::moving(level_, std::move(inputs[i]), std::move(tangents[i]));
    return inputs;
  }

  /// Takes their tangents off the results.
  [[nodiscard]] Towers leaving(Towers& results) const {
    Towers tangents;
    for (Tower& result : results) {
      if (result.level > level_) fail_escaped("jvp");
      tangents.push_back(result.level == level_ ? outside(std::move(result.parts[1])) : Outline{result}.zeros());
      result = outside(std::move(result.level == level_ ? result.parts[0] : result));
    }
    return tangents;
  }

 private:
  int64_t level_ = new_level();
};

/// With nothing around it, a reverse level is the graph of Variables.
class ReverseLevel : Level {
 public:
  ReverseLevel(Towers inputs, bool is_outermost) : inputs_{std::move(inputs)} {
    if (!is_outermost) trail_ = std::make_shared<Trail>();
    for (Tower& input : inputs_) {
      found_.push_back(std::make_shared<Handle>());
      if (trail_) input = trail_->tracked(std::move(input));
      else input.node = node_with(input.kit->accumulate, std::make_unique<Collect>(found_.back()));
    }
  }
  ReverseLevel(ReverseLevel const&) = delete;
  ReverseLevel& operator=(ReverseLevel const&) = delete;
  ~ReverseLevel() {
    if (trail_) trail_->entries.clear();
  }

  [[nodiscard]] Towers const& inputs() const { return inputs_; }

  /// The inputs' gradients, from those of some results. An empty one stands for zeros.
  [[nodiscard]] Towers pull(Towers const& results, Towers cotangents, bool retains) {
    Towers sums(trail_ ? trail_->values : inputs_.size());
    BackwardPass pass;
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].level > (trail_ ? trail_->level : 0)) fail_escaped("grad");
      if (!cotangents[i] || (trail_ ? results[i].trail != trail_ : !results[i].node)) continue;
      Tower seed = conjugate_of(std::move(cotangents[i]));
      if (trail_) sums[results[i].number] = added(std::move(sums[results[i].number]), widened(std::move(seed)));
      else pass.send(results[i].node, seed.kit->widened(seed.take()));
    }
    if (trail_) trail_->walk_back(sums, retains);
    else pass.run(retains, &start_);
    if (!pass.is_done()) fail_escaped("grad");
    sums.resize(inputs_.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (*found_[i]) sums[i] = {std::move(*found_[i]), inputs_[i].kit->wide()};
      sums[i] = sums[i] ? leaving(conjugate_of(narrowed(std::move(sums[i]), inputs_[i].bottom().kit)))
                        : Outline{inputs_[i]}.zeros();
    }
    return sums;
  }

  /// A tower without this level.
  [[nodiscard]] Tower leaving(Tower x) const {
    if (trail_ && x.trail == trail_) x = Tower{std::move(x.parts[0])};
    if (x.level > (trail_ ? trail_->level : 0)) fail_escaped("grad");
    return trail_ ? outside(std::move(x)) : x.constant();
  }

 private:
  struct Collect final : Flow {
    explicit Collect(std::shared_ptr<Handle> to) : found{std::move(to)} {}
    void run(Handle const& grad, BackwardPass& /*pass*/) const override { *found = grad; }
    void release_saved() override {}
    std::shared_ptr<Handle> found;
  };

  Towers inputs_;
  GraphNode const start_{nullptr, Flows{}};  // older nodes belong to others
  std::vector<std::shared_ptr<Handle>> found_;
  std::shared_ptr<Trail> trail_;
};

/// Results for the user, none of which shares memory with anything.
template <class Order, class Hollows> auto handed_out(Hollows const& hollows, Towers towers) {
  if constexpr (Order::is_plain) {
    for (Tower const& tower : towers)
      if (tower.level > 0 || (tower.node && !Order::variables)) fail_escaped("jvp");
    towers = unshared(std::move(towers));
  }
  return put_together<Order>(hollows, std::move(towers));
}

}  // namespace tenet::detail::inline TENET_TARGET::jets
