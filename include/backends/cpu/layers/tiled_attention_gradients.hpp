// The gradients of attention. The weights of a block of queries are worked out again, for the keys that it can see.
#pragma once
#include "tiled_attention.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

template <ScalarType S> class AttentionGradientWorker {
 public:
  /// Under a causal mask, short blocks follow the diagonal more closely.
  static int64_t block_of(Attention const& job) { return job.causal && rows_of(*job.key) <= 256 ? 48 : 96; }
  static int64_t rows_of(Layout const& x) { return x.sizes[x.rank() - 2]; }

  AttentionGradientWorker(Attention const& job, Layout const& grad, AttentionGradients const& to)
      : job_{job},
        grad_{grad},
        to_{to},
        queries_{rows_of(grad)},
        keys_{rows_of(*job.key)},
        features_{job.key->sizes.back()},
        outputs_{grad.sizes.back()},
        block_{smaller(block_of(job), queries_)},
        pitch_{(ceil_div(keys_, V::lanes) | 1) * V::lanes},
        gemm_{larger(larger(features_, outputs_), larger(keys_, block_)), larger(pitch_, features_)},
        held_{(2 * block_ + features_ + outputs_) * pitch_} {}

  /// Takes every `parts`-th block of a head's queries.
  void run(int64_t head, int64_t part, int64_t parts) const {
    // The sums over the queries are kept transposed, which makes the weights the right operand.
    Matrix<T> const weights{held_.data(), pitch_, 1}, pulls = weights.from(block_, 0), of_keys = pulls.from(block_, 0),
                                                      of_values = of_keys.from(features_, 0);
    auto const of_head = [head](Layout const& x) { return factor<S>(matrix_at<T>(x, head)); };
    Factor<S> const keys = of_head(*job_.key), values = of_head(*job_.value);
    std::memset(of_keys.start, 0, to_size((features_ + outputs_) * pitch_) * sizeof(T));
    for (int64_t first = part * block_; first < queries_; first += parts * block_) {
      int64_t const rows = smaller(block_, queries_ - first),
                    seen = job_.causal ? clamped(first + rows + job_.causal_offset, 1, keys_) : keys_,
                    width = round_up(seen, V::lanes);
      Factor<S> const queries = of_head(*job_.query).from(first, 0), grads = of_head(grad_).from(first, 0);
      if (features_ == 0) std::memset(weights.start, 0, to_size(rows * pitch_) * sizeof(T));
      for (int64_t row = 0; row < rows; ++row) V{0}.store(pulls.from(row, width - V::lanes).start);
      gemm_(weights, queries, keys.transposed(), rows, features_, seen, {});
      gemm_(pulls, grads, values.transposed(), rows, outputs_, seen, {});
      for (int64_t row = 0; row < rows; ++row)
        differentiate(weights.from(row, 0).start, pulls.from(row, 0).start, head, first + row, seen);
      gemm_(matrix_at<T>(*to_.query, head).from(first, 0), factor<S>(pulls), keys, rows, seen, features_, {});
      gemm_(of_keys, queries.transposed(), factor<S>(pulls), features_, rows, width, {.adds = true});
      gemm_(of_values, grads.transposed(), factor<S>(weights), outputs_, rows, width, {.adds = true});
    }
    int64_t const place = part * (grad_.numel / (queries_ * outputs_)) + head;
    factor<S>(of_keys.transposed()).copy_to(matrix_at<T>(*to_.key, place), keys_, features_);
    factor<S>(of_values.transposed()).copy_to(matrix_at<T>(*to_.value, place), keys_, outputs_);
  }

 private:
  using T = element_t<S>;
  using V = Full<S>;

  /// Turns one query's scores into weights, and the gradients of those into the gradients of the scores.
  void differentiate(T* weights, T* pulls, int64_t head, int64_t query, int64_t count) const {
    typename ScoreLine<S>::State state;
    ScoreLine<S>::scale_and_mask(job_, weights, head, query, 0, count);
    ScoreLine<S>::exponentiate(weights, count, state);
    V const share = state.total == 0 ? 0 : 1 / state.total;
    auto const mean_beyond = [&](V known) {
      V total = 0;
      for (int64_t i = 0; i < count; i += V::lanes)
        total = multiply_add(V::load(weights + i), V::load(pulls + i) - known, total);
      return across_lanes(Partial<SumFold, S, V::lanes>{total, {}}).value * share;
    };
    // Where one weight is nearly 1, its gradient is what the rounding of the mean hides.
    V const rough = mean_beyond(0), slip = mean_beyond(rough), scale = to_.mask ? 1 : job_.scale;
    for (int64_t i = 0; i < count; i += V::lanes) {
      V const weight = V::load(weights + i) * share;
      weight.store(weights + i);
      (weight * (V::load(pulls + i) - rough - slip) * scale).store(pulls + i);
    }
    if (!to_.mask) return;
    std::memcpy(matrix_at<T>(*to_.mask, head).from(query, 0).start, pulls, to_size(count) * sizeof(T));
    for (int64_t i = 0; i < count; i += V::lanes) (V::load(pulls + i) * job_.scale).store(pulls + i);
  }

  Attention const& job_;
  Layout const& grad_;
  AttentionGradients const& to_;
  int64_t queries_, keys_, features_, outputs_, block_;
  int64_t pitch_;  // an odd number of vectors, so that rows fall into different sets of the cache
  Gemm<S> gemm_;
  Scratch<T> held_;
};

/// With few heads, the queries are cut into parts; the gradients of the keys and values have a first dim for those.
template <ScalarType S> AttentionGradients attention_gradients(Attention const& job, Layout const& grad, bool of_mask) {
  using Worker = AttentionGradientWorker<S>;
  int64_t const queries = Worker::rows_of(grad), keys = Worker::rows_of(*job.key),
                heads = product(grad.sizes, 0, grad.rank() - 2),
                parts = clamped(8 / heads, 1, ceil_div(queries, 2 * Worker::block_of(job)));
  AttentionGradients to{allocate_on_host(S, job.query->sizes), allocate_on_host(S, joined({parts}, job.key->sizes)),
                        allocate_on_host(S, joined({parts}, job.value->sizes)),
                        of_mask ? allocate_on_host(S, job.mask->sizes) : Handle{}};
  if (of_mask) std::memset(to.mask->data, 0, to_size(to.mask->numel * itemsize(S)));
  int64_t const work = 2 * heads * (queries + 8) * keys * (job.key->sizes.back() + grad.sizes.back() + 32);
  parallel_ranges(heads * parts, work, [&](int64_t first, int64_t last) {
    Worker const worker{job, grad, to};
    for (; first < last; ++first) worker.run(first / parts, first % parts, parts);
  });
  return to;
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
