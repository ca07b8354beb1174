// Ranks, counts, running extremes, distances and differences.
#include "reducing.hpp"

namespace conformance {
namespace {

Value call_median(Arguments const& a) {
  return a.given("dim") ? tenet::median(a.input(), a.integer("dim"), a.flag("keepdim")).values
                        : tenet::median(a.input());
}

Value call_quantile(Arguments const& a) {
  std::string const how = a.text("interpolation");
  // The corpus's results are those of q rounded to f32, though it lists an f64 q unrounded.
  Value const q = a.tensor("q").to(tenet::f32).to(a.tensor("q").dtype());
  if (a.given("dim")) return tenet::quantile(a.input(), q, a.integer("dim"), a.flag("keepdim"), how);
  return a.flag("keepdim") ? tenet::quantile(a.input(), q, tenet::keepdim, how) : tenet::quantile(a.input(), q, how);
}

Value call_bincount(Arguments const& a) {
  if (a.given("weights")) return tenet::bincount(a.input(), a.tensor("weights"), {.minlength = a.integer("minlength")});
  return tenet::bincount(a.input(), {.minlength = a.integer("minlength")});
}

Outputs both(auto const& found) { return {found.values, found.indices}; }

[[maybe_unused]] bool const has_samples = Op::add({
    {"median", call_median},
    {"quantile", call_quantile},
    {"bincount", call_bincount},
    {"kthvalue",
     [](Arguments const& a) {
       return tenet::kthvalue(a.input(), a.integer("k"), a.integer("dim"), a.flag("keepdim")).values;
     }},
    REDUCTION_OP(nanmean),
    UNARY_OP(corrcoef),
    TENSOR_PAIR_OP(isin),
    {"cov",
     [](Arguments const& a) {
       return tenet::cov(a.input(), {.correction = static_cast<double>(a.integer("correction"))});
     }},
    {"histc",
     [](Arguments const& a) {
       return tenet::histc(a.input(), a.integer("bins"),
                           {.min = a.scalar("min").to<double>(), .max = a.scalar("max").to<double>()});
     }},
    {"diff", [](Arguments const& a) { return tenet::diff(a.input(), a.integer("n"), a.integer("dim")); }},
    {"cummax", [](Arguments const& a) { return both(tenet::cummax(a.input(), a.integer("dim"))); }},
    {"cummin", [](Arguments const& a) { return both(tenet::cummin(a.input(), a.integer("dim"))); }},
    {"logcumsumexp", [](Arguments const& a) { return tenet::logcumsumexp(a.input(), a.integer("dim")); }},
    {"cdist", [](Arguments const& a) { return tenet::cdist(a.input(), a.tensor("other"), a.real("p")); }},
    {"trapezoid", [](Arguments const& a) { return tenet::trapezoid(a.input(), a.tensor("x"), a.integer("dim")); }},
    {"gradient", [](Arguments const& a) { return tenet::gradient(a.input(), a.real("spacing"), a.integer("dim")); }},
});

}  // namespace
}  // namespace conformance
