// One direction of one recurrent layer, as a single op. The inputs' share of the gates is worked out beforehand, for
// all steps at once, so a step is one product and one pointwise pass.
#pragma once
#include "../../autograd/variable.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Contiguous [steps, batch, parts * width].
template <ScalarType S> struct Steps {
  Handle all;
  int64_t width;

  [[nodiscard]] Handle part(int64_t step, int64_t number = 0, int64_t count = 1) const {
    return all.view({all->sizes[1], count * width}, {all->sizes[2], 1}, step * all->strides[0] + number * width);
  }
  auto operator()(int64_t step, int64_t number = 0) const { return load<S>(part(step, number)); }
};

/// `states` starts with the first hidden state, has one more for each step, and ends with the last cell state. `own` is
/// the first cell state of an LSTM, or the bias of a GRU's recurrent share of its new gate.
template <ScalarType S> struct Unrolled {
  Steps<S> states, saved;
  Handle own;
};

/// Its gates are input, forget, new and output. It saves these and the cell state.
struct LstmCell {
  static constexpr std::string_view name = "Lstm";
  static constexpr int64_t gates = 4, saves = 5;
  static constexpr bool has_cell = true;

  struct Forward : Pointwise<Forward> {
    static constexpr std::string_view name = LstmCell::name;
    template <class V> TENET_LANE static Several<V, 6> apply(V i, V f, V g, V o, V cell) {
      i = Sigmoid::apply(i);
      f = Sigmoid::apply(f);
      g = tanh(g);
      o = Sigmoid::apply(o);
      cell = f * cell + i * g;
      return {{o * tanh(cell), i, f, g, o, cell}};
    }
  };

  struct Backward : Pointwise<Backward> {
    static constexpr std::string_view name = LstmCell::name;
    template <class V> TENET_LANE static Several<V, 5> apply(V pull, V of_cell, V i, V f, V g, V o, V cell, V before) {
      V const squashed = tanh(cell), one = 1;
      of_cell = of_cell + pull * o * (one - squashed * squashed);
      return {{of_cell * g * (i * (one - i)), of_cell * before * (f * (one - f)), of_cell * i * (one - g * g),
               pull * squashed * (o * (one - o)), of_cell * f}};
    }
  };

  template <ScalarType S> static auto cell_before(Unrolled<S> const& run, int64_t t) {
    return t == 0 ? load<S>(run.own) : run.saved(t - 1, 4);
  }

  template <Backend B, ScalarType S>
  static void step(Unrolled<S> const& run, Steps<S> const& x, Steps<S> const& h, int64_t t) {
    Steps<S> const& saved = run.saved;
    store_several<B>(combine<S>(Forward{}, x(t, 0) + h(0, 0), x(t, 1) + h(0, 1), x(t, 2) + h(0, 2), x(t, 3) + h(0, 3),
                                cell_before(run, t)),
                     run.states.part(t + 1), saved.part(t, 0), saved.part(t, 1), saved.part(t, 2), saved.part(t, 3),
                     saved.part(t, 4));
  }

  /// Both shares of a gate have the same gradient. That of the cell state is kept in the last of the `pulls`.
  template <Backend B, ScalarType S>
  static void step_back(Unrolled<S> const& run, Steps<S> const& pulls, Steps<S> const& of_x, Steps<S> const& /*of_h*/,
                        int64_t t) {
    Steps<S> const& saved = run.saved;
    Handle const of_cell = pulls.part(pulls.all->sizes[0] - 1);
    store_several<B>(combine<S>(Backward{}, pulls(t + 1), load<S>(of_cell), saved(t, 0), saved(t, 1), saved(t, 2),
                                saved(t, 3), saved(t, 4), cell_before(run, t)),
                     of_x.part(t, 0), of_x.part(t, 1), of_x.part(t, 2), of_x.part(t, 3), of_cell);
  }
};

/// Its gates are reset, update and new. It saves these and the recurrent share of the last.
struct GruCell {
  static constexpr std::string_view name = "Gru";
  static constexpr int64_t gates = 3, saves = 4;
  static constexpr bool has_cell = false;

  struct Forward : Pointwise<Forward> {
    static constexpr std::string_view name = GruCell::name;
    template <class V> TENET_LANE static Several<V, 5> apply(V r, V z, V n, V share, V before) {
      r = Sigmoid::apply(r);
      z = Sigmoid::apply(z);
      n = tanh(n + r * share);
      return {{n + z * (before - n), r, z, n, share}};
    }
  };

  struct Backward : Pointwise<Backward> {
    static constexpr std::string_view name = GruCell::name;
    template <class V> TENET_LANE static Several<V, 7> apply(V pull, V earlier, V r, V z, V n, V share, V before) {
      V const one = 1, of_n = pull * (one - z) * (one - n * n), of_r = of_n * share * (r * (one - r)),
              of_z = pull * (before - n) * (z * (one - z));
      return {{of_r, of_z, of_n, of_r, of_z, of_n * r, earlier + pull * z}};
    }
  };

  template <Backend B, ScalarType S>
  static void step(Unrolled<S> const& run, Steps<S> const& x, Steps<S> const& h, int64_t t) {
    Steps<S> const& saved = run.saved;
    store_several<B>(
        combine<S>(Forward{}, x(t, 0) + h(0, 0), x(t, 1) + h(0, 1), x(t, 2), h(0, 2) + load<S>(run.own), run.states(t)),
        run.states.part(t + 1), saved.part(t, 0), saved.part(t, 1), saved.part(t, 2), saved.part(t, 3));
  }

  template <Backend B, ScalarType S>
  static void step_back(Unrolled<S> const& run, Steps<S> const& pulls, Steps<S> const& of_x, Steps<S> const& of_h,
                        int64_t t) {
    Steps<S> const& saved = run.saved;
    store_several<B>(combine<S>(Backward{}, pulls(t + 1), pulls(t), saved(t, 0), saved(t, 1), saved(t, 2), saved(t, 3),
                                run.states(t)),
                     of_x.part(t, 0), of_x.part(t, 1), of_x.part(t, 2), of_h.part(t, 0), of_h.part(t, 1),
                     of_h.part(t, 2), pulls.part(t));
  }
};

/// Takes the inputs' share [steps, batch, gates * width], the first state, the cell's own tensor and the recurrent
/// weight, all in a compute dtype and with at least one step, and gives the `states`.
template <class Cell> struct Recurrence : Operation<Recurrence<Cell>> {
  static constexpr std::string_view name = Cell::name;
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr Gives gives = Gives::fields;
  static auto named(auto states, auto const& /*saved*/) { return states; }

  template <ScalarType S, Backend B>
  std::tuple<Handle, Handle> run(Handle const& inputs, Handle const& first, Handle const& own,
                                 Handle const& weight) const {
    int64_t const steps = inputs->sizes[0], batch = inputs->sizes[1], width = weight->sizes[1];
    auto const made = [&](int64_t count, int64_t parts) {
      return Steps<S>{Kernels<B>::allocate(S, {count, batch, parts * width}, inputs->device), width};
    };
    Unrolled<S> const run{made(steps + (Cell::has_cell ? 2 : 1), 1), made(steps, Cell::saves), own};
    Steps<S> const x{contiguous<B>(inputs), width}, h = made(1, Cell::gates);
    Handle const packed = Kernels<B>::template packed<S>(restride::transpose(weight, 0, 1)),
                 shares = h.part(0, 0, Cell::gates);
    Kernels<B>::copy(run.states.part(0), first);
    for (int64_t t = 0; t < steps && batch > 0; ++t) {
      Kernels<B>::template multiply_packed<S>(shares, run.states.part(t), packed, false);
      Cell::template step<B>(run, x, h, t);
    }
    if constexpr (Cell::has_cell) Kernels<B>::copy(run.states.part(steps + 1), run.saved.part(steps - 1, 4));
    return {run.states.all, run.saved.all};
  }
};

template <class Cell, class T>
std::array<T, 4> recurrence_gradients(T const& grad, T const& states, T const& saved, T const& own, T const& weight) {
  constexpr ScalarType S = T::dtype();
  constexpr Backend B = T::backend();
  int64_t const steps = saved.size(0), width = weight.size(1);
  T const pulls = grad.clone(), of_x = grad.new_empty({steps, saved.size(1), Cell::gates * width}),
          of_h = Cell::has_cell ? of_x : empty_like(of_x);
  auto const by_step = [width](T const& x) { return Steps<S>{Access::handle(x), width}; };
  Unrolled<S> const run{by_step(states), by_step(saved), Access::handle(own)};
  Handle const packed = Kernels<B>::template packed<S>(Access::handle(weight));
  for (int64_t t = steps; t-- > 0 && grad.numel() > 0;) {
    Cell::template step_back<B>(run, by_step(pulls), by_step(of_x), by_step(of_h), t);
    Kernels<B>::template multiply_packed<S>(by_step(pulls).part(t), by_step(of_h).part(t, 0, Cell::gates), packed,
                                            true);
  }
  return {of_x, pulls[0], Cell::has_cell ? pulls[-1] : of_h.narrow(2, 2 * width, width),
          matmul(of_h.flatten(0, 1).t(), states.narrow(0, 0, steps).flatten(0, 1))};
}

template <class Cell, class OpTape>
void derive(Recurrence<Cell>, OpTape& tape, auto const& inputs, auto const& first, auto const& own,
            auto const& weight) {
  tape.flow_jointly(
      std::tie(inputs, first, own, weight),
      [](auto const&... tensors) { return recurrence_gradients<Cell>(tensors...); }, tape.result,
      tape.template result_at<OpTape::dtype>(1), own, weight);
}

template <class Cell, class T>
T formula(Recurrence<Cell>, auto const& /*y*/, T const& inputs, T const& first, T own, T const& weight) {
  std::vector<T> states{first};
  int64_t const width = weight.size(1);
  for (int64_t t = 0; t < inputs.size(0); ++t) {
    T const before = states.back(), recurrent = matmul(before, weight.t());
    auto const x = [&](int64_t gate) { return inputs[t].narrow(1, gate * width, width); };
    auto const h = [&](int64_t gate) { return recurrent.narrow(1, gate * width, width); };
    if constexpr (Cell::has_cell) {
      own = sigmoid(x(1) + h(1)) * own + sigmoid(x(0) + h(0)) * tanh(x(2) + h(2));
      states.emplace_back(sigmoid(x(3) + h(3)) * tanh(own));
    } else {
      T const next = tanh(x(2) + sigmoid(x(0) + h(0)) * (h(2) + own));
      states.emplace_back(next + sigmoid(x(1) + h(1)) * (before - next));
    }
  }
  if constexpr (Cell::has_cell) states.push_back(own);
  return stack(states);
}

}  // namespace tenet::detail::inline TENET_TARGET
