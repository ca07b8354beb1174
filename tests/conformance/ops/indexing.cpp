// Reading and writing by index.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_getitem(Arguments const& a) { return a.input().index(a.subscripts("indices")); }

Value call_index_put(Arguments const& a) {
  tenet::IndexPutOptions const options{.accumulate = a.flag("accumulate")};
  return a.with_operand("values", [&](auto const& values) {
    return tenet::index_put(a.input(), a.subscripts("indices"), values, options);
  });
}

Value call_scatter(Arguments const& a) {
  return a.with_operand("src", [&](auto const& source) {
    return tenet::scatter(a.input(), a.integer("dim"), a.tensor("index"), source);
  });
}

Value call_take_along_dim(Arguments const& a) {
  if (a.given("dim")) return tenet::take_along_dim(a.input(), a.tensor("indices"), a.integer("dim"));
  return tenet::take_along_dim(a.input(), a.tensor("indices"));
}

[[maybe_unused]] bool const has_indexing = Op::add({
    {"getitem", call_getitem},
    {"index_put", call_index_put},
    {"index_select",
     [](Arguments const& a) { return tenet::index_select(a.input(), a.integer("dim"), a.tensor("index")); }},
    {"gather", [](Arguments const& a) { return tenet::gather(a.input(), a.integer("dim"), a.tensor("index")); }},
    {"scatter", call_scatter},
    {"scatter_add",
     [](Arguments const& a) {
       return tenet::scatter_add(a.input(), a.integer("dim"), a.tensor("index"), a.tensor("src"));
     }},
    {"index_add",
     [](Arguments const& a) {
       return tenet::index_add(a.input(), a.integer("dim"), a.tensor("index"), a.tensor("source"));
     }},
    {"masked_select", [](Arguments const& a) { return tenet::masked_select(a.input(), a.tensor("mask")); }},
    UNARY_OP(nonzero),
    {"one_hot", [](Arguments const& a) { return tenet::one_hot(a.input(), a.integer("num_classes")); }},
    {"embedding", [](Arguments const& a) { return tenet::embedding(a.input(), a.tensor("weight")); }},
    {"take_along_dim", call_take_along_dim},
});

}  // namespace
}  // namespace conformance
