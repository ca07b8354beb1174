// Promotion and the properties of dtypes.
#include <tenet/any.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

template <ScalarType S> using Scalar0d = Tensor<S, CPU, Shape<>>;
template <class A, class B> constexpr ScalarType sum_dtype = decltype(std::declval<A>() + std::declval<B>())::dtype();
template <class A, class B>
constexpr ScalarType quotient_dtype = decltype(std::declval<A>() / std::declval<B>())::dtype();

// A plain number counts only if it is of a higher kind.
static_assert(sum_dtype<Tensor<u8>, long> == u8 && sum_dtype<Tensor<f16>, double> == f16);
static_assert(sum_dtype<Tensor<boolean>, int> == i64 && sum_dtype<Tensor<i64>, double> == f32);
static_assert(sum_dtype<Tensor<f32>, std::complex<double>> == c64 &&
              sum_dtype<Tensor<f64>, std::complex<float>> == c128);
// So does a 0-d tensor, which then brings its own width.
static_assert(sum_dtype<Tensor<f32>, Scalar0d<f64>> == f32 && sum_dtype<Tensor<i32>, Scalar0d<f64>> == f64);
static_assert(sum_dtype<Scalar0d<f32>, Scalar0d<f64>> == f64 && sum_dtype<Tensor<f32>, Tensor<f64>> == f64);
static_assert(quotient_dtype<Tensor<i64>, Tensor<i64>> == f32 && quotient_dtype<Tensor<i64>, Tensor<bf16>> == bf16);

static_assert(scalar_type_of<long long> == i64 && scalar_type_of<Half> == f16 &&
              scalar_type_of<std::complex<float>> == c64);
static_assert(sizeof(Half) == 2 && sizeof(BFloat16) == 2 && std::is_trivially_copyable_v<Half>);

// No conversion changes a dtype or a backend.
static_assert(!std::is_convertible_v<Tensor<f32>, Tensor<f64>> &&
              !std::is_convertible_v<Tensor<f32>, Tensor<f32, CUDA>>);
static_assert(!std::is_convertible_v<AnyTensor, Tensor<f32>> && std::is_convertible_v<Tensor<f32>, AnyTensor>);

struct Properties {
  ScalarType dtype;
  std::string_view name;
  int64_t itemsize;
  char kind;  // NumPy's letter
};

constexpr Properties properties[] = {
    {boolean, "bool", 1, 'b'}, {u8, "uint8", 1, 'u'},      {u16, "uint16", 2, 'u'},      {u32, "uint32", 4, 'u'},
    {u64, "uint64", 8, 'u'},   {i8, "int8", 1, 'i'},       {i16, "int16", 2, 'i'},       {i32, "int32", 4, 'i'},
    {i64, "int64", 8, 'i'},    {f16, "float16", 2, 'f'},   {bf16, "bfloat16", 2, 'f'},   {f32, "float32", 4, 'f'},
    {f64, "float64", 8, 'f'},  {c64, "complex64", 8, 'c'}, {c128, "complex128", 16, 'c'}};

}  // namespace

TEST_CASE("each dtype has its name, size and kind") {
  for (Properties const& expected : properties) {
    CAPTURE(expected.name);
    CHECK(name(expected.dtype) == expected.name);
    CHECK(parse_dtype(expected.name) == expected.dtype);
    CHECK(itemsize(expected.dtype) == expected.itemsize);
    CHECK(is_signed(expected.dtype) == (expected.kind != 'b' && expected.kind != 'u'));
    CHECK(is_floating_point(expected.dtype) == (expected.kind == 'f'));
    CHECK(is_complex(expected.dtype) == (expected.kind == 'c'));
  }
  CHECK(throws<Error>([] { return parse_dtype("float31"); }, {"float31"}));
}

TEST_CASE("promotion is that of torch.promote_types") {
  // The first row also lists the dtypes, since boolean gives way to each.
  // clang-format off
  constexpr ScalarType table[12][12] = {
      {boolean, u8,   i8,   i16,  i32,  i64,  f16,  bf16, f32,  f64,  c64,  c128},
      {u8,      u8,   i16,  i16,  i32,  i64,  f16,  bf16, f32,  f64,  c64,  c128},
      {i8,      i16,  i8,   i16,  i32,  i64,  f16,  bf16, f32,  f64,  c64,  c128},
      {i16,     i16,  i16,  i16,  i32,  i64,  f16,  bf16, f32,  f64,  c64,  c128},
      {i32,     i32,  i32,  i32,  i32,  i64,  f16,  bf16, f32,  f64,  c64,  c128},
      {i64,     i64,  i64,  i64,  i64,  i64,  f16,  bf16, f32,  f64,  c64,  c128},
      {f16,     f16,  f16,  f16,  f16,  f16,  f16,  f32,  f32,  f64,  c64,  c128},
      {bf16,    bf16, bf16, bf16, bf16, bf16, f32,  bf16, f32,  f64,  c64,  c128},
      {f32,     f32,  f32,  f32,  f32,  f32,  f32,  f32,  f32,  f64,  c64,  c128},
      {f64,     f64,  f64,  f64,  f64,  f64,  f64,  f64,  f64,  f64,  c128, c128},
      {c64,     c64,  c64,  c64,  c64,  c64,  c64,  c64,  c64,  c128, c64,  c128},
      {c128,    c128, c128, c128, c128, c128, c128, c128, c128, c128, c128, c128}};
  // clang-format on
  for (auto const& row : table) {
    for (std::size_t column = 0; column < std::size(row); ++column) {
      CAPTURE(row[0], table[0][column]);
      CHECK(promote_types(row[0], table[0][column]) == row[column]);
    }
  }
}

TEST_CASE("wide unsigned dtypes promote as in NumPy, but u64 refuses a signed one") {
  CHECK(promote_types(u16, i8) == i32);
  CHECK(promote_types(u32, i32) == i64);
  CHECK(promote_types(u8, u64) == u64);
  CHECK(promote_types(u64, f16) == f16);
  CHECK(throws<DtypeError>([] { return promote_types(u64, i8); }, {"uint64", "int8"}));
}

TEST_CASE("a result can be stored unless it is of a higher kind") {
  auto const rank = [](char kind) { return std::string_view{"bifc"}.find(kind == 'u' ? 'i' : kind); };
  for (Properties const& from : properties) {
    for (Properties const& to : properties) {
      CAPTURE(from.name, to.name);
      CHECK(can_cast(from.dtype, to.dtype) == (rank(from.kind) <= rank(to.kind)));
    }
  }
}

TEST_CASE("a scalar out of range wraps in arithmetic and is refused as a value") {
  Tensor<u8> const bytes = tensor<u8>({0, 200});
  CHECK(holds(bytes + 300, {44, 244}));
  CHECK(throws<Error>([] { return full<u8>({1}, 300); }, {"300", "uint8"}));
  CHECK(throws<Error>([&] { return clamp(bytes, 0, 300); }, {"300", "uint8"}));
}

TEST_CASE("a scalar in range is rounded to the dtype before it is compared") {
  CHECK(holds(tensor<f32>({0.1}) == 0.1, {1}));
  CHECK(holds(tensor<f16>({0.1}) == 0.1, {1}));
}
