// Runs a corpus of tensor operations, with the results that they must give, through tenet's public interface.
#include <set>
#include <span>
#include <string>
#include <vector>

#include "groups.hpp"

namespace conformance {
namespace {

namespace fs = std::filesystem;

constexpr char const* usage =
    "usage: tenet_conformance [--device cpu|cuda] DIR [GROUP...]\n"
    "A GROUP is a folder of DIR, one op in it as folder/op, or `promotion`. The default is every folder.";

/// The .jsonl files of a group, in order. An empty group is an error, so that a misspelt name cannot pass.
std::set<fs::path> files_of(fs::path const& group) {
  if (fs::path const one_op = fs::path{group} += ".jsonl"; fs::is_regular_file(one_op)) return {one_op};
  std::set<fs::path> files;
  for (fs::directory_entry const& entry : fs::recursive_directory_iterator{group})
    if (entry.path().extension() == ".jsonl") files.insert(entry.path());
  if (files.empty()) throw std::runtime_error{"there are no cases in " + group.string()};
  return files;
}

int run(std::span<std::string const> words) {
  tenet::Device device{tenet::CPU};
  if (words.size() >= 2 && words[0] == "--device") {
    if (words[1] != "cpu" && words[1] != "cuda") throw std::runtime_error{usage};
    device = words[1] == "cuda" ? tenet::CUDA : tenet::CPU;
    words = words.subspan(2);
  }
  if (words.empty() || words[0].starts_with("-")) throw std::runtime_error{usage};
  // A device that is missing throws here, once, and not in every case.
  (void)tenet::empty({1}, tenet::Options{.device = device});

  fs::path const corpus = words[0];
  Tally tally;
  auto const run_folder = [&](fs::path const& folder) {
    for (fs::path const& file : files_of(folder)) run_cases(file, device, tally);
  };
  if (words.size() == 1) run_folder(corpus);
  for (std::string const& group : words.subspan(1)) {
    if (group == "promotion") run_promotion(corpus / "promotion.json", device, tally);
    else run_folder(corpus / group);
  }
  // Only a sample skips any: otherwise a case that cannot be run has failed.
  std::cout << tally.passed << " passed, " << tally.failed << " failed, " << tally.skipped << " skipped\n";
  return tally.failed == 0 && tally.passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace conformance

int main(int argc, char** argv) try {
  return conformance::run(std::vector<std::string>(argv + 1, argv + argc));
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
