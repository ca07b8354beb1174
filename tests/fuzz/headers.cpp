// A libFuzzer target for the parsers: each must refuse its input with a FileError or describe data that is there.
#include <dsl/io/csv/arrangement.hpp>
#include <dsl/io/gguf/header.hpp>
#include <dsl/io/npy_header.hpp>
#include <dsl/io/pt/contents.hpp>
#include <dsl/io/safetensors_json.hpp>

using namespace tenet;
using namespace tenet::detail;

namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void check_npy(StoredInput& input) {
  npy::Header const header = npy::read_header(input);
  require(!header.foreign.empty() || product(header.sizes) * itemsize(header.dtype) <= input.remaining());
}

void check_safetensors(StoredInput& input) {
  int64_t total = 0;
  for (safetensors::Entry const& entry : safetensors::read_header(input).entries) {
    require(entry.begin >= 0 && entry.end <= input.remaining());
    require(!entry.foreign.empty() || entry.end - entry.begin == product(entry.sizes) * itemsize(entry.dtype));
    total += entry.end - entry.begin;
  }
  require(total == input.remaining());
}

void check_pt(StoredInput& input) {
  pickle::Pickle const pickled{input};
  pt::Contents const found{input.context(), pickled};
  for (pt::Member const& view : found.members) {
    if (!view.why_skipped.empty() || view.number != nullptr || product(view.sizes) == 0) continue;
    int64_t last = view.offset;
    for (int64_t d = 0; d < view.sizes.ssize(); ++d) last += (view.sizes[d] - 1) * view.strides[d];
    require(view.offset >= 0 && (last + 1) * view.encoding.bytes() <= found.storages.at(view.storage).bytes);
  }
}

void check_gguf(StoredInput& input) {
  for (gguf::Entry const& entry : gguf::Header{input}.entries)
    require(entry.kind == nullptr ||
            (entry.begin >= 0 &&
             entry.begin + product(entry.stored_sizes()) * itemsize(entry.kind->dtype) <= input.remaining()));
}

void check_csv(StoredInput& input) {
  for (std::optional<bool> const header : {std::optional{true}, std::optional<bool>{}}) {
    csv::Arrangement const table{input, {.header = header}};
    require(table.least_width <= table.names.size() && table.values.begin <= table.values.end);
  }
}

void attempt(void (*check)(StoredInput&), std::string_view bytes) try {
  MemoryInput input{{.operation = "fuzz"}, std::as_bytes(std::span{bytes})};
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
  attempt(check_pt, bytes);
  attempt(check_gguf, bytes);
  attempt(check_csv, bytes);
  // Few mutations of a whole file would get past its length.
  attempt(check_npy, framed({"\x93NUMPY\2\0", 8}, 4, bytes));
  attempt(check_safetensors, framed("", 8, bytes));
  return 0;
}
