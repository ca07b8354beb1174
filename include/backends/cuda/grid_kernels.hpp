// The backend's contract, met by kernels on a grid. Nothing here or under grid/ needs the CUDA toolkit.
#pragma once
#include "../mixture.hpp"
#include "grid/blocked_attention_gradients.hpp"
#include "grid/convert.hpp"
#include "grid/convolution.hpp"
#include "grid/index_checks.hpp"
#include "grid/max_pool.hpp"
#include "grid/order.hpp"
#include "grid/picks.hpp"
#include "grid/pointwise.hpp"
#include "grid/quantized.hpp"
#include "grid/rows.hpp"
#include "grid/scan.hpp"

namespace tenet::detail::inline TENET_TARGET::gpu {

/// `Kernels` for the Gpu that grid/job.hpp describes.
template <class Gpu> struct GridKernels {
  static Device current_device() { return Gpu::current_device(); }
  static Handle allocate(ScalarType dtype, Sizes const& sizes, Device device) {
    return Gpu::allocate(dtype, sizes, device);
  }
  static Handle allocate_pinned(ScalarType dtype, Sizes const& sizes) { return Gpu::allocate_pinned(dtype, sizes); }
  static void transfer(Handle const& to, Handle const& from, bool blocking) { Gpu::transfer(to, from, blocking); }

  static void fill(Handle const& to, ElementBytes const& element) { gpu::fill<Gpu>(to, element); }
  static void fill_contiguous(Handle const& to, ElementBytes const& element) { fill(to, element); }
  static void copy(Handle const& to, Handle const& from) { gpu::copy<Gpu>(to, from); }
  static void convert(Handle const& to, Handle const& from) { convert_elements<Gpu>(to, from); }
  template <int> static void copy_items(Handle const& to, Handle const& from) { copy(to, from); }
  template <ScalarType> static void convert_to(Handle const& to, Handle const& from) { convert(to, from); }

  template <Tuning, class Node> static void map(Node const& node, Leaves leaves, Handle const& to) {
    gpu::map<Gpu>(node, leaves, to);
  }

  template <std::size_t More, class Node> static void map_several(Node const& node, Leaves leaves, Handle const& to) {
    gpu::map<Gpu, int{More}>(node, leaves, to);
  }

  template <class Fold, class Node>
  static void reduce(Node const& node, Leaves leaves, Reduction const& shape, Handle const& to,
                     Handle const& positions) {
    gpu::reduce<Gpu, Fold>(node, leaves, shape, to, positions);
  }

  template <class F>
  static void for_each(int64_t count, F const& f, std::initializer_list<Handle> written,
                       std::initializer_list<Handle> read, int64_t /*bytes_each*/ = 0) {
    Job<Gpu>{written, read}.for_each(count, f);
  }

  static constexpr int searches_in_step = 1;
  static constexpr bool has_arithmetic_to_spare = true;
  static constexpr int lanes_for(int /*widest*/) { return 1; }

  static constexpr bool takes_rows_across(int64_t /*inner*/) { return false; }
  template <ScalarType S, class Program> static void rows(Program const& program, Rows const& all) {
    run_rows<Gpu, S>(program, all);
  }

  template <class Fold, ScalarType S> static void scan(Handle const& to, Handle const& from, Lines const& lines) {
    gpu::scan<Gpu, Fold, S>(to, from, lines);
  }

  template <class Key> static void argsort(Handle const& to, Handle const& keys) { gpu::argsort<Gpu, Key>(to, keys); }
  static Handle true_positions(Handle const& mask) { return gpu::true_positions<Gpu>(mask); }

  static Handle indices_checked_later(std::string_view operation, Handle const& index, int64_t dim, int64_t low,
                                      int64_t size) {
    return gpu::indices_checked_later<Gpu>(operation, index, dim, low, size);
  }
  static void gather(Handle const& to, Picks const& picks) { move_picked<Gpu>(to, picks, true); }
  static void scatter(Picks const& picks, Handle const& from) { move_picked<Gpu>(from, picks, false); }
  static constexpr bool adds_atomically = true;
  template <ScalarType S> static void scatter_add(Picks const& picks, Handle const& from) {
    gpu::scatter_add<Gpu, S>(picks, from);
  }

  /// 16-bit floats go to the tensor cores as they are, and are summed in f32.
  static constexpr ScalarType matmul_dtype(ScalarType dtype) { return dtype; }
  static constexpr bool widens(ScalarType /*stored*/, ScalarType /*dtype*/) { return false; }
  static constexpr bool adds_bias = false;
  template <ScalarType S, ScalarType, ScalarType>
  static void matmul(Handle const& to, Handle const& a, Handle const& b, Handle const& /*bias*/) {
    gpu::matmul<Gpu, S>(to, a, b);
  }

  template <Quantization Q> static void decode_blocks(Handle const& to, Handle const& blocks) {
    gpu::decode_blocks<Gpu, Q>(to, blocks);
  }
  template <Quantization Q> static void multiply_blocks(Handle const& to, Handle const& x, Handle const& blocks) {
    gpu::multiply_blocks<Gpu, Q>(to, x, blocks);
  }

  template <ScalarType S>
  static void conv2d(Handle const& to, Handle const& x, Handle const& weight, Handle const& bias,
                     Window const& window) {
    gpu::conv2d<Gpu, S>(to, x, weight, bias, window);
  }
  template <ScalarType S>
  static Handle conv2d_weight_gradient(Handle const& grad, Handle const& x, Window const& window, int64_t groups) {
    return gpu::conv2d_weight_gradient<Gpu, S>(grad, x, window, groups);
  }
  template <ScalarType S>
  static void max_pool_gradient(Handle const& to, Handle const& grad, Handle const& x, Window const& window) {
    gpu::max_pool_gradient<Gpu, S>(to, grad, x, window);
  }
  template <ScalarType S> static void mix(Handle const& to, Handle const& from, Lines lines, Mixture const& by) {
    for_each(to->numel, MixLines<S>::of(*to, *from, lines, by), {to}, {from, by.starts, by.sources, by.weights});
  }

  template <ScalarType S> static Handle packed(Handle const& b) { return readable_by_blas<Gpu>(b); }
  template <ScalarType S> static void multiply_packed(Handle const& to, Handle const& a, Handle const& b, bool adds) {
    multiply<Gpu>(to, a, b, adds);
  }

  template <ScalarType S, ScalarType> static void attention(Handle const& to, Attention const& operands) {
    attend<Gpu, S>(to, operands);
  }
  template <ScalarType S>
  static AttentionGradients attention_gradients(Attention const& operands, Handle const& grad, bool of_mask) {
    return gpu::attention_gradients<Gpu, S>(operands, grad, of_mask);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET::gpu
