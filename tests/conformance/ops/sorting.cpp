// Sorting and searching.
#include "../registry.hpp"

namespace conformance {
namespace {

Outputs call_sort(Arguments const& a) {
  auto const sorted = tenet::sort(a.input(), a.integer("dim"), {.descending = a.flag("descending")});
  return {sorted.values, sorted.indices};
}

Outputs call_topk(Arguments const& a) {
  auto const top = tenet::topk(a.input(), a.integer("k"), a.integer("dim"), {.largest = a.flag("largest")});
  return {top.values, top.indices};
}

Value call_searchsorted(Arguments const& a) {
  tenet::SearchOptions const options{.right = a.flag("right")};
  return a.with_operand(
      "values", [&](auto const& values) { return tenet::searchsorted(a.tensor("sorted_sequence"), values, options); });
}

Outputs call_unique(Arguments const& a) {
  auto const distinct = tenet::unique(a.input());
  return {distinct.values, distinct.inverse, distinct.counts};
}

[[maybe_unused]] bool const has_sorting = Op::add({
    {"sort", call_sort},
    {"argsort",
     [](Arguments const& a) {
       return tenet::argsort(a.input(), a.integer("dim"), {.descending = a.flag("descending")});
     }},
    {"topk", call_topk},
    {"searchsorted", call_searchsorted},
    {"unique", call_unique},
});

}  // namespace
}  // namespace conformance
