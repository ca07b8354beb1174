#include "arguments.hpp"

#include "tally.hpp"

#include <algorithm>
#include <complex>
#include <utility>

#include "corpus/raw_tensor.hpp"

namespace conformance {
namespace {

using tenet::AnyTensor;

tenet::ScalarType read_dtype(std::string const& name) try {
  return tenet::parse_dtype(name);
} catch (tenet::Error const& error) {
  throw std::runtime_error{error.what()};
}

AnyTensor read_plain(Json const& value, tenet::Device device) try {
  RawTensor const raw = RawTensor::read(value);
  auto const on_device = [&](std::string const& bytes, tenet::Sizes const& sizes) {
    AnyTensor host = tenet::empty(sizes, tenet::Options{.dtype = read_dtype(raw.dtype)});
    std::ranges::copy(bytes, static_cast<char*>(host.data()));
    return host.to(device);
  };
  if (!value.has("strides")) return on_device(raw.bytes, raw.shape);
  std::vector<std::int64_t> const strides = value["strides"].integers();
  std::string const storage = raw.laid_out(strides);
  return on_device(storage, {storage.size() / raw.itemsize()}).as_strided(raw.shape, strides);
} catch (tenet::Error const& error) {
  throw std::runtime_error{std::string{"an input cannot be built: "} + error.what()};
}

std::optional<std::int64_t> read_bound(Json const& value) {
  if (value.is_null()) return std::nullopt;
  return value.integer();
}

tenet::Index read_subscript(Json const& value, tenet::Device device) {
  if (value.is_null()) return tenet::newaxis;
  if (value.has("int")) return value["int"].integer();
  if (value.has("ellipsis")) return tenet::ellipsis;
  if (!value.has("slice")) return read_plain(value, device);
  std::vector<Json> const parts = value["slice"].items();
  if (read_bound(parts.at(2)).value_or(1) < 0) throw BeyondPyTorch{};
  return tenet::Slice{read_bound(parts.at(0)), read_bound(parts.at(1)), read_bound(parts.at(2)).value_or(1)};
}

}  // namespace

// Wrapping would copy an expanded tensor, so the plain one is wrapped first and expanded afterwards.
Value read_tensor(Json const& value, tenet::Device device) {
  AnyTensor distinct = read_plain(value, device);
  tenet::Sizes const sizes = distinct.sizes();
  for (std::int64_t d = 0; d < distinct.dim(); ++d)
    if (distinct.stride(d) == 0 && sizes[d] > 1) distinct = distinct.narrow(d, 0, 1);
  return Value{distinct}.expand(sizes);
}

Arguments::Arguments(Json values, tenet::Device device, std::vector<std::string> const& differentiated)
    : values_{std::move(values)}, device_{device} {
  for (std::string const& name : differentiated) {
    Json const value = values_[name];
    for (Json const& item : value.is_list() ? value.items() : std::vector{value})
      leaves_[name].push_back(Value{read_plain(item.has("values") ? item["values"] : item, device)}.requires_grad_());
  }
}

std::vector<Value> const& Arguments::leaves(std::string const& name) const { return leaves_.at(name); }

bool Arguments::given(char const* name) const { return !values_[name].is_null(); }
bool Arguments::is_tensor(char const* name) const { return values_[name].has("dtype"); }

Value Arguments::tensor(char const* name) const {
  return leaves_.contains(name) ? leaves(name).front() : read_tensor(values_[name], device_);
}
Value Arguments::input() const { return tensor("input"); }

bool Arguments::is_sparse(char const* name) const { return values_[name].has("indices"); }

SparseParts Arguments::sparse(char const* name) const {
  Json const value = values_[name];
  return {read_tensor(value["indices"], device_),
          leaves_.contains(name) ? leaves(name).front() : read_tensor(value["values"], device_),
          value["shape"].integers()};
}

std::vector<Value> Arguments::tensors(char const* name) const {
  if (leaves_.contains(name)) return leaves(name);
  std::vector<Value> result;
  for (Json const& item : values_[name].items()) result.push_back(read_tensor(item, device_));
  return result;
}

std::vector<tenet::Index> Arguments::subscripts(char const* name) const {
  std::vector<tenet::Index> result;
  for (Json const& item : values_[name].items()) result.push_back(read_subscript(item, device_));
  return result;
}

tenet::Scalar Arguments::scalar(char const* name) const {
  Json const value = values_[name];
  if (value.has("bool")) return value["bool"].flag();
  if (value.has("int")) return value["int"].integer();
  if (value.has("float")) return real(name);
  std::vector<Json> const parts = value["complex"].items();
  return std::complex<double>{parts.at(0).number(), parts.at(1).number()};
}

double Arguments::real(char const* name) const { return values_[name]["float"].number(); }

std::optional<double> Arguments::optional_real(char const* name) const {
  if (!given(name)) return std::nullopt;
  return real(name);
}

std::int64_t Arguments::integer(char const* name) const { return values_[name].integer(); }

tenet::Sizes Arguments::sizes(char const* name) const {
  return values_[name].is_list() ? tenet::Sizes(values_[name].integers()) : tenet::Sizes{integer(name)};
}

bool Arguments::flag(char const* name) const { return values_[name].flag(); }
std::string Arguments::text(char const* name) const { return values_[name].text(); }
tenet::ScalarType Arguments::dtype() const { return read_dtype(text("dtype")); }

tenet::Options Arguments::options() const {
  tenet::Options result{.device = device_};
  if (given("dtype")) result.dtype = dtype();
  return result;
}

tenet::LossReduction Arguments::reduction() const {
  std::string const word = text("reduction");
  if (word == "none") return tenet::LossReduction::none;
  if (word == "mean") return tenet::LossReduction::mean;
  if (word == "sum") return tenet::LossReduction::sum;
  throw Unspellable{"a loss has no reduction " + word};
}

}  // namespace conformance
