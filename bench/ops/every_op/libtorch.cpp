// libtorch's side of the family that FAMILY names.
#include <ATen/ATen.h>
#include <c10/core/InferenceMode.h>

#include "ops/every_op/rows.hpp"

#define EITHER(tenet_call, libtorch_call) libtorch_call

namespace bench::operands {
namespace {

using namespace traits;

struct Libtorch {
  struct Recording {
    c10::InferenceMode mode{false};
  };

  template <Kind K> static at::Tensor load(Input const& input) {
    Recording const recording;
    at::Tensor const values = at::from_blob(input.data(), input.sizes());
    constexpr std::array dtypes{at::kFloat, at::kFloat, at::kComplexFloat, at::kInt, at::kLong};
    if constexpr (K == Kind::mask) return values >= 1;
    else return values.to(dtypes[static_cast<std::size_t>(K)]);
  }
  static at::Tensor moved_last(at::Tensor const& tensor, std::int64_t dim) { return tensor.movedim(-1, dim); }

  static bool dense(bool truth) { return truth; }
  static at::Tensor dense(at::Tensor const& result) { return result.resolve_conj().contiguous(); }
  static std::vector<float> values(bool truth) { return {truth ? 1.0F : 0.0F}; }
  static std::vector<float> values(at::Tensor const& result) {
    at::Tensor const floats = at::real(result).to(at::kFloat).contiguous();
    return {floats.data_ptr<float>(), floats.data_ptr<float>() + floats.numel()};
  }

  static at::Tensor leaf(at::Tensor const& stored) { return stored.detach().requires_grad_(); }
  static at::Tensor seed(at::Tensor const& result, Input const& pool) {
    at::Tensor const all = at::from_blob(pool.data(), pool.sizes());
    at::Tensor const enough = result.numel() > pool.numel() ? all.tile({4}) : all;
    return enough.narrow(0, 0, result.numel()).reshape(result.sizes()).to(result.scalar_type());
  }
  // Through a view, libtorch hands out the seed's own memory, which the next pass would add to. tenet copies it.
  static at::Tensor gradient(at::Tensor const& leaf, at::Tensor const& seed) {
    return leaf.grad().is_alias_of(seed) ? leaf.grad().clone() : leaf.grad();
  }
  static void forget(at::Tensor const& leaf) {
    if (leaf.requires_grad()) leaf.mutable_grad().reset();
  }
};

[[maybe_unused]] at::Tensor first(auto const& fields) {
  if constexpr (requires { fields[0]; }) return fields[0];
  else return std::get<0>(fields);
}

[[maybe_unused]] bool const listed = [] {
  Rows<Libtorch> table;
#include BENCH_TEXT(FAMILY.inc)
  return libtorch_families.emplace(BENCH_TEXT(FAMILY), table.cases).second;
}();

}  // namespace
}  // namespace bench::operands
