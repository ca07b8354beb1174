// SIMD registers as the compiler's own vectors: their shuffles and conversions.
#pragma once
#include <utility>
#include <xsimd/xsimd.hpp>

#include "../../../dsl/expr/lane.hpp"

#if XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR < 1402
#error "tenet: this xsimd is too old; install 14.2 or newer"
#endif

namespace tenet::detail::inline TENET_TARGET::lane {

inline constexpr int register_bytes = TENET_REGISTER_BYTES;

template <class T, int N> struct RawOf {
  // g++ drops the attribute from an alias.
  typedef T type __attribute__((vector_size(sizeof(T) * std::size_t{N})));
};
template <class T, int N> using Raw = typename RawOf<T, N>::type;

template <class T> inline constexpr int full_lanes = register_bytes / int{sizeof(T)};
template <class R> using ItemOf = std::remove_cvref_t<decltype(std::declval<R>()[0])>;
template <class R> inline constexpr int count_of = sizeof(R) / sizeof(ItemOf<R>);
template <int N> using Each = std::make_integer_sequence<int, N>;

template <int Bytes> using SignedOf = element_t<find_dtype(Category::integer, true, Bytes)>;
template <class T>
using WrappingOf =
    typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

/// The lanes `First`, `First + Step`, ... of a followed by b.
template <int First, int Step, class R, int... At>
TENET_INLINE auto picked(R a, R b, std::integer_sequence<int, At...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (First + Step * At)...);
}
/// The lanes of a and b in turn, from lane `First` of each.
template <int First, class R, int... At> TENET_INLINE R zipped(R a, R b, std::integer_sequence<int, At...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (First + At / 2 + At % 2 * count_of<R>)...);
}
/// Each four lanes get two of a's and then two of b's from those same four, every second one from `First`.
template <int First, class R, int... At>
TENET_INLINE R alternated_by_fours(R a, R b, std::integer_sequence<int, At...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (First + At / 4 * 4 + At % 2 * 2 + At % 4 / 2 * count_of<R>)...);
}
/// The first lanes of x, or x repeated.
template <class R, int... At> TENET_INLINE auto resized(R x, std::integer_sequence<int, At...> /*lanes*/) {
  if constexpr (sizeof...(At) == count_of<R>) return x;
  else return __builtin_shufflevector(x, x, (At % count_of<R>)...);
}

/// Every second item from `First`, of two vectors' worth in memory.
template <int First, class T, int N> TENET_INLINE Raw<T, N> load_alternate(void const* from) {
  // AVX2 shuffles slowly between the halves of a register, so there the loads put the halves in place.
  constexpr bool by_halves = register_bytes == 32 && sizeof(T) * N == 32;
  constexpr int part = by_halves ? N / 2 : N;
  auto const read = [from](std::size_t at) __attribute__((always_inline)) {
    Raw<T, part> items;
    std::memcpy(&items, static_cast<std::byte const*>(from) + at * sizeof items, sizeof items);
    return items;
  };
  if constexpr (!by_halves) return picked<First, 2>(read(0), read(1), Each<N>{});
  else
    return []<int... At>(auto a, auto b, std::integer_sequence<int, At...>) {
      return __builtin_shufflevector(a, b, (First + At / part * part + 2 * At % part + 2 * At / part % 2 * N)...);
    }(picked<0, 1>(read(0), read(2), Each<N>{}), picked<0, 1>(read(1), read(3), Each<N>{}), Each<N>{});
}

#if TENET_REGISTER_BYTES == 64
#define TENET_X86(operation) _mm512_##operation
#elif TENET_REGISTER_BYTES == 32
#define TENET_X86(operation) _mm256_##operation
#else
#define TENET_X86(operation) _mm_##operation
#endif

#if defined(__FMA__)
template <class R> TENET_INLINE R fused_multiply_add(R a, R b, R c) {
  if constexpr (std::is_same_v<ItemOf<R>, float>) return TENET_X86(fmadd_ps)(a, b, c);
  else return TENET_X86(fmadd_pd)(a, b, c);
}
#elif defined(__aarch64__)
template <class R> TENET_INLINE R fused_multiply_add(R a, R b, R c) {
  if constexpr (std::is_same_v<ItemOf<R>, float>) return vfmaq_f32(c, a, b);
  else return vfmaq_f64(c, a, b);
}
#endif

#if defined(__AVX2__)

/// x in the low bytes of an x86 register of 16 bytes, or of its own size if that is more.
template <class R> TENET_INLINE auto in_register(R x) {
  if constexpr (sizeof(R) == 4) return _mm_cvtsi32_si128(bit_cast<int>(x));
  else if constexpr (sizeof(R) == 8) return _mm_cvtsi64_si128(bit_cast<long long>(x));
  else return bit_cast<Raw<long long, sizeof(R) / 8>>(x);
}

// g++ 12 widens a vector in halves; x86 has one instruction for it.
template <class To, class R> TENET_INLINE Raw<To, count_of<R>> widened_to_register(R x) {
  using Result = Raw<To, count_of<R>>;
  constexpr bool is_signed = std::is_signed_v<ItemOf<R>>;
  constexpr int pair = 10 * sizeof(ItemOf<R>) + sizeof(To);
  auto const source = in_register(x);
#define TENET_WIDEN(from, to) \
  bit_cast<Result>(is_signed ? TENET_X86(cvtepi##from##_epi##to)(source) : TENET_X86(cvtepu##from##_epi##to)(source))
  if constexpr (std::is_floating_point_v<ItemOf<R>>) return TENET_X86(cvtps_pd)(x);
  else if constexpr (std::is_floating_point_v<To>) return TENET_X86(cvtepi32_pd)(source);
  else if constexpr (pair == 12) return TENET_WIDEN(8, 16);
  else if constexpr (pair == 14) return TENET_WIDEN(8, 32);
  else if constexpr (pair == 18) return TENET_WIDEN(8, 64);
  else if constexpr (pair == 24) return TENET_WIDEN(16, 32);
  else if constexpr (pair == 28) return TENET_WIDEN(16, 64);
  else return TENET_WIDEN(32, 64);
#undef TENET_WIDEN
}
#endif

/// Converts in steps that the processor has: integers by halves, and narrow ones to floats through int32.
template <class To, class R> TENET_INLINE Raw<To, count_of<R>> converted(R x) {
  using From = ItemOf<R>;
  constexpr int n = count_of<R>;
  constexpr bool from_integer = std::is_integral_v<From>, to_integer = std::is_integral_v<To>;
  if constexpr (std::is_same_v<From, To>) {
    return x;
  } else if constexpr (from_integer != to_integer && (sizeof(From) < 4 || sizeof(To) < 4)) {
    return converted<To>(converted<std::int32_t>(x));
  } else if constexpr (!from_integer && to_integer && std::is_unsigned_v<To>) {
    // Through int64, so that negative values wrap; the top half of uint64 is those less 2^64.
    R const wrapped = ((x >= From{0x1p63}) & (x < From{0x1p64})) ? x - From{0x1p64} : x;
    return __builtin_convertvector(__builtin_convertvector(wrapped, Raw<int64_t, n>), Raw<To, n>);
#if defined(__AVX2__)
  } else if constexpr (sizeof(To) > sizeof(From) &&
                       (from_integer == to_integer || std::is_same_v<From, std::int32_t>)) {
    return resized(widened_to_register<To>(resized(x, Each<full_lanes<To>>{})), Each<n>{});
#endif
  } else if constexpr (from_integer && to_integer && sizeof(From) > 2 * sizeof(To)) {
    return converted<To>(converted<SignedOf<sizeof(From) / 2>>(x));
  } else if constexpr (from_integer && to_integer && 2 * sizeof(From) < sizeof(To)) {
    return converted<To>(converted<SignedOf<sizeof(From) * 2>>(x));
  } else {
    return __builtin_convertvector(x, Raw<To, n>);
  }
}

/// A byte of 0 or 1 for each lane of a mask.
template <class R> TENET_INLINE auto as_bytes(R mask) {
#if defined(__SSE2__) && TENET_REGISTER_BYTES < 64
  // Narrowing would take a dozen shuffles. A product moves each of four sign bits to a byte of its own.
  if constexpr (sizeof(ItemOf<R>) >= 4) {
    constexpr int n = count_of<R>;
    std::uint64_t signs = 0;
    if constexpr (sizeof(ItemOf<R>) == 8)
      signs = static_cast<unsigned>(TENET_X86(movemask_pd)(bit_cast<Raw<double, n>>(mask)));
    else signs = static_cast<unsigned>(TENET_X86(movemask_ps)(bit_cast<Raw<float, n>>(mask)));
    if constexpr (n == 8) signs = (signs | signs << 28U) & 0xF0000000FU;
    return static_cast<SignedOf<n>>(signs * 0x204081U & 0x0101010101010101U);
  } else
#endif
    return converted<std::int8_t>(mask & 1);
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
