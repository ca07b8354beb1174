// Layers against plain loops, at sizes that cross the kernels' blocks.
#include <tenet/nn.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

struct Convolution {
  Integers image, filters, stride{1, 1}, padding{0, 0}, dilation{1, 1};

  [[nodiscard]] int64_t groups() const { return image[1] / filters[1]; }
  [[nodiscard]] int64_t output(std::size_t axis) const {
    return (image[2 + axis] + 2 * padding[axis] - dilation[axis] * (filters[2 + axis] - 1) - 1) / stride[axis] + 1;
  }

  [[nodiscard]] Array naive(Array const& x, Array const& weight, Array const& bias) const {
    Integers pixel(4), tap(4);
    return tabulate({image[0], filters[0], output(0), output(1)}, [&](Integers const& at) {
      double result = item(bias.values, at[1]);
      for_each_position({filters[1], filters[2], filters[3]}, [&](Integers const& k) {
        pixel = {at[0], at[1] / (filters[0] / groups()) * filters[1] + k[0],
                 at[2] * stride[0] - padding[0] + k[1] * dilation[0],
                 at[3] * stride[1] - padding[1] + k[2] * dilation[1]};
        tap = {at[1], k[0], k[1], k[2]};
        if (pixel[2] >= 0 && pixel[2] < image[2] && pixel[3] >= 0 && pixel[3] < image[3])
          result += x.at(pixel) * weight.at(tap);
      });
      return result;
    });
  }

  void check(RandomSource& random) const {
    Tensor<f32> const x = wholes<f32>(random, image), weight = wholes<f32>(random, filters),
                      bias = wholes<f32>(random, {filters[0]});
    CAPTURE(image, x.strides(), filters, weight.strides(), stride, padding, dilation);
    Conv2dOptions const options{.stride = {stride[0], stride[1]},
                                .padding = {padding[0], padding[1]},
                                .dilation = {dilation[0], dilation[1]},
                                .groups = groups()};
    CHECK(matches(conv2d(x, weight, bias, options), naive(array_of(x), array_of(weight), array_of(bias))));
  }
};

/// Attention over [heads, rows, features], where `bias(query, key)` is added to a score.
Array naive_attention(Array const& q, Array const& k, Array const& v,
                      std::function<double(int64_t, int64_t)> const& bias) {
  Integers left(3), right(3);
  Array const scores = tabulate({q.size(0), q.size(1), k.size(1)}, [&](Integers const& at) {
    double dot = 0;
    for (int64_t f = 0; f < q.size(2); ++f) dot += q.at(left = {at[0], at[1], f}) * k.at(right = {at[0], at[2], f});
    return dot / std::sqrt(static_cast<double>(q.size(2))) + bias(at[1], at[2]);
  });
  Array const weights = transform_lines(scores, 2, softmax_of);
  return tabulate({q.size(0), q.size(1), v.size(2)}, [&](Integers const& at) {
    double result = 0;
    for (int64_t j = 0; j < k.size(1); ++j)
      result += weights.at(left = {at[0], at[1], j}) * v.at(right = {at[0], j, at[2]});
    return std::isnan(result) ? 0 : result;  // a query that sees no key
  });
}

Values normalised(Values row, bool centred, double eps) {
  auto const length = static_cast<double>(row.size());
  double const centre = centred ? total(row) / length : 0;
  double squares = 0;
  for (double const x : row) squares += (x - centre) * (x - centre);
  for (double& x : row) x = (x - centre) / std::sqrt(squares / length + eps);
  return row;
}

}  // namespace

TEST_CASE("conv2d matches a loop for random geometries") {
  RandomSource random{28};
  auto const pair = [&](int64_t low, int64_t high) {
    return Integers{random.integer(low, high), random.integer(low, high)};
  };
  for (int round = 0; round < 60; ++round) {
    int64_t const groups = random.integer(1, 3), channels = random.integer(1, 4);
    Convolution{.image = {random.integer(1, 2), groups * channels, random.integer(7, 12), random.integer(7, 37)},
                .filters = {groups * random.integer(1, 7), channels, random.integer(1, 4), random.integer(1, 4)},
                .stride = pair(1, 3),
                .padding = pair(0, 3),
                .dilation = pair(1, 2)}
        .check(random);
  }
}

TEST_CASE("conv2d matches a loop with many channels, filters or pixels") {
  RandomSource random{29};
  Convolution{.image = {1, 130, 9, 11}, .filters = {29, 130, 3, 3}, .padding = {1, 1}}.check(random);
  Convolution{.image = {2, 5, 6, 7}, .filters = {301, 5, 1, 1}}.check(random);
  Convolution{.image = {2, 3, 71, 67}, .filters = {7, 3, 3, 3}, .padding = {1, 1}}.check(random);
  Convolution{.image = {1, 19, 40, 41}, .filters = {19, 1, 3, 3}, .padding = {1, 1}}.check(random);
  Convolution{.image = {3, 5, 3, 3}, .filters = {80, 5, 2, 3}, .padding = {1, 0}}.check(random);
  Convolution{.image = {2, 9, 9, 8}, .filters = {9, 1, 4, 3}, .stride = {3, 2}, .dilation = {2, 1}}.check(random);
}

TEST_CASE("interpolation and adaptive pooling give PyTorch's values") {
  Tensor<f32> const line = tensor<f32>({{{1, 2, 4, 8}}}), image = line.unsqueeze(0);
  CHECK(holds(interpolate(line, 6), {1, 1, 2, 4, 4, 8}));
  CHECK(holds(interpolate(line, 3, {.mode = "nearest-exact"}), {1, 4, 8}));
  CHECK(holds(interpolate(line, {.scale_factor = 1.6, .mode = "linear"}), {1, 1.4375, 2.125, 3.375, 5.25, 7.75}));
  CHECK(holds(interpolate(line, {.scale_factor = 1.2, .mode = "linear"}), {1, 2, 4, 8}));
  CHECK(holds(interpolate(line, 7, {.mode = "linear", .align_corners = true}), {1, 1.5, 2, 3, 4, 6, 8}));
  CHECK(holds(interpolate(image, {1, 2}, {.mode = "bicubic"}), {1.3125, 6.1875}));
  CHECK(holds(adaptive_avg_pool2d(image, {1, 3}), {1.5, 3, 6}));
  CHECK(holds(interpolate(line.expand({19, 1, 4}), 3, {.mode = "area"})[18], {1.5, 3, 6}));
  CHECK(throws<ShapeError>([&] { return interpolate(line, 2, {.mode = "bilinear"}); }, {"bilinear", "[1, 1, 4]"}));
  CHECK(throws<ValueError>([&] { return interpolate(line, 2, {.scale_factor = 2}); }, {"either"}));
  CHECK(throws<ShapeError>([&] { return interpolate(image, {2}); }, {"[2]", "last 2 dims"}));
}

TEST_CASE("the losses that are written in other ops give PyTorch's values") {
  Tensor<f32> const x = tensor<f32>({{-3, 0.5}, {2, 0}}), target = tensor<f32>({{0, 1}, {0.25, 0.75}});
  CHECK(holds(l1_loss(x, target), {1.5}));
  CHECK(holds(huber_loss(x, target, {.reduction = LossReduction::sum}), {4.15625}));
  CHECK(is_near(kl_div(x, target, {.reduction = "batchmean"}), {-0.7811676}));
  CHECK(equal(kl_div(x, target, {.reduction = LossReduction::sum}), kl_div(x, target, {.reduction = "sum"})));
  CHECK(holds(nll_loss(x, tensor({0, 1}), tensor<f32>({1, 3})), {0.75}));
  CHECK(is_near(binary_cross_entropy_with_logits(x * 20, target, std::nullopt, {.reduction = LossReduction::none}),
                {8.75651e-27, 4.53989e-5, 30, 0.6931472}));
  CHECK(is_near(cosine_similarity(x, target), {0.164399, 0.3162278}));
  CHECK(holds(normalize(x, {.p = 1, .dim = 0}), {-0.6, 1, 0.4, 0}, 1e-7));
}

TEST_CASE("attention matches a loop, unmasked, causal and masked") {
  RandomSource random{30};
  for (Integers const& sizes : std::vector<Integers>{
           {1, 1, 1, 1}, {5, 7, 3, 17}, {1, 1100, 16, 16}, {131, 600, 9, 5}, {270, 270, 8, 4}, {70, 33, 67, 35}}) {
    int64_t const queries = sizes[0], keys = sizes[1];
    Tensor<f32> const query = reals<f32>(random, {2, queries, sizes[2]}), key = reals<f32>(random, {2, keys, sizes[2]});
    Tensor<f32> const value = reals<f32>(random, {1, keys, sizes[3]});
    CAPTURE(sizes, query.strides(), key.strides(), value.strides());
    auto const expected = [q = array_of(query), k = array_of(key), v = array_of(value)](auto bias) {
      return naive_attention(q, k, v, bias);
    };
    constexpr double tolerance = 1e-5;

    CHECK(matches(scaled_dot_product_attention(query, key, value), expected([](int64_t, int64_t) { return 0.0; }),
                  tolerance));
    for (int64_t const offset : {int64_t{0}, std::abs(keys - queries)}) {
      CAPTURE(offset);
      CHECK(matches(scaled_dot_product_attention(query, key, value, {.is_causal = true, .causal_offset = offset}),
                    expected([=](int64_t i, int64_t j) { return j <= i + offset ? 0 : -inf; }), tolerance));
    }

    // Whole blocks at the start of a row are hidden, and the last query sees nothing.
    Array const bias = tabulate({queries, keys}, [&](Integers const& at) {
      return at[1] * queries < (at[0] + 1) * keys ? -inf : static_cast<double>(random.integer(-3, 3));
    });
    Array const visible = transform(bias, [](double x) { return x > -inf; });
    CHECK(matches(scaled_dot_product_attention(query, key, value, laid_out<f32>(random, bias)),
                  expected([&](int64_t i, int64_t j) { return item(bias.values, i * keys + j); }), tolerance));
    CHECK(matches(scaled_dot_product_attention(query, key, value, laid_out<boolean>(random, visible)),
                  expected([&](int64_t i, int64_t j) { return std::log(item(visible.values, i * keys + j)); }),
                  tolerance));
  }
}

TEST_CASE("one query over a dense cache matches a loop") {
  RandomSource random{33};
  Tensor<f32> const query = reals<f32>(random, {2, 1, 83}).contiguous(),
                    key = reals<f32>(random, {2, 301, 83}).contiguous(),
                    value = reals<f32>(random, {2, 301, 19}).contiguous();
  CHECK(matches(scaled_dot_product_attention(query, key, value, {.is_causal = true, .causal_offset = 290}),
                naive_attention(array_of(query), array_of(key), array_of(value),
                                [](int64_t, int64_t j) { return j <= 290 ? 0 : -inf; }),
                1e-5));
}

TEST_CASE("norms match a loop") {
  RandomSource random{31};
  for (Integers const& sizes : random.shapes()) {
    Integers const row{sizes.back()};
    Tensor<f64> const x = reals<f64>(random, sizes, 1, 5), weight = reals<f64>(random, row),
                      bias = reals<f64>(random, row);
    CAPTURE(sizes, x.strides());
    auto const scaled = [&](bool centred, double eps) {
      Array const rows =
          transform_lines(array_of(x), -1, [=](Values const& line) { return normalised(line, centred, eps); });
      return transform(rows, array_of(weight), std::multiplies{});
    };
    CHECK(matches(layer_norm(x, row, weight, bias), transform(scaled(true, 1e-5), array_of(bias), std::plus{}), 1e-9));
    CHECK(matches(rms_norm(x, row, weight, {.eps = 1e-3}), scaled(false, 1e-3), 1e-9));
  }
}

TEST_CASE("cross_entropy matches a loop and skips ignored samples") {
  RandomSource random{32};
  for (Integers const& sizes : std::vector<Integers>{{9, 2}, {67, 17}, {301, 1003}}) {
    Tensor<f32> const logits = reals<f32>(random, sizes, -20, 20);
    Array const labels = tabulate({sizes[0]}, [&](Integers const& at) {
      return static_cast<double>(at[0] % 4 == 1 ? -100 : random.integer(0, sizes[1] - 1));
    });
    CAPTURE(sizes, logits.strides());
    Array const shares = transform_lines(array_of(logits), 1, softmax_of);
    Values losses;
    for (int64_t i = 0; i < sizes[0]; ++i)
      if (auto const label = static_cast<int64_t>(item(labels.values, i)); label >= 0)
        losses.push_back(-std::log(shares.at({i, label})));
    CHECK(holds(cross_entropy(logits, laid_out<i64>(random, labels)),
                {total(losses) / static_cast<double>(losses.size())}, 2e-6));
  }
}
