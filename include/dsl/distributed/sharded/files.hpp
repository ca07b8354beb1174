// One .npy file, of which each process reads or writes only its own part.
#pragma once
#include "../../io/npy.hpp"
#include "sharded.hpp"

namespace tenet::detail::npy {

/// Calls `f(offset in the whole, address, bytes)` for each stretch of a contiguous part of a row-major whole.
template <class F> void each_stretch(Layout const& part, Cut const& cut, F const& f) {
  if (part.numel == 0) return;
  if (cut.is_whole()) return f(0, part.data, byte_count(part));
  int64_t const row = product(part.sizes, cut.dim + 1, part.rank()) * itemsize(part.dtype), bytes = cut.count() * row;
  for (int64_t outer = 0; outer * bytes < byte_count(part); ++outer)
    f((outer * cut.length() + cut.first()) * row, part.data + outer * bytes, bytes);
}

/// A network file system writes back whole pages, so two processes must not be at one together.
enum class Pages : std::uint8_t { own, shared };

inline void write_part(FileContext const& context, std::string const& draft, int64_t start, Layout const& part,
                       Cut const& cut, Pages which) {
  constexpr int64_t page = 65536;
  Stream const stream{std::fopen(draft.c_str(), "r+be")};
  if (stream == nullptr && errno == ENOENT) context.refuse({"its folder is not the same one for all processes"});
  context.check_call(stream != nullptr);
  each_stretch(part, cut, [&](int64_t offset, std::byte const* from, int64_t bytes) {
    int64_t const first = start + offset, last = first + bytes, inner = smaller(round_up(first, page), last),
                  outer = larger(last / page * page, inner);
    auto const write = [&](int64_t at, int64_t end) {
      while (at < end) {
        int64_t const count = ::pwrite(::fileno(stream.get()), from + (at - first), to_size(end - at), at);
        context.check_call(count >= 0 || errno == EINTR);
        at += larger(count, 0);
      }
    };
    if (which == Pages::own) return write(inner, outer);
    write(first, inner);
    write(outer, last);
  });
  context.check_call(::fsync(::fileno(stream.get())) == 0);
}

inline namespace TENET_TARGET {

/// Process 0 makes the draft, all write into it, and only then does it replace the file.
template <class Base, Backend Host = CPU> void save_shards(std::filesystem::path const& path, Sharded<Base> const& x) {
  FileContext const context{.operation = "save_npy", .path = path};
  Cut const& cut = cut_of(x);
  Group const& group = group_of(cut.world);
  agree(group, Claim::about(text({context.operation, " to ", excerpt(path.string())}), x.dtype(), x.sizes()));
  std::string const header = format_header(context, x.dtype(), x.sizes());

  std::optional<OutputFile> file;
  std::string draft;
  all_or_none(group, context.operation, [&] {
    if (group.rank != 0) return;
    file.emplace(context).write_by_path([&](std::filesystem::path const& made) { draft = made; });
    file->write(header.data(), std::ssize(header));
    file->flush();
    context.check_call(::truncate(draft.c_str(), std::ssize(header) + product(x.sizes()) * itemsize(x.dtype())) == 0);
  });
  draft = group.text_of(0, draft);
  Handle part;
  all_or_none(group, context.operation, [&] {
    if (cut.is_whole() && group.rank != 0) return;
    part = as_written<Host>(Access::handle(x.to_local()));
    write_part(context, draft, std::ssize(header), *part, cut, Pages::own);
  });
  for (int turn = 0; turn < group.size; ++turn)
    all_or_none(group, context.operation, [&] {
      if (part && turn == group.rank) write_part(context, draft, std::ssize(header), *part, cut, Pages::shared);
    });
  all_or_none(group, context.operation, [&] {
    if (file) file->commit();
  });
}

template <class Base, Backend Host = CPU>
Sharded<Base> load_shards(World const& world, std::filesystem::path const& path, std::optional<ScalarType> wanted) {
  FileContext const context{.operation = "load_npy", .path = path};
  Group const& group = group_of(world);
  Header header;
  Cut cut{world};
  Handle part;
  all_or_none(group, context.operation, [&] {
    InputFile file{context};
    header = read_tensor_header(file, wanted);
    if (header.sizes.empty()) context.refuse<ShapeError>({"it holds a 0-d array, which has no rows to share out"});
    cut = Cut::at(world, 0, even_bounds(header.sizes[0], world.size()));
    Sizes const sizes = cut.own_sizes(header.sizes);
    part = Kernels<Host>::allocate(header.dtype, header.fortran_order ? reversed(sizes) : sizes, CPU);
    each_stretch(
        *part, cut.moved_to(header.fortran_order ? part->rank() - 1 : 0),
        [&](int64_t offset, std::byte* to, int64_t bytes) { file.read_at(file.position() + offset, to, bytes); });
    part = as_loaded(part, header);
  });
  agree(group, Claim::about(std::string{context.operation}, header.dtype, header.sizes));
  return as_sharded(Access::adopt<Base>(part), cut);
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::npy

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The array in a .npy file, which must have dtype S, cut as `shard` cuts it; each process reads only its rows.
template <ScalarType S>
[[nodiscard]] Sharded<Tensor<S>> load_npy(World const& world, std::filesystem::path const& path) {
  return detail::npy::load_shards<Tensor<S>>(world, path, S);
}

/// The same, of whatever dtype the file has.
template <class Erased = AnyTensor>
[[nodiscard]] Sharded<Erased> load_npy(World const& world, std::filesystem::path const& path) {
  return detail::npy::load_shards<Erased>(world, path, std::nullopt);
}

/// Has each process write its part; a file at `path` is replaced only by a complete one, before any process returns.
template <class Base> void save_npy(std::filesystem::path const& path, Sharded<Base> const& x) {
  detail::npy::save_shards(path, x);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
