// What a dtype known only at run time costs on a large tensor.
#include <tenet/any.hpp>

#include "harness/tenet_trial.hpp"
#include "overheads/overheads.hpp"

namespace bench {
namespace {

using namespace tenet;

template <class Operation, std::size_t... Index> Trial plain(Inputs const& in) {
  return tenet_trial([... operands = borrow(in[Index])] { return Operation{}(operands...); });
}

template <class Operation, std::size_t... Index> Trial erased(Inputs const& in) {
  return make_trial([... operands = AnyTensor{borrow(in[Index])}]() -> AnyTensor { return Operation{}(operands...); },
                    [](AnyTensor const& result) { return values_of(result.as<f32>()); });
}

// `Index` lists the operation's operands.
template <std::size_t... Index, class Operation>
Race typed_and_erased(std::string const& name, Operation /*stateless*/) {
  return {name,
          std::vector(sizeof...(Index), InputSpec{{1 << 20}}),
          {{"plain", plain<Operation, Index...>}, {"AnyTensor", erased<Operation, Index...>}}};
}

}  // namespace

std::vector<Race> any_tensor_overheads() {
  return {
      typed_and_erased<0, 1>("erased_add_1m", [](auto const& a, auto const& b) { return a + b; }),
      typed_and_erased<0>("erased_exp_1m", [](auto const& a) { return exp(a); }),
      typed_and_erased<0>("erased_sum_1m", [](auto const& a) { return sum(a); }),
  };
}

}  // namespace bench
