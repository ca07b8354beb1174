#include <sys/wait.h>

#include <tenet/safetensors.hpp>
#include <thread>

#include "archives.hpp"

using namespace tenet;
using namespace test;
using namespace std::string_literals;

namespace {

std::int64_t resident_bytes() {
  std::int64_t all = 0, resident = 0;
  std::ifstream{"/proc/self/statm"} >> all >> resident;
  return resident * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

TEST_CASE("save_safetensors lists tensors in order and places the widest first", "[safetensors]") {
  ScratchFolder const folder;
  save_safetensors(folder / "made", {{"b", vector_of({7}, u8)}, {"a", vector_of({-2}, i16)}}, {{"k", "\"v\""}});
  std::string json = R"({"__metadata__":{"k":"\"v\""},)" + entry("b", "U8", "[1]", "[2, 3]") + "," +
                     entry("a", "I16", "[1]", "[0, 2]") + "}";
  json.resize(184, ' ');
  CHECK(contents(folder / "made") == safetensors_bytes(json, "\xfe\xff\7"));
  CHECK(load_safetensors_metadata(folder / "made") == std::map<std::string, std::string>{{"k", "\"v\""}});
  check_refusal<ValueError>([&] { save_safetensors(folder / "made", {{"__metadata__", AnyTensor{}}}); }, "keeps that");
}

TEST_CASE("load_safetensors follows the data's order, and passes over unknown fields", "[safetensors]") {
  ScratchFolder const folder;
  std::string const json = R"({"__metadata__":null,)" + entry("a", "BF16", "[]", R"([3,5],"more":{"shape":[-1.5]})") +
                           "," + entry("z", "BOOL", "[3]", "[0,3]") + "}";
  Path const path = folder.file_of(safetensors_bytes(json, "\0\2\xff\x80\xbf"s));
  TensorDict const loaded = load_safetensors(path);
  CHECK(loaded.keys() == Names{"z", "a"});
  CHECK(values_of(loaded.at("a")) == Values{-1});
  CHECK(std::string(static_cast<char const*>(loaded.at("z").data()), 3) == "\0\1\1"s);
  CHECK(load_safetensors_metadata(path).empty());
}

TEST_CASE("a large safetensors file opens without being read, however its data is aligned", "[safetensors]") {
  std::size_t const misalignment = GENERATE(0U, 3U);
  ScratchFolder const folder;
  std::string json = "{" + entry("small", "F64", "[1]", "[0,8]") + "," + entry("next", "F64", "[1024]", "[8,8200]") +
                     "," + entry("huge", "F32", "[125000000]", "[8200,500008200]") + "}";
  json.resize(256 + misalignment, ' ');
  std::string const head = safetensors_bytes(json, little_endian(std::bit_cast<std::uint64_t>(1.5), 8));
  Path const path = folder.file_of(head);
  std::filesystem::resize_file(path, head.size() + 500'008'192);

  std::int64_t const before = resident_bytes();
  REQUIRE(before > 0);
  TensorDict const loaded = load_safetensors(path, {.mapped = true});
  Tensor<f64> const small = loaded.at("small").as<f64>();
  CHECK(resident_bytes() - before < 10'000'000);
  CHECK(reinterpret_cast<std::uintptr_t>(small.data()) % 8 == 0);
  CHECK(small(0) == 1.5);

  small(0) = 2;
  CHECK(values_of(loaded.at("next")) == Values(1024));
  CHECK(values_of(loaded.at("small")) == Values{2});
  CHECK(values_of(load_safetensors(path).at("small")) == Values{1.5});
}

TEST_CASE("mapped tensors outlive their dict and their file, and are written to apart", "[safetensors]") {
  ScratchFolder const folder;
  Path const path = folder / "made";
  save_safetensors(path, {{"large", vector_of(Values(2'000'000, 3))}, {"small", vector_of({1})}});
  Tensor<f32> large, small;
  {
    TensorDict const loaded = load_safetensors(path, {.mapped = true});
    std::jthread const racing{[&] { large = loaded.at("large").as<f32>(); }};
    small = loaded.at("small").as<f32>();
    save_safetensors(path, {{"other", loaded.at("large").narrow(0, 0, 1)}});
  }
  auto const doubled = small * 2;
  large.fill_(large(-1) + 1);
  CHECK(large(0) == 4);
  CHECK(doubled.item() == 2);
}

TEST_CASE("load_safetensors refuses a bad file with its path and the cause", "[safetensors]") {
  auto const one = [](std::string const& dtype, std::string const& shape, std::string const& span) {
    return safetensors_bytes("{" + entry("w", dtype, shape, span) + "}", "abcd");
  };
  auto const two = [](std::string const& key, std::string const& span) {
    return safetensors_bytes("{" + entry("w", "U8", "[2]", "[0,2]") + "," + entry(key, "U8", "[2]", span) + "}",
                             "abcd");
  };
  std::string rank_65 = "[1";
  for (int d = 1; d < 65; ++d) rank_65 += ",1";
  std::vector<std::pair<std::string, std::string>> const cases{
      {"", "empty"},
      {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
      {"<!DOCTYPE html>", "web page"},
      {"PK\3\4\0\0\0\0\0\0"s, "torch.save"},
      {"\x80\2\x8a\nl\xfc\x9c\x46", "pickle"},
      {little_endian(100'000'001, 8), "over the limit"},
      {little_endian(99'000'000, 8) + "{}", "truncated"},
      {safetensors_bytes(""), "not valid JSON"},
      {safetensors_bytes("{} x"), "not valid JSON"},
      {safetensors_bytes("{\"\xff\":1}"), "not valid JSON"},
      {safetensors_bytes("[]"), "not a JSON object"},
      {safetensors_bytes(R"({"w":3})"), "'w': malformed header: its entry"},
      {safetensors_bytes(R"({"w":{"dtype":"U8","shape":[0]}})"), "two data_offsets"},
      {safetensors_bytes(R"({"w":{"dtype":4}})"), "dtype is not text"},
      {safetensors_bytes(R"({"w":{"x":)" + std::string(1'000'000, '[')), "nested deeper"},
      {safetensors_bytes(R"({"__metadata__":{"step":3}})"), "text to text"},
      {one("F4", "[8]", "[0,4]"), "no dtype for 'F4'"},
      {one("F8_E4M3", "[5]", "[0,4]"), "F8_E4M3[5] needs 5 bytes"},
      {one("U8", "[-4]", "[0,4]"), "whole numbers"},
      {one("U8", "[4.0]", "[0,4]"), "whole numbers"},
      {one("U8", "[[4]]", "[0,4]"), "whole numbers"},
      {one("U8", "4", "[0,4]"), "whole numbers"},
      {one("U8", rank_65 + "]", "[0,1]"), "rank limit"},
      {one("F32", "[4294967296,4294967296]", "[0,0]"), "overflow"},
      {one("U8", "[18446744073709551615]", "[0,4]"), "overflow"},
      {one("F32", "[4]", "[0,4]"), "float32[4] needs 16 bytes"},
      {one("U8", "[4]", "[4,0]"), "needs 4 bytes"},
      {one("U8", "[4000000000000]", "[0,4000000000000]"), "truncated"},
      {one("U8", "[3]", "[0,3]"), "1 bytes follow"},
      {two("v", "[1,3]"), "overlaps"},
      {two("v", "[3,5]"), "gap"},
      {two("w", "[2,4]"), "appears twice"}};
  ScratchFolder const folder;
  for (auto const& bad : cases) check_refusal([&] { (void)load_safetensors(folder.file_of(bad.first)); }, bad.second);
}

TEST_CASE("8-bit floats widen exactly", "[safetensors]") {
  ScratchFolder const folder;
  auto const widens_to = [&](std::string const& dtype, Values const& expected) {
    std::string const bytes =
        safetensors_bytes("{" + entry("w", dtype, "[6]", "[0,6]") + "}", "\x01\x3C\x7C\x7F\x80\xFE");
    AnyTensor const loaded = load_safetensors(folder.file_of(bytes)).at("w");
    return loaded.dtype() == bf16 && std::ranges::equal(values_of(loaded), expected, [](double a, double b) {
             return std::isnan(b) ? std::isnan(a) : a == b && std::signbit(a) == std::signbit(b);
           });
  };
  CHECK(widens_to("F8_E4M3", {0x1p-9, 1.5, 384, NAN, -0.0, -448}));
  CHECK(widens_to("F8_E5M2", {0x1p-16, 1, INFINITY, NAN, -0.0, NAN}));
  CHECK(widens_to("F8_E4M3FNUZ", {0x1p-10, 0.75, 192, 240, NAN, -224}));
  CHECK(widens_to("F8_E5M2FNUZ", {0x1p-17, 0.5, 32768, 57344, NAN, -49152}));
  CHECK(widens_to("F8_E8M0", {0x1p-126, 0x1p-67, 0x1p-3, 1, 2, 0x1p127}));
}

TEST_CASE("an index opens its shards, and only those in its folder", "[safetensors]") {
  ScratchFolder const folder;
  std::filesystem::create_directory(folder / "model");
  save_safetensors(folder / "model/one", {{"a", vector_of({1})}, {"unlisted", vector_of({0})}});
  save_safetensors(folder / "blob", {{"b", vector_of({2})}});
  std::filesystem::create_symlink("../blob", folder / "model/two");
  auto const index = [&](std::string const& shard) {
    return folder.file_of(R"({"metadata":{"total_size":8},"weight_map":{"a":"one","b":")" + shard + "\"}}",
                          "model/made.json");
  };
  TensorDict const loaded = load_safetensors(index("two"));
  CHECK(loaded.keys() == Names{"a", "b"});
  CHECK(values_of(loaded.at("b")) == Values{2});
  CHECK(load_safetensors_metadata(index("two")).at("total_size") == "8");
  check_refusal([&] { (void)load_safetensors(index("three")); }, "'three' is missing");
  check_refusal([&] { (void)load_safetensors(index("one")); }, "'b': it is not in its shard 'one'");
  for (std::string const& outside : Names{"../blob", "x/../../blob", folder / "blob"})
    check_refusal([&] { (void)load_safetensors(index(outside)); }, "outside its folder");
  check_refusal([&] { (void)load_safetensors(folder.file_of(R"({"model_type":1})", "made.json")); }, "no weight_map");
  save_safetensors(folder / "named.json", loaded);
  CHECK(load_safetensors(folder / "named.json").size() == 2);
}

TEST_CASE("loaded tensors do not depend on their file", "[safetensors]") {
  ScratchFolder const folder;
  save_safetensors(folder / "model", {{"w", ones({1 << 21})}});
  TensorDict const loaded = load_safetensors(folder / "model");
  std::filesystem::resize_file(folder / "model", 0);
  CHECK(loaded.at("w").item<int>(-1) == 1);
}

TEST_CASE("a save clears the drafts of killed ones, and leaves those in use", "[safetensors]") {
  ScratchFolder const folder;
  detail::OutputFile in_use{{.operation = "save", .path = folder / "other"}};
  pid_t const child = fork();
  if (child == 0) {
    detail::OutputFile const killed{{.operation = "save", .path = folder / "model"}};
    (void)std::raise(SIGKILL);
  }
  waitpid(child, nullptr, 0);
  CHECK(folder.entry_count() == 4);
  save_safetensors(folder / "model", {{"w", ones({2})}});
  in_use.commit();
  CHECK(folder.entry_count() == 2);
}
