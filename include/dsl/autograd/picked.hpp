#pragma once
#include "variable.hpp"

namespace tenet::detail {

#define TENET_UPDATE_PICKED(symbol, Op)                                                                        \
  template <OperandArg X> void operator symbol(X const& /*operand*/) const& { refuse<Fault::read_only, X>(); } \
  template <OperandArg X> TENET_TAGGED void operator symbol(X&& operand)&& {                                   \
    write(dispatch(Op{}, *this, TENET_FORWARD(operand)));                                                      \
  }

/// The elements of a Variable that tensors or lists picked. It is read-only; as a temporary, assigning to it scatters.
template <class Base, bool Writable>
class PickedVariable : public base::RecordedMembers<PickedVariable<Base, Writable>, Base> {
 public:
  static constexpr bool is_stored = false;

  PickedVariable(PickedVariable const&) = default;
  ~PickedVariable() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator)
  TENET_TAGGED void operator=(PickedVariable const& values) && { write(values); }
  template <OperandArg X> TENET_TAGGED void operator=(X&& values) && { write(TENET_FORWARD(values)); }
  template <OperandArg X> void operator=(X const& /*values*/) const& { refuse<Fault::read_only, X>(); }
  // NOLINTEND(misc-unconventional-assign-operator)
  TENET_COMPOUND_ASSIGNMENTS(TENET_UPDATE_PICKED)

 private:
  friend Access;
  PickedVariable(Access /*key*/, std::pair<StatePointer, PickedFrom> parts)
      : base::RecordedMembers<PickedVariable, Base>{std::move(parts.first)}, from_{std::move(parts.second)} {}

  template <class X> TENET_TAGGED void write(X&& values) const {
    if constexpr (Writable)
      Access::adopt<Variable<Base>>(from_.source).index_put_(from_.subscripts, TENET_FORWARD(values));
    else refuse<Fault::read_only, X>();
  }

  PickedFrom from_;
};

#undef TENET_UPDATE_PICKED

}  // namespace tenet::detail
