// Races tenet against a device-to-device copy and plain cuBLAS. The argument, if any, is a file from pytorch.py.
#include <cstdio>
#include <fstream>
#include <map>
#include <string>
#include <tenet/cuda.hpp>
#include <tenet/nn.hpp>

#include "timing.hpp"

namespace bench {
namespace {

using namespace tenet;

constexpr std::int64_t side = 8192, count = side * side;

std::map<std::string, double> pytorch_times;

void print_row(std::string const& name, double microseconds, double rate, double share_of_yardstick) {
  std::printf("| %s | %.1f | %.0f | %.1f%% | ", name.c_str(), microseconds, rate, 100 * share_of_yardstick);
  if (pytorch_times.contains(name)) std::printf("%.2f |\n", pytorch_times[name] / microseconds);
  else std::puts("- |");
}

void check_result(std::string const& name, Tensor<f32> const& actual, Tensor<f32> const& expected, double tolerance) {
  double const scale = amax(abs(expected)).item();
  if (!allclose(actual, expected, {.rtol = 0, .atol = tolerance * scale}))
    throw std::runtime_error{name + " gives a wrong result"};
}

template <class X> double bytes_of(X const& x) { return static_cast<double>(x.numel() * itemsize(x.dtype())); }

/// Checks f against the CPU, then times it. Its traffic is each operand read once and the result written once.
template <class F, class... X> void race_copy(std::string const& name, F const& f, X const&... operands) {
  auto const result = f(operands...).eval();
  check_result(name, result.template to<f32, CPU>(), f(operands.template to<CPU>()...).template to<f32>(),
               itemsize(result.dtype()) == 2 ? 1e-2 : 1e-5);
  Tensor<f32, CUDA> const from = randn<f32, CUDA>({count}), to = empty_like(from);
  Times const times =
      race([&] { (void)f(operands...).eval(); },
           [&] { check(cudaMemcpyAsync(to.data(), from.data(), count * sizeof(float), cudaMemcpyDeviceToDevice)); });
  double const rate = (bytes_of(result) + ... + bytes_of(operands)) / times.work;
  if (name == "chain")
    std::printf("| copy | %.1f | %.0f | | |\n", times.yardstick, 2e-3 * bytes_of(to) / times.yardstick);
  print_row(name, times.work, 1e-3 * rate, rate / (2 * bytes_of(to) / times.yardstick));
}

void race_memory_bound() {
  std::puts("| workload | µs | GB/s | of the copy's rate | PyTorch's time / tenet's |\n|---|---|---|---|---|");
  auto const square_of_noise = [] { return randn<f32, CUDA>({side, side}); };
  Tensor<f32, CUDA> const a = square_of_noise(), b = square_of_noise(), c = square_of_noise(), d = square_of_noise();
  auto const chain = [](auto const& w, auto const& x, auto const& y, auto const& z) { return w * x + y * 2 - z; };
  auto const halved = [](Tensor<f32, CUDA> const& x) { return x.to<f16>().eval(); };

  race_copy("chain", chain, a, b, c, d);
  race_copy("chain_f16", chain, halved(a), halved(b), halved(c), halved(d));
  race_copy(
      "gelu_formula", [](auto const& x) { return 0.5 * x * (1 + tanh(0.7978846 * (x + 0.044715 * x * x * x))); }, a);
  race_copy("exp", [](auto const& x) { return exp(x); }, a);
  race_copy("add_row", [](auto const& x, auto const& y) { return x + y; }, a, b[0]);
  race_copy("add_transposed", [](auto const& x, auto const& y) { return x + y; }, a, b.transpose(0, 1));
  race_copy(
      "normalize_u8_hwc", [](auto const& x, auto const& mean, auto const& scale) { return (x - mean) / scale; },
      randint<u8, CUDA>(0, 256, {side / 2, side / 2, 3}), rand<f32, CUDA>({3}), (rand<f32, CUDA>({3}) + 1).eval());
  race_copy("sum", [](auto const& x) { return sum(x); }, abs(a).eval());
  race_copy("amax", [](auto const& x) { return amax(x); }, a);
  race_copy("argmax", [](auto const& x) { return argmax(x); }, a);
  race_copy("squared_distance", [](auto const& x, auto const& y) { return sum(square(x - y)); }, a, b);
  race_copy("row_sum", [](auto const& x) { return sum(x, 1); }, a);
  race_copy("column_sum", [](auto const& x) { return sum(x, 0); }, a);
  race_copy("softmax", [](auto const& x) { return softmax(x, 1); }, a.view({-1, 1024}));
  race_copy("layer_norm", [](auto const& x) { return layer_norm(x, {1024}); }, a.view({-1, 1024}));
}

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error{cublasGetStatusString(status)};
}

template <ScalarType S> void race_cublas(std::string const& name, cublasHandle_t blas, cudaDataType type, int n) {
  Tensor<S, CUDA> const a = randn<S, CUDA>({n, n}), b = randn<S, CUDA>({n, n}), plain = empty_like(a);
  float const one = 1, zero = 0;
  Times const times =
      race([&] { (void)matmul(a, b); },
           [&] {
             check_blas(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.data(), type, n, a.data(), type,
                                     n, &zero, plain.data(), type, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
           });
  check_result(name, matmul(a, b).template to<f32, CPU>(), plain.template to<f32, CPU>(), S == f32 ? 1e-5 : 1e-2);
  print_row(name, times.work, 2e-6 * n * n * n / times.work, times.yardstick / times.work);
}

void race_products() {
  std::puts("| workload | µs | TFLOP/s | of cuBLAS's rate | PyTorch's time / tenet's |\n|---|---|---|---|---|");
  cublasHandle_t blas = nullptr;
  check_blas(cublasCreate(&blas));
  race_cublas<f32>("matmul_1024", blas, CUDA_R_32F, 1024);
  race_cublas<f32>("matmul_4096", blas, CUDA_R_32F, 4096);
  race_cublas<bf16>("matmul_4096_bf16", blas, CUDA_R_16BF, 4096);
  check_blas(cublasDestroy(blas));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  std::ifstream lines{argc > 1 ? argv[1] : ""};
  for (std::string name; lines >> name;) lines >> bench::pytorch_times[name];
  cudaDeviceProp properties{};
  bench::check(cudaGetDeviceProperties(&properties, 0));
  std::printf("%s\n\n", properties.name);
  bench::race_memory_bound();
  std::puts("");
  bench::race_products();
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
