// Moving items of Count elements between memory, where they follow each other, and lanes, where each has one lane.
#pragma once
#include <bit>

#include "vector.hpp"

namespace tenet::detail::inline TENET_TARGET::lane {

/// `zipped`, within each 16 bytes, where a shuffle is quickest.
template <bool High, class R, int... At>
TENET_INLINE R zipped_in_blocks(R a, R b, std::integer_sequence<int, At...> /*lanes*/) {
  constexpr int block = 16 / sizeof(ItemOf<R>);
  return __builtin_shufflevector(
      a, b, (At / block * block + (High ? block / 2 : 0) + At % block / 2 + At % 2 * count_of<R>)...);
}

/// Transposes the square that each 16 bytes of these vectors make, by zipping the two halves log2(Side) times.
template <class R, std::size_t Side> TENET_INLINE void transpose_blocks(R (&rows)[Side]) {
  R next[Side];
  constexpr int rounds = std::countr_zero(Side);
  TENET_UNROLL_BY_4
  for (int round = 0; round < rounds; ++round) {
    TENET_UNROLL
    for (std::size_t i = 0; i < Side / 2; ++i) {
      next[2 * i] = zipped_in_blocks<false>(rows[i], rows[i + Side / 2], Each<count_of<R>>{});
      next[2 * i + 1] = zipped_in_blocks<true>(rows[i], rows[i + Side / 2], Each<count_of<R>>{});
    }
    TENET_UNROLL
    for (std::size_t i = 0; i < Side; ++i) rows[i] = next[i];
  }
}

/// N lanes from blocks of 16 bytes that lie `apart` elements apart.
template <int N, class T> TENET_INLINE Raw<T, N> load_blocks(T const* from, int64_t apart) {
  if constexpr (sizeof(T) * N == 16) {
    return Vec<T, N>::load(from).raw;
  } else {
    auto const low = load_blocks<N / 2>(from, apart),
               high = load_blocks<N / 2>(from + int{sizeof(T)} * N / 32 * apart, apart);
#if TENET_REGISTER_BYTES == 64
    if constexpr (sizeof(T) * N == 64)
      return bit_cast<Raw<T, N>>(
          _mm512_insertf32x8(_mm512_castps256_ps512(bit_cast<__m256>(low)), bit_cast<__m256>(high), 1));
    else
#endif
#if TENET_REGISTER_BYTES >= 32
      // g++ 12 makes no insertion from memory of a generic shuffle.
      return bit_cast<Raw<T, N>>(_mm256_set_m128(bit_cast<__m128>(high), bit_cast<__m128>(low)));
#endif
  }
}

template <class R, class T> TENET_INLINE void store_blocks(R values, T* to, int apart) {
  constexpr int half = count_of<R> / 2;
  if constexpr (sizeof(R) == 16) {
    std::memcpy(to, &values, 16);
  } else {
    store_blocks(picked<0, 1>(values, values, Each<half>{}), to, apart);
    store_blocks(picked<half, 1>(values, values, Each<half>{}), to + int{sizeof(R)} / 32 * apart, apart);
  }
}

/// Vector `Which` of the two or three that result if these are taken apart into items' elements, or put together.
template <int Which, bool Apart, class R, int Count, int... At>
TENET_INLINE R regrouped(R const (&from)[Count], std::integer_sequence<int, At...> /*lanes*/) {
  constexpr int n = count_of<R>;
  constexpr auto source = [](int at) {
    return Apart ? at * Count + Which : (Which * n + at) % Count * n + (Which * n + at) / Count;
  };
  R const two = __builtin_shufflevector(from[0], from[1], (source(At) < 2 * n ? source(At) : 0)...);
  return __builtin_shufflevector(two, from[Count - 1], (source(At) < 2 * n ? At : source(At) - n)...);
}

/// Whether shuffles can do the moving.
template <class V, class E>
concept Shuffled = std::is_same_v<V, Vec<E, V::lanes>> && sizeof(E) >= 4 && sizeof(V) >= 16;

template <int Count, class V, class E> TENET_INLINE void load_whole_items(V* cells, E const* from) {
  constexpr int n = V::lanes, side = 16 / sizeof(E);
  if constexpr (Count == 1) {
    *cells = V::load(from);
  } else if constexpr (!Shuffled<V, E>) {
    for (int k = 0; k < Count; ++k) {
      E column[std::size_t{n}];
      for (int i = 0; i < n; ++i) column[i] = from[i * Count + k];
      cells[k] = V::load(column);
    }
  } else if constexpr (Count <= 3) {
    [&]<int... K>(std::integer_sequence<int, K...>) TENET_INLINE_LAMBDA {
      Raw<E, n> const whole[]{V::load(from + K * n).raw...};
      ((cells[K] = regrouped<K, true>(whole, Each<n>{})), ...);
    }(Each<Count>{});
  } else {
    TENET_UNROLL
    for (int next = 0; next < Count; next += side) {
      int const k = next + side <= Count ? next : Count - side;  // the last square overlaps the one before
      Raw<E, n> square[std::size_t{side}];
      TENET_UNROLL
      for (int i = 0; i < side; ++i) square[i] = load_blocks<n>(from + i * Count + k, side * Count);
      transpose_blocks(square);
      TENET_UNROLL
      for (int i = next - k; i < side; ++i) cells[k + i] = square[i];
    }
  }
}

template <int Count, class V, class E> TENET_INLINE void store_whole_items(V const* cells, E* to) {
  constexpr int n = V::lanes, side = 16 / sizeof(E);
  if constexpr (Count == 1) {
    cells->store(to);
  } else if constexpr (!Shuffled<V, E>) {
    for (int k = 0; k < Count; ++k) {
      E column[std::size_t{n}];
      cells[k].store(column);
      for (int i = 0; i < n; ++i) to[i * Count + k] = column[i];
    }
  } else if constexpr (Count <= 3) {
    [&]<int... K>(std::integer_sequence<int, K...>) TENET_INLINE_LAMBDA {
      Raw<E, n> const columns[]{cells[K].raw...};
      (V{regrouped<K, false>(columns, Each<n>{})}.store(to + K * n), ...);
    }(Each<Count>{});
  } else {
    TENET_UNROLL
    for (int next = 0; next < Count; next += side) {
      int const k = next + side <= Count ? next : Count - side;
      Raw<E, n> square[std::size_t{side}];
      TENET_UNROLL
      for (int i = 0; i < side; ++i) square[i] = cells[k + i].raw;
      transpose_blocks(square);
      TENET_UNROLL
      for (int i = 0; i < side; ++i) store_blocks(square[i], to + i * Count + k, side * Count);
    }
  }
}

/// The spare lanes repeat the last item, so they cannot fail where it does not.
[[gnu::cold]] TENET_NOINLINE inline void pad_items(void* to, void const* from, std::size_t bytes, int count,
                                                   int lanes) {
  for (int i = 0; i < lanes; ++i)
    std::memcpy(static_cast<std::byte*>(to) + to_size(i) * bytes,
                static_cast<std::byte const*>(from) + to_size(smaller(i, count - 1)) * bytes, bytes);
}

/// Items are reached in an order that the processor does not foresee well, so their memory is asked for ahead.
template <int Bytes, bool ForWriting> TENET_INLINE void prefetch_ahead(void const* block) {
  constexpr int ahead = Bytes < 2048 ? 2048 : Bytes;
  TENET_UNROLL
  for (int at = 0; at < Bytes; at += 64)
    __builtin_prefetch(static_cast<std::byte const*>(block) + ahead + at, ForWriting ? 1 : 0);
}

/// Loads `count` items into N lanes. The mask only brings this namespace into the lookup.
template <int Count, class V, class E, int N>
TENET_INLINE void load_items(V* cells, E const* from, int count, Mask<N> /*tag*/) {
  prefetch_ahead<Count * N* int{sizeof(E)}, false>(from);
  E padded[std::size_t{Count} * N];
  if (count < N) [[unlikely]] {
    pad_items(padded, from, Count * sizeof(E), count, N);
    from = padded;
  }
  load_whole_items<Count>(cells, from);
}

template <int Count, class V, class E, int N>
TENET_INLINE void store_items(V const* cells, E* to, int count, Mask<N> /*tag*/) {
  prefetch_ahead<Count * N* int{sizeof(E)}, true>(to);
  E padded[std::size_t{Count} * N];
  store_whole_items<Count>(cells, count < N ? padded : to);
  if (count < N) [[unlikely]]
    pad_items(to, padded, Count * sizeof(E), count, count);
}

}  // namespace tenet::detail::inline TENET_TARGET::lane
