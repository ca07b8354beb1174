// The forms that the corpus's reductions share.
#pragma once
#include "../registry.hpp"

namespace conformance {

/// Reduces x over the `dim` argument, or over all dims if it is null.
template <class F, class... Options> Value reduced(Value const& x, Arguments const& a, F f, Options const&... options) {
  if (a.given("dim")) return f(x, a.sizes("dim"), options..., a.flag("keepdim"));
  if (a.flag("keepdim")) return f(x, options..., tenet::keepdim);
  return f(x, options...);
}

/// tenet's spelling of PyTorch's `dtype` argument: convert first, and narrow an integer total again.
template <class F> Value in_dtype(Arguments const& a, F f) {
  if (!a.given("dtype")) return f(a.input());
  Value const result = f(a.input().to(a.dtype()));
  return tenet::can_cast(a.dtype(), tenet::i64) ? result.to(a.dtype()) : result;
}

}  // namespace conformance

#define REDUCTION_OP(function)                                                                  \
  Op {                                                                                          \
    #function, [](Arguments const& a) { return reduced(a.input(), a, OVERLOADS_OF(function)); } \
  }
#define TOTAL_OP(function)                                                                       \
  Op {                                                                                           \
    #function, [](Arguments const& a) {                                                          \
      return in_dtype(a, [&](Value const& x) { return reduced(x, a, OVERLOADS_OF(function)); }); \
    }                                                                                            \
  }
