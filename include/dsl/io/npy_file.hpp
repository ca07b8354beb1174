// Reading a file of known size, and writing one so that no reader ever sees half of it.
#pragma once
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "../support/errors.hpp"
#include "../support/integers.hpp"

namespace tenet::detail {

/// What an error about a file starts with.
struct FileContext {
  std::string_view operation;
  std::filesystem::path path;

  template <class E = FileError> [[noreturn]] void refuse(std::initializer_list<Piece> cause) const {
    fail<E>(operation, {"'", path.string(), "': ", text(cause)});
  }
  void check(std::error_code error) const {
    if (error) refuse({error.message()});
  }
  /// For a C library call, which leaves the cause in errno.
  void check_call(bool succeeded) const {
    if (!succeeded) refuse({std::generic_category().message(errno)});
  }
};

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using Stream = std::unique_ptr<std::FILE, CloseFile>;

class InputFile {
 public:
  explicit InputFile(FileContext const& context) : context_{context} {
    std::error_code error;
    auto const status = std::filesystem::status(context.path, error);
    context.check(error);
    // Only a regular file has a size to check a header against.
    if (!is_regular_file(status)) context.refuse({is_directory(status) ? "it is a folder" : "not a regular file"});
    stream_.reset(std::fopen(context.path.c_str(), "rb"));
    context.check_call(stream_ != nullptr);
    // The size of the open file, since the name may be given to another at any moment.
    context.check_call(std::fseek(stream_.get(), 0, SEEK_END) == 0);
    remaining_ = std::ftell(stream_.get());
    context.check_call(remaining_ >= 0 && std::fseek(stream_.get(), 0, SEEK_SET) == 0);
  }

  [[nodiscard]] FileContext const& context() const { return context_; }
  [[nodiscard]] int64_t remaining() const { return remaining_; }

  /// Refuses a file too short for `bytes` more. Call it before allocating them.
  void require(int64_t bytes, std::string_view part) const {
    if (bytes > remaining_)
      context_.refuse({"truncated file: its ", part, " needs ", bytes, " bytes, but only ", remaining_, " are left"});
  }

  void read(void* to, int64_t bytes) {
    if (bytes > 0 && std::fread(to, 1, to_size(bytes), stream_.get()) != to_size(bytes)) {
      context_.check_call(std::ferror(stream_.get()) == 0);
      context_.refuse({"the file shrank while it was being read"});
    }
    remaining_ -= bytes;
  }

  std::string read_text(int64_t bytes, std::string_view part) {
    require(bytes, part);
    std::string result(to_size(bytes), '\0');
    read(result.data(), bytes);
    return result;
  }

 private:
  FileContext context_;
  Stream stream_;
  int64_t remaining_ = 0;
};

/// Writes a draft beside the target, which `commit` renames over it. A device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(FileContext const& context) : context_{context} {
    std::error_code error;
    auto const status = std::filesystem::status(context.path, error);
    if (!status_known(status)) context.check(error);
    if (exists(status) && !is_regular_file(status)) {
      stream_.reset(std::fopen(context.path.c_str(), "wb"));
      context.check_call(stream_ != nullptr);
      return;
    }
    // A rename would get round the file's write protection.
    if (exists(status)) context.check_call(::access(context.path.c_str(), W_OK) == 0);
    target_ = without_links(context.path);
    open_draft();
    // A file system without permissions refuses this, and loses nothing by it.
    if (exists(status)) std::filesystem::permissions(draft_, status.permissions(), error);
  }
  OutputFile(OutputFile const&) = delete;
  OutputFile& operator=(OutputFile const&) = delete;
  ~OutputFile() {
    if (!draft_.empty()) (void)std::remove(draft_.c_str());
  }

  void write(void const* from, int64_t bytes) {
    context_.check_call(bytes == 0 || std::fwrite(from, 1, to_size(bytes), stream_.get()) == to_size(bytes));
  }

  void commit() {
    context_.check_call(std::fflush(stream_.get()) == 0);
    if (draft_.empty()) return;
    context_.check_call(::fsync(::fileno(stream_.get())) == 0);
    context_.check_call(std::fclose(stream_.release()) == 0);
    context_.check_call(std::rename(draft_.c_str(), target_.c_str()) == 0);
    draft_.clear();
  }

 private:
  /// Where a chain of symbolic links ends, whether or not a file is there yet.
  static std::filesystem::path without_links(std::filesystem::path path) {
    for (std::error_code not_a_link;;) {
      auto const next = std::filesystem::read_symlink(path, not_a_link);
      if (not_a_link) return path;
      path = path.parent_path() / next;
    }
  }

  void open_draft() {
    static std::atomic<int64_t> drafts{0};
    while (stream_ == nullptr) {
      draft_ = target_.parent_path() / text({".tenet-", ::getpid(), "-", drafts++, ".partial"});
      stream_.reset(std::fopen(draft_.c_str(), "wbx"));
      context_.check_call(stream_ != nullptr || errno == EEXIST);
    }
  }

  FileContext context_;
  std::filesystem::path target_, draft_;
  Stream stream_;
};

}  // namespace tenet::detail
