// Attention, a block of queries at a time, so that the scores never exist in full.
#pragma once
#include "../../../dsl/expr/folds.hpp"
#include "products.hpp"
#include "rows.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

enum class MaskKind : std::uint8_t { absent, selects, adds };

/// Its indexer gives a score's address, that of its mask, and how far its key lies ahead of its query.
template <ScalarType S> struct MaskScore {
  using Real = element_t<S>;
  Real scale;
  MaskKind mask;
  int64_t furthest_ahead;
  Indexer<3> indexer;

  TENET_LANE void operator()(int64_t i) const {
    Offsets<3> const at = indexer.locate(i);
    Lanes<S, 1> score = read_element<S>(at[0]) * scale;
    if (mask == MaskKind::adds) score = score + read_element<S>(at[1]);
    if (at[2] > furthest_ahead || (mask == MaskKind::selects && !read_element<ScalarType::boolean>(at[1]).raw))
      score = -lane::infinity<Real>;
    write_element<S>(at[0], score);
  }
};

/// Softmax, but a query that sees no key gives no weight to any.
struct AttentionWeights {
  template <class Row> TENET_LANE void operator()(Row const& row) const {
    using V = typename Row::Value;
    V const greatest = row.fold(MaxFold{}, Unchanged{});
    auto const is_blind = greatest == -lane::infinity<typename V::value_type>;
    V const top = blend(is_blind, V{0}, greatest);
    auto const weights = row.map([top](V x) { return exp(x - top); });
    V const scale = blend(is_blind, V{0}, V{1} / weights.fold(SumFold{}, Unchanged{}));
    weights.store([scale](V weight) { return weight * scale; });
  }
};

/// Scales and masks the scores of the queries from `first` on.
template <class Gpu, ScalarType S> void mask_scores(Handle const& scores, Attention const& attention, int64_t first) {
  Handle const& mask = attention.mask;
  int64_t const rows_dim = scores->rank() - 2;
  LoopNest nest{scores->sizes, 3};
  nest.add(*scores);
  nest.add(mask ? *mask.view(scores->sizes, mask->strides, first * mask->strides[rows_dim]) : *scores);
  nest.add(nullptr, 1, {scores->sizes[rows_dim], scores->sizes.back()}, {-1, 1});
  nest.simplify();
  Job<Gpu> job{{scores}};
  job.touch(mask);
  MaskKind const kind = !mask ? MaskKind::absent : mask->dtype == boolean ? MaskKind::selects : MaskKind::adds;
  int64_t const furthest_ahead = attention.causal ? first + attention.causal_offset : lane::highest<int64_t>;
  job.for_each(scores->numel, MaskScore<S>{static_cast<element_t<S>>(attention.scale), kind, furthest_ahead,
                                           job.template indexer<3>(Loops::of(nest))});
}

/// Calls `f(weights, first)` for blocks of queries. The weights leave out the keys that a whole block cannot see.
template <class Gpu, ScalarType S, class F> void by_weights(Attention const& attention, F const& f) {
  using restride::narrow;
  Handle const& query = attention.query;
  Sizes const batch = part(query->sizes, 0, query->rank() - 2);
  int64_t const queries = query->sizes[batch.size()], all_keys = attention.key->sizes[batch.size()];
  bool const has_features = query->sizes.back() > 0;
  Handle const key = has_features ? readable_by_blas<Gpu>(attention.key) : attention.key;
  int64_t const step = larger(Gpu::scratch_elements / (product(batch) * all_keys), 1);
  for (int64_t first = 0; first < queries; first += step) {
    int64_t const rows = smaller(step, queries - first);
    int64_t const keys = attention.causal ? clamped(first + rows + attention.causal_offset, 1, all_keys) : all_keys;
    Handle const scores = Gpu::allocate(S, joined(batch, {rows, keys}), query->device);
    if (has_features)
      multiply<Gpu>(scores, narrow(query, -2, first, rows), restride::transpose(narrow(key, -2, 0, keys), -2, -1));
    else fill<Gpu>(scores, ElementBytes{});
    mask_scores<Gpu, S>(scores, attention, first);
    run_rows<Gpu, S>(AttentionWeights{}, {scores, scores, {}, {}, scores->numel / keys, keys});
    f(scores, first);
  }
}

template <class Gpu, ScalarType S> void attend(Handle const& to, Attention const& attention) {
  Handle const value = readable_by_blas<Gpu>(attention.value);
  by_weights<Gpu, S>(attention, [&](Handle const& weights, int64_t first) {
    multiply<Gpu>(restride::narrow(to, -2, first, weights->sizes[weights->rank() - 2]), weights,
                  restride::narrow(value, -2, 0, weights->sizes.back()));
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
