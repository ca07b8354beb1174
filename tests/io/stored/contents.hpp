// What the files in the folders beside this hold. Each folder is named for the format version that it was stored in.
#pragma once
#include <tenet/any.hpp>
#include <tenet/safetensors.hpp>

namespace test {

using namespace tenet;

/// One tensor for each dtype but the one that a format lacks, and those with odd shapes, layouts and names.
inline TensorDict stored_tensors(ScalarType lacking) {
  TensorDict tensors;
  AnyTensor const values = tensor({{0., 1., 2.5}, {3., 100., 127.}});
  for (ScalarType const dtype : {boolean, u8, u16, u32, u64, i8, i16, i32, i64, f16, bf16, f32, f64, c64, c128})
    if (dtype != lacking) tensors.insert_or_assign("dtype" + std::to_string(static_cast<int>(dtype)), values.to(dtype));
  tensors.insert_or_assign("scalar", tensor(-7));
  tensors.insert_or_assign("empty", zeros({0, 3}));
  tensors.insert_or_assign("transposed", values.transpose(0, 1));
  tensors.insert_or_assign("imaginary", tensor<c64>({std::complex<float>{1, -2}}));
  tensors.insert_or_assign("größe \"a\".b", tensor({-0.5, 1e30}));
  return tensors;
}

inline std::map<std::string, std::string> stored_metadata() { return {{"step", "1000"}, {"note", "a \"line\"\nmore"}}; }

}  // namespace test
