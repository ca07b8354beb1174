// Copies between a Fixed and a tensor, and printing.
#pragma once
#include "fixed.hpp"

namespace tenet::detail::inline TENET_TARGET::fixed {

template <class X> inline constexpr bool holds_tensor = KindsOf<X>::tensors;

template <class First, class... Rest>
decltype(auto) first_tensor(First const& first, [[maybe_unused]] Rest const&... rest) {
  if constexpr (TensorKind<First>) return first;
  else if constexpr (!holds_tensor<First>) return first_tensor(rest...);
  else if constexpr (requires { first.front(); }) return first.front();
  else return std::apply([](auto const&... items) -> decltype(auto) { return first_tensor(items...); }, first);
}

/// An argument, with each Fixed in it copied to a tensor on the model's device.
template <class X, class Model> decltype(auto) beside(X const& x, [[maybe_unused]] Model const& model) {
  if constexpr (TensorList<X> && KindsOf<X>::fixed) {
    return transformed(x, [&](auto const& item) { return beside(item, model); });
  } else if constexpr (!SmallKind<X>) {
    return x;
  } else if constexpr (!Number<typename X::value_type>) {
    refuse<Fault::item_beside_tensor, X, Model>();
    return Dependent<X, Poison>{};
  } else if constexpr (!requires { Model::backend(); }) {
    return Dependent<X, AnyTensor>{shared_or_copied(x)}.to(model.device());
  } else if constexpr (is_host<Model::backend()>) {
    return shared_or_copied(x);
  } else {
    return shared_or_copied(x).template to<Model::backend()>(model.device(), non_blocking);
  }
}

}  // namespace tenet::detail::inline TENET_TARGET::fixed

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A copy of a typed tensor that has these sizes; they may be left out if they are in its type.
template <auto... Extents, detail::TypedKind X> [[nodiscard]] auto to_fixed(X const& x) {
  constexpr bool is_given = sizeof...(Extents) > 0 || !detail::FixedShape<detail::shape_of<X>>;
  using Sh = std::conditional_t<is_given, Shape<int{Extents}...>, detail::shape_of<X>>;
  Tensor<X::dtype(), CPU, Sh> const host = x.template to<CPU>().contiguous();
  detail::fixed::SmallOf<X::dtype(), detail::Lanes<f32, 1>, Sh> result;
  std::memcpy(static_cast<void*>(result.data()), host.const_data(), sizeof result);
  return result;
}

/// Prints a Fixed as the tensor of its values.
template <ScalarType S, auto... Extents> std::ostream& operator<<(std::ostream& out, Fixed<S, Extents...> const& x) {
  Fixed<S, Extents...> copy = x;
  detail::Layout const layout{.data = reinterpret_cast<std::byte*>(copy.data()),
                              .dtype = S,
                              .device = CPU,
                              .numel = x.numel(),
                              .sizes = x.sizes(),
                              .strides = detail::contiguous_strides(x.sizes())};
  return out << detail::printed(out, layout, CPU);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet {
using tenet_functions::operator<<;
}  // namespace tenet
