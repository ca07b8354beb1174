// Reductions to the position of an extreme value.
#include "reducing.hpp"

namespace conformance {
namespace {

Outputs call_max(Arguments const& a) {
  auto const found = tenet::max(a.input(), a.integer("dim"), a.flag("keepdim"));
  return {found.values, found.indices};
}

Outputs call_min(Arguments const& a) {
  auto const found = tenet::min(a.input(), a.integer("dim"), a.flag("keepdim"));
  return {found.values, found.indices};
}

[[maybe_unused]] bool const has_positions = Op::add({
    REDUCTION_OP(argmax),
    REDUCTION_OP(argmin),
    {"max", call_max},
    {"min", call_min},
});

}  // namespace
}  // namespace conformance
