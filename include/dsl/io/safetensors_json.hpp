// Reads and writes the header of a .safetensors file.
#pragma once
#include <algorithm>
#include <nlohmann/json.hpp>

#include "safetensors_header.hpp"

namespace tenet::detail::safetensors {

/// Takes JSON as events, so that bad text is refused at its first fault and never becomes a tree.
class Events : public nlohmann::json::json_sax_t {
 public:
  /// `json::sax_parse` would also compile the readers of five binary formats.
  void take(std::string const& content) {
    using Adapter = decltype(nlohmann::detail::input_adapter(content));
    nlohmann::detail::parser<nlohmann::json, Adapter>{nlohmann::detail::input_adapter(content)}.sax_parse(
        static_cast<nlohmann::json::json_sax_t*>(this));
  }

  bool null() override { return other_value(); }
  bool boolean(bool /*value*/) override { return other_value(); }
  bool number_unsigned(std::uint64_t /*value*/) override { return other_value(); }
  bool number_integer(std::int64_t /*negative*/) override { return other_value(); }
  bool number_float(double /*value*/, std::string const& /*digits*/) override { return other_value(); }
  bool binary(binary_t& /*value*/) override { return other_value(); }
  bool end_array() override { return --depth_ >= 0; }

 protected:
  explicit Events(FileContext const& context) : context_{&context} {}

  /// For a value that is not what the format has in its place, or is in none that it defines.
  virtual bool other_value() = 0;

  bool descend() {
    if (++depth_ > max_nesting) context_->refuse({"its JSON is nested deeper than the limit of ", max_nesting});
    return true;
  }

  FileContext const* context_;
  int64_t depth_ = 0;
  std::string name_, field_;  // the keys at depths 1 and 2
};

class HeaderEvents final : public Events {
 public:
  HeaderEvents(Header& header, FileContext const& context) : Events{context}, header_{&header} {}

  bool start_object(std::size_t /*size*/) override {
    if (depth_ > 1) other_value();
    if (depth_ == 1) fields_ = {};
    return descend();
  }
  bool end_object() override {
    if (--depth_ == 1 && !in_metadata()) finish_entry();
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 2 && list() != nullptr) list()->emplace();
    else other_value();
    return descend();
  }

  bool key(std::string& name) override {
    if (depth_ == 1 && !names_.emplace(name, "").second) context_->about(name).refuse({"the name appears twice"});
    if (depth_ <= 2) (depth_ == 1 ? name_ : field_) = name;
    return true;
  }

  bool string(std::string& value) override {
    if (depth_ == 2 && in_metadata()) header_->metadata[field_] = value;
    else if (depth_ == 2 && field_ == "dtype") fields_.dtype = value;
    else other_value();
    return true;
  }

  bool number_unsigned(std::uint64_t value) override {
    if (depth_ != 3 || list() == nullptr) return other_value();
    if ((*list())->ssize() == max_rank) refuse({"its ", field_, " is longer than the rank limit of ", max_rank});
    (*list())->push_back(AnyInteger{value});
    return true;
  }

  bool null() override { return (depth_ == 1 && in_metadata()) || other_value(); }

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

  bool other_value() override {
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
  Fields fields_;
  Metadata names_;
};

class IndexEvents final : public Events {
 public:
  ShardIndex index;
  bool has_map = false;

  IndexEvents(FileContext const& context, std::string_view content) : Events{context}, content_{content} {}

  bool start_object(std::size_t /*size*/) override {
    has_map = has_map || (depth_ == 1 && name_ == "weight_map");
    in_map_ = in_map_ || (depth_ == 1 && name_ == "weight_map");
    return other_value() && descend();
  }
  bool end_object() override {
    in_map_ = false;
    return end_array();
  }
  bool start_array(std::size_t /*size*/) override { return other_value() && descend(); }

  bool key(std::string& name) override {
    if (depth_ <= 2) (depth_ == 1 ? name_ : field_) = name;
    return true;
  }
  bool string(std::string& value) override {
    if (in_map_) index[field_] = value;
    return true;
  }

  bool parse_error(std::size_t /*at*/, std::string const& /*token*/,
                   nlohmann::json::exception const& /*error*/) override {
    context_->refuse({"not an index of shards, for it is no JSON: ", guessed_content(content_)});
  }

 private:
  bool other_value() override {
    if (in_map_ && depth_ == 2) context_->about(field_).refuse({"its shard is not the name of a file"});
    return true;
  }

  std::string_view content_;
  bool in_map_ = false;
};

/// Checks that the tensors fill the rest of the file with no gap or overlap, and puts them in the file's order.
inline void arrange(std::vector<Entry>& entries, Input const& file) {
  using Order = bool (*)(Entry const*, Entry const*);
  Order const lies_before = [](Entry const* a, Entry const* b) {
    return a->begin != b->begin ? a->begin < b->begin : a->end < b->end;
  };
  std::vector<Entry const*> by_place = widest_first(entries);
  // Where the data was only moved for alignment, the header has the order in which the tensors were saved.
  bool const is_in_order = std::is_sorted(by_place.begin(), by_place.end(), lies_before);
  std::sort<Entry const**, Order>(
      by_place.data(), by_place.data() + by_place.size(), [](Entry const* a, Entry const* b) {
        return a->begin != b->begin ? a->begin < b->begin : a->end != b->end ? a->end < b->end : a->name < b->name;
      });
  int64_t filled = 0;
  for (Entry const* const entry : by_place) {
    if (entry->begin != filled)
      file.context()
          .about(entry->name)
          .refuse({entry->begin < filled ? "its data overlaps another's" : "a gap precedes its data"});
    filled = entry->end;
  }
  file.require(filled, "data");
  if (filled < file.remaining()) file.context().refuse({file.remaining() - filled, " bytes follow the last tensor"});
  if (is_in_order) return;
  std::vector<Entry> ordered;
  ordered.reserve(entries.size());
  for (Entry const* const entry : by_place) ordered.push_back(*entry);
  entries.swap(ordered);
}

template <int> Header read_header(Input& file) {
  FileContext const& context = file.context();
  std::string const start = file.read_text(smaller(length_bytes, file.remaining()), "header");
  std::uint64_t const length = little_endian_number(start);
  // The first bytes of other formats read as a length of gigabytes, or of 67 MB for some zip archives.
  bool const is_foreign = std::ssize(start) < length_bytes || length >> 32 != 0 || start.starts_with("PK\3\4");
  if (is_foreign) context.refuse({"not a .safetensors file: ", guessed_content(start)});
  if (length > max_header_bytes)
    context.refuse({"its header of ", length, " bytes is over the limit of ", max_header_bytes});

  Header header;
  HeaderEvents{header, context}.take(file.read_text(static_cast<int64_t>(length), "header"));
  arrange(header.entries, file);
  return header;
}

/// Also gives its text.
inline ShardIndex read_index(Input& file, std::string& content) {
  FileContext const& context = file.context();
  if (file.remaining() > max_header_bytes) context.refuse({"an index is limited to ", max_header_bytes, " bytes"});
  content = file.read_text(file.remaining(), "index");
  IndexEvents events{context, content};
  events.take(content);
  if (!events.has_map) context.refuse({"not an index of shards: it has no weight_map"});
  return std::move(events.index);
}

template <int> ShardIndex read_index(Input& file) {
  std::string content;
  return read_index(file, content);
}

template <int> Metadata read_index_metadata(Input& file) {
  std::string content;
  read_index(file, content);
  auto const json = nlohmann::json::parse(content);
  Metadata metadata;
  if (json.contains("metadata") && json["metadata"].is_object())
    for (auto const& item : json["metadata"].items())
      metadata[item.key()] = item.value().is_string() ? item.value().template get<std::string>() : item.value().dump();
  return metadata;
}

template <int> std::string format_header(Header const& header, FileContext const& context) {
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
