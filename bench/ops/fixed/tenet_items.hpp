// tenet's code for one item, which serves a Fixed and `vmap` alike. Of several results, the first is checked.
#pragma once

#include <cstring>
#include <tenet/fixed.hpp>

#include "ops/fixed/rows.hpp"

namespace bench {

struct TenetItems {
  template <class T, class Operand> static auto items_of(Input const& input) {
    constexpr tenet::ScalarType S = tenet::scalar_type_of<T>;
    using Item = std::conditional_t<Operand::columns == 1, tenet::Fixed<S, Operand::rows>,
                                    tenet::Fixed<S, Operand::rows, Operand::columns>>;
    std::vector<T> const values = Operand::template values<T>(input);
    std::vector<Item> items(input.size(0));
    std::memcpy(static_cast<void*>(items.data()), values.data(), values.size() * sizeof(T));
    return items;
  }

  static constexpr auto product = [](auto const& a, auto const& b) { return std::tuple{tenet::matmul(a, b)}; };
  static constexpr auto inverse = [](auto const& a) { return std::tuple{tenet::linalg::inv(a)}; };
  static constexpr auto solve = [](auto const& a, auto const& b) { return std::tuple{tenet::linalg::solve(a, b)}; };

  static constexpr auto kalman = [](auto const& x, auto const& p, auto const& f, auto const& h, auto const& r,
                                    auto const& z) {
    auto const expected = tenet::matmul(f, x);
    auto const spread = tenet::matmul(tenet::matmul(f, p), f.t()) + p;
    auto const seen = tenet::matmul(h, spread);
    auto const gain = tenet::matmul(seen.t(), tenet::linalg::inv(tenet::matmul(seen, h.t()) + r));
    return std::tuple{expected + tenet::matmul(gain, z - tenet::matmul(h, expected)),
                      spread - tenet::matmul(gain, seen)};
  };

  static constexpr auto geometry = []<class V>(V const& a, V const& b, auto const& transform) {
    auto const normal = tenet::linalg::cross(a, b);
    return std::tuple{
        tenet::matmul(transform, tenet::cat<0>(normal / tenet::vector_norm(normal), tenet::Fixed<V::dtype(), 1>{1}))};
  };

  static constexpr auto eigh = [](auto const& a) {
    auto const [values, vectors] = tenet::linalg::eigh(a);
    return std::tuple{values, vectors};
  };
  static constexpr auto eigh_closed_form = eigh;
  static constexpr auto svd = [](auto const& a) {
    auto const [u, s, vh] = tenet::linalg::svd(a);
    return std::tuple{s, u, vh};
  };
};

template <class... Item> Trial one_by_one(auto f, std::vector<Item> const&... items) {
  auto const results = std::make_shared<std::vector<decltype(f(items[0]...))>>(few_items);
  return make_trial(
      [=] {
        [f](auto* out, auto const*... in) {
          for (std::int64_t i = 0; i < few_items; ++i) out[i] = f(in[i]...);
        }(results->data(), items.data()...);
        return results.get();
      },
      [results](auto const* /*same*/) {
        std::vector<float> values;
        for (auto const& result : *results)
          std::ranges::copy(std::get<0>(result).elements(), std::back_inserter(values));
        return values;
      });
}

}  // namespace bench
