#include <iostream>
#include <tenet/npy.hpp>

using namespace tenet;

int main() {  // NOLINT(bugprone-exception-escape)
  save_npy("stored.npy", matmul(exp(zeros({67, 5})) * 2, ones({5, 3})));
  std::cout << instruction_set() << ' ' << sum(sort(load_npy<f32>("stored.npy")).values) << '\n';
}
