// Mistakes with solvers that must not compile, in the manner of rejected.cpp.
#include <tenet/tenet.hpp>
#if CASE < 2
#include <tenet/fixed.hpp>
#else
#include <tenet/linalg.hpp>
#endif
#if CASE > 4
#include <tenet/sparse.hpp>
#endif

using namespace tenet;

void mistakes(Tensor<f32, CPU, Shape<5, 2, 3>> wide, Tensor<f32, CPU, Shape<3, 3>> m) {
#if CASE == 1
  auto r = linalg::inv(m);  // refused: tenet: on tensors this operation needs <tenet/linalg.hpp>
#elif CASE == 2
  auto r = linalg::det(wide);  // refused: tenet: this operation needs square matrices
#elif CASE == 3
  auto r = linalg::solve(m, zeros(Shape<2>{}));  // refused: tenet: the right side must be
#elif CASE == 4
  auto r = linalg::svdvals(m.to<i32>());  // refused: tenet: this operation needs a floating dtype
#elif CASE == 5
  auto r = linalg::solve(sparse_eye(3), m);  // refused: tenet: a sparse factorisation needs .*<tenet/eigen.hpp>
#elif CASE == 6
  auto r =
      linalg::cg([calls = 0](Tensor<f32> const& v) mutable { return v * ++calls; }, m);  // refused: tenet: .*mutable
#endif
}
