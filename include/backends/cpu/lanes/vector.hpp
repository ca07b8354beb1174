// Lanes in SIMD registers. Within one kernel all lanes have the same count, which its widest type decides, so a
// narrower type fills part of a register and a mask fills all of one.
#pragma once
#include "registers.hpp"

namespace tenet::detail::inline TENET_TARGET::lane {

template <int N>
  requires(N > 1)
struct Vec<bool, N> {
  using value_type = bool;
  using Item = SignedOf<register_bytes / N>;
  static constexpr int lanes = N;
  static constexpr bool is_complex = false;
  Raw<Item, N> raw;  // all ones, or zero

  Vec() = default;
  template <class U>
    requires std::is_arithmetic_v<U>
  TENET_INLINE Vec(U value) : raw{value != U{0} ? ~Raw<Item, N>{} : Raw<Item, N>{}} {}
  /// From the result of comparing raw vectors of any width.
  template <class R> TENET_INLINE static Vec of(R compared) {
    Vec mask;
    mask.raw = converted<Item>(compared);
    return mask;
  }

  TENET_INLINE static Vec load(bool const* from) {
    Raw<std::uint8_t, N> bytes;
    std::memcpy(&bytes, from, sizeof bytes);
    return of(converted<Item>(bytes) != 0);
  }
  TENET_INLINE void store(bool* to) const {
    auto const bytes = as_bytes(raw);
    std::memcpy(to, &bytes, sizeof bytes);
  }
  TENET_INLINE bool operator[](int at) const { return raw[at] != 0; }

  friend TENET_INLINE Vec operator&(Vec a, Vec b) { return of(a.raw & b.raw); }
  friend TENET_INLINE Vec operator|(Vec a, Vec b) { return of(a.raw | b.raw); }
  friend TENET_INLINE Vec operator^(Vec a, Vec b) { return of(a.raw ^ b.raw); }
  friend TENET_INLINE Vec operator~(Vec a) { return of(~a.raw); }
  friend TENET_INLINE Vec operator+(Vec a, Vec b) { return a | b; }
  friend TENET_INLINE Vec operator*(Vec a, Vec b) { return a & b; }
  friend TENET_INLINE Vec operator==(Vec a, Vec b) { return ~(a ^ b); }
  friend TENET_INLINE Vec operator!=(Vec a, Vec b) { return a ^ b; }
  friend TENET_INLINE Vec operator<(Vec a, Vec b) { return ~a & b; }
  friend TENET_INLINE Vec operator<=(Vec a, Vec b) { return ~a | b; }
  friend TENET_INLINE Vec operator>(Vec a, Vec b) { return b < a; }
  friend TENET_INLINE Vec operator>=(Vec a, Vec b) { return b <= a; }
};

template <class T, int N> struct Vec {
  using value_type = T;
  using Wrapping = Raw<WrappingOf<T>, N>;
  static constexpr int lanes = N;
  static constexpr bool is_complex = false;
  Raw<T, N> raw;

  Vec() = default;
  TENET_INLINE Vec(Raw<T, N> values) : raw{values} {}
  // Subtracting zero is the one way to fill all lanes that keeps -0.0.
  TENET_INLINE static Raw<T, N> repeated(T value) { return value - Raw<T, N>{}; }
  template <class U>
    requires std::is_arithmetic_v<U>
  TENET_INLINE Vec(U value) : raw{repeated(static_cast<T>(value))} {}

  TENET_INLINE static Vec load(T const* from) {
    Raw<T, N> values;
    std::memcpy(&values, from, sizeof values);
    return values;
  }
  TENET_INLINE void store(T* to) const { std::memcpy(to, &raw, sizeof raw); }
  // The 16-bit floats, defined below.
  template <class Format> TENET_INLINE static Vec load(Float16<Format> const* from) { return decoded(from, Vec{}); }
  template <class Format> TENET_INLINE void store(Float16<Format>* to) const { encode(to, *this); }

  TENET_INLINE static void load_pairs(T const* from, Vec& first, Vec& second) {
    first = load_alternate<0, T, N>(from);
    second = load_alternate<1, T, N>(from);
  }
  TENET_INLINE static void store_pairs(T* to, Vec first, Vec second) {
    Vec{zipped<0>(first.raw, second.raw, Each<N>{})}.store(to);
    Vec{zipped<N / 2>(first.raw, second.raw, Each<N>{})}.store(to + N);
  }
  TENET_INLINE static Vec iota() {
    return []<int... At>(std::integer_sequence<int, At...>) { return Raw<T, N>{static_cast<T>(At)...}; }(Each<N>{});
  }
  TENET_INLINE T operator[](int at) const { return raw[at]; }

  [[nodiscard]] TENET_INLINE Wrapping wrapping() const { return reinterpret_cast<Wrapping>(raw); }
  TENET_INLINE static Vec wrapped(Wrapping values) { return reinterpret_cast<Raw<T, N>>(values); }
  friend TENET_INLINE Vec operator+(Vec a, Vec b) { return wrapped(a.wrapping() + b.wrapping()); }
  friend TENET_INLINE Vec operator-(Vec a, Vec b) { return wrapped(a.wrapping() - b.wrapping()); }
  friend TENET_INLINE Vec operator-(Vec a) { return wrapped(-a.wrapping()); }
  friend TENET_INLINE Vec operator*(Vec a, Vec b) {
    if constexpr (sizeof(T) == 1) {
      // x86 cannot multiply bytes, and g++ would shuffle them apart and together again.
      using Pairs = Raw<std::uint16_t, N / 2>;
      auto const x = reinterpret_cast<Pairs>(a.raw), y = reinterpret_cast<Pairs>(b.raw);
      return reinterpret_cast<Raw<T, N>>(((x * y) & 0xFF) | ((x >> 8) * (y & 0xFF00)));
    } else if constexpr (std::is_integral_v<T>) return wrapped(a.wrapping() * b.wrapping());
    else return rounded(a.raw * b.raw);
  }
  friend TENET_INLINE Vec operator/(Vec a, Vec b) { return a.raw / b.raw; }
  friend TENET_INLINE Vec operator&(Vec a, Vec b) { return a.raw & b.raw; }
  friend TENET_INLINE Vec operator|(Vec a, Vec b) { return a.raw | b.raw; }
  friend TENET_INLINE Vec operator^(Vec a, Vec b) { return a.raw ^ b.raw; }
  friend TENET_INLINE Vec operator~(Vec a) { return ~a.raw; }
  friend TENET_INLINE Vec operator<<(Vec a, Vec b) { return wrapped(a.wrapping() << b.wrapping()); }
  friend TENET_INLINE Vec operator>>(Vec a, Vec b) { return a.raw >> b.raw; }
  friend TENET_INLINE Mask<N> operator==(Vec a, Vec b) { return Mask<N>::of(a.raw == b.raw); }
  friend TENET_INLINE Mask<N> operator!=(Vec a, Vec b) { return Mask<N>::of(a.raw != b.raw); }
  friend TENET_INLINE Mask<N> operator<(Vec a, Vec b) { return Mask<N>::of(a.raw < b.raw); }
  friend TENET_INLINE Mask<N> operator<=(Vec a, Vec b) { return Mask<N>::of(a.raw <= b.raw); }
  friend TENET_INLINE Mask<N> operator>(Vec a, Vec b) { return Mask<N>::of(a.raw > b.raw); }
  friend TENET_INLINE Mask<N> operator>=(Vec a, Vec b) { return Mask<N>::of(a.raw >= b.raw); }
};

/// xsimd's choice, unless its registers are wider than those used here. Searching the others is slow to compile.
template <class T> auto batch_for() {
  if constexpr (xsimd::default_arch::alignment() == register_bytes) return xsimd::batch<T>{};
  else return xsimd::make_sized_batch_t<T, std::size_t{full_lanes<T>}>{};
}
template <class T> using Batch = decltype(batch_for<T>());

// xsimd always sees whole registers, so that a result does not depend on the kernel's lane count.
template <class T, int N> TENET_INLINE Batch<T> to_batch(Vec<T, N> x) {
  return reinterpret_cast<typename Batch<T>::register_type>(resized(x.raw, Each<full_lanes<T>>{}));
}
template <int N, class T, class Arch> TENET_INLINE Vec<T, N> from_batch(xsimd::batch<T, Arch> x) {
  return resized(rounded(reinterpret_cast<Raw<T, full_lanes<T>>>(x.data)), Each<N>{});
}

template <class T, int N> TENET_INLINE Vec<T, N> blend(Mask<N> mask, Vec<T, N> yes, Vec<T, N> no) {
  if constexpr (std::is_same_v<T, bool>) return (mask & yes) | (~mask & no);
  else return converted<SignedOf<sizeof(T)>>(mask.raw) < 0 ? yes.raw : no.raw;
}

template <int N> TENET_INLINE bool any_lane(Mask<N> mask) {
  using Bytes = Batch<std::int8_t>;
  return xsimd::any(Bytes{reinterpret_cast<typename Bytes::register_type>(mask.raw)} < Bytes{0});
}

template <class To, class From, int N> TENET_INLINE Vec<To, N> convert(Vec<From, N> x) {
  if constexpr (std::is_same_v<From, bool>) return converted<To>(converted<SignedOf<sizeof(To)>>(x.raw & 1));
  else return converted<To>(x.raw);
}
template <class To, class From, int N> TENET_INLINE Vec<To, N> reinterpret(Vec<From, N> x) {
  return reinterpret_cast<Raw<To, N>>(x.raw);
}

/// Rounds once wherever `has_fma` holds. xsimd's `fma` does not, for it takes some processors that have FMA to lack it.
template <class T, int N> TENET_INLINE Vec<T, N> multiply_add(Vec<T, N> a, Vec<T, N> b, Vec<T, N> c) {
  if constexpr (std::is_floating_point_v<T> && has_fma) {
    auto const whole = [](Vec<T, N> x) __attribute__((always_inline)) { return resized(x.raw, Each<full_lanes<T>>{}); };
    return resized(rounded(fused_multiply_add(whole(a), whole(b), whole(c))), Each<N>{});
  } else {
    return a * b + c;
  }
}

TENET_INLINE Vec<std::uint64_t, full_lanes<std::uint64_t>> multiply_low_halves(
    Vec<std::uint64_t, full_lanes<std::uint64_t>> a, Vec<std::uint64_t, full_lanes<std::uint64_t>> b) {
#ifdef __SSE2__
  using Register = Raw<long long, full_lanes<std::uint64_t>>;
  return bit_cast<decltype(a.raw)>(TENET_X86(mul_epu32)(bit_cast<Register>(a.raw), bit_cast<Register>(b.raw)));
#else
  return vmull_u32(vmovn_u64(a.raw), vmovn_u64(b.raw));
#endif
}

/// Exchanges each lane with the one `Distance` away, a power of two.
template <int Distance, class T, int N> TENET_INLINE Vec<T, N> swap_lanes(Vec<T, N> x) {
  x.raw = []<int... At>(auto raw, std::integer_sequence<int, At...>) {
    return __builtin_shufflevector(raw, raw, (At ^ Distance)...);
  }(x.raw, Each<N>{});
  return x;
}

template <int First, class T, int N> TENET_INLINE Vec<T, N> alternate_lanes(Vec<T, N> a, Vec<T, N> b) {
  a.raw = picked<First, 2>(a.raw, b.raw, Each<N>{});
  return a;
}

/// The sum of the lanes of each of four vectors. Shuffles across a register are slow, so they come last.
template <class T, int N> TENET_INLINE auto four_totals(Vec<T, N> a, Vec<T, N> b, Vec<T, N> c, Vec<T, N> d) {
  auto const paired = [](Raw<T, N> x, Raw<T, N> y) TENET_INLINE_LAMBDA {
    return alternated_by_fours<0>(x, y, Each<N>{}) + alternated_by_fours<1>(x, y, Each<N>{});
  };
  auto const halved = []<class R>(R x) TENET_INLINE_LAMBDA {
    constexpr int half = count_of<R> / 2;
    if constexpr (half < 4) return x;
    else return picked<0, 1>(x, x, Each<half>{}) + picked<half, 1>(x, x, Each<half>{});
  };
  return halved(halved(paired(paired(a.raw, b.raw), paired(c.raw, d.raw))));
}

// Loads and stores of 16-bit floats.

template <int N> TENET_INLINE Vec<float, N> decoded(BFloat16 const* from, Vec<float, N> /*tag*/) {
  return reinterpret<float>(convert<std::uint32_t>(Vec<std::uint16_t, N>::load(&from->bits)) << 16);
}
template <int N> TENET_INLINE void encode(BFloat16* to, Vec<float, N> x) {
  auto const bits = reinterpret<std::uint32_t>(x);
  convert<std::uint16_t>(blend(is_nan(x), Vec<std::uint32_t, N>{0x7FC0}, (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16))
      .store(&to->bits);
}

template <int N> TENET_INLINE Vec<float, N> decoded(Half const* from, Vec<float, N> /*tag*/) {
#if defined(__AVX2__) && defined(__F16C__)
  auto const codes = resized(Vec<std::uint16_t, N>::load(&from->bits).raw, Each<full_lanes<float>>{});
  return resized(Raw<float, full_lanes<float>>{TENET_X86(cvtph_ps)(in_register(codes))}, Each<N>{});
#else
  Raw<float, N> values{};
  for (int i = 0; i < N; ++i) values[i] = from[i];
  return values;
#endif
}
template <int N> TENET_INLINE void encode(Half* to, Vec<float, N> x) {
#if defined(__AVX2__) && defined(__F16C__)
  auto const codes = TENET_X86(cvtps_ph)(resized(x.raw, Each<full_lanes<float>>{}), _MM_FROUND_TO_NEAREST_INT);
  std::memcpy(static_cast<void*>(to), &codes, sizeof(Half) * N);
#else
  for (int i = 0; i < N; ++i) to[i] = x[i];
#endif
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
