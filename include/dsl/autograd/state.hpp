// What the copies of a Variable share.
#pragma once
#include "../dispatch/operands.hpp"
#include "graph.hpp"

namespace tenet::detail {

struct VariableState {
  Handle value;
  NodePointer node{};  // absent if no gradient is required

  NodePointer frozen{};  // the node of a leaf that requires none for now

  // A view takes its gradient from the variable that owns the storage, whose node changes with each recorded write.
  std::shared_ptr<VariableState> root{};
  NodePointer (*link_to_root)(VariableState const& view) = nullptr;  // absent for a view made under NoGradGuard
  int64_t linked_order = 0;

  std::weak_ptr<void const> history{};  // what an optimizer keeps of it

  /// Null unless it is a leaf that requires a gradient, or did.
  [[nodiscard]] LeafGradient* gradient() const {
    return node ? node->gradient.get() : frozen ? frozen->gradient.get() : nullptr;
  }

  void forget_gradient() const {
    if (LeafGradient* const collected = gradient()) collected->forget();
  }

  [[nodiscard]] NodePointer const& current_node() {
    if (link_to_root == nullptr) return node;
    if (int64_t const order = root->node ? root->node->order : 0; order != linked_order) {
      node = root->node ? link_to_root(*this) : nullptr;
      linked_order = order;
    }
    return node;
  }
};

using StatePointer = std::shared_ptr<VariableState>;

inline StatePointer make_state(Handle value, NodePointer node = {}) {
  return std::make_shared<VariableState>(VariableState{std::move(value), std::move(node)});
}

template <class X>
concept Inexact = TypedKind<X> && category(X::dtype()) >= Category::floating;
template <class X>
concept ComplexTyped = TypedKind<X> && is_complex(X::dtype());

/// A Variable whose dtype is floating or complex, or may be.
template <class X>
concept Differentiable = RecordedKind<X> && (ErasedKind<Detached<X>> || Inexact<Detached<X>>);

/// How many of the Variables in an argument require a gradient.
template <class X> int count_requiring_grad([[maybe_unused]] X const& argument) {
  int count = 0;
  if constexpr (Differentiable<X>) count = argument.requires_grad() ? 1 : 0;
  if constexpr (TensorList<X>) for_each_item(argument, [&](auto const& item) { count += count_requiring_grad(item); });
  return count;
}

[[noreturn]] inline void fail_freed(std::string_view operation) {
  fail<GradError>("backward", {"the tensors that ", operation,
                               " saved were freed by an earlier backward; pass {.retain_graph = true} to that one"});
}

/// The values that a tensor had when an operation saved it for backward.
class SavedHandle {
 public:
  explicit SavedHandle(Reading saved) : saved_{std::move(saved)} {}

  void release() { saved_ = {}; }

  [[nodiscard]] Reading const& reading(std::string_view operation) const {
    if (!saved_) fail_freed(operation);
    return saved_;
  }

 private:
  Reading saved_;
};

}  // namespace tenet::detail
