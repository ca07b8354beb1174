// Row programs on the CPU: each thread takes whole rows, and passes over one while it is in cache. Rows that are short
// or strided are copied side by side, so that each lane has a row of its own.
#pragma once
#include "../../../dsl/expr/kernels.hpp"
#include "../memory.hpp"
#include "../strided_copy.hpp"
#include "../threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Where a row program runs: on `vectors` vectors and, if there are `leftover` elements, one that overlaps the last.
struct RowPlace {
  Rows const* rows;
  bool side_by_side;
  int64_t vectors, leftover;
  std::byte* out;
  int64_t out_pitch;
  std::byte* scratch;
};

/// A row of a tensor of dtype S, or one in each lane, now held as elements of type E.
template <ScalarType S, class E> struct HostRow : RowPlace {
  using Value = Full<S>;
  static constexpr int n = Value::lanes;

  E const* elements;
  int64_t pitch;
  Value tail;

  template <class Fold, class F> [[nodiscard]] TENET_INLINE Value fold(Fold /*kind*/, F f) const {
    auto const identity = Fold::template identity<Value>();
    Value total = leftover > 0 ? blend(first_lanes<n>(n - leftover), identity, f(tail)) : identity;
    // Blocks keep a long sum accurate, and four chains hide the latency of merging.
    for (int64_t i = 0; i < vectors;) {
      Value a = identity, b = identity, c = identity, d = identity;
      for (int64_t const end = smaller(vectors, i + 512); i < end; ++i) {
        Value const next = Fold::merge(a, f(Value::load(elements + i * pitch)));
        a = b;
        b = c;
        c = d;
        d = next;
      }
      total = Fold::merge(total, Fold::merge(Fold::merge(a, b), Fold::merge(c, d)));
    }
    return side_by_side ? total : across_lanes(Partial<Fold, compute_dtype(S), n>{total, {}}).value;
  }

  [[nodiscard]] TENET_INLINE static bool any(lane::Mask<n> mask) { return any_lane(mask); }

  template <class F> [[nodiscard]] TENET_INLINE HostRow<S, real_t<S>> map(F f) const {
    auto* const mapped = reinterpret_cast<real_t<S>*>(scratch);
    for (int64_t i = 0; i < vectors; ++i) f(Value::load(elements + i * pitch)).store(mapped + i * n);
    return {*this, mapped, n, leftover > 0 ? f(tail) : tail};
  }

  template <class F> TENET_INLINE void store(F f) const {
    using T = element_t<S>;
    auto const pointer = [](Handle const& x) { return x ? x->as<T>() : nullptr; };
    T *const to = reinterpret_cast<T*>(out), *const scale = pointer(rows->scale), *const shift = pointer(rows->shift);
    auto const finished = [&](Value x, int64_t at) {
      auto const factor = [&](T const* from) {
        return side_by_side ? Value{Lanes<S, 1>::load(from + at / n).raw} : Value::load(from + at);
      };
      x = f(x);
      if (scale != nullptr) x = x * factor(scale);
      return shift != nullptr ? x + factor(shift) : x;
    };
    for (int64_t i = 0; i < vectors; ++i) finished(Value::load(elements + i * pitch), i * n).store(to + i * out_pitch);
    if (leftover > 0) finished(tail, rows->length - n).store(to + rows->length - n);
  }

  TENET_INLINE void summarize(Value first, Value second) const {
    auto* const to = reinterpret_cast<real_t<S>*>(out);
    if (side_by_side) {
      first.store(to);
      second.store(to + out_pitch);
    } else {
      to[0] = first[0];
      to[1] = second[0];
    }
  }
};

template <ScalarType S, class Program>
TENET_NOINLINE void run_row(Program const& program, HostRow<S, element_t<S>> const& given) {
  auto const row = given;  // which no store can then be taken to change
  program(row);
}

template <ScalarType S, class Program>
void run_rows_along(Program const& program, Rows const& rows, int64_t first, int64_t last) {
  constexpr int n = Full<S>::lanes;
  Scratch<real_t<S>> const scratch{rows.length};
  int64_t const out_bytes = rows.output->numel / rows.count * itemsize(rows.output->dtype);
  for (int64_t number = first; number < last; ++number) {
    element_t<S> const* const elements = rows.input->as<element_t<S>>() + number * rows.length;
    run_row<S>(program, {{&rows, false, rows.length / n, rows.length % n, rows.output->data + number * out_bytes, n,
                          scratch.bytes()},
                         elements,
                         n,
                         Full<S>::load(elements + rows.length - n)});
  }
}

/// Takes the rows from `first` to before `last` in bundles, which stay in the first-level cache if they can.
template <ScalarType S, class Program>
void run_rows_side_by_side(Program const& program, Rows const& rows, int64_t first, int64_t last) {
  using T = element_t<S>;
  constexpr int n = Full<S>::lanes;
  int64_t const length = rows.length, out_length = rows.output->numel / rows.count,
                out_size = itemsize(rows.output->dtype);
  int64_t const width = round_up(smaller(last - first, ceil_div(2048, length)), n);
  Scratch<T> const in{length * width};
  Scratch<real_t<S>> const out{out_length * width}, scratch{length * n};
  std::memset(in.bytes(), 0, to_size(length * width) * sizeof(T));
  for (int64_t count = 0; first < last; first += count) {
    count = smaller(smaller(width, last - first), rows.inner == 1 ? width : rows.inner - first % rows.inner);
    auto const bundle_of = [&](Layout const& x, int64_t size, int64_t along) {
      return Strided{x.data + (first / rows.inner * along * rows.inner + first % rows.inner) * size,
                     (rows.inner == 1 ? along : 1) * size, rows.inner * size};
    };
    mover_of<S>({in.bytes(), bytes_of<T>, width * bytes_of<T>}, bundle_of(*rows.input, bytes_of<T>, length), count,
                length);
    for (int64_t i = 0; i < count; i += n)
      run_row<S>(
          program,
          {{&rows, true, length, 0, out.bytes() + i * out_size, width, scratch.bytes()}, in.data() + i, width, 0});
    Mover const mover = rows.output->dtype == S ? mover_of<S> : mover_of<compute_dtype(S)>;
    mover(bundle_of(*rows.output, out_size, out_length), {out.bytes(), out_size, width * out_size}, count, out_length);
  }
}

template <ScalarType S, class Program> void run_rows(Program const& program, Rows const& rows) {
  parallel_ranges<Order::any>(rows.count, rows.count * rows.length * 40, [&](int64_t first, int64_t last) {
    if (rows.inner == 1 && rows.length >= int64_t{4} * Full<S>::lanes) run_rows_along<S>(program, rows, first, last);
    else run_rows_side_by_side<S>(program, rows, first, last);
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
