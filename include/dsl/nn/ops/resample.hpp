// Resizing by interpolation or by averages, one dim at a time.
#pragma once
#include <numeric>

#include "../../dispatch/composed.hpp"
#include "../../ops/reduce/reduction.hpp"
#include "../../ops/store.hpp"
#include "../../support/choice.hpp"

namespace tenet::detail {

struct ResamplingMode {
  enum class Value : std::uint8_t { nearest, nearest_exact, area, linear, bilinear, trilinear, bicubic };
  static constexpr std::string_view operation = "interpolate";
  static constexpr std::string_view words[]{"nearest",  "nearest-exact", "area",   "linear",
                                            "bilinear", "trilinear",     "bicubic"};
};

/// The factor is given in place of a size.
struct InterpolateOptions {
  std::optional<double> scale_factor{};
  Choice<ResamplingMode> mode = "nearest";
  bool align_corners = false;
};

/// A Mixture while it is on the host.
struct Shares {
  int64_t length = 0;  // of the lines that it reads
  std::vector<int64_t> starts{0}, sources{};
  std::vector<double> weights{};

  [[nodiscard]] int64_t results() const { return std::ssize(starts) - 1; }
  /// A source beyond either end stands for that end. One without weight is left out, for it may be NaN.
  void add(int64_t source, double weight) {
    if (weight == 0) return;
    sources.push_back(clamped(source, 0, length - 1));
    weights.push_back(weight);
  }
  void end_result() { starts.push_back(std::ssize(sources)); }
};

TENET_ROUTINE Shares transposed(Shares const& given) {
  Shares result{given.results(), std::vector<int64_t>(to_size(given.length + 1)), given.sources, given.weights};
  for (int64_t const source : given.sources) ++result.starts[to_size(source + 1)];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<int64_t> next = result.starts;
  for (std::size_t row = 0, entry = 0; entry < given.sources.size(); ++entry) {
    while (to_size(given.starts[row + 1]) <= entry) ++row;
    std::size_t const place = to_size(next[to_size(given.sources[entry])]++);
    result.sources[place] = static_cast<int64_t>(row);
    result.weights[place] = given.weights[entry];
  }
  return result;
}

/// Keys' cubic with a = -0.75, at a distance of at most 2.
inline double cubic_weight(double distance) {
  constexpr double a = -0.75;
  return distance <= 1 ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
                       : ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

/// Neighbouring results lie `step` sources apart.
TENET_ROUTINE Shares shares_of(ResamplingMode::Value mode, int64_t length, int64_t results, double step,
                               bool aligns_corners) {
  using enum ResamplingMode::Value;
  Shares shares{length};
  for (int64_t i = 0; i < results; ++i, shares.end_result()) {
    auto const at = static_cast<double>(i);
    if (mode == area) {
      int64_t const first = i * length / results, last = ceil_div((i + 1) * length, results);
      for (int64_t source = first; source < last; ++source) shares.add(source, 1 / static_cast<double>(last - first));
    } else if (mode == nearest || mode == nearest_exact) {
      // PyTorch breaks ties by rounding to f32, which tells places apart only in lines that are short enough.
      auto const rounded = [&](double x) { return length < (1 << 22) ? double{static_cast<float>(x)} : x; };
      shares.add(static_cast<int64_t>(rounded((at + (mode == nearest ? 0 : 0.5)) * rounded(step))), 1.0);
    } else {
      double const exact = !aligns_corners
                               ? (at + 0.5) * step - 0.5
                               : at * static_cast<double>(length - 1) / static_cast<double>(larger(results - 1, 1));
      double const place = mode == bicubic ? exact : std::fmax(exact, 0), below = std::floor(place);
      for (int k = mode == bicubic ? -1 : 0; k <= (mode == bicubic ? 2 : 1); ++k) {
        double const distance = std::fabs(place - below - k);
        shares.add(static_cast<int64_t>(below) + k, mode == bicubic ? cubic_weight(distance) : 1 - distance);
      }
    }
  }
  return shares;
}

inline namespace TENET_TARGET {

template <ScalarType S, Backend B> Handle mixed(Handle const& x, int64_t dim, Shares const& shares) {
  auto const sent = [&]<ScalarType Dtype>(DtypeTag<Dtype>, auto const& values) {
    Handle const table = Kernels<host_of<B>>::allocate(Dtype, {values.size()}, CPU);
    for (std::size_t i = 0; i < values.size(); ++i)
      table->as<element_t<Dtype>>()[i] = static_cast<element_t<Dtype>>(values[i]);
    return on_device<B>(table, x->device);
  };
  Handle result = Kernels<B>::allocate(S, replaced(x->sizes, dim, shares.results()), x->device);
  if (result->numel > 0)
    Kernels<B>::template mix<S>(result, contiguous<B>(x), lines_along(x->sizes, dim),
                                {sent(DtypeTag<i64>{}, shares.starts), sent(DtypeTag<i64>{}, shares.sources),
                                 sent(DtypeTag<S>{}, shares.weights)});
  return result;
}

/// Mixes each of the last dims. The last is the slowest, so it is done while the tensor is smallest.
template <ScalarType S, Backend B> Handle resampled(Handle x, std::vector<Shares> const& shares) {
  bool const grows = shares.back().results() > shares.back().length;
  // Channels that lie last stay there while the tensor shrinks.
  int64_t const count = std::ssize(shares);
  bool const channels_last =
      !grows && x->rank() == count + 2 && x->sizes[1] >= 8 && x->strides[1] == 1 && !x->contiguous;
  if (channels_last) x = restride::movedim(x, {1}, {-1});
  for (int64_t turn = 0; turn < count; ++turn) {
    int64_t const axis = grows ? count - 1 - turn : turn;
    x = mixed<S, B>(x, (channels_last ? 1 : x->rank() - count) + axis, shares[to_size(axis)]);
  }
  return channels_last ? contiguous<B>(restride::movedim(x, {-1}, {1})) : x;
}

/// A step of the ops below, in a compute dtype.
struct Resample : Operation<Resample> {
  static constexpr std::string_view name = "interpolate";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature{.domain = domain::floating};
  template <ScalarType S, Backend B> Handle run(Handle const& x, std::vector<Shares> const& shares) const {
    return resampled<S, B>(x, shares);
  }
};

struct Interpolate : Composed<Interpolate> {
  static constexpr std::string_view name = "interpolate";
  static constexpr Signature signature{.domain = domain::floating};

  template <class T> T compose(T const& x, Sizes const& size, InterpolateOptions const& options) const {
    return Resample{}(x, plan(x.sizes(), size, options));
  }
  template <class T> T compose(T const& x, int64_t size, InterpolateOptions const& options) const {
    return compose(x, Sizes(larger(x.dim() - 2, 0), size), options);
  }

 private:
  static std::vector<Shares> plan(Sizes const& x, Sizes const& size, InterpolateOptions const& options) {
    using enum ResamplingMode::Value;
    auto const mode = options.mode.value;
    std::string_view const word = ResamplingMode::words[static_cast<int>(mode)];
    int64_t const dims = x.ssize() - 2, wanted = mode <= area ? dims : mode == linear ? 1 : mode == trilinear ? 3 : 2;
    if (dims < 1 || dims != wanted || product(x, 2, x.ssize()) == 0)
      fail<ShapeError>(name, {"the mode ", word, " needs [N, C] and ", larger(wanted, 1),
                              " more dims that are not empty, not the shape ", x});
    if (size.empty() != options.scale_factor.has_value())
      fail<ValueError>(name, {"give either a size or a scale_factor"});
    if (!size.empty() && size.ssize() != dims)
      fail<ShapeError>(name, {"the size ", size, " does not fit the last ", dims, " dims of ", x});
    std::vector<Shares> shares;
    for (int64_t axis = 0; axis < dims; ++axis) {
      auto const length = static_cast<double>(x[2 + axis]);
      double const results =
          options.scale_factor ? std::floor(length * *options.scale_factor) : static_cast<double>(size[axis]);
      if (!(results >= 1 && results <= lane::highest<int>))
        fail<ValueError>(name, {"a size must be positive and below 2^31, not ", results});
      // As in PyTorch, the linear modes copy a dim that keeps its size.
      bool const by_factor = options.scale_factor && (results != length || mode <= area || mode == bicubic);
      shares.push_back(shares_of(mode, x[2 + axis], static_cast<int64_t>(results),
                                 by_factor ? 1 / *options.scale_factor : length / results, options.align_corners));
    }
    return shares;
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Resizes the dims after [N, C], to the given sizes or by a `scale_factor`.
template <detail::TensorArg X>
[[nodiscard]] auto interpolate(X const& x, std::initializer_list<std::int64_t> size,
                               detail::InterpolateOptions const& options = {}) {
  return detail::dispatch(detail::Interpolate{}, x, Sizes(size), options);
}
template <detail::TensorArg X, detail::DimsArg Size>
[[nodiscard]] auto interpolate(X const& x, Size const& size, detail::InterpolateOptions const& options = {}) {
  if constexpr (detail::Integer<Size>)
    return detail::dispatch(detail::Interpolate{}, x, std::int64_t{detail::AnyInteger{size}}, options);
  else return detail::dispatch(detail::Interpolate{}, x, Sizes(size), options);
}
template <detail::TensorArg X> [[nodiscard]] auto interpolate(X const& x, detail::InterpolateOptions const& options) {
  return detail::dispatch(detail::Interpolate{}, x, Sizes{}, options);
}

TENET_USES_UP(interpolate)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
