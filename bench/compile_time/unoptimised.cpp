// How a debug build runs, beside Eigen's. Both get one thread.
#include <benchmark/benchmark.h>

#include <Eigen/Core>
#include <tenet/tenet.hpp>

namespace {

tbb::global_control const one_thread{tbb::global_control::max_allowed_parallelism, 1};

void repeat(benchmark::State& state, auto const& f) {
  for ([[maybe_unused]] auto const turn : state) benchmark::DoNotOptimize(f().data());
}

void pointwise_tenet(benchmark::State& state) {
  tenet::Tensor<tenet::f32> const a = tenet::rand({state.range()}), b = tenet::rand({state.range()});
  repeat(state, [&] { return (a * b + exp(a)).eval(); });
}
void pointwise_eigen(benchmark::State& state) {
  Eigen::ArrayXf const a = Eigen::ArrayXf::Random(state.range()), b = Eigen::ArrayXf::Random(state.range());
  repeat(state, [&] { return (a * b + exp(a)).eval(); });
}
void matmul_tenet(benchmark::State& state) {
  tenet::Tensor<tenet::f32> const a = tenet::rand({state.range(), state.range()});
  repeat(state, [&] { return tenet::matmul(a, a); });
}
void matmul_eigen(benchmark::State& state) {
  Eigen::MatrixXf const a = Eigen::MatrixXf::Random(state.range(), state.range());
  repeat(state, [&] { return (a * a).eval(); });
}

BENCHMARK(pointwise_tenet)->Arg(1 << 12)->Arg(1 << 20);
BENCHMARK(pointwise_eigen)->Arg(1 << 12)->Arg(1 << 20);
BENCHMARK(matmul_tenet)->Arg(32)->Arg(256);
BENCHMARK(matmul_eigen)->Arg(32)->Arg(256);

}  // namespace
