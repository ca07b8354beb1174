// Mistakes with Fixed, vmap and jacobian that must not compile, in the manner of rejected.cpp.
#include <tenet/fixed.hpp>
#if CASE >= 13
#include <tenet/tenet.hpp>
#endif

using namespace tenet;

void mistakes(Fixed<f32, 3> v, Fixed<f32, 2, 3> m) {
#if CASE == 1
  Fixed<f32, 3> r{1, 2};  // refused: tenet: the list does not fit
#elif CASE == 2
  Fixed<f32, 3, 2> r{{1, 2}, {3, 4}};  // refused: tenet: the list does not fit
#elif CASE == 3
  Fixed<f32, 2, 2> r{{1, 2}, {3, 4, 5}};  // refused: tenet: the list does not fit
#elif CASE == 4
  m = v;  // refused: tenet: the shape differs from the declared one
#elif CASE == 5
  auto r = sum(matmul(v, m) + 1);  // refused: tenet: matmul needs
#elif CASE == 6
  auto r = sum(m, 0);  // refused: tenet: this call has no result of a fixed shape
#elif CASE == 7
  auto r = linalg::inv(m);  // refused: tenet: this operation needs a square matrix
#elif CASE == 8
  auto r = narrow<0, 2, 2>(v);  // refused: tenet: the elements asked for
#elif CASE == 9
  Fixed<f32, dyn> r;  // refused: tenet: a Fixed has a real dtype and extents
#elif CASE == 10
  v += m;  // refused: tenet: the shapes do not broadcast
#elif CASE == 11
  auto r = jacobian([&](auto x) { return v += x; }, v);  // refused: tenet: this variable cannot hold
#elif CASE == 12
  auto r =
      jacobian([](auto x) { return x * x[0].item(); }, v);  // refused: tenet: within vmap.. or jacobian.. a value is no
#elif CASE == 13
  auto r = vmap([](auto x) { return x; }, zeros({5, 3}));  // refused: tenet: vmap takes typed tensors
#elif CASE == 14
  auto r = vmap([](auto x) { return x[0] > 0 ? x : -x; }, tensor(m));  // refused: tenet: within vmap.*where
#elif CASE == 15
  v += ones({3});  // refused: tenet: a tensor cannot be stored in a Fixed
#elif CASE == 16
  auto r = vmap([](auto x) { return Fixed<f32, 2>{x[1], 0}; }, tensor(m));  // refused: tenet: within vmap.*stack
#elif CASE == 17
  auto r = vmap([](auto x) { return x[argmax(x)]; }, tensor(m));  // refused: tenet: within vmap.*no plain number
#elif CASE == 18
  narrow<0, 0, 2>(v) = Fixed<f32, 2>{7, 8};  // refused: tenet: a part of a Fixed is a copy.*cat
#endif
}
