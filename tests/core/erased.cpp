// AnyTensor: what it does itself, apart from the kernels that it shares with typed tensors.
#include <tenet/any.hpp>
#include <thread>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

AnyTensor pair_of(ScalarType dtype) { return tensor({1, 2}, Options{.dtype = dtype}); }

Values values_of(AnyTensor const& x) { return x.to(f64).to_vector<double>(); }

}  // namespace

TEST_CASE("an erased tensor shares its elements with the typed one") {
  Tensor<i16> const typed = zeros<i16>({2, 2});
  AnyTensor erased = typed;
  auto const pending = typed + 1;
  erased[1] = 7;
  CHECK(holds(typed, {0, 0, 7, 7}));
  CHECK(erased.to(i16).data() == typed.data());
  CHECK(holds(pending, {1, 1, 1, 1}));
}

TEST_CASE("an erased operation promotes any two dtypes") {
  for (int left = 0; left <= static_cast<int>(c128); ++left) {
    for (int right = 0; right <= static_cast<int>(c128); ++right) {
      auto const a = static_cast<ScalarType>(left), b = static_cast<ScalarType>(right);
      CAPTURE(a, b);
      AnyTensor const x = ones({2}, {.dtype = a}), y = ones({2}, {.dtype = b});
      auto const is_signed_integer = [](ScalarType dtype) { return dtype >= i8 && dtype <= i64; };
      if ((a == u64 && is_signed_integer(b)) || (b == u64 && is_signed_integer(a))) {
        CHECK(throws<DtypeError>([&] { return x + y; }, {"add", name(a), name(b)}));
      } else {
        CHECK((x + y).dtype() == promote_types(a, b));
        CHECK(values_of(x + y) == Values(2, a == boolean && b == boolean ? 1 : 2));
      }
    }
  }
}

TEST_CASE("an erased tensor counts as 0-d by its rank at run time") {
  AnyTensor const wide = tensor(0.5, Options{.dtype = f64});
  CHECK((pair_of(f32) + wide).dtype() == f32);
  CHECK((pair_of(f32) + wide.reshape({1})).dtype() == f64);
  CHECK((pair_of(i32) + wide).dtype() == f64);
  CHECK((pair_of(u8) + 1).dtype() == u8);
  CHECK(values_of(pair_of(u8) + 0.5) == Values{1.5, 2.5});
}

TEST_CASE("what would not compile on a typed tensor throws DtypeError") {
  AnyTensor integers = pair_of(i32);
  AnyTensor const floats = pair_of(f32), bytes = pair_of(u8);
  CHECK(throws<DtypeError>([&] { integers += 0.5; }, {"int32", "float32"}));
  CHECK(values_of(integers) == Values{1, 2});
  CHECK(throws<DtypeError>([&] { return ~floats; }, {"bitwise_not", "float32"}));
  CHECK(throws<DtypeError>([&] { return softmax(integers, 0); }, {"softmax", "int32"}));
  CHECK(throws<DtypeError>([&] { return floor(pair_of(c64)); }, {"floor", "complex64"}));
  CHECK(throws<DtypeError>([&] { return floats[floats]; }, {"float32"}));
  CHECK(throws<DtypeError>([&] { return floats[bytes]; }, {"uint8"}));
  CHECK(throws<DtypeError>([&] { return masked_select(floats, bytes); }, {"uint8"}));
}

TEST_CASE("a backend that was not compiled in is a DeviceError") {
  CHECK(throws<DeviceError>([] { return zeros({1}, {.device = Device{CUDA}}); }));
  CHECK(throws<DeviceError>([] { return pair_of(f32).to(Device{CUDA}); }));
}

TEST_CASE("visit calls its function once, with the typed tensor") {
  AnyTensor const x = pair_of(f64);
  std::vector<ScalarType> seen;
  visit<i32, f64>(
      [&](auto t) {
        seen.push_back(decltype(t)::dtype());
        t.fill_(4);
      },
      x);
  CHECK(seen == std::vector{f64});
  CHECK(values_of(x) == Values{4, 4});
  CHECK(throws<DtypeError>([&] { visit<i32, f32>([](auto) {}, x); }, {"float64"}));
}

TEST_CASE("fused rounds once, and refuses the dtypes that its body refuses") {
  AnyTensor const x = tensor({2048}, Options{.dtype = f16});  // the next f16 is 2050
  CHECK(values_of(x + 1 + 1) == Values{2048});
  CHECK(values_of(fused([](auto t) { return t + 1 + 1; }, x)) == Values{2050});

  auto const inverted = [](auto t) { return ~t; };
  CHECK(values_of(fused(inverted, pair_of(i8))) == Values{-2, -3});
  CHECK(throws<DtypeError>([&] { return fused(inverted, x); }, {"float16"}));
}

TEST_CASE("a default dtype guard nests, and holds for its own thread only") {
  {
    DefaultDtypeGuard const outer{f64};
    {
      DefaultDtypeGuard const inner{f16};
      CHECK((pair_of(i32) + 0.5).dtype() == f16);
    }
    CHECK(default_dtype() == f64);
    ScalarType elsewhere = boolean;
    std::thread{[&] { elsewhere = default_dtype(); }}.join();
    CHECK(elsewhere == f32);
  }
  CHECK(default_dtype() == f32);
}

TEST_CASE("the default dtype is floating, and only erased tensors follow it") {
  CHECK(throws<DtypeError>([] { set_default_dtype(i32); }, {"int32"}));
  set_default_dtype(f64);
  CHECK(zeros({1}, Options{}).dtype() == f64);
  CHECK(zeros({1}).dtype() == f32);
  set_default_dtype(f32);
}
