// Tensors to and from NumPy's .npz files, which are zip archives of .npy files.
#pragma once
#include <deque>
#include <set>

#include "npy.hpp"
#include "tensor_dict.hpp"
#include "zip.hpp"

namespace tenet {

/// The parameter of `save_npz`.
struct NpzOptions {
  /// Deflates the data, as `np.savez_compressed` does.
  bool compressed = false;
};

}  // namespace tenet

namespace tenet::detail::npz {

inline constexpr std::string_view suffix = ".npy";

/// Why a member is no array, by its name, or nothing if it may be one.
inline std::string_view why_foreign(std::string_view name) {
  if (name.starts_with("__MACOSX/")) return "it is macOS's record of another member's attributes";
  return name.ends_with(suffix) ? "" : "it is not a .npy file";
}

inline void check_members(FileContext const& context, std::vector<zip::Member> const& members) {
  for (zip::Member const& member : members)
    if (member.name.ends_with("/data.pkl"))
      context.refuse({"not a .npz file: torch.save wrote it, and load_pt reads it"});
  auto const is_file = [](zip::Member const& member) { return !member.name.ends_with('/'); };
  auto const is_array = [](zip::Member const& member) { return why_foreign(member.name).empty(); };
  if (auto const first = std::ranges::find_if(members, is_file);
      first != members.end() && std::ranges::none_of(members, is_array))
    context.refuse({"not a .npz file: its member ", excerpt(first->name), " is not a .npy file"});
}

inline namespace TENET_TARGET {

template <Backend Host> TensorDict read_members(FileContext const& context, zip::Reader const& reader) {
  check_members(context, reader.members());
  DictContents contents;
  std::set<std::string> keys;
  for (zip::Member const& member : reader.members()) {
    if (member.name.ends_with('/')) continue;  // a folder
    if (std::string_view const cause = why_foreign(member.name); !cause.empty()) {
      contents.skipped.emplace(member.name, Skipped{context, std::string{cause}});
      continue;
    }
    std::string const key = member.name.substr(0, member.name.size() - suffix.size());
    if (!keys.insert(key).second) context.about(key).refuse({"the name appears twice"});
    zip::MemberInput input{context.about(key), reader, member};
    npy::Header const header = npy::read_header(input);
    if (!header.foreign.empty()) {
      contents.skipped.emplace(key, Skipped{context, header.foreign});
      continue;
    }
    contents.add(key, npy::read_array<Host>(input, header));
    input.verify();
  }
  return Access::adopt<TensorDict>(contents);
}

template <Backend Host>
void write_members(FileContext const& context, std::filesystem::path const& draft, TensorDict const& tensors,
                   NpzOptions options, std::string_view sparse_format = {}) {
  std::deque<std::pair<std::string, Handle>> kept;  // libzip reads them only at the end
  zip::Writer writer{context, draft};
  for (auto const& [key, value] : tensors) {
    auto& [header, values] = kept.emplace_back(npy::format_header(context.about(key), value.dtype(), value.sizes()),
                                               as_written<Host>(Access::handle(value)));
    writer.add(text({key, suffix}), header, values->data, byte_count(*values), options.compressed);
  }
  std::string word = npy::format_header(text({"|S", sparse_format.size()}), {}).append(sparse_format);
  if (!sparse_format.empty()) writer.add("format.npy", word, nullptr, 0, options.compressed);
  writer.finish();
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::npz

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The arrays in a .npz file, stored or compressed, in the file's order; other members are listed in `skipped()`.
template <Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] TensorDict load_npz(std::filesystem::path const& path) {
  detail::FileContext const context{.operation = "load_npz", .path = path};
  return detail::npz::read_members<Host>(context, detail::zip::Reader{context});
}

/// Writes named tensors for `np.load`. A file at `path` is replaced only by a complete one.
template <Backend Host = CPU>
  requires(Host == CPU)
void save_npz(std::filesystem::path const& path, TensorDict const& tensors, NpzOptions options = {}) {
  detail::FileContext const context{.operation = "save_npz", .path = path};
  detail::check_nothing_is_lost(context, tensors);
  detail::OutputFile file{context};
  // libzip deletes an archive with no members instead of writing it.
  constexpr char empty_archive[22] = "PK\5\6";
  if (tensors.empty()) file.write(empty_archive, sizeof empty_archive);
  else
    file.write_by_path([&](auto const& draft) { detail::npz::write_members<Host>(context, draft, tensors, options); });
  file.commit();
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
