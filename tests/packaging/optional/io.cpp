#include <tenet/dlpack.hpp>
#include <tenet/npz.hpp>
#include <tenet/safetensors.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace tenet;
  save_npz("stored.npz", {{"ones", ones({3})}});
  save_safetensors("stored.safetensors", load_npz("stored.npz"));
  return load_safetensors("stored.safetensors").at("ones").as<f32>()(2) == 1 ? 0 : 1;
}
