// What is saved from the device.
#include <catch2/catch_test_macros.hpp>
#include <tenet/csv.hpp>
#include <tenet/cuda.hpp>
#include <tenet/npz.hpp>
#include <tenet/safetensors.hpp>
#include <tenet/sparse.hpp>

#include "support/scratch.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("each format takes its values from the device") {
  ScratchFolder const folder;
  Tensor<f32> const host = tensor<f32>({{1, 0, 3}, {0, 5, 6}}).t();
  Tensor<f32, CUDA> const x = host.t().to<CUDA>().t();
  CHECK(equal(from_npy_bytes<f32>(to_npy_bytes(x)), host));
  CHECK(equal(from_safetensors_bytes(to_safetensors_bytes({{"x", x}})).at("x").as<f32>(), host));
  save_csv(folder / "x.csv", x);
  CHECK(equal(load_csv<f32>(folder / "x.csv"), host));
  save_csv(folder / "columns.csv", {{"a", x.select(1, 0)}, {"b", x.select(1, 1)}});
  CHECK(equal(load_csv<f32>(folder / "columns.csv"), host));
  save_sparse_npz(folder / "x.npz", to_sparse(x));
  CHECK(equal(load_sparse_npz<f32>(folder / "x.npz").to_dense(), host));
}
