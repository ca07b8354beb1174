// Sums, products and their running forms.
#include "reducing.hpp"

namespace conformance {
namespace {

tenet::AnyTensor call_count_nonzero(Arguments const& a) {
  return a.given("dim") ? tenet::count_nonzero(a.input(), a.sizes("dim")) : tenet::count_nonzero(a.input());
}

tenet::AnyTensor call_cumsum(Arguments const& a) {
  return in_dtype(a, [&](tenet::AnyTensor const& x) { return tenet::cumsum(x, a.integer("dim")); });
}

tenet::AnyTensor call_cumprod(Arguments const& a) {
  return in_dtype(a, [&](tenet::AnyTensor const& x) { return tenet::cumprod(x, a.integer("dim")); });
}

[[maybe_unused]] bool const added = Op::add({
    TOTAL_OP(sum),
    TOTAL_OP(nansum),
    TOTAL_OP(prod),
    TOTAL_OP(mean),
    {"count_nonzero", call_count_nonzero},
    {"cumsum", call_cumsum},
    {"cumprod", call_cumprod},
});

}  // namespace
}  // namespace conformance
