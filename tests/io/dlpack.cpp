#include <catch2/catch_test_macros.hpp>
#include <numeric>
#include <tenet/dlpack.hpp>

using namespace tenet;
using Floats = std::vector<float>;

namespace {

/// Another library's tensor over the floats 0 to 9, which counts the calls of its deleter.
template <class Managed = DLManagedTensorVersioned> struct Foreign {
  Floats buffer = Floats(10);
  std::vector<std::int64_t> shape, strides;
  Managed managed{};
  int deletions = 0;

  explicit Foreign(std::vector<std::int64_t> sizes, std::vector<std::int64_t> steps = {}, std::uint64_t offset = 0)
      : shape{std::move(sizes)}, strides{std::move(steps)} {
    std::iota(buffer.begin(), buffer.end(), 0.0F);
    managed.dl_tensor = {buffer.data(),
                         {kDLCPU, 0},
                         static_cast<int>(shape.size()),
                         {kDLFloat, 32, 1},
                         shape.data(),
                         strides.empty() ? nullptr : strides.data(),
                         offset};
    managed.manager_ctx = this;
    managed.deleter = [](Managed* self) { ++static_cast<Foreign*>(self->manager_ctx)->deletions; };
    if constexpr (requires { managed.version; }) managed.version = {1, 0};
  }

  Tensor<f32> borrowed() { return from_dlpack(&managed).template as<f32>(); }
};

template <class Managed> void check_deleter_runs_after_last_view() {
  Foreign<Managed> foreign{{2, 3}, {}, 12};
  {
    Tensor<f32> const row = foreign.borrowed().select(0, 1);
    CHECK(row.to_vector() == Floats{6, 7, 8});
    CHECK(row.data() == &foreign.buffer[6]);
    CHECK(foreign.deletions == 0);
  }
  CHECK(foreign.deletions == 1);
}

template <class Managed> void check_lending_keeps_memory_alive() {
  Floats memory{1, 2, 3, 4, 5, 6};
  bool freed = false;
  auto* const lent = to_dlpack<Managed>(
      from_blob(memory.data(), {2, 3}, [&](float*) { freed = true; }).transpose(0, 1).narrow(0, 1, 2));
  DLTensor const& described = lent->dl_tensor;
  CHECK(described.data == &memory[1]);
  CHECK(described.byte_offset == 0);
  CHECK(described.device.device_type == kDLCPU);
  REQUIRE(described.ndim == 2);
  CHECK(Sizes{described.shape[0], described.shape[1], described.strides[0], described.strides[1]} == Sizes{2, 2, 1, 3});
  CHECK_FALSE(freed);
  lent->deleter(lent);
  CHECK(freed);
}

template <class E, class Spoil> void check_refused(Spoil spoil) {
  Foreign foreign{{2}, {1}};
  spoil(foreign.managed.dl_tensor);
  CHECK_THROWS_AS(from_dlpack(&foreign.managed), E);
  CHECK(foreign.deletions == 0);
}

}  // namespace

TEST_CASE("from_dlpack honours byte_offset and null strides, and deletes once, after the last view", "[dlpack]") {
  check_deleter_runs_after_last_view<DLManagedTensorVersioned>();
  check_deleter_runs_after_last_view<DLManagedTensor>();
}

TEST_CASE("to_dlpack describes a view and keeps it alive", "[dlpack]") {
  check_lending_keeps_memory_alive<DLManagedTensorVersioned>();
  check_lending_keeps_memory_alive<DLManagedTensor>();
}

TEST_CASE("negative strides are read and written in place", "[dlpack]") {
  Foreign foreign{{4}, {-1}, 12};
  Tensor<f32> backwards = foreign.borrowed();
  CHECK(backwards.to_vector() == Floats{3, 2, 1, 0});
  backwards += tensor<f32>({10, 20, 30, 40});
  CHECK(foreign.buffer == Floats{40, 31, 22, 13, 4, 5, 6, 7, 8, 9});
}

TEST_CASE("0-d and empty tensors may have null pointers, and any tensor a null deleter", "[dlpack]") {
  Foreign scalar{{}, {}, 4}, none{{0, 3}};
  scalar.managed.dl_tensor.shape = nullptr;
  scalar.managed.deleter = nullptr;
  none.managed.dl_tensor.data = nullptr;
  CHECK(scalar.borrowed().item() == 1);
  CHECK(none.borrowed().sizes() == Sizes{0, 3});
}

TEST_CASE("each dtype has DLPack's code", "[dlpack]") {
  std::vector<std::pair<int, std::vector<ScalarType>>> const codes{
      {kDLBool, {boolean}}, {kDLUInt, {u8, u16, u32, u64}}, {kDLInt, {i8, i16, i32, i64}}, {kDLFloat, {f16, f32, f64}},
      {kDLBfloat, {bf16}},  {kDLComplex, {c64, c128}}};
  for (auto const& [code, dtypes] : codes)
    for (ScalarType const dtype : dtypes) {
      DLManagedTensorVersioned* const lent = to_dlpack(empty({2}, Options{.dtype = dtype}));
      CHECK(lent->version.major == 1);
      CHECK(lent->flags == 0);
      CHECK(lent->dl_tensor.dtype.code == code);
      CHECK(lent->dl_tensor.dtype.bits == 8 * itemsize(dtype));
      CHECK(from_dlpack(lent).dtype() == dtype);
    }
}

TEST_CASE("read-only memory is shared, refuses writes through any view, and is lent on as read-only", "[dlpack]") {
  Foreign foreign{{2, 2}};
  foreign.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  Tensor<f32> shared = foreign.borrowed();
  CHECK(shared.data() == foreign.buffer.data());
  CHECK_THROWS_AS(shared += tensor<f32>({1, 1}), ValueError);
  CHECK_THROWS_AS(shared.select(0, 1).fill_(7), ValueError);
  CHECK_THROWS_AS(shared[tensor({0})] = 7, ValueError);
  CHECK_THROWS_AS(to_dlpack<DLManagedTensor>(shared), ValueError);
  CHECK_THROWS_AS(from_dlpack(to_dlpack(shared)).fill_(7), ValueError);
  CHECK(shared.clone().fill_(7).to_vector() == Floats{7, 7, 7, 7});
  CHECK(shared.to_vector() == Floats{0, 1, 2, 3});
}

TEST_CASE("a CUDA tensor keeps its device and address both ways", "[dlpack]") {
  Foreign foreign{{2}};
  foreign.managed.dl_tensor.device = {kDLCUDA, 3};
  AnyTensor const borrowed = from_dlpack(&foreign.managed);
  CHECK(borrowed.device() == Device{CUDA, 3});
  auto* const lent = to_dlpack<DLManagedTensor>(borrowed);
  CHECK(lent->dl_tensor.device.device_type == kDLCUDA);
  CHECK(lent->dl_tensor.device.device_id == 3);
  CHECK(lent->dl_tensor.data == foreign.buffer.data());
  lent->deleter(lent);
}

TEST_CASE("a refused struct stays its caller's", "[dlpack]") {
  check_refused<DtypeError>([](DLTensor& t) { t.dtype.lanes = 4; });
  check_refused<DtypeError>([](DLTensor& t) { t.dtype.bits = 8; });
  check_refused<DeviceError>([](DLTensor& t) { t.device.device_type = kDLMetal; });
  check_refused<ShapeError>([](DLTensor& t) { t.ndim = 65; });
  check_refused<ShapeError>([](DLTensor& t) { t.shape[0] = -1; });
  check_refused<ShapeError>([](DLTensor& t) { t.strides[0] = std::numeric_limits<std::int64_t>::min(); });
  check_refused<ValueError>([](DLTensor& t) { t.data = nullptr; });
  check_refused<ValueError>([](DLTensor& t) { t.shape = nullptr; });
  check_refused<ValueError>([](DLTensor& t) { t.byte_offset = 1; });

  Foreign future{{2}};
  future.managed.version.major = 2;
  CHECK_THROWS_AS(from_dlpack(&future.managed), ValueError);
  CHECK(future.deletions == 0);
  CHECK_THROWS_AS(from_dlpack(static_cast<DLManagedTensor*>(nullptr)), ValueError);
}
