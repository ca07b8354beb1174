// Casts between dtypes known at run time. They pass in blocks through a wide dtype, which spares a loop for each pair.
#pragma once
#include "lanes/simd.hpp"
#include "memory.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// The dtype that holds all values of this one, and converts on as they would.
constexpr ScalarType carrier_dtype(ScalarType dtype) {
  if (category(dtype) >= Category::floating) return carry_dtype(dtype);
  return dtype == u64 ? u64 : itemsize(dtype) < 4 || dtype == i32 ? i32 : i64;
}

using BlockCast = void (*)(void* to, void const* from, int64_t count);

template <ScalarType To, ScalarType From> void cast_block(void* to, void const* from, int64_t count) {
  constexpr int n = lanes_for(widest_of<Load<To>, Load<From>>());
  for (int64_t i = 0; i < count; i += n)
    convert_lanes<To>(Lanes<From, n>::load(static_cast<element_t<From> const*>(from) + i))
        .store(static_cast<element_t<To>*>(to) + i);
}

template <ScalarType Carrier> BlockCast cast_from_carrier(ScalarType dtype) {
  BlockCast result = nullptr;
  switch_dtype(dtype, [&]<ScalarType To>(DtypeTag<To>) { result = &cast_block<To, Carrier>; });
  return result;
}

TENET_DRIVER void convert_elements(BlockCast widen, BlockCast narrow, Layout const& to, Layout const& from) {
  constexpr int64_t block = 512;
  int64_t const in = itemsize(from.dtype), out = itemsize(to.dtype);
  parallel_ranges(ceil_div(to.numel, block), to.numel * 24, [&](int64_t first, int64_t last) {
    Scratch<std::byte> const room{2 * block * 16};
    std::byte *const wide = room.data(), *const padded = wide + block * 16;
    for (int64_t start = first * block; start < smaller(last * block, to.numel); start += block) {
      int64_t const count = smaller(block, to.numel - start), rounded = round_up(count, 64);
      if (count < rounded)
        std::memcpy(std::memset(padded, 0, to_size(rounded * in)), from.data + start * in, to_size(count * in));
      widen(wide, count < rounded ? padded : from.data + start * in, rounded);
      narrow(count < rounded ? padded : to.data + start * out, wide, rounded);
      if (count < rounded) std::memcpy(to.data + start * out, padded, to_size(count * out));
    }
  });
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
