#include <tenet/npy.hpp>
#include <tenet/safetensors.hpp>

#include "archives.hpp"

using namespace tenet;
using namespace test;

TEST_CASE("the bytes in memory are those of the file, and are copied from", "[bytes]") {
  ScratchFolder const folder;
  Tensor<i16> const x = arange<i16>(6).reshape({2, 3}).mT();
  save_npy(folder / "x", x);
  save_safetensors(folder / "dict", {{"x", x}, {"none", zeros({0})}}, {{"key", "value"}});
  std::vector<std::byte> array = to_npy_bytes(x),
                         dict = to_safetensors_bytes({{"x", x}, {"none", zeros({0})}}, {{"key", "value"}});
  CHECK(std::string_view{reinterpret_cast<char const*>(array.data()), array.size()} == contents(folder / "x"));
  CHECK(std::string_view{reinterpret_cast<char const*>(dict.data()), dict.size()} == contents(folder / "dict"));

  CHECK(metadata_from_safetensors_bytes(dict).at("key") == "value");
  CHECK_THROWS_AS(from_npy_bytes<f32>(array), DtypeError);
  CHECK_THROWS_WITH(from_npy_bytes(std::span{array}.first(array.size() - 1)),
                    Catch::Matchers::StartsWith("from_npy_bytes: truncated"));
  CHECK_THROWS_AS(from_safetensors_bytes(std::span{dict}.first(dict.size() - 1)), FileError);
  CHECK_THROWS_AS(from_safetensors_bytes({}), FileError);
  std::vector<AnyTensor> const copies{from_npy_bytes<i16>(array), from_npy_bytes(array),
                                      from_safetensors_bytes(dict).at("x")};
  std::ranges::fill(array, std::byte{0});
  std::ranges::fill(dict, std::byte{0});
  for (AnyTensor const& copy : copies) CHECK(equal(copy.as<i16>(), x));
}
