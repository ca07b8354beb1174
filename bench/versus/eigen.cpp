// Eigen's Tensor module on a thread pool.
#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

#include <algorithm>

#include "versus/implementations.hpp"

namespace bench {
namespace {

using Eigen::Index;
template <int Rank, class Element = float> using Tensor = Eigen::Tensor<Element, Rank, Eigen::RowMajor>;
template <int Rank> using Sizes = Eigen::DSizes<Index, Rank>;

// Eigen picks faster paths for the axes and extents that it knows at compile time.
template <Index Value> using Fixed = Eigen::type2index<Value>;
template <Index Dim> using Axis = Eigen::IndexList<Fixed<Dim>>;
constexpr Fixed<1> one;

template <class... Extents> auto extents(Extents... values) { return Eigen::IndexList<Extents...>{values...}; }

template <int Rank, class Element = float> auto borrow(Input const& input) {
  Sizes<Rank> sizes;
  std::ranges::copy(input.sizes(), sizes.begin());
  return Eigen::TensorMap<Tensor<Rank, Element> const, Eigen::Aligned>{input.data<Element>(), sizes};
}

Eigen::ThreadPoolDevice const& pool() {
  static Eigen::ThreadPool threads{thread_count};
  static Eigen::ThreadPoolDevice const device{&threads, thread_count};
  return device;
}

template <Results Mode, int Rank> Trial trial(Sizes<Rank> const& sizes, auto const& fill) {
  return filling_trial<Mode>([sizes] { return Tensor<Rank>{sizes}; }, fill);
}

template <Results Mode, int Rank> Trial on_pool(Sizes<Rank> const& sizes, auto const& expression) {
  return trial<Mode>(sizes, [expression](Tensor<Rank>& result) { result.device(pool()) = expression(); });
}

template <Results Mode> Trial chain(Inputs const& in) {
  auto const expression = [a = borrow<1>(in[0]), b = borrow<1>(in[1]), c = borrow<1>(in[2]), d = borrow<1>(in[3])] {
    return a * b + c * 2.0F - d;
  };
  constexpr Index worth_the_pool = 1 << 15;
  Sizes<1> const sizes{in[0].numel()};
  if (sizes[0] >= worth_the_pool) return on_pool<Mode>(sizes, expression);
  return trial<Mode>(sizes, [expression](Tensor<1>& result) { result = expression(); });
}

template <Results Mode> Trial gelu_formula(Inputs const& in) {
  auto const x = borrow<1>(in[0]);
  return on_pool<Mode>(x.dimensions(),
                       [x] { return 0.5F * x * (1.0F + (0.7978846F * (x + 0.044715F * x * x * x)).tanh()); });
}

template <Results Mode> Trial exponential(Inputs const& in) {
  auto const x = borrow<1>(in[0]);
  return on_pool<Mode>(x.dimensions(), [x] { return x.exp(); });
}

template <Results Mode> Trial normalize_image(Inputs const& in) {
  Index const channels = in[0].size(2), pixels = in[0].numel() / channels;
  Sizes<2> const sizes{pixels, channels};
  return on_pool<Mode>(sizes,
                       [=, image = borrow<3, std::uint8_t>(in[0]), mean = borrow<1>(in[1]), scale = borrow<1>(in[2])] {
                         auto const per_pixel = [&](auto const& t) {
                           return t.reshape(extents(one, channels)).broadcast(extents(pixels, one));
                         };
                         return (image.reshape(sizes).cast<float>() - per_pixel(mean)) / per_pixel(scale);
                       });
}

template <Results Mode> Trial squared_distance(Inputs const& in) {
  return on_pool<Mode>(Sizes<0>{}, [a = borrow<2>(in[0]), b = borrow<2>(in[1])] { return (a - b).square().sum(); });
}

template <Results Mode> Trial column_sum(Inputs const& in) {
  return on_pool<Mode>(Sizes<1>{in[0].size(1)}, [a = borrow<2>(in[0])] { return a.sum(Axis<0>{}); });
}

template <Results Mode> Trial add_transposed(Inputs const& in) {
  auto const a = borrow<2>(in[0]), b = borrow<2>(in[1]);
  return on_pool<Mode>(a.dimensions(), [a, b] { return a + b.shuffle(Eigen::array<int, 2>{1, 0}); });
}

template <Results Mode> Trial row_softmax(Inputs const& in) {
  auto const x = borrow<2>(in[0]);
  return trial<Mode>(x.dimensions(), [x](Tensor<2>& result) {
    auto const per_row = [&](auto const& t) {
      return t.eval().reshape(extents(x.dimension(0), one)).broadcast(extents(one, x.dimension(1)));
    };
    result.device(pool()) = (x - per_row(x.maximum(Axis<1>{}))).exp();
    result.device(pool()) = result * per_row(result.sum(Axis<1>{}).inverse());
  });
}

template <Results Mode> Trial matrix_product(Inputs const& in) {
  return on_pool<Mode>(Sizes<2>{in[0].size(0), in[1].size(1)}, [a = borrow<2>(in[0]), b = borrow<2>(in[1])] {
    return a.contract(b, Eigen::array<Eigen::IndexPair<int>, 1>{{{1, 0}}});
  });
}

template <Results Mode> Trial pairwise_distance(Inputs const& in) {
  Index const points = in[0].size(0), centres = in[1].size(0), width = in[1].size(1);
  return on_pool<Mode>(Sizes<2>{points, centres}, [=, p = borrow<3>(in[0]), c = borrow<2>(in[1])] {
    auto const each_p = p.broadcast(extents(one, centres, one));
    auto const each_c = c.reshape(extents(one, centres, width)).broadcast(extents(points, one, one));
    return (each_p - each_c).square().sum(Axis<2>{});
  });
}

template <Results Mode> Implementation implementation() {
  return {"Eigen",
          {{"chain", chain<Mode>},
           {"gelu_formula", gelu_formula<Mode>},
           {"exp", exponential<Mode>},
           {"normalize", normalize_image<Mode>},
           {"squared_distance", squared_distance<Mode>},
           {"column_sum", column_sum<Mode>},
           {"add_transposed", add_transposed<Mode>},
           {"softmax", row_softmax<Mode>},
           {"matmul", matrix_product<Mode>},
           {"pairwise_distance", pairwise_distance<Mode>}}};
}

}  // namespace

Implementation eigen_implementation(Results results) {
  return results == Results::fresh ? implementation<Results::fresh>() : implementation<Results::reused>();
}

}  // namespace bench
