// Conversions between dtypes, typed and erased.
#include <tenet/any.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

void for_each_dtype(auto f) {
  [&]<std::size_t... Row>(std::index_sequence<Row...>) {
    (f.template operator()<static_cast<ScalarType>(Row)>(), ...);
  }(std::make_index_sequence<static_cast<std::size_t>(c128) + 1>{});
}

/// The real parts of a tensor of any dtype.
Array real_parts(AnyTensor const& x) {
  Array result;
  for_each_dtype([&]<ScalarType S>() {
    if (x.dtype() != S) return;
    if constexpr (is_complex(S)) {
      Integers const strides = integers(x.strides());
      result = tabulate(integers(x.sizes()),
                        [&](Integers const& at) { return x.as<S>().data()[offset_of(at, strides)].real(); });
    } else {
      result = array_of(x.as<S>());
    }
  });
  return result;
}

/// Quarters below 32, which every floating dtype holds exactly, negative only if `negative`.
template <ScalarType S> Tensor<S> quarters(RandomSource& random, Integers const& sizes, bool negative) {
  return placed<S>(sizes, random.placement(sizes, Repeats::sometimes), [&] {
    return random.integer(0, 4) == 0 ? 0 : static_cast<double>(random.integer(negative ? -127 : 0, 127)) / 4;
  });
}

Verdict is_conversion(AnyTensor const& result, AnyTensor const& source, ScalarType dtype) {
  if (result.dtype() != dtype) return {"the dtype is " + std::string{name(result.dtype())}};
  return compare(real_parts(result), transform(real_parts(source), [=](double x) {
                   if (dtype == boolean) return x != 0 ? 1.0 : 0.0;
                   return is_floating_point(dtype) || is_complex(dtype) ? x : std::trunc(x);
                 }));
}

template <ScalarType From, ScalarType To> void check_typed(RandomSource& random) {
  for (Integers const& sizes : {Integers{1}, Integers{67}, Integers{23, 3}, Integers{19, 131}}) {
    Tensor<From> const source = quarters<From>(random, sizes, is_signed(From) && is_signed(To));
    CAPTURE(From, To, sizes, source.strides());
    CHECK(is_conversion(source.template to<To>().eval(), source, To));
  }
}

/// The value of a bit pattern, by the format's definition.
double decoded(int64_t bits, int fraction_bits) {
  int const all_ones = (1 << (15 - fraction_bits)) - 1, exponent = static_cast<int>(bits >> fraction_bits) & all_ones;
  auto const fraction = static_cast<double>(bits & ((1 << fraction_bits) - 1));
  double const sign = bits >= 0x8000 ? -1 : 1;
  if (exponent == all_ones) return fraction == 0 ? sign * inf : not_a_number;
  double const significand = fraction + (exponent == 0 ? 0 : 1 << fraction_bits);
  return sign * std::ldexp(significand, std::max(exponent, 1) - all_ones / 2 - fraction_bits);
}

template <ScalarType S> void check_every_pattern(int fraction_bits) {
  using T = element_t<S>;
  std::vector<T> patterns;
  patterns.reserve(0x10000);
  for (unsigned bits = 0; bits < 0x10000; ++bits) patterns.push_back(T::from_bits(bits));
  Array const exact = tabulate({0x10000}, [=](Integers const& at) { return decoded(at[0], fraction_bits); });
  Tensor<S> const narrow = as_tensor(patterns);
  Tensor<f32> const widened = narrow.template to<f32>();
  CHECK(identical(array_of(narrow), exact));
  CHECK(identical(array_of(widened), exact));
  CHECK(identical(array_of(widened.to<S>()), exact));
  CHECK(identical(real_parts(AnyTensor{narrow}.to(f64).to(S)), exact));

  // Around the midpoint of each pair of neighbours; past the greatest value, the neighbour is infinity.
  std::vector<float> probes;
  Values nearest;
  for (int64_t bits = 0; std::isfinite(item(exact.values, bits)); ++bits) {
    double const low = item(exact.values, bits), high = item(exact.values, bits + 1);
    auto const middle =
        static_cast<float>(low + (std::isinf(high) ? low - item(exact.values, bits - 1) : high - low) / 2);
    probes.insert(probes.end(), {std::nextafter(middle, 0.0F), middle, std::nextafter(middle, HUGE_VALF), -middle});
    double const even = bits % 2 == 0 ? low : high;
    nearest.insert(nearest.end(), {low, even, high, -even});
  }
  CHECK(holds(as_tensor(probes).template to<S>(), nearest));
  CHECK(compare(real_parts(AnyTensor{as_tensor(probes)}.to(S)), {{std::ssize(nearest)}, nearest}));
  Array const one_by_one =
      tabulate({std::ssize(probes)}, [&](Integers const& at) { return float{T{item(probes, at[0])}}; });
  CHECK(compare(one_by_one, {one_by_one.sizes, nearest}));
}

}  // namespace

TEST_CASE("an erased tensor converts from every dtype to every other") {
  RandomSource random{14};
  for (Integers const& sizes : {Integers{}, Integers{67}, Integers{41, 131}}) {
    for (int to = 0; to <= static_cast<int>(c128); ++to) {
      auto const dtype = static_cast<ScalarType>(to);
      std::vector<AnyTensor> sources;
      for_each_dtype(
          [&]<ScalarType S>() { sources.emplace_back(quarters<S>(random, sizes, is_signed(S) && is_signed(dtype))); });
      for (AnyTensor const& source : sources) {
        CAPTURE(source.dtype(), dtype, sizes, source.strides());
        CHECK(is_conversion(source.to(dtype), source, dtype));
      }
    }
  }
}

// Each typed pair is a kernel to compile, so this takes every dtype to and from f32, and the extremes of width.
TEST_CASE("a typed tensor converts to and from every dtype") {
  RandomSource random{15};
  for_each_dtype([&]<ScalarType S>() {
    check_typed<S, f32>(random);
    check_typed<f32, S>(random);
  });
  check_typed<f64, u8>(random);
  check_typed<i8, i64>(random);
  check_typed<u64, f64>(random);
  check_typed<i64, boolean>(random);
  check_typed<bf16, f16>(random);
  check_typed<c128, c64>(random);
}

TEST_CASE("wide integers keep every digit, or wrap, on the way through an erased cast") {
  constexpr int64_t odd = (int64_t{1} << 62) + 257;
  AnyTensor const x = tensor({odd, int64_t{-1}});
  CHECK(x.to(u64).to_vector<std::uint64_t>() == std::vector<std::uint64_t>{odd, ~std::uint64_t{0}});
  CHECK(holds(x.to(u8).as<u8>(), {1, 255}));
  CHECK(holds(x.to(i16).as<i16>(), {257, -1}));
  CHECK(holds(x.to(u64).to(f64).as<f64>(), {0x1p62, 0x1p64}));
}

TEST_CASE("a complex number is true if either part is") {
  Tensor<c64> const z = tensor<c64>({std::complex<float>{0, 2}, 0, 1});
  CHECK(holds(z.to<boolean>(), {1, 0, 1}));
  CHECK(holds(AnyTensor{z}.to(boolean).as<boolean>(), {1, 0, 1}));
  CHECK(AnyTensor{z}.to(c128).as<c128>()(0) == std::complex<double>{0, 2});
}

TEST_CASE("every f16 survives a round trip, and floats round to the nearest even one") { check_every_pattern<f16>(10); }

TEST_CASE("every bf16 survives a round trip, and floats round to the nearest even one") {
  check_every_pattern<bf16>(7);
}
