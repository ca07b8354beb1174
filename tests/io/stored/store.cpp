// Stores contents.hpp's tensors in the current folder. Built with a release's headers, it makes that release's folder.
#include <tenet/npy.hpp>
#include <tenet/npz.hpp>

#include "contents.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace tenet;
  TensorDict const tensors = test::stored_tensors(bf16);
  save_npz("plain.npz", tensors);
  save_npz("compressed.npz", tensors, {.compressed = true});
  save_safetensors("all.safetensors", test::stored_tensors(c128), test::stored_metadata());
  for (char const* const key : {"scalar", "empty", "transposed", "imaginary"})
    save_npy(std::string{key} + ".npy", tensors.at(key));
}
