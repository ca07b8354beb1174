// The members of tensors that have storage, typed or erased: their layout, and writing to them.
#pragma once
#include "members.hpp"

namespace tenet::detail::base {

// Calls ONE with each compound assignment and its op.
#define TENET_COMPOUND_ASSIGNMENTS(ONE) \
  ONE(+=, Add)                          \
  ONE(-=, Sub)                          \
  ONE(*=, Mul)                          \
  ONE(/=, Div)                          \
  ONE(%=, Remainder) ONE(&=, BitwiseAnd) ONE(|=, BitwiseOr) ONE(^=, BitwiseXor) ONE(<<=, LeftShift) ONE(>>=, RightShift)

#define TENET_UPDATE_IN_PLACE(symbol, Op)                                          \
  template <OperandArg X> TENET_TAGGED Self& operator symbol(X && operand) const { \
    update(Op{}, self(), TENET_FORWARD(operand));                                  \
    return self();                                                                 \
  }

template <class Self> struct StoredMembers {
  static constexpr bool is_stored = true;

  /// The step between elements along each dim, in elements.
  [[nodiscard]] Sizes strides() const { return handle()->strides; }
  /// The step along one dim.
  [[nodiscard]] int64_t stride(int64_t dim) const {
    return handle()->strides[existing_dim("stride", dim, handle()->rank())];
  }
  /// Whether the elements lie row-major with no gaps.
  [[nodiscard]] bool is_contiguous() const { return handle()->contiguous; }
  /// A view with any sizes and strides, `offset` elements past the first, within the memory that this one spans.
  [[nodiscard]] TENET_TAGGED auto as_strided(Sizes const& sizes, Sizes const& strides, int64_t offset = 0) const {
    return dispatch(AsStrided{}, static_cast<Self const&>(*this), sizes, strides, offset);
  }

  /// Whether the elements are in page-locked host memory.
  [[nodiscard]] TENET_TAGGED bool is_pinned() const { return detail::is_pinned(handle()); }
  /// A copy in page-locked host memory, or the tensor itself if it is there.
  [[nodiscard]] TENET_TAGGED Self pin_memory() const { return Access::adopt<Self>(pinned(handle())); }

  /// Writes the values of a tensor of any dtype and device, which broadcasts to this one.
  template <TensorArg X> TENET_TAGGED Self& copy_(X&& source) const {
    if constexpr (SmallKind<X>) {
      copy_(shared_or_copied(source));
    } else if constexpr (ErasedKind<X> || (ErasedKind<Self> && TypedKind<X>)) {
      dispatch(Store{}, self(), Dependent<X, AnyTensor>{TENET_FORWARD(source)}.to(self().device()).to(self().dtype()));
    } else if constexpr (!TypedKind<X>) {
      dispatch(Store{}, self(), TENET_FORWARD(source));
    } else if constexpr (Bare<X>::backend() != Self::backend()) {
      copy_(std::forward<X>(source).template to<Self::backend()>(self().device()));
    } else if constexpr (Bare<X>::dtype() != Self::dtype()) {
      copy_(std::forward<X>(source).template to<Self::dtype()>());
    } else {
      if constexpr (!is_host<Self::backend()>)
        if (source.device() != self().device())
          return copy_(std::forward<X>(source).template to<Self::backend()>(self().device()));
      dispatch(Store{}, self(), TENET_FORWARD(source));
    }
    return self();
  }
  /// Sets every element to a value.
  TENET_TAGGED Self& fill_(Scalar const& value) const { return run(Store{}, value); }
  /// Sets every element to zero.
  TENET_TAGGED Self& zero_() const { return fill_(0); }

  TENET_COMPOUND_ASSIGNMENTS(TENET_UPDATE_IN_PLACE)

  // The in-place forms of the functions of the same names.
  template <class Low, class High = std::nullopt_t const&>
  TENET_TAGGED Self& clamp_(Low&& low, High&& high = std::nullopt) const {
    if constexpr (!OperandArg<High>) update(ClampOneSide<true>{}, self(), TENET_FORWARD(low));
    else if constexpr (!OperandArg<Low>) update(ClampOneSide<false>{}, self(), TENET_FORWARD(high));
    else update(Clamp{}, self(), TENET_FORWARD(low), TENET_FORWARD(high));
    return self();
  }
  TENET_TAGGED Self& masked_fill_(TensorArg auto&& mask, OperandArg auto&& value) const {
    update(MaskedFill{}, self(), TENET_FORWARD(mask), TENET_FORWARD(value));
    return self();
  }
  TENET_TAGGED Self& scatter_(int64_t dim, TensorArg auto&& index, OperandArg auto&& source) const {
    return run(Scatter<false, true>{}, dim, TENET_FORWARD(index), TENET_FORWARD(source));
  }
  TENET_TAGGED Self& scatter_add_(int64_t dim, TensorArg auto&& index, TensorArg auto&& source) const {
    return run(Scatter<true, true>{}, dim, TENET_FORWARD(index), TENET_FORWARD(source));
  }
  TENET_TAGGED Self& index_add_(int64_t dim, TensorArg auto&& index, TensorArg auto&& source) const {
    return run(IndexAdd<true>{}, dim, TENET_FORWARD(index), TENET_FORWARD(source));
  }
  TENET_TAGGED Self& index_put_(std::vector<Index> const& subscripts, OperandArg auto&& values,
                                IndexPutOptions options = {}) const {
    return run(IndexPutList<true>{}, subscripts, TENET_FORWARD(values), options);
  }

 private:
  // As in PyTorch, `const` applies to the handle and not to the elements.
  [[nodiscard]] Self& self() const { return const_cast<Self&>(static_cast<Self const&>(*this)); }
  [[nodiscard]] decltype(auto) handle() const { return Access::stored(static_cast<Self const&>(*this)); }
  template <class Op, class... Args> Self& run(Op const& op, Args&&... args) const {
    dispatch(op, self(), TENET_FORWARD(args)...);
    return self();
  }
};

#undef TENET_UPDATE_IN_PLACE

}  // namespace tenet::detail::base
