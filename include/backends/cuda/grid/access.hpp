// How kernel bodies reach device memory. Each function has a host form, for the simulated grid.
#pragma once
#include <cstring>

#include "../../../dsl/expr/nodes.hpp"

// For loops that mostly run once or not at all, which nvcc would otherwise unroll.
#ifdef __CUDA_ARCH__
#define TENET_GPU_ROLLED _Pragma("unroll 1")
#else
#define TENET_GPU_ROLLED
#endif

namespace tenet::detail::inline TENET_TARGET::gpu {

/// A place in device memory. It is an integer, so that one indexer steps through addresses and plain counters alike.
using Address = int64_t;

inline Address address_of(void const* data) { return reinterpret_cast<Address>(data); }

template <class T> TENET_LANE T* pointer(Address address) {
#ifdef __CUDA_ARCH__
  return static_cast<T*>(__cvta_global_to_generic(to_size(address)));
#else
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
#endif
}

// On the host these copy bytes, through a reference whose alignment the sanitizer checks as a GPU would.
template <class T> TENET_LANE T read(Address address) {
  T const& stored = *pointer<T>(address);
#ifdef __CUDA_ARCH__
  return stored;
#else
  return bit_cast<T>(stored);
#endif
}

template <class T> TENET_LANE void write(Address address, T const& value) {
  T& stored = *pointer<T>(address);
#ifdef __CUDA_ARCH__
  stored = value;
#else
  std::memcpy(&stored, &value, sizeof value);
#endif
}

template <int Bytes>
using Unsigned = std::conditional_t<
    Bytes == 1, std::uint8_t,
    std::conditional_t<Bytes == 2, std::uint16_t, std::conditional_t<Bytes == 4, std::uint32_t, unsigned long long>>>;

/// Bytes that move in one instruction if their alignment equals their size.
template <int Bytes, int Alignment = Bytes> struct alignas(Alignment) Word {
  static constexpr int unit = Alignment < 4 ? Alignment : Alignment == 8 ? 8 : 4;
  Unsigned<unit> units[std::size_t{Bytes / unit}];
};

inline constexpr int widest_word = 16;

template <ScalarType S> inline constexpr int item_bytes = sizeof(element_t<S>);

/// Neighbouring elements, held in registers. Several must be aligned as a whole, a single one only as its type is.
template <ScalarType S, int Width> struct Pack {
  using Value = Lanes<S, 1>;
  static constexpr int bytes = Width * item_bytes<S>;
  Word<bytes, Width == 1 ? int{alignof(element_t<S>)} : bytes> word;

  TENET_LANE static Pack read(Address address) { return {gpu::read<decltype(word)>(address)}; }
  TENET_LANE void write(Address address) const { gpu::write(address, word); }

  /// The one element at `address`, in every place.
  TENET_LANE static Pack repeat(Address address) {
    auto const one = Pack<S, 1>::read(address);
    Pack result;
    TENET_UNROLL
    for (int i = 0; i < Width; ++i) std::memcpy(result.place(i), &one, sizeof one);
    return result;
  }

  [[nodiscard]] TENET_LANE Value get(int i) const {
    Parts parts;
    std::memcpy(parts, reinterpret_cast<unsigned char const*>(&word) + i * item_bytes<S>, sizeof parts);
    if constexpr (Value::is_complex) return {parts[0], parts[1]};
    else return Value::load(parts);
  }

  TENET_LANE void set(int i, Value value) {
    Parts parts;
    if constexpr (Value::is_complex) decltype(value.re)::store_pairs(parts, value.re, value.im);
    else value.store(parts);
    std::memcpy(place(i), parts, sizeof parts);
  }

 private:
  // Device code cannot construct a std::complex.
  using Parts = std::conditional_t<Value::is_complex, real_t<S>[2], element_t<S>[1]>;

  TENET_LANE unsigned char* place(int i) { return reinterpret_cast<unsigned char*>(&word) + i * item_bytes<S>; }
};

template <ScalarType S> TENET_LANE Lanes<S, 1> read_element(Address address) {
  return Pack<S, 1>::read(address).get(0);
}

template <ScalarType S> TENET_LANE void write_element(Address address, Lanes<S, 1> value) {
  Pack<S, 1> pack;
  pack.set(0, value);
  pack.write(address);
}

// The simulated grid runs the threads that use these one after another.

template <class T> TENET_LANE void atomic_add(Address address, T value) {
#ifdef __CUDA_ARCH__
  atomicAdd(pointer<T>(address), value);
#else
  write<T>(address, read<T>(address) + value);
#endif
}

/// Returns the word that was there.
TENET_LANE std::uint32_t compare_and_swap(Address address, std::uint32_t expected, std::uint32_t wanted) {
#ifdef __CUDA_ARCH__
  return atomicCAS(pointer<std::uint32_t>(address), expected, wanted);
#else
  auto const found = read<std::uint32_t>(address);
  if (found == expected) write(address, wanted);
  return found;
#endif
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
