// Mistakes with derivatives of functions that must not compile, in the manner of rejected.cpp.
#include <tenet/derivatives.hpp>

using namespace tenet;

void mistakes(Tensor<f64> x) {
#if CASE == 1
  auto r = grad([](auto t) { return sum(t); }, x.to<i64>());  // refused: tenet: a derivative is taken by floating
#elif CASE == 2
  auto r = grad([](auto t) { return sum(t).item(); }, x);  // refused: tenet: a function that is differentiated must
#elif CASE == 3
  auto r = jvp([](auto t) { return map([](double e) { return e; }, t); }, x, x);  // refused: tenet: .* has no rule
#elif CASE == 4
  auto r = jvp([&](auto t) { return x += t; }, x, x);  // refused: tenet: the target cannot hold the derivatives
#elif CASE == 5
  auto const same = [](auto t, auto...) { return t; };
  auto r = jvp([&](auto t) { return custom_function(same, same, t); }, x, x);  // refused: tenet: .* has no rule
#endif
}
