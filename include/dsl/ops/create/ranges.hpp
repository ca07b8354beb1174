// Constructors of evenly spaced values, and of the identity matrix.
#pragma once
#include "create.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class T> struct Progression {
  T start, step;
  TENET_LANE lane::Vec<T, 1> operator()(int64_t i) const { return lane::Vec<T, 1>{step} * i + start; }
};

/// 0, 1, ..., count - 1 in i64.
template <Backend B> Handle counting(int64_t count, Device device) {
  return tabulated<i64, B>({count}, device, Progression<int64_t>{0, 1});
}

struct Arange {
  static constexpr std::string_view name = "arange";
  static constexpr Domain domain = domain::real_numeric;
  Scalar start, end, step;

  [[nodiscard]] Category kind() const {
    return std::max({category(start), category(end), category(step), Category::integer});
  }

  template <ScalarType S, Backend B> Handle make(Device device) const {
    int64_t const count = length();
    // Whole numbers stay exact past 2^53.
    if (kind() == Category::integer)
      return tabulated<S, B>({count}, device, Progression<int64_t>{start.to<int64_t>(), step.to<int64_t>()});
    return tabulated<S, B>({count}, device, Progression<double>{start.to<double>(), step.to<double>()});
  }

  [[nodiscard]] int64_t length() const {
    double const steps = (end.to<double>() - start.to<double>()) / step.to<double>();
    bool const whole = kind() == Category::integer, rises = step.to<double>() > 0;
    auto const low = (rises ? start : end).to<int64_t>(), high = (rises ? end : start).to<int64_t>();
    if (!(steps >= 0 && steps < 0x1p62) || kind() == Category::complex || (whole && low > high))
      fail<ValueError>(name, {"no finite range goes from ", start, " to ", end, " in steps of ", step});
    if (!whole) return static_cast<int64_t>(std::ceil(steps));
    std::uint64_t const span = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
    std::uint64_t const stride = rises ? step.to<std::uint64_t>() : -step.to<std::uint64_t>();
    return static_cast<int64_t>(span / stride + (span % stride != 0 ? 1 : 0));
  }
};

/// Each half is counted from its own end, so both ends are exact.
struct EvenSteps {
  double start[2], end[2];  // real and imaginary
  int64_t count;

  [[nodiscard]] TENET_LANE Lanes<f64, 1> part(int which, int64_t i) const {
    // The distance between the ends may overflow, though the steps that are taken from either do not.
    auto const steps = static_cast<double>(larger(count - 1, 2));
    Lanes<f64, 1> const plain = (end[which] - start[which]) / steps,
                        step =
                            blend(is_infinite(plain), Lanes<f64, 1>{end[which] / steps - start[which] / steps}, plain);
    return i < larger(count / 2, 1) ? step * i + start[which] : step * (i + 1 - count) + end[which];
  }
  TENET_LANE Lanes<c128, 1> operator()(int64_t i) const { return {part(0, i), part(1, i)}; }
};

/// The same between whole numbers, exactly, with each value truncated.
struct WholeSteps {
  __extension__ using Wide = __int128;
  Wide start, end;
  int64_t count;

  TENET_LANE Lanes<i64, 1> operator()(int64_t i) const {
    int64_t const steps = larger(count - 1, 1);
    return static_cast<std::uint64_t>((start * (steps - i) + end * i) / steps);
  }
};

struct Linspace {
  static constexpr std::string_view name = "linspace";
  static constexpr Domain domain = domain::numeric;
  Scalar start, end;
  int64_t count;

  template <ScalarType S, Backend B> Handle make(Device device) const {
    if (count < 0) fail<ValueError>(name, {"the number of steps must not be negative, but is ", count});
    for (Scalar const& bound : {start, end}) check_fits(name, bound, S);
    if constexpr (category(S) == Category::integer) {
      return tabulated<S, B>({count}, device, WholeSteps{start.to<element_t<S>>(), end.to<element_t<S>>(), count});
    } else {
      auto const from = start.to<std::complex<double>>(), to = end.to<std::complex<double>>();
      return tabulated<S, B>({count}, device, EvenSteps{{from.real(), from.imag()}, {to.real(), to.imag()}, count});
    }
  }
};

struct Identity {
  static constexpr std::string_view name = "eye";
  static constexpr bool is_dtype_blind = true;
  static constexpr Domain domain = domain::any;
  int64_t rows, columns;

  template <Backend B> Handle make(ScalarType dtype, Device device) const {
    checked_numel(name, {rows, columns});
    Handle result = filled<B>(dtype, {rows, columns}, device, 0);
    Kernels<B>::fill(restride::diagonal(result, 0, 0, 1), ElementBytes::of(dtype, 1));
    return result;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The values from `start` (or 0) up to `end`, a step apart; i64 if all are integers, unless a dtype is given.
template <ScalarType S, Backend B = CPU>
[[nodiscard]] Tensor<S, B> arange(Scalar const& start, Scalar const& end, Scalar const& step = 1) {
  return detail::create<S, B>(detail::Arange{start, end, step});
}
template <ScalarType S, Backend B = CPU> [[nodiscard]] Tensor<S, B> arange(Scalar const& end) {
  return arange<S, B>(0, end);
}
template <detail::Number... T>
  requires(sizeof...(T) >= 1 && sizeof...(T) <= 3)
[[nodiscard]] auto arange(T... bounds) {
  return arange<detail::literal_dtype<int, T...>>(bounds...);
}
template <class Maker = detail::Arange>
[[nodiscard]] auto arange(Scalar const& start, Scalar const& end, Scalar const& step, Options const& options) {
  Maker const range{start, end, step};
  return detail::create(range, options, detail::scalar_dtype(range.kind(), detail::default_floating()));
}
template <class Maker = detail::Arange>
[[nodiscard]] auto arange(Scalar const& start, Scalar const& end, Options const& options) {
  return arange<Maker>(start, end, 1, options);
}
template <class Maker = detail::Arange> [[nodiscard]] auto arange(Scalar const& end, Options const& options) {
  return arange<Maker>(0, end, 1, options);
}

/// `steps` evenly spaced values from `start` to `end`, both included.
template <ScalarType S = f32, Backend B = CPU>
[[nodiscard]] Tensor<S, B> linspace(Scalar const& start, Scalar const& end, std::int64_t steps) {
  return detail::create<S, B>(detail::Linspace{start, end, steps});
}
template <class Maker = detail::Linspace>
[[nodiscard]] auto linspace(Scalar const& start, Scalar const& end, std::int64_t steps, Options const& options) {
  auto const kind = std::max({detail::category(start), detail::category(end), detail::Category::floating});
  return detail::create(Maker{start, end, steps}, options, detail::scalar_dtype(kind, detail::default_floating()));
}

/// A matrix with ones on its diagonal; square unless the number of columns is given.
template <ScalarType S = f32, Backend B = CPU, detail::Integer Columns>
[[nodiscard]] Tensor<S, B> eye(std::int64_t rows, Columns columns) {
  return detail::create<S, B>(detail::Identity{rows, detail::AnyInteger{columns}});
}
template <ScalarType S = f32, Backend B = CPU> [[nodiscard]] Tensor<S, B> eye(std::int64_t rows) {
  return eye<S, B>(rows, rows);
}
template <ScalarType S = f32, Backend B = CPU, detail::FixedShape Sh>
  requires(detail::static_rank<Sh> == 2)
[[nodiscard]] Tensor<S, B, Sh> eye(Sh shape) {
  Sizes const sizes = detail::known_sizes(shape);
  return eye<S, B>(sizes[0], sizes[1]);
}
template <class Maker = detail::Identity>
[[nodiscard]] auto eye(std::int64_t rows, std::int64_t columns, Options const& options) {
  return detail::create(Maker{rows, columns}, options, detail::default_floating());
}
template <class Maker = detail::Identity> [[nodiscard]] auto eye(std::int64_t rows, Options const& options) {
  return eye<Maker>(rows, rows, options);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
