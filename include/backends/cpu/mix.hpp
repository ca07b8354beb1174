// A Mixture of lines. Those that do not lie side by side are turned so, a vector's worth at a time.
#pragma once
#include "../mixture.hpp"
#include "memory.hpp"
#include "products/matrices.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// The rows from `first` to before `last` of [outer * results, inner]. A row's last vector overlaps the one before.
template <int N, ScalarType S> TENET_NOINLINE void mix_rows(MixLines<S> const& given, int64_t first, int64_t last) {
  MixLines<S> const job = given;
  auto const* lines = job.from + first / job.results * job.length * job.inner;
  for (int64_t row = first, place = first % job.results; row < last; ++row) {
    for (int64_t next = 0; next < job.inner; next += N) {
      int64_t const at = smaller(next, job.inner - N);
      job.template mixed<N>(lines + at, place).store(job.to + row * job.inner + at);
    }
    if (++place < job.results) continue;
    place = 0;
    lines += job.length * job.inner;
  }
}

template <ScalarType S> void mix(Layout const& to, Layout const& from, Lines lines, Mixture const& by) {
  using T = element_t<S>;
  constexpr int n = Full<S>::lanes;
  auto const job = MixLines<S>::of(to, from, lines, by);
  int64_t const work = 4 * (to.numel + from.numel) * bytes_of<T>;
  if (lines.inner >= n || 4 * lines.outer < n)
    return parallel_ranges(lines.outer * job.results, work, [&](int64_t first, int64_t last) {
      if (lines.inner >= n) mix_rows<n>(job, first, last);
      else mix_rows<1>(job, first, last);
    });

  int64_t const taken = lines.length * lines.inner, given = job.results * lines.inner;
  parallel_ranges(ceil_div(lines.outer, n), work, [&](int64_t first, int64_t last) {
    Scratch<T> const in{taken * n}, out{given * n};
    std::memset(in.data(), 0, to_size(taken * n) * sizeof(T));
    MixLines<S> turned = job;
    turned.to = out.data();
    turned.from = in.data();
    turned.inner *= n;
    for (int64_t line = first * n; line < last * n; line += n) {
      int64_t const count = smaller(n, lines.outer - line);
      mover_of<S>(Matrix<T>{in.data(), n, 1}.strided(), Matrix<T>{job.from + line * taken, 1, taken}.strided(), count,
                  taken);
      mix_rows<n>(turned, 0, job.results);
      mover_of<S>(Matrix<T>{job.to + line * given, given, 1}.strided(), Matrix<T>{out.data(), 1, n}.strided(), given,
                  count);
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
