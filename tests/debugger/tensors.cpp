// Tensors for `run` to look at in gdb.
#include <csignal>
#include <tenet/autograd.hpp>

int main() try {
  tenet::Tensor<tenet::i32> const turned = tenet::tensor<tenet::i32>({{1, 2, 3}, {4, 5, 6}}).transpose(0, 1);
  tenet::AnyTensor const erased = tenet::tensor<tenet::bf16>({0.5, -2.0});
  tenet::Parameter const weight{tenet::ones({1000})};
  return std::raise(SIGTRAP);
} catch (std::exception const&) {
  return 1;
}
