// The CPU backend: it picks the loops for an expression or a dtype, and hands them to a driver.
#pragma once

#include "../../dsl/expr/narrowing.hpp"
#include "convert.hpp"
#include "folds/reduce.hpp"
#include "folds/scan.hpp"
#include "indexing.hpp"
#include "layers/group_norm.hpp"
#include "layers/norm_gradients.hpp"
#include "layers/rows.hpp"
#include "layers/tiled_attention_gradients.hpp"
#include "lines.hpp"
#include "masks.hpp"
#include "mix.hpp"
#include "products/matmul.hpp"
#include "products/packed_product.hpp"
#include "products/sparse_patterns.hpp"
#include "select.hpp"
#include "sort.hpp"
#include "windows/conv.hpp"
#include "windows/max_pool.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The specialisation is partial, so a program compiles only the members that it calls, and the loops that those name.
template <Backend B>
  requires(B == CPU)
struct Kernels<B> {
  static Device current_device() { return CPU; }
  static Handle allocate(ScalarType dtype, Sizes const& sizes, Device /*device*/) {
    return allocate_on_host(dtype, sizes);
  }

  static void fill(Handle const& to, ElementBytes element) {
    cpu::copy(cpu::mover_for(itemsize(to->dtype)), *to, element.bytes, {}, {});
  }
  static void fill_contiguous(Handle const& to, ElementBytes const& element) { cpu::fill_contiguous(*to, element); }
  static void copy(Handle const& to, Handle const& from) {
    cpu::copy(cpu::mover_for(itemsize(to->dtype)), *to, from->data, from->sizes, from->strides);
  }
  template <int Bytes> static void copy_items(Handle const& to, Handle const& from) {
    cpu::copy(&cpu::move_items<Bytes>, *to, from->data, from->sizes, from->strides);
  }
  static void convert(Handle const& to, Handle const& from);
  template <ScalarType To> static void convert_to(Handle const& to, Handle const& from);

  template <Tuning With, class Node> TENET_INLINE static void map(Node const& node, Leaves leaves, Handle const& to) {
    cpu::map(cpu::map_kernel < Node, With == Tuning::full && cost_of<Node>.is_light >, &node, leaves, *to);
  }

  template <class Node> TENET_INLINE static bool try_map_line(Node const& node, Leaves leaves, Handle const& to) {
    return cpu::try_map_line(cpu::line_kernel<Node>, &node, leaves, to);
  }

  template <std::size_t More, class Node> static void map_several(Node const& node, Leaves leaves, Handle const& to) {
    if (to->numel > 0) cpu::map_by_tiles(cpu::several_kernel<Node, More>, &node, leaves, *to);
  }

  template <class Fold, class Node>
  static void reduce(Node const& node, Leaves leaves, Reduction const& shape, Handle const& to, Handle const& at) {
    cpu::reduce(cpu::fold_kernel<Fold>(node), leaves, shape, to->data, at ? at->data : nullptr);
  }

  template <class F>
  static void for_each(int64_t count, F const& f, std::initializer_list<Handle> /*written*/,
                       std::initializer_list<Handle> /*read*/, int64_t bytes_each = 32) {
    parallel_ranges(count, count * bytes_each, [&f](int64_t first, int64_t last) {
      F const local = f;
      if constexpr (requires { F::widest; })
        for (constexpr int n = cpu::lanes_for(F::widest); first + n <= last; first += n) local.template at<n>(first);
      for (; first < last; ++first) local(first);
    });
  }

  static std::shared_ptr<void> limit_threads(int count) {
    return std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, to_size(count));
  }

  static constexpr int searches_in_step = 4;
  static constexpr bool has_arithmetic_to_spare = false;
  static constexpr int lanes_for(int widest) { return cpu::lanes_for(widest); }

  static constexpr bool takes_rows_across(int64_t inner) { return inner >= 8; }
  template <ScalarType S, class Program> static void rows(Program const& program, Rows const& job) {
    cpu::run_rows<S>(program, job);
  }

  template <class Fold, ScalarType S> static void scan(Handle const& to, Handle const& from, Lines lines) {
    cpu::scan<Fold, S>(to->as<element_t<S>>(), from->as<element_t<S>>(), lines);
  }

  template <class Key> static void argsort(Handle const& to, Handle const& keys) { cpu::sort_rows<Key>(*to, *keys); }

  template <class Key> static void select(Handle const& to, Handle const& keys, Sizes const& ranks) {
    cpu::select_in_rows<Key>(*to, *keys, ranks);
  }

  static Handle true_positions(Handle const& mask) { return cpu::true_positions(*mask); }

  static void gather(Handle const& to, Picks const& picks) {
    cpu::run_picks(cpu::line_mover<true>(itemsize(to->dtype)), *to, picks, false);
  }

  static void scatter(Picks const& picks, Handle const& from) {
    cpu::run_picks(cpu::line_mover<false>(itemsize(from->dtype)), *from, picks, true);
  }
  static constexpr bool adds_atomically = false;
  template <ScalarType S, ScalarType From = S> static void scatter_add(Picks const& picks, Handle const& from) {
    cpu::run_picks(&cpu::add_lines<S, From>, *from, picks, true);
  }

  /// Narrow integers wrap alike in a wider type.
  static constexpr ScalarType matmul_dtype(ScalarType dtype) {
    if (category(dtype) >= Category::floating) return compute_dtype(dtype);
    return itemsize(dtype) == 8 ? i64 : i32;
  }

  static constexpr bool widens(ScalarType stored, ScalarType dtype) {
    return (dtype == f32 || dtype == f64) && itemsize(stored) <= itemsize(dtype) && stored != boolean &&
           !is_complex(stored);
  }

  static constexpr bool adds_bias = true;
  template <ScalarType S, ScalarType Left, ScalarType Right>
  static void matmul(Handle const& to, Handle const& a, Handle const& b, Handle const& bias) {
    if (S != f32 || process::narrowing == nullptr) cpu::multiply<S, Left, Right>(to, a, b, bias);
    else cpu::multiply<S, Left, Right>(to, as_factor(a), as_factor(b), bias);
  }

  template <ScalarType S> static Handle try_small_product(Handle const& a, Handle const& b) {
    return process::narrowing == nullptr ? cpu::try_small_product<S>(a, b) : Handle{};
  }

  template <ScalarType S> TENET_INLINE static Handle try_short_dot(Handle const& a, Handle const& b) {
    return cpu::try_short_dot<S>(*a, *b);
  }

  template <ScalarType S> static void sparse_matmul(SparseProduct<element_t<S>> const& of, CompressedRows* compressed) {
    if (compressed != nullptr) cpu::multiply_compressed<S>(of, *compressed);
    else cpu::multiply_sparse<S>(of);
  }

  template <ScalarType S>
  static void unsorted_matmul(SparseProduct<element_t<S>> const& of, CompressedRows* if_any, int64_t depth,
                              element_t<carry_dtype(S)>* totals) {
    cpu::multiply_unsorted<S>(of, if_any, depth, totals);
  }

  template <ScalarType S>
  static std::pair<Handle, Handle> sparse_pair_product(SparseFactor const& a, SparseFactor const& b, int64_t width) {
    return cpu::multiply_sparse_pair<S>(a, b, width, &allocate);
  }

  template <ScalarType S>
  static MergedPositions merged_positions(Layout const& indices, element_t<S> const* values_if_any, int64_t height) {
    return cpu::merge_positions<S>(indices, values_if_any, height, &allocate);
  }

  template <ScalarType S>
  static void conv2d(Handle const& to, Handle const& x, Handle const& weight, Handle const& bias,
                     Window const& window) {
    cpu::convolve<S>(*to, *as_factor(x), *as_factor(weight), *bias, window);
  }
  template <ScalarType S>
  static Handle conv2d_weight_gradient(Handle const& grad, Handle const& x, Window const& window, int64_t groups) {
    return cpu::weight_gradient<S>(*as_factor(grad), *as_factor(x), window, groups);
  }
  template <ScalarType S>
  static void max_pool_gradient(Handle const& to, Handle const& grad, Handle const& x, Window const& window) {
    cpu::max_pool_gradient<S>(*to, *grad, *x, window);
  }
  template <ScalarType S> static void mix(Handle const& to, Handle const& from, Lines lines, Mixture const& by) {
    cpu::mix<S>(*to, *from, lines, by);
  }

  template <ScalarType S> static Handle packed(Handle const& b) { return cpu::packed_panels<S>(*b); }
  template <ScalarType S>
  static void multiply_packed(Handle const& to, Handle const& a, Handle const& panels, bool adds) {
    cpu::multiply_packed<S>(*to, *a, *panels, adds);
  }

  template <ScalarType S, ScalarType Cache> static void attention(Handle const& to, Attention const& job) {
    cpu::attend<S, Cache>(*to, job.with_factors());
  }
  template <ScalarType S>
  static AttentionGradients attention_gradients(Attention const& job, Handle const& grad, bool of_mask) {
    return cpu::attention_gradients<S>(job.with_factors(), *as_factor(grad), of_mask);
  }
  template <ScalarType S, class Measure> static void norm_gradients(Measure const& measure, NormGradients const& job) {
    cpu::norm_gradients<S>(measure, job);
  }
  template <ScalarType S, class Measure>
  static void normalise_groups(Measure const& measure, Groups const& job, Handle const& to, Handle const& bias) {
    cpu::normalise_groups<S>(measure, job, *to, bias);
  }
  template <ScalarType S, class Measure>
  static void group_gradients(Measure const& measure, Groups const& job, Handle const& grad, Handle const& of_input,
                              Handle const& of_factors) {
    cpu::group_gradients<S>(measure, job, *grad, of_input, *of_factors);
  }
};

template <Backend B>
  requires(B == CPU)
void Kernels<B>::convert(Handle const& to, Handle const& from) {
  switch_dtype(from->dtype, [&]<ScalarType From>(DtypeTag<From>) {
    constexpr ScalarType Carrier = cpu::carrier_dtype(From);
    cpu::convert_elements(&cpu::cast_block<Carrier, From>, cpu::cast_from_carrier<Carrier>(to->dtype), *to, *from);
  });
}

template <Backend B>
  requires(B == CPU)
template <ScalarType To>
void Kernels<B>::convert_to(Handle const& to, Handle const& from) {
  switch_dtype(from->dtype, [&]<ScalarType From>(DtypeTag<From>) {
    constexpr ScalarType Carrier = cpu::carrier_dtype(From);
    cpu::convert_elements(&cpu::cast_block<Carrier, From>, &cpu::cast_block<To, Carrier>, *to, *from);
  });
}

static_assert(meets_contract<Kernels<CPU>, is_host<CPU>>());

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The instruction set that this translation unit's CPU kernels are built for, such as "avx2".
[[nodiscard]] constexpr std::string_view instruction_set() { return TENET_QUOTE(TENET_TARGET); }

}  // namespace tenet::tenet_functions::inline TENET_TARGET
