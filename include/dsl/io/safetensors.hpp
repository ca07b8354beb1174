// Tensors to and from .safetensors files.
#pragma once
#include <algorithm>

#include "mapping.hpp"
#include "safetensors_header.hpp"
#include "tensor_dict.hpp"
#ifndef TENET_COMPILED_IO
#include "safetensors_json.hpp"
#endif

namespace tenet {

/// The parameter of `load_safetensors`: whether to map the file, which then must not change while its tensors live.
struct LoadSafetensorsOptions {
  bool mapped = false;
};

}  // namespace tenet

namespace tenet::detail::safetensors {

/// Lists the tensors in their own order, with their data placed widest first.
template <int = 0> Header plan(FileContext const& context, TensorDict const& tensors, Metadata const& metadata) {
  Header header{.entries = {}, .metadata = metadata};
  std::map<int64_t, int64_t, std::greater<>> bytes_by_width;
  for (auto const& [key, value] : tensors) {
    if (key == metadata_key)
      context.about(key).template refuse<ValueError>({"the format keeps that name for the metadata"});
    if (!type_code(value.dtype()))
      context.about(key).template refuse<DtypeError>({"the format has no ", value.dtype(), "; use save_npz"});
    int64_t& filled = bytes_by_width[itemsize(value.dtype())];
    header.entries.push_back({key, value.dtype(), value.sizes(), filled, filled + byte_count(*Access::handle(value))});
    filled = header.entries.back().end;
  }
  for (Entry& entry : header.entries)
    for (auto const& [width, bytes] : bytes_by_width) {
      if (width == itemsize(entry.dtype)) break;
      entry.begin += bytes;
      entry.end += bytes;
    }
  return header;
}

/// A link is followed wherever it leads, since Hugging Face's cache is made of links.
inline std::filesystem::path shard_path(FileContext const& index, std::string const& name) {
  std::filesystem::path const relative = std::filesystem::path{name}.lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." || name.find('\0') != std::string::npos)
    index.refuse({"its shard ", excerpt(name), " lies outside its folder"});
  std::filesystem::path path = index.path.parent_path() / relative;
  if (std::error_code error; !std::filesystem::exists(path, error) && !error)
    index.refuse({"its shard ", excerpt(name), " is missing"});
  return path;
}

inline namespace TENET_TARGET {

/// An entry's values, from elements as the file has them.
template <Backend Host> Handle decoded(Entry const& entry, Handle const& stored) {
  if (entry.dtype == boolean) normalise_booleans({stored->data, to_size(stored->numel)});
  return entry.float8 == nullptr ? stored : widened_float8<Host>(*entry.float8, stored);
}

/// Adds a file's tensors, which are on `mapped` if there is that. Of a shard it adds those that its index puts there,
/// and takes them off that.
template <Backend Host>
void read_tensors(DictContents& contents, Header const& header, StoredInput const& data, Handle const& mapped = {},
                  ShardIndex* wanted = nullptr) {
  for (Entry const& entry : header.entries) {
    if (wanted != nullptr && wanted->erase(entry.name) == 0) continue;
    if (!entry.foreign.empty()) contents.skipped.emplace(entry.name, Skipped{data.context(), entry.foreign});
    else if (mapped)
      contents.add_later(entry.name, [=] {
        return decoded<Host>(entry, mapped_elements<Host>(mapped, entry.dtype, entry.sizes, entry.begin));
      });
    else
      contents.add(entry.name, decoded<Host>(entry, read_elements<Host>(data, entry.dtype, entry.sizes, entry.begin)));
  }
}

template <Backend Host>
void read_file(DictContents& contents, InputFile& file, LoadSafetensorsOptions options, ShardIndex* wanted = nullptr) {
  Header const header = read_header(file);
  read_tensors<Host>(contents, header, file, options.mapped ? Mapping::rest_of(file) : Handle{}, wanted);
}

template <Backend Host>
void write(auto& output, std::string const& head, Header const& header, TensorDict const& tensors) {
  output.write(head.data(), std::ssize(head));
  for (Entry const* const entry : widest_first(header.entries)) {
    Handle const values = as_written<Host>(Access::handle(tensors.at(entry->name)));
    output.write(values->data, byte_count(*values));
  }
}

/// The tensors that an index lists, shard by shard.
template <Backend Host> void read_shards(DictContents& contents, InputFile& index, LoadSafetensorsOptions options) {
  FileContext const& context = index.context();
  std::map<std::string, ShardIndex> shards;
  for (auto const& place : read_index(index)) shards[place.second].insert(place);
  for (auto& [shard, wanted] : shards) {
    InputFile file{{.operation = context.operation, .path = shard_path(context, shard)}};
    read_file<Host>(contents, file, options, &wanted);
    if (!wanted.empty()) context.about(wanted.begin()->first).refuse({"it is not in its shard ", excerpt(shard)});
  }
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::safetensors

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The tensors in a .safetensors file, or in the shards of a .json index. Writing to them never changes a file.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] TensorDict load_safetensors(std::filesystem::path const& path, LoadSafetensorsOptions options = {}) {
  namespace format = detail::safetensors;
  detail::InputFile file{{.operation = "load_safetensors", .path = path}};
  detail::DictContents contents;
  if (format::is_index(file)) format::read_shards<Host>(contents, file, options);
  else format::read_file<Host>(contents, file, options);
  return detail::Access::adopt<TensorDict>(std::move(contents));
}

/// The metadata of a .safetensors file, which is empty if it has none.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] std::map<std::string, std::string> load_safetensors_metadata(std::filesystem::path const& path) {
  detail::InputFile file{{.operation = "load_safetensors_metadata", .path = path}};
  namespace format = detail::safetensors;
  return format::is_index(file) ? format::read_index_metadata(file) : format::read_header(file).metadata;
}

/// Writes named tensors and metadata. A file at `path` is replaced only by a complete one.
template <Backend Host = CPU>
  requires(Host == CPU)
void save_safetensors(std::filesystem::path const& path, TensorDict const& tensors,
                      std::map<std::string, std::string> const& metadata = {}) {
  namespace format = detail::safetensors;
  detail::FileContext const context{.operation = "save_safetensors", .path = path};
  detail::check_nothing_is_lost(context, tensors);
  format::Header const header = format::plan(context, tensors, metadata);
  std::string const head = format::format_header(header, context);

  detail::OutputFile file{context};
  format::write<Host>(file, head, header, tensors);
  file.commit();
}

/// Copies of the tensors in the bytes of a .safetensors file.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] TensorDict from_safetensors_bytes(std::span<std::byte const> bytes) {
  detail::MemoryInput input{{.operation = "from_safetensors_bytes"}, bytes};
  detail::DictContents contents;
  detail::safetensors::read_tensors<Host>(contents, detail::safetensors::read_header(input), input);
  return detail::Access::adopt<TensorDict>(std::move(contents));
}

/// The metadata in those bytes.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] std::map<std::string, std::string> metadata_from_safetensors_bytes(std::span<std::byte const> bytes) {
  detail::MemoryInput input{{.operation = "metadata_from_safetensors_bytes"}, bytes};
  return detail::safetensors::read_header(input).metadata;
}

/// The bytes that `save_safetensors` would write.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] std::vector<std::byte> to_safetensors_bytes(TensorDict const& tensors,
                                                          std::map<std::string, std::string> const& metadata = {}) {
  namespace format = detail::safetensors;
  detail::FileContext const context{.operation = "to_safetensors_bytes"};
  format::Header const header = format::plan(context, tensors, metadata);
  std::string const head = format::format_header(header, context);
  detail::MemoryOutput output;
  std::size_t bytes = head.size();
  for (format::Entry const& entry : header.entries) bytes += detail::to_size(entry.end - entry.begin);
  output.gathered.reserve(bytes);
  format::write<Host>(output, head, header, tensors);
  return std::move(output.gathered);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
