// Tensors to and from .safetensors files.
#pragma once
#include "../support/pages.hpp"
#include "elements.hpp"
#include "mapping.hpp"
#include "safetensors_header.hpp"
#include "tensor_dict.hpp"
#ifndef TENET_COMPILED_IO
#include "safetensors_json.hpp"
#endif

namespace tenet::detail::safetensors {

/// A file with less data is read at once, and so cannot be hurt by what happens to the file later.
inline constexpr int64_t smallest_mapped_bytes = int64_t{4} << 20;

/// Keeps the file's data alive for one tensor. A view would do that too, but would share its log of writes.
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

inline namespace TENET_TARGET {

/// An entry as a tensor: on the file's data, or on a copy if its elements lie misaligned there.
template <Backend Host = CPU> Handle tensor_of(Entry const& entry, Handle const& data) {
  int64_t const bytes = entry.end - entry.begin;
  std::byte* const first = data->data + entry.begin;
  if (entry.dtype == boolean) normalise_booleans({first, to_size(bytes)});
  Sizes const strides = contiguous_strides(entry.sizes);
  if (reinterpret_cast<std::uintptr_t>(first) % to_size(itemsize(entry.dtype)) == 0)
    return Handle::on_memory(first, entry.dtype, CPU, entry.sizes, strides, std::make_unique<Share>(data));

  Handle const copy = clone<Host>(data.view({bytes}, {1}, entry.begin));
  if (data->numel >= smallest_mapped_bytes) drop_pages(first, bytes);
  return copy.view_as(entry.dtype, entry.sizes, strides);
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::safetensors

namespace tenet::inline TENET_TARGET {

/// The tensors in a .safetensors file. A large file is mapped, not read, and writing to a tensor never changes it.
template <Backend Host = CPU> [[nodiscard]] TensorDict load_safetensors(std::filesystem::path const& path) {
  namespace format = detail::safetensors;
  detail::InputFile file{{.operation = "load_safetensors", .path = path}};
  format::Header const header = format::read_header(file);
  detail::Handle const data = file.remaining() < format::smallest_mapped_bytes
                                  ? detail::read_elements<Host>(file, u8, {file.remaining()})
                                  : detail::Mapping::rest_of(file);
  detail::DictEntries entries;
  for (format::Entry const& entry : header.entries)
    entries.push_back(
        std::make_shared<detail::DictEntry>(entry.name, [=] { return format::tensor_of<Host>(entry, data); }));
  return detail::Access::adopt<TensorDict>(entries);
}

/// The metadata of a .safetensors file, which is empty if it has none.
[[nodiscard]] inline std::map<std::string, std::string> load_safetensors_metadata(std::filesystem::path const& path) {
  detail::InputFile file{{.operation = "load_safetensors_metadata", .path = path}};
  return detail::safetensors::read_header(file).metadata;
}

/// Writes named tensors and metadata. A file at `path` is replaced only by a complete one.
template <Backend Host = CPU>
void save_safetensors(std::filesystem::path const& path, TensorDict const& tensors,
                      std::map<std::string, std::string> const& metadata = {}) {
  namespace format = detail::safetensors;
  detail::FileContext const context{.operation = "save_safetensors", .path = path};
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

}  // namespace tenet::inline TENET_TARGET
