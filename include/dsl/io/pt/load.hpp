// Tensors from the files of torch.save: a zip archive of a pickle and its storages, or the older run of them.
#pragma once
#include "../elements.hpp"
#include "../tensor_dict.hpp"
#include "../zip.hpp"
#include "contents.hpp"

namespace tenet::detail::pt {

static_assert(std::endian::native == std::endian::little, "tenet: .pt files need a little-endian machine");

using StoredBytes = std::map<std::string, Handle>;

/// Negates every `step`-th number of so many bytes, from the `first`.
inline void flip_signs(Layout const& x, int64_t width, int64_t first, int64_t step) {
  for (int64_t at = (first + 1) * width - 1; at < byte_count(x); at += step * width) x.data[at] ^= std::byte{0x80};
}

inline namespace TENET_TARGET {

/// All of a storage as elements, on its own bytes where that can be.
template <Backend Host> Handle decoded(Handle const& bytes, Encoding const& encoding) {
  int64_t const count = bytes->numel / encoding.bytes();
  if (encoding.float8 != nullptr) return widened_float8<Host>(*encoding.float8, bytes);
  if (encoding.dtype == boolean) normalise_booleans({bytes->data, to_size(count)});
  Handle const stored = encoding.is_half_complex ? converted<Host>(bytes.view_as(f16, {2 * count}, {1}), f32) : bytes;
  Handle values = stored.view_as(encoding.dtype, {count}, {1});
  if (!encoding.is_conjugated && !encoding.is_negated) return values;
  values = clone<Host>(values);
  int64_t const width = itemsize(real_dtype(encoding.dtype));
  if (encoding.is_conjugated) flip_signs(*values, width, 1, 2);
  if (encoding.is_negated) flip_signs(*values, width, 0, 1);
  return values;
}

template <Backend Host>
TensorDict assembled(FileContext const& context, Contents const& found, StoredBytes const& stored) {
  DictContents contents;
  std::map<std::pair<std::string, Encoding>, Handle> elements;
  for (Member const& member : found.members) {
    if (!member.why_skipped.empty()) {
      contents.skipped.emplace(member.name, Skipped{context, member.why_skipped});
    } else if (member.number != nullptr) {
      Handle const value = Kernels<Host>::allocate(member.encoding.dtype, {}, CPU);
      void const* const from =
          value->dtype == f64 ? static_cast<void const*>(&member.number->real) : &member.number->integer;
      std::memcpy(value->data, from, to_size(itemsize(value->dtype)));
      contents.add(member.name, value);
    } else {
      auto const bytes = stored.find(member.storage);
      if (bytes == stored.end()) context.about(member.name).refuse({"its storage is missing"});
      Handle& all = elements[{member.storage, member.encoding}];
      if (!all) all = decoded<Host>(bytes->second, member.encoding);
      contents.add(member.name, all.view(member.sizes, member.strides, member.offset));
    }
  }
  return Access::adopt<TensorDict>(std::move(contents));
}

template <Backend Host> TensorDict load_archive(FileContext const& context) {
  zip::Reader const reader{context};
  // All lie in one folder, of any name.
  std::map<std::string, zip::Member const*> records;
  for (zip::Member const& member : reader.members())
    records.emplace(member.name.substr(member.name.find('/') + 1), &member);
  auto const read_record = [&](std::string const& name) {
    zip::MemberInput input{context, reader, *records.at(name)};
    Handle bytes = read_next_elements<Host>(input, u8, {input.remaining()});
    // PyTorch can be told to leave the checksums out.
    if (records.at(name)->has_checksum) input.verify();
    return bytes;
  };
  if (!records.contains("data.pkl")) context.refuse({"not a file of torch.save: the zip archive has no data.pkl"});
  if (records.contains("constants.pkl"))
    context.refuse({"it is a TorchScript module; load it with torch.jit.load, and save its state_dict() instead"});
  if (records.contains("byteorder") && records.at("byteorder")->size != std::ssize(std::string_view{"little"}))
    context.refuse({"it was saved on a big-endian machine; load and save it again with PyTorch"});

  Handle const program = read_record("data.pkl");
  MemoryInput input{context, {program->data, to_size(program->numel)}};
  pickle::Pickle const pickled{input};
  Contents const found{context, pickled};
  StoredBytes stored;
  for (Member const& member : found.members) {
    std::string const name = "data/" + member.storage;
    if (member.storage.empty() || stored.contains(member.storage) || !records.contains(name)) continue;
    if (int64_t const bytes = found.storages.at(member.storage).bytes; records.at(name)->size != bytes)
      context.about(member.name).refuse({"its storage has ", records.at(name)->size, " bytes, not ", bytes});
    stored.emplace(member.storage, read_record(name));
  }
  return assembled<Host>(context, found, stored);
}

/// Five pickles: a magic number, a version, facts of the machine, the object and the keys of its storages. Then come
/// those, each after its number of elements.
template <Backend Host> TensorDict load_run(InputFile const& file) {
  FileContext const& context = file.context();
  BufferedInput input{file};
  std::string const magic = pickle::Pickle{input}.root().text;
  if (magic != "\x6C\xFC\x9C\x46\xF9\x20\x6A\xA8\x50\x19" && !magic.starts_with("119547037146038801333356"))
    context.refuse({"not a file of torch.save: it is some other pickle"});
  pickle::Pickle const version{input}, machine{input}, pickled{input};
  Contents const found{context, pickled};
  pickle::Pickle const keys{input};
  StoredBytes stored;
  for (pickle::Reference const each : keys.root().items) {
    auto const storage = found.storages.find(keys[each].text);
    auto const count = input.read_number<int64_t>("storage");
    if (storage == found.storages.end() || count != storage->second.bytes / storage->second.element_bytes)
      context.refuse({"damaged data: the storage ", excerpt(keys[each].text), " is not as its pickle says"});
    input.require(storage->second.bytes, "storage");
    stored[storage->first] = read_next_elements<Host>(input, u8, {storage->second.bytes});
  }
  return assembled<Host>(context, found, stored);
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::pt

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The tensors and numbers that torch.save wrote, under dotted names; all else is listed in `skipped()`.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] TensorDict load_pt(std::filesystem::path const& path) {
  detail::InputFile const file{{.operation = "load_pt", .path = path}};
  std::string const start = detail::first_bytes(file);
  if (start.starts_with("PK")) return detail::pt::load_archive<Host>(file.context());
  bool const is_pickle =
      start.starts_with("L1195") || (start.size() > 1 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5);
  if (!is_pickle) file.context().refuse({"not a file of torch.save: ", detail::guessed_content(start)});
  return detail::pt::load_run<Host>(file);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
