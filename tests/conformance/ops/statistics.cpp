// Spreads and norms.
#include "reducing.hpp"

namespace conformance {
namespace {

tenet::VarianceOptions correction_of(Arguments const& a) { return {.correction = a.real("correction")}; }

[[maybe_unused]] bool const has_statistics = Op::add({
    {"var", [](Arguments const& a) { return reduced(a.input(), a, OVERLOADS_OF(var), correction_of(a)); }},
    {"std", [](Arguments const& a) { return reduced(a.input(), a, OVERLOADS_OF(stddev), correction_of(a)); }},
    {"vector_norm",
     [](Arguments const& a) {
       return reduced(a.input(), a, OVERLOADS_OF(vector_norm), tenet::NormOptions{.ord = a.real("ord")});
     }},
    REDUCTION_OP(logsumexp),
});

}  // namespace
}  // namespace conformance
