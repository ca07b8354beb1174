// tenet's side of the scripts in this folder: tenet_convert IN [OUT [compressed]]
// Loads a file, prints what that cost as JSON, and saves it in the format of OUT's extension.
#include <chrono>
#include <fstream>
#include <iostream>
#include <tenet/csv.hpp>
#include <tenet/gguf.hpp>
#include <tenet/npz.hpp>
#include <tenet/pt.hpp>
#include <tenet/safetensors.hpp>

using namespace tenet;
using Path = std::filesystem::path;

namespace {

/// One of the process's sizes, by its name in /proc.
std::int64_t memory_bytes(std::string const& key) {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word && word != key;) {
  }
  std::int64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

TensorDict load(Path const& path) {
  if (path.extension() == ".npz") return load_npz(path);
  if (path.extension() == ".safetensors") return load_safetensors(path);
  if (path.extension() == ".pt") return load_pt(path);
  if (path.extension() == ".gguf") return load_gguf(path, {.dequantize = true});
  if (path.extension() == ".csv") return load_csv(path);
  return {{"", load_npy(path)}};
}

void save(Path const& path, TensorDict const& tensors, Path const& source, bool compressed) {
  if (path.extension() == ".npy") save_npy(path, tensors.at(""));
  else if (path.extension() == ".npz") save_npz(path, tensors, {.compressed = compressed});
  else if (path.extension() == ".csv" || path.extension() == ".tsv") save_csv(path, tensors);
  else if (source.extension() == ".safetensors") save_safetensors(path, tensors, load_safetensors_metadata(source));
  else save_safetensors(path, tensors);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw ValueError{"give IN [OUT [compressed]]"};
  auto const start = std::chrono::steady_clock::now();
  TensorDict const tensors = load(argv[1]);
  std::chrono::duration<double> const time = std::chrono::steady_clock::now() - start;
  std::int64_t bytes = 0;
  for (auto const& [key, value] : tensors) bytes += value.numel() * itemsize(value.dtype());
  std::cout << R"({"seconds": )" << time.count() << R"(, "resident_bytes": )" << memory_bytes("VmRSS:")
            << R"(, "peak_bytes": )" << memory_bytes("VmHWM:") << R"(, "result_bytes": )" << bytes << "}\n";
  if (argc > 2) save(argv[2], tensors, argv[1], argc > 3);
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
