// Eigen's fixed sizes, in its own column-major order, into buffers that exist already.
#include <tbb/parallel_for.h>

#include <Eigen/Dense>
#include <tuple>

#include "ops/fixed/rows.hpp"

namespace bench {
namespace {

template <bool Threaded, class... Item> Trial looped(auto f, std::vector<Item> const&... items) {
  constexpr std::int64_t count = Threaded ? many_items : few_items;
  auto const results = std::make_shared<std::vector<decltype(f(items[0]...))>>(count);
  auto const loop = [f](std::int64_t first, std::int64_t last, auto* out, auto const*... in) {
    for (std::int64_t i = first; i < last; ++i) out[i] = f(in[i]...);
  };
  return make_trial(
      [=] {
        if constexpr (Threaded)
          tbb::parallel_for(
              tbb::blocked_range<std::int64_t>{0, count},
              [&](auto const& range) { loop(range.begin(), range.end(), results->data(), items.data()...); },
              tbb::static_partitioner{});
        else loop(0, count, results->data(), items.data()...);
        return results.get();
      },
      [results](auto const* /*same*/) {
        std::vector<float> values;
        for (auto const& result : *results)
          for (auto const element : std::get<0>(result).template reshaped<Eigen::RowMajor>())
            values.push_back(static_cast<float>(element));
        return values;
      });
}

// Eigen's own choice at 12 rows is its kernel for large matrices, which is slower than this.
auto times(auto const& a, auto const& b) { return a.lazyProduct(b).eval(); }

template <bool Threaded> struct EigenItems {
  template <class T, class Operand> static auto items_of(Input const& input) {
    std::vector<T> const values = Operand::template values<T>(input);
    std::vector<Eigen::Matrix<T, Operand::rows, Operand::columns>> items(input.size(0));
    T const* next = values.data();
    for (auto& item : items)
      for (T& element : item.template reshaped<Eigen::RowMajor>()) element = *next++;
    return items;
  }

  static constexpr auto product = [](auto const& a, auto const& b) { return std::tuple{times(a, b)}; };
  static constexpr auto inverse = [](auto const& a) { return std::tuple{a.inverse().eval()}; };
  static constexpr auto solve = [](auto const& a, auto const& b) {
    return std::tuple{a.partialPivLu().solve(b).eval()};
  };

  static constexpr auto kalman = [](auto const& x, auto const& p, auto const& f, auto const& h, auto const& r,
                                    auto const& z) {
    auto const expected = times(f, x);
    auto const spread = (times(f, p).lazyProduct(f.transpose().eval()) + p).eval();
    auto const seen = times(h, spread);
    auto const gain = times(seen.transpose().eval(), (times(seen, h.transpose().eval()) + r).inverse().eval());
    return std::tuple{(expected + times(gain, (z - times(h, expected)).eval())).eval(),
                      (spread - gain.lazyProduct(seen)).eval()};
  };

  static constexpr auto geometry = [](auto const& a, auto const& b, auto const& transform) {
    return std::tuple{(transform * a.cross(b).normalized().homogeneous()).eval()};
  };

  static constexpr auto eigh = []<class M>(M const& a) {
    Eigen::SelfAdjointEigenSolver<M> const solver{a};
    return std::tuple{solver.eigenvalues(), solver.eigenvectors()};
  };
  // This is less accurate.
  static constexpr auto eigh_closed_form = []<class M>(M const& a) {
    Eigen::SelfAdjointEigenSolver<M> solver;
    solver.computeDirect(a);
    return std::tuple{solver.eigenvalues(), solver.eigenvectors()};
  };
  static constexpr auto svd = []<class M>(M const& a) {
    Eigen::JacobiSVD<M, Eigen::ComputeFullU | Eigen::ComputeFullV> const solver{a};
    return std::tuple{solver.singularValues(), solver.matrixU(), solver.matrixV()};
  };

  template <class T, class... Operands> static Entry each(auto f) {
    return [f](Inputs const& in) {
      auto next = in.begin();
      return std::apply([f](auto const&... items) { return looped<Threaded>(f, items...); },
                        std::tuple<decltype(items_of<T, Operands>(*next))...>{items_of<T, Operands>(*next++)...});
    };
  }
};

}  // namespace

std::vector<Case> eigen_fixed() { return fixed_rows<EigenItems<false>>(); }
std::vector<Case> eigen_bulk() { return bulk_rows<EigenItems<true>>(); }

}  // namespace bench
