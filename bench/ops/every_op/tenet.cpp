// tenet's side of the family that FAMILY names.
#include <tenet/autograd.hpp>
#include <tenet/fft.hpp>
#include <tenet/linalg.hpp>
#include <tenet/nn.hpp>

#include "harness/tenet_trial.hpp"
#include "ops/every_op/rows.hpp"

#define EITHER(tenet_call, libtorch_call) tenet_call

namespace bench::operands {
namespace {

using namespace tenet;
using namespace traits;

struct Tenet {
  struct Recording {};

  template <Kind K> static auto load(Input const& input) {
    if constexpr (K == Kind::mask) return (borrow(input) >= 1).eval();
    else return borrow(input).to<std::array{f32, f32, c64, i32, i64}[static_cast<std::size_t>(K)]>().eval();
  }
  template <class T> static T moved_last(T const& tensor, std::int64_t dim) { return movedim(tensor, -1, dim); }

  static bool dense(bool truth) { return truth; }
  static auto dense(auto const& result) { return result.contiguous(); }
  static std::vector<float> values(bool truth) { return {truth ? 1.0F : 0.0F}; }
  static std::vector<float> values(auto const& result) { return values_of(result.template to<f32>()); }

  static Variable<Tensor<f32>> leaf(Tensor<f32> const& stored) { return Parameter{stored}; }
  template <class Result> static auto seed(Result const& result, Input const& pool) {
    Tensor<f32> const enough = result.numel() > pool.numel() ? tile(borrow(pool), {4}) : borrow(pool);
    return enough.narrow(0, 0, result.numel()).reshape(result.sizes()).template to<Result::dtype()>().eval();
  }
  static Tensor<f32> gradient(Variable<Tensor<f32>> const& leaf, auto const& /*seed*/) { return leaf.grad(); }
  static void forget(auto const& leaf) {
    if constexpr (requires { leaf.zero_grad(); }) leaf.zero_grad();
  }
};

[[maybe_unused]] auto first(auto const& fields) {
  if constexpr (requires { fields.values; }) return fields.values;
  else return fields[0];
}

[[maybe_unused]] bool const listed = [] {
  Rows<Tenet> table;
#include BENCH_TEXT(FAMILY.inc)
  return tenet_families.emplace(BENCH_TEXT(FAMILY), table.cases).second;
}();

}  // namespace
}  // namespace bench::operands
