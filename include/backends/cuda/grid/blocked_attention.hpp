// Attention, a block of queries at a time, so that the scores never exist in full. They are in the compute dtype,
// and the factors of both products in their own, which may have 16 bits.
#pragma once
#include "../../../dsl/expr/folds.hpp"
#include "products.hpp"
#include "team.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

enum class MaskKind : std::uint8_t { absent, selects, adds, adds_half_precision };

/// Scales and masks a row of scores, and stores their softmax in dtype W. A query that sees no key gives no weight to
/// any.
template <ScalarType W> struct WeighKeys {
  static constexpr bool cooperates = true;
  static constexpr ScalarType C = compute_dtype(W);
  using Real = element_t<C>;
  using V = Lanes<C, 1>;

  Address scores, weights;  // which may be the same
  int64_t keys, furthest_ahead, mask_step;
  Real scale;
  MaskKind mask;
  Teams teams;
  Indexer<3> rows;  // gives a row's number, its mask's address, and its query's number

  template <class Thread> TENET_LANE void operator()(Thread const& thread) const {
    int64_t const team = teams.team(thread, thread.block()), stored = team < rows.count ? keys : 0;
    Offsets<3> const at = rows.locate(team < rows.count ? team : 0);
    int64_t const seen = smaller(stored, at[2] + furthest_ahead + 1);

    auto greatest = Partial<MaxFold, C, 1>::identity();
    for (int64_t key = teams.member(thread); key < seen; key += teams.size())
      greatest = greatest.merged({score(at, key), {}});
    V const top = teams.merged(thread, greatest).value;
    bool const is_blind = top.raw == -lane::infinity<Real>;

    V own = 0;
    for (int64_t key = teams.member(thread); key < seen; key += teams.size()) own = own + exp(score(at, key) - top);
    V const share = V{1} / teams.merged(thread, Partial<SumFold, C, 1>{own, {}}).value;

    for (int64_t key = teams.member(thread); key < stored; key += teams.size())
      write_element<W>(weights + (at[0] * keys + key) * item_bytes<W>,
                       key >= seen || is_blind ? V{0} : exp(score(at, key) - top) * share);
  }

 private:
  [[nodiscard]] TENET_LANE V score(Offsets<3> const& row, int64_t key) const {
    Address const masking = row[1] + key * mask_step;
    if (mask == MaskKind::selects && !read_element<ScalarType::boolean>(masking).raw) return -lane::infinity<Real>;
    V const scaled = read_element<C>(scores + (row[0] * keys + key) * item_bytes<C>) * scale;
    if (mask == MaskKind::adds_half_precision) return scaled + read_element<W>(masking);
    return mask == MaskKind::adds ? scaled + read_element<C>(masking) : scaled;
  }
};

/// The weights for the scores of the queries from `first` on. They may take the scores' place.
template <class Gpu, ScalarType W> Handle weights_of(Handle const& scores, Attention const& attention, int64_t first) {
  Handle const& mask = attention.mask;
  Handle weights = W == compute_dtype(W) ? scores : Gpu::allocate(W, scores->sizes, scores->device);
  Sizes const rows = part(scores->sizes, 0, scores->rank() - 1);
  LoopNest nest{rows, 3};
  nest.add(nullptr, 1, rows, contiguous_strides(rows));
  if (mask) nest.add(*mask.view(rows, part(mask->strides, 0, rows.ssize()), first * mask->strides[rows.ssize() - 1]));
  else nest.add(nullptr, 1, {1}, {0});
  nest.add(nullptr, 1, {rows.back()}, {1});
  nest.simplify();

  Job<Gpu> job{{weights}, {scores, mask}};
  int64_t const keys = scores->sizes.back();
  Teams const teams = Teams::for_terms(keys, Gpu::block_threads);
  job.launch(teams.blocks_for(product(rows), Gpu::block_threads),
             WeighKeys<W>{address_of(scores->data), address_of(weights->data), keys,
                          attention.causal ? first + attention.causal_offset : keys,
                          mask ? mask->strides.back() * itemsize(mask->dtype) : 0,
                          static_cast<typename WeighKeys<W>::Real>(attention.scale),
                          !mask                             ? MaskKind::absent
                          : mask->dtype == boolean          ? MaskKind::selects
                          : mask->dtype == compute_dtype(W) ? MaskKind::adds
                                                            : MaskKind::adds_half_precision,
                          teams, job.template indexer<3>(Loops::of(nest))});
  return weights;
}

/// Calls `f(weights, first)` for blocks of queries. The weights leave out the keys that a whole block cannot see.
template <class Gpu, ScalarType W, class F> void by_weights(Attention const& attention, F const& f) {
  using restride::narrow;
  // With eight blocks, causal order leaves 9/16 of the work. Fewer rows than a tile has would idle the tensor cores.
  constexpr int64_t blocks = 8, tile = 64;
  Handle const& query = attention.query;
  Sizes const batch = part(query->sizes, 0, query->rank() - 2);
  int64_t const queries = query->sizes[batch.size()], all_keys = attention.key->sizes[batch.size()];
  bool const has_features = query->sizes.back() > 0;
  Handle const key = has_features ? readable_by_blas<Gpu>(attention.key) : attention.key;
  int64_t const step =
      clamped(Gpu::scratch_elements / (product(batch) * all_keys), 1, round_up(ceil_div(queries, blocks), tile));
  for (int64_t first = 0; first < queries; first += step) {
    int64_t const rows = smaller(step, queries - first);
    int64_t const keys = attention.causal ? clamped(first + rows + attention.causal_offset, 1, all_keys) : all_keys;
    Handle const scores = Gpu::allocate(compute_dtype(W), joined(batch, {rows, keys}), query->device);
    if (has_features)
      multiply<Gpu>(scores, narrow(query, -2, first, rows), restride::transpose(narrow(key, -2, 0, keys), -2, -1));
    else fill<Gpu>(scores, ElementBytes{});
    f(weights_of<Gpu, W>(scores, attention, first), first);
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
