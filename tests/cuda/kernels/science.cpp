// Solvers and transforms, which take a CUDA tensor to the host and back.
#include "agreement.hpp"
// A simulated backend must come first.
#include <tenet/fft.hpp>
#include <tenet/linalg.hpp>

using namespace tenet;
using namespace test;

TEST_CASE("solvers and transforms give their results on the operand's device") {
  RandomSource random{24};
  Tensor<f32> const x = reals<f32>(random, {9, 5, 5});
  CHECK(agree([](auto const& t) { return linalg::qr(t).R; }, x));
  CHECK(agree([](auto const& t) { return fft::rfft(t, {.n = 8, .dim = 1}); }, x));
}
