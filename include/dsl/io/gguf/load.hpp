// Tensors and metadata from GGUF files.
#pragma once
#include "../mapping.hpp"
#include "../tensor_dict.hpp"
#include "header.hpp"

namespace tenet {

/// The settings of `load_gguf`.
struct LoadGgufOptions {
  /// Maps the file, which then must not change while its tensors live.
  bool mapped = false;
  /// Widens even the blocks that a `Quantized` could hold.
  bool dequantize = false;
};

namespace detail::gguf::inline TENET_TARGET {

template <Backend Host> Handle widened(Entry const& entry, Handle const& blocks) {
  Handle result = Kernels<Host>::allocate(f32, entry.sizes, CPU);
  Kind const& kind = *entry.kind;
  auto const decode = [&](int64_t i) {
    kind.decode(result->as<float>() + i * kind.block_values, {blocks->as<std::uint8_t>() + i * kind.block_bytes});
  };
  Kernels<Host>::for_each(result->numel / kind.block_values, decode, {result}, {blocks}, 16 * kind.block_values);
  return result;
}

}  // namespace detail::gguf::inline TENET_TARGET

namespace tenet_functions::inline TENET_TARGET {

/// The tensors in a GGUF file. Blocks of q8_0 and q4_0 stay bytes, as NAME.q8_0 or NAME.q4_0; others become f32.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] TensorDict load_gguf(std::filesystem::path const& path, LoadGgufOptions options = {}) {
  using namespace detail;
  InputFile const file{{.operation = "load_gguf", .path = path}};
  gguf::Header const header{file};
  Handle const mapped = options.mapped ? Mapping::rest_of(file) : Handle{};
  DictContents contents;
  std::set<std::string> names;
  for (gguf::Entry const& entry : header.entries) {
    if (entry.kind == nullptr) {
      contents.skipped.emplace(entry.name,
                               Skipped{file.context(), text({"tenet cannot read the ggml type ", entry.code})});
      continue;
    }
    ScalarType const dtype = entry.kind->dtype;
    Handle const stored = mapped ? mapped_elements<Host>(mapped, dtype, entry.stored_sizes(), entry.begin)
                                 : read_elements<Host>(file, dtype, entry.stored_sizes(), entry.begin);
    bool const is_kept = !entry.kind->kept_as.empty() && !options.dequantize;
    std::string const name = is_kept ? text({entry.name, ".", entry.kind->kept_as}) : entry.name;
    if (!names.insert(name).second) file.context().about(name).refuse({"the name appears twice"});
    if (is_kept || entry.kind->decode == nullptr) contents.add(name, stored);
    else contents.add_later(name, [=] { return gguf::widened<Host>(entry, stored); });
  }
  return Access::adopt<TensorDict>(std::move(contents));
}

/// The metadata of a GGUF file, as one JSON object with its dotted keys.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] nlohmann::json load_gguf_metadata(std::filesystem::path const& path) {
  detail::InputFile const file{{.operation = "load_gguf_metadata", .path = path}};
  return detail::gguf::Header{file}.metadata;
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
