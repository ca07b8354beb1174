// Eigen's Tensor module on a thread pool.
#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

#include <algorithm>

#include "contestants/contestants.hpp"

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

template <int Rank> Tensor<Rank> on_pool(Sizes<Rank> const& sizes, auto const& expression) {
  Tensor<Rank> result{sizes};
  result.device(pool()) = expression;
  return result;
}

Trial chain(Inputs const& in) {
  auto const expression = [a = borrow<1>(in[0]), b = borrow<1>(in[1]), c = borrow<1>(in[2]), d = borrow<1>(in[3])] {
    return a * b + c * 2.0F - d;
  };
  constexpr Index worth_the_pool = 1 << 15;
  if (in[0].numel() < worth_the_pool) return make_trial([expression] { return Tensor<1>{expression()}; });
  return make_trial([expression, sizes = Sizes<1>{in[0].numel()}] { return on_pool(sizes, expression()); });
}

Trial gelu_formula(Inputs const& in) {
  return make_trial([x = borrow<1>(in[0])] {
    return on_pool(x.dimensions(), 0.5F * x * (1.0F + (0.7978846F * (x + 0.044715F * x * x * x)).tanh()));
  });
}

Trial exponential(Inputs const& in) {
  return make_trial([x = borrow<1>(in[0])] { return on_pool(x.dimensions(), x.exp()); });
}

Trial normalize_image(Inputs const& in) {
  return make_trial([image = borrow<3, std::uint8_t>(in[0]), mean = borrow<1>(in[1]), scale = borrow<1>(in[2])] {
    Index const channels = image.dimension(2), pixels = image.size() / channels;
    auto const per_pixel = [&](auto const& t) {
      return t.reshape(extents(one, channels)).broadcast(extents(pixels, one));
    };
    Sizes<2> const sizes{pixels, channels};
    return on_pool(sizes, (image.reshape(sizes).cast<float>() - per_pixel(mean)) / per_pixel(scale));
  });
}

Trial squared_distance(Inputs const& in) {
  return make_trial(
      [a = borrow<2>(in[0]), b = borrow<2>(in[1])] { return on_pool(Sizes<0>{}, (a - b).square().sum()); });
}

Trial column_sum(Inputs const& in) {
  return make_trial([a = borrow<2>(in[0])] { return on_pool(Sizes<1>{a.dimension(1)}, a.sum(Axis<0>{})); });
}

Trial add_transposed(Inputs const& in) {
  return make_trial([a = borrow<2>(in[0]), b = borrow<2>(in[1])] {
    return on_pool(a.dimensions(), a + b.shuffle(Eigen::array<int, 2>{1, 0}));
  });
}

Trial row_softmax(Inputs const& in) {
  return make_trial([x = borrow<2>(in[0])] {
    auto const per_row = [&](auto const& t) {
      return t.eval().reshape(extents(x.dimension(0), one)).broadcast(extents(one, x.dimension(1)));
    };
    Tensor<2> result = on_pool(x.dimensions(), (x - per_row(x.maximum(Axis<1>{}))).exp());
    result.device(pool()) = result * per_row(result.sum(Axis<1>{}).inverse());
    return result;
  });
}

Trial matrix_product(Inputs const& in) {
  return make_trial([a = borrow<2>(in[0]), b = borrow<2>(in[1])] {
    Eigen::array<Eigen::IndexPair<int>, 1> const inner{{{1, 0}}};
    return on_pool(Sizes<2>{a.dimension(0), b.dimension(1)}, a.contract(b, inner));
  });
}

Trial pairwise_distance(Inputs const& in) {
  return make_trial([p = borrow<3>(in[0]), c = borrow<2>(in[1])] {
    Index const points = p.dimension(0), centres = c.dimension(0), width = c.dimension(1);
    auto const each_p = p.broadcast(extents(one, centres, one));
    auto const each_c = c.reshape(extents(one, centres, width)).broadcast(extents(points, one, one));
    return on_pool(Sizes<2>{points, centres}, (each_p - each_c).square().sum(Axis<2>{}));
  });
}

}  // namespace

Contestant eigen_contestant() {
  return {"Eigen",
          {{"chain", chain},
           {"gelu_formula", gelu_formula},
           {"exp", exponential},
           {"normalize", normalize_image},
           {"squared_distance", squared_distance},
           {"column_sum", column_sum},
           {"add_transposed", add_transposed},
           {"softmax", row_softmax},
           {"matmul", matrix_product},
           {"pairwise_distance", pairwise_distance}}};
}

}  // namespace bench
