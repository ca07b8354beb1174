// Zip archives through libzip, with its errors as FileError.
#pragma once
#include <zip.h>

#include <vector>

#include "file.hpp"

namespace tenet::detail::zip {

struct Discard {
  void operator()(zip_t* archive) const { zip_discard(archive); }
};
using Archive = std::unique_ptr<zip_t, Discard>;

[[noreturn]] inline void refuse_with_code(FileContext const& context, int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string const cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  context.refuse({cause});
}

struct Member {
  std::string name;
  zip_uint64_t index;
  int64_t size;
  bool has_checksum;
};

class Reader {
 public:
  explicit Reader(FileContext const& context) {
    InputFile const file{context};
    std::string const start = first_bytes(file);
    if (!start.starts_with("PK")) context.refuse({"not a .npz file: ", guessed_content(start)});
    int code = 0;
    archive_.reset(zip_open(context.path.c_str(), ZIP_RDONLY, &code));
    constexpr int truncated_zip = 35;  // ZIP_ER_TRUNCATED_ZIP, where older versions of libzip give ZIP_ER_NOZIP
    if (!archive_ && (code == ZIP_ER_NOZIP || code == truncated_zip))
      context.refuse({"truncated file: the zip directory at its end is missing"});
    if (!archive_ && code == ZIP_ER_INCONS) context.refuse({"truncated file, or its zip directory is damaged"});
    if (!archive_) refuse_with_code(context, code);
    list_members(context, file.remaining());
  }

  [[nodiscard]] zip_t* archive() const { return archive_.get(); }
  /// Their sizes have been checked against that of the file.
  [[nodiscard]] std::vector<Member> const& members() const { return members_; }

 private:
  void list_members(FileContext const& context, int64_t file_bytes) {
    constexpr zip_uint64_t best_deflate_ratio = 1032;
    auto unclaimed = static_cast<zip_uint64_t>(file_bytes);
    auto const count = static_cast<zip_uint64_t>(zip_get_num_entries(archive(), 0));
    for (zip_uint64_t index = 0; index < count; ++index) {
      zip_stat_t facts;
      if (zip_stat_index(archive(), index, 0, &facts) != 0) context.refuse({zip_strerror(archive())});
      bool const stored = facts.comp_method == ZIP_CM_STORE;
      if (!stored && facts.comp_method != ZIP_CM_DEFLATE)
        context.refuse({"its member ", excerpt(facts.name), " is neither stored nor deflated"});
      if (facts.comp_size > unclaimed || facts.size > facts.comp_size * (stored ? 1 : best_deflate_ratio))
        context.refuse(
            {"its member ", excerpt(facts.name), " claims ", facts.size, " bytes, more than the file holds"});
      unclaimed -= facts.comp_size;
      members_.push_back({facts.name, index, static_cast<int64_t>(facts.size), facts.crc != 0});
    }
  }

  Archive archive_;
  std::vector<Member> members_;
};

class MemberInput final : public Input {
 public:
  MemberInput(FileContext const& context, Reader const& reader, Member const& member)
      : Input{context, member.size}, file_{zip_fopen_index(reader.archive(), member.index, 0), &zip_fclose} {
    if (!file_) context.refuse({zip_strerror(reader.archive())});
  }

  /// libzip compares the checksum only once it is asked to read past the end.
  void verify() {
    for (std::byte rest[4096]; read_some(rest, sizeof rest) > 0;) {
    }
  }

 private:
  int64_t read_some(std::byte* to, int64_t bytes) {
    int64_t const count = zip_fread(file_.get(), to, to_size(bytes));
    if (count < 0) context_.refuse({"damaged data: ", zip_file_strerror(file_.get())});
    return count;
  }

  void fetch(std::byte* to, int64_t bytes) override {
    // Small pieces are still in the cache when libzip sums them.
    constexpr int64_t piece = int64_t{256} << 10;
    for (int64_t done = 0; done < bytes;) {
      int64_t const count = read_some(to + done, smaller(piece, bytes - done));
      if (count == 0) context_.refuse({"damaged data: it ends before the size that the zip directory gives"});
      done += count;
    }
  }

  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
};

class Writer {
 public:
  Writer(FileContext context, std::filesystem::path const& path) : context_{std::move(context)} {
    int code = 0;
    archive_.reset(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, &code));
    if (!archive_) refuse_with_code(context_, code);
  }

  /// Adds a member of two parts, which are read only by `finish`.
  void add(std::string const& name, std::string& head, std::byte* body, int64_t body_bytes, bool deflated) {
    zip_buffer_fragment_t const parts[] = {{reinterpret_cast<zip_uint8_t*>(head.data()), head.size()},
                                           {reinterpret_cast<zip_uint8_t*>(body), to_size(body_bytes)}};
    zip_source_t* const source = zip_source_buffer_fragment(archive_.get(), parts, body_bytes > 0 ? 2 : 1, 0);
    check(source != nullptr);
    zip_int64_t const added = zip_file_add(archive_.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (added < 0) zip_source_free(source);
    // libzip would cut a name short at a null byte, and its older versions at 16 bits of length.
    if (name.size() > 65535 || name.find('\0') != std::string::npos ||
        (added < 0 && zip_error_code_zip(zip_get_error(archive_.get())) == ZIP_ER_INVAL))
      context_.refuse<ValueError>(
          {"the name ", excerpt(name), " must be UTF-8 of at most 65535 bytes, with no null byte"});
    check(added >= 0);
    auto const index = static_cast<zip_uint64_t>(added);
    constexpr zip_uint32_t numpys_level = 6;
    check(zip_set_file_compression(archive_.get(), index, deflated ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                                   deflated ? numpys_level : 0) == 0);
    // With a fixed date, the same tensors give the same bytes.
    constexpr zip_uint16_t first_day_of_1980 = 0x21;
    check(zip_file_set_dostime(archive_.get(), index, 0, first_day_of_1980, 0) == 0);
  }

  void finish() {
    check(zip_close(archive_.get()) == 0);
    [[maybe_unused]] zip_t* const freed_by_close = archive_.release();
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) context_.refuse({zip_strerror(archive_.get())});
  }

  FileContext context_;
  Archive archive_;
};

}  // namespace tenet::detail::zip
