// tenet's side of the scripts in this folder: tenet_convert IN [OUT [compressed]]
// Loads a file, prints what that cost as JSON, and saves it in the format of OUT's extension.
#include <chrono>
#include <fstream>
#include <iostream>
#include <tenet/npz.hpp>
#include <tenet/safetensors.hpp>

using namespace tenet;
using Path = std::filesystem::path;

namespace {

std::int64_t resident_bytes() {
  std::int64_t all = 0, resident = 0;
  std::ifstream{"/proc/self/statm"} >> all >> resident;
  return resident * ::sysconf(_SC_PAGESIZE);
}

TensorDict load(Path const& path) {
  if (path.extension() == ".npz") return load_npz(path);
  if (path.extension() == ".safetensors") return load_safetensors(path);
  return {{"", load_npy(path)}};
}

void save(Path const& path, TensorDict const& tensors, Path const& source, bool compressed) {
  if (path.extension() == ".npy") save_npy(path, tensors.at(""));
  else if (path.extension() == ".npz") save_npz(path, tensors, {.compressed = compressed});
  else if (source.extension() == ".safetensors") save_safetensors(path, tensors, load_safetensors_metadata(source));
  else save_safetensors(path, tensors);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw ValueError{"give IN [OUT [compressed]]"};
  auto const start = std::chrono::steady_clock::now();
  TensorDict const tensors = load(argv[1]);
  std::chrono::duration<double> const time = std::chrono::steady_clock::now() - start;
  std::cout << R"({"seconds": )" << time.count() << R"(, "resident_bytes": )" << resident_bytes() << "}\n";
  if (argc > 2) save(argv[2], tensors, argv[1], argc > 3);
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
