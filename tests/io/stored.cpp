// The files in stored/1 were written by commit f3c5ec5. They must never be written again.
#include <tenet/npy.hpp>
#include <tenet/npz.hpp>

#include "archives.hpp"
#include "stored/contents.hpp"

using namespace tenet;
using namespace test;

namespace {

Path stored(std::string const& name) { return Path{IO_TESTS} / "stored/1" / name; }

void check_whole(AnyTensor const& loaded, AnyTensor const& expected) {
  CHECK(loaded.dtype() == expected.dtype());
  CHECK(equal(loaded.to<c128>(), expected.to<c128>()));
}

void check_whole(TensorDict const& loaded, TensorDict const& expected) {
  REQUIRE(loaded.keys() == expected.keys());
  for (auto const& [key, value] : expected) {
    CAPTURE(key);
    check_whole(loaded.at(key), value);
  }
}

}  // namespace

TEST_CASE("the files of format version 1 open whole", "[stored]") {
  TensorDict const tensors = stored_tensors(bf16);
  check_whole(load_npz(stored("plain.npz")), tensors);
  check_whole(load_npz(stored("compressed.npz")), tensors);
  check_whole(load_safetensors(stored("all.safetensors")), stored_tensors(c128));
  CHECK(load_safetensors_metadata(stored("all.safetensors")) == stored_metadata());
  for (char const* const key : {"scalar", "empty", "transposed", "imaginary"})
    check_whole(load_npy(stored(std::string{key} + ".npy")), tensors.at(key));
}
