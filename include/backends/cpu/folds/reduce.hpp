// Chooses how to run a reduction: by the driver, or by a shorter way for few elements, short rows or an early verdict.
#pragma once
#include "fold_driver.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Folds down many short rows that follow each other, such as pixels, by stringing them together into longer ones.
inline bool try_fold_strung(FoldKernel const& kernel, LoopNest const& nest, std::byte* values) {
  constexpr int64_t strung = 32, widest = 31;
  int64_t const width = nest.sizes[0];
  if (nest.rank() != 2 || width > widest || nest.sizes[1] < 32 * strung || nest.stride(0, 0) != 1 ||
      nest.stride(1, 0) != 0)
    return false;
  for (int64_t k = 1; k < nest.operands() - 1; ++k)
    if (reach_of(nest, 1, k) != Reach::dense) return false;

  Scratch<std::byte> const room{(strung * widest + 64 + widest + 64) * 16};
  std::byte *const many = room.data(), *const few = many + (strung * widest + 64) * 16;
  LoopNest whole = nest;
  LoopNest const rest = whole.string_rows(strung);
  FoldDriver{kernel, whole, many, nullptr}.run();
  for (int64_t half = strung * width / 2; half >= width; half /= 2)
    kernel.merge({many, nullptr}, {many + half * kernel.item_bytes, nullptr}, half);
  if (rest.sizes[1] > 0) {
    FoldDriver{kernel, rest, few, nullptr}.run();
    kernel.merge({many, nullptr}, {few, nullptr}, width);
  }
  std::memcpy(values, many, to_size(width * kernel.item_bytes));
  return true;
}

/// Folds the first `count` elements of the leaves into one result, as the driver would fold them in one tile. Returns
/// false if the leaves cannot be made dense.
inline bool try_fold_short(FoldKernel const& kernel, Leaves leaves, Reduction const& shape, int64_t count,
                           std::byte* value) {
  static constexpr int64_t no_strides[ShortStreams::most_leaves]{};
  ShortStreams flat{nullptr, leaves, shape.count, kernel.lanes};
  if (!flat.are_dense() && (count < shape.count || !flat.try_pack(shape.input, kernel.movers))) return false;
  flat.shorten(count);
  alignas(64) std::byte totals[4 * 2 * TENET_REGISTER_BYTES]{};  // `merge_groups` reads four vectors
  FoldStreams pass{flat.streams(), no_strides, 1, 1, flat.vectors(), true, {totals, nullptr}, 0, {}};
  if (flat.vectors() > 0) kernel.run(kernel.node, pass);
  else kernel.reset(pass.totals, 1);
  if (flat.leftover() > 0) {
    if (flat.vectors() > 0) flat.overlap_tail();
    else flat.pad_tail();
    pass.length = 1;
    pass.last_lane = smaller(count, kernel.lanes);
    pass.first_lane = pass.last_lane - flat.leftover();
    kernel.run(kernel.node, pass);
  }
  kernel.merge_groups(pass.totals, 1, kernel.lanes);
  copy_bytes<16>(value, totals, kernel.item_bytes);
  return true;
}

/// Whether the first few elements settle a fold into one result, which they then leave in `value`.
inline bool settles_at_once(FoldKernel const& kernel, LoopNest start, std::byte* value) {
  for (int64_t d = 0; d < start.rank(); ++d) start.sizes[d] = d == 0 ? smaller(start.sizes[0], 256) : 1;
  FoldDriver{kernel, start, value, nullptr}.run();
  return static_cast<int>(*value) == kernel.verdict;
}

TENET_DRIVER void reduce(FoldKernel const& kernel, Leaves leaves, Reduction const& shape, std::byte* values,
                         std::byte* positions) {
  constexpr int64_t few = 4096;
  bool const is_whole = shape.count == product(shape.input) && positions == nullptr,
             may_settle = is_whole && kernel.verdict >= 0 && shape.count > few;
  bool const is_started = is_whole && (shape.count <= few || may_settle) &&
                          leaves.size() <= ShortStreams::most_leaves &&
                          try_fold_short(kernel, leaves, shape, may_settle ? 256 : shape.count, values);
  if (is_started && (!may_settle || static_cast<int>(*values) == kernel.verdict)) return;
  LoopNest const nest = plan_fold(shape, leaves, positions != nullptr);
  if (may_settle && !is_started && settles_at_once(kernel, nest, values)) return;
  if (positions != nullptr || !try_fold_strung(kernel, nest, values)) FoldDriver{kernel, nest, values, positions}.run();
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
