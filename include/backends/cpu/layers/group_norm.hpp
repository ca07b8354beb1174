// A norm over groups of whole planes, each with a weight of its own, while the group is in cache.
#pragma once
#include "row_vectors.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// `measure` is as for `norm_gradients`.
template <ScalarType S, class Measure> class GroupWorker {
 public:
  using T = element_t<S>;

  GroupWorker(Measure const& measure, Groups const& job)
      : measure_{measure}, job_{job}, plane_{job.length}, group_{job.sharers * job.length} {}

  TENET_NOINLINE void normalise(int64_t group, T* out, T const* biases) const {
    RowVectors<S> const plane = plane_;
    T const* x = job_.input->template as<T>() + group * group_.length;
    auto const normal = measure_(group_.for_folds(x));
    out += group * group_.length;
    for (int64_t i = 0, channel = first_channel(group); i < job_.sharers; ++i, x += plane.length, out += plane.length) {
      V const weight = weight_of(channel + i), bias = biases != nullptr ? biases[channel + i] : 0;
      plane.each([&](auto place) TENET_INLINE_LAMBDA { place.store(out, normal(place.load(x)) * weight + bias); });
    }
  }

  /// `of_factors` has the weight's and the bias's for each plane.
  TENET_NOINLINE void differentiate(int64_t group, T const* grads, T* of_input, T* of_factors) const {
    RowVectors<S> const plane = plane_;
    int64_t const start = group * group_.length, channel = first_channel(group);
    T const* const inputs = job_.input->template as<T>();
    auto const normal = measure_(group_.for_folds(inputs + start));
    V shift = 0, lean = 0;
    for (int64_t i = 0, at = start; i < job_.sharers; ++i, at += plane.length) {
      V total = 0, along = 0;
      plane.each([&](auto place) TENET_INLINE_LAMBDA {
        V const pull = place.fresh(place.load(grads + at));
        total = total + pull;
        along = multiply_add(pull, place.fresh(normal(place.load(inputs + at))), along);
      });
      of_factors[2 * (group * job_.sharers + i)] = RowVectors<S>::total_of(along)[0];
      of_factors[2 * (group * job_.sharers + i) + 1] = RowVectors<S>::total_of(total)[0];
      shift = shift + total * weight_of(channel + i);
      lean = lean + along * weight_of(channel + i);
    }
    shift = RowVectors<S>::total_of(shift) / group_.length;
    lean = RowVectors<S>::total_of(lean) / group_.length;
    for (int64_t i = 0, at = start; of_input != nullptr && i < job_.sharers; ++i, at += plane.length) {
      V const weight = weight_of(channel + i), slope = normal.slope();
      plane.each([&](auto place) TENET_INLINE_LAMBDA {
        place.store(of_input + at,
                    (place.load(grads + at) * weight - normal(place.load(inputs + at)) * lean - shift) * slope);
      });
    }
  }

  /// Calls `f(group)` for each.
  template <class F> void each(F const& f) const {
    parallel_ranges(job_.input->numel / group_.length, job_.input->numel * 40, [&](int64_t first, int64_t last) {
      for (; first < last; ++first) f(first);
    });
  }

 private:
  using V = Full<S>;

  [[nodiscard]] int64_t first_channel(int64_t group) const { return group * job_.sharers % job_.input->sizes[1]; }
  [[nodiscard]] V weight_of(int64_t channel) const { return job_.weight ? job_.weight->template as<T>()[channel] : 1; }

  Measure measure_;
  Groups const& job_;
  RowVectors<S> plane_, group_;
};

template <ScalarType S, class Measure>
void normalise_groups(Measure const& measure, Groups const& job, Layout const& to, Handle const& bias) {
  using T = element_t<S>;
  GroupWorker<S, Measure> const worker{measure, job};
  worker.each([&](int64_t group) { worker.normalise(group, to.as<T>(), bias ? bias->as<T>() : nullptr); });
}

template <ScalarType S, class Measure>
void group_gradients(Measure const& measure, Groups const& job, Layout const& grad, Handle const& of_input,
                     Layout const& of_factors) {
  using T = element_t<S>;
  GroupWorker<S, Measure> const worker{measure, job};
  worker.each([&](int64_t group) {
    worker.differentiate(group, grad.as<T>(), of_input ? of_input->as<T>() : nullptr, of_factors.as<T>());
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
