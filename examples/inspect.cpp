// Prints the name, dtype, shape, minimum, mean and maximum of each tensor in a file: inspect FILE
#include <cctype>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <tenet/csv.hpp>
#include <tenet/gguf.hpp>
#include <tenet/npz.hpp>
#include <tenet/pt.hpp>
#include <tenet/safetensors.hpp>

using namespace tenet;

namespace {

using Row = std::array<std::string, 6>;

TensorDict load(std::filesystem::path const& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (extension == ".npy") return {{path.stem(), load_npy(path)}};
  if (extension == ".npz") return load_npz(path);
  if (extension == ".safetensors" || extension == ".json") return load_safetensors(path, {.mapped = true});
  if (extension == ".gguf") return load_gguf(path, {.mapped = true, .dequantize = true});
  for (char const* const each : {".pt", ".pth", ".bin", ".ckpt", ".tar"})
    if (extension == each) return load_pt(path);
  for (char const* const each : {".csv", ".tsv", ".txt", ".dat"})
    if (extension == each) return load_csv(path);
  throw ValueError{"the name '" + path.string() +
                   "' must end in .npy, .npz, .safetensors, .pt, .gguf, .csv or .tsv, or be the .json index of shards"};
}

std::string shown(auto const& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

/// Control characters in a name would break the table or drive the terminal.
std::string printable(std::string const& name) {
  std::ostringstream out;
  for (char const letter : name) {
    if (std::iscntrl(static_cast<unsigned char>(letter)) == 0) out << letter;
    else out << "\\x" << std::hex << std::setw(2) << std::setfill('0') << int{letter};
  }
  return out.str();
}

/// The minimum, mean and maximum. Works in pieces, so that converting takes little memory.
template <ScalarType S> std::array<std::string, 3> summary(AnyTensor const& values) {
  std::vector<element_t<S>> extremes;
  double mean = 0;
  for (AnyTensor const& piece : split(values.flatten(), std::int64_t{1} << 20)) {
    Tensor<S> const real = [&] {
      if constexpr (S == f64)
        if (piece.is_complex()) return abs(piece.to<c128>()).eval();
      return piece.to<S>();
    }();
    extremes.insert(extremes.end(), {amin(real).item(), amax(real).item()});
    mean += sum(real.template to<f64>() / values.numel());
  }
  return {shown(amin(as_tensor(extremes)).item()), shown(mean), shown(amax(as_tensor(extremes)).item())};
}

Row describe(std::string const& name, AnyTensor const& values) {
  // Integers keep all their digits.
  auto const [least, mean, greatest] = values.numel() == 0 ? std::array<std::string, 3>{"-", "-", "-"}
                                       : values.is_floating_point() || values.is_complex() ? summary<f64>(values)
                                       : values.dtype() == u64                             ? summary<u64>(values)
                                                                                           : summary<i64>(values);
  std::string const dtype = shown(values.dtype()) + (values.is_complex() ? " (abs)" : "");
  return {printable(name), dtype, shown(values.sizes()), least, mean, greatest};
}

std::size_t letters_in(std::string const& utf8) {
  return static_cast<std::size_t>(std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; }));
}

void print(std::vector<Row> const& rows) {
  std::array<std::size_t, std::tuple_size_v<Row>> widths{};
  for (Row const& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], letters_in(row[i]));
  for (Row const& row : rows)
    for (std::size_t i = 0; i < row.size(); ++i) {
      std::string const padding(widths[i] - letters_in(row[i]), ' ');
      bool const is_number = i >= 3;
      std::cout << (is_number ? padding + row[i] : row[i] + padding) << (i + 1 < row.size() ? "  " : "\n");
    }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw ValueError{"give one .npy, .npz, .safetensors, .pt, .gguf, .csv or .tsv file"};
  std::vector<Row> rows{{"name", "dtype", "shape", "min", "mean", "max"}};
  TensorDict tensors = load(argv[1]);
  for (std::string const& key : tensors.keys()) {
    rows.push_back(describe(key, tensors.at(key)));
    // Blocks are widened one tensor at a time.
    tensors.insert_or_assign(key, {});
  }
  print(rows);
  for (auto const& [key, cause] : tensors.skipped()) std::cout << "skipped " << printable(key) << ": " << cause << '\n';
} catch (std::exception const& error) {
  std::cerr << "inspect: " << error.what() << '\n';
  return 1;
}
