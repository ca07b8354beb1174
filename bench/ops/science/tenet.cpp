#include <tenet/fft.hpp>
#include <tenet/linalg.hpp>
#include <tenet/sparse.hpp>

#include "harness/tenet_trial.hpp"
#include "ops/science/rows.hpp"

namespace bench {
namespace {

using namespace tenet;

struct Tenet {
  static Tensor<f32> load(Input const& input) { return borrow(input); }
  static auto values(auto const& found) { return found.values; }
  static Trial trial(auto const& compute) {
    return make_trial(compute, [](auto const& result) { return values_of(result.template to<f32>()); });
  }

  static Trial dense(Dense job, Inputs const& in) {
    Tensor<f64> const a = borrow(in[0]).to<f64>(), b = borrow(in.back()).to<f64>();
    auto const symmetric = [&]() -> Tensor<f64> { return matmul(a, a.mT()) + eye<f64>(a.size(-1)); };
    switch (job) {
      case Dense::solve: return trial([=] { return linalg::solve(a, b); });
      case Dense::cholesky: return trial([s = symmetric()] { return linalg::cholesky(s); });
      case Dense::eigh: return trial([s = symmetric()] { return linalg::eigh(s).eigenvalues; });
      case Dense::svd: return trial([=] { return linalg::svd(a).S; });
      case Dense::lstsq: return trial([=] { return linalg::lstsq(a, b).solution; });
      case Dense::inv: return trial([s = symmetric()] { return linalg::inv(s); });
      case Dense::fft: return trial([z = make_complex(a, b).eval()] { return fft::fft(z); });
      case Dense::fft_single: return trial([z = make_complex(a, b).to<c64>().eval()] { return fft::fft(z); });
      case Dense::rfft: return trial([=] { return fft::rfft(a); });
      default: return trial([z = make_complex(a, b).eval()] { return fft::fft2(z); });
    }
  }

  static SparseTensor<f64> matrix(Triplets const& of) {
    return sparse_coo_tensor(stack({tensor(of.rows), tensor(of.columns)}), tensor(of.values), {of.side, of.side})
        .coalesce();
  }
  static Trial product(Triplets const& of, Input const& x) {
    return trial([a = matrix(of), v = borrow(x).to<f64>().eval()] { return matmul(a, v); });
  }
  static Trial cg(Triplets const& of, Input const& x) {
    return trial(
        [a = matrix(of), b = borrow(x).to<f64>().eval()] { return linalg::cg(a, b, {.rtol = cg_tolerance}).solution; });
  }
};

}  // namespace

std::vector<Case> tenet_dense() { return dense_rows<Tenet>(); }
std::vector<Case> tenet_statistics() { return statistics_rows<Tenet>(); }
std::vector<Case> tenet_iterative() { return iterative_rows<Tenet>(); }

}  // namespace bench
