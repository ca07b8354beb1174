// L-BFGS. All its parameters are one vector in f64, on their device.
#pragma once
#include <deque>

#include "../../autograd/optimizers.hpp"
#include "../../support/choice.hpp"
#include "line_search.hpp"
#include "stored_numbers.hpp"

namespace tenet {
namespace detail {

struct LineSearchMethod {
  static constexpr std::string_view operation = "line_search_fn", words[]{"none", "strong_wolfe"};
  enum class Value : std::uint8_t { none, strong_wolfe };
};

}  // namespace detail

/// The settings of `Lbfgs`.
struct LbfgsOptions {
  double lr = 1;
  std::int64_t max_iter = 20;
  std::optional<std::int64_t> max_eval{};  // a quarter more than max_iter
  double tolerance_grad = 1e-7, tolerance_change = 1e-9;
  std::int64_t history_size = 100;
  detail::Choice<detail::LineSearchMethod> line_search_fn = "none";
};

namespace detail {

/// No vector in it is ever written to.
struct Curvature {
  struct Pair {
    Handle step, gradient_change;
    double product;
  };
  std::deque<Pair> pairs;
  double scale = 1;
  Handle last_step, last_gradient;  // absent at first
};

inline void check_options(LbfgsOptions const& options) {
  if (!(options.lr >= 0) || options.max_iter < 0 || options.max_iter > int64_t{1} << 60 || options.history_size < 1)
    fail<ValueError>("Lbfgs",
                     {"lr (", options.lr, ") and max_iter (", options.max_iter,
                      ") must not be negative, and history_size (", options.history_size, ") must be positive"});
}

/// A complex tensor counts as its parts.
inline Handle real_parts(Handle const& x) { return is_complex(x->dtype) ? restride::as_real(x) : x; }

inline namespace TENET_TARGET {

template <Backend B> struct LbfgsRun {
  using Vector = Tensor<f64, B>;
  std::vector<StatePointer> const& leaves;
  int64_t length;
  LbfgsOptions const& options;
  Curvature& memory;
  std::function<double()> const& evaluate;

  void from(double loss) const {
    Vector gradient = gathered(true);
    int64_t spare = options.max_eval.value_or(options.max_iter * 5 / 4) - 1;
    for (int64_t round = 1; round <= options.max_iter && !(largest(gradient) <= options.tolerance_grad); ++round) {
      bool const is_first = !memory.last_step;
      if (!is_first) learn_from(gradient);
      Vector const direction = descent(gradient), origin = gathered(false);
      double const first_step = options.lr * (is_first ? std::min(1.0, 1 / sum(abs(gradient)).item()) : 1);
      auto const attempt = [&](double step) {
        scatter(origin + direction * step);
        --spare;
        double const there = evaluate();
        Vector const found = gathered(true);
        return Trial{step, there, inner(found, direction), Access::handle(found)};
      };
      Trial const start{0, loss, inner(gradient, direction), Access::handle(gradient)};
      bool const descends = !(start.slope > -options.tolerance_change),
                 searches = options.line_search_fn.value != LineSearchMethod::Value::none;
      Trial reached{first_step, loss, 0, start.gradient};
      if (descends && searches)
        reached = WolfeSearch{start, attempt, spare, 1e-9 / largest(direction)}.from(first_step);
      else if (descends && round < options.max_iter) reached = attempt(first_step);
      Vector const step = direction * reached.step;
      memory.last_gradient = start.gradient;
      memory.last_step = Access::handle(step);
      if (!descends) return;
      scatter(origin + direction * reached.step);
      if (spare <= 0 || largest(step) <= options.tolerance_change ||
          std::abs(reached.loss - loss) < options.tolerance_change)
        return;
      loss = reached.loss;
      gradient = vector(reached.gradient);
    }
  }

 private:
  static Vector vector(Handle const& x) { return Access::adopt<Vector>(x); }
  static double inner(Vector const& a, Vector const& b) { return sum(a * b).item(); }
  static double largest(Vector const& x) { return x.numel() == 0 ? 0 : amax(abs(x)).item(); }

  /// Calls `f(leaf, its stretch of all)`, which has the leaf's shape.
  void by_leaves(Handle const& all, auto const& f) const {
    int64_t at = 0;
    for (StatePointer const& leaf : leaves) {
      Handle const value = real_parts(leaf->value);
      f(*leaf, all.view(value->sizes, contiguous_strides(value->sizes), at));
      at += value->numel;
    }
  }

  [[nodiscard]] Vector gathered(bool of_gradients) const {
    Handle const all = filled<B>(f64, {length}, leaves[0]->value->device, 0);
    by_leaves(all, [&](VariableState const& leaf, Handle const& stretch) {
      auto const take = [&](Handle const& x) { Kernels<B>::copy(stretch, converted<B>(real_parts(x), f64)); };
      if (!of_gradients) take(leaf.value);
      else if (leaf.node) with_gradient(leaf, take);
    });
    return vector(all);
  }

  void scatter(Vector const& all) const {
    by_leaves(Access::handle(all), [&](VariableState const& leaf, Handle const& stretch) {
      if (!leaf.node) return;
      Handle const value = real_parts(leaf.value);
      before_write(value);
      Kernels<B>::copy(value, converted<B>(stretch, value->dtype));
    });
  }

  void learn_from(Vector const& gradient) const {
    Vector const change = gradient - vector(memory.last_gradient);
    double const curvature = inner(change, vector(memory.last_step));
    if (!(curvature > 1e-10)) return;
    memory.pairs.push_back({memory.last_step, Access::handle(change), curvature});
    while (std::ssize(memory.pairs) > options.history_size) memory.pairs.pop_front();
    memory.scale = curvature / inner(change, change);
  }

  /// The two-loop recursion.
  [[nodiscard]] Vector descent(Vector const& gradient) const {
    Vector direction = gradient * -1.0;
    std::vector<double> shares(memory.pairs.size());
    for (std::size_t i = shares.size(); i-- > 0;) {
      shares[i] = inner(vector(memory.pairs[i].step), direction) / memory.pairs[i].product;
      direction += vector(memory.pairs[i].gradient_change) * -shares[i];
    }
    direction = direction * memory.scale;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      double const back = inner(vector(memory.pairs[i].gradient_change), direction) / memory.pairs[i].product;
      direction += vector(memory.pairs[i].step) * (shares[i] - back);
    }
    return direction;
  }
};

}  // namespace TENET_TARGET
}  // namespace detail

/// The limited-memory BFGS method, for a loss that can be computed again at will.
class Lbfgs : public detail::base::Scheduled {
 public:
  /// The settings for the next step.
  LbfgsOptions options;

  /// Takes leaves on one device, in braces or as a range.
  template <std::ranges::range R = std::initializer_list<Variable<AnyTensor>>>
  TENET_TAGGED explicit Lbfgs(R const& parameters, LbfgsOptions settings = {}) : options{settings} {
    detail::check_options(options);
    std::set<detail::VariableState const*> seen;
    for (auto const& parameter : parameters) {
      detail::StatePointer const& leaf = leaves_.emplace_back(detail::Access::inside(parameter));
      detail::check_optimizable("Lbfgs", *leaf, !seen.insert(leaf.get()).second);
      detail::check_same_device("Lbfgs", *leaves_[0]->value, *leaf->value);
      length_ += detail::real_parts(leaf->value)->numel;
    }
    if (leaves_.empty()) detail::fail<ValueError>("Lbfgs", {"there are no parameters to update"});
  }

  /// Starts each parameter's gradient afresh.
  void zero_grad() const {
    for (detail::StatePointer const& leaf : leaves_) leaf->forget_gradient();
  }

  /// Iterates, and gives the first result of `closure()`, which clears the gradients, runs backward and gives the loss.
  template <class Closure> TENET_TAGGED auto step(Closure&& closure) {
    detail::check_options(options);
    for (detail::StatePointer const& leaf : leaves_) detail::check_writable("Lbfgs", *leaf->value);
    detail::Recording const on{true};
    auto const number_of = []<class Loss>(Loss const& loss) -> double {
      if constexpr (std::is_arithmetic_v<Loss>) return loss;
      else return loss.template item<double>();
    };
    auto first = closure();
    std::function<double()> const evaluate = [&] { return number_of(closure()); };
    detail::on_backend("Lbfgs", leaves_[0]->value->device, [&]<Backend B>() {
      detail::LbfgsRun<B>{leaves_, length_, options, memory_, evaluate}.from(number_of(first));
    });
    return first;
  }

  /// It has one group of settings.
  [[nodiscard]] static std::int64_t group_count() { return 1; }
  [[nodiscard]] LbfgsOptions& group_options(std::int64_t group) {
    if (group != 0) detail::fail<IndexError>("group_options", {"there is no group ", group, " among 1"});
    return options;
  }

  /// A copy of the rate and of the curvature that it has learnt.
  template <class Any = AnyTensor> [[nodiscard]] TENET_TAGGED TensorDict state_dict() const {
    TensorDict state;
    auto const put = [&](std::string const& key, detail::Handle const& x) {
      state.insert_or_assign(key, detail::Access::adopt<Any>(x).clone());
    };
    detail::put_number(state, "format_version", detail::Dependent<Any, std::int64_t>{detail::state_version});
    detail::put_number(state, "param_groups.0.lr", detail::Dependent<Any, double>{options.lr});
    if (!memory_.last_step) return state;
    detail::put_number(state, "state.scale", detail::Dependent<Any, double>{memory_.scale});
    put("state.last_step", memory_.last_step);
    put("state.last_gradient", memory_.last_gradient);
    for (std::size_t i = 0; i < memory_.pairs.size(); ++i) {
      std::string const prefix = detail::text({"state.pairs.", i});
      put(prefix + ".step", memory_.pairs[i].step);
      put(prefix + ".gradient_change", memory_.pairs[i].gradient_change);
      detail::put_number(state, prefix + ".product", detail::Dependent<Any, double>{memory_.pairs[i].product});
    }
    return state;
  }

  /// Goes on from such a state; one that does not fit changes nothing.
  template <class Any = AnyTensor> TENET_TAGGED void load_state_dict(TensorDict const& state) {
    using namespace detail;
    StateReader reader{state};
    auto const number = [&](std::string const& key) {
      Dependent<Any, double> value = 0;
      take_number(reader, key, value);
      return value;
    };
    auto const vector = [&](std::string const& key) {
      Handle const x = reader.take(key, {length_}, f64);
      return x ? Handle{Access::stored(Access::adopt<Any>(x).to(f64).to(leaves_[0]->value->device).clone())} : x;
    };
    check_state_version<Dependent<Any, std::int64_t>>(reader);
    double const lr = number("param_groups.0.lr");
    Curvature read;
    if (reader.has("state.scale"))
      read = {{}, number("state.scale"), vector("state.last_step"), vector("state.last_gradient")};
    for (std::string prefix; reader.has((prefix = text({"state.pairs.", read.pairs.size()})) + ".step");)
      read.pairs.push_back(
          {vector(prefix + ".step"), vector(prefix + ".gradient_change"), number(prefix + ".product")});
    reader.conclude(true);
    options.lr = lr;
    memory_ = std::move(read);
  }

 private:
  std::vector<detail::StatePointer> leaves_;
  std::int64_t length_ = 0;
  detail::Curvature memory_;
};

}  // namespace tenet
