// Views, constructors, and ops that only move elements.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_squeeze(Arguments const& a) {
  return a.given("dim") ? tenet::squeeze(a.input(), a.sizes("dim")) : tenet::squeeze(a.input());
}

Value call_eye(Arguments const& a) {
  return a.given("m") ? tenet::eye(a.integer("n"), a.integer("m"), a.options())
                      : tenet::eye(a.integer("n"), a.options());
}

Outputs call_split(Arguments const& a) {
  if (a.given("sections")) return tenet::split(a.input(), a.sizes("sections"), a.integer("dim"));
  return tenet::split(a.input(), a.integer("split_size"), a.integer("dim"));
}

Value call_roll(Arguments const& a) {
  return a.given("dims") ? tenet::roll(a.input(), a.sizes("shifts"), a.sizes("dims"))
                         : tenet::roll(a.input(), a.sizes("shifts"));
}

[[maybe_unused]] bool const has_shapes = Op::add({
    {"reshape", [](Arguments const& a) { return tenet::reshape(a.input(), a.sizes("shape")); }},
    {"permute", [](Arguments const& a) { return tenet::permute(a.input(), a.sizes("dims")); }},
    {"transpose", [](Arguments const& a) { return tenet::transpose(a.input(), a.integer("dim0"), a.integer("dim1")); }},
    {"squeeze", call_squeeze},
    {"unsqueeze", [](Arguments const& a) { return tenet::unsqueeze(a.input(), a.integer("dim")); }},
    {"flatten",
     [](Arguments const& a) { return tenet::flatten(a.input(), a.integer("start_dim"), a.integer("end_dim")); }},
    {"expand", [](Arguments const& a) { return tenet::expand(a.input(), a.sizes("size")); }},
    {"narrow",
     [](Arguments const& a) {
       return tenet::narrow(a.input(), a.integer("dim"), a.integer("start"), a.integer("length"));
     }},
    {"select", [](Arguments const& a) { return tenet::select(a.input(), a.integer("dim"), a.integer("index")); }},
    {"diagonal",
     [](Arguments const& a) {
       return tenet::diagonal(a.input(), a.integer("offset"), a.integer("dim1"), a.integer("dim2"));
     }},
    {"unfold",
     [](Arguments const& a) {
       return tenet::unfold(a.input(), a.integer("dimension"), a.integer("size"), a.integer("step"));
     }},
    {"movedim",
     [](Arguments const& a) { return tenet::movedim(a.input(), a.sizes("source"), a.sizes("destination")); }},
    {"arange",
     [](Arguments const& a) -> Value {
       return tenet::arange(a.scalar("start"), a.scalar("end"), a.scalar("step"), a.options());
     }},
    {"linspace",
     [](Arguments const& a) -> Value {
       return tenet::linspace(a.scalar("start"), a.scalar("end"), a.integer("steps"), a.options());
     }},
    {"eye", call_eye},
    {"full",
     [](Arguments const& a) -> Value { return tenet::full(a.sizes("size"), a.scalar("fill_value"), a.options()); }},
    {"split", call_split},
    {"chunk", [](Arguments const& a) { return tenet::chunk(a.input(), a.integer("chunks"), a.integer("dim")); }},
    {"unbind", [](Arguments const& a) { return tenet::unbind(a.input(), a.integer("dim")); }},
    {"flip", [](Arguments const& a) { return tenet::flip(a.input(), a.sizes("dims")); }},
    {"roll", call_roll},
    {"cat", [](Arguments const& a) { return tenet::cat(a.tensors("tensors"), a.integer("dim")); }},
    {"stack", [](Arguments const& a) { return tenet::stack(a.tensors("tensors"), a.integer("dim")); }},
    {"repeat", [](Arguments const& a) { return tenet::repeat(a.input(), a.sizes("repeats")); }},
    {"pad", [](Arguments const& a) { return tenet::pad(a.input(), a.sizes("pad"), a.scalar("value")); }},
});

}  // namespace
}  // namespace conformance
