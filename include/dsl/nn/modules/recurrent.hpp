// Stacks of recurrent layers.
#pragma once
#include "../ops/dropout.hpp"
#include "layer.hpp"
#include "recurrence.hpp"

namespace tenet::detail {

struct RecurrentSettings {
  int64_t num_layers = 1;
  bool bias = true, batch_first = false;
  double dropout = 0;
  bool bidirectional = false;
};

template <class Output, class State> struct LstmResult {
  Output output;
  State h_n, c_n;
};
template <class Output, class State> struct GruResult {
  Output output;
  State h_n;
};

template <bool HasCell, ScalarType S, Backend B, auto In, auto Hidden> class RecurrentLayer : public Layer<S, B> {
 public:
  using Options = RecurrentSettings;

  bool training = true;
  static constexpr char const* tenet_member_names() { return ""; }
  [[nodiscard]] auto tenet_members() const { return std::tie(weights_); }

  template <Integer Count>
  TENET_TAGGED RecurrentLayer(int64_t input_size, Count hidden_size, Options const& options = {})
      : inputs_{layer_size<In>(name, "input_size", input_size, 1)},
        width_{layer_size<Hidden>(name, "hidden_size", AnyInteger{hidden_size}, 1)},
        directions_{options.bidirectional ? 2 : 1},
        options_{options} {
    layer_size(name, "num_layers", options.num_layers, 1);
    Dropout::check(options.dropout);
    for (int64_t run = 0; run < runs(); ++run) {
      auto const add = [&](char const* kind, Sizes const& columns) {
        weights_.emplace_back(
            text({kind, "_l", run / directions_, run % directions_ == 1 ? "_reverse" : ""}),
            Parameter{RecurrentLayer::for_fan_in(joined({(HasCell ? 4 : 3) * width_}, columns), width_)});
      };
      add("weight_ih", {run < directions_ ? inputs_ : directions_ * width_});
      add("weight_hh", {width_});
      if (options.bias) add("bias_ih", {});
      if (options.bias) add("bias_hh", {});
    }
  }
  TENET_TAGGED RecurrentLayer(Options const& options = {})
    requires are_given<In, Hidden>
      : RecurrentLayer{In, Hidden, options} {}

  /// The first states, `h_0` and for an LSTM `c_0`, are zeros unless given.
  template <TensorKind X, TensorKind... State>
    requires(sizeof...(State) == 0 || sizeof...(State) == (HasCell ? 2 : 1))
  TENET_TAGGED auto operator()(X const& x, State const&... first) const {
    using Value = typename RecurrentLayer::template ValueFor<X, State...>;
    std::vector<Value> states{
        Value{RecurrentLayer::template through<KeepsFeatures<Hidden>>(first, std::identity{})}...};
    // Whether the output is twice as wide is known only at run time.
    auto const output = RecurrentLayer::template through<ChangesFeatures<In, dyn>>(
        x, [&](Value const& in) { return through_all(in, states); });
    using Output = Bare<decltype(output)>;
    if constexpr (HasCell) return LstmResult<Output, Value>{output, states[0], states[1]};
    else return GruResult<Output, Value>{output, states[0]};
  }

 private:
  static constexpr ScalarType C = compute_dtype(S);
  static constexpr std::string_view name = HasCell ? "Lstm" : "Gru";

  [[nodiscard]] int64_t runs() const { return options_.num_layers * directions_; }

  /// Turns the first states, if any, into the last.
  template <class Value> TENET_TAGGED Value through_all(Value const& given, std::vector<Value>& states) const {
    using Wide = WrappedLike<Tensor<C, B>, Value>;
    bool const is_batched = given.dim() == 3, turns = is_batched && options_.batch_first;
    if ((!is_batched && given.dim() != 2) || given.size(-1) != inputs_ || given.size(turns ? 1 : 0) == 0)
      fail<ShapeError>(name, {"the input must be ", options_.batch_first ? "[N, L, " : "[L, N, ", inputs_, "] or [L, ",
                              inputs_, "] with at least one step, not ", given.sizes()});
    Wide x = (turns ? given.transpose(0, 1) : is_batched ? given : given.unsqueeze(1)).template to<C>().contiguous();
    int64_t const steps = x.size(0);
    Sizes const stacked{runs(), x.size(1), width_}, shown = is_batched ? stacked : Sizes{runs(), width_};
    if (states.empty()) states.assign(HasCell ? 2 : 1, given.detach().new_zeros(shown));
    for (Value const& state : states)
      if (state.sizes() != shown)
        fail<ShapeError>(name, {"a first state must have shape ", shown, ", not ", state.sizes()});

    Wide const h_0 = states.front().template to<C>().reshape(stacked),
               c_0 = states.back().template to<C>().reshape(stacked);
    std::vector<Wide> last[2], outputs;
    for (int64_t run = 0; run < runs(); ++run) {
      bool const is_reversed = run % directions_ == 1;
      Wide const all = states_of(run, is_reversed ? flip(x, {0}) : x, h_0[run], c_0[run]),
                 each = all.narrow(0, 1, steps);
      outputs.push_back(is_reversed ? flip(each, {0}) : each);
      for (std::size_t i = 0; i < states.size(); ++i) last[i].push_back(all[to_size(steps) + i]);
      if (std::ssize(outputs) < directions_) continue;
      x = directions_ == 1 ? outputs[0] : cat(outputs, 2);
      outputs.clear();
      if (run + 1 < runs()) x = dropout(x, options_.dropout, training);
      else if (directions_ == 1) x = x.clone();  // backward needs the states, and the caller may write to the output
    }
    for (std::size_t i = 0; i < states.size(); ++i) states[i] = stack(last[i]).reshape(shown).template to<S>();
    return (turns ? x.transpose(0, 1) : is_batched ? x : x.squeeze(1)).template to<S>();
  }

  template <class Wide>
  [[nodiscard]] TENET_TAGGED Wide states_of(int64_t run, Wide const& x, Wide const& h_0,
                                            [[maybe_unused]] Wide const& c_0) const {
    auto const weight = [&](int64_t i) {
      if (i < 2 || options_.bias)
        return Wide{weights_.at(to_size(run * (options_.bias ? 4 : 2) + i)).second.template to<C>()};
      return Wide{x.detach().new_zeros({(HasCell ? 4 : 3) * width_})};
    };
    if constexpr (HasCell) {
      return Recurrence<LstmCell>{}(linear(x, weight(0), weight(2) + weight(3)), h_0, c_0, weight(1));
    } else {
      Wide const recurrent = weight(3), outside_reset = pad(recurrent.narrow(0, 0, 2 * width_), {0, width_});
      return Recurrence<GruCell>{}(linear(x, weight(0), weight(2) + outside_reset), h_0,
                                   recurrent.narrow(0, 2 * width_, width_), weight(1));
    }
  }

  int64_t inputs_, width_, directions_;
  Options options_;
  /// Under PyTorch's names, such as "weight_ih_l0", which are keys of the layer itself.
  std::vector<std::pair<std::string, Parameter<Tensor<S, B>>>> weights_;
};

}  // namespace tenet::detail

namespace tenet::nn {

/// Long short-term memory over a sequence; a call gives `output`, `h_n` and `c_n`.
template <ScalarType S, Backend B = CPU, auto In = dyn, auto Hidden = dyn>
using Lstm = detail::RecurrentLayer<true, S, B, In, Hidden>;
/// Gated recurrent units over a sequence; a call gives `output` and `h_n`.
template <ScalarType S, Backend B = CPU, auto In = dyn, auto Hidden = dyn>
using Gru = detail::RecurrentLayer<false, S, B, In, Hidden>;

}  // namespace tenet::nn
