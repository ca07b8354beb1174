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

std::string find_gradient_fault(Json const& test, Arguments const& arguments, Outputs const& outputs) {
  Json const given = test["grad_output"];
  std::vector<Json> const seeds = given.is_list() ? given.items() : std::vector{given};
  for (std::size_t i = 0; i < outputs.size(); ++i)
    if (!seeds.at(i).is_null())
      outputs[i].backward(read_tensor(seeds[i], outputs[i].device()).detach(),
                          {.retain_graph = i + 1 < outputs.size()});

  for (std::string const& name : test["grads"].keys()) {
    std::vector<RawTensor> grads;
    for (Value const& leaf : arguments.leaves(name)) grads.push_back(to_raw(leaf.grad()));
    std::string const fault =
        difference(grads, test["grads"][name], test["grad_rtol"].number(), test["grad_atol"].number());
    if (!fault.empty()) return ("the gradient of " + name).append(": ").append(fault);
  }
  return {};
}

std::string find_fault(Json const& test, tenet::Device device) {
  Op const& op = Op::named(test["op"].text());
  Arguments const arguments{test["args"], device,
                            test.has("grads") ? test["grads"].keys() : std::vector<std::string>{}};
  auto const refused = [&](std::exception const& error) {
    return test.has("error") ? std::string{} : std::string{"refused: "} + error.what();
  };

  Outputs outputs;
  try {
    outputs = op(arguments);
  } catch (tenet::DeviceError const&) {
    throw;  // A missing or broken device says nothing about the arguments.
  } catch (tenet::Error const& error) {
    return refused(error);
  } catch (Unspellable const& error) {
    return refused(error);
  }
  if (test.has("error")) return "not refused: " + test["error"].text();

  std::vector<RawTensor> raw;
  for (Value const& output : outputs) {
    if (output.device() != device) return "a result is on another device";
    raw.push_back(to_raw(output.detach()));
  }
  std::string const fault = difference(raw, test["expect"], test["rtol"].number(), test["atol"].number());
  return fault.empty() && test.has("grads") ? find_gradient_fault(test, arguments, outputs) : fault;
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
  int const skipped_before = tally.skipped;
  bool has_computed = false;
  for (int number = 1; std::getline(lines, line); ++number) {
    if (line.empty()) continue;
    tally.check(id_of(line, file.string() + ":" + std::to_string(number)), [&] {
      Json const test = Json::parse(line);
      std::string fault = find_fault(test, device);
      has_computed = has_computed || !test.has("error");
      return fault;
    });
  }
  if (tally.skipped > skipped_before && !has_computed)
    tally.check(file.string(), [] { return "the sample has no result of this op"; });
}

}  // namespace conformance
