// A step along a line that meets the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, 3.5), with
// the safeguards that give PyTorch's trials.
#pragma once
#include <algorithm>
#include <cmath>
#include <functional>

#include "../../storage/handle.hpp"

namespace tenet::detail {

/// The loss at so long a step, and its slope along the line.
struct Trial {
  double step, loss, slope;
  Handle gradient;
};

/// Where the cubic through two trials is least, within bounds.
inline double cubic_minimum(Trial const& a, Trial const& b, double low, double high) {
  auto const& [left, right] = a.step <= b.step ? std::tie(a, b) : std::tie(b, a);
  double const bend = a.slope + b.slope - 3 * (a.loss - b.loss) / (a.step - b.step),
               root = std::sqrt(bend * bend - a.slope * b.slope),
               least = right.step -
                       (right.step - left.step) * ((right.slope + root - bend) / (right.slope - left.slope + 2 * root));
  return std::isnan(least) ? (low + high) / 2 : std::clamp(least, low, high);
}

class WolfeSearch {
 public:
  Trial start;
  std::function<Trial(double step)> attempt;
  int64_t retries;  // after the first attempt
  double finest;    // the least difference of steps that is worth one

  /// Lengthens the step until it has passed a good one.
  Trial from(double step) {
    Trial behind = start, ahead = attempt(step);
    for (int64_t round = 0; retries > 0; ++round, --retries) {
      if (!falls_enough(ahead) || (round > 1 && ahead.loss >= behind.loss)) return between(behind, ahead);
      if (is_flat(ahead)) return ahead;
      if (ahead.slope >= 0) return between(behind, ahead);
      double const further =
          cubic_minimum(behind, ahead, ahead.step + 0.01 * (ahead.step - behind.step), 10 * ahead.step);
      behind = std::exchange(ahead, attempt(further));
    }
    return ahead.loss < start.loss ? ahead : start;
  }

 private:
  // A loss that is NaN does not.
  [[nodiscard]] bool falls_enough(Trial const& at) const {
    return at.loss <= start.loss + 1e-4 * at.step * start.slope;
  }
  [[nodiscard]] bool is_flat(Trial const& at) const { return std::abs(at.slope) <= -0.9 * start.slope; }

  /// Narrows an interval that holds a good step.
  Trial between(Trial better, Trial worse) {
    if (worse.loss < better.loss) std::swap(better, worse);
    for (bool was_near_end = false; retries > 0 && std::abs(better.step - worse.step) >= finest; --retries) {
      double const low = std::min(better.step, worse.step), high = std::max(better.step, worse.step),
                   margin = 0.1 * (high - low);
      double step = cubic_minimum(better, worse, low, high);
      // One trial may lie near an end, but not two running, and none on it.
      bool const is_near_end = std::min(high - step, step - low) < margin,
                 is_moved = is_near_end && (was_near_end || step >= high || step <= low);
      if (is_moved) step = high - step < step - low ? high - margin : low + margin;
      was_near_end = is_near_end && !is_moved;

      Trial inner = attempt(step);
      if (!falls_enough(inner) || inner.loss >= better.loss) {
        worse = std::move(inner);
        if (worse.loss < better.loss) std::swap(better, worse);
      } else if (is_flat(inner)) {
        return inner;
      } else {
        if (inner.slope * (worse.step - better.step) >= 0) worse = better;
        better = std::move(inner);
      }
    }
    return better;
  }
};

}  // namespace tenet::detail
