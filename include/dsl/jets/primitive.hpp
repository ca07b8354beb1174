// Running an operation on towers, one level at a time. The derivatives of a primitive are primitives again, so they
// can be taken to any order.
#pragma once
#include "../autograd/joint_flow.hpp"
#include "tower.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// In the dtype in which gradients add up, and back in that of a toolkit.
Tower widened(Tower x);
Tower narrowed(Tower x, Toolkit const* kit);

/// Where the gradient of an input is added up, widened, if it is wanted.
struct Total {
  Tower* sum = nullptr;
  Outline outline;

  /// `more` may have any shape that broadcasts with the input's.
  inline void add(Tower more) const;
};

class Primitive : public std::enable_shared_from_this<Primitive> {
 public:
  Primitive() = default;
  Primitive(Primitive const&) = delete;
  Primitive& operator=(Primitive const&) = delete;
  virtual ~Primitive() = default;

  /// Its results.
  [[nodiscard]] inline Towers operator()(Towers inputs) const;

  /// Its results, of plain inputs.
  [[nodiscard]] virtual Towers compute(Towers inputs) const = 0;
  /// Its results, and then their tangents. An input that stands still has an empty tangent.
  [[nodiscard]] virtual Towers push(Towers inputs, Towers tangents) const = 0;
  /// Adds to each total that is wanted. The inputs are there if it `keeps_inputs`.
  virtual void pull(Towers const& inputs, Towers cotangents, std::vector<Total> const& totals) const = 0;
  [[nodiscard]] virtual bool keeps_inputs() const { return true; }
  [[nodiscard]] virtual std::string_view name() const = 0;
};

[[noreturn]] inline void fail_escaped(std::string_view operation) {
  fail<GradError>(
      operation,
      {"a value of an outer derivative was written into, or assigned to, a tensor that did not depend on it; "
       "add its zeros_like() to the inner call's argument, or pass its detach()"});
}

inline Towers padded(Towers tangents, Towers const& inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i)
    if (!tangents[i]) tangents[i] = Outline{inputs[i]}.zeros();
  return tangents;
}

/// A call of a primitive, as reverse mode remembers it.
struct Visit {
  std::shared_ptr<Primitive const> primitive;
  Towers inputs;
  std::vector<Total> totals;
  std::vector<Outline> results;

  Visit(Primitive const& called, Towers const& given) : primitive{called.shared_from_this()} {
    if (called.keeps_inputs()) inputs = given;
    totals.reserve(given.size());
    for (Tower const& input : given) totals.push_back({nullptr, Outline{input}});
  }

  /// `sum_of(input)` points to the gradient of an input so far, if that is wanted.
  template <class SumOf> void pull(Towers cotangents, SumOf const& sum_of) const {
    for (std::size_t i = 0; i < results.size(); ++i)
      cotangents[i] = cotangents[i] ? narrowed(std::move(cotangents[i]), results[i].kit) : results[i].zeros();
    std::vector<Total> wanted = totals;
    for (std::size_t i = 0; i < wanted.size(); ++i) wanted[i].sum = sum_of(i);
    primitive->pull(inputs, std::move(cotangents), wanted);
  }
};

/// What one reverse level has recorded.
struct Trail : std::enable_shared_from_this<Trail> {
  struct Entry {
    Visit visit;
    std::vector<std::optional<std::size_t>> sources;
    std::size_t first_result;
  };
  int64_t level = new_level();
  std::vector<Entry> entries;
  std::size_t values = 0;

  [[nodiscard]] Tower tracked(Tower value) {
    Tower tower = Tower::above(level, std::move(value));
    tower.trail = shared_from_this();
    tower.number = values++;
    return tower;
  }

  /// Turns the gradients that some values have into those of the values that no entry made.
  void walk_back(Towers& sums, bool retains) {
    for (std::size_t at = entries.size(); at-- > 0;) {
      Entry const& entry = entries[at];
      Towers cotangents;
      for (std::size_t i = 0; i < entry.visit.results.size(); ++i)
        cotangents.push_back(std::exchange(sums[entry.first_result + i], {}));
      if (std::any_of(cotangents.begin(), cotangents.end(), [](Tower const& each) { return bool{each}; }))
        entry.visit.pull(std::move(cotangents),
                         [&](std::size_t i) { return entry.sources[i] ? &sums[*entry.sources[i]] : nullptr; });
      if (!retains) entries.pop_back();
    }
  }
};

/// A Visit in the graph of Variables.
class VisitFlow final : public JointFlow {
 public:
  VisitFlow(Visit visit, std::vector<NodePointer> sources) : visit_{std::move(visit)}, sources_{std::move(sources)} {}

  void release_saved() override { visit_.inputs.clear(); }

 private:
  void run_jointly(std::vector<Handle> grads, BackwardPass& pass) const override {
    if (visit_.primitive->keeps_inputs() && visit_.inputs.empty()) fail_freed(visit_.primitive->name());
    auto const from_graph = [](Handle& grad, Outline const& outline) {
      return grad ? Tower{std::move(grad), outline.kit->wide()} : Tower{};
    };
    Towers cotangents, sums(sources_.size());
    for (std::size_t i = 0; i < grads.size(); ++i) cotangents.push_back(from_graph(grads[i], visit_.results[i]));
    visit_.pull(std::move(cotangents), [&](std::size_t i) -> Tower* {
      if (!sources_[i]) return nullptr;
      auto const first = to_size(std::find(sources_.begin(), sources_.end(), sources_[i]) - sources_.begin());
      if (first == i) sums[i] = from_graph(pass.total_for(sources_[i]), visit_.totals[i].outline);
      return &sums[first];
    });
    for (std::size_t i = 0; i < sums.size(); ++i)
      if (sums[i]) pass.send(sources_[i], sums[i].take());
  }

  Visit visit_;
  std::vector<NodePointer> sources_;
};

/// Gives plain results their places in the graph.
inline void attach(std::vector<Tower*> const& results, std::unique_ptr<JointFlow> flow) {
  std::vector<NodePointer> nodes = JointFlow::nodes_of(
      std::move(flow), transformed(results, [](Tower const* each) { return each->kit->accumulate; }));
  for (std::size_t i = 0; i < results.size(); ++i) results[i]->node = std::move(nodes[i]);
}

/// The topmost level of some towers, taken off them.
struct Peeled {
  int64_t level = 0;
  std::shared_ptr<Trail> trail;
  Towers tangents;
  std::vector<std::optional<std::size_t>> numbers;

  explicit Peeled(Towers& inputs) {
    for (Tower const& input : inputs) level = larger(level, input.level);
    if (level == 0) return;
    tangents.resize(inputs.size());
    numbers.resize(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].level < level) continue;
      Tower top = std::move(inputs[i]);
      inputs[i] = std::move(top.parts[0]);
      if (top.trail) numbers[i] = top.number;
      if (top.trail) trail = std::move(top.trail);
      else tangents[i] = std::move(top.parts[1]);
    }
  }
};

inline Towers run_in_graph(Primitive const& primitive, Towers inputs) {
  std::vector<NodePointer> sources;
  sources.reserve(inputs.size());
  for (Tower& input : inputs) sources.push_back(std::move(input.node));
  if (std::count(sources.begin(), sources.end(), nullptr) == std::ssize(sources))
    return primitive.compute(std::move(inputs));
  Visit visit{primitive, inputs};
  Towers results = primitive.compute(std::move(inputs));
  visit.results = outlines_of(results);
  std::vector<Tower*> places;
  for (Tower& result : results) places.push_back(&result);
  attach(places, std::make_unique<VisitFlow>(std::move(visit), std::move(sources)));
  return results;
}

Towers Primitive::operator()(Towers inputs) const {
  for (std::size_t i = 0; i < inputs.size() && !process::records_gradients; ++i) inputs[i] = inputs[i].constant();
  Peeled top{inputs};
  if (top.level == 0) return run_in_graph(*this, std::move(inputs));
  if (!top.trail) {
    Towers both = push(std::move(inputs), std::move(top.tangents));
    std::size_t const count = both.size() / 2;
    for (std::size_t i = 0; i < count; ++i)
      both[i] = Tower::moving(top.level, std::move(both[i]), std::move(both[count + i]));
    both.resize(count);
    return both;
  }
  Visit visit{*this, inputs};
  Towers results = (*this)(std::move(inputs));
  visit.results = outlines_of(results);
  top.trail->entries.push_back({std::move(visit), std::move(top.numbers), top.trail->values});
  for (Tower& result : results) result = top.trail->tracked(std::move(result));
  return results;
}

/// Gives plain results the derivatives that `rule(x, results, tangent)` implies, which is their tangents, and is linear
/// in the last. Reverse mode follows the rule, which it runs on zeros.
template <class Rule> Towers by_tangents(Tower x, Towers results, Rule const& rule) {
  if ((x.level == 0 && !x.node) || !process::records_gradients) return results;
  Tower const given = x;
  Tower tangent = x.level > 0 && !x.trail ? x.parts[1] : Outline{x}.zeros();
  if (x.level == 0) {
    tangent.node = std::move(x.node);
  } else {
    x = given.parts[0];
    results = by_tangents(x, std::move(results), rule);
  }
  if (given.trail) {
    tangent = Tower::above(given.level, std::move(tangent));
    tangent.trail = given.trail;
    tangent.number = given.number;
  }
  Towers tangents = rule(x, results, tangent);
  for (std::size_t i = 0; i < tangents.size(); ++i) {
    if (given.level == 0) {
      results[i].node = tangents[i].node;
    } else if (!given.trail) {
      results[i] = Tower::moving(given.level, std::move(results[i]), std::move(tangents[i]));
    } else if (tangents[i].level == given.level) {
      tangents[i].parts[0] = std::move(results[i]);
      results[i] = std::move(tangents[i]);
    }
  }
  return results;
}

}  // namespace tenet::detail::inline TENET_TARGET::jets
