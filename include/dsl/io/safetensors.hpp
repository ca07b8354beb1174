// Tensors to and from .safetensors files.
#pragma once
#include <algorithm>

#include "../support/pages.hpp"
#include "elements.hpp"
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

/// Keeps the file's data alive for one tensor. A view would do that too, but would share its readers.
struct Share final : Owner {
  Handle data;
  explicit Share(Handle whole) : data{std::move(whole)} {}
};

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
  if (entry.float8 == nullptr) return stored;
  Handle result = Kernels<Host>::allocate(bf16, entry.sizes, CPU);
  std::array<BFloat16, 256> const values = entry.float8->values();
  std::transform(stored->as<std::uint8_t>(), stored->as<std::uint8_t>() + result->numel, result->as<BFloat16>(),
                 [&](std::uint8_t code) { return values[code]; });
  return result;
}

/// An entry's elements on the mapped data, or on a copy if they lie misaligned there.
template <Backend Host> Handle mapped_elements(Entry const& entry, Handle const& data) {
  int64_t const bytes = entry.end - entry.begin;
  std::byte* const first = data->data + entry.begin;
  Sizes const strides = contiguous_strides(entry.sizes);
  if (reinterpret_cast<std::uintptr_t>(first) % to_size(itemsize(entry.dtype)) == 0)
    return Handle::on_memory(first, entry.dtype, CPU, entry.sizes, strides, std::make_unique<Share>(data));

  Handle const copy = clone<Host>(data.view({bytes}, {1}, entry.begin));
  drop_pages(first, bytes);
  return copy.view_as(entry.dtype, entry.sizes, strides);
}

/// Adds a file's tensors. If it is a shard, they are those that its index puts there, which are taken off that.
template <Backend Host>
void read_tensors(DictContents& contents, InputFile& file, LoadSafetensorsOptions options,
                  ShardIndex* wanted = nullptr) {
  Header const header = read_header(file);
  Handle const data = options.mapped ? Mapping::rest_of(file) : Handle{};
  for (Entry const& entry : header.entries) {
    if (wanted != nullptr && wanted->erase(entry.name) == 0) continue;
    if (!entry.foreign.empty()) contents.skipped.emplace(entry.name, Skipped{file.context(), entry.foreign});
    else if (options.mapped)
      contents.entries.push_back(std::make_shared<DictEntry>(
          entry.name, [=] { return decoded<Host>(entry, mapped_elements<Host>(entry, data)); }));
    else
      contents.entries.push_back(std::make_shared<DictEntry>(
          entry.name, Access::adopt<AnyTensor>(
                          decoded<Host>(entry, read_elements<Host>(file, entry.dtype, entry.sizes, entry.begin)))));
  }
}

/// The tensors that an index lists, shard by shard.
template <Backend Host> void read_shards(DictContents& contents, InputFile& index, LoadSafetensorsOptions options) {
  FileContext const& context = index.context();
  std::map<std::string, ShardIndex> shards;
  for (auto const& place : read_index(index)) shards[place.second].insert(place);
  for (auto& [shard, wanted] : shards) {
    InputFile file{{.operation = context.operation, .path = shard_path(context, shard)}};
    read_tensors<Host>(contents, file, options, &wanted);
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
  else format::read_tensors<Host>(contents, file, options);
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
  file.write(head.data(), std::ssize(head));
  for (format::Entry const* const entry : format::widest_first(header.entries)) {
    detail::Handle const values = detail::as_written<Host>(detail::Access::handle(tensors.at(entry->name)));
    file.write(values->data, detail::byte_count(*values));
  }
  file.commit();
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
