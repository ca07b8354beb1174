// Attention with named dims. There are as many queries as keys and as channels here, so a forgotten transpose passes
// every check on sizes and gives wrong numbers. With names it does not compile: build with -DFORGET_TRANSPOSE to see.
#include <cmath>
#include <iostream>
#include <tenet/tenet.hpp>

using namespace tenet;

namespace {

// clang-format off
inline constexpr struct Query : NamedDim {} query;
inline constexpr struct Key : NamedDim {} key;
inline constexpr struct Channel : NamedDim {} channel;
// clang-format on

template <auto... Extents> using F32 = Tensor<f32, CPU, Shape<Extents...>>;

F32<query, dyn> attend(F32<query, channel> const& queries, F32<key, channel> const& keys, F32<key, dyn> const& values) {
#ifdef FORGET_TRANSPOSE
  auto const scores = matmul(queries, keys);
#else
  auto const scores = matmul(queries, transpose<key, channel>(keys));
#endif
  return matmul(softmax<key>(scores / std::sqrt(keys.size(1))), values);
}

/// The mistake, on tensors without static shapes.
Tensor<f32> attend_wrongly(Tensor<f32> const& queries, Tensor<f32> const& keys, Tensor<f32> const& values) {
  return matmul(softmax(matmul(queries, keys) / std::sqrt(keys.size(1)), -1), values);
}

}  // namespace

int main() try {
  // A soft look-up table: each query is a copy of one key, so it should fetch that key's value.
  Tensor<f32> const keys = tensor<f32>({{0, 8, 0, 0}, {0, 0, 8, 0}, {0, 0, 0, 8}, {8, 0, 0, 0}});
  Tensor<f32> const values = tensor<f32>({{10}, {20}, {30}, {40}});
  IndexTensor const wanted = tensor({2, 0, 3, 1});
  Tensor<f32> const queries = keys[wanted];

  std::cout << "values asked for:          " << values[wanted].flatten().to<i64>() << '\n'
            << "with named dims:           " << round(attend(queries, keys, values)).flatten().to<i64>() << '\n'
            << "unnamed, transpose missed: " << round(attend_wrongly(queries, keys, values)).flatten().to<i64>()
            << '\n';
} catch (std::exception const& error) {
  std::cerr << "attention: " << error.what() << '\n';
  return 1;
}
