// Discrete Fourier transforms. One along several dims is one along each in turn.
#pragma once
#include "../dispatch/composed.hpp"
#include "../tensor/expressions.hpp"
#include "../tensor/tensor.hpp"

namespace tenet::fft {

/// Which direction is divided by the length; with `ortho`, both are by its root.
enum class Norm : std::uint8_t { backward, forward, ortho };
/// The parameters of a transform along one dim: the signal's length, to which it is cut or padded with zeros.
struct FftOptions {
  std::optional<std::int64_t> n{};
  std::int64_t dim = -1;
  Norm norm = Norm::backward;
};
/// The same for several dims. Without dims, the last ones are taken, one for each length; a length of -1 stays.
struct FftnOptions {
  Sizes s{}, dim{};
  Norm norm = Norm::backward;
};

}  // namespace tenet::fft

namespace tenet::detail::inline TENET_TARGET {

/// What a transform gives: a whole spectrum, its first half for a real signal, or the real signal of such a half.
enum class Spectral : std::uint8_t { whole, half, real };

/// Cuts a dim to a length, or pads it with zeros.
template <class T> T resized(T const& x, int64_t dim, int64_t length) {
  if (length <= x.size(dim)) return x.narrow(dim, 0, length);
  Sizes widths(2 * (x.dim() - dim), 0);
  widths.back() = length - x.size(dim);
  return pad(x, widths);
}

/// The sums of x * e^(sign 2 pi i jk / length), scaled.
template <Spectral Kind> struct Dft : Operation<Dft<Kind>> {
  static constexpr std::string_view name = "fft";
  static constexpr Linearity linearity = Linearity::in_all;
  static constexpr Signature signature{.domain = domain::inexact};
  int64_t dim, length;
  int sign;
  double scale;

  template <ScalarType S, Backend B> auto run(Handle const& given) const {
    constexpr ScalarType In = Kind == Spectral::real   ? complex_dtype(S)
                              : Kind == Spectral::half ? real_dtype(compute_dtype(S))
                                                       : compute_dtype(S);
    constexpr ScalarType Out = Kind == Spectral::real ? real_dtype(In) : complex_dtype(S);
    int64_t const half = length / 2 + 1;
    Tensor<In, B> const x =
        resized(typed<In, B>(converted<In, S, B>(given)), dim, Kind == Spectral::real ? half : length);
    Handle const rows = contiguous<B>(restride::transpose(Access::handle(x), dim, -1));
    Handle const result = Kernels<B>::allocate(
        Out, replaced(rows->sizes, rows->rank() - 1, Kind == Spectral::half ? half : length), given->device);
    using Library = typename FourierOf<B, element_t<In>, element_t<Out>>::type;
    if (result->numel > 0) Library::transform(result, rows, static_cast<int>(length), sign, scale);
    return HandleOf<Out>{contiguous<B>(restride::transpose(result, dim, -1))};
  }
};

/// The matrix of a transform is symmetric, so its gradient is a transform in the same direction.
template <Spectral Kind> void derive(Dft<Kind> op, auto& tape, auto const& x) {
  tape.flow(x, [op, size = x.size(op.dim)](auto const& grad) {
    if constexpr (Kind != Spectral::real) {
      return resized(Dft<Spectral::whole>{{}, op.dim, op.length, op.sign, op.scale}(grad), op.dim, size);
    } else {
      auto const half = Dft<Spectral::half>{{}, op.dim, op.length, op.sign, op.scale}(grad);
      // These frequencies stand for their mirror images too.
      half.narrow(op.dim, 1, (op.length - 1) / 2) *= 2;
      return resized(half, op.dim, size);
    }
  });
}

/// The dims of a transform, and the signal's length along each.
struct SignalSizes {
  Sizes dims, lengths;

  SignalSizes(std::string_view operation, Sizes const& sizes, fft::FftnOptions const& options, int64_t usual_count,
              bool is_halved)
      : dims{options.dim}, lengths{options.s} {
    int64_t const count = !dims.empty()      ? dims.ssize()
                          : !lengths.empty() ? lengths.ssize()
                          : usual_count > 0  ? usual_count
                                             : larger(sizes.ssize(), 1);
    for (int64_t d = -count; d < 0 && options.dim.empty(); ++d) dims.push_back(d);
    if (lengths.empty()) lengths = Sizes(count, -1);
    if (lengths.ssize() != count)
      fail<ShapeError>(operation, {"the lengths ", lengths, " do not match the dims ", dims});
    DimSet::of(operation, dims, sizes.ssize());
    for (int64_t i = 0; i < count; ++i) {
      dims[i] = existing_dim(operation, dims[i], sizes.ssize());
      if (lengths[i] == -1) lengths[i] = is_halved && i == count - 1 ? 2 * (sizes[dims[i]] - 1) : sizes[dims[i]];
      if (lengths[i] < 1 || lengths[i] > lane::highest<int>)
        fail<ValueError>(operation, {"a signal's length must lie in [1, 2^31), not ", lengths[i]});
    }
  }
};

/// The names of a transform along all dims, one and two, and what it does.
struct TransformFamily {
  std::string_view names[3];
  Spectral kind;
  bool is_inverse;
};
inline constexpr TransformFamily fft_family{{"fftn", "fft", "fft2"}, Spectral::whole, false},
    ifft_family{{"ifftn", "ifft", "ifft2"}, Spectral::whole, true},
    rfft_family{{"rfftn", "rfft", "rfft2"}, Spectral::half, false},
    irfft_family{{"irfftn", "irfft", "irfft2"}, Spectral::real, true},
    hfft_family{{"hfftn", "hfft", "hfft2"}, Spectral::real, false},
    ihfft_family{{"ihfftn", "ihfft", "ihfft2"}, Spectral::half, true};

/// A transform of one family, along as many dims as it usually takes: 1, 2, or 0 for all.
template <TransformFamily const& Family, int Count> struct Transform : Composed<Transform<Family, Count>> {
  static constexpr std::string_view name = Family.names[Count];
  static constexpr Signature signature{.domain = Family.kind == Spectral::half ? domain::real : domain::any,
                                       .lift = Lift::to_floating};
  static constexpr Spectral kind = Family.kind;

  struct KeepsRank {
    static constexpr Extents apply(Extents x) {
      for (int d = 0; d < x.rank; ++d) x.at[d] = Extents::is_name(x.at[d]) ? x.at[d] : Extents::unknown;
      return x.ranked() && x.rank < larger(Count, 1) ? Extents::failed(Fault::dim_range) : x;
    }
  };
  /// Without options, only the last extent of a halved spectrum changes.
  struct AsUsual {
    static constexpr Extents apply(Extents x) {
      if (x.rank < larger(Count, 1)) return KeepsRank::apply(x);
      int64_t& last = x.at[x.rank - 1];
      if (kind != Spectral::whole)
        last = last < 1 ? Extents::unknown : kind == Spectral::half ? last / 2 + 1 : 2 * (last - 1);
      return x;
    }
  };
  template <class X, class... Given>
  using Shaped = Infer<std::conditional_t<sizeof...(Given) == 0, AsUsual, KeepsRank>, shape_of<X>>;

  template <class T> auto compose(T const& x, fft::FftOptions const& options) const {
    if (options.n.value_or(1) < 1) fail<ValueError>(name, {"n must be positive, not ", options.n.value_or(1)});
    return compose(x, fft::FftnOptions{{options.n.value_or(-1)}, {options.dim}, options.norm});
  }

  template <class T> auto compose(T const& x, fft::FftnOptions const& options = {}) const {
    using Complex = WrappedLike<Tensor<complex_dtype(T::dtype()), T::backend()>, T>;
    SignalSizes const signal{name, x.sizes(), options, Count, kind == Spectral::real};
    bool const is_divided = (options.norm == fft::Norm::backward) == Family.is_inverse;
    auto const along = [&]<Spectral Kind>(int64_t i, auto const& values) {
      auto const length = static_cast<double>(signal.lengths[i]);
      double const scale = options.norm == fft::Norm::ortho ? 1 / std::sqrt(length) : is_divided ? 1 / length : 1;
      return Dft<Kind>{{}, signal.dims[i], signal.lengths[i], Family.is_inverse ? 1 : -1, scale}(values);
    };
    // The real side belongs to the last dim.
    int64_t const last = signal.dims.ssize() - 1;
    auto const along_others = [&](Complex values) {
      for (int64_t i = last; i-- > 0;) values = along.template operator()<Spectral::whole>(i, values);
      return values;
    };
    if constexpr (kind == Spectral::real)
      return along.template operator()<kind>(last, along_others(x.template to<Complex::dtype()>()));
    else return along_others(along.template operator()<kind>(last, x));
  }
};

template <bool Inverse> struct Shift : Composed<Shift<Inverse>> {
  static constexpr std::string_view name = Inverse ? "ifftshift" : "fftshift";
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  static constexpr bool is_dtype_blind = true;
  template <class X, class Dims> using Shaped = Known<shape_of<X>>;

  template <class T> T compose(T const& x, Sizes dims) const {
    for (int64_t d = 0, count = dims.empty() ? x.dim() : 0; d < count; ++d) dims.push_back(d);
    Sizes shifts;
    for (int64_t const dim : dims) shifts.push_back(x.size(existing_dim(name, dim, x.dim())) / (Inverse ? -2 : 2));
    return dims.empty() ? x.clone() : roll(x, shifts, dims);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

#define TENET_TRANSFORM(function, family, count, Options)                                \
  [[nodiscard]] auto function(detail::TensorArg auto const& x) {                         \
    return detail::dispatch(detail::Transform<detail::family, count>{}, x);              \
  }                                                                                      \
  [[nodiscard]] auto function(detail::TensorArg auto const& x, Options const& options) { \
    return detail::dispatch(detail::Transform<detail::family, count>{}, x, options);     \
  }                                                                                      \
  TENET_USES_UP(function)

// A transform along one dim, and those along the last two and along all, whose names end in 2 and n.
#define TENET_TRANSFORMS(function)                                \
  TENET_TRANSFORM(function, function##_family, 1, FftOptions)     \
  TENET_TRANSFORM(function##2, function##_family, 2, FftnOptions) \
  TENET_TRANSFORM(function##n, function##_family, 0, FftnOptions)

namespace tenet::fft::inline TENET_TARGET {

/// The spectrum of a signal.
TENET_TRANSFORMS(fft)
/// The inverse of `fft`.
TENET_TRANSFORMS(ifft)
/// The spectrum of a real signal, without the negative frequencies of the last dim.
TENET_TRANSFORMS(rfft)
/// The inverse of `rfft`, of an even length unless one is given.
TENET_TRANSFORMS(irfft)
/// The real spectrum of a Hermitian signal, from its first half.
TENET_TRANSFORMS(hfft)
/// The inverse of `hfft`.
TENET_TRANSFORMS(ihfft)

/// A spectrum with frequency zero moved to the middle of the given dims, or of all.
[[nodiscard]] auto fftshift(detail::TensorArg auto const& x, Sizes const& dims = {}) {
  return detail::dispatch(detail::Shift<false>{}, x, dims);
}
[[nodiscard]] auto fftshift(detail::TensorArg auto const& x, detail::Integer auto dim) {
  return fftshift(x, Sizes{dim});
}
/// The inverse of `fftshift`.
[[nodiscard]] auto ifftshift(detail::TensorArg auto const& x, Sizes const& dims = {}) {
  return detail::dispatch(detail::Shift<true>{}, x, dims);
}
[[nodiscard]] auto ifftshift(detail::TensorArg auto const& x, detail::Integer auto dim) {
  return ifftshift(x, Sizes{dim});
}

TENET_USES_UP(fftshift)
TENET_USES_UP(ifftshift)

}  // namespace tenet::fft::inline TENET_TARGET

#undef TENET_TRANSFORMS
#undef TENET_TRANSFORM
