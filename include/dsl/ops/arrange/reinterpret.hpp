// Views of the same memory in another dtype.
#pragma once
#include "../views.hpp"

namespace tenet::detail::rules {
struct AsReal {
  static constexpr Extents apply(Extents x) {
    if (x.ranked()) x.push(2);
    return x;
  }
};
struct AsComplex {
  static constexpr Extents apply(Extents x) {
    if (x.rank == 0 || (x.rank > 0 && x.at[x.rank - 1] >= 0 && x.at[x.rank - 1] != 2))
      return Extents::failed(Fault::pairs);
    if (x.ranked()) --x.rank;
    return x;
  }
};
}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

/// Where the item sizes differ, the last dim grows or shrinks.
inline Handle reinterpreted(std::string_view operation, Handle const& x, ScalarType dtype) {
  int64_t const from = itemsize(x->dtype), to = itemsize(dtype), last = x->rank() - 1;
  restride::Draft draft{x};
  bool fits = reinterpret_cast<std::uintptr_t>(x->data) % to_size(itemsize(real_dtype(dtype))) == 0;
  if (from != to) {
    fits = fits && last >= 0 && (x->strides[last] == 1 || x->sizes[last] <= 1) && x->sizes[last] * from % to == 0;
    for (int64_t d = 0; fits && d < last; ++d) {
      fits = x->sizes[d] <= 1 || x->strides[d] * from % to == 0;
      draft.strides[d] = x->strides[d] * from / to;
    }
    if (fits) {
      draft.sizes[last] = x->sizes[last] * from / to;
      draft.strides[last] = 1;
    }
  }
  if (!fits)
    fail<ShapeError>(operation,
                     {x->dtype, " of sizes ", x->sizes, " and strides ", x->strides,
                      " does not lie as whole, aligned elements of ", dtype, "; clone() it, or change its last dim"});
  return x.view_as(dtype, draft.sizes, draft.strides);
}

template <ScalarType Target> struct ViewAs : Operation<ViewAs<Target>> {
  static constexpr std::string_view name = "view";
  static constexpr Effect effect = Effect::reinterprets;
  static constexpr int differentiable_results = 0;
  template <class X> static constexpr bool keeps_shape() {
    if constexpr (TypedKind<X>) return itemsize(X::dtype()) == itemsize(Target);
    else return false;
  }
  template <class X> using Shaped = Known<std::conditional_t<keeps_shape<X>(), shape_of<X>, AnyShape>>;
  template <ScalarType S, Backend B> HandleOf<Target> run(Handle const& x) const {
    return {reinterpreted(name, x, Target)};
  }
};

struct ViewAsReal : Operation<ViewAsReal> {
  static constexpr std::string_view name = "view_as_real";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature{.domain = domain::complex};
  static constexpr Effect effect = Effect::reinterprets;
  template <class X> using Shaped = Infer<rules::AsReal, shape_of<X>>;
  template <ScalarType S, Backend B> HandleOf<real_dtype(S)> run(Handle const& x) const {
    return {restride::as_real(x)};
  }
};

struct ViewAsComplex : Operation<ViewAsComplex> {
  static constexpr std::string_view name = "view_as_complex";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr Effect effect = Effect::reinterprets;
  static constexpr bool makes_complex = true;
  template <class X> using Shaped = Infer<rules::AsComplex, shape_of<X>>;
  template <ScalarType S, Backend B> HandleOf<complex_dtype(S)> run(Handle const& x) const {
    if (compute_dtype(S) != S)
      fail<DtypeError>(name, {"no complex dtype has parts of ", S, "; convert with to<f32>()"});
    if (x->rank() == 0 || x->sizes.back() != 2) fail<ShapeError>(name, {"the shape ", x->sizes, " does not end in 2"});
    return {restride::select(reinterpreted(name, x, complex_dtype(S)), -1, 0)};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A view of the same bytes as elements of dtype S.
template <ScalarType S, detail::TensorArg X> [[nodiscard]] auto view(X const& x) {
  return detail::dispatch(detail::ViewAs<S>{}, x);
}
/// A view of the real and imaginary parts, along a new last dim.
template <detail::TensorArg X> [[nodiscard]] auto view_as_real(X const& x) {
  return detail::dispatch(detail::ViewAsReal{}, x);
}
/// A view of pairs along the last dim as complex numbers.
template <detail::TensorArg X> [[nodiscard]] auto view_as_complex(X const& x) {
  return detail::dispatch(detail::ViewAsComplex{}, x);
}

TENET_USES_UP(view)
TENET_USES_UP(view_as_real)
TENET_USES_UP(view_as_complex)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
