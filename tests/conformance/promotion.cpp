// Checks the dtype tables of promotion.json.
#include <complex>
#include <fstream>
#include <iterator>
#include <map>

#include "corpus/json.hpp"
#include "groups.hpp"

namespace conformance {
namespace {

using tenet::parse_dtype;
using tenet::ScalarType;

std::string differs(std::string const& actual, std::string const& expected) {
  return actual == expected ? std::string{} : "got " + actual + ", expected " + expected;
}

std::string differs(ScalarType actual, Json const& expected) {
  // tenet has no complex32, and gives complex64 in its place.
  return differs(std::string{tenet::name(actual)}, expected.text() == "complex32" ? "complex64" : expected.text());
}

std::string differs(bool actual, Json const& expected) {
  return differs(actual ? "true" : "false", expected.flag() ? "true" : "false");
}

std::string check_property(ScalarType dtype, std::string const& property, Json const& expected) {
  if (property == "itemsize")
    return differs(std::to_string(tenet::itemsize(dtype)), std::to_string(expected.integer()));
  if (property == "is_signed") return differs(tenet::is_signed(dtype), expected);
  if (property == "is_floating_point") return differs(tenet::is_floating_point(dtype), expected);
  if (property == "is_complex") return differs(tenet::is_complex(dtype), expected);
  throw std::runtime_error{"unknown property " + property};
}

tenet::Scalar one_of_kind(std::string const& kind) {
  std::map<std::string, tenet::Scalar> const ones{
      {"bool", true}, {"int", 1}, {"float", 1.0}, {"complex", std::complex<double>{1}}};
  return ones.at(kind);
}

std::string check_entry(std::string const& table, ScalarType row, std::string const& column, Json const& expected,
                        tenet::Device device) {
  if (table == "dtypes") return check_property(row, column, expected);
  if (table == "promote_types") return differs(tenet::promote_types(row, parse_dtype(column)), expected);
  if (table == "can_cast") return differs(tenet::can_cast(row, parse_dtype(column)), expected);

  tenet::AnyTensor const list = tenet::ones({2}, tenet::Options{.dtype = row, .device = device});
  if (table == "result_type_scalar") return differs((list * one_of_kind(column)).dtype(), expected);
  if (table != "result_type_zero_dim") throw std::runtime_error{"unknown table " + table};
  tenet::AnyTensor const point =
      tenet::ones(tenet::Sizes{}, tenet::Options{.dtype = parse_dtype(column), .device = device});
  return differs((list * point).dtype(), expected);
}

}  // namespace

void run_promotion(std::filesystem::path const& file, tenet::Device device, Tally& tally) {
  std::ifstream in{file};
  if (!in) throw std::runtime_error{"cannot read " + file.string()};
  Json const tables = Json::parse({std::istreambuf_iterator<char>{in}, {}});
  for (std::string const& table : tables.keys()) {
    for (std::string const& row : tables[table].keys()) {
      Json const entries = tables[table][row];
      for (std::string const& column : entries.keys()) {
        std::string const id = (std::filesystem::path{"promotion"} / table / row / column).string();
        tally.check(id, [&] { return check_entry(table, parse_dtype(row), column, entries[column], device); });
      }
    }
  }
}

}  // namespace conformance
