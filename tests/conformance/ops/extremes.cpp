// Reductions to an extreme value.
#include "reducing.hpp"

namespace conformance {
namespace {

[[maybe_unused]] bool const has_extremes = Op::add({
    REDUCTION_OP(amax),
    REDUCTION_OP(amin),
    REDUCTION_OP(any),
    REDUCTION_OP(all),
});

}  // namespace
}  // namespace conformance
