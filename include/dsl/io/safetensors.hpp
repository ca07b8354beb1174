// Tensors to and from .safetensors files.
#pragma once
#include <algorithm>
#include <set>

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
inline Header plan(FileContext const& context, TensorDict const& tensors, Metadata const& metadata) {
  Header header{.entries = {}, .metadata = metadata};
  std::map<int64_t, int64_t, std::greater<>> bytes_by_width;
  for (auto const& [key, value] : tensors) {
    if (key == metadata_key) context.about(key).refuse<ValueError>({"the format keeps that name for the metadata"});
    if (!type_code(value.dtype()))
      context.about(key).refuse<DtypeError>({"the format has no ", value.dtype(), "; use save_npz"});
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

template <Backend Host> Handle widened_floats(Entry const& entry, std::byte const* codes) {
  Handle result = Kernels<Host>::allocate(bf16, entry.sizes, CPU);
  std::array<BFloat16, 256> const values = entry.float8->values();
  std::transform(codes, codes + result->numel, result->as<BFloat16>(),
                 [&](std::byte code) { return values[std::to_integer<std::size_t>(code)]; });
  return result;
}

/// An entry as a tensor: on the mapped data, or on a copy if its elements lie misaligned there.
template <Backend Host = CPU>
  requires(Host == CPU)
Handle tensor_of(Entry const& entry, Handle const& data) {
  int64_t const bytes = entry.end - entry.begin;
  std::byte* const first = data->data + entry.begin;
  if (entry.float8 != nullptr) return widened_floats<Host>(entry, first);
  if (entry.dtype == boolean) normalise_booleans({first, to_size(bytes)});
  Sizes const strides = contiguous_strides(entry.sizes);
  if (reinterpret_cast<std::uintptr_t>(first) % to_size(itemsize(entry.dtype)) == 0)
    return Handle::on_memory(first, entry.dtype, CPU, entry.sizes, strides, std::make_unique<Share>(data));

  Handle const copy = clone<Host>(data.view({bytes}, {1}, entry.begin));
  drop_pages(first, bytes);
  return copy.view_as(entry.dtype, entry.sizes, strides);
}

template <Backend Host> Handle read_tensor(InputFile& file, Entry const& entry) {
  Handle const values = read_elements<Host>(file, entry.float8 != nullptr ? u8 : entry.dtype, entry.sizes, entry.begin);
  if (entry.dtype == boolean) normalise_booleans({values->data, to_size(values->numel)});
  return entry.float8 != nullptr ? widened_floats<Host>(entry, values->data) : values;
}

template <Backend Host> DictContents read_tensors(InputFile& file, LoadSafetensorsOptions options) {
  Header const header = read_header(file);
  Handle const data = options.mapped ? Mapping::rest_of(file) : Handle{};
  DictContents contents;
  for (Entry const& entry : header.entries) {
    if (!entry.foreign.empty()) contents.skipped.emplace(entry.name, Skipped{file.context(), entry.foreign});
    else if (options.mapped)
      contents.entries.push_back(std::make_shared<DictEntry>(entry.name, [=] { return tensor_of<Host>(entry, data); }));
    else
      contents.entries.push_back(
          std::make_shared<DictEntry>(entry.name, Access::adopt<AnyTensor>(read_tensor<Host>(file, entry))));
  }
  return contents;
}

/// The tensors that an index lists, shard by shard.
template <Backend Host> DictContents read_shards(InputFile& index, LoadSafetensorsOptions options) {
  FileContext const& context = index.context();
  std::map<std::string, std::set<std::string>> shards;
  for (auto const& [name, shard] : read_index(index).places) shards[shard].insert(name);
  DictContents all;
  for (auto& [shard, wanted] : shards) {
    InputFile file{{.operation = context.operation, .path = shard_path(context, shard)}};
    DictContents const part = read_tensors<Host>(file, options);
    for (auto const& entry : part.entries)
      if (wanted.erase(entry->name()) > 0) all.entries.push_back(entry);
    for (auto const& member : part.skipped)
      if (wanted.erase(member.first) > 0) all.skipped.insert(member);
    if (!wanted.empty()) context.about(*wanted.begin()).refuse({"it is not in its shard ", excerpt(shard)});
  }
  return all;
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
  return detail::Access::adopt<TensorDict>(format::is_index(file) ? format::read_shards<Host>(file, options)
                                                                  : format::read_tensors<Host>(file, options));
}

/// The metadata of a .safetensors file, which is empty if it has none.
[[nodiscard]] inline std::map<std::string, std::string> load_safetensors_metadata(std::filesystem::path const& path) {
  detail::InputFile file{{.operation = "load_safetensors_metadata", .path = path}};
  namespace format = detail::safetensors;
  return format::is_index(file) ? format::read_index(file).metadata : format::read_header(file).metadata;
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
  for (format::Entry const& entry : format::widest_first(header.entries)) {
    detail::Handle const values = detail::as_written<Host>(detail::Access::handle(tensors.at(entry.name)));
    file.write(values->data, detail::byte_count(*values));
  }
  file.commit();
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
