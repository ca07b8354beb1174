#include <tenet/csv.hpp>
#include <tenet/safetensors.hpp>

#include "archives.hpp"

using namespace tenet;
using namespace test;
using namespace std::string_literals;

namespace {

/// Each column's name, dtype and values, and the names of those that are skipped.
std::string table_in(std::string const& letters, LoadCsvOptions const& options = {}) {
  ScratchFolder const folder;
  TensorDict const table = load_csv(folder.file_of(letters), options);
  std::ostringstream told;
  for (auto const& [key, column] : table) {
    told << key << ':' << name(column.dtype())[0];
    for (double const value : values_of(column)) told << ' ' << value;
    told << "; ";
  }
  for (auto const& [key, cause] : table.skipped()) told << '-' << key << "; ";
  return told.str().substr(0, told.str().size() - 2);
}

template <ScalarType S = f64> Tensor<S> matrix_in(std::string const& letters, LoadCsvOptions const& options = {}) {
  ScratchFolder const folder;
  return load_csv<S>(folder.file_of(letters), options);
}

std::string repeated(std::string const& line, std::size_t times) {
  std::string lines;
  while (times-- > 0) lines += line;
  return lines;
}

std::string in_utf16(std::string const& ascii) {
  std::string wide = "\xFF\xFE";
  for (char const letter : ascii) wide += {letter, '\0'};
  return wide;
}

}  // namespace

TEST_CASE("a table gives the same matrix however it was saved", "[csv]") {
  for (std::string const& letters :
       std::vector<std::string>{"x,n\n1.5,3\n-2.25,4000\n",
                                "x,n\r\n1.5,3\r\n-2.25,4000",
                                "x,n\r1.5,3\r-2.25,4000\r",
                                "x,n\r\r\n1.5,3\r\r\n-2.25,4000\r\r\n",
                                "\xEF\xBB\xBFx;n\n1,5;3\n-2,25;4.000\n",
                                "sep=;\nx;n\n1,5;3\n\u22122,25;4\u00A0000\n",
                                "x,n\n\"1,5\",3\n\"-2,25\",4000\n",
                                "x,n\n1.5,3\n-2.25,\"4,000\"\n",
                                "x|n\n15e-1|+3\n-2.25|4000\n",
                                "x, n\n 1.5 , 3\n\n  \n-2.25, 4000\n\n",
                                "x,n,\n1.5,3,\n-2.25,4000,\n",
                                "x,n\n1.5,3,\n-2.25,4000,\n",
                                "Plot 4\nx,n\n1.5,3\n-2.25,4000\n",
                                "Trees, by plot, in May\n\nx,n\n1.5,3\n-2.25,4000\n",
                                "Trees,\n,\nx,n\n1.5,3\n,\n-2.25,4000\n,\n",
                                "Plot,4\n\nx,n\n1.5,3\n-2.25,4000\n",
                                "Trees, May\n\nx,n\n1.5,3\n-2.25,4000\n",
                                ",Trees,,\n,,,\n,x,,n\n,1.5,,3\n,-2.25,,4000\n",
                                ",x,n\n0,1.5,3\n1,-2.25,4000\n",
                                "\"\",\"x\",\"n\"\n\"1\",1.5,3\n\"2\",-2.25,4000\n",
                                "\"x\" \"n\"\n\"1\" 1.5 3\n\"2\" -2.25 4000\n",
                                "# made today\n# x n\n  1.50     3\n -2.25  4000\n# the end\n",
                                "# x,n\n1.5,3\n-2.25,4000\n",
                                in_utf16("x\tn\r\n1,5\t3\r\n-2,25\t4000\r\n")}) {
    CAPTURE(letters);
    CHECK(table_in(letters).starts_with("x:f 1.5 -2.25; n:i 3 4000"));
    CHECK(equal(matrix_in(letters), tensor<f64>({{1.5, 3}, {-2.25, 4000}})));
    CHECK(equal(matrix_in<f32>(letters, {.columns = {"n", "x"}}), tensor<f32>({{3, 1.5}, {4000, -2.25}})));
  }
}

TEST_CASE("names, dtypes and gaps are found from the cells", "[csv]") {
  for (auto const& [letters, expected] : std::vector<std::pair<std::string, std::string>>{
           {"1,5\n2,3\n", "0:i 1 2; 1:i 5 3"},
           {"1,,3\n4,5,6\n", "0:i 1 4; 1:f nan 5; 2:i 3 6"},
           {"1,,3\n4,,6\n", "0:i 1 4; 1:f nan nan; 2:i 3 6"},
           {"Readings\n1.5,2\n3,4\n", "0:f 1.5 3; 1:i 2 4"},
           {"oak,1\nelm,2\n", "1:i 1 2; -0"},
           {"Room 101,3\nRoom 102,4\n", "1:i 3 4; -0"},
           {"1,5;2,5\n3,5;4,5\n", "0:f 1.5 3.5; 1:f 2.5 4.5"},
           {"x;y\n1,234;2\n", "x:f 1.234; y:i 2"},
           {"x\ty\n1.234\t2\n", "x:f 1.234; y:i 2"},
           {"sizes,w\n\"1,2\",1.250\n", "w:f 1.25; -sizes"},
           {"x,y,\n1,2,\n3,4,note\n", "x:i 1 3; y:i 2 4; -Unnamed: 2"},
           {"Plot;4;\n;;\nname;x;n\noak;1;2\n", "x:i 1; n:i 2; -name"},
           {"Trees;;\nname;x;n\noak;1;2\n", "x:i 1; n:i 2; -name"},
           {"land,2021,2020\nPeru,1.5,2.5\n", "2021:f 1.5; 2020:f 2.5; -land"},
           {"oak,2000\nelm,1500\n", "1:i 2000 1500; -0"},
           {"0,0\n0.5,1.5\n", "0:f 0 0.5; 1:f 0 1.5"},
           {"\"# of rooms\",x\n1,2\n", "# of rooms:i 1; x:i 2"},
           {"id,x\n1,2\n# 2,3\n# the end\n", "x:i 2 3; -id"},
           {"\"x\"\n\"5\" 1.5\n\"7\" 2.5\n", "Unnamed: 0:i 5 7; x:f 1.5 2.5"},
           {"\"a\nb\",c\r1,2\r", "a\nb:i 1; c:i 2"},
           {"7\n", "0:i 7"},
           {"tree height\n1\n\"\"\n\n3\n", "tree height:f 1 nan 3"},
           {"x,y\n", "x:f; y:f"},
           {"x,y\nNA,#N/A\nnan,-inf\n2,1e999\n", "x:f nan nan 2; y:f nan -inf inf"},
           {"a,b,c\nTRUE,False,1\nfalse,,true\n", "a:b 1 0; b:f 0 nan; -c"},
           {"a,b\n18446744073709551615,9007199254740993\n1,\n", "a:u 1.84467e+19 1; -b"},
           {"x,x,,x\n1,2,3,4\n", "x:i 1; x.1:i 2; Unnamed: 2:i 3; x.2:i 4"},
           {"land,2019,2020\nPeru,5,6\nChad,7,8\n", "2019:i 5 7; 2020:i 6 8; -land"},
           {",0,1\n0,5,6\n1,7,8\n", "0:i 5 7; 1:i 6 8; -Unnamed: 0"},
           {",x\n4,5\n9,6\n", "Unnamed: 0:i 4 9; x:i 5 6"},
           {"gr\xF6\xDF"
            "e \x80,\"a\nb\"\n1,2\n",
            "größe €:i 1; a\nb:i 2"},
           {"#,part\n1,5\" nail\n2,\"a \"\"b\"\",\nc\"\n", "#:i 1 2; -part"},
           {"tag,n\n# 1,5\nb,6\n", "n:i 5 6; -tag"},
           {"tags,n\n1;2,3\n4;5,6\n", "n:i 3 6; -tags"},
           {"name,x\noak,\nelm,2\n", "x:f nan 2; -name"},
           {"x,y\n1,2\n?,4\n5,6\n", "y:i 2 4 6; -x"}}) {
    CAPTURE(letters);
    CHECK(table_in(letters) == expected);
  }
}

TEST_CASE("what is ambiguous or wrong is refused with its line, and an option settles it", "[csv]") {
  struct Case {
    std::string letters, cause;
    LoadCsvOptions options{};
    std::string settled{};
  };
  for (Case const& bad : std::vector<Case>{
           {"x\ty\n1,234\t2\n", "line 2 holds '1,234', whose comma", {.decimal = ','}, "x:f 1.234; y:i 2"},
           {"x;y\n1.5;1\n2;2,5\n",
            "line 2 holds '1.5' with a decimal point, but line 3",
            {.decimal = '.'},
            "x:f 1.5 2; -y"},
           {"x\n1,5\n2,25\n", "line 2: '1,5' may be one number or two", {.decimal = ','}, "x:f 1.5 2.25"},
           {"x;y\n1.234;2\n", "line 2 holds '1.234', whose point", {.decimal = ','}, "x:i 1234; y:i 2"},
           {"0,1\n5,\n6,1.5\n", "line 1: it may hold names or values", {.header = true}, "0:i 5 6; 1:f nan 1.5"},
           {"id,400,450,500\nA,.1,.2,.3\n",
            "line 1: it may hold",
            {.header = true},
            "400:f 0.1; 450:f 0.2; 500:f 0.3; -id"},
           {"day,205,101\n2020-01-01,3,4\n2020-01-02,500,6\n",
            "line 1: it may hold",
            {.header = true},
            "205:i 3 500; 101:i 4 6; -day"},
           {"group,0.25,0.5,0.75\nnorth,0.1,0.2,0.9\nsouth,0.3,0.7,0.8\n", "line 1: it may hold"},
           {",0.25,0.5,0.75\nnorth,0.1,0.2,0.9\nsouth,0.3,0.7,0.8\n", "line 1: it may hold"},
           {"400,5;401,5;class\n0,1;0,2;oak\n0,3;0,1;elm\n", "line 1: it may hold"},
           {"tree,7,9\noak,7.5,8.5\nelm,3.5,9.5\n", "line 1: it may hold"},
           {"Trees\nx\n1\n2\n", "the lines 1 and 2 both have words", {.skip_rows = 1}, "x:i 1 2"},
           {"name,x,\nBob,absent,ill\nCy,7,\nDi,8,\n", "the lines 1 and 2 both have words"},
           {"a,b\n\n-,-\n2,3\n3,4\n", "line 3 holds '-'"},
           {"a,b,\n1,2,\n,,\nc,d,e\n5,6,7\n8,9,10\n", "line 4 holds 'c'"},
           {"0,1\n0.5,1.5\n", "line 1: it may hold names or values", {.header = true}, "0:f 0.5; 1:f 1.5"},
           {"id,400\n1,2\n3,4\n", "line 1: it may hold names or values", {.header = false}, "1:i 400 2 4; -0"},
           {"Plot 4\n1 2 3\n4 5 6\n", "line 1", {.skip_rows = 1}, "0:i 1 4; 1:i 2 5; 2:i 3 6"},
           {"x,y\n1,2\n\n3,4\n5", "line 5 has 1 cell, but the table has 2"},
           {"x,y\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells"},
           {"x,y\na,1\n\"b,2\nc,3\n", "line 3: a quote is not closed"},
           {"x,y\n\"a\" b,1\n\"c\",2\n", "line 2: a quote is not closed"},
           {"x,y\n1,2\r3,4\n", "line 2: its lines end in different ways"},
           {"x,y\n1,2\n?,4\n5,6\n", "column 'x': line 3 holds '?', which is no number"},
           {"1,2\n3,4\n?,?\n5,6\n7,8\n", "line 3 holds '?'"},
           {"1,,3\n?,?,?\n4,5,6\n7,8,9\n", "line 2 holds '?'"},
           {"x,y\n1,2\n\nx,y\n3,4\n", "line 4 holds 'x'"},
           {",x\n4,5\n9,6\n", "its first column has no name"},
           {"", "it is empty"},
           {"\n,\n", "it has no rows"},
           {zip_bytes({{"xl/workbook.xml", "x"}}), "Excel"}}) {
    CAPTURE(bad.letters);
    check_refusal([&] { (void)matrix_in(bad.letters); }, bad.cause);
    if (!bad.settled.empty()) CHECK(table_in(bad.letters, bad.options) == bad.settled);
  }
  CHECK(table_in("a,,c\n1,,3\n4,5,6\n", {.header = true}) == "a:i 1 4; Unnamed: 1:f nan 5; c:i 3 6");
  CHECK(table_in("oak,1.5,3\nelm,2.5,3\nfir,20,9\n") == "1:f 1.5 2.5 20; 2:i 3 3 9; -0");
  CHECK(table_in("a,100,200\nb,1,2\na,2,3\n") == "1:i 100 1 2; 2:i 200 2 3; -0");
  CHECK(table_in("# a,b\n1,2\n", {.header = true}) == "a:i 1; b:i 2");
  CHECK(table_in("1,5\n2,25\n", {.decimal = ','}) == "0:f 1.5 2.25");
  CHECK(equal(matrix_in<u8>("1.0,255\n"), tensor<u8>({{1, 255}})));
  for (char const* const cell : {"256", "-1", "1.5", "NA"})
    check_refusal([&] { (void)matrix_in<u8>("x,y\n1,2\n3,"s + cell); },
                  "column 'y': line 3 holds '"s + cell + "', which is no uint8");
  check_refusal<IndexError>([] { (void)matrix_in("x,y\n1,2\n", {.columns = {"z"}}); }, "it has 'x', 'y'");
  check_refusal([] { (void)table_in("x,y\na,2\n", {.columns = {"x"}}); }, "line 2 holds 'a'");
  check_refusal<ValueError>([] { (void)matrix_in("1\n", {.decimal = ';'}); }, "decimal");
}

TEST_CASE("a late cell changes the whole column, in a table that threads share", "[csv]") {
  constexpr std::int64_t rows = 2500;
  std::string const padding(900, 'p');
  for (std::string const& note : {padding, '"' + padding + "\n\""}) {
    std::string letters = "note;n;x;gap;word;\n";
    for (std::int64_t row = 0; row < rows - 1; ++row)
      letters += note + ';' + std::to_string(row) + ";1;2;3;\n" + (row % 700 == 0 ? "\n" : "");
    ScratchFolder const folder;
    TensorDict const table = load_csv(folder.file_of(letters + "last;2499;0,5;;none;8\n"));
    CHECK(equal(table.at("n").as<i64>(), arange(rows)));
    CHECK(sum(table.at("x").as<f64>()).item() == rows - 0.5);
    CHECK(std::isnan(table.at("gap").as<f64>().item(-1)));
    CHECK(table.at("Unnamed: 5").as<f64>().item(-1) == 8);
    CHECK(table.skipped().at("word") ==
          "line " + std::to_string(std::ranges::count(letters, '\n') + 1) + " holds 'none', which is no number");
  }
  check_refusal([] { (void)matrix_in(repeated("1\t2\n", 3000) + "1,234\t2\n"); }, "line 3001 holds '1,234'");
}

TEST_CASE("a column of text gives codes in the table's own rows", "[csv]") {
  ScratchFolder const folder;
  Path const path = folder.file_of("Sales;\ncity;n\nOslo;1\n;\n;2\n\"S\xE3o; Paulo\";3\nBern;4\nNA;5\nOslo;6\n");
  auto const [codes, labels] = load_csv_categories(path, "city");
  CHECK(labels == Names{"Bern", "Oslo", "São; Paulo"});
  CHECK(codes.to_vector() == std::vector<std::int64_t>{1, -1, 2, 0, -1, 1});
  CHECK(load_csv(path).at("n").numel() == codes.numel());
  check_refusal<IndexError>([&] { (void)load_csv_categories(path, "town"); }, "it has 'city', 'n'");
  check_refusal([&] { (void)load_csv_categories(folder.file_of("a,b\nx,1\ny,2\nz\n"), "a"); }, "line 4 has 1 cell");
}

TEST_CASE("saved numbers read back to the same bits", "[csv]") {
  ScratchFolder const folder;
  Generator generator{3};
  auto const check = [&]<ScalarType S>(Tensor<S> const& x) {
    for (char const* const file : {"x.csv", "x.tsv"}) {
      save_csv(folder / file, x);
      CHECK(to_safetensors_bytes({{"", load_csv<S>(folder / file)}}) == to_safetensors_bytes({{"", x}}));
    }
  };
  check((randn<f64>({50, 3}, generator) * exp(randn<f64>({50, 3}, generator) * 200)).eval());
  check(tensor<f32>({{1e-45, -0.0, 16777216, 0.1}, {NAN, INFINITY, -INFINITY, 3.4e38}}).mT());
  check(tensor<f64>({{NAN}, {5e-324}, {1.234}}));
  check(tensor<f64>({{0, 1}, {0.5, 1.5}}));
  check(tensor<f64>({{0.1, 1e30}}).to<bf16>().eval());
  check(tensor<i64>({{2019, 2020}, {INT64_MIN, INT64_MAX}}));
  check(tensor<boolean>({{true}, {false}}));
  CHECK_THROWS_AS(save_csv(folder / "x.csv", zeros({1, 1, 1})), ShapeError);
  CHECK_THROWS_AS(save_csv(folder / "x.csv", zeros<c64>({1})), DtypeError);
  CHECK_THROWS_AS(save_csv(folder / "x.csv", zeros({0, 2})), ValueError);
  CHECK(contents(folder / "x.csv") == "True\nFalse\n");
}

TEST_CASE("saved names stay text, and read back as they were", "[csv]") {
  ScratchFolder const folder;
  TensorDict table;
  for (char const* const key : {"=1+1", "+a", "-b", "@c", "\td", "7", "NA", "", "'e", "# f", "a,\"b\"", "é"})
    table.insert_or_assign(key, tensor<f32>({2}));
  save_csv(folder / "made.csv", table);
  CHECK(contents(folder / "made.csv")
            .starts_with("\xEF\xBB\xBF\"'=1+1\",\"'+a\",\"'-b\",\"'@c\",\"'\td\",\"'7\",\"'NA\",\"'\",\"''e\","));
  CHECK(load_csv(folder / "made.csv").keys() == table.keys());
  CHECK(load_csv(folder / "made.csv").at("7").dtype() == f64);

  check_refusal<ShapeError>([&] { save_csv(folder / "made.csv", {{"a", zeros({1})}, {"b", zeros({2})}}); },
                            "one length");
  Path const with_text = folder.file_of("name,x\noak,1\n", "made.csv");
  check_refusal([&] { save_csv(with_text, load_csv(with_text)); }, "would be lost");
}
