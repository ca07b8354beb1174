// Runs cases and judges their outcomes.
#include <fstream>

#include "corpus/compare.hpp"
#include "groups.hpp"
#include "registry.hpp"

namespace conformance {
namespace {

RawTensor to_raw(tenet::AnyTensor const& tensor) {
  tenet::AnyTensor const host = tensor.to(tenet::Device{tenet::CPU}).contiguous();
  tenet::Sizes const sizes = host.sizes();
  auto const* const bytes = static_cast<char const*>(host.data());
  return {std::string{tenet::name(host.dtype())},
          {sizes.begin(), sizes.end()},
          {bytes, bytes + host.numel() * tenet::itemsize(host.dtype())}};
}

std::string find_fault(Json const& test, tenet::Device device) {
  Op const& op = Op::named(test["op"].text());
  if (test.has("grads")) throw std::runtime_error{"the runner does not compute gradients"};
  auto const refused = [&](std::exception const& error) {
    return test.has("error") ? std::string{} : std::string{"refused: "} + error.what();
  };

  Outputs outputs;
  try {
    outputs = op(Arguments{test["args"], device});
  } catch (tenet::DeviceError const&) {
    throw;  // A missing or broken device says nothing about the arguments.
  } catch (tenet::Error const& error) {
    return refused(error);
  } catch (Unspellable const& error) {
    return refused(error);
  }
  if (test.has("error")) return "not refused: " + test["error"].text();

  std::vector<RawTensor> raw;
  for (tenet::AnyTensor const& output : outputs) {
    if (output.device() != device) return "a result is on another device";
    raw.push_back(to_raw(output));
  }
  return difference(raw, test);
}

/// A line too malformed to have an id goes by its place.
std::string id_of(std::string const& line, std::string const& place) try {
  return Json::parse(line)["id"].text();
} catch (std::exception const&) {
  return place;
}

}  // namespace

void run_cases(std::filesystem::path const& file, tenet::Device device, Tally& tally) {
  std::ifstream lines{file};
  if (!lines) throw std::runtime_error{"cannot read " + file.string()};
  std::string line;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (line.empty()) continue;
    tally.check(id_of(line, file.string() + ":" + std::to_string(number)),
                [&] { return find_fault(Json::parse(line), device); });
  }
}

}  // namespace conformance
