// Gradients through views and through writes to them. Both follow from where a view lies in its root, whichever
// operations made it.
#pragma once
#include <algorithm>

#include "shared_views.hpp"
#include "tape.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// A view's place in its root, no two of whose elements share memory.
class ViewPlace {
 public:
  ViewPlace(Layout const& view, Layout const& root) : root_numel_{root.numel}, root_is_contiguous_{root.contiguous} {
    auto const [low, high] = root.numel > 0 ? reach(root) : std::pair<int64_t, int64_t>{0, 0};
    span_ = high - low;
    root_.sizes = root.sizes;
    root_.strides = root.strides;
    root_.offset = -low;
    view_.sizes = view.sizes;
    view_.strides = view.strides;
    view_.offset = view.numel > 0 ? (view.data - root.data) / itemsize(root.dtype) - low : 0;
  }

  /// Adds the view's gradient to the root's, which may be absent. Only the first view of a root costs the root's size.
  template <ScalarType S, Backend B> [[nodiscard]] Handle added_to(Handle total, Handle grad) const;

  /// The same view of another tensor that lies as the root does.
  [[nodiscard]] Handle view_of(Handle const& root) const { return within(root, view_); }

  /// The part of the root's gradient that lies under the view, as a copy, so that the rest stays unshared.
  template <Backend B> [[nodiscard]] Handle under_view(Handle const& grad) const {
    return clone<B>(within(lies_as_root(*grad) ? grad : laid_out<B>(grad), view_));
  }

  /// The root's gradient, with zeros under the view.
  template <Backend B> [[nodiscard]] Handle beside_view(Handle const& grad) const {
    Handle result = can_change(grad) ? grad : laid_out<B>(grad);
    Kernels<B>::fill(within(result, view_), ElementBytes{});
    return result;
  }

 private:
  [[nodiscard]] bool lies_as_root(Layout const& grad) const {
    return root_is_contiguous_ ? grad.contiguous : grad.strides == root_.strides;
  }
  [[nodiscard]] bool can_change(Handle const& grad) const { return grad.is_unshared() && lies_as_root(*grad); }
  [[nodiscard]] Handle within(Handle const& grad, restride::Draft const& view) const {
    return grad.view(view.sizes, view.strides, view.offset - root_.offset);
  }

  /// If the view only reorders the root's elements, its gradient with the dims in the root's order.
  [[nodiscard]] Handle in_memory_order(Handle const& grad, restride::Draft const& view) const {
    if (!root_is_contiguous_ || grad->numel != root_numel_ || view.offset != 0) return {};
    Sizes dims, sizes, strides;
    for (int64_t d = 0; d < grad->rank(); ++d) {
      int64_t place = 0;
      while (place < d && strides[place] >= view.strides[d]) ++place;
      dims.insert(place, d);
      sizes.insert(place, view.sizes[d]);
      strides.insert(place, view.strides[d]);
    }
    return is_row_major(sizes, strides) ? restride::permute(grad, dims) : Handle{};
  }

  template <Backend B> [[nodiscard]] Handle laid_out(Handle const& grad) const {
    Handle result = root_.on(Kernels<B>::allocate(grad->dtype, {span_}, grad->device));
    Kernels<B>::copy(result, grad);
    return result;
  }

  restride::Draft root_, view_;  // on memory that spans the root
  int64_t span_ = 0, root_numel_;
  bool root_is_contiguous_;
};

template <ScalarType S, Backend B> Handle ViewPlace::added_to(Handle total, Handle grad) const {
  restride::Draft distinct = view_;
  for (int64_t d = 0; d < distinct.sizes.ssize(); ++d)
    if (distinct.strides[d] == 0 && distinct.sizes[d] > 0) distinct.sizes[d] = 1;
  grad = summed_to<S, B>(grad, distinct.sizes);
  if (Handle const ordered = total ? Handle{} : in_memory_order(grad, distinct))
    return reshaped<B>(ordered, root_.sizes);

  if (!total) total = root_.on(filled<B>(S, {span_}, grad->device, 0));
  else if (!can_change(total)) total = laid_out<B>(total);
  add_in_pieces<S, B>(within(total, distinct), grad);
  return total;
}

/// From a view to its root or, if Around, from a root past a write to that view, to the root as it was. The latter
/// may change the gradient, so it is the last flow of its node.
template <ScalarType S, Backend B, bool Around> class ViewFlow final : public Flow {
 public:
  ViewFlow(NodePointer root, ViewPlace place) : root_{std::move(root)}, place_{std::move(place)} {}

  void run(Handle const& grad, BackwardPass& pass) const override {
    if constexpr (Around) {
      pass.send(root_, place_.beside_view<B>(grad));
    } else {
      Handle& total = pass.total_for(root_);
      total = place_.added_to<S, B>(std::move(total), grad);
    }
  }
  void release_saved() override {}

 private:
  NodePointer root_;
  ViewPlace place_;
};

template <class X> NodePointer link_to_root(VariableState const& view) {
  return recorded<X>("view", view.value, [&]<class T>(T& tape) {
    tape.take(std::make_unique<ViewFlow<T::dtype, T::backend, false>>(view.root->node,
                                                                      ViewPlace{*view.value, *view.root->value}));
  });
}

/// The state of a view, of type X, of another variable.
template <class X> StatePointer view_state(Handle value, StatePointer const& viewed) {
  StatePointer state = make_state(std::move(value));
  state->root = viewed->root ? viewed->root : viewed;
  if (process::records_gradients && (!viewed->root || viewed->link_to_root != nullptr))
    state->link_to_root = &link_to_root<X>;
  (void)state->current_node();
  return state;
}

/// The state of what would have been a view, had the strides allowed: a copy with the elements in the same order.
template <class X, class Copied>
StatePointer reshaped_state(std::string_view operation, Handle const& value, Copied const& copied) {
  if (!process::records_gradients || count_requiring_grad(copied) == 0) return make_state(value);
  return make_state(value, recorded<X>(operation, value, [&](auto& tape) {
                      tape.flow(copied, [sizes = copied.sizes()](auto const& grad) { return grad.reshape(sizes); });
                    }));
}

/// Whether a write to `target` has to be recorded. Throws if it has to and cannot be.
inline bool must_record_write(std::string_view operation, VariableState const& target, bool value_requires_grad) {
  NodePointer const& node = (target.root ? *target.root : target).node;
  if (!process::records_gradients || !(node || value_requires_grad)) return false;
  if (node && node->is_leaf())
    fail<GradError>(
        operation, {"cannot write to a leaf that requires a gradient, or to a view of one; do it under a NoGradGuard"});
  if (target.root && target.link_to_root == nullptr)
    fail<GradError>(
        operation,
        {"cannot record a write to a view that was made under a NoGradGuard; make the view again outside it"});
  return true;
}

/// Calls `write`, which stores `value` in all of `target`, and records that.
template <RecordedKind Target, class Value, class Write>
void overwrite(std::string_view operation, Target const& target, Value const& value, Write const& write) {
  VariableState& written = *Access::inside(target);
  if (!must_record_write(operation, written, count_requiring_grad(value) > 0)) return (void)write();
  VariableState& root = written.root ? *written.root : written;
  NodePointer node = recorded<Unshaped<Target>>(operation, root.value, [&]<class T>(T& tape) {
    if (!written.root) return tape.flow(value, passed_on);
    ViewPlace const place{*written.value, *root.value};
    tape.flow(value, [place](auto const& grad) {
      return Access::adopt<typename T::Value>(place.under_view<T::backend>(Access::handle(grad)));
    });
    if (root.node) tape.take(std::make_unique<ViewFlow<T::dtype, T::backend, true>>(root.node, place));
  });
  write();
  root.node = std::move(node);
}

}  // namespace tenet::detail::inline TENET_TARGET
