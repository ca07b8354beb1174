// Recording one operation. `derive(op, tape, arguments...)` tells the tape how each input's gradient follows, and from
// which tensors. It gives functions of plain tensors; derivatives of higher order come from jets/rules.hpp.
//
// A complex gradient travels as the conjugate of PyTorch's: the g for which the loss changes by real(g * dz). Any
// holomorphic op so keeps its real formula. Only a seed, a leaf and a custom function convert.
#pragma once
#include <tuple>

#include "../erased/visit.hpp"
#include "state.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The values of a tensor of type Source, in dtype S.
template <ScalarType S, Backend B, class Source> Tensor<S, B> restored(Handle const& x) {
  if constexpr (TypedKind<Source>) return Access::adopt<Tensor<S, B>>(converted<S, Source::dtype(), B>(x));
  else return Access::adopt<Tensor<S, B>>(converted<B>(x, S));
}

/// Undoes broadcasting: sums over what `sizes` lack, and stretches to what they have.
template <ScalarType S, Backend B> Handle summed_to(Handle const& grad, Sizes const& sizes) {
  if (grad->sizes == sizes) return grad;
  Handle result = restride::expand(grad, broadcast("backward", grad->sizes, sizes));
  Sizes dims;
  for (int64_t d = 0, own = sizes.ssize() - result->rank(); d < result->rank(); ++d, ++own)
    if (result->sizes[d] != 1 && (own < 0 || sizes[own] == 1)) dims.push_back(d);
  if (!dims.empty()) result = Sum{}.run<S, B>(load<S>(result), dims, true).handle;
  return reshaped<B>(result, sizes);
}

template <ScalarType S, Backend B> Handle accumulate_gradient(Handle total, Handle const& more) {
  Handle result = total.is_sole_owner() ? total : Kernels<B>::allocate(S, total->sizes, total->device);
  store<B>(load<S>(total) + load<compute_dtype(S)>(more), result);
  return result;
}

/// Turns a gradient from PyTorch's convention to the graph's, or back.
template <ScalarType S, Backend B> Handle other_convention(Handle grad) {
  if constexpr (is_complex(S)) return evaluate<B>(lazily(Conj{}, load<S>(grad)));
  else return grad;
}

template <ScalarType S, Backend B> Handle deposit_gradient(Handle total, Handle more) {
  more = other_convention<S, B>(std::move(more));
  if (total) return accumulate_gradient<S, B>(std::move(total), more);
  if constexpr (compute_dtype(S) != S) return converted<S, compute_dtype(S), B>(more);
  else return more.is_sole_owner() ? std::move(more) : clone<B>(more);
}

/// Where a gradient goes. It arrives in the shape, compute dtype and device of an input of type Input.
template <class Input> struct Destination {
  NodePointer node;
  Sizes sizes;
  ScalarType dtype;
  Device device;

  Destination(NodePointer target, Layout const& input)
      : node{std::move(target)}, sizes{input.sizes}, dtype{compute_dtype(input.dtype)}, device{input.device} {}

  template <TypedKind G> void send(G const& grad, BackwardPass& pass) const {
    if (!node) return;
    Handle const fitted = summed_to<G::dtype(), G::backend()>(Access::handle(grad), sizes);
    if constexpr (TypedKind<Input>)
      pass.send(node, transferred<G::backend(), Input::backend()>(
                          converted<compute_dtype(Input::dtype()), G::dtype(), G::backend()>(fitted), device));
    else pass.send(node, transferred_to(converted<G::backend()>(fitted, dtype), device));
  }
};

/// Stands for an input that cannot have a gradient.
struct Nowhere {
  static constexpr bool node = false;
  void send(auto const& /*grad*/, BackwardPass& /*pass*/) const {}
};

/// A tensor of type Source that backward gets in dtype S.
template <ScalarType S, Backend B, class Source> struct Saved : SavedHandle {
  explicit Saved(Handle const& x) : SavedHandle{{x, copier<B>}} {}
  /// An expression's leaf, with the values that it keeps.
  explicit Saved(Leaf const& leaf) : SavedHandle{leaf.handle} {}
  [[nodiscard]] Tensor<S, B> get(std::string_view operation, InUse& use) const {
    return restored<S, B, Source>(reading(operation).values(use));
  }
};

/// Saves a tensor to give it back under its own type.
template <class X> struct SavedAsIs : SavedHandle {
  explicit SavedAsIs(X const& x) : SavedHandle{reading_of(Access::handle(x))} {}
  [[nodiscard]] X get(std::string_view operation, InUse& use) const {
    return Access::adopt<X>(reading(operation).values(use));
  }
};

template <class T> struct SavedList {
  std::vector<T> items;
  void release() {
    for (T& item : items) item.release();
  }
  [[nodiscard]] auto get(std::string_view operation, InUse& use) const {
    std::vector<decltype(items[0].get(operation, use))> tensors;
    tensors.reserve(items.size());
    for (T const& item : items) tensors.push_back(item.get(operation, use));
    return tensors;
  }
};

/// Anything else that backward gets.
template <class T> struct SavedValue {
  T value;
  void release() {}
  [[nodiscard]] T const& get(std::string_view /*operation*/, InUse& /*use*/) const { return value; }
};

template <class Grad, class F, class Destinations, class... Kept> class FlowBy final : public Flow {
 public:
  FlowBy(std::string_view operation, F f, Destinations destinations, Kept... kept)
      : operation_{operation}, f_{std::move(f)}, destinations_{std::move(destinations)}, kept_{std::move(kept)...} {}

  void run(Handle const& grad, BackwardPass& pass) const override {
    InUse use;
    auto const result =
        std::apply([&](Kept const&... kept) { return f_(typed(grad), kept.get(operation_, use)...); }, kept_);
    if constexpr (TensorKind<decltype(result)>) std::get<0>(destinations_).send(result, pass);
    else
      [&]<std::size_t... At>(std::index_sequence<At...>) {
        (std::get<At>(destinations_).send(std::get<At>(result), pass), ...);
      }(std::make_index_sequence<std::tuple_size_v<Destinations>>{});
  }

  void release_saved() override {
    std::apply([](Kept&... kept) { (kept.release(), ...); }, kept_);
  }

 private:
  /// The result of complex inputs may be real.
  static Grad typed(Handle const& grad) {
    return restored<Grad::dtype(), Grad::backend(), std::conditional_t<Grad::is_complex(), AnyTensor, Grad>>(grad);
  }

  std::string_view operation_;
  F f_;
  Destinations destinations_;
  std::tuple<Kept...> kept_;
};

/// The gradients of several results travel as one vector, of which each has a stretch.
struct Stretch {
  int64_t start;
  Sizes sizes;
};

template <std::size_t Count> std::array<Stretch, Count> stretches_of(std::span<Handle const> results) {
  std::array<Stretch, Count> stretches{};
  for (std::size_t i = 0; i < Count; ++i)
    stretches[i] = {i == 0 ? 0 : stretches[i - 1].start + results[i - 1]->numel, results[i]->sizes};
  return stretches;
}

/// The record of an operation whose first `Results` results have gradients, and dtype S. If it is Erased, so are taken
/// to be all its arguments. Derivatives work in the compute dtype throughout, which is complex if any of those is.
template <ScalarType S, Backend B, bool Erased, std::size_t Results> class Tape {
 public:
  static constexpr ScalarType dtype = compute_dtype(S);
  /// The dtype in which the backend multiplies such matrices fastest.
  static constexpr ScalarType factor_dtype = Kernels<B>::matmul_dtype(S);
  static constexpr Backend backend = B;
  static constexpr bool is_erased = Erased;
  using Value = Tensor<dtype, B>;
  using Result = std::conditional_t<Erased, AnyTensor, Tensor<S, B>>;

  Result result;   // the first
  int served = 0;  // the inputs that have been given a gradient

  Tape(std::string_view operation, std::span<Handle const> results)
      : result{Access::adopt<Result>(results[0])}, results_{results}, operation_{operation} {}

  /// Another result, to be kept, which has this dtype.
  template <ScalarType Dtype> [[nodiscard]] auto result_at(std::size_t place) const {
    return Saved<Dtype, B, std::conditional_t<category(Dtype) >= Category::floating, Result, Tensor<Dtype, B>>>{
        results_[place]};
  }

  /// If `input` requires a gradient, that is `f(grad, kept...)`, which may have any shape that broadcasts with it.
  /// With several results, `grad` is an array of their gradients, in which an unused result has -0.
  /// Tensors among `kept` are saved only then, and come back in `dtype` unless wrapped in `as`.
  template <class X, class F, class... Kept> void flow(X const& input, F const& f, Kept const&... kept) {
    if constexpr (Differentiable<X>) add(std::tuple{destination(input)}, f, kept...);
  }

  /// The same for inputs whose gradients share their work: f gives a tuple of them.
  template <class... X, class F, class... Kept>
  void flow_jointly(std::tuple<X const&...> inputs, F const& f, Kept const&... kept) {
    if constexpr ((Differentiable<X> || ...))
      add(std::apply([](X const&... each) { return std::tuple{destination(each)...}; }, inputs), f, kept...);
  }

  /// A flow that sends its gradients by itself.
  void take(std::unique_ptr<Flow> flow) { flows_.push_back(std::move(flow)); }

  /// As `flow`, for a node whose value has the result's dtype and this layout.
  template <class F> void flow_to(NodePointer const& node, Layout const& value, F const& f) {
    add(std::tuple{Destination<Value>{node, value}}, f);
  }

  template <ScalarType Dtype, class X> [[nodiscard]] static auto as(X const& x) {
    if constexpr (!TensorKind<X>) return SavedValue<X>{x};
    else if constexpr (std::is_same_v<X, Tensor<Dtype, B>>) return Saved<Dtype, B, X>{Access::handle(x)};
    else return Saved<Dtype, B, SourceOf<X>>{Access::handle(x)};
  }

  /// An argument as it is now, in `dtype` if it is a tensor.
  template <class X> [[nodiscard]] static auto widened(X const& x) {
    if constexpr (TensorKind<X>) return restored<dtype, B, SourceOf<X>>(Access::handle(x));
    else if constexpr (std::is_same_v<X, Scalar>) return x.template to<element_t<carry_dtype(dtype)>>();
    else return x;
  }

  /// The result of the op that is being recorded, which is run again in f32 if it has been rounded to 16 bits.
  template <class Op, class... Args>
  [[nodiscard]] Value unrounded([[maybe_unused]] Op const& op, [[maybe_unused]] Args const&... args) const {
    if constexpr (dtype == f32 && (Erased || S != dtype) && !Op::makes_complex)
      if (result.dtype() != dtype) return op(widened(args)...);
    return restored<dtype, B, std::conditional_t<is_complex(dtype), Result, Value>>(Access::stored(result));
  }

  /// The tensors of a list, which have the result's dtype.
  template <TensorList List> [[nodiscard]] static auto each_of(List const& list) {
    SavedList<Saved<dtype, B, Result>> saved;
    for_each_item(list, [&](auto const& item) { saved.items.emplace_back(Access::handle(item)); });
    return saved;
  }

  [[nodiscard]] NodePointer finish() {
    bool const is_real = Results == 1 && !result.is_complex();
    return std::make_shared<GraphNode>(
        is_real ? &accumulate_gradient<real_dtype(dtype), B> : &accumulate_gradient<dtype, B>, std::move(flows_));
  }

 private:
  template <class X> using SourceOf = std::conditional_t<Erased, AnyTensor, Unshaped<X>>;

  template <class X> static auto destination([[maybe_unused]] X const& input) {
    if constexpr (Differentiable<X>) {
      VariableState& state = *Access::inside(input);
      return Destination<SourceOf<X>>{state.current_node(), *state.value};
    } else {
      return Nowhere{};
    }
  }

  template <class X> static auto keep(X const& x) {
    if constexpr (requires(X& saved) { saved.release(); }) return x;
    else return as<dtype>(x);
  }

  template <class F> [[nodiscard]] auto on_one_vector(F const& f) const {
    if constexpr (Results == 1) {
      return f;
    } else {
      return [f, stretches = stretches_of<Results>(results_)](Value const& all, auto const&... kept) {
        return f(transformed(stretches,
                             [&](Stretch const& own) {
                               return all.narrow(0, own.start, product(own.sizes)).reshape(own.sizes);
                             }),
                 kept...);
      };
    }
  }

  template <class Destinations, class F, class... Kept>
  void add(Destinations destinations, F const& f, Kept const&... kept) {
    int const wanted = std::apply([](auto const&... each) { return ((each.node ? 1 : 0) + ...); }, destinations);
    if (wanted == 0) return;
    served += wanted;
    flows_.push_back(std::make_unique<FlowBy<Value, decltype(on_one_vector(f)), Destinations, decltype(keep(kept))...>>(
        operation_, on_one_vector(f), std::move(destinations), keep(kept)...));
  }

  std::span<Handle const> results_;
  std::string_view operation_;
  Flows flows_;
};

/// Calls `f.operator()<S, B>()` with the dtype and backend of a tensor of type X, if that dtype can have a gradient.
template <class X, bool MayBeComplex = true, class F>
void on_inexact([[maybe_unused]] std::string_view operation, [[maybe_unused]] ScalarType dtype,
                [[maybe_unused]] Device device, F const& f) {
  if constexpr (Inexact<X>) {
    f.template operator()<X::dtype(), X::backend()>();
  } else if constexpr (ErasedKind<X>) {
    on_backend(operation, device, [&]<Backend B>() {
      switch_instance<B>(dtype, [&]<ScalarType S>(DtypeTag<S>) {
        if constexpr (is_floating_point(S) || (MayBeComplex && is_complex(S))) f.template operator()<S, B>();
      });
    });
  }
}

/// X, which is the type of a first result, made complex if one of the other tensors is.
template <class X, class... Others> struct JointOf : std::type_identity<X> {};
template <Inexact X, class... Others>
  requires(ComplexTyped<Detached<Others>> || ...)
struct JointOf<X, Others...> : std::type_identity<Tensor<complex_dtype(X::dtype()), X::backend()>> {};
template <class X, class... Others> using Joint = typename JointOf<Unshaped<X>, Others...>::type;

/// The same for a dtype that is known at run time.
template <class... Others> ScalarType joint_dtype(ScalarType dtype, Others const&... others) {
  [[maybe_unused]] auto const holds_complex = []<class T>([[maybe_unused]] T const& other) {
    if constexpr (TensorKind<T>) return other.is_complex();
    else return false;
  };
  return is_floating_point(dtype) && (holds_complex(others) || ...) ? complex_dtype(dtype) : dtype;
}

/// The node of some results, as `derive(tape)` describes it; none if their joint dtype, of type X, takes no gradient.
template <class X, std::size_t Results, bool MayBeComplex = true, class Derive>
NodePointer recorded(std::string_view operation, ScalarType dtype, std::span<Handle const> results,
                     Derive const& derive) {
  NodePointer node;
  on_inexact<X, MayBeComplex>(operation, dtype, results[0]->device, [&]<ScalarType S, Backend B>() {
    // Erased dtypes that compute alike share their derivatives. Beside a complex tensor, another may be real.
    Tape<ErasedKind<X> ? Kernels<B>::matmul_dtype(S) : S, B, ErasedKind<X> || is_complex(S), Results> tape{operation,
                                                                                                           results};
    derive(tape);
    node = tape.finish();
  });
  return node;
}
template <class X, class Derive>
NodePointer recorded(std::string_view operation, Handle const& result, Derive const& derive) {
  return recorded<X, 1>(operation, result->dtype, std::span{&result, 1}, derive);
}

/// The node of one of several results, from which its gradient flows into its stretch of the `joint` one.
template <class X, std::size_t Results>
NodePointer branch_of(NodePointer const& joint, std::string_view operation, ScalarType dtype,
                      std::span<Handle const> results, std::size_t place) {
  auto const stretches = stretches_of<Results>(results);
  Layout all = *results[place];
  all.dtype = dtype;
  all.sizes = {stretches.back().start + results[Results - 1]->numel};
  Sizes const around{stretches[place].start, all.sizes[0] - stretches[place].start - results[place]->numel};
  return recorded<X, 1>(operation, dtype, results.subspan(place, 1), [&](auto& tape) {
    tape.flow_to(joint, all, [around](auto const& grad) { return pad(grad.flatten(), around, -0.0); });
  });
}

/// Calls `f(gradient)` if a variable is a leaf that has one.
template <class F> void with_gradient(VariableState const& variable, F const& f) {
  if (LeafGradient* const collected = variable.gradient())
    collected->if_present([](auto const& gradient) { return transferred_to(gradient, CPU); }, f);
}

/// The derivative of whatever only broadcasts, converts or copies.
inline constexpr auto passed_on = [](auto const& grad) { return grad; };

}  // namespace tenet::detail::inline TENET_TARGET
