// Reads and writes the header of a .safetensors file.
#pragma once
#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "safetensors_header.hpp"

namespace tenet::detail::safetensors {

/// Takes the JSON as events, so that a bad header is refused at its first fault and never becomes a tree.
class HeaderEvents final : public nlohmann::json::json_sax_t {
 public:
  HeaderEvents(Header& header, FileContext const& context) : header_{&header}, context_{&context} {}

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > 1) skip_value();
    if (depth_ == 1) fields_ = {};
    return descend();
  }
  bool end_object() override {
    if (--depth_ == 1 && !in_metadata()) finish_entry();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 2 && list() != nullptr) list()->emplace();
    else skip_value();
    return descend();
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool key(std::string& name) override {
    if (depth_ == 1 && !names_.insert(name).second) context_->about(name).refuse({"the name appears twice"});
    if (depth_ <= 2) (depth_ == 1 ? name_ : field_) = name;
    return true;
  }

  bool string(std::string& value) override {
    if (depth_ == 2 && in_metadata()) header_->metadata[field_] = value;
    else if (depth_ == 2 && field_ == "dtype") fields_.dtype = value;
    else skip_value();
    return true;
  }

  bool number_unsigned(std::uint64_t value) override {
    if (depth_ != 3 || list() == nullptr) return skip_value();
    if ((*list())->ssize() == max_rank) refuse({"its ", field_, " is longer than the rank limit of ", max_rank});
    (*list())->push_back(AnyInteger{value});
    return true;
  }

  bool null() override { return (depth_ == 1 && in_metadata()) || skip_value(); }
  bool boolean(bool /*value*/) override { return skip_value(); }
  bool number_integer(std::int64_t /*negative*/) override { return skip_value(); }
  bool number_float(double /*value*/, std::string const& /*digits*/) override { return skip_value(); }
  bool binary(binary_t& /*value*/) override { return skip_value(); }

  bool parse_error(std::size_t at, std::string const& /*token*/, nlohmann::json::exception const& /*error*/) override {
    context_->refuse({"malformed header: it is not valid JSON at byte ", at});
  }

 private:
  struct Fields {
    std::optional<std::string> dtype;
    std::optional<Sizes> shape, offsets;
  };

  [[noreturn]] void refuse(std::initializer_list<Piece> cause) const { context_->about(name_).refuse(cause); }
  [[nodiscard]] bool in_metadata() const { return name_ == metadata_key; }

  /// The list of numbers that the current field stands for, if it is one.
  std::optional<Sizes>* list() {
    if (in_metadata()) return nullptr;
    return field_ == "shape" ? &fields_.shape : field_ == "data_offsets" ? &fields_.offsets : nullptr;
  }

  bool descend() {
    if (++depth_ > max_nesting) context_->refuse({"its header is nested deeper than the limit of ", max_nesting});
    return true;
  }

  /// Passes over a value within a field that the format does not define, and refuses it anywhere else.
  bool skip_value() {
    if (depth_ == 0) context_->refuse({"malformed header: it is not a JSON object"});
    if (in_metadata()) context_->refuse({"malformed header: the metadata must map text to text"});
    if (depth_ == 1) refuse({"malformed header: its entry is not an object"});
    if (field_ == "dtype") refuse({"malformed header: its dtype is not text"});
    if (list() != nullptr) refuse({"malformed header: its ", field_, " is not a list of whole numbers from 0"});
    return true;
  }

  static void read_dtype(Entry& entry, std::string const& code) {
    for (std::size_t row = 0; row < dtype_count; ++row) {
      entry.dtype = static_cast<ScalarType>(row);
      if (type_code(entry.dtype) == code) return;
    }
    entry.dtype = u8;
    for (Float8 const& format : float8_formats)
      if (format.code == code) entry.float8 = &format;
    if (entry.float8 == nullptr) entry.foreign = text({"tenet has no dtype for ", excerpt(code)});
  }

  void finish_entry() {
    auto const& [dtype, shape, offsets] = fields_;
    if (!dtype || !shape || !offsets || offsets->size() != 2)
      refuse({"malformed header: it needs a dtype, a shape and two data_offsets"});
    Entry entry{.name = name_, .sizes = *shape, .begin = (*offsets)[0], .end = (*offsets)[1]};
    read_dtype(entry, *dtype);
    int64_t bytes = 0;
    try {
      bytes = checked_numel("shape", *shape) * itemsize(entry.dtype);
    } catch (ShapeError const& error) {
      refuse({error.what()});
    }
    if (entry.end < entry.begin && !entry.foreign.empty()) refuse({"its data_offsets ", *offsets, " run backwards"});
    if (entry.end - entry.begin != bytes && entry.foreign.empty())
      refuse({entry.float8 != nullptr ? *dtype : text({entry.dtype}), *shape, " needs ", bytes,
              " bytes, but its data_offsets are ", *offsets});
    header_->entries.push_back(std::move(entry));
  }

  Header* header_;
  FileContext const* context_;
  int64_t depth_ = 0;
  std::string name_, field_;  // the keys at depths 1 and 2
  Fields fields_;
  std::set<std::string> names_;
};

/// Checks that the tensors fill the rest of the file with no gap or overlap, and puts them in the file's order.
inline void arrange(std::vector<Entry>& entries, Input const& file) {
  auto const span = [](Entry const& entry) { return std::pair{entry.begin, entry.end}; };
  std::vector<Entry> by_place = entries;
  std::ranges::sort(by_place, {}, [](Entry const& entry) { return std::tie(entry.begin, entry.end, entry.name); });
  int64_t filled = 0;
  for (Entry const& entry : by_place) {
    if (entry.begin != filled)
      file.context()
          .about(entry.name)
          .refuse({entry.begin < filled ? "its data overlaps another's" : "a gap precedes its data"});
    filled = entry.end;
  }
  file.require(filled, "data");
  if (filled < file.remaining()) file.context().refuse({file.remaining() - filled, " bytes follow the last tensor"});
  // Where the data was only moved for alignment, the header has the order in which the tensors were saved.
  if (!std::ranges::is_sorted(widest_first(entries), {}, span)) entries = std::move(by_place);
}

// NOLINTNEXTLINE(misc-definitions-in-headers): unless it is inline, one file includes this
TENET_JSON_ROUTINE Header read_header(Input& file) {
  FileContext const& context = file.context();
  std::string const start = file.read_text(smaller(length_bytes, file.remaining()), "header");
  std::uint64_t const length = little_endian_number(start);
  // The first bytes of other formats read as a length of gigabytes, or of 67 MB for some zip archives.
  bool const is_foreign = std::ssize(start) < length_bytes || length >> 32 != 0 || start.starts_with("PK\3\4");
  if (is_foreign) context.refuse({"not a .safetensors file: ", guessed_content(start)});
  if (length > max_header_bytes)
    context.refuse({"its header of ", length, " bytes is over the limit of ", max_header_bytes});

  Header header;
  HeaderEvents events{header, context};
  nlohmann::json::sax_parse(file.read_text(static_cast<int64_t>(length), "header"), &events);
  arrange(header.entries, file);
  return header;
}

// NOLINTNEXTLINE(misc-definitions-in-headers): unless it is inline, one file includes this
TENET_JSON_ROUTINE ShardIndex read_index(Input& file) {
  FileContext const& context = file.context();
  if (file.remaining() > max_header_bytes) context.refuse({"an index is limited to ", max_header_bytes, " bytes"});
  std::string const content = file.read_text(file.remaining(), "index");
  auto const shallow = [&](int depth, auto&&...) {
    if (depth > max_nesting) context.refuse({"it is nested deeper than the limit of ", max_nesting});
    return true;
  };
  auto const json = nlohmann::json::parse(content, shallow, false);
  if (json.is_discarded()) context.refuse({"not an index of shards, for it is no JSON: ", guessed_content(content)});
  if (!json.contains("weight_map") || !json["weight_map"].is_object())
    context.refuse({"not an index of shards: it has no weight_map"});
  ShardIndex index;
  for (auto const& item : json["weight_map"].items()) {
    if (!item.value().is_string()) context.about(item.key()).refuse({"its shard is not the name of a file"});
    index.places.emplace_back(item.key(), item.value().get<std::string>());
  }
  if (json.contains("metadata") && json["metadata"].is_object())
    for (auto const& item : json["metadata"].items())
      index.metadata[item.key()] = item.value().is_string() ? item.value().get<std::string>() : item.value().dump();
  return index;
}

// NOLINTNEXTLINE(misc-definitions-in-headers): unless it is inline, one file includes this
TENET_JSON_ROUTINE std::string format_header(Header const& header, FileContext const& context) {
  auto const quoted = [&](std::string const& words) {
    try {
      return nlohmann::json(words).dump();
    } catch (nlohmann::json::type_error const&) {
      context.refuse<ValueError>({"names and metadata must be UTF-8, and ", excerpt(words), " is not"});
    }
  };
  auto const append = [&](std::string& members, std::string const& key, std::string const& value) {
    members += text({members.empty() ? "" : ",", quoted(key), ":", value});
  };
  // Members are joined here because nlohmann::json sorts them, and ordered_json takes quadratic time.
  std::string members, metadata;
  for (auto const& [key, value] : header.metadata) append(metadata, key, quoted(value));
  if (!metadata.empty()) append(members, std::string{metadata_key}, "{" + metadata + "}");
  for (Entry const& entry : header.entries)
    append(members, entry.name,
           text({R"({"dtype":")", *type_code(entry.dtype), R"(","shape":)", entry.sizes, R"(,"data_offsets":)",
                 Sizes{entry.begin, entry.end}, "}"}));

  std::string bytes = std::string(length_bytes, '\0') + "{" + members + "}";
  bytes.resize(to_size(round_up(std::ssize(bytes), 64)), ' ');
  int64_t const length = std::ssize(bytes) - length_bytes;
  if (length > max_header_bytes)
    context.refuse<ValueError>({"a header of ", length, " bytes is over the limit of ", max_header_bytes});
  std::memcpy(bytes.data(), &length, sizeof length);
  return bytes;
}

}  // namespace tenet::detail::safetensors
