// Whether two strided tensors have a byte in common, as two columns of one matrix have not.
#pragma once
#include <numeric>

#include "overlap.hpp"

namespace tenet::detail {

/// Going up from the first byte of one tensor and down from the last byte of the other, the two meet if some whole
/// numbers of their strides cover the distance. This searches for those, longest stride first.
class Intersection {
 public:
  /// Neither may be empty.
  TENET_NOINLINE Intersection(Layout const& a, Layout const& b) : slack_{itemsize(a.dtype) + itemsize(b.dtype) - 2} {
    distance_ = (b.data - a.data) + reach(b).second * itemsize(b.dtype) - 1 - reach(a).first * itemsize(a.dtype);
    for (Layout const* const side : {&a, &b})
      for (int64_t d = 0; d < side->rank(); ++d)
        add(std::abs(side->strides[d]) * itemsize(side->dtype), side->sizes[d] - 1);
    // A dim that leaves no gaps only makes the items wider.
    for (; !steps_.empty() && steps_.back().stride <= slack_ + 1; steps_.erase(steps_.ssize() - 1))
      slack_ += steps_.back().stride * steps_.back().most;
    steps_.push_back({});
    for (int64_t k = steps_.ssize() - 1; k-- > 0;) {
      steps_[k].span = steps_[k].stride * steps_[k].most + steps_[k + 1].span;
      steps_[k].grain = std::gcd(steps_[k].stride, steps_[k + 1].grain);
    }
  }

  /// Whether there is such a byte once the first tensor is moved on by `shift` bytes.
  [[nodiscard]] bool exists(int64_t shift = 0) const {
    int64_t tries = most_tries;
    return covers(0, distance_ - shift, tries);
  }

 private:
  /// Only `as_strided` can make the search this long. The answer is then yes.
  static constexpr int64_t most_tries = int64_t{1} << 22;

  struct Step {
    int64_t stride = 0, most = 0;
    int64_t span = 0, grain = 0;  // of this step and the shorter ones together
  };

  void add(int64_t stride, int64_t most) {
    if (stride == 0 || most == 0) return;
    int64_t at = 0;
    while (at < steps_.ssize() && steps_[at].stride > stride) ++at;
    if (at < steps_.ssize() && steps_[at].stride == stride) steps_[at].most += most;
    else steps_.insert(at, {stride, most});
  }

  bool covers(int64_t k, int64_t distance, int64_t& tries) const {
    Step const& step = steps_[k];
    if (distance < 0 || distance > step.span + slack_) return false;
    if (step.stride == 0) return true;
    if (distance % step.grain > slack_) return false;
    for (int64_t count = smaller(step.most, distance / step.stride);
         count >= 0 && distance - count * step.stride <= steps_[k + 1].span + slack_; --count)
      if (--tries < 0 || covers(k + 1, distance - count * step.stride, tries)) return true;
    return false;
  }

  SmallVector<Step, 8> steps_;
  int64_t slack_, distance_ = 0;
};

/// Whether they are vectors whose elements take turns in memory, as two columns of a matrix do.
TENET_INLINE bool are_interleaved(Layout const& a, Layout const& b) {
  if (a.rank() != 1 || b.rank() != 1 || a.dtype != b.dtype || a.strides[0] != b.strides[0]) return false;
  int64_t const size = itemsize(a.dtype), period = std::abs(a.strides[0]) * size;
  int64_t apart = std::abs(static_cast<int64_t>(address_of(a) - address_of(b)));
  if (apart >= period && period > 0) apart %= period;
  return apart >= size && apart <= period - size;
}

inline bool intersect(Layout const& a, Layout const& b) {
  return may_overlap(a, b) &&
         ((a.contiguous && b.contiguous) || (!are_interleaved(a, b) && Intersection{a, b}.exists()));
}

}  // namespace tenet::detail
