// The ways in which many public functions and members hand their arguments on.
#pragma once
#include "dispatch.hpp"

// A temporary expression is used up by the call that gets it; see `dispatch`. So each member has an overload for one.

// A member that calls the free function of its name, for use in a mixin `template <class Self>`.
#define TENET_MEMBER_ON(Reference, condition, member, function)                                          \
  template <auto... Given, class... Args>                                                                \
    requires(condition)                                                                                  \
  [[nodiscard]] TENET_TAGGED constexpr auto member(Args&&... args) Reference {                           \
    if constexpr (sizeof...(Given) == 0)                                                                 \
      return ::tenet::function(static_cast<Self Reference>(*this), TENET_FORWARD(args)...);              \
    else return ::tenet::function<Given...>(static_cast<Self Reference>(*this), TENET_FORWARD(args)...); \
  }
#define TENET_MEMBER_AS(member, function)         \
  TENET_MEMBER_ON(const&, true, member, function) \
  TENET_MEMBER_ON(&&, holds_readers<Self>, member, function)
#define TENET_MEMBER(function) TENET_MEMBER_AS(function, function)

// The same for a function of the tensor alone, which is cheaper to compile.
#define TENET_UNARY_MEMBER(function)                                         \
  [[nodiscard]] TENET_TAGGED constexpr auto function() const& {              \
    return ::tenet::function(static_cast<Self const&>(*this));               \
  }                                                                          \
  template <Spent Own = Self> [[nodiscard]] TENET_TAGGED auto function()&& { \
    return ::tenet::function(static_cast<Own&&>(*this));                     \
  }

// A further overload, whose first parameter can be given in braces.
#define TENET_BRACED_MEMBER_ON(Reference, condition, member, function, Braced)                    \
  template <class... Args>                                                                        \
    requires(condition)                                                                           \
  [[nodiscard]] TENET_TAGGED constexpr auto member(Braced first, Args const&... args) Reference { \
    return ::tenet::function(static_cast<Self Reference>(*this), first, args...);                 \
  }
#define TENET_BRACED_MEMBER_AS(member, function, Braced)         \
  TENET_BRACED_MEMBER_ON(const&, true, member, function, Braced) \
  TENET_BRACED_MEMBER_ON(&&, holds_readers<Self>, member, function, Braced)
#define TENET_BRACED_MEMBER(function, Braced) TENET_BRACED_MEMBER_AS(function, function, Braced)

// That overload for a member that is written out.
#define TENET_MEMBER_USES_UP(member)                                                      \
  template <auto... Given, class... Args>                                                 \
    requires ::tenet::detail::holds_readers<Self>                                         \
  [[nodiscard]] TENET_TAGGED auto member(Args&&... args)&& {                              \
    Self const own = static_cast<Self&&>(*this);                                          \
    if constexpr (sizeof...(Given) == 0) return own.member(held(TENET_FORWARD(args))...); \
    else return own.template member<Given...>(held(TENET_FORWARD(args))...);              \
  }

// And for a function that takes its tensors by const reference.
#define TENET_USES_UP(function)                                                                    \
  template <auto... Given, class... Args>                                                          \
    requires(detail::Spent<Args> || ...) &&                                                        \
            requires(Args&&... args) { function<Given...>(detail::held(TENET_FORWARD(args))...); } \
  [[nodiscard]] auto function(Args&&... args) {                                                    \
    return function<Given...>(detail::held(TENET_FORWARD(args))...);                               \
  }

// A function of a tensor x and of further parameters, given as `(, int a, int b)`. It takes by const reference whatever
// it need not use up, so that it is no better a match than a user's own function of that name.
#define TENET_UNWRAPPED(...) __VA_ARGS__
#define TENET_OF_ONE(function, parameters, ...)                                               \
  template <detail::TensorArg X>                                                              \
  [[nodiscard]] TENET_INLINE constexpr auto function(X const& x TENET_UNWRAPPED parameters) { \
    return __VA_ARGS__;                                                                       \
  }                                                                                           \
  template <detail::TensorArg X>                                                              \
    requires detail::Spent<X>                                                                 \
  [[nodiscard]] TENET_INLINE constexpr auto function(X&& x TENET_UNWRAPPED parameters) {      \
    return __VA_ARGS__;                                                                       \
  }

// For a function whose second parameter is an integer, to which C++ would round a floating number.
#define TENET_REFUSES_FRACTION(function)                                    \
  template <detail::TensorArg X, std::floating_point Number, class... Rest> \
  auto function(X&& /*x*/, Number /*second*/, Rest&&... /*rest*/) {         \
    return detail::refused<detail::Fault::fraction, X>();                   \
  }

// The overloads of a function along one dim: f(x, dim) and f<dim>(x).
#define TENET_ALONG_DIM(function, Op)                                                                        \
  TENET_OF_ONE(function, (, std::int64_t dim), detail::dispatch(detail::Op{}, TENET_FORWARD(x), Sizes{dim})) \
  TENET_REFUSES_FRACTION(function)                                                                           \
  template <auto Dim, detail::TensorArg X> [[nodiscard]] constexpr auto function(X&& x) {                    \
    return detail::dispatch(detail::Op{}, TENET_FORWARD(x), detail::Static<Dim>{});                          \
  }
