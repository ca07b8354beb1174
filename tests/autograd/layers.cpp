// The backward kernels against ordinary ops, at sizes that cross their blocks.
#include "gradients.hpp"
#include "support/slopes.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

namespace {

using Floats = Variable<Tensor<f32>>;

/// The gradients of some inputs, one after the other.
Array gradients_of(std::vector<Tensor<f32>> const& inputs, Tensor<f32> const& seed,
                   std::function<Floats(std::vector<Floats> const&)> const& f) {
  std::vector<Floats> leaves;
  leaves.reserve(inputs.size());
  for (Tensor<f32> const& input : inputs) leaves.emplace_back(Parameter{input});
  f(leaves).backward(seed);
  Values all;
  for (Floats const& leaf : leaves)
    for (double const value : array_of(leaf.grad()).values) all.push_back(value);
  return {{std::ssize(all)}, all};
}

double inner_product(Tensor<f32> const& a, Tensor<f32> const& b) {
  Values const left = array_of(a).values, right = array_of(b).values;
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0);
}

/// A convolution is linear in each operand, so with whole numbers its slope along any direction is exact.
void check_convolution(RandomSource& random, Integers const& image, Integers const& filters, Conv2dOptions options) {
  options.groups = image[1] / filters[1];
  CAPTURE(image, filters, options.stride.height, options.stride.width, options.padding.height, options.padding.width,
          options.dilation.height, options.dilation.width);
  Parameter const x{wholes<f32>(random, image)}, weight{wholes<f32>(random, filters)};
  Floats const y = conv2d(x, weight, options);
  Tensor<f32> const seed = wholes<f32>(random, integers(y.sizes())), other_x = wholes<f32>(random, image),
                    other_weight = wholes<f32>(random, filters);
  y.backward(seed);
  CHECK(inner_product(x.grad(), other_x) == inner_product(seed, conv2d(other_x, weight.detach(), options)));
  CHECK(inner_product(weight.grad(), other_weight) == inner_product(seed, conv2d(x.detach(), other_weight, options)));
}

}  // namespace

TEST_CASE("the gradients of a convolution are its transposes") {
  RandomSource random{71};
  auto const pair = [&](int64_t low, int64_t high) {
    return HeightWidth{random.integer(low, high), random.integer(low, high)};
  };
  for (int round = 0; round < 40; ++round) {
    bool const is_depthwise = round % 4 == 0;
    int64_t const groups = random.integer(1, is_depthwise ? 20 : 2),
                  most = is_depthwise     ? 1
                         : round % 4 == 1 ? 18
                                          : 4,
                  channels = random.integer(1, most);
    check_convolution(random, {random.integer(1, 2), groups * channels, random.integer(7, 9), random.integer(7, 13)},
                      {groups * random.integer(1, most), channels, random.integer(1, 4), random.integer(1, 4)},
                      {.stride = pair(1, 4), .padding = pair(0, 4), .dilation = pair(1, 2)});
  }
  check_convolution(random, {3, 32, 3, 3}, {80, 32, 3, 3}, {.padding = 1});
  check_convolution(random, {2, 2, 23, 25}, {5, 2, 1, 1}, {});
  check_convolution(random, {1, 9, 14, 270}, {9, 1, 3, 2}, {.padding = 1});
}

TEST_CASE("the first maximum of each window takes its gradient") {
  RandomSource random{72};
  for (Integers const& sizes : std::vector<Integers>{{1, 7, 9}, {19, 6, 7}, {5, 14, 270}})
    for (int64_t const stride : {1, 2, 4}) {
      if (sizes[2] > 100 && stride != 2) continue;
      CAPTURE(sizes, stride);
      Tensor<f32> const x = wholes<f32>(random, sizes, -2, 2).clone();
      x[0][0] = x[0][1] = -inf;
      MaxPool2dOptions const options{.stride = stride, .padding = 1, .dilation = {1, 2}, .ceil_mode = true};
      Tensor<f32> const y = max_pool2d(x, 3, options), seed = wholes<f32>(random, integers(y.sizes())),
                        expected = zeros(sizes);
      for_each_position(integers(y.sizes()), [&](Integers const& at) {
        for (int64_t tap = 0; tap < 9; ++tap) {
          int64_t const row = at[1] * stride - 1 + tap / 3, column = at[2] * stride - 1 + tap % 3 * 2;
          if (row < 0 || row >= sizes[1] || column < 0 || column >= sizes[2] ||
              x(at[0], row, column) != y(at[0], at[1], at[2]))
            continue;
          expected(at[0], row, column) += seed(at[0], at[1], at[2]);
          break;
        }
      });
      CHECK(holds(expected,
                  gradients_of({x}, seed, [&](auto const& in) { return max_pool2d(in[0], 3, options); }).values));
    }
}

TEST_CASE("the gradients of attention are those of its formula") {
  RandomSource random{73};
  for (Integers const& sizes : std::vector<Integers>{{1, 1, 1, 1}, {5, 7, 17, 3}, {200, 270, 3, 2}, {100, 33, 5, 19}})
    for (int64_t const offset : {0, 1000}) {
      CAPTURE(sizes, offset);
      std::vector const inputs{reals<f32>(random, {2, sizes[0], sizes[2]}), reals<f32>(random, {2, sizes[1], sizes[2]}),
                               reals<f32>(random, {sizes[1], sizes[3]}), reals<f32>(random, {sizes[1]})};
      Tensor<f32> const seed = reals<f32>(random, {2, sizes[0], sizes[3]}),
                        future = triu(full({sizes[0], sizes[1]}, -inf), offset + 1);
      auto const fast = [&](std::vector<Floats> const& x) -> Floats {
        return scaled_dot_product_attention(x[0], x[1], x[2], x[3],
                                            {.is_causal = true, .scale = 0.5, .causal_offset = offset});
      };
      auto const formula = [&](std::vector<Floats> const& x) -> Floats {
        return matmul(softmax(matmul(x[0], x[1].mT()) * 0.5 + x[3] + Floats{future}, 2), x[2]);
      };
      CHECK(compare(gradients_of(inputs, seed, fast), gradients_of(inputs, seed, formula), 2e-5));
    }
}

TEST_CASE("backward kernels do not depend on the number of threads") {
  RandomSource random{74};
  std::vector const inputs{reals<f32>(random, {3, 6, 20, 20}), reals<f32>(random, {6, 6, 3, 3}),
                           reals<f32>(random, {6, 1, 3, 3}), reals<f32>(random, {20}), reals<f32>(random, {6})};
  Tensor<f32> const seed = reals<f32>(random, {1, 360, 20});
  CHECK(same_on_any_threads([&] {
    return gradients_of(inputs, seed, [](std::vector<Floats> const& x) -> Floats {
      Floats y = conv2d(conv2d(x[0], x[1], {.padding = 1}), x[2], {.padding = 1, .groups = 6});
      y = max_pool2d(group_norm(y, 2, x[4]), 3, {.stride = 1, .padding = 1});
      y = layer_norm(y, {20}, x[3]).reshape({1, 360, 20});
      return scaled_dot_product_attention(y, y, y, {.is_causal = true});
    });
  }));
}

TEST_CASE("dropout keeps each element by a word of the stream, and its gradient with it") {
  Generator generator{9}, twin{9};
  Parameter const x{full({37, 29}, 3.0)};
  Floats const y = dropout(x, 0.25, true, generator);
  y.backward(x.detach());
  Array const expected = transform(array_of(rand({37, 29}, twin)), [](double draw) { return draw >= 0.25 ? 4 : 0; });
  CHECK(matches(y.detach(), expected));
  CHECK(matches(x.grad(), expected));
  CHECK(holds(dropout(ones({2}), 1), {0, 0}));
  CHECK(dropout(x, 0.5, false).detach().data() == x.detach().data());
  CHECK(throws<ValueError>([&] { return dropout(x, -0.1, false); }, {"-0.1"}));
}

TEST_CASE("a matrix that a batch shares gets the sum of its gradients") {
  Generator generator{10};
  Double const batch = randn<f64>({3, 1, 2, 5, 2}, generator);
  CHECK_SLOPE(randn<f64>({2, 1, 6, 5}, generator), matmul(x, batch));
  CHECK_SLOPE(randn<f64>({2, 5, 6}, generator), matmul(batch.mT(), x));
  CHECK_SLOPE(randn<f64>({5}, generator), matmul(x, batch));
}

TEST_CASE("steps that read and write the rows of one tensor have their gradients") {
  Generator generator{12};
  auto const steps = [](Recorded<f64> const& x, bool is_transposed) {
    Recorded<f64> out = is_transposed ? zeros<f64>({3, 4}).t() : zeros<f64>({4, 3});
    out[0] = x[0];
    for (int64_t t = 1; t < 4; ++t) out[t] = sin(out[t - 1] + x[t]) + x.unfold(0, 2, 1)[t - 1].select(1, 0);
    return out * x;
  };
  Double const at = randn<f64>({4, 3}, generator);
  CHECK_SLOPE(at, steps(x, false));
  CHECK_SLOPE(at.t().contiguous(), steps(x.t(), true));
}
