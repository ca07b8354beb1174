// Reading a file of known size, and writing one so that no reader ever sees half of it.
#pragma once
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <system_error>
#include <vector>

#include "../support/errors.hpp"
#include "../support/integers.hpp"
#include "draft.hpp"

namespace tenet::detail {

/// Text from a file as a message quotes it: on one line, and cut short.
TENET_ROUTINE std::string excerpt(std::string_view content) {
  constexpr std::size_t longest = 200;
  std::string result = "'";
  for (char const letter : content.substr(0, longest))
    result += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
  return result + (content.size() > longest ? "...'" : "'");
}

/// What an error about a file starts with.
struct FileContext {
  std::string_view operation;
  std::filesystem::path path{};  // none for bytes in memory
  std::string place{};           // the part of the file that is at fault, if it has parts

  [[nodiscard, gnu::cold]] TENET_ROUTINE FileContext about(std::string_view tensor_name) const {
    return {operation, path, text({"tensor ", excerpt(tensor_name), ": "})};
  }

  template <class E = FileError>
  [[noreturn, gnu::cold]] TENET_NOINLINE void refuse(std::initializer_list<Piece> cause) const {
    fail<E>(operation, {path.empty() ? "" : text({"'", path.string(), "': "}), place, text(cause)});
  }
  void check(std::error_code error) const {
    if (error) refuse({error.message()});
  }
  /// For a C library call, which leaves the cause in errno.
  TENET_ROUTINE void check_call(bool succeeded) const {
    if (!succeeded) refuse({std::generic_category().message(errno)});
  }
};

/// A known number of bytes, read from the first to the last.
class Input {
 public:
  Input(Input const&) = delete;
  Input& operator=(Input const&) = delete;
  virtual ~Input() = default;

  [[nodiscard]] FileContext const& context() const { return context_; }
  [[nodiscard]] int64_t position() const { return position_; }
  [[nodiscard]] int64_t remaining() const { return size_ - position_; }

  /// Refuses an input too short for `bytes` more. Call it before allocating them.
  void require(int64_t bytes, std::string_view part) const {
    if (bytes > remaining())
      context_.refuse({"truncated file: its ", part, " needs ", bytes, " bytes, but only ", remaining(), " are left"});
  }

  void read(void* to, int64_t bytes) {
    fetch(static_cast<std::byte*>(to), bytes);
    position_ += bytes;
  }

  /// A number, which the formats hold as this machine does.
  template <class T> T read_number(std::string_view part) {
    require(sizeof(T), part);
    T number{};
    read(&number, sizeof number);
    return number;
  }

  TENET_ROUTINE std::string read_text(int64_t bytes, std::string_view part) {
    require(bytes, part);
    std::string result(to_size(bytes), '\0');
    read(result.data(), bytes);
    return result;
  }

 protected:
  explicit Input(FileContext context, int64_t size = 0) : context_{std::move(context)}, size_{size} {}
  virtual void fetch(std::byte* to, int64_t bytes) = 0;

  FileContext context_;
  int64_t size_, position_ = 0;
};

/// An input that can also be read anywhere.
class StoredInput : public Input {
 public:
  /// Several threads may call this at once.
  virtual void read_at(int64_t offset, std::byte* to, int64_t bytes) const = 0;

 protected:
  using Input::Input;

 private:
  void fetch(std::byte* to, int64_t bytes) final { read_at(position_, to, bytes); }
};

/// Serves the many short reads of a header from one buffer.
class BufferedInput final : public Input {
 public:
  explicit BufferedInput(StoredInput const& source)
      : Input{source.context(), source.position() + source.remaining()}, source_{source} {}

 private:
  void fetch(std::byte* to, int64_t bytes) override {
    constexpr int64_t capacity = 65536;
    if (bytes == 0 || bytes > capacity) return source_.read_at(position_, to, bytes);
    if (position_ + bytes > start_ + std::ssize(held_)) {
      held_.resize(to_size(smaller(capacity, remaining())));
      source_.read_at(start_ = position_, held_.data(), std::ssize(held_));
    }
    std::memcpy(to, held_.data() + (position_ - start_), to_size(bytes));
  }

  StoredInput const& source_;
  std::vector<std::byte> held_;
  int64_t start_ = 0;
};

class MemoryInput final : public StoredInput {
 public:
  MemoryInput(FileContext context, std::span<std::byte const> bytes)
      : StoredInput{std::move(context), std::ssize(bytes)}, bytes_{bytes} {}

  void read_at(int64_t offset, std::byte* to, int64_t bytes) const override {
    if (bytes > 0) std::memcpy(to, bytes_.data() + offset, to_size(bytes));
  }

 private:
  std::span<std::byte const> bytes_;
};

inline std::uint64_t little_endian_number(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) number |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << 8 * i;
  return number;
}

/// At most 8, for `guessed_content`.
inline std::string first_bytes(StoredInput const& input) {
  std::string start(to_size(smaller(8, input.position() + input.remaining())), '\0');
  input.read_at(0, reinterpret_cast<std::byte*>(start.data()), std::ssize(start));
  return start;
}

/// What a file is by its first 8 bytes, for one that is not of the format asked for.
inline std::string_view guessed_content(std::string_view start) {
  if (start.empty()) return "it is empty";
  if (start.starts_with("PK\3\4")) return "it is a zip archive, such as torch.save, np.savez and Excel write";
  if (start.starts_with("GGUF")) return "it is a GGUF file";
  if (start.starts_with("\x93NUMPY")) return "it is a .npy file";
  if (start.starts_with("versio")) return "it looks like a Git LFS pointer; fetch the real file with git lfs pull";
  if (start.starts_with('<')) return "it looks like a web page, as a failed download leaves";
  if (start.starts_with("\x80")) return "it looks like a Python pickle, such as old versions of torch.save write";
  return "its first bytes are not those of the format";
}

struct CloseFile {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};
using Stream = std::unique_ptr<std::FILE, CloseFile>;

class InputFile : public StoredInput {
 public:
  TENET_ROUTINE explicit InputFile(FileContext const& context) : StoredInput{context} {
    std::error_code error;
    auto const status = std::filesystem::status(context.path, error);
    context.check(error);
    // Only a regular file has a size to check a header against.
    if (!is_regular_file(status)) context.refuse({is_directory(status) ? "it is a folder" : "not a regular file"});
    stream_.reset(std::fopen(context.path.c_str(), "rbe"));
    context.check_call(stream_ != nullptr);
    // The size of the open file, since the name may be given to another at any moment.
    struct stat facts{};
    context.check_call(::fstat(descriptor(), &facts) == 0);
    size_ = facts.st_size;
  }

  [[nodiscard]] int descriptor() const { return ::fileno(stream_.get()); }

  void read_at(int64_t offset, std::byte* to, int64_t bytes) const override {
    for (int64_t done = 0; done < bytes;) {
      int64_t const count = ::pread(descriptor(), to + done, to_size(bytes - done), offset + done);
      if (count == 0) context_.refuse({"the file shrank while it was being read"});
      context_.check_call(count > 0 || errno == EINTR);
      done += larger(count, 0);
    }
  }

 private:
  Stream stream_;
};

/// Gathers what a file would hold.
struct MemoryOutput {
  std::vector<std::byte> gathered;

  void write(void const* from, int64_t bytes) {
    auto const* const first = static_cast<std::byte const*>(from);
    gathered.insert(gathered.end(), first, first + bytes);
  }
};

/// Writes a draft beside the target, which `commit` renames over it. A device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(FileContext const& context) : context_{context} {
    std::error_code error;
    auto const status = std::filesystem::status(context.path, error);
    if (!status_known(status)) context.check(error);
    if (exists(status) && !is_regular_file(status)) {
      stream_.reset(std::fopen(context.path.c_str(), "wbe"));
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

  /// For a library that takes a path: calls `write(path)`, which may replace the draft with another file.
  template <class F> void write_by_path(F write) {
    if (draft_.empty()) context_.refuse({"this format can only be written to a regular file"});
    write(draft_);
    stream_.reset(std::fopen(draft_.c_str(), "abe"));
    context_.check_call(stream_ != nullptr);
  }

  void flush() { context_.check_call(std::fflush(stream_.get()) == 0); }

  void commit() {
    flush();
    if (draft_.empty()) return;
    context_.check_call(::fsync(::fileno(stream_.get())) == 0);
    context_.check_call(std::fclose(stream_.release()) == 0);
    context_.check_call(std::rename(draft_.c_str(), target_.c_str()) == 0);
    draft_.clear();
    slot_.reset();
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
    constexpr int widest_gap = 8;
    std::filesystem::path const folder = target_.parent_path();
    for (int number = 0, absent = 0; absent < widest_gap; ++number)
      absent = DraftSlot{folder, number}.clear_if_abandoned() ? 0 : absent + 1;
    for (int number = 0; !slot_.emplace(folder, number).create(); ++number) context_.check_call(errno == EEXIST);
    std::filesystem::path const name = slot_->draft_path();  // NOLINT(bugprone-unchecked-optional-access)
    (void)std::remove(name.c_str());
    stream_.reset(std::fopen(name.c_str(), "wbxe"));
    context_.check_call(stream_ != nullptr);
    draft_ = name;
  }

  FileContext context_;
  std::optional<DraftSlot> slot_;
  std::filesystem::path target_, draft_;
  Stream stream_;
};

}  // namespace tenet::detail
