// Tensors that record the operations on them.
#pragma once
#include "enrolled.hpp"
#include "recorded_call.hpp"

namespace tenet {

/// The parameter of `backward`: whether to keep the saved tensors for another pass.
struct BackwardOptions {
  bool retain_graph = false;
};

/// Whether this thread records operations on Variables.
[[nodiscard]] inline bool is_grad_enabled() { return detail::process::records_gradients; }

/// Stops this thread from recording while it lives.
class NoGradGuard {
 public:
  [[nodiscard]] NoGradGuard() : paused_{false} {}

 private:
  detail::Recording paused_;
};

namespace detail {

/// The type that holds the values of a tensor or expression.
template <class X> using Evaluated = decltype(std::declval<Detached<X> const&>().eval());

template <class X>
concept DenseTensor = TypedKind<X> || ErasedKind<X>;

/// A Variable with storage, whose tensor converts to a Base.
template <class X, class Base>
concept VariableOf = RecordedKind<X> && !is_traced<Bare<X>> && !JetKind<X> && std::is_convertible_v<Detached<X>, Base>;

namespace base {

/// What a Variable knows of its dtype: at compile time if its Base does.
template <class Self, class Base> struct DtypeMembers {
  [[nodiscard]] ScalarType dtype() const { return Access::handle(static_cast<Self const&>(*this))->dtype; }
  [[nodiscard]] bool is_signed() const { return ::tenet::is_signed(dtype()); }
  [[nodiscard]] bool is_floating_point() const { return ::tenet::is_floating_point(dtype()); }
  [[nodiscard]] bool is_complex() const { return ::tenet::is_complex(dtype()); }
};
template <class Self, TypedKind Base> struct DtypeMembers<Self, Base> {
  [[nodiscard]] static constexpr ScalarType dtype() { return Base::dtype(); }
  [[nodiscard]] static constexpr Backend backend() { return Base::backend(); }
  [[nodiscard]] static constexpr bool is_signed() { return Base::is_signed(); }
  [[nodiscard]] static constexpr bool is_floating_point() { return Base::is_floating_point(); }
  [[nodiscard]] static constexpr bool is_complex() { return Base::is_complex(); }
};

/// The read-only members of a Variable.
template <class Self, class Base>
class RecordedMembers : public Recorded, public Members<Self>, public DtypeMembers<Self, Base> {
 public:
  using tensor_type = Base;

  // Moving copies, so that no Variable is ever without a state.
  RecordedMembers(RecordedMembers const&) = default;
  RecordedMembers& operator=(RecordedMembers const&) = default;

  /// The same elements as a plain tensor, on which nothing is recorded.
  [[nodiscard]] Base detach() const { return Access::adopt<Base>(state_->value); }

  /// Whether backward computes a gradient for it.
  [[nodiscard]] bool requires_grad() const { return state_->current_node() != nullptr; }

  /// Whether it is not the result of a recorded operation.
  [[nodiscard]] bool is_leaf() const { return !requires_grad() || state_->node->is_leaf(); }

  /// Adds, to each leaf that this one element depends on, its derivative with respect to that leaf.
  TENET_TAGGED void backward(BackwardOptions options = {}) const {
    if (this->numel() != 1)
      fail<GradError>("backward", {"a result of shape ", this->sizes(),
                                   " needs a gradient of that shape; pass one, or call it on a sum"});
    if (this->is_complex())
      fail<GradError>("backward",
                      {"a ", this->dtype(), " result needs a gradient; pass one, or call it on a real loss"});
    backward(Base{detach().new_ones(this->sizes())}, options);
  }

  /// The same for any shape, given the gradient of each element.
  template <DenseTensor G> TENET_TAGGED void backward(G const& gradient, BackwardOptions options = {}) const {
    if (!requires_grad())
      fail<GradError>("backward",
                      {"the result depends on nothing that requires a gradient; use a Parameter, or requires_grad_()"});
    if (gradient.sizes() != this->sizes())
      fail<ShapeError>("backward", {"the gradient must have shape ", this->sizes(), ", not ", gradient.sizes()});
    Base const seed = gradient;
    check_same_device("backward", *state_->value, *Access::handle(seed));
    if (seed.dtype() != this->dtype())
      fail<DtypeError>("backward", {"the gradient must be ", this->dtype(), ", not ", seed.dtype()});
    NodePointer const start = state_->node;
    BackwardPass pass;
    on_inexact<Base>("backward", seed.dtype(), seed.device(), [&]<ScalarType S, Backend B>() {
      pass.send(start, other_convention<S, B>(converted<compute_dtype(S), S, B>(Access::handle(seed))));
    });
    pass.run(options.retain_graph);
  }

  /// The variable itself, since it is already computed.
  [[nodiscard]] Variable<Base> eval() const { return Access::adopt<Variable<Base>>(state_); }

  /// As a tensor's `to`; the gradient comes back converted.
  template <auto... Target, class... How> [[nodiscard]] TENET_TAGGED auto to(How... how) const {
    if constexpr (sizeof...(Target) == 0) return variable_of_copy(detach().to(how...));
    else return variable_of_copy(detach().template to<Target...>(how...).eval());
  }

  /// As `AnyTensor::as`.
  template <ScalarType S, Backend B = CPU> [[nodiscard]] TENET_TAGGED auto as() const {
    return variable_of_copy(detach().template as<S, B>());
  }

  using Members<Self>::size;
  template <auto Dim> [[nodiscard]] int64_t size() const { return detach().template size<Dim>(); }

  // The values, as a tensor gives them.
  template <class... T> [[nodiscard]] TENET_TAGGED auto item(ElementIndex auto const&... indices) const {
    return detach().template item<T...>(indices...);
  }
  template <class... T> [[nodiscard]] TENET_TAGGED auto to_vector() const {
    if constexpr (sizeof...(T) == 0) return detach().to_vector();
    else return detach().template to_vector<T...>();
  }
  /// A read-only range of the values, in row-major order.
  [[nodiscard]] auto elements() const { return detach().const_elements(); }
  TENET_TAGGED explicit operator bool() const { return static_cast<bool>(detach()); }

 protected:
  explicit RecordedMembers(StatePointer state) : state_{std::move(state)} {}
  ~RecordedMembers() = default;

  /// The Variable of a tensor that has this one's values.
  template <class Result> [[nodiscard]] TENET_TAGGED Variable<Result> variable_of_copy(Result const& result) const {
    Handle const& value = Access::handle(result);
    if (&*value == &*state_->value) return Access::adopt<Variable<Result>>(state_);
    NodePointer node;
    if (process::records_gradients && requires_grad())
      node = recorded<Unshaped<Result>>("to", value, [&](auto& tape) { tape.flow(eval(), passed_on); });
    return Access::adopt<Variable<Result>>(make_state(value, std::move(node)));
  }

  [[nodiscard]] StatePointer const& inside() const { return state_; }

 private:
  friend Access;
  /// An element's value; if its type is not known, its 0-d view.
  template <class... Indices> [[nodiscard]] TENET_TAGGED auto at(Indices... indices) const {
    if constexpr (TypedKind<Base>) {
      if constexpr (!is_host<Base::backend()>) refuse<Fault::host_only, Self, Indices...>();
      check_index_count(sizeof...(Indices), own_sizes());
      return item(indices...);
    } else {
      check_index_count(sizeof...(Indices), own_sizes());
      return this->index(indices...);
    }
  }
  [[nodiscard]] Handle const& as_handle() const { return state_->value; }
  [[nodiscard]] Sizes const& own_sizes() const { return state_->value->sizes; }
  [[nodiscard]] Device own_device() const { return state_->value->device; }

  StatePointer state_;
};

}  // namespace base
}  // namespace detail

/// A handle to a tensor of type Base and to its place in the graph of recorded operations, which run at once.
template <class Base>
class Variable : public detail::base::RecordedMembers<Variable<Base>, Base>,
                 public detail::base::StoredMembers<Variable<Base>> {
  using Recorded = detail::base::RecordedMembers<Variable, Base>;

 public:
  /// The Variable of a default Base.
  TENET_TAGGED Variable() : Variable{Base{}} {}
  Variable(Variable const&) = default;
  ~Variable() = default;

  /// A leaf that requires no gradient. It shares a tensor, unless that is expanded, and computes an expression.
  template <detail::DenseTensor X>
    requires std::is_convertible_v<X, Base>
  TENET_TAGGED Variable(X&& values) : Recorded{detail::make_state(with_distinct_elements(TENET_FORWARD(values)))} {}

  /// The same variable under another type, where the tensor converts so.
  template <detail::VariableOf<Base> X>
  TENET_TAGGED Variable(X const& other) : Recorded{detail::Access::inside(other)} {
    [[maybe_unused]] Base const checked = other.detach();
  }

  /// Assigning to a named variable rebinds it.
  Variable& operator=(Variable const&) & = default;

  template <detail::ScalarLike X, auto Why = detail::number_assigned>
  Variable& operator=(X const& number) & = delete;  // tenet: this would rebind; write fill_(number)

  /// Assigning to a temporary view, as in `v[0] = x`, writes its elements.
  template <detail::OperandArg X> TENET_TAGGED Variable& operator=(X&& values) && {
    detail::dispatch(detail::Store{}, *this, TENET_FORWARD(values));
    return *this;
  }

  /// Makes a leaf collect a gradient, or stop doing so and keep what it has.
  TENET_TAGGED Variable& requires_grad_(bool required = true) {
    if constexpr (!detail::Differentiable<Variable>) detail::refuse<detail::Fault::not_differentiable, Base>();
    if (required == this->requires_grad()) return *this;
    if (!this->is_leaf())
      detail::fail<GradError>("requires_grad_", {"a recorded result cannot stop requiring a gradient; use detach()"});
    if (!this->is_floating_point() && !this->is_complex())
      detail::fail<DtypeError>("requires_grad_",
                               {"only a floating or complex dtype can require a gradient, not ", this->dtype()});
    detail::VariableState& state = *this->inside();
    if (state.gradient() != nullptr) {
      state.gradient()->set_frozen(!required);
      std::swap(state.node, state.frozen);
      return *this;
    }
    detail::VariableState leaf{with_distinct_elements(this->detach())};
    detail::on_inexact<Base>("requires_grad_", this->dtype(), this->device(), [&]<ScalarType S, Backend B>() {
      leaf.node = std::make_shared<detail::GraphNode>(&detail::accumulate_gradient<detail::compute_dtype(S), B>,
                                                      &detail::deposit_gradient<S, B>);
    });
    state = std::move(leaf);
    return *this;
  }

  /// What backward has added up for this leaf; zeros before the first time.
  [[nodiscard]] TENET_TAGGED Base grad() const {
    if (!this->is_leaf())
      detail::fail<GradError>("grad", {"only a leaf keeps its gradient, and this is the result of an operation"});
    detail::LeafGradient* const collected = this->inside()->gradient();
    if (collected == nullptr) return zeros_like(this->detach());
    return detail::Access::adopt<Base>(
        collected->get([&] { return detail::Handle{detail::Access::handle(zeros_like(this->detach()))}; }));
  }

  /// Whether backward, or a write to `grad()`, has given this leaf a gradient since `zero_grad`.
  [[nodiscard]] TENET_TAGGED bool has_grad() const {
    bool found = false;
    detail::with_gradient(*this->inside(), [&](detail::Handle const& /*gradient*/) { found = true; });
    return found;
  }

  /// Starts the gradient afresh. Tensors that `grad()` gave earlier keep their values.
  void zero_grad() const { this->inside()->forget_gradient(); }

  /// As a tensor's `copy_`, and recorded.
  template <detail::TensorArg X> TENET_TAGGED Variable& copy_(X&& source) const {
    detail::overwrite("copy_", *this, source, [&] { this->detach().copy_(detail::unrecorded(TENET_FORWARD(source))); });
    return const_cast<Variable&>(*this);
  }

  /// As a tensor's `pin_memory`, and recorded.
  [[nodiscard]] TENET_TAGGED Variable pin_memory() const { return this->variable_of_copy(this->detach().pin_memory()); }

 private:
  friend detail::Access;
  Variable(detail::Access /*key*/, detail::StatePointer state) : Recorded{std::move(state)} {}

  // A view's gradient is placed by address, so each element of its root needs one of its own.
  TENET_TAGGED static detail::Handle with_distinct_elements(Base const& values) {
    return detail::Access::handle(detail::overlaps_itself(*detail::Access::handle(values)) ? values.clone() : values);
  }
};

template <detail::DenseTensor X> Variable(X) -> Variable<detail::Evaluated<X>>;
template <detail::RecordedKind X> Variable(X) -> Variable<detail::Detached<X>>;
template <detail::PoisonKind X> Variable(X) -> Variable<Tensor<f32>>;

/// A leaf that requires a gradient from the start, and that cannot be rebound by mistake.
template <class Base> class Parameter : public Variable<Base>, public detail::base::Enrolled {
 public:
  static constexpr auto tensor_function = disabled;

  template <class X>
    requires(!detail::RecordedKind<X> && std::is_convertible_v<X, Base>)
  TENET_TAGGED explicit Parameter(X const& values) : Variable<Base>{values} {
    this->requires_grad_();
  }

  template <detail::TensorKind X> Parameter& operator=(X const& /*values*/) {
    detail::refuse<detail::Fault::parameter_rebound, X>();
    return *this;
  }
};

template <detail::TensorKind X> Parameter(X) -> Parameter<detail::Evaluated<X>>;

namespace tenet_functions::inline TENET_TARGET {

/// Prints a variable's values, and whether it requires a gradient.
template <detail::RecordedKind X> std::ostream& operator<<(std::ostream& out, X const& x) {
  return out << detail::printed(out, *detail::transferred_to(detail::Access::handle(x), CPU), x.device(),
                                x.requires_grad());
}

}  // namespace tenet_functions::inline TENET_TARGET

using tenet_functions::operator<<;
}  // namespace tenet
