// The ways in which many public functions and members hand their arguments on.
#pragma once
#include "dispatch.hpp"

// A member that calls the free function of its name, for use in a mixin `template <class Self>`.
#define TENET_MEMBER_AS(member, function)                                                                          \
  template <auto... Given, class... Args> [[nodiscard]] TENET_TAGGED constexpr auto member(Args&&... args) const { \
    if constexpr (sizeof...(Given) == 0)                                                                           \
      return ::tenet::function(static_cast<Self const&>(*this), TENET_FORWARD(args)...);                           \
    else return ::tenet::function<Given...>(static_cast<Self const&>(*this), TENET_FORWARD(args)...);              \
  }
#define TENET_MEMBER(function) TENET_MEMBER_AS(function, function)

// The same for a function of the tensor alone, which is cheaper to compile.
#define TENET_UNARY_MEMBER(function)                           \
  [[nodiscard]] TENET_TAGGED constexpr auto function() const { \
    return ::tenet::function(static_cast<Self const&>(*this)); \
  }

// A further overload, whose first parameter can be given in braces.
#define TENET_BRACED_MEMBER_AS(member, function, Braced)                                                               \
  template <class... Args> [[nodiscard]] TENET_TAGGED constexpr auto member(Braced first, Args const&... args) const { \
    return ::tenet::function(static_cast<Self const&>(*this), first, args...);                                         \
  }
#define TENET_BRACED_MEMBER(function, Braced) TENET_BRACED_MEMBER_AS(function, function, Braced)

// The overloads of a function along one dim: f(x, dim) and f<dim>(x).
#define TENET_ALONG_DIM(function, Op)                                                             \
  template <detail::TensorArg X> [[nodiscard]] constexpr auto function(X&& x, std::int64_t dim) { \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), Sizes{dim});                          \
  }                                                                                               \
  template <auto Dim, detail::TensorArg X> [[nodiscard]] constexpr auto function(X&& x) {         \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::Static<Dim>{});               \
  }
