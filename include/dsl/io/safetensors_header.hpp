// The header of a .safetensors file: a length of 8 bytes, then a JSON object with an entry for each tensor.
#pragma once
#include <bit>
#include <map>
#include <optional>
#include <vector>

#include "../dtype/table.hpp"
#include "../shape/sizes.hpp"
#include "file.hpp"
#include "float8.hpp"

namespace tenet::detail::safetensors {

static_assert(std::endian::native == std::endian::little, "tenet: .safetensors files need a little-endian machine");

inline constexpr int64_t length_bytes = 8, max_header_bytes = 100'000'000, max_nesting = 8;
inline constexpr std::string_view metadata_key = "__metadata__";

using Metadata = std::map<std::string, std::string>;

struct Entry {
  std::string name;
  ScalarType dtype = f32;
  Sizes sizes{};
  int64_t begin = 0, end = 0;      // bytes from the end of the header
  Float8 const* float8 = nullptr;  // if it is one of these, or foreign, its dtype is u8
  std::string foreign{};           // why it is no tensor, if it is none
};

struct Header {
  std::vector<Entry> entries;
  Metadata metadata;
};

/// The index of a checkpoint that is cut into several files: by tensor, the name of its file.
using ShardIndex = Metadata;

/// A file of tensors may have any name, but its length has a zero byte, which JSON never has.
inline bool is_index(InputFile const& file) {
  if (file.context().path.extension() != ".json") return false;
  std::byte start[length_bytes];
  if (file.remaining() >= length_bytes) file.read_at(0, start, length_bytes);
  return file.remaining() < length_bytes || start[length_bytes - 1] != std::byte{0};
}

/// The format's code for a dtype, such as "F32". complex128 has none.
inline std::optional<std::string> type_code(ScalarType dtype) {
  if (dtype == c128) return std::nullopt;
  if (dtype == boolean) return "BOOL";
  char const* const kind = dtype == bf16              ? "BF"
                           : is_complex(dtype)        ? "C"
                           : is_floating_point(dtype) ? "F"
                           : is_signed(dtype)         ? "I"
                                                      : "U";
  return text({kind, 8 * itemsize(dtype)});
}

/// The format allows no padding, so only this order of the data aligns every tensor.
inline std::vector<Entry const*> widest_first(std::vector<Entry> const& entries) {
  std::vector<Entry const*> sorted;
  for (int64_t const width : {8, 4, 2, 1})
    for (Entry const& entry : entries)
      if (itemsize(entry.dtype) == width) sorted.push_back(&entry);
  return sorted;
}

// safetensors_json.hpp defines these, unless the library has them. As templates, they cost only the programs that call
// them.

/// Leaves the file at its data, having checked that all of it is there.
template <int = 0> Header read_header(Input& file);

template <int = 0> ShardIndex read_index(Input& file);
template <int = 0> Metadata read_index_metadata(Input& file);

/// The length and the JSON, padded so that the data starts at a multiple of 64 bytes.
template <int = 0> std::string format_header(Header const& header, FileContext const& context);

}  // namespace tenet::detail::safetensors
