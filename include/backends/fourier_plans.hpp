// The cache of pocketfft's and cuFFT's plans.
#pragma once
#include <algorithm>
#include <list>
#include <memory>

#include "../dsl/expr/kernels.hpp"
#include "../dsl/support/locks.hpp"

namespace tenet::detail::process {

/// The plans that were used last.
class FourierPlans {
 public:
  static constexpr std::size_t most_plans = 32;
  static constexpr int64_t most_points = int64_t{1} << 24;

  struct Key {
    int length, sign, bytes_in, bytes_out;
    bool is_real_in;
    Device device = CPU;
    int64_t rows = 1;
    bool operator==(Key const&) const = default;
  };

  /// A plan outlives its place in the cache for as long as it is in use.
  template <class Make> static std::shared_ptr<void> get(Key const& key, Make const& make, void (*destroy)(void*)) {
    Entries dropped;  // destroyed after the lock is given back
    std::lock_guard const lock{locks.libraries};
    Entries& all = entries();
    auto const found = std::ranges::find(all, key, &Entry::key);
    if (found != all.end()) {
      all.splice(all.begin(), all, found);
      return found->plan;
    }
    void* const made = make();
    all.push_front({key, {made, destroy}});
    int64_t points = 0;
    for (Entry const& each : all) points += each.key.length;
    for (; all.size() > most_plans || (all.size() > 1 && points > most_points);
         dropped.splice(dropped.end(), all, --all.end()))
      points -= all.back().key.length;
    return all.front().plan;
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<void> plan;
  };
  using Entries = std::list<Entry>;

  // Never destroyed, since a static object's destructor may still transform.
  TENET_PROCESS_WIDE static Entries& entries() {
    static auto* const all = new Entries;
    return *all;
  }
};

}  // namespace tenet::detail::process
