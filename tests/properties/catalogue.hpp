// Every differentiable operation, once, in a form that the properties can run in any floating dtype.
#pragma once
#include <functional>
#include <string>
#include <tenet/autograd.hpp>
#include <vector>
#ifdef WITH_JETS
#include <tenet/derivatives.hpp>
#endif

namespace test {

using Double = tenet::Tensor<tenet::f64>;
using Doubles = std::vector<Double>;

/// An argument, whose elements are drawn evenly from a range.
struct Input {
  tenet::Sizes sizes;
  double low = -2, high = 2;
};

/// How an operation's errors are measured, when its inputs are far from 1.
enum class Errors : std::uint8_t {
  by_element,  // against each element
  by_tensor,   // against the largest element, since some cancel in the exact result too
  unchecked    // an ordinary input of some op within it is not, or the op only moves elements
};

/// Gives the result and, if there is a `seed` for it, each input's gradient after that.
using Run = std::function<Doubles(Doubles const& inputs, Double const* seed)>;

/// Gives the result and its tangent, and then for each input the gradient of that tangent, weighted by the seed.
using Push = std::function<Doubles(Doubles const& inputs, Doubles const& tangents, Double const& seed)>;

struct Operation {
  std::string name;
  std::vector<Input> inputs;
  Errors errors;
  Run in_f16, in_bf16, in_f32, in_f64;
  Push push;
};

inline std::vector<Operation>& catalogue() {
  static std::vector<Operation> operations;
  return operations;
}

template <tenet::ScalarType S> using Operands = std::vector<tenet::Variable<tenet::Tensor<S>>>;

template <tenet::ScalarType S> Run run_in(tenet::Variable<tenet::Tensor<S>> (*f)(Operands<S> const&)) {
  return [f](Doubles const& inputs, Double const* seed) {
    Operands<S> operands;
    for (Double const& input : inputs) operands.push_back(tenet::Parameter{input.to<S>().clone()});
    auto const result = f(operands);
    Doubles outcome{result.detach().template to<tenet::f64>()};
    if (seed == nullptr) return outcome;
    result.backward(seed->to<S>());
    for (auto const& operand : operands) outcome.emplace_back(operand.grad().template to<tenet::f64>());
    return outcome;
  };
}

#ifdef WITH_JETS
/// This is how `hvp` goes, and so one instance of the operation serves for both orders.
Push push_of(auto f) {
  return [f](Doubles const& inputs, Doubles const& tangents, Double const& seed) {
    auto const moved = [&](auto const& x) { return tenet::jvp(f, x, tangents); };
    auto [values, gradients] = tenet::vjp(moved, inputs, std::tuple{tenet::zeros_like(seed), seed});
    gradients.insert(gradients.begin(), {std::get<0>(values), std::get<1>(values)});
    return gradients;
  };
}
#endif

inline bool enter(char const* name, Errors errors, std::vector<Input> const& inputs, auto f) {
  using enum tenet::ScalarType;
#if defined(IN_EVERY_PRECISION)
  catalogue().push_back({name, inputs, errors, run_in<f16>(f), run_in<bf16>(f), run_in<f32>(f), run_in<f64>(f), {}});
#elif defined(WITH_JETS)
  catalogue().push_back({name, inputs, errors, {}, {}, {}, run_in<f64>(f), push_of(f)});
#else
  catalogue().push_back({name, inputs, errors, {}, {}, {}, run_in<f64>(f), {}});
#endif
  return true;
}

}  // namespace test

/// Enters an expression of the operands `x[0]`, `x[1]`, ..., with a list of their Inputs in parentheses.
#define OPERATION(errors, inputs, ...)                                                              \
  test::enter(#__VA_ARGS__, test::Errors::errors, std::vector<test::Input> OPERATION_INPUTS inputs, \
              []<class V>(std::vector<V> const& x) -> V { return __VA_ARGS__; })
#define OPERATION_INPUTS(...) {__VA_ARGS__}
