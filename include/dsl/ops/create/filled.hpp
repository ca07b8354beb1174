// Constructors of tensors that hold one value.
#pragma once
#include "create.hpp"

namespace tenet::detail::inline TENET_TARGET {

struct Filling {
  static constexpr bool is_dtype_blind = true;
  static constexpr Domain domain = domain::any;
  std::string_view name;
  Sizes sizes;
  std::optional<Scalar> value;

  template <Backend B> Handle make(ScalarType dtype, Device device) const {
    checked_numel(name, sizes);
    if (!value) return Kernels<B>::allocate(dtype, sizes, device);
    check_fits(name, *value, dtype);
    return filled<B>(dtype, sizes, device, *value);
  }
};

/// The static shape of a tensor made like another.
template <class X> using ShapeLike = std::conditional_t<is_ranked<shape_of<X>>, shape_of<X>, AnyShape>;

}  // namespace tenet::detail::inline TENET_TARGET

// A constructor from sizes, from a static shape and from options, and its `_like` forms.
#define TENET_FILLED(function, value)                                                                                \
  template <ScalarType S = f32, Backend B = CPU> [[nodiscard]] Tensor<S, B> function(Sizes const& sizes) {           \
    return detail::create<S, B>(detail::Filling{#function, sizes, value});                                           \
  }                                                                                                                  \
  TENET_FROM_BARE_SIZES(function)                                                                                    \
  template <ScalarType S = f32, Backend B = CPU, detail::FixedShape Sh>                                              \
  [[nodiscard]] Tensor<S, B, Sh> function(Sh shape) {                                                                \
    return detail::create<S, B, Sh>(detail::Filling{#function, detail::known_sizes(shape), value});                  \
  }                                                                                                                  \
  template <class Maker = detail::Filling> [[nodiscard]] auto function(Sizes const& sizes, Options const& options) { \
    return detail::create(Maker{#function, sizes, value}, options, detail::default_floating());                      \
  }                                                                                                                  \
  template <detail::TensorKind X> [[nodiscard]] auto function##_like(X const& x) {                                   \
    return detail::create_beside<detail::ShapeLike<X>>(x, detail::Filling{#function, x.sizes(), value});             \
  }                                                                                                                  \
  template <ScalarType S, detail::TensorKind X> [[nodiscard]] auto function##_like(X const& x) {                     \
    return detail::create<S, X::backend(), detail::ShapeLike<X>>(detail::Filling{#function, x.sizes(), value},       \
                                                                 x.device());                                        \
  }                                                                                                                  \
  template <detail::TensorKind X> [[nodiscard]] auto function##_like(X const& x, Options const& options) {           \
    return detail::create(detail::Filling{#function, x.sizes(), value}, options, x.dtype(), x.device());             \
  }                                                                                                                  \
  TENET_USES_UP(function##_like)

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A tensor whose elements are not set.
TENET_FILLED(empty, std::nullopt)
// As good a match as std::empty, and more constrained.
template <detail::Integer T> [[nodiscard]] auto empty(std::initializer_list<T> sizes) {
  return empty<f32, detail::Dependent<T, std::integral_constant<Backend, CPU>>::value>(Sizes(sizes));
}
/// A tensor of zeros.
TENET_FILLED(zeros, 0)
/// A tensor of ones.
TENET_FILLED(ones, 1)

/// A tensor that holds one value, whose kind gives the dtype unless that is given.
template <ScalarType S, Backend B = CPU> [[nodiscard]] Tensor<S, B> full(Sizes const& sizes, Scalar const& value) {
  return detail::create<S, B>(detail::Filling{"full", sizes, value});
}
template <ScalarType S, Backend B = CPU, detail::FixedShape Sh>
[[nodiscard]] Tensor<S, B, Sh> full(Sh shape, Scalar const& value) {
  return detail::create<S, B, Sh>(detail::Filling{"full", detail::known_sizes(shape), value});
}
template <detail::Number T> [[nodiscard]] auto full(Sizes const& sizes, T value) {
  return full<detail::literal_dtype<T>>(sizes, value);
}
template <detail::NumberTensor X> [[nodiscard]] auto full(Sizes const& sizes, X const& value) {
  return full<X::dtype()>(sizes, value);
}
template <detail::FixedShape Sh, detail::Number T> [[nodiscard]] auto full(Sh shape, T value) {
  return full<detail::literal_dtype<T>>(shape, value);
}
template <class Maker = detail::Filling>
[[nodiscard]] auto full(Sizes const& sizes, Scalar const& value, Options const& options) {
  return detail::create(Maker{"full", sizes, value}, options,
                        detail::scalar_dtype(detail::category(value), detail::default_floating()));
}

/// A tensor like x that holds one value.
template <detail::TensorKind X> [[nodiscard]] auto full_like(X const& x, Scalar const& value) {
  return detail::create_beside<detail::ShapeLike<X>>(x, detail::Filling{"full", x.sizes(), value});
}
template <ScalarType S, detail::TensorKind X> [[nodiscard]] auto full_like(X const& x, Scalar const& value) {
  return detail::create<S, X::backend(), detail::ShapeLike<X>>(detail::Filling{"full", x.sizes(), value}, x.device());
}
template <detail::TensorKind X> [[nodiscard]] auto full_like(X const& x, Scalar const& value, Options const& options) {
  return detail::create(detail::Filling{"full", x.sizes(), value}, options, x.dtype(), x.device());
}

TENET_USES_UP(full_like)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

#undef TENET_FILLED

// A member that makes a tensor with the receiver's dtype and device, or with those that are given.
#define TENET_NEW_MEMBER(member, maker, ...)                                            \
  [[nodiscard]] TENET_TAGGED auto member(__VA_ARGS__) const {                           \
    return create_beside(static_cast<Self const&>(*this), maker);                       \
  }                                                                                     \
  template <ScalarType S> [[nodiscard]] TENET_TAGGED auto member(__VA_ARGS__) const {   \
    return create<S, Self::backend()>(maker, static_cast<Self const&>(*this).device()); \
  }                                                                                     \
  [[nodiscard]] TENET_TAGGED auto member(__VA_ARGS__, Options const& options) const {   \
    auto const& self = static_cast<Self const&>(*this);                                 \
    return create(maker, options, self.dtype(), self.device());                         \
  }

namespace tenet::detail::base {

template <class Self> struct FilledMembers {
  TENET_NEW_MEMBER(new_empty, (Filling{"new_empty", sizes, std::nullopt}), Sizes const& sizes)
  TENET_NEW_MEMBER(new_zeros, (Filling{"new_zeros", sizes, 0}), Sizes const& sizes)
  TENET_NEW_MEMBER(new_ones, (Filling{"new_ones", sizes, 1}), Sizes const& sizes)
  TENET_NEW_MEMBER(new_full, (Filling{"new_full", sizes, value}), Sizes const& sizes, Scalar const& value)
};

}  // namespace tenet::detail::base
