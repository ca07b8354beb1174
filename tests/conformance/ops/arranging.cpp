// Grids, repeats, diagonals and other arrangements of elements.
#include "../registry.hpp"

namespace conformance {
namespace {

Value call_repeat_interleave(Arguments const& a) {
  auto const by = [&](auto const& repeats) {
    return a.given("dim") ? tenet::repeat_interleave(a.input(), repeats, a.integer("dim"))
                          : tenet::repeat_interleave(a.input(), repeats);
  };
  return a.is_tensor("repeats") ? by(a.tensor("repeats")) : by(a.scalar("repeats").to<std::int64_t>());
}

Value call_scatter_reduce(Arguments const& a) {
  return tenet::scatter_reduce(a.input(), a.integer("dim"), a.tensor("index"), a.tensor("src"), a.text("reduce"),
                               {.include_self = a.flag("include_self")});
}

[[maybe_unused]] bool const has_arranging = Op::add({
    {"meshgrid", [](Arguments const& a) { return tenet::meshgrid(a.tensors("tensors"), a.text("indexing")); }},
    {"repeat_interleave", call_repeat_interleave},
    {"scatter_reduce", call_scatter_reduce},
    {"tile", [](Arguments const& a) { return tenet::tile(a.input(), a.sizes("dims")); }},
    {"diag", [](Arguments const& a) { return tenet::diag(a.input(), a.integer("diagonal")); }},
    {"diag_embed",
     [](Arguments const& a) {
       return tenet::diag_embed(a.input(), a.integer("offset"), a.integer("dim1"), a.integer("dim2"));
     }},
    {"rot90", [](Arguments const& a) { return tenet::rot90(a.input(), a.integer("k"), a.sizes("dims")); }},
    {"pad_with_mode", [](Arguments const& a) { return tenet::pad(a.input(), a.sizes("pad"), a.text("mode")); }},
    {"view_as_real", [](Arguments const& a) { return tenet::view_as_real(a.input()).eval(); }},
    {"view_as_complex", [](Arguments const& a) { return tenet::view_as_complex(a.input().clone()).eval(); }},
});

}  // namespace
}  // namespace conformance
