// Files for the tests to read, made byte by byte so that the reader is not checked against its own writer.
#pragma once
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

namespace test {

/// An empty folder that is removed with its contents.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ScratchFolder(ScratchFolder const&) = delete;
  ScratchFolder& operator=(ScratchFolder const&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return path_ / name; }
  [[nodiscard]] auto entry_count() const { return std::distance(std::filesystem::directory_iterator{path_}, {}); }

  [[nodiscard]] std::filesystem::path file_of(std::string_view bytes, std::string_view name = "made.npy") const {
    std::ofstream{path_ / name, std::ios::binary} << bytes;
    return path_ / name;
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / ("tenet-test-" + std::to_string(::getpid()));
};

/// While it lives, a write past `bytes` fails as it would on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    rlimit const limit{.rlim_cur = bytes, .rlim_max = before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(FileSizeLimit const&) = delete;
  FileSizeLimit& operator=(FileSizeLimit const&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    (void)std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

inline std::string contents(std::filesystem::path const& path) {
  std::ostringstream bytes;
  bytes << std::ifstream{path, std::ios::binary}.rdbuf();
  return bytes.str();
}

inline std::string npy_bytes(std::string const& dict, std::string const& data = "", char major = 1) {
  std::string bytes = std::string{"\x93NUMPY"} + major + '\0';
  for (int byte = 0; byte < (major == 1 ? 2 : 4); ++byte) bytes += static_cast<char>(dict.size() >> (8 * byte));
  return bytes + dict + data;
}

inline std::string npy_dict(std::string const& descr, std::string const& shape, std::string const& fortran = "False") {
  return "{'descr': '" + descr + "', 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

}  // namespace test
