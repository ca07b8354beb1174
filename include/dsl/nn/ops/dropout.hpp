// Dropout. Its mask takes one random word for each element, so it is the same on any backend.
#pragma once
#include "../../ops/create/philox.hpp"
#include "../../ops/reduce/reduction.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Writes four bools for each block: whether each of its words reaches the threshold.
struct DrawKept {
  static constexpr int widest = 8;
  std::uint32_t* kept;
  RandomStream stream;
  std::uint64_t threshold;

  template <int N> TENET_LANE void at(int64_t block) const {
    using Wide = Lanes<u64, N>;
    Wide words[4], bools = 0;
    stream.blocks(block, words);
    TENET_UNROLL
    for (int i = 0; i < 4; ++i) bools = bools | (((Wide{threshold - 1} - (words[i] & 0xFFFFFFFF)) >> 63) << (8 * i));
    convert_lanes<u32>(bools).store(kept + block);
  }
  TENET_LANE void operator()(int64_t block) const { at<1>(block); }
};

template <Backend B> Handle drawn_kept(Layout const& x, double p, Generator& generator) {
  Handle const words = Kernels<B>::allocate(u32, {ceil_div(x.numel, 4)}, x.device);
  Kernels<B>::for_each(words->numel,
                       DrawKept{words->as<std::uint32_t>(), GeneratorAccess::reserve_noise(generator, words->numel),
                                static_cast<std::uint64_t>(std::round(p * 0x1p32))},
                       {words}, {}, 64);
  return words.view_as(boolean, x.sizes, contiguous_strides(x.sizes));
}

/// Its mask is a second result, which only its derivative sees.
struct Dropout : Operation<Dropout> {
  static constexpr std::string_view name = "dropout";
  static constexpr Signature signature{.domain = domain::floating};
  static constexpr Gives gives = Gives::fields;
  template <class X, class... Rest> using Shaped = Known<shape_of<X>>;
  static auto named(auto result, auto const& /*kept*/) { return result; }

  static void check(double p) {
    if (!(p >= 0 && p <= 1)) fail<ValueError>(name, {"the probability must lie in [0, 1], not ", p});
  }
  static double scale(double p) { return p == 1 ? 0 : 1 / (1 - p); }

  template <ScalarType S, Backend B> auto run(Handle const& x, double p, Generator* generator) const {
    Handle const kept = drawn_kept<B>(*x, p, *generator);
    return std::tuple{finish<S, B>(widened(load<S>(x)) * load<boolean>(kept) * scale(p)), HandleOf<boolean>{kept}};
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// In training, zeroes each element with probability p and divides the rest by 1 - p; otherwise gives x itself.
template <detail::TensorArg X>
[[nodiscard]] auto dropout(X const& x, double p = 0.5, bool training = true,
                           Generator& generator = default_generator()) {
  using Result = decltype(detail::dispatch(detail::Dropout{}, x, p, &generator));
  detail::Dropout::check(p);
  if constexpr (std::is_convertible_v<X const&, Result>)
    if (!training || p == 0) return static_cast<Result>(x);
  return detail::dispatch(detail::Dropout{}, x, training ? p : 0, &generator);
}

TENET_USES_UP(dropout)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
