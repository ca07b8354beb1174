// The header of a GGUF file: its metadata, and where each tensor lies.
#pragma once
#include <bit>
#include <nlohmann/json.hpp>
#include <set>

#include "../../shape/sizes.hpp"
#include "../file.hpp"
#include "blocks.hpp"

namespace tenet::detail::gguf {

static_assert(std::endian::native == std::endian::little, "tenet: GGUF files need a little-endian machine");

inline constexpr int64_t max_values = int64_t{1} << 23, max_nesting = 8, max_tensors = int64_t{1} << 20;

struct Entry {
  std::string name;
  std::uint32_t code = 0;
  Kind const* kind = nullptr;  // if the code is known
  Sizes sizes{};               // of the values, in row-major order
  int64_t begin = 0;           // from the start of the file

  /// With the last dim in bytes, if it is in blocks.
  [[nodiscard]] Sizes stored_sizes() const {
    return kind->decode == nullptr
               ? sizes
               : replaced(sizes, sizes.ssize() - 1, sizes.back() / kind->block_values * kind->block_bytes);
  }
  [[nodiscard]] int64_t bytes() const { return product(sizes) / kind->block_values * kind->block_bytes; }
};

/// The data of each entry of a known kind has been checked to be there.
class Header {
 public:
  nlohmann::json metadata = nlohmann::json::object();
  std::vector<Entry> entries;

  explicit Header(StoredInput const& file) : input_{file} {
    std::string const start = first_bytes(file);
    if (!start.starts_with("GGUF")) refuse({"not a GGUF file: ", guessed_content(start)});
    number<std::uint32_t>();
    auto const version = number<std::uint32_t>();
    if (version >= 1U << 24) refuse({"it is for big-endian machines; convert it with gguf-convert-endian"});
    if (version != 2 && version != 3) refuse({"it has version ", version, ", and tenet reads 2 and 3"});
    int64_t const tensors = count(), keys = count();
    if (tensors > max_tensors) refuse({"it is over the limit of ", max_tensors, " tensors"});
    for (int64_t i = 0; i < keys; ++i) {
      std::string const key = string();
      if (metadata.contains(key)) refuse({"the key ", excerpt(key), " appears twice"});
      metadata[key] = value(number<std::uint32_t>(), 0);
    }
    for (int64_t i = 0; i < tensors; ++i) entries.push_back(entry());
    place_entries();
  }

 private:
  [[noreturn]] void refuse(std::initializer_list<Piece> cause) const { input_.context().refuse(cause); }

  template <class T> T number() { return input_.read_number<T>("header"); }
  int64_t count() {
    auto const given = number<int64_t>();
    if (given < 0) refuse({"damaged header: a count or size overflows at byte ", input_.position()});
    return given;
  }
  std::string string() { return input_.read_text(count(), "header"); }

  nlohmann::json value(std::uint32_t type, int64_t depth) {
    if (++values_ > max_values) refuse({"its metadata is over the limit of ", max_values, " values"});
    switch (type) {
      case 0: return number<std::uint8_t>();
      case 1: return number<std::int8_t>();
      case 2: return number<std::uint16_t>();
      case 3: return number<std::int16_t>();
      case 4: return number<std::uint32_t>();
      case 5: return number<std::int32_t>();
      case 6: return number<float>();
      case 7: return number<std::uint8_t>() != 0;
      case 8: return string();
      case 9: return array(depth + 1);
      case 10: return number<std::uint64_t>();
      case 11: return number<int64_t>();
      case 12: return number<double>();
      default: refuse({"damaged header: ", type, " is no type of metadata, at byte ", input_.position()});
    }
  }

  nlohmann::json array(int64_t depth) {
    if (depth > max_nesting) refuse({"its metadata is nested over the limit of ", max_nesting, " deep"});
    auto const type = number<std::uint32_t>();
    int64_t const length = count();
    input_.require(length, "header");
    nlohmann::json items = nlohmann::json::array();
    for (int64_t i = 0; i < length; ++i) items.push_back(value(type, depth));
    return items;
  }

  Entry entry() {
    Entry made{.name = string()};
    FileContext const context = input_.context().about(made.name);
    auto const rank = number<std::uint32_t>();
    if (rank > max_rank) context.refuse({"its rank ", rank, " is over the limit of ", max_rank});
    made.sizes = Sizes(rank, 0);
    for (int64_t d = rank; d-- > 0;) made.sizes[d] = count();
    try {
      checked_numel("", made.sizes);
    } catch (ShapeError const&) {
      context.refuse({"its sizes ", made.sizes, " overflow"});
    }
    made.code = number<std::uint32_t>();
    made.begin = count();
    for (Kind const& kind : kinds)
      if (kind.code == made.code) made.kind = &kind;
    if (made.kind != nullptr && (rank == 0 ? 1 : made.sizes.back()) % made.kind->block_values != 0)
      context.refuse({"the rows of its shape ", made.sizes, " are not whole blocks of ", made.kind->block_values});
    return made;
  }

  void place_entries() {
    nlohmann::json const given = metadata.value("general.alignment", nlohmann::json(32U));
    if (!given.is_number_integer() || given < 1 || given > 1 << 30) refuse({"general.alignment is no size"});
    int64_t const start = round_up(input_.position(), given.get<int64_t>()),
                  size = input_.position() + input_.remaining();
    int64_t unclaimed = size;
    std::set<std::string_view> names;
    for (Entry& each : entries) {
      if (!names.insert(each.name).second) input_.context().about(each.name).refuse({"the name appears twice"});
      if (each.kind == nullptr) continue;
      if (each.bytes() > 0 && (each.begin > size || each.bytes() > size - start - each.begin))
        input_.context().about(each.name).refuse({"truncated file: its ", each.bytes(), " bytes are not all there"});
      unclaimed -= each.bytes();
      if (unclaimed < 0) refuse({"damaged header: its tensors overlap"});
      each.begin = each.bytes() > 0 ? start + each.begin : 0;
    }
  }

  BufferedInput input_;
  int64_t values_ = 0;
};

}  // namespace tenet::detail::gguf
