// Between tensors and the tests' own arrays. It goes through raw memory, so no kernel takes part in its own check.
#pragma once
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <initializer_list>
#include <memory>
#include <numeric>
#include <string_view>
#include <tenet/tenet.hpp>

#include "array.hpp"
#include "random_source.hpp"

namespace test {

inline Integers integers(tenet::Sizes const& sizes) { return {sizes.begin(), sizes.end()}; }

inline int64_t offset_of(Integers const& position, Integers const& strides) {
  return std::inner_product(position.begin(), position.end(), strides.begin(), int64_t{0});
}

template <class T> Array array_at(T const* data, tenet::Sizes const& sizes, tenet::Sizes const& given_strides) {
  Integers const strides = integers(given_strides);
  return tabulate(integers(sizes),
                  [&](Integers const& position) { return static_cast<double>(data[offset_of(position, strides)]); });
}

/// The values of a typed, real tensor or expression.
template <tenet::TensorLike X> Array array_of(X const& x) {
  auto const stored = x.eval();
  return array_at(stored.const_data(), stored.sizes(), stored.strides());
}

Verdict matches(auto const& x, Array const& expected, double tolerance = 0) {
  return compare(array_of(x), expected, tolerance);
}

/// Whether x, whatever its shape, has these values in row-major order.
Verdict holds(auto const& x, Values const& expected, double tolerance = 0) {
  Values const actual = array_of(x).values;
  return compare({{std::ssize(actual)}, actual}, {{std::ssize(expected)}, expected}, tolerance);
}

/// The same, with each value within a share of the expected one, however small that is.
Verdict is_near(auto const& x, Values const& expected, double share = 1e-5) {
  Values ratios = array_of(x).values;
  for (std::size_t i = 0; i < ratios.size() && i < expected.size(); ++i)
    ratios[i] = ratios[i] == expected[i] ? 1 : ratios[i] / expected[i];
  return compare({{std::ssize(ratios)}, ratios}, {{std::ssize(expected)}, Values(expected.size(), 1)}, share / 2);
}

/// Whether `work` throws an E whose message has all the words.
template <class E> Verdict throws(auto const& work, std::initializer_list<std::string_view> words = {}) {
  try {
    (void)work();
  } catch (E const& error) {
    for (std::string_view const word : words)
      if (std::string_view{error.what()}.find(word) == std::string_view::npos)
        return {"no \"" + std::string{word} + "\" in: " + error.what()};
    return {};
  }
  return {"nothing was thrown"};
}

/// A tensor on a buffer of its own, all of which, gaps included, is filled from `next`.
template <tenet::ScalarType S>
tenet::Tensor<S> placed(Integers const& sizes, Placement const& placement, std::function<double()> const& next) {
  using T = tenet::element_t<S>;
  std::shared_ptr<T[]> const buffer{new T[static_cast<std::size_t>(placement.length)]};
  for (int64_t i = 0; i < placement.length; ++i) buffer[i] = tenet::Scalar{next()}.to<T>();
  return tenet::from_blob(buffer.get() + placement.offset, sizes, placement.strides, [buffer](T* /*first*/) {});
}

/// Real numbers in a random layout.
template <tenet::ScalarType S>
tenet::Tensor<S> reals(RandomSource& random, Integers const& sizes, double low = -2, double high = 2) {
  return placed<S>(sizes, random.placement(sizes, Repeats::sometimes), [&] { return random.real(low, high); });
}

/// Whole numbers in a random layout. Small ones add and multiply exactly in any order.
template <tenet::ScalarType S>
tenet::Tensor<S> wholes(RandomSource& random, Integers const& sizes, int64_t low = -4, int64_t high = 4) {
  return placed<S>(sizes, random.placement(sizes, Repeats::sometimes),
                   [&] { return static_cast<double>(random.integer(low, high)); });
}

/// The given values in a random layout that can be written to.
template <tenet::ScalarType S> tenet::Tensor<S> laid_out(RandomSource& random, Array const& values) {
  Placement const placement = random.placement(values.sizes, Repeats::never);
  tenet::Tensor<S> result = placed<S>(values.sizes, placement, [] { return 1.0; });
  for_each_position(values.sizes, [&](Integers const& position) {
    result.data()[offset_of(position, placement.strides)] = static_cast<tenet::element_t<S>>(values.at(position));
  });
  return result;
}

/// A vector of `count` elements that repeats a pattern, with its elements `step` apart.
template <tenet::ScalarType S = tenet::f32>
tenet::Tensor<S> cycled(Values const& pattern, int64_t count, int64_t step = 1) {
  return placed<S>({count}, {.strides = {step}, .length = count * step}, [&, i = int64_t{0}]() mutable {
    int64_t const place = i++;
    return place % step == 0 ? item(pattern, place / step % std::ssize(pattern)) : 1;
  });
}

}  // namespace test
