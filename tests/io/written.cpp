// The files of torch.save and GGUF: those that tools/interop/writers/samples.py made, and bad ones made by hand.
#include <tenet/gguf.hpp>
#include <tenet/pt.hpp>
#include <tenet/quantized.hpp>
#include <tenet/safetensors.hpp>

#include "archives.hpp"

using namespace tenet;
using namespace test;
using namespace std::string_literals;

namespace {

Path written(char const* name) { return Path{IO_TESTS} / "written" / name; }

void check_same_tensors(TensorDict const& actual, TensorDict const& expected) {
  for (auto const& [key, value] : actual) {
    CAPTURE(key);
    CHECK(to_safetensors_bytes({{"", value}}) == to_safetensors_bytes({{"", expected.at(key)}}));
  }
}

/// Every cut and every changed byte gives tensors or a FileError.
void check_survives_damage(std::string const& bytes, std::size_t span, std::size_t step, auto const& load) {
  ScratchFolder const folder;
  std::size_t refused = 0;
  for (std::size_t at = 0; at < span; at += step) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(~changed[at]);
    CHECK_THROWS_AS(load(folder.file_of(bytes.substr(0, at))), FileError);
    try {
      (void)load(folder.file_of(changed));
    } catch (FileError const&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

std::string pickled_view(char offset, char size, char stride) {
  return "ctorch._utils\n_rebuild_tensor_v2\n((U\7storagectorch\nByteStorage\nU\0010U\3cpuK\4tQK"s + offset + 'K' +
         size + "\x85K" + stride + "\x85tR";
}

std::string pt_bytes(std::string const& pickle, std::string const& storage = "abcd") {
  return zip_bytes({{"a/data.pkl", "\x80\2" + pickle + '.'}, {"a/data/0", storage}});
}

std::string gguf_text(std::string const& letters) { return little_endian(letters.size(), 8) + letters; }
std::string gguf_bytes(std::uint64_t tensors, std::uint64_t keys, std::string const& rest, std::uint64_t version = 3) {
  return "GGUF" + little_endian(version, 4) + little_endian(tensors, 8) + little_endian(keys, 8) + rest +
         std::string(64, '\0');
}
std::string gguf_vector(std::uint64_t length, std::uint64_t type, std::uint64_t offset = 0) {
  return gguf_text("w") + little_endian(1, 4) + little_endian(length, 8) + little_endian(type, 4) +
         little_endian(offset, 8);
}

}  // namespace

TEST_CASE("load_pt reads both forms as PyTorch does", "[pt]") {
  TensorDict const expected = load_safetensors(written("pt.safetensors"));
  for (auto const& [file, lacking] : {std::pair{"zipped.pt", 0U}, {"older.pt", 9U}}) {
    TensorDict const loaded = load_pt(written(file));
    CHECK(loaded.size() + lacking == expected.size());
    check_same_tensors(loaded, expected);
    CHECK(loaded.at("views.1").strides() == Sizes{1, 6});
    loaded.at("views.3").as<f32>().fill_(-1);
    CHECK(loaded.at("views.0").as<f32>().item(2, 3) == -1);
    for (auto const& [key, cause] : {std::pair{"text", "'a note'"},
                                     {"arguments", "argparse.Namespace"},
                                     {"module", "state_dict"},
                                     {"array", "NumPy"},
                                     {"huge", "beyond int64"},
                                     {"sparse", "to_dense"},
                                     {"dtype", "torch.float32"}})
      CHECK_THAT(loaded.under("other.").skipped().at(key), Catch::Matchers::ContainsSubstring(cause));
  }
}

TEST_CASE("load_pt refuses a bad file with its path and the cause", "[pt]") {
  ScratchFolder const folder;
  CHECK(values_of(load_pt(folder.file_of(pt_bytes(pickled_view(1, 2, 2)))).at("")) == Values{'b', 'd'});
  CHECK(load_pt(folder.file_of(pt_bytes("}(K\1NU\0011K\7K\2](" + std::string(100'001, 'N') + "eu"))).keys() ==
        Names{"1"});
  std::string doubling = "]q\0"s;
  for (int level = 0; level < 40; ++level) doubling += "h\0\x86q\0"s;
  std::vector<std::pair<std::string, std::string>> const cases{
      {contents(written("module.pt")), "save its state_dict()"},
      {pt_bytes("cos\nsystem\nU\4true\x85R"), "'os.system', which only Python can run"},
      {pt_bytes(pickled_view(2, 2, 2)), "beyond its storage"},
      {pt_bytes(pickled_view(0, 2, 1), "abc"), "has 3 bytes, not 4"},
      {pt_bytes("]q\0h\0a"s), "nested over the limit of 64"},
      {pt_bytes(doubling), "over the limit"},
      {pt_bytes("}(K\1K\1U\0011K\1u"), "appears twice"},
      {pt_bytes("X\xff\xff\xff\x7f"), "truncated"},
      {pt_bytes("h\5"), "never stored"},
      {pt_bytes("R"), "stack is empty"},
      {zip_bytes({{"a/data.pkl", "N."}, {"a/constants.pkl", ")."}}), "TorchScript"},
      {zip_bytes({{"a/data.pkl", "N."}, {"a/byteorder", "big"}}), "big-endian"},
      {zip_bytes({{"a.npy", "x"}}), "no data.pkl"},
      {"\x80\4K\1.", "some other pickle"},
      {"version https://git-lfs", "Git LFS"}};
  for (auto const& bad : cases) check_refusal([&] { (void)load_pt(folder.file_of(bad.first)); }, bad.second);
}

TEST_CASE("load_gguf reads each kind of block as the gguf package does", "[gguf]") {
  TensorDict const expected = load_safetensors(written("gguf.safetensors"));
  for (bool const mapped : {false, true}) {
    TensorDict const widened = load_gguf(written("blocks.gguf"), {.mapped = mapped, .dequantize = true});
    CHECK(widened.size() == expected.size());
    check_same_tensors(widened, expected);
    CHECK(widened.skipped().contains("IQ2_XXS"));
    TensorDict const kept = load_gguf(written("blocks.gguf"), {.mapped = mapped});
    CHECK(equal(dequantize(Quantized<q8_0>{kept.at("Q8_0.q8_0").as<u8>()}), expected.at("Q8_0").as<f32>()));
    CHECK(equal(dequantize(Quantized<q4_0>{kept.at("Q4_0.q4_0").as<u8>()}), expected.at("Q4_0").as<f32>()));
  }
  CHECK(load_gguf_metadata(written("blocks.gguf")) == nlohmann::json::parse(R"({
      "general.architecture": "sample", "general.alignment": 32, "sample.negative": -2, "sample.huge": 18446744073709551615,
      "sample.real": 0.5, "sample.truth": true, "sample.words": ["é", ""], "sample.nested": [[1, 2], [3]]})"));
}

TEST_CASE("load_gguf refuses a bad file with its path and the cause", "[gguf]") {
  std::string nested = gguf_text("k") + little_endian(9, 4);
  for (int level = 0; level < 9; ++level) nested += little_endian(9, 4) + little_endian(1, 8);
  std::vector<std::pair<std::string, std::string>> const cases{
      {"<html>", "web page"},
      {gguf_bytes(0, 0, "", 1), "version 1"},
      {gguf_bytes(0, 0, "", 3U << 24), "big-endian"},
      {gguf_bytes(1ULL << 40, 0, ""), "over the limit"},
      {gguf_bytes(0, 1, little_endian(1ULL << 40, 8)), "truncated"},
      {gguf_bytes(0, 1, nested), "nested over the limit"},
      {gguf_bytes(0, 1, gguf_text("general.alignment") + little_endian(4, 8)), "general.alignment"},
      {gguf_bytes(1, 0, gguf_vector(1000, 0)), "truncated"},
      {gguf_bytes(1, 0, gguf_vector(1, 0, 1ULL << 62)), "truncated"},
      {gguf_bytes(1, 0, gguf_vector(1ULL << 62, 0)), "overflow"},
      {gguf_bytes(1, 0, gguf_vector(33, 8)), "not whole blocks"},
      {gguf_bytes(2, 0, gguf_vector(1, 0) + gguf_vector(1, 0)), "appears twice"}};
  ScratchFolder const folder;
  for (auto const& bad : cases) check_refusal([&] { (void)load_gguf(folder.file_of(bad.first)); }, bad.second);
}

TEST_CASE("a damaged file of either format is read or refused", "[pt][gguf]") {
  std::string const older = contents(written("older.pt"));
  check_survives_damage(older, older.size(), 23, [](Path const& path) { return load_pt(path); });
  check_survives_damage(contents(written("blocks.gguf")), 1200, 5, [](Path const& path) { return load_gguf(path); });
}
