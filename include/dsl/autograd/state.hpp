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

/// A tensor that backward reads, as long as nobody has written to it.
class SavedHandle {
 public:
  explicit SavedHandle(Handle const& handle) : saved_{handle} {}

  void release() { saved_ = {}; }

  [[nodiscard]] Handle const& checked(std::string_view operation) const {
    if (!saved_.tensor())
      fail<GradError>("backward",
                      {"the tensors that ", operation,
                       " saved were freed by an earlier backward; pass {.retain_graph = true} to that one"});
    if (saved_.is_written())
      fail<GradError>("backward", {"a tensor of shape ", saved_.tensor()->sizes, " that ", operation,
                                   " saved has been written to since; write to a clone() of it, or after backward"});
    return saved_.tensor();
  }

 private:
  Watched saved_;
};

}  // namespace tenet::detail
