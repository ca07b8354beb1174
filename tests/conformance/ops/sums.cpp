// Sums, products and their running forms.
#include "reducing.hpp"

namespace conformance {
namespace {

Value call_count_nonzero(Arguments const& a) {
  return a.given("dim") ? tenet::count_nonzero(a.input(), a.sizes("dim")) : tenet::count_nonzero(a.input());
}

Value call_cumsum(Arguments const& a) {
  return in_dtype(a, [&](Value const& x) { return tenet::cumsum(x, a.integer("dim")); });
}

Value call_cumprod(Arguments const& a) {
  return in_dtype(a, [&](Value const& x) { return tenet::cumprod(x, a.integer("dim")); });
}

[[maybe_unused]] bool const has_sums = Op::add({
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
