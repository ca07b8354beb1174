// Attention in blocks, with a running softmax, so that the scores of a block never leave the cache.
#pragma once
#include "../../../dsl/expr/kernels.hpp"
#include "../products/gemm.hpp"
#include "../products/streamed.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// The steps from one query's scores for some keys to its weights.
template <ScalarType S> struct ScoreLine {
  using T = element_t<S>;
  using V = Full<S>;
  struct State {
    T top = -lane::infinity<T>, total = 0;
  };

  /// Also fills the line's last vector up with scores that count for nothing.
  static void scale_and_mask(Attention const& job, T* line, int64_t head, int64_t query, int64_t key, int64_t count) {
    int64_t const visible = job.causal ? clamped(query + job.causal_offset + 1 - key, 0, count) : count;
    V const scale = job.scale, hidden = -lane::infinity<T>;
    auto const each = [&](auto const& masked) TENET_INLINE_LAMBDA {
      int64_t i = 0;
      for (; i + V::lanes <= visible; i += V::lanes) masked(V::load(line + i) * scale, i, V::lanes).store(line + i);
      for (; i < count; i += V::lanes) {
        int64_t const left = larger(visible - i, 0);
        blend(first_lanes<V::lanes>(left), masked(V::load(line + i) * scale, i, left), hidden).store(line + i);
      }
    };
    if (!job.mask) {
      each([](V scores, int64_t /*at*/, int64_t /*lanes*/) { return scores; });
    } else if (job.mask->dtype == boolean) {
      each([&, keep = matrix_at<bool>(*job.mask, head).from(query, key)](V scores, int64_t at, int64_t lanes) {
        return blend(load_some<lane::Mask<V::lanes>>(keep.from(0, at), lanes), scores, hidden);
      });
    } else {
      each([added = matrix_at<T>(*job.mask, head).from(query, key)](V scores, int64_t at, int64_t lanes) {
        return scores + load_some<V>(added.from(0, at), lanes);
      });
    }
  }

  template <class Wide, class E> TENET_INLINE static Wide load_some(Matrix<E> row, int64_t count) {
    if (count == V::lanes && row.column_stride == 1) return Wide::load(row.start);
    E some[std::size_t{V::lanes}]{};
    for (int64_t i = 0; i < count; ++i) some[i] = row.start[i * row.column_stride];
    return Wide::load(some);
  }

  /// A weight that would be subnormal counts for nothing beside the greatest, which is 1, and would take a slow path.
  TENET_INLINE static V weight_of(V score) {
    auto const is_hidden = score <= (sizeof(T) == 4 ? -87 : -708);
    return blend(is_hidden, V{0}, exp(blend(is_hidden, V{0}, score)));
  }

  /// Turns scores into weights, and returns the factor by which the earlier ones have shrunk.
  static T exponentiate(T* line, int64_t count, State& state) {
    V greatest_seen = state.top, total = 0;
    for (int64_t i = 0; i < count; i += V::lanes) greatest_seen = greatest(greatest_seen, V::load(line + i));
    T const top = across_lanes(Partial<MaxFold, S, V::lanes>{greatest_seen, {}}).value[0],
            shift = top == -lane::infinity<T> ? 0 : top;
    for (int64_t i = 0; i < count; i += V::lanes) {
      V const weight = weight_of(V::load(line + i) - shift);
      weight.store(line + i);
      total = total + weight;
    }
    T const shrink = std::exp(state.top - shift);
    state = {top, state.total * shrink + across_lanes(Partial<SumFold, S, V::lanes>{total, {}}).value[0]};
    return shrink;
  }
};

template <ScalarType S, ScalarType Cache> class AttentionWorker {
 public:
  static constexpr int64_t query_block = 96, key_block = 256;

  AttentionWorker(Layout const& to, Attention const& job)
      : to_{to},
        job_{job},
        keys_{job.key->sizes[to.rank() - 2]},
        features_{job.key->sizes.back()},
        outputs_{to.sizes.back()},
        pitch_{round_up(smaller(keys_, key_block), V::lanes)},
        gemm_{larger(features_, pitch_), larger(pitch_, outputs_)},
        scores_{smaller(to.sizes[to.rank() - 2], query_block) * pitch_} {}

  void attend(int64_t head, int64_t first, int64_t rows) {
    Matrix<T> const out = matrix_at<T>(to_, head).from(first, 0), scores{scores_.data(), pitch_, 1};
    Matrix<T> const queries = matrix_at<T>(*job_.query, head).from(first, 0);
    std::memset(out.start, 0, to_size(rows * outputs_) * sizeof(T));
    for (int64_t row = 0; row < rows; ++row) states_[row] = {};
    int64_t const seen = job_.causal ? clamped(first + rows + job_.causal_offset, 0, keys_) : keys_;
    for (int64_t key = 0; key < seen; key += key_block) {
      int64_t const count = smaller(key_block, seen - key);
      if (features_ == 0) std::memset(scores.start, 0, to_size(rows * pitch_) * sizeof(T));
      Factor<S> const keys = cached(*job_.key, head).from(key, 0), values = cached(*job_.value, head).from(key, 0);
      // A few queries, as in decoding, do not repay packing the keys.
      bool const streams = rows <= 8 && features_ >= V::lanes && queries.column_stride == 1 &&
                           keys.column_stride == 1 && values.column_stride == 1;
      if (streams) Loops::dots(scores, queries, keys.transposed(), rows, features_, count);
      else gemm_(scores, factor<S>(queries), keys.transposed(), rows, features_, count, {});
      for (int64_t row = 0; row < rows; ++row) {
        T* const line = scores.from(row, 0).start;
        Scores::scale_and_mask(job_, line, head, first + row, key, count);
        rescale(out.from(row, 0).start, Scores::exponentiate(line, count, states_[row]));
      }
      if (streams) Loops::add_rows(out, scores, values, rows, count, outputs_);
      else gemm_(out, factor<S>(scores), values, rows, count, outputs_, {.adds = true});
    }
    for (int64_t row = 0; row < rows; ++row)
      rescale(out.from(row, 0).start, states_[row].total == 0 ? 0 : 1 / states_[row].total);
  }

 private:
  using T = element_t<S>;
  using V = Full<S>;
  using Loops = StreamedLoops<S, Cache>;
  using Scores = ScoreLine<S>;

  static Factor<S> cached(Layout const& stack, int64_t head) {
    return factor<S, Cache>(matrix_at<element_t<Cache>>(stack, head));
  }

  void rescale(T* out, T factor) const {
    int64_t i = 0;
    for (; i + V::lanes <= outputs_; i += V::lanes) (V::load(out + i) * factor).store(out + i);
    for (; i < outputs_; ++i) out[i] *= factor;
  }

  Layout const& to_;
  Attention const& job_;
  int64_t keys_, features_, outputs_, pitch_;
  Gemm<S> gemm_;
  Scratch<T> scores_;
  typename Scores::State states_[query_block]{};
};

template <ScalarType S, ScalarType Cache> void attend(Layout const& to, Attention const& job) {
  constexpr int64_t block = AttentionWorker<S, Cache>::query_block;
  int64_t const queries = to.sizes[to.rank() - 2], blocks = ceil_div(queries, block),
                heads = to.numel / (queries * to.sizes.back());
  int64_t const work =
      heads * (queries + 8) * job.key->sizes[to.rank() - 2] * (job.key->sizes.back() + to.sizes.back() + 32);
  parallel_ranges(heads * blocks, work, [&](int64_t first, int64_t last) {
    AttentionWorker<S, Cache> worker{to, job};
    for (int64_t task = first; task < last; ++task) {
      // Under a causal mask late blocks cost more, so they alternate with early ones.
      int64_t const turn = task % blocks, start = (turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2) * block;
      worker.attend(task / blocks, start, smaller(block, queries - start));
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
