// The formats that hold many tensors. They share a file because each file costs the build ten seconds.
#include <sys/wait.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <tenet/npz.hpp>
#include <tenet/safetensors.hpp>
#include <tenet/sparse.hpp>
#include <thread>

#include "scratch.hpp"

using namespace tenet;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::MessageMatches;
using test::contents;
using test::npy_bytes;
using test::npy_dict;
using test::ScratchFolder;
using Names = std::vector<std::string>;
using Path = std::filesystem::path;
using Values = std::vector<double>;

namespace {

struct Format {
  TensorDict (*load)(Path const&);
  void (*save)(Path const&, TensorDict const&);
  ScalarType lacks;
};

Format each_format() {
  return GENERATE(
      Format{load_npz, [](Path const& path, TensorDict const& dict) { save_npz(path, dict); }, bf16},
      Format{load_npz, [](Path const& path, TensorDict const& dict) { save_npz(path, dict, {.compressed = true}); },
             bf16},
      Format{load_safetensors, [](Path const& path, TensorDict const& dict) { save_safetensors(path, dict); }, c128});
}

Values values_of(AnyTensor const& x) { return x.to_vector<double>(); }
AnyTensor vector_of(Values const& values, ScalarType dtype = f32) { return AnyTensor{tensor(values)}.to(dtype); }

template <class E = FileError> void check_refusal(std::function<void()> const& action, std::string const& cause) {
  CHECK_THROWS_MATCHES(action(), E, MessageMatches(ContainsSubstring("made") && ContainsSubstring(cause)));
}

std::string little_endian(std::uint64_t number, int bytes) {
  return {reinterpret_cast<char const*>(&number), static_cast<std::size_t>(bytes)};
}

std::string safetensors_bytes(std::string const& json, std::string const& data = "") {
  return little_endian(json.size(), 8) + json + data;
}

std::string entry(std::string const& key, std::string const& dtype, std::string const& shape, std::string const& span) {
  return '"' + key + R"(":{"dtype":")" + dtype + R"(","shape":)" + shape + R"(,"data_offsets":)" + span + "}";
}

struct ZipMember {
  std::string name, data;
  std::uint64_t method = 0, claimed_size = data.size();
};

std::uint32_t crc32_of(std::string const& data) {
  std::uint32_t crc = ~0U;
  for (char const byte : data) {
    crc ^= static_cast<unsigned char>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
  }
  return ~crc;
}

/// As NumPy writes it: the local sizes are 0xFFFFFFFF, and the real ones follow in a zip64 field.
// NOLINTBEGIN(performance-inefficient-string-concatenation): each line spells out one record
std::string zip_bytes(std::vector<ZipMember> const& members) {
  std::string body, directory;
  for (auto const& [key, data, method, claimed] : members) {
    std::string const common =
        "\x2d\0\0\0"s + little_endian(method, 2) + "\0\0\x21\0"s + little_endian(crc32_of(data), 4);
    directory += "PK\1\2\x2d\3" + common + little_endian(data.size(), 4) + little_endian(claimed, 4) +
                 little_endian(key.size(), 2) + std::string(12, '\0') + little_endian(body.size(), 4) + key;
    body += "PK\3\4" + common + std::string(8, '\xff') + little_endian(key.size(), 2) + "\x14\0"s + key +
            "\1\0\x10\0"s + little_endian(claimed, 8) + little_endian(data.size(), 8) + data;
  }
  return body + directory + "PK\5\6\0\0\0\0"s + little_endian(members.size() * 0x10001, 4) +
         little_endian(directory.size(), 4) + little_endian(body.size(), 4) + "\0\0"s;
}
// NOLINTEND(performance-inefficient-string-concatenation)

std::int64_t resident_bytes() {
  std::int64_t all = 0, resident = 0;
  std::ifstream{"/proc/self/statm"} >> all >> resident;
  return resident * ::sysconf(_SC_PAGESIZE);
}

}  // namespace

TEST_CASE("a TensorDict keeps its order through every change", "[dict]") {
  TensorDict dict{{"z", vector_of({1})}, {"a", vector_of({2})}, {"m", vector_of({3})}};
  TensorDict const before = dict;
  dict.insert_or_assign("a", vector_of({4}));
  dict.erase("z");
  dict.insert_or_assign("z", vector_of({5}));
  CHECK(dict.keys() == Names{"a", "m", "z"});
  Values seen;
  for (auto const& [key, value] : dict) seen.push_back(values_of(value)[0]);
  CHECK(seen == Values{4, 3, 5});
  CHECK(values_of(dict.at("m")) == Values{3});
  CHECK(values_of(before.at("a")) == Values{2});
  CHECK(before.at("m").data() == dict.at("m").data());
  STATIC_CHECK(std::ranges::forward_range<TensorDict>);
}

TEST_CASE("a TensorDict refuses an absent or a repeated name", "[dict]") {
  TensorDict dict{{"weight", AnyTensor{}}};
  CHECK_FALSE(dict.contains("bias"));
  CHECK_THROWS_MATCHES(dict.at("bias"), IndexError,
                       MessageMatches(ContainsSubstring("'bias'") && ContainsSubstring("'weight'")));
  CHECK_THROWS_AS(dict.erase("bias"), IndexError);
  CHECK_THROWS_AS((TensorDict{{"a", AnyTensor{}}, {"a", AnyTensor{}}}), ValueError);
}

TEST_CASE("every dtype that a format has survives a round trip, in order", "[archives]") {
  Format const format = each_format();
  ScratchFolder const folder;
  TensorDict saved;
  for (ScalarType const dtype : {u8, f64, boolean, f16, c128, i8, u64, i16, f32, bf16, u16, c64, i32, u32, i64})
    if (dtype != format.lacks) saved.insert_or_assign(std::string{name(dtype)}, vector_of({1, 0, 1}, dtype));
  format.save(folder / "made", saved);
  TensorDict const loaded = format.load(folder / "made");
  CHECK(loaded.keys() == saved.keys());
  for (auto const& [key, value] : loaded) {
    CHECK(name(value.dtype()) == key);
    CHECK(values_of(value) == Values{1, 0, 1});
  }
  check_refusal<DtypeError>([&] { format.save(folder / "made", {{"odd", vector_of({1}, format.lacks)}}); }, "'odd'");
}

TEST_CASE("views, 0-d and empty tensors and an empty dict are saved", "[archives]") {
  Format const format = each_format();
  ScratchFolder const folder;
  AnyTensor const matrix = vector_of({1, 2, 3, 4}).reshape({2, 2});
  format.save(folder / "made", {{"none", matrix.narrow(0, 0, 0)},
                                {"turned", matrix.transpose(0, 1)},
                                {"repeated", matrix.select(0, 1).expand({2, 2})},
                                {"one", matrix.flatten().select(0, 2)}});
  TensorDict const loaded = format.load(folder / "made");
  CHECK(loaded.at("none").sizes() == Sizes{0, 2});
  CHECK(values_of(loaded.at("turned")) == Values{1, 3, 2, 4});
  CHECK(values_of(loaded.at("repeated")) == Values{3, 4, 3, 4});
  CHECK(loaded.at("one").dim() == 0);
  CHECK(values_of(loaded.at("one")) == Values{3});
  format.save(folder / "made", {});
  CHECK(format.load(folder / "made").empty());
}

TEST_CASE("names stay plain text", "[archives]") {
  Format const format = each_format();
  ScratchFolder const folder;
  Names const names{R"(a":{"b)",        "../up/x",    "/root", "folder/", "back\\slash",
                    "température 重み", "two\nlines", "",      "x.npy"};
  TensorDict saved;
  for (std::string const& key : names) saved.insert_or_assign(key, vector_of({1}));
  format.save(folder / "made", saved);
  CHECK(format.load(folder / "made").keys() == names);
  check_refusal<ValueError>([&] { format.save(folder / "made", {{"caf\xe9", vector_of({1})}}); }, "UTF-8");
  CHECK(format.load(folder / "made").keys() == names);
  CHECK(folder.entry_count() == 1);
}

TEST_CASE("a full disk or a kill leaves the old archive whole", "[archives]") {
  Format const format = each_format();
  ScratchFolder const folder;
  Path const path = folder.file_of("old", "made");
  Values noise(2000);
  for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = std::sin(static_cast<double>(i));
  TensorDict const large{{"noise", vector_of(noise, f64)}};
  check_refusal(
      [&] {
        test::FileSizeLimit const full_disk{1000};
        format.save(path, large);
      },
      "too large");
  CHECK(contents(path) == "old");
  CHECK(folder.entry_count() == 1);

  pid_t const child = ::fork();
  if (child == 0) {
    test::FileSizeLimit const midway{1000};
    (void)std::signal(SIGXFSZ, [](int) { (void)std::raise(SIGKILL); });
    format.save(path, large);
    std::_Exit(0);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  CHECK(WIFSIGNALED(status));
  CHECK(contents(path) == "old");
}

TEST_CASE("saving an archive keeps a symbolic link and the file's permissions", "[archives]") {
  namespace fs = std::filesystem;
  Format const format = each_format();
  ScratchFolder const folder;
  Path const path = folder.file_of("old", "made");
  auto const unusual = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(path, unusual);
  fs::create_symlink("made", folder / "link");
  format.save(folder / "link", {{"a", vector_of({1})}});
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(fs::status(path).permissions() == unusual);
  CHECK(format.load(path).contains("a"));
}

TEST_CASE("an archive cut off at any byte is refused", "[archives]") {
  Format const format = each_format();
  ScratchFolder const folder;
  format.save(folder / "whole", {{"a", vector_of({1, 2})}, {"b", vector_of({3})}});
  std::string const whole = contents(folder / "whole");
  for (std::size_t length = 0; length < whole.size(); ++length)
    check_refusal([&] { (void)format.load(folder.file_of(whole.substr(0, length))); }, length < 8 ? "" : "truncated");
}

TEST_CASE("load_npz reads NumPy's zip64 members", "[npz]") {
  ScratchFolder const folder;
  std::string const fortran = npy_bytes(npy_dict("|u1", "(2, 2)", "True"), "\1\3\2\4");
  std::string const swapped = npy_bytes(npy_dict(">i2", "(1,)"), "\1\2");
  TensorDict const loaded =
      load_npz(folder.file_of(zip_bytes({{"z.npy", fortran}, {"in/", ""}, {"in/a.npy", swapped}})));
  CHECK(loaded.keys() == Names{"z", "in/a"});
  CHECK(values_of(loaded.at("z")) == Values{1, 2, 3, 4});
  CHECK(values_of(loaded.at("in/a")) == Values{258});
}

TEST_CASE("load_npz refuses a bad file with its path and the cause", "[npz]") {
  std::string const array = npy_bytes(npy_dict("|u1", "(4,)"), "data");
  std::string flipped = zip_bytes({{"a.npy", array}});
  flipped[flipped.find("data")] = 'D';
  std::vector<std::pair<std::string, std::string>> const cases{
      {array, "it is a .npy file"},
      {"version https://git-lfs", "Git LFS"},
      {flipped, "tensor 'a': damaged data"},
      {zip_bytes({{"archive/data.pkl", "x"}}), "torch.save"},
      {zip_bytes({{"notes.txt", "x"}}), "'notes.txt' is not a .npy file"},
      {zip_bytes({{"notes.txt", "x"}, {"a.npy", array.substr(0, array.size() - 1)}}), "truncated"},
      {zip_bytes({{"a.npy", array}, {"a.npy", array}}), "appears twice"},
      {zip_bytes({{"a.npy", npy_bytes(npy_dict("|O", "(1,)"))}}), "tensor 'a': an object array"},
      {zip_bytes({{"a.npy", npy_bytes(npy_dict("|u1", "(4000000000000,)"))}}), "truncated"},
      {zip_bytes({{"a.npy", array, 0, 4'000'000'000}}), "more than the file holds"},
      {zip_bytes({{"a.npy", array, 8, 4'000'000'000}}), "more than the file holds"},
      {zip_bytes({{"a.npy", "\7 is no kind of deflate block", 8}}), "damaged data"},
      {zip_bytes({{"a.npy", array, 12}}), "neither stored nor deflated"}};
  ScratchFolder const folder;
  for (auto const& bad : cases) check_refusal([&] { (void)load_npz(folder.file_of(bad.first)); }, bad.second);
}

TEST_CASE("save_npz compresses only on request, and refuses a name that a zip cannot hold", "[npz]") {
  ScratchFolder const folder;
  TensorDict const zeros{{"zeros", vector_of(Values(10000))}};
  save_npz(folder / "made", zeros);
  CHECK(contents(folder / "made").size() > 40000);
  save_npz(folder / "made", zeros, {.compressed = true});
  CHECK(contents(folder / "made").size() < 1000);
  check_refusal<ValueError>([&] { save_npz(folder / "made", {{"a\0b"s, AnyTensor{}}}); }, "null byte");
  check_refusal<ValueError>([&] { save_npz(folder / "made", {{std::string(70000, 'a'), AnyTensor{}}}); }, "65535");
}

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
  TensorDict const loaded = load_safetensors(path);
  Tensor<f64> const small = loaded.at("small").as<f64>();
  CHECK(resident_bytes() - before < 10'000'000);
  CHECK(reinterpret_cast<std::uintptr_t>(small.data()) % 8 == 0);
  CHECK(small(0) == 1.5);

  small(0) = 2;
  CHECK(values_of(loaded.at("next")) == Values(1024));
  CHECK(values_of(loaded.at("small")) == Values{2});
  CHECK(values_of(load_safetensors(path).at("small")) == Values{1.5});
}

TEST_CASE("mapped tensors outlive their dict and their file, and do not make each other stale", "[safetensors]") {
  ScratchFolder const folder;
  Path const path = folder / "made";
  save_safetensors(path, {{"large", vector_of(Values(2'000'000, 3))}, {"small", vector_of({1})}});
  Tensor<f32> large, small;
  {
    TensorDict const loaded = load_safetensors(path);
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

TEST_CASE("a member that is no tensor is listed, and is not saved over", "[archives]") {
  ScratchFolder const folder;
  Path const path = folder.file_of(zip_bytes({{"__MACOSX/._a.npy", "x"},
                                              {"labels.npy", npy_bytes(npy_dict("<U1", "(1,)"), "a\0\0\0"s)},
                                              {"a.npy", npy_bytes(npy_dict("|u1", "(1,)"), "\7")},
                                              {"table.npy", npy_bytes("{'descr': [('x', '<f4')], 'shape': (1,)}")},
                                              {"notes.txt", "x"}}));
  TensorDict loaded = load_npz(path);
  CHECK(loaded.keys() == Names{"a"});
  CHECK(values_of(loaded.at("a")) == Values{7});
  CHECK(loaded.skipped().size() == 4);
  CHECK_THAT(loaded.skipped().at("table"), ContainsSubstring("structured"));
  check_refusal([&] { (void)loaded.at("labels"); }, "'labels': a string dtype");

  check_refusal([&] { save_npz(path, loaded); }, "would be lost");
  save_npz(folder / "other.npz", loaded);
  loaded.insert_or_assign("labels", zeros({1}));
  for (auto const& member : loaded.skipped()) loaded.erase(member.first);
  save_npz(path, loaded);
  CHECK(load_npz(path).keys() == Names{"a", "labels"});

  TensorDict const mixed = load_safetensors(folder.file_of(safetensors_bytes(
      "{" + entry("packed", "F4", "[4]", "[0,2]") + "," + entry("w", "U8", "[1]", "[2,3]") + "}", "ab\3")));
  CHECK(values_of(mixed.at("w")) == Values{3});
  CHECK(mixed.skipped() == std::map<std::string, std::string>{{"packed", "tenet has no dtype for 'F4'"}});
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

TEST_CASE("SciPy's sparse formats load, with their indices checked", "[npz]") {
  ScratchFolder const folder;
  auto const bytes = [](std::string const& key, std::string const& values) {
    return ZipMember{key + ".npy", npy_bytes(npy_dict("|i1", "(" + std::to_string(values.size()) + ",)"), values)};
  };
  auto const file = [&](std::string const& format, ZipMember const& first, ZipMember const& second) {
    return folder.file_of(zip_bytes({{"format.npy", npy_bytes(npy_dict("|S3", "()"), format)},
                                     bytes("shape", "\2\3"),
                                     bytes("data", "\5\6\7"),
                                     first,
                                     second}));
  };
  auto const dense = [](Path const& path) { return values_of(load_sparse_npz<i8>(path).to_dense()); };
  auto const csr = [&](std::string const& starts, std::string const& columns) {
    return file("csr", bytes("indptr", starts), bytes("indices", columns));
  };
  CHECK(dense(file("coo", bytes("row", "\1\0\1"s), bytes("col", "\2\1\2"))) == Values{0, 6, 0, 0, 0, 12});
  CHECK(dense(csr("\0\2\3"s, "\2\0\1"s)) == Values{6, 0, 5, 0, 7, 0});
  CHECK(dense(file("csc", bytes("indptr", "\0\2\2\3"s), bytes("indices", "\0\1\0"s))) == Values{5, 0, 7, 6, 0, 0});
  for (std::string const& starts : {"\0\4\3"s, "\1\2\3"s, "\0\2\2"s, "\0\3"s, ""s})
    check_refusal([&] { dense(csr(starts, "\2\0\1"s)); }, "'indptr': it must rise from 0 to 3 in 2 steps");
  check_refusal([&] { dense(csr("\0\2\3"s, "\3\0\1"s)); }, "3");
  check_refusal([&] { dense(csr("\0\2\3"s, "\xFF\0\1"s)); }, "-1");
  check_refusal([&] { dense(file("coo", bytes("row", "\1"), bytes("other", ""))); }, "no array 'col'");
  check_refusal([&] { dense(file("dia", bytes("offsets", ""), bytes("other", ""))); }, "'dia'");
  check_refusal([&] { dense(folder.file_of(zip_bytes({bytes("a", "")}))); }, "no member 'format'");
  check_refusal<DtypeError>([&] { (void)load_sparse_npz<f32>(csr("\0\2\3"s, "\2\0\1"s)); }, "holds int8");
}
