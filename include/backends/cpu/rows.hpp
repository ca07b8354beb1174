// Row programs on the CPU: each thread takes whole rows, and passes over one while it is in cache.
#pragma once
#include "../../dsl/expr/kernels.hpp"
#include "memory.hpp"
#include "simd.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// One row of a tensor of dtype S, now held as elements of type E. The end that does not fill a vector stays in `tail`.
template <ScalarType S, class E> struct HostRow {
  using Value = Full<S>;
  static constexpr int n = Value::lanes;

  Rows const* rows;
  int64_t number;
  real_t<S>* scratch;
  E const* elements;
  int64_t whole;  // the elements in whole vectors
  Value tail;

  [[nodiscard]] int64_t leftover() const { return rows->length - whole; }

  template <class Fold, class F> [[nodiscard]] TENET_INLINE Value fold(Fold /*kind*/, F f) const {
    Value const identity = Fold::template identity<Value>();
    Value total = leftover() > 0 ? blend(first_lanes<n>(leftover()), f(tail), identity) : identity;
    // Blocks keep a long sum accurate, and four chains hide the latency of merging.
    for (int64_t i = 0; i < whole;) {
      Value a = identity, b = identity, c = identity, d = identity;
      for (int64_t const end = smaller(whole, i + 512 * n); i < end; i += n) {
        Value const next = Fold::merge(a, f(Value::load(elements + i)));
        a = b;
        b = c;
        c = d;
        d = next;
      }
      total = Fold::merge(total, Fold::merge(Fold::merge(a, b), Fold::merge(c, d)));
    }
    return across_lanes(Partial<Fold, compute, n>{total, {}}).value;
  }

  template <class F> [[nodiscard]] TENET_INLINE HostRow<S, real_t<S>> map(F f) const {
    for (int64_t i = 0; i < whole; i += n) f(Value::load(elements + i)).store(scratch + i);
    return {rows, number, scratch, scratch, whole, leftover() > 0 ? f(tail) : tail};
  }

  template <class F> TENET_INLINE void store(F f) const {
    auto const pointer = [](Handle const& x) { return x ? x->as<element_t<S>>() : nullptr; };
    element_t<S>*const out = pointer(rows->output) + number * rows->length, *const scale = pointer(rows->scale),
                       *const shift = pointer(rows->shift);
    auto const finished = [&](Value x, auto load) {
      x = f(x);
      if (scale != nullptr) x = x * load(scale);
      return shift != nullptr ? x + load(shift) : x;
    };
    for (int64_t i = 0; i < whole; i += n)
      finished(Value::load(elements + i), [i](element_t<S> const* from) {
        return Value::load(from + i);
      }).store(out + i);
    if (leftover() > 0)
      store_some(
          finished(tail, [this](element_t<S> const* from) { return load_some<Value>(from + whole, leftover()); }),
          out + whole, leftover());
  }

  TENET_INLINE void summarize(Value first, Value second) const {
    real_t<S>* const out = rows->output->as<real_t<S>>() + 2 * number;
    out[0] = first[0];
    out[1] = second[0];
  }

 private:
  static constexpr ScalarType compute = compute_dtype(S);
};

template <ScalarType S, class Program> void run_rows(Program const& program, Rows const& rows) {
  using Row = HostRow<S, element_t<S>>;
  parallel_ranges(rows.count, rows.count * (rows.length + 16) * 40, [&](int64_t first, int64_t last) {
    Scratch<real_t<S>> const scratch{rows.length};
    int64_t const whole = rows.length / Row::n * Row::n;
    for (int64_t number = first; number < last; ++number) {
      element_t<S> const* const elements = rows.input->as<element_t<S>>() + number * rows.length;
      auto const tail = whole < rows.length ? load_some<typename Row::Value>(elements + whole, rows.length - whole) : 0;
      program(Row{&rows, number, scratch.data(), elements, whole, tail});
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
