#include <tenet/npz.hpp>
#include <tenet/sparse.hpp>

#include "archives.hpp"

using namespace tenet;
using namespace test;
using namespace std::string_literals;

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
