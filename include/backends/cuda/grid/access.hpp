// How kernel bodies reach device memory. On the host these functions are compiled, but never called.
#pragma once
#include <cstring>

#include "../../../dsl/expr/nodes.hpp"

#ifdef __CUDA_ARCH__
#define TENET_ON_DEVICE(...) __VA_ARGS__
#else
#define TENET_ON_DEVICE(...) __builtin_trap()
#endif

namespace tenet::detail::inline TENET_TARGET::gpu {

/// A place in device memory. It is an integer, so that one indexer steps through addresses and plain counters alike.
using Address = int64_t;

inline Address address_of(void const* data) { return reinterpret_cast<Address>(data); }

template <class T> TENET_LANE T* pointer(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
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

#ifdef __CUDA_ARCH__
// Left to itself, nvcc 13.0 splits some wide accesses, and telling it that a pointer is global can make it hang.
__device__ inline void load_unit(std::uint8_t& to, Address from) {
  std::uint16_t wider;
  asm volatile("ld.global.u8 %0, [%1];" : "=h"(wider) : "l"(from));
  to = static_cast<std::uint8_t>(wider);
}
__device__ inline void load_unit(std::uint16_t& to, Address from) {
  asm volatile("ld.global.u16 %0, [%1];" : "=h"(to) : "l"(from));
}
__device__ inline void load_unit(std::uint32_t& to, Address from) {
  asm volatile("ld.global.u32 %0, [%1];" : "=r"(to) : "l"(from));
}
__device__ inline void load_unit(unsigned long long& to, Address from) {
  asm volatile("ld.global.u64 %0, [%1];" : "=l"(to) : "l"(from));
}
__device__ inline void store_unit(Address to, std::uint8_t value) {
  asm volatile("st.global.u8 [%0], %1;" ::"l"(to), "h"(std::uint16_t{value}));
}
__device__ inline void store_unit(Address to, std::uint16_t value) {
  asm volatile("st.global.u16 [%0], %1;" ::"l"(to), "h"(value));
}
__device__ inline void store_unit(Address to, std::uint32_t value) {
  asm volatile("st.global.u32 [%0], %1;" ::"l"(to), "r"(value));
}
__device__ inline void store_unit(Address to, unsigned long long value) {
  asm volatile("st.global.u64 [%0], %1;" ::"l"(to), "l"(value));
}

template <class T> __device__ TENET_INLINE T read_on_device(Address address) {
  Word<sizeof(T), alignof(T)> word;
  auto& units = word.units;
  if constexpr (alignof(T) == widest_word) {
    asm volatile("ld.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(units[0]), "=r"(units[1]), "=r"(units[2]), "=r"(units[3])
                 : "l"(address));
  } else {
    TENET_UNROLL
    for (int i = 0; i < int{sizeof(T)} / word.unit; ++i) load_unit(units[i], address + i * word.unit);
  }
  return bit_cast<T>(word);
}

template <class T> __device__ TENET_INLINE void write_on_device(Address address, T const& value) {
  auto const word = bit_cast<Word<sizeof(T), alignof(T)>>(value);
  auto const& units = word.units;
  if constexpr (alignof(T) == widest_word) {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(address), "r"(units[0]), "r"(units[1]), "r"(units[2]),
                 "r"(units[3]));
  } else {
    TENET_UNROLL
    for (int i = 0; i < int{sizeof(T)} / word.unit; ++i) store_unit(address + i * word.unit, units[i]);
  }
}
#endif

template <class T> TENET_LANE T read([[maybe_unused]] Address address) {
  TENET_ON_DEVICE(return read_on_device<T>(address));
}

template <class T> TENET_LANE void write([[maybe_unused]] Address address, [[maybe_unused]] T const& value) {
  TENET_ON_DEVICE(write_on_device(address, value));
}

template <ScalarType S> inline constexpr int item_bytes = sizeof(element_t<S>);

/// Neighbouring elements, held in registers. Several must be aligned as a whole, a single one only as its type is.
template <ScalarType S, int Width> struct Pack {
  using Value = Lanes<S, 1>;
  static constexpr int bytes = Width * item_bytes<S>, parts_each = Value::is_complex ? 2 : 1;
  using Bytes = Word<bytes, Width == 1 ? int{alignof(element_t<S>)} : bytes>;
  // Device code cannot construct a std::complex, and a stored boolean may be any byte.
  using Part = std::conditional_t<Value::is_complex, real_t<S>,
                                  std::conditional_t<S == ScalarType::boolean, std::uint8_t, element_t<S>>>;
  Part parts[std::size_t{Width} * parts_each];

  TENET_LANE static Pack read(Address address) { return bit_cast<Pack>(gpu::read<Bytes>(address)); }
  TENET_LANE void write(Address address) const { gpu::write(address, bit_cast<Bytes>(*this)); }

  /// The one element at `address`, in every place.
  TENET_LANE static Pack repeat(Address address) {
    auto const one = Pack<S, 1>::read(address);
    Pack result;
    TENET_UNROLL
    for (int i = 0; i < Width * parts_each; ++i) result.parts[i] = one.parts[i % parts_each];
    return result;
  }

  [[nodiscard]] TENET_LANE Value get(int i) const {
    if constexpr (Value::is_complex) return {parts[2 * i], parts[2 * i + 1]};
    else return Value::load(parts + i);
  }

  TENET_LANE void set(int i, Value value) {
    if constexpr (Value::is_complex) decltype(value.re)::store_pairs(parts + 2 * i, value.re, value.im);
    else value.store(parts + i);
  }
};

template <ScalarType S> TENET_LANE Lanes<S, 1> read_element(Address address) {
  return Pack<S, 1>::read(address).get(0);
}

template <ScalarType S> TENET_LANE void write_element(Address address, Lanes<S, 1> value) {
  Pack<S, 1> pack;
  pack.set(0, value);
  pack.write(address);
}

template <class T> TENET_LANE void atomic_add([[maybe_unused]] Address address, [[maybe_unused]] T value) {
  TENET_ON_DEVICE(atomicAdd(pointer<T>(address), value));
}

/// Changes a word if it is as expected, after all that this thread has written, and says whether it was.
TENET_HD inline bool exchange_if([[maybe_unused]] Address address, [[maybe_unused]] std::uint32_t expected,
                                 [[maybe_unused]] std::uint32_t wanted) {
  TENET_ON_DEVICE(__threadfence_system();
                  return atomicCAS(pointer<std::uint32_t>(address), expected, wanted) == expected);
}

}  // namespace tenet::detail::inline TENET_TARGET::gpu
