// The faces of towers: what a function gets from `jvp` or `grad`, and what its operations give.
#pragma once
#include "../autograd/picked.hpp"
#include "aliases.hpp"
#include "launch.hpp"
#include "order.hpp"

namespace tenet::detail {
inline namespace TENET_TARGET {

template <class Op> struct JetCall;
template <class Base, class Order> class ElementJet;
template <class Values, class Order, jets::Moving Bits> class JetExpr;

template <class X> inline constexpr bool is_jet_expression = false;
template <class Values, class Order, jets::Moving Bits>
inline constexpr bool is_jet_expression<JetExpr<Values, Order, Bits>> = true;

namespace jets {

using StatePointer = std::shared_ptr<State>;

template <class X> Toolkit const* toolkit_for([[maybe_unused]] Layout const& x) {
  if constexpr (TypedKind<X>) {
    return toolkit<X::dtype(), X::backend()>();
  } else {
    Toolkit const* kit = on_backend("checkpoint", x.device, []<Backend B>() { return toolkit<i64, B>(); });
    on_inexact<X>("checkpoint", x.dtype, x.device, [&]<ScalarType S, Backend B>() { kit = toolkit<S, B>(); });
    return kit;
  }
}

/// The tower of any dense tensor, as it is now.
template <class X> Tower tower_of(X&& x) {
  using T = Bare<X>;
  if constexpr (is_jet_expression<T>) {
    return T{TENET_FORWARD(x)}.computed();
  } else if constexpr (JetKind<T>) {
    return Access::inside(x)->tower();
  } else if constexpr (RecordedKind<T>) {
    VariableState& state = *Access::inside(x);
    return {state.value, toolkit_for<Detached<T>>(*state.value), state.current_node()};
  } else if constexpr (requires { Access::taken(TENET_FORWARD(x)); }) {
    return {Access::taken(TENET_FORWARD(x)), toolkit<T::dtype(), T::backend()>()};
  } else {
    Handle values = Access::handle(TENET_FORWARD(x));
    Toolkit const* const kit = toolkit_for<T>(*values);
    return {std::move(values), kit};
  }
}

/// A tensor, a Variable or a jet, on a tower's own elements.
template <class X> X face_of(Tower tower) {
  if (!JetKind<X> && Inexact<X> && tower.level > 0) fail_escaped("grad");
  if constexpr (JetKind<X>) return Access::adopt<X>(std::make_shared<State>(std::move(tower)));
  else if constexpr (RecordedKind<X>) return Access::adopt<X>(make_state(tower.values(), tower.bottom().node));
  else return Access::adopt<X>(tower.values());
}

/// The Mapping of one tower by a function of a tensor of type X.
template <class X, class F> Mapping on_tensor(F f) {
  return [f = std::move(f)](Towers x) {
    InUse use;
    return listed(tower_of(f(Access::adopt<X>(x[0].data.values(use))).eval()));
  };
}

template <class Order, class X> constexpr void check_holds() {
  if constexpr (!Order::template holds<OrderOf<X>>) refuse<Fault::derivative_dropped, X>();
}

}  // namespace jets
}  // namespace TENET_TARGET

template <class Values, class Order, jets::Moving Bits>
inline constexpr bool holds_readers<JetExpr<Values, Order, Bits>> = true;

namespace base {

/// The read-only members of a jet, whose values are a Base.
template <class Self, class Base, class Order>
struct JetMembers : Carrying, Overridable, Members<Self>, DtypeMembers<Self, Base> {
  using tensor_type = Base;
  using order_type = Order;

  template <class Op, class... Args> static auto tensor_function(Op const& op, Args&&... args) {
    return JetCall<Op>::run(op, TENET_FORWARD(args)...);
  }

  /// As a tensor's `to`; the derivatives are converted too.
  template <auto... Target, class... How> [[nodiscard]] auto to(How... how) const {
    auto const converted = [=](auto const& x) { return x.template to<Target...>(how...); };
    using From = Evaluated<Base>;
    using To = Evaluated<decltype(converted(std::declval<From>()))>;
    if constexpr (!Inexact<To>) {
      return converted(self().detach());
    } else if constexpr (std::is_same_v<From, To> && sizeof...(How) == 0) {
      return self().eval();
    } else {
      auto const back = [device = this->device()](To const& x) {
        return x.template to<From::dtype(), From::backend()>(device);
      };
      return jets::face_of<Jet<To, Order>>(jets::linearly(jets::listed(jets::tower_of(self())),
                                                          jets::on_tensor<From>(converted), jets::on_tensor<To>(back)));
    }
  }

  using Members<Self>::size;
  template <auto Dim> [[nodiscard]] int64_t size() const { return self().detach().template size<Dim>(); }

  // The values, as constants.
  template <class... T> [[nodiscard]] auto item(ElementIndex auto const&... indices) const {
    return self().detach().template item<T...>(indices...);
  }
  [[nodiscard]] auto to_vector() const { return self().detach().to_vector(); }
  explicit operator bool() const { return static_cast<bool>(self().detach()); }

  /// Whether any derivative passes through it.
  [[nodiscard]] bool requires_grad() const { return Access::inside(self().eval())->whole().depth() > 0; }

 private:
  friend Access;
  [[nodiscard]] Self const& self() const { return static_cast<Self const&>(*this); }

  /// A plain number would lose its derivatives.
  template <class... Indices> [[nodiscard]] auto at(Indices... indices) const {
    check_index_count(sizeof...(Indices), this->sizes());
    return Access::adopt<ElementJet<Tensor<Base::dtype(), Base::backend(), Shape<>>, Order>>(
        Access::inside(this->index(indices...)));
  }
};

/// Those of one that is computed.
template <class Self, class Base, class Order> class HeldJet : public JetMembers<Self, Base, Order> {
 public:
  // Moving copies, so that no jet is ever without a state.
  HeldJet(HeldJet const&) = default;
  HeldJet& operator=(HeldJet const&) = default;

  /// The values, through which no derivative passes.
  [[nodiscard]] Base detach() const { return Access::adopt<Base>(state_->values()); }
  [[nodiscard]] Jet<Base, Order> eval() const { return Access::adopt<Jet<Base, Order>>(state_); }

 protected:
  explicit HeldJet(jets::StatePointer state) : state_{std::move(state)} {}
  ~HeldJet() = default;

 private:
  friend Access;
  [[nodiscard]] jets::StatePointer const& inside() const { return state_; }
  [[nodiscard]] Handle as_handle() const { return state_->values(); }
  [[nodiscard]] Sizes const& own_sizes() const { return state_->sizes; }
  [[nodiscard]] Device own_device() const { return state_->whole().layout().device; }

  jets::StatePointer state_;
};

}  // namespace base

inline namespace TENET_TARGET {

/// A handle to a tensor of type Base and to its derivatives.
template <class Base, class Order>
class Jet : public base::HeldJet<Jet<Base, Order>, Base, Order>, public base::StoredMembers<Jet<Base, Order>> {
  using Held = base::HeldJet<Jet, Base, Order>;

 public:
  Jet() : Jet{Base{}} {}
  Jet(Jet const&) = default;
  ~Jet() = default;

  /// Shares another jet, and computes an expression. Writes to it never reach a tensor or a Variable that it began as.
  template <TensorKind X>
    requires(!std::is_same_v<Bare<X>, Jet> && std::is_convertible_v<Detached<X>, Base>)
  Jet(X&& values) : Held{state_of(TENET_FORWARD(values))} {
    jets::check_holds<Order, X>();
    [[maybe_unused]] Base const checked = Access::adopt<Evaluated<X>>(Access::handle(*this));
  }

  /// Assigning to a named jet rebinds it.
  Jet& operator=(Jet const&) & = default;

  template <ScalarLike X, auto Why = number_assigned>
  Jet& operator=(X const& number) & = delete;  // tenet: this would rebind; write fill_(number)

  /// Assigning to a temporary view, as in `u[0] = x`, writes its elements.
  template <OperandArg X> Jet& operator=(X&& values) && {
    dispatch(Store{}, *this, TENET_FORWARD(values));
    return *this;
  }

 private:
  friend Access;
  Jet(Access /*key*/, jets::StatePointer state) : Held{std::move(state)} {}

  template <class X> static jets::StatePointer state_of(X&& values) {
    if constexpr (JetKind<X> && !is_jet_expression<Bare<X>>) return Access::inside(values);
    else return std::make_shared<jets::State>(jets::tower_of(TENET_FORWARD(values)));
  }
};

#define TENET_UPDATE_ELEMENT(symbol, Op)                               \
  template <OperandArg X> ElementJet& operator symbol(X && operand)& { \
    return *this = dispatch(Op{}, *this, TENET_FORWARD(operand));      \
  }                                                                    \
  template <OperandArg X> void operator symbol(X&& operand)&& {        \
    std::move(*this) = dispatch(Op{}, *this, TENET_FORWARD(operand));  \
  }

/// What `u(i)` gives. As with a plain tensor's element, a named one is a copy, and assigning to a temporary writes to
/// u.
template <class Base, class Order> class ElementJet : public Jet<Base, Order> {
  using Number = Jet<Base, Order>;

 public:
  ElementJet(ElementJet const&) = default;
  ~ElementJet() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator)
  ElementJet& operator=(ElementJet const&) & = default;
  template <OperandArg X> ElementJet& operator=(X const& value) & {
    Number const own = this->new_empty({});
    dispatch(Store{}, own, value);
    Number::operator=(own);
    return *this;
  }
  template <OperandArg X> void operator=(X&& value) && {
    dispatch(Store{}, Access::adopt<Number>(place_), TENET_FORWARD(value));
  }
  // NOLINTEND(misc-unconventional-assign-operator)
  TENET_COMPOUND_ASSIGNMENTS(TENET_UPDATE_ELEMENT)

 private:
  friend Access;
  ElementJet(Access /*key*/, jets::StatePointer place)
      : Number{jets::face_of<Number>(place->tower())}, place_{std::move(place)} {}

  jets::StatePointer place_;
};

#define TENET_REFUSE_UPDATE(symbol, Op) \
  template <OperandArg X> void operator symbol(X const& /*operand*/) const& { refuse<Fault::read_only, X>(); }
#define TENET_UPDATE_PICKED(symbol, Op) \
  TENET_REFUSE_UPDATE(symbol, Op)       \
  template <OperandArg X> void operator symbol(X&& operand)&& { write(dispatch(Op{}, *this, TENET_FORWARD(operand))); }

/// What an assignment to a temporary `u[indices]` writes to.
struct PickedOfJet {
  jets::StatePointer source;
  std::vector<Index> subscripts;
};

/// A jet that is read-only. If tensors picked its elements from one that is not, assigning to a temporary scatters.
template <class Base, class Order, bool Writable>
class PickedJet : public base::HeldJet<PickedJet<Base, Order, Writable>, Base, Order> {
 public:
  static constexpr bool is_stored = false;

  PickedJet(PickedJet const&) = default;
  ~PickedJet() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator)
  void operator=(PickedJet const& values) && { write(values); }
  template <OperandArg X> void operator=(X&& values) && { write(TENET_FORWARD(values)); }
  template <OperandArg X> void operator=(X const& /*values*/) const& { refuse<Fault::read_only, X>(); }
  // NOLINTEND(misc-unconventional-assign-operator)
  TENET_COMPOUND_ASSIGNMENTS(TENET_UPDATE_PICKED)

 private:
  friend Access;
  PickedJet(Access /*key*/, std::pair<jets::StatePointer, PickedOfJet> parts)
      : base::HeldJet<PickedJet, Base, Order>{std::move(parts.first)}, from_{std::move(parts.second)} {}

  template <class X> void write(X&& values) const {
    if constexpr (Writable)
      Access::adopt<Jet<Base, Order>>(from_.source).index_put_(from_.subscripts, TENET_FORWARD(values));
    else refuse<Fault::read_only, X>();
  }

  PickedOfJet from_;
};

/// A pointwise expression of jets: that of their values, and a tower for each leaf that moves.
template <class Values, class Order, jets::Moving Bits>
class JetExpr : public base::JetMembers<JetExpr<Values, Order, Bits>, Values, Order> {
 public:
  static constexpr bool is_stored = false;
  static constexpr jets::Moving moving = Bits;

  JetExpr(JetExpr const&) = default;
  JetExpr(JetExpr&&) noexcept = default;
  JetExpr& operator=(JetExpr const&) & = default;
  JetExpr& operator=(JetExpr&&) & noexcept = default;
  ~JetExpr() = default;

  template <OperandArg X>
    requires(!std::is_same_v<Bare<X>, JetExpr>)
  void operator=(X&& /*values*/) const& {  // NOLINT(misc-unconventional-assign-operator)
    refuse<Fault::read_only, X>();
  }
  TENET_COMPOUND_ASSIGNMENTS(TENET_REFUSE_UPDATE)

  [[nodiscard]] Values detach() const { return values_; }
  [[nodiscard]] auto eval() const& { return Jet<Evaluated<Values>, Order>{*this}; }
  [[nodiscard]] auto eval() && { return Jet<Evaluated<Values>, Order>{std::move(*this)}; }

 private:
  friend Access;
  template <class Op> friend struct JetCall;
  template <class X> friend jets::Tower jets::tower_of(X&& x);

  JetExpr(Access /*key*/, std::pair<Values, jets::Towers> parts)
      : values_{std::move(parts.first)}, towers_{std::move(parts.second)} {}

  [[nodiscard]] jets::Tower computed() && {
    using Node = typename decltype(Access::lazy(values_))::Node;
    using Formula = jets::FormulaOf<Node, Bits, Values::backend(), Order::forward, Order::backward>;
    auto const fusion =
        std::make_shared<jets::Fusion>(std::make_shared<Formula>(Access::lazy(std::move(values_))), 0, false);
    return std::move((*fusion)(std::move(towers_))[0]);
  }

  /// If it `stores`, its first moving leaf takes its values, and the others stand still.
  [[nodiscard]] auto hoistable(bool stores) && {
    constexpr int holder = __builtin_ctzll(Bits);
    jets::Tower const stored = stores ? JetExpr{*this}.computed() : jets::Tower{};
    auto lazy = Access::lazy(std::move(values_));
    using Node = Hoistable<typename decltype(lazy)::Node, holder>;
    if (stores) {
      for (jets::Tower& tower : towers_) tower = tower.constant();
      towers_[0] = stored;
      lazy.leaves[holder] = {stored.bottom().data};
    }
    using Part = Expr<Values::dtype(), Values::backend(), shape_of<Values>, Node>;
    return Access::adopt<JetExpr<Part, Order, Bits>>(
        std::pair{Access::adopt<Part>(Lazy<Node>{{lazy.node, stores}, std::move(lazy.leaves), stores ? 0 : lazy.key}),
                  std::move(towers_)});
  }

  [[nodiscard]] Handle as_handle() const { return Access::handle(values_); }
  [[nodiscard]] Sizes own_sizes() const { return values_.sizes(); }
  [[nodiscard]] Device own_device() const { return values_.device(); }

  Values values_;
  jets::Towers towers_;
};

#undef TENET_UPDATE_ELEMENT
#undef TENET_UPDATE_PICKED
#undef TENET_REFUSE_UPDATE

}  // namespace TENET_TARGET
}  // namespace tenet::detail
