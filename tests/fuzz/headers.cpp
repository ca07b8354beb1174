// A libFuzzer target for the header parsers: each must refuse its input with a FileError or describe data that is
// there.
#include <dsl/io/npy_header.hpp>
#include <dsl/io/safetensors_json.hpp>

using namespace tenet;
using namespace tenet::detail;

namespace {

class MemoryInput final : public Input {
 public:
  explicit MemoryInput(std::string_view bytes)
      : Input{{.operation = "fuzz", .path = {}}, std::ssize(bytes)}, bytes_{bytes} {}

 private:
  void fetch(std::byte* to, int64_t count) override { std::memcpy(to, bytes_.data() + position_, to_size(count)); }

  std::string_view bytes_;
};

void require(bool holds) {
  if (!holds) std::abort();
}

void check_npy(Input& input) {
  npy::Header const header = npy::read_header(input);
  require(!header.foreign.empty() || product(header.sizes) * itemsize(header.dtype) <= input.remaining());
}

void check_safetensors(Input& input) {
  int64_t total = 0;
  for (safetensors::Entry const& entry : safetensors::read_header(input).entries) {
    require(entry.begin >= 0 && entry.end <= input.remaining());
    require(!entry.foreign.empty() || entry.end - entry.begin == product(entry.sizes) * itemsize(entry.dtype));
    total += entry.end - entry.begin;
  }
  require(total == input.remaining());
}

void attempt(void (*check)(Input&), std::string_view bytes) try {
  MemoryInput input{bytes};
  check(input);
} catch (FileError const& error) {
  require(std::string_view{error.what()}.find('\n') == std::string_view::npos);
}

/// The input with a right length before its header, which ends at the first null byte.
std::string framed(std::string_view start, std::size_t length_bytes, std::string_view bytes) {
  std::uint64_t const length = std::min(bytes.find('\0'), bytes.size());
  return text({start, std::string_view{reinterpret_cast<char const*>(&length), length_bytes}, bytes});
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size) {
  std::string_view const bytes{reinterpret_cast<char const*>(data), size};
  attempt(check_npy, bytes);
  attempt(check_safetensors, bytes);
  // Few mutations of a whole file would get past its length.
  attempt(check_npy, framed({"\x93NUMPY\2\0", 8}, 4, bytes));
  attempt(check_safetensors, framed("", 8, bytes));
  return 0;
}
