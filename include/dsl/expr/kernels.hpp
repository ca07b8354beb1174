// What the operations ask of a backend: the static members of its `Kernels<B>`, by family of jobs. Shapes and dtypes
// are checked before any is called. The concepts try each member template with one set of arguments.
#pragma once
#include "folds.hpp"
#include "jobs.hpp"
#include "leaves.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <Backend B>
struct Kernels : std::conditional_t<B == CUDA, Kernels<CPU>, std::false_type> {  // the base keeps further errors away
  static_assert(B != CPU, "tenet: <tenet/fixed.hpp> alone cannot compute on tensors; include <tenet/tenet.hpp> too");
  static_assert(B != CUDA, "tenet: computing on a CUDA tensor needs nvcc; move this code to a .cu file");
};

#ifdef __CUDACC__
inline constexpr bool cuda_compiled = true;
#else
inline constexpr bool cuda_compiled = false;
#endif

/// Each stands for a function or a row program of an op.
struct AnyBody {};

// The families that every backend has.

template <class K>
concept Moves = requires(Handle to, Handle from, Sizes sizes, Device device, ElementBytes element) {
  device = K::current_device();
  to = K::allocate(f32, sizes, device);  // row-major
  K::fill(to, element);
  K::copy(to, from);     // in one dtype; `from` broadcasts
  K::convert(to, from);  // between contiguous tensors of any two dtypes
  // Cases of those three that compile much sooner.
  K::fill_contiguous(to, element);
  K::template copy_items<4>(to, from);
  K::template convert_to<f32>(to, from);
};

template <class K>
concept Maps = requires(Load<f32> node, Leaves leaves, Handle to, AnyBody f, int64_t count, bool truth) {
  K::template map<Tuning::none>(node, leaves, to);
  K::template map_several<1>(node, leaves, to);  // stores Several results; the further ones follow the leaves
  // Calls f(i), which reaches only the tensors that are named as written and as read. If f has a `widest` lane size, it
  // may be asked for N at once by `at<N>(i)`.
  K::for_each(count, f, {to}, {to});
  count = K::lanes_for(4);             // the items of `vmap` that one thread takes at once
  count = K::searches_in_step;         // the binary searches that one thread should interleave
  truth = K::has_arithmetic_to_spare;  // if so, it computes a broadcast part again rather than store it
};

template <class K>
concept Folds = requires(Load<f32> node, Leaves leaves, Reduction shape, Handle to, Handle positions, AnyBody program,
                         Rows rows, Lines lines, bool truth) {
  K::template reduce<SumFold>(node, leaves, shape, to, positions);  // the positions are absent unless the fold locates
  K::template scan<SumFold, f32>(to, to, lines);
  K::template rows<f32>(program, rows);  // ops/reduce/softmax.hpp says what a row program is
  truth = K::takes_rows_across(8);       // whether the elements of its rows may lie so far apart
};

template <class K>
concept Indexes = requires(Handle to, Handle from, Picks picks, bool truth) {
  K::template argsort<std::uint32_t>(to, from);  // the first places of each row of keys, in stable ascending order
  to = K::true_positions(from);                  // flat, in a contiguous mask
  K::gather(to, picks);
  K::scatter(picks, from);
  K::template scatter_add<f32>(picks, from);
  truth = K::adds_atomically;  // if so, `scatter_add` takes only elements of 4 bytes or more, of the totals' own dtype
};

template <class K>
concept Multiplies = requires(Handle to, Handle a, Handle b, Handle bias, ScalarType dtype, bool truth) {
  dtype = K::matmul_dtype(f16);                       // in which products, conv2d and attention take that one
  truth = K::widens(f16, f32);                        // whether they read an operand of the first dtype where it lies
  truth = K::adds_bias;                               // if so, a bias may be one dense row, and is otherwise absent
  K::template matmul<f32, f32, f32>(to, a, b, bias);  // the dtypes of the result, of a and of b
  b = K::template packed<f32>(b);                     // for a matrix that serves many products
  K::template multiply_packed<f32>(to, a, b, truth);  // and whether to add to the result
};

template <class K>
concept HasLayers = requires(Handle to, Handle x, Handle grad, Handle weight, Window window, Lines lines, Mixture by,
                             Attention job, AttentionGradients gradients, bool of_mask) {
  K::template conv2d<f32>(to, x, weight, weight, window);  // by [groups, filters, channels, H, W], and with a bias
  to = K::template conv2d_weight_gradient<f32>(grad, x, window, 1);  // by groups; its first dim is still to be summed
  K::template max_pool_gradient<f32>(to, grad, x, window);
  K::template mix<f32>(to, x, lines, by);    // along the middle dim
  K::template attention<f32, f32>(to, job);  // the second dtype is that of the keys and values
  gradients = K::template attention_gradients<f32>(job, grad, of_mask);
};

/// For a backend whose memory is not the host's. Its `TrackedMemory` is an Owner that knows the work under way there.
template <class K>
concept Transfers = requires(Handle to, Handle from, Sizes sizes, Device device, bool blocking, void const* memory) {
  K::transfer(to, from, blocking);
  to = K::allocate_pinned(f32, sizes);
  device = K::device_holding(memory);
  requires std::is_base_of_v<Owner, typename K::TrackedMemory>;
  to = K::indices_checked_later("", from, 0, 0, 1);  // by dim, lowest and size: safe ones, or none if checks must wait
};

template <class K, bool IsHost> constexpr bool meets_contract() {
  static_assert(Moves<K>, "tenet: this backend lacks a kernel that allocates, fills or copies; see `Moves`");
  static_assert(Maps<K>, "tenet: this backend lacks a pointwise kernel; see `Maps`");
  static_assert(Folds<K>, "tenet: this backend lacks a kernel for reductions or rows; see `Folds`");
  static_assert(Indexes<K>, "tenet: this backend lacks a kernel that sorts, gathers or scatters; see `Indexes`");
  static_assert(Multiplies<K>, "tenet: this backend lacks a kernel for matrix products; see `Multiplies`");
  static_assert(HasLayers<K>, "tenet: this backend lacks a kernel for convolution or attention; see `HasLayers`");
  static_assert(IsHost || Transfers<K>, "tenet: this backend lacks a way to or from the host; see `Transfers`");
  return true;
}

// The families that a backend may leave out. The ops then go by those above.

/// Each does a short job with all its checks, or does nothing and gives false or no handle.
template <Backend B>
concept HasShortcuts = requires(Load<f32> node, Leaves leaves, Handle to, Handle a, Handle b) {
  Kernels<B>::try_map_line(node, leaves, to);
  to = Kernels<B>::template try_small_product<f32>(a, b);
  to = Kernels<B>::template try_short_dot<f32>(a, b);
};

/// The places that `argsort` would give at these ranks.
template <Backend B>
concept SelectsRanks =
    requires(Handle to, Handle keys, Sizes ranks) { Kernels<B>::template select<std::uint32_t>(to, keys, ranks); };

/// `measure(row)` is the first half of a row program.
template <Backend B>
concept HasNorms = requires(AnyBody measure, NormGradients rows, Groups groups, Handle x) {
  Kernels<B>::template norm_gradients<f32>(measure, rows);
  Kernels<B>::template normalise_groups<f32>(measure, groups, x, x);    // the result and the bias
  Kernels<B>::template group_gradients<f32>(measure, groups, x, x, x);  // the result's, the input's and the factors'
};

template <Backend B>
concept MultipliesSparse = requires(SparseProduct<float> product, CompressedRows* if_any, double* totals,
                                    Layout const& indices, SparseFactor factor, int64_t size) {
  Kernels<B>::template unsorted_matmul<f32>(product, if_any, size, totals);
  Kernels<B>::template sparse_pair_product<f32>(factor, factor, size);
  Kernels<B>::template merged_positions<f64>(indices, totals, size);
  Kernels<B>::template sparse_matmul<f32>(product, if_any);
};

// What only some entry headers need, each backend declares in a file of its own by specialising these.

/// The host's, in backends/cpu/libraries/eigen_sparse.hpp.
template <class T> struct SparseFactorisations;

/// Its `type` has the routines of backends/cpu/libraries/lapack.hpp, for elements of type T.
template <Backend B, class T> struct SolverOf;
/// Its `type` has `transform(to, rows, length, sign, scale)`.
template <Backend B, class In, class Out> struct FourierOf;

}  // namespace tenet::detail::inline TENET_TARGET
