// Inputs on which reductions tend to go wrong.
#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("NaN is the extreme, and sorts last") {
  Tensor<f32> const x = tensor({2.0, not_a_number, 7.0, not_a_number, -1.0});
  CHECK(holds(max(x), {not_a_number}));
  CHECK(holds(min(x), {not_a_number}));
  CHECK(argmax(x).item() == 1);
  CHECK(argmin(x).item() == 1);
  auto const [values, indices] = sort(x);
  CHECK(holds(values, {-1, 2, 7, not_a_number, not_a_number}));
  CHECK(holds(indices, {4, 0, 2, 1, 3}));
  CHECK(holds(topk(x, 3).values, {not_a_number, not_a_number, 7}));
}

TEST_CASE("one NaN is found in any lane") {
  for (int64_t position = 0; position < 67; ++position) {
    CAPTURE(position);
    Tensor<f32> x = arange<f32>(67);
    x(position) = std::numeric_limits<float>::quiet_NaN();
    CHECK(holds(max(x), {not_a_number}));
    CHECK(holds(min(x), {not_a_number}));
    CHECK(argmax(x).item() == position);
  }
}

TEST_CASE("argmax gives the first of equals") {
  CHECK(argmax(tensor<f32>({4, 9, 9, 1, 9})).item() == 1);
  CHECK(argmax(ones({100'003})).item() == 0);
}

TEST_CASE("a float32 sum grows past 2^24 along any dim") {
  Tensor<f32> const x = ones({20'000'000, 3});
  CHECK(holds(sum(x, 0), {2e7, 2e7, 2e7}));
  CHECK(holds(mean(x, 0), {1, 1, 1}));
  CHECK(holds(vector_norm(x, 0), {4472.136, 4472.136, 4472.136}, 3e-7));
  CHECK(sum(x).item() == 6e7F);
  CHECK(cumsum(x.index(Slice{}, 0), 0)(-1) == 2e7F);
  CHECK(holds(cumsum(x, 0)[-1], {2e7, 2e7, 2e7}));
}

TEST_CASE("a large mean does not cancel the variance") {
  Tensor<f32> const x = tensor<f32>({1'000'001, 1'000'002, 1'000'003, 1'000'004});
  Tensor<f32> const columns = x.unsqueeze(1).expand({4, 3}).contiguous();
  CHECK(holds(var(x), {1.6666666}, 2e-7));
  CHECK(holds(var(x, {.correction = 0}), {1.25}));
  CHECK(holds(var(columns, 0), {1.6666666, 1.6666666, 1.6666666}, 2e-7));
  CHECK(holds(var(columns, 0, {.correction = 0}), {1.25, 1.25, 1.25}));
  CHECK(holds(var(tensor({5.0})), {not_a_number}));
}

TEST_CASE("16-bit floats accumulate in float32") {
  CHECK(holds(Tensor<f16>{mean(ones<f16>({70'000}))}, {1}));
  CHECK(holds(Tensor<f16>{sum(ones<f16>({5000, 2}), 0)}, {5000, 5000}));
  CHECK(holds(Tensor<f16>{sum(tensor<f16>({60'000, 60'000, -60'000, -60'000}))}, {0}));
  CHECK(matches(Tensor<f16>{matmul(ones<f16>({1, 4096}), ones<f16>({4096, 1}))}, {{1, 1}, {4096}}));
  CHECK(holds(Tensor<bf16>{sum(ones<bf16>({1024, 2}), 0)}, {1024, 1024}));
}

TEST_CASE("a product over an empty inner dim is zero") {
  // Each leaves nonzero values in the memory that the next result is likely to get.
  (void)full({2, 3}, 7.0);
  CHECK(matches(matmul(empty({2, 0}), empty({0, 3})), {{2, 3}, Values(6, 0)}));
  (void)full({2, 3}, 7);
  CHECK(matches(matmul(empty<i64>({2, 0}), empty<i64>({0, 3})), {{2, 3}, Values(6, 0)}));
}

TEST_CASE("reducing nothing gives the identity, or throws if there is none") {
  Tensor<f32> const e = empty({0, 3});
  CHECK(holds(sum(e, 0), {0, 0, 0}));
  CHECK(holds(prod(e, 0), {1, 1, 1}));
  CHECK(holds(mean(e, 0), Values(3, not_a_number)));
  CHECK(throws<Error>([&] { return amax(e, 0); }, {"amax"}));
  CHECK(amax(e, 1).sizes() == Sizes{0});
  CHECK((e + ones({1, 3})).eval().sizes() == Sizes{0, 3});
  CHECK(all(e).item());
  CHECK_FALSE(any(e).item());
}

TEST_CASE("a 0-d tensor reduces along dim 0 or -1") {
  Tensor<f32> const four = tensor(4.0);
  CHECK(matches(sum(four, 0), {{}, {4}}));
  CHECK(matches(sum(four, -1), {{}, {4}}));
  CHECK(matches(argmax(four), {{}, {0}}));
}

TEST_CASE("softmax and logsumexp take infinite and large logits") {
  CHECK(holds(softmax(tensor<f32>({-inf, 3, 3}), 0), {0, 0.5, 0.5}));
  CHECK(holds(log_softmax(tensor<f32>({-inf, 3, 3}), 0), {-inf, -0.6931472, -0.6931472}, 2e-7));
  CHECK(holds(softmax(tensor<f32>({1000, 1000}), 0), {0.5, 0.5}));
  CHECK(holds(log_softmax(tensor<f32>({0, 200}), 0), {-200, 0}));
  CHECK(holds(softmax(tensor({-inf, -inf}), 0), {not_a_number, not_a_number}));
  CHECK(holds(logsumexp(tensor({-inf, -inf}), 0), {-inf}));
  CHECK(holds(logsumexp(tensor({inf, 1.0}), 0), {inf}));
}

TEST_CASE("positions past 2^31 are reached", "[large]") {
  constexpr int64_t boundary = int64_t{1} << 31;
  Tensor<u8> x = zeros<u8>({boundary + 9});
  x(boundary + 4) = 7;
  CHECK(x.numel() == 2'147'483'657);
  CHECK(argmax(x).item() == 2'147'483'652);
  CHECK(max(x).item() == 7);
  CHECK(sum(x).item() == 7);
  CHECK(holds(x[Slice{.start = boundary}], {0, 0, 0, 0, 7, 0, 0, 0, 0}));
}
