// The statements of a loop over rows or columns: a light expression of short operands that all have one shape. They are
// checked and run in one call, with no plan.
#pragma once
#include "../../dsl/expr/plain_store.hpp"
#include "map_loops.hpp"
#include "threads.hpp"

namespace tenet::detail::inline TENET_TARGET::cpu {

/// Four elements that lie `stride` apart, in one store, from which a load of a vector can follow at once.
template <int Bytes> TENET_INLINE void pack_four(std::byte* to, std::byte const* from, int64_t stride) {
  using Item = std::conditional_t<Bytes == 8, double, float>;
  auto const read = [=](int64_t i) TENET_INLINE_LAMBDA {
    Item item;
    std::memcpy(&item, from + i * stride, sizeof item);
    return item;
  };
#ifdef __CUDACC__
  Item const items[]{read(0), read(1), read(2), read(3)};
#else
  lane::Raw<Item, 4> const items{read(0), read(1), read(2), read(3)};
#endif
  std::memcpy(to, &items, sizeof items);
}

/// Makes a line dense. Up to `length` its first element is repeated, so that the spare lanes cannot fail.
template <int Bytes>
TENET_INLINE void pack_line(std::byte* to, std::byte const* from, int64_t stride, int64_t count, int64_t length) {
  if (count < length || count < 4) [[unlikely]] {
    for (int64_t i = 0; i < length; ++i)
      std::memcpy(to + i * Bytes, from + (i < count ? i : 0) * stride, std::size_t{Bytes});
    return;
  }
  std::byte* const last = to + (count - 4) * Bytes;
  std::byte const* const ending = from + (count - 4) * stride;
  for (; to < last; to += int64_t{4} * Bytes, from += 4 * stride) pack_four<Bytes>(to, from, stride);
  pack_four<Bytes>(last, ending, stride);
}

template <int Bytes>
TENET_INLINE void spread_line(std::byte* to, int64_t stride, std::byte const* from, int64_t count) {
  auto const move = [stride](std::byte* out, std::byte const* in, int64_t items) TENET_INLINE_LAMBDA {
    TENET_UNROLL_BY_4
    for (int64_t i = 0; i < items; ++i) std::memcpy(out + i * stride, in + i * Bytes, std::size_t{Bytes});
  };
  if (count < 4) [[unlikely]] {
    for (; count > 0; --count, to += stride, from += Bytes) move(to, from, 1);
    return;
  }
  std::byte const* const last = from + (count - 4) * Bytes;
  move(to + (count - 4) * stride, last, 4);
  for (; from < last; to += 4 * stride, from += int64_t{4} * Bytes) move(to, from, 4);
}

struct LineKernel {
  static constexpr std::size_t most_leaves = 23, most_packed = 11;
  static constexpr int64_t piece = 128, longest_packed = 2048;

  RowLoop run;
  void (*run_packed)(LineKernel const& kernel, void const* node, Leaves leaves, Layout const& to,
                     bool holds_result);  // may be null
  int64_t lanes, longest;
};

/// Runs piece by piece, on dense copies of the operands that are strided, or of all where they do not fill a vector.
template <int Bytes>
void run_packed(LineKernel const& kernel, void const* node, Leaves leaves, Layout const& to, bool holds_result) {
  constexpr int64_t piece = LineKernel::piece;
  alignas(64) std::byte buffers[LineKernel::most_packed + 1][std::size_t{piece * Bytes}];
  std::byte* starts[LineKernel::most_packed + 1];
  auto const stride_of = [](Layout const& x)
                             TENET_INLINE_LAMBDA { return x.contiguous ? Bytes : x.strides[0] * Bytes; };
  for (int64_t first = 0; first < to.numel; first += piece) {
    int64_t const count = smaller(to.numel - first, piece), length = larger(count, kernel.lanes);
    for (std::size_t k = 1; k <= leaves.size(); ++k) {
      Layout const& x = *leaves[k - 1].handle;
      int64_t const stride = stride_of(x);
      starts[k] = x.data + first * stride;
      if (stride != Bytes || count < length)
        pack_line<Bytes>(buffers[k], std::exchange(starts[k], buffers[k]), stride, count, length);
    }
    int64_t const stride = stride_of(to);
    std::byte* const out = to.data + first * stride;
    starts[0] = holds_result || stride != Bytes || count < length ? buffers[0] : out;
    kernel.run(node, starts, length);
    if (starts[0] != out) spread_line<Bytes>(out, stride, buffers[0], count);
  }
}

template <ScalarType Result, ScalarType... S> constexpr auto packed_loop(Dtypes<S...> /*leaves*/) {
  constexpr int bytes = itemsize(Result);
  if constexpr ((bytes == 4 || bytes == 8) && ((itemsize(S) == bytes) && ...) &&
                sizeof...(S) <= LineKernel::most_packed)
    return &run_packed<bytes>;
  else return nullptr;
}

template <class Node>
inline constexpr LineKernel line_kernel{
    &map_row<Node>, packed_loop<Node::dtype>(LeafDtypes<Node>{}), lanes_for(Node::widest),
    std::size_t{Node::leaves} > LineKernel::most_leaves ? 0 : (2 * work_per_thread - 1) / map_kernel<Node, true>.cost};

/// The leaves have the key of `to`. Returns false, having done nothing, if the statement needs more than its loop.
TENET_DRIVER bool try_map_line(LineKernel const& kernel, void const* node, Leaves leaves, Handle const& target) {
  Layout const& to = *target;
  int64_t const count = to.numel;
  if (to_size(count - 1) >= to_size(kernel.longest) || to.key == 0 || !PlainStore::may_start(to)) return false;
  PlainStore store{target};
  std::byte* starts[LineKernel::most_leaves + 1];
  starts[0] = to.data;
  bool is_dense = to.contiguous;
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    starts[k + 1] = leaves[k].handle->data;
    is_dense &= leaves[k].handle->contiguous;
    store.add(leaves[k], k);
  }
  if (!is_dense && (to.rank() != 1 || count > LineKernel::longest_packed || (!to.contiguous && to.strides[0] == 0)))
    return false;
  // A result of one piece can be held back until all is read, as a strided one is anyway.
  bool const is_one_piece = count <= LineKernel::piece,
             holds_result = (is_one_piece && !to.contiguous) || store.may_clobber(leaves);
  if (holds_result && !is_one_piece) return false;
  bool const packs = holds_result || !is_dense || count < kernel.lanes;
  if ((packs && kernel.run_packed == nullptr) || !store.try_start(leaves)) return false;
  if (packs) kernel.run_packed(kernel, node, leaves, to, holds_result);
  else kernel.run(node, starts, count);
  return true;
}

}  // namespace tenet::detail::inline TENET_TARGET::cpu
