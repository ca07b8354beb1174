#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_exception.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <tenet/any.hpp>
#include <tenet/npy.hpp>

#include "support/scratch.hpp"

using namespace tenet;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::MessageMatches;
using test::contents;
using test::FileSizeLimit;
using test::npy_bytes;
using test::npy_dict;
using test::ScratchFolder;
namespace fs = std::filesystem;

TEST_CASE("load_npy reads formats 1.0, 2.0 and 3.0", "[npy]") {
  ScratchFolder const folder;
  for (char const major : {'\1', '\2', '\3'}) {
    auto const path = folder.file_of(npy_bytes(npy_dict("<i2", "(2,)"), "\x01\x02\xff\xff", major));
    CHECK(load_npy<i16>(path).to_vector() == std::vector<std::int16_t>{513, -1});
  }
}

TEST_CASE("load_npy reads Fortran order", "[npy]") {
  ScratchFolder const folder;
  auto const loaded = load_npy<u8>(folder.file_of(npy_bytes(npy_dict("|u1", "(2, 3)", "True"), "\1\4\2\5\3\6")));
  CHECK(loaded.sizes() == Sizes{2, 3});
  CHECK(loaded.to_vector() == std::vector<std::uint8_t>{1, 2, 3, 4, 5, 6});
}

TEST_CASE("load_npy swaps big-endian elements, and each part of a complex one", "[npy]") {
  ScratchFolder const folder;
  CHECK(load_npy<i16>(folder.file_of(npy_bytes(npy_dict(">i2", "(1,)"), "\1\2"))).item() == 258);
  auto const path = folder.file_of(npy_bytes(npy_dict(">c8", "(1,)"), "\x3f\x80\0\0\xc0\0\0\0"s));
  CHECK(load_npy<c64>(path).item() == std::complex<float>{1, -2});
}

TEST_CASE("load_npy reads 0-d and empty arrays", "[npy]") {
  ScratchFolder const folder;
  auto const scalar = load_npy<u8>(folder.file_of(npy_bytes(npy_dict("|u1", "()"), "\7")));
  CHECK(scalar.dim() == 0);
  CHECK(scalar.item() == 7);
  CHECK(load_npy<f32>(folder.file_of(npy_bytes(npy_dict("<f4", "(0, 3)", "True")))).sizes() == Sizes{0, 3});
}

TEST_CASE("load_npy reads the headers of Python 2 and of other writers", "[npy]") {
  ScratchFolder const folder;
  for (char const* dict : {"{u'descr': u'|u1', u'fortran_order': False, u'shape': (1L, 2L), }  \n",
                           R"({"shape":(1,2,),"fortran_order":False,"descr":"u1"})"})
    CHECK(load_npy<u8>(folder.file_of(npy_bytes(dict, "\1\2"))).sizes() == Sizes{1, 2});
}

TEST_CASE("load_npy takes any nonzero byte as true", "[npy]") {
  ScratchFolder const folder;
  save_npy(folder / "out.npy", load_npy<boolean>(folder.file_of(npy_bytes(npy_dict("|b1", "(3,)"), "\0\2\xff"s))));
  CHECK(contents(folder / "out.npy").ends_with("\0\1\1"s));
}

TEST_CASE("load_npy names the path and both dtypes when they differ", "[npy]") {
  ScratchFolder const folder;
  auto const path = folder.file_of(npy_bytes(npy_dict("<i2", "(0,)")));
  CHECK(load_npy(path).dtype() == i16);
  CHECK_THROWS_MATCHES(load_npy<f32>(path), DtypeError,
                       MessageMatches(ContainsSubstring("made.npy") && ContainsSubstring("int16, not float32")));
}

TEST_CASE("load_npy refuses a bad file with its path and the cause", "[npy]") {
  std::string rank_65 = "(";
  for (int d = 0; d < 65; ++d) rank_65 += "1,";
  std::vector<std::pair<std::string, std::string>> const cases{
      {"", "empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\3\4", "zip archive"},
      {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
      {npy_bytes(npy_dict("<f4", "(0,)"), "", 4), "format 4.0"},
      {"\x93NUMPY\2\0\xff\xff\xff\xff"s, "over the limit"},
      {npy_bytes(npy_dict("|O", "(1,)")), "object array"},
      {npy_bytes(npy_dict("<U3", "(1,)")), "string dtype"},
      {npy_bytes(npy_dict("<M8[ns]", "(1,)")), "date or time"},
      {npy_bytes(npy_dict("|V2", "(1,)")), "bfloat16"},
      {npy_bytes(npy_dict("<f16", "(1,)")), "'f16'"},
      {npy_bytes("{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,)}"), "structured dtype"},
      {npy_bytes("{'descr': '<f4', 'shape': (0,)}"), "malformed"},
      {npy_bytes("{'descr': '<f4"), "malformed"},
      {npy_bytes(npy_dict("<f4", "(0,)", "0")), "malformed"},
      {npy_bytes(npy_dict("<f4", "(0,)") + "x"), "malformed"},
      {npy_bytes(npy_dict("<f4", "(-1,)")), "malformed"},
      {npy_bytes(npy_dict("<f4", "(99999999999999999999,)")), "malformed"},
      {npy_bytes(npy_dict("<f4", rank_65 + ")")), "rank"},
      {npy_bytes(npy_dict("<f4", "(4294967296, 4294967296)")), "overflow"},
      {npy_bytes(npy_dict("<f4", "(1000000000000000,)"), "abcd"), "truncated"}};

  ScratchFolder const folder;
  for (auto const& [bytes, cause] : cases)
    CHECK_THROWS_MATCHES(load_npy(folder.file_of(bytes)), FileError,
                         MessageMatches(ContainsSubstring("made.npy") && ContainsSubstring(cause)));
  CHECK_THROWS_MATCHES(load_npy(folder / "absent.npy"), FileError, MessageMatches(ContainsSubstring("absent.npy")));
  CHECK_THROWS_MATCHES(load_npy(folder / "."), FileError, MessageMatches(ContainsSubstring("folder")));
}

TEST_CASE("load_npy refuses a file cut off at any byte", "[npy]") {
  ScratchFolder const folder;
  std::string const whole = npy_bytes(npy_dict("<i2", "(2,)"), "abcd");
  for (std::size_t length = 0; length < whole.size(); ++length)
    CHECK_THROWS_AS(load_npy(folder.file_of(whole.substr(0, length))), FileError);
}

TEST_CASE("load_npy joins the pieces of a large file in order", "[npy]") {
  ScratchFolder const folder;
  Tensor<i32> const values = arange<i32>(2'500'001);
  save_npy(folder / "large.npy", values);
  CHECK(load_npy<i32>(folder / "large.npy").to_vector() == values.to_vector());
}

TEST_CASE("save_npy writes the bytes that NumPy does", "[npy]") {
  ScratchFolder const folder;
  save_npy(folder / "out.npy", tensor<i16>({1, -2}));
  std::string dict = npy_dict("<i2", "(2,)");
  dict.resize(117, ' ');
  CHECK(contents(folder / "out.npy") == npy_bytes(dict + '\n', "\1\0\xfe\xff"s));
}

TEST_CASE("every dtype of NumPy's survives a round trip", "[npy]") {
  ScratchFolder const folder;
  AnyTensor const values = tensor({{0, 1, 1}, {1, 0, 1}});
  for (ScalarType const dtype : {boolean, u8, u16, u32, u64, i8, i16, i32, i64, f16, f32, f64, c64, c128}) {
    save_npy(folder / "données.npy", values.to(dtype));
    AnyTensor const loaded = load_npy(folder / "données.npy");
    CHECK(loaded.dtype() == dtype);
    CHECK(loaded.sizes() == Sizes{2, 3});
    CHECK(loaded.to<i64>().to_vector() == std::vector<std::int64_t>{0, 1, 1, 1, 0, 1});
  }
  CHECK_THROWS_AS(save_npy(folder / "out.npy", values.to(bf16)), DtypeError);
}

TEST_CASE("save_npy writes the values of a view or an expression", "[npy]") {
  ScratchFolder const folder;
  auto const reloaded = [&](auto const& x) {
    save_npy(folder / "out.npy", x);
    return load_npy<f32>(folder / "out.npy");
  };
  Tensor<f32> const matrix = tensor<f32>({{1, 2}, {3, 4}});
  CHECK(reloaded(matrix.transpose(0, 1)).to_vector() == std::vector<float>{1, 3, 2, 4});
  CHECK(reloaded(matrix[1].expand({2, 2})).to_vector() == std::vector<float>{3, 4, 3, 4});
  CHECK(reloaded(matrix * 2).to_vector() == std::vector<float>{2, 4, 6, 8});
  CHECK(reloaded(matrix[1][0]).dim() == 0);
  CHECK(reloaded(zeros({3, 0})).sizes() == Sizes{3, 0});
  CHECK(reloaded(ones(Sizes(64, 1))).dim() == 64);
}

TEST_CASE("a failed save leaves the old file whole and no other", "[npy]") {
  ScratchFolder const folder;
  auto const path = folder.file_of("old");
  CHECK_THROWS_MATCHES(
      [&] {
        FileSizeLimit const full_disk{1000};
        save_npy(path, zeros({10000}));
      }(),
      FileError, MessageMatches(ContainsSubstring("made.npy")));
  CHECK_THROWS_AS(save_npy(folder / "absent/out.npy", zeros({1})), FileError);
  CHECK_THROWS_AS(save_npy(folder / ".", zeros({1})), FileError);
  CHECK(contents(path) == "old");
  CHECK(folder.entry_count() == 1);
}

TEST_CASE("save_npy keeps a symbolic link and the file's permissions", "[npy]") {
  ScratchFolder const folder;
  auto const path = folder.file_of("old");
  auto const owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, owner_only);
  fs::create_symlink(path.filename(), folder / "link.npy");
  save_npy(folder / "link.npy", ones({1}));
  CHECK(fs::is_symlink(folder / "link.npy"));
  CHECK(fs::status(path).permissions() == owner_only);
  CHECK(load_npy<f32>(path).item() == 1);
}
