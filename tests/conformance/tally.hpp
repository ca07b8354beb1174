// The count of a run's cases.
#pragma once
#include <exception>
#include <iostream>
#include <string>
#include <tenet/any.hpp>

namespace conformance {

/// A case that PyTorch refuses only for want of a feature that tenet has.
struct BeyondPyTorch {};

struct Tally {
  int passed = 0, failed = 0, skipped = 0;

  /// `find_fault` returns what is wrong, or nothing. If it throws, the case could not be run, and has failed.
  template <class F> void check(std::string const& id, F find_fault) {
    std::string fault;
    try {
      fault = find_fault();
    } catch (std::exception const& error) {
      fault = std::string{"cannot run: "} + error.what();
    } catch (BeyondPyTorch) {
      ++skipped;
      return;
#ifdef TENET_SAMPLED_DTYPES
    } catch (tenet::detail::NotSampled) {
      ++skipped;
      return;
#endif
    }
    ++(fault.empty() ? passed : failed);
    if (!fault.empty()) std::cout << "FAIL " << id << ": " << fault << '\n' << std::flush;
  }
};

}  // namespace conformance
