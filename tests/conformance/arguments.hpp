// A case's arguments, as the types of tenet's public interface.
#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <tenet/autograd.hpp>
#include <vector>

#include "corpus/json.hpp"

namespace conformance {

/// A Variable that requires no gradient only passes its calls on to the AnyTensor within.
using Value = tenet::Variable<tenet::AnyTensor>;

Value read_tensor(Json const& value, tenet::Device device);

/// A call that C++ cannot even spell, such as an option that is not in its enum. It counts as refused.
struct Unspellable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct SparseParts {
  Value indices, values;
  tenet::Sizes sizes;
};

/// No accessor throws a tenet::Error, so a malformed argument never passes for a refused call.
class Arguments {
 public:
  /// The arguments named as `differentiated` require a gradient.
  Arguments(Json values, tenet::Device device, std::vector<std::string> const& differentiated);

  /// The variables behind such an argument: itself, a list's items, or a sparse tensor's values.
  [[nodiscard]] std::vector<Value> const& leaves(std::string const& name) const;

  /// Whether the argument is not null.
  [[nodiscard]] bool given(char const* name) const;
  [[nodiscard]] bool is_tensor(char const* name) const;

  [[nodiscard]] Value tensor(char const* name) const;
  [[nodiscard]] Value input() const;
  [[nodiscard]] bool is_sparse(char const* name) const;
  [[nodiscard]] SparseParts sparse(char const* name) const;
  [[nodiscard]] std::vector<Value> tensors(char const* name) const;
  [[nodiscard]] std::vector<tenet::Index> subscripts(char const* name) const;
  [[nodiscard]] tenet::Scalar scalar(char const* name) const;
  [[nodiscard]] double real(char const* name) const;
  [[nodiscard]] std::optional<double> optional_real(char const* name) const;
  [[nodiscard]] std::int64_t integer(char const* name) const;
  /// A list of integers, or one integer as a list.
  [[nodiscard]] tenet::Sizes sizes(char const* name) const;
  [[nodiscard]] bool flag(char const* name) const;
  [[nodiscard]] std::string text(char const* name) const;
  [[nodiscard]] tenet::ScalarType dtype() const;
  /// A constructor's options: the `dtype` argument and the run's device.
  [[nodiscard]] tenet::Options options() const;

  /// The `reduction` of a loss.
  [[nodiscard]] tenet::LossReduction reduction() const;

  /// Calls `f` with an argument that is a tensor or a scalar.
  template <class F> Value with_operand(char const* name, F f) const {
    if (is_tensor(name)) return f(tensor(name));
    return f(scalar(name));
  }

  /// Calls `f` with a real scalar as a plain number of its kind, which is how it promotes a typed tensor.
  template <class F> Value with_number(char const* name, F f) const {
    if (values_[name].has("bool")) return f(values_[name]["bool"].flag());
    if (values_[name].has("int")) return f(values_[name]["int"].integer());
    return f(real(name));
  }

  /// Calls `f` with two arguments that are tensors or scalars, of which at least one is a tensor.
  template <class F> Value with_operands(char const* first, char const* second, F f) const {
    if (!is_tensor(first)) return f(scalar(first), tensor(second));
    if (!is_tensor(second)) return f(tensor(first), scalar(second));
    return f(tensor(first), tensor(second));
  }

  /// Calls `f` with a tensor argument, or with `std::nullopt` if it is null.
  template <class F> Value with_optional(char const* name, F f) const {
    if (given(name)) return f(tensor(name));
    return f(std::nullopt);
  }

 private:
  Json values_;
  tenet::Device device_;
  std::map<std::string, std::vector<Value>> leaves_;
};

}  // namespace conformance
