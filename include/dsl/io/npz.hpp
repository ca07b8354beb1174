// Tensors to and from NumPy's .npz files, which are zip archives of .npy files.
#pragma once
#include <deque>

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

inline void check_members(FileContext const& context, std::vector<zip::Member> const& members) {
  for (zip::Member const& member : members) {
    if (member.name.ends_with("/data.pkl")) context.refuse({"not a .npz file: torch.save wrote it"});
    if (!member.name.ends_with(suffix) && !member.name.ends_with('/'))
      context.refuse({"not a .npz file: its member ", excerpt(member.name), " is not a .npy file"});
  }
}

inline namespace TENET_TARGET {

template <Backend Host>
void write_members(FileContext const& context, std::filesystem::path const& draft, TensorDict const& tensors,
                   NpzOptions options) {
  std::deque<std::pair<std::string, Handle>> kept;  // libzip reads them only at the end
  zip::Writer writer{context, draft};
  for (auto const& [key, value] : tensors) {
    auto& [header, values] = kept.emplace_back(npy::format_header(context.about(key), value.dtype(), value.sizes()),
                                               as_written<Host>(Access::handle(value)));
    writer.add(text({key, suffix}), header, values->data, byte_count(*values), options.compressed);
  }
  writer.finish();
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::npz

namespace tenet::inline TENET_TARGET {

/// The arrays in a .npz file, stored or compressed, in the file's order.
template <Backend Host = CPU> [[nodiscard]] TensorDict load_npz(std::filesystem::path const& path) {
  detail::FileContext const context{.operation = "load_npz", .path = path};
  detail::zip::Reader const reader{context};
  detail::npz::check_members(context, reader.members());
  TensorDict tensors;
  for (detail::zip::Member const& member : reader.members()) {
    if (member.name.ends_with('/')) continue;  // a folder
    std::string const key = member.name.substr(0, member.name.size() - detail::npz::suffix.size());
    if (tensors.contains(key)) context.about(key).refuse({"the name appears twice"});
    detail::zip::MemberInput input{context.about(key), reader, member};
    detail::Handle values = detail::npy::read_array<Host>(input, detail::npy::read_header(input));
    input.verify();
    tensors.insert_or_assign(key, detail::Access::adopt<AnyTensor>(std::move(values)));
  }
  return tensors;
}

/// Writes named tensors for `np.load`. A file at `path` is replaced only by a complete one.
template <Backend Host = CPU>
void save_npz(std::filesystem::path const& path, TensorDict const& tensors, NpzOptions options = {}) {
  detail::FileContext const context{.operation = "save_npz", .path = path};
  detail::OutputFile file{context};
  // libzip deletes an archive with no members instead of writing it.
  constexpr char empty_archive[22] = "PK\5\6";
  if (tensors.empty()) file.write(empty_archive, sizeof empty_archive);
  else
    file.write_by_path([&](auto const& draft) { detail::npz::write_members<Host>(context, draft, tensors, options); });
  file.commit();
}

}  // namespace tenet::inline TENET_TARGET
