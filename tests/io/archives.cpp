// What holds for every format that has many tensors.
#include <sys/wait.h>

#include <catch2/generators/catch_generators.hpp>
#include <tenet/npz.hpp>
#include <tenet/safetensors.hpp>
#include <thread>

#include "archives.hpp"

using namespace tenet;
using namespace test;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;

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
      Format{[](Path const& path) { return load_safetensors(path); },
             [](Path const& path, TensorDict const& dict) { save_safetensors(path, dict); }, c128});
}

}  // namespace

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
  TensorDict nested;
  nested.insert_under("old.", loaded);
  check_refusal([&] { save_npz(path, nested); }, "would be lost");
  CHECK(nested.under("old.").skipped() == loaded.skipped());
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
