// The same numbers, to the bit, however the work is split, laid out or fused.
#include <tenet/nn.hpp>

#include "support/tensors.hpp"
#include "support/threads.hpp"

using namespace tenet;
using namespace test;

namespace {

auto chain(Tensor<f32> const& x, Tensor<f32> const& y) { return tanh(x * y + x) * exp(y) - sin(x * 1000) / y; }

}  // namespace

TEST_CASE("with_threads sets the number of threads that kernels use") {
  for (int const count : {1, 2, 7}) with_threads(count, [&] { CHECK(thread_count() == count); });
}

TEST_CASE("results do not depend on the number of threads") {
  RandomSource random{5};
  for (Integers const& sizes : {Integers{701, 523}, Integers{100'003, 3}, Integers{3, 100'003}}) {
    Tensor<f32> const x = laid_out<f32>(random, tabulate(sizes, [&](Integers const&) { return random.real(-2, 2); }));
    CAPTURE(x.sizes(), x.strides());
    CHECK(same_on_any_threads([&] { return array_of(chain(x, x)); }));
    CHECK(same_on_any_threads([&] { return array_of(sum(x)); }));
    for (int64_t const dim : {0, 1}) {
      CAPTURE(dim);
      CHECK(same_on_any_threads([&] { return array_of(sum(x, dim)); }));
      CHECK(same_on_any_threads([&] { return array_of(var(x, dim)); }));
      CHECK(same_on_any_threads([&] { return array_of(cumsum(x, dim)); }));
      CHECK(same_on_any_threads([&] { return array_of(softmax(x, dim)); }));
    }
    IndexTensor const rows = wholes<i64>(random, {sizes[0]}, 0, 2);
    CHECK(same_on_any_threads([&] { return array_of(index_add(zeros({3, sizes[1]}), 0, rows, x)); }));
  }
}

TEST_CASE("products do not depend on the number of threads") {
  RandomSource random{6};
  for (Integers const& mkn :
       {Integers{150, 700, 130}, Integers{3, 100'003, 2}, Integers{1, 900, 700}, Integers{700, 900, 1}}) {
    CAPTURE(mkn);
    Tensor<f32> const a = reals<f32>(random, {mkn[0], mkn[1]}), b = reals<f32>(random, {mkn[1], mkn[2]});
    CHECK(same_on_any_threads([&] { return array_of(matmul(a, b)); }));
  }
  Tensor<f32> const x = reals<f32>(random, {1, 8, 200, 32}), filters = reals<f32>(random, {16, 8, 3, 3});
  CHECK(same_on_any_threads([&] { return array_of(conv2d(x, filters)); }));
  CHECK(same_on_any_threads([&] { return array_of(scaled_dot_product_attention(x, x, x, {.is_causal = true})); }));
}

TEST_CASE("a long pass gives the same bits whether it runs forwards or, as every other one does, backwards") {
  RandomSource random{14};
  Tensor<f32> const x = reals<f32>(random, {1201, 503}, -1, 1).clone(), v = reals<f32>(random, {1201}, -1, 1);
  IndexTensor const rows = arange(1201) * 7 % 1000;
  std::function<Tensor<f32>()> const passes[]{[&] { return Tensor<f32>{x * x[0]}; },
                                              [&] { return x.t().contiguous(); },
                                              [&] { return sum(x, 0); },
                                              [&] { return sum(x); },
                                              [&] { return matmul(v, x); },
                                              [&] { return matmul(x, x[0]); },
                                              [&] { return index_select(x, 0, rows); },
                                              [&] { return softmax(x, 1); }};
  for (int const threads : {1, 2})
    with_threads(threads, [&] {
      for (auto const& pass : passes) {
        Tensor<f32> const first = pass(), second = pass();
        CHECK(identical(array_of(first), array_of(second)));
      }
    });
}

TEST_CASE("random numbers do not depend on the number of threads") {
  CHECK(same_on_any_threads([] {
    Generator generator{7};
    return array_of(randn({300'001}, generator));
  }));
}

TEST_CASE("a pointwise result does not depend on layout") {
  RandomSource random{7};
  for (Integers const& sizes : random.shapes()) {
    Tensor<f32> const x = reals<f32>(random, sizes), y = reals<f32>(random, sizes);
    Tensor<f32> const other_x = laid_out<f32>(random, array_of(x)), other_y = laid_out<f32>(random, array_of(y));
    CAPTURE(sizes, x.strides(), y.strides(), other_x.strides(), other_y.strides());
    CHECK(identical(array_of(chain(x, y)), array_of(chain(other_x, other_y))));
  }
}

TEST_CASE("a pointwise result does not depend on position or neighbours") {
  RandomSource random{8};
  // Magnitudes vary widely, so that lanes of one vector want different paths through sin and exp.
  Array const values =
      tabulate({1003}, [&](Integers const&) { return random.real(-1, 1) * std::exp2(random.real(-20, 20)); });
  Tensor<f32> const x = laid_out<f32>(random, values).contiguous(), y = reals<f32>(random, {1003}).contiguous();
  Array const alone = tabulate({1003}, [&](Integers const& at) { return chain(x[at[0]], y[at[0]]).item(); });
  CHECK(identical(array_of(chain(x, y)), alone));
}

TEST_CASE("fused equals stepwise, so no multiply and add are contracted") {
  RandomSource random{9};
  for (Integers const& sizes : random.shapes()) {
    Tensor<f32> const x = reals<f32>(random, sizes), y = reals<f32>(random, sizes);
    CAPTURE(sizes, x.strides(), y.strides());
    Tensor<f32> const left = tanh(((x * y).eval() + x).eval()).eval() * exp(y).eval();
    Tensor<f32> const right = sin((x * 1000).eval()).eval() / y;
    CHECK(identical(array_of(chain(x, y)), array_of(left - right)));
  }
}

TEST_CASE("16-bit floats round once, at a store or an explicit conversion") {
  Tensor<f16> const x = tensor<f16>({2048});  // the next f16 is 2050
  CHECK(holds(x + 1 + 1, {2050}));
  CHECK(holds((x + 1).eval() + 1, {2048}));
  CHECK(holds((x + 1).to<f16>() + 1, {2048}));
}
