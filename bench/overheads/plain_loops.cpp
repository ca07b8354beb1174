// Work on a few elements, against the loop that a user would otherwise write.
#include <cmath>
#include <tenet/tenet.hpp>

#include "harness/tenet_trial.hpp"
#include "overheads/overheads.hpp"

namespace bench {
namespace {

using namespace tenet;

Trial into_zeros(Input const& model, auto const& fill) {
  return filling_trial<Results::reused>([&] { return zeros(model.sizes()); }, fill, values_of);
}

[[gnu::noinline]] void laplace(float* __restrict out, float const* __restrict u, std::int64_t n) {
  for (std::int64_t i = 1; i < n - 1; ++i)
    for (std::int64_t j = 1; j < n - 1; ++j)
      for (std::int64_t at = (i * n + j) * n + 1, end = at + n - 2; at < end; ++at)
        out[at] = u[at - n * n] + u[at + n * n] + u[at - n] + u[at + n] + u[at - 1] + u[at + 1] - 6 * u[at];
}

Trial stencil_loop(Inputs const& in) {
  return into_zeros(in[0],
                    [u = in[0].data(), n = in[0].size(0)](Tensor<f32>& result) { laplace(result.data(), u, n); });
}

Trial stencil(Inputs const& in) {
  return into_zeros(in[0], [u = borrow(in[0])](Tensor<f32>& result) {
    Slice const low{.stop = -2}, mid{.start = 1, .stop = -1}, high{.start = 2};
    result.index(mid, mid, mid) = u.index(low, mid, mid) + u.index(high, mid, mid) + u.index(mid, low, mid) +
                                  u.index(mid, high, mid) + u.index(mid, mid, low) + u.index(mid, mid, high) -
                                  6 * u.index(mid, mid, mid);
  });
}

template <bool Checked> Trial sum_of_elements(Inputs const& in) {
  auto const reach = [](Tensor<f32> const& t) {
    if constexpr (Checked) return t;
    else return t.accessor<2>();
  };
  return make_trial([t = reach(borrow(in[0])), rows = in[0].size(0), columns = in[0].size(1)] {
    std::array<float, 1> total{};
    for (std::int64_t i = 0; i < rows; ++i)
      for (std::int64_t j = 0; j < columns; ++j) total[0] += t(i, j);
    return total;
  });
}

template <bool Checked> Trial fill_elements(Inputs const& in) {
  return into_zeros(in[0], [rows = in[0].size(0), columns = in[0].size(1)](Tensor<f32>& result) {
    auto const fill = [&](auto const& t) {
      for (int i = 0; i < rows; ++i)
        for (int j = 0; j < columns; ++j) t(i, j) = static_cast<float>(i + j);
    };
    if constexpr (Checked) fill(result);
    else fill(result.accessor<2>());
  });
}

float inner(float const* a, float const* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Trial product_loop(Inputs const& in) {
  return make_trial(
      [m = in[0].data(), v = in[1].data()] { return std::array{inner(m, v), inner(m + 3, v), inner(m + 6, v)}; });
}

Trial product(Inputs const& in) {
  return tenet_trial([m = borrow(in[0]), v = borrow(in[1])] { return matmul(m, v); });
}

Trial norm_loop(Inputs const& in) {
  return make_trial([v = in[0].data()] { return std::array{std::sqrt(inner(v, v))}; });
}

Trial norm(Inputs const& in) {
  return tenet_trial([v = borrow(in[0])] { return vector_norm(v); });
}

}  // namespace

std::vector<Race> plain_loop_overheads() {
  InputSpec const three{{3}}, matrix{{100, 100}, Fill::positive_floats};
  return {
      {"stencil_32", {{{32, 32, 32}}}, {{"plain", stencil_loop}, {"views", stencil}}},
      {"read_10k_elements", {matrix}, {{"accessor", sum_of_elements<false>}, {"checked", sum_of_elements<true>}}},
      {"write_10k_elements", {matrix}, {{"accessor", fill_elements<false>}, {"checked", fill_elements<true>}}},
      {"matmul_3", {{{3, 3}}, three}, {{"plain", product_loop}, {"Tensor", product}}},
      {"vector_norm_3", {three}, {{"plain", norm_loop}, {"Tensor", norm}}},
  };
}

}  // namespace bench
