// Every mistake that the compiler can catch, and its one sentence.
#pragma once
#include <cstddef>
#include <cstdint>

namespace tenet::detail {

enum class Fault : std::uint8_t {
  none,
  // dtypes and backends
  backends,
  dtypes_differ,
  no_common_dtype,
  mixed_precision,
  needs_floating,
  needs_integer,
  needs_complex,
  no_boolean,
  no_complex,
  index_dtype,
  mask_dtype,
  subscript_dtype,
  lossy_store,
  runtime_scalar,
  typed_only,
  // uses of a tensor
  truth_value,
  host_only,
  read_only,
  fields,
  const_sparse,
  extreme_of_number,
  where_alone,
  chained,
  fraction,
  entry_assigned,
  mixed_list,
  all_declined,
  // subscripts
  comma,
  subscript_kind,
  braced_subscript,
  subscript_syntax,
  subscript_name,
  subscript_range,
  zero_step,
  two_ellipses,
  // gradients and layouts
  unrecorded_write,
  parameter_rebound,
  not_fusable,
  not_differentiable,
  no_rule,
  derivative_dropped,
  derivative_argument,
  derivative_function,
  derivative_result,
  would_be_dense,
  sharded_base,
  // modules
  no_module,
  unlisted,
  module_copied,
  needs_modules,
  layer_input,
  // Fixed
  fixed_list,
  no_fixed_form,
  needs_linalg,
  needs_eigen,
  no_operator,
  tensor_into_fixed,
  item_value,
  item_into_plainer,
  item_list,
  item_beside_tensor,
  vmap_argument,
  vmap_counts,
  vmap_result,
  jacobian_types,
  // shapes
  broadcast,
  names,
  inner_sizes,
  matmul_rank,
  dim_range,
  dim_name,
  dim_repeated,
  element_count,
  conversion,
  permutation,
  join,
  squeeze,
  chunks,
  index_count,
  index_range,
  more_than_matrix,
  vectors,
  vector_lengths,
  three_vectors,
  matrix,
  square,
  right_side,
  matrices,
  square_matrices,
  vector_or_matrix,
  variables,
  coordinates,
  pairs,
  einsum_syntax,
  einsum_operands,
  einsum_output,
  einsum_sizes
};

/// Stops the compilation unless F is none. The types that are involved show in the compiler's note.
// clang-format off
template <Fault F, class... Involved> constexpr void refuse() {
  static_assert(F != Fault::backends, "tenet: the operands are on different backends; move one with .to<CPU>() or .to<CUDA>()");
  static_assert(F != Fault::dtypes_differ, "tenet: this operation needs operands of one dtype; convert one with .to<dtype>()");
  static_assert(F != Fault::no_common_dtype, "tenet: no dtype holds both u64 and a signed integer; convert one with .to<dtype>()");
  static_assert(F != Fault::mixed_precision, "tenet: two floating dtypes meet, which TENET_STRICT_PROMOTION forbids; make both in one dtype, or convert one with .to<dtype>()");
  static_assert(F != Fault::needs_floating, "tenet: this operation needs a floating dtype; convert with .to<f32>()");
  static_assert(F != Fault::needs_integer, "tenet: this operation needs an integer dtype; convert with .to<i64>(), or use a logical_ function");
  static_assert(F != Fault::needs_complex, "tenet: this operation needs a complex dtype; convert with .to<c64>()");
  static_assert(F != Fault::no_boolean, "tenet: this operation is not defined on booleans; use ^ or ~ for masks, or convert with .to<i64>()");
  static_assert(F != Fault::no_complex, "tenet: this operation is not defined on complex numbers; take abs(), real() or imag() first");
  static_assert(F != Fault::index_dtype, "tenet: indices must be i32 or i64; convert with .to<i64>()");
  static_assert(F != Fault::mask_dtype, "tenet: a mask must be boolean; compare it, as in mask != 0");
  static_assert(F != Fault::subscript_dtype, "tenet: a tensor subscript must be i32 or i64 indices or a boolean mask; convert with .to<i64>() or .to<boolean>()");
  static_assert(F != Fault::lossy_store, "tenet: the result's dtype cannot be stored in this tensor without loss; convert it with .to<dtype>(), or use copy_()");
  static_assert(F != Fault::runtime_scalar, "tenet: a Scalar's kind is not known at compile time, so it cannot promote a typed tensor; pass scalar.to<T>()");
  static_assert(F != Fault::typed_only, "tenet: this operation needs a dtype that is known at compile time; call it inside visit(), or on .as<dtype>()");
  static_assert(F != Fault::truth_value, "tenet: a tensor of many elements is neither true nor false; use all(), any(), equal() or .item()");
  static_assert(F != Fault::host_only, "tenet: only a CPU tensor's elements can be reached from the host; use .to<CPU>() or .item()");
  static_assert(F != Fault::read_only, "tenet: an expression is read-only; declare the variable as Tensor instead of auto, or write t[index] = value in one statement");
  static_assert(F != Fault::fields, "tenet: max, min and median along a dim, sort, topk and unique give values and indices; take .values, or use amax() or amin()");
  static_assert(F != Fault::const_sparse, "tenet: a compound assignment rebinds a sparse tensor, so that must be named and not const; drop the const, or write to its values()");
  static_assert(F != Fault::extreme_of_number, "tenet: max and min take a number as their dim; to compare with one, use maximum(), minimum() or clamp()");
  static_assert(F != Fault::chained, "tenet: C++ reads a < x < b as (a < x) < b; write (a < x) & (x < b), or use lt() and its kin to compare a mask");
  static_assert(F != Fault::fraction, "tenet: the second argument is a dim or a count, not a floating number; give an integer, and scale the tensor itself");
  static_assert(F != Fault::entry_assigned, "tenet: this would write the elements of a dict's tensor; replace it with insert_or_assign(), or write them with copy_()");
  static_assert(F != Fault::where_alone, "tenet: where chooses between two values; for the places at which a mask is true, use nonzero()");
  static_assert(F != Fault::braced_subscript, "tenet: braces could mean several subscripts or one list; write t(a, b), or t[tensor({a, b})]");
  static_assert(F != Fault::comma, "tenet: [] takes one subscript in C++20; write t(a, b)");
  static_assert(F != Fault::subscript_kind, "tenet: a subscript is an integer, a Slice, a tensor or a list; convert a floating one, or end text in _s, which needs using namespace tenet::indexing");
  static_assert(F != Fault::subscript_syntax, "tenet: a literal's subscripts are malformed; write integers, start:stop:step, ... or None, with commas between");
  static_assert(F != Fault::subscript_name, "tenet: a literal's subscripts cannot hold variables; write them in parentheses, as in t(i, Slice{1, n})");
  static_assert(F != Fault::subscript_range, "tenet: a number in a literal's subscripts does not fit in 64 bits; leave a bound out to reach a dim's end");
  static_assert(F != Fault::zero_step, "tenet: a slice's step cannot be zero; leave it out, or make it negative to run backwards");
  static_assert(F != Fault::two_ellipses, "tenet: subscripts can hold only one ellipsis; write : for each dim of the others");
  static_assert(F != Fault::mixed_list, "tenet: a braced list holds tensors of one type; join others as std::tuple{a, b}, or as in cat<0>(a, b)");
  static_assert(F != Fault::all_declined, "tenet: no argument's tensor_function takes this operation; add an overload, or pass plain tensors");
  static_assert(F != Fault::unrecorded_write, "tenet: writing a Variable into a plain tensor would lose its gradient; make the target a Variable, or write value.detach()");
  static_assert(F != Fault::parameter_rebound, "tenet: assigning to a Parameter would cut it off from its gradient; update it with -= or copy_() under a NoGradGuard");
  static_assert(F != Fault::no_rule, "tenet: this operation has no rule for the derivative that is being taken; pass it a detach(), or use custom_function() with a forward rule");
  static_assert(F != Fault::derivative_dropped, "tenet: the target cannot hold the derivatives that this value carries; make it with zeros_like() of the function's argument, and pass that argument as a Variable if the value uses any");
  static_assert(F != Fault::derivative_argument, "tenet: a derivative is taken by floating or complex tensors of a static dtype, alone or in a tuple; convert with .to<f64>(), capture the rest, and use jacobian() for a Fixed");
  static_assert(F != Fault::derivative_function, "tenet: a function that is differentiated must take each argument as `auto`, and a tuple's items one by one; declare its own variables so too");
  static_assert(F != Fault::derivative_result, "tenet: a function that is differentiated must give tensors of a static dtype, alone or in a tuple, and real ones for jacobian(); do not call item() on its result");
  static_assert(F != Fault::not_fusable, "tenet: a function fused over Variables must be pointwise, and read no Variable but its arguments; compute the rest outside fused()");
  static_assert(F != Fault::not_differentiable, "tenet: only a tensor of a floating or complex dtype can require a gradient; convert with .to<f32>()");
  static_assert(F != Fault::would_be_dense, "tenet: this operation has no sparse form, or would give a dense result; for a large matrix see splu(), cg(), eigsh() and index_select(), and for a small one call to_dense() first");

  static_assert(F != Fault::sharded_base, "tenet: a Sharded holds dense tensors with no gradients; compute on to_local(), and join the results with all_reduce() or all_gather()");
  static_assert(F != Fault::unlisted, "tenet: this module has a container of layers or Parameters that TENET_MODULE lacks; list it, or hold it by a std::unique_ptr to keep it out");
  static_assert(F != Fault::module_copied, "tenet: a copy of a module would share its weights; move it, or construct another and call load_state_dict(other, state_dict(module))");
  static_assert(F != Fault::no_module, "tenet: a module lists only parameters, tensors, modules and containers of these; write a public TENET_MODULE(...) in this type, or leave it out of the list");
  static_assert(F != Fault::needs_modules, "tenet: an optimizer's state needs <tenet/modules.hpp>; include that");
  static_assert(F != Fault::layer_input, "tenet: the input's shape does not have the features or channels in this layer's type; change the layer's sizes, or transpose the input");

  static_assert(F != Fault::fixed_list, "tenet: the list does not fit the shape of this Fixed; give one element, or one braced row, for each index of its first dim");
  static_assert(F != Fault::no_fixed_form, "tenet: this call has no result of a fixed shape; give dims and sizes as template arguments, as in sum<0>(x), or call it on tensor(x)");
  static_assert(F != Fault::needs_eigen, "tenet: a sparse factorisation needs a matrix on the CPU and <tenet/eigen.hpp>; include that and link tenet::eigen, or use cg() or gmres()");
  static_assert(F != Fault::no_operator, "tenet: a solver's function or preconditioner must take a tensor of the right side's type, and not be `mutable`; capture what it changes by reference");
  static_assert(F != Fault::needs_linalg, "tenet: on tensors this operation needs <tenet/linalg.hpp>; include that, and link tenet::linalg");
  static_assert(F != Fault::tensor_into_fixed, "tenet: a tensor cannot be stored in a Fixed as it is; copy it with to_fixed()");
  static_assert(F != Fault::item_value, "tenet: within vmap() or jacobian() a value is no plain number or bool; compute with tenet's functions, and choose with where()");
  static_assert(F != Fault::item_into_plainer, "tenet: this variable cannot hold a value that varies with the argument of vmap() or jacobian(); declare a new one with auto, or start from zeros_like(argument)");
  static_assert(F != Fault::item_list, "tenet: within vmap() or jacobian() a Fixed cannot hold what varies; join such values with stack<0>(a, b, ...)");
  static_assert(F != Fault::item_beside_tensor, "tenet: within vmap() or jacobian() a tensor cannot be an operand; capture a copy from to_fixed(), or pass it to vmap()");
  static_assert(F != Fault::vmap_argument, "tenet: vmap takes typed tensors of real dtypes whose extents after the first are numbers; declare them as in Tensor<f32, CPU, Shape<dyn, 3>>, and pick rows by index_select<0>(x, rows)");
  static_assert(F != Fault::vmap_counts, "tenet: the arguments of vmap must have the same first extent; expand one, or capture it as a Fixed");
  static_assert(F != Fault::vmap_result, "tenet: the function given to vmap must return a Fixed or an item, or a tuple of them; take its arguments as auto, and wrap a number in a Fixed");
  static_assert(F != Fault::jacobian_types, "tenet: a derivative needs a Fixed of f32 or f64 and a function that gives one such value; convert with .to<f64>(), or join results with cat<0>()");
  static_assert(F != Fault::broadcast, "tenet: the shapes do not broadcast; counted from the right, extents must be equal or 1");
  static_assert(F != Fault::names, "tenet: dims with different names do not align; transpose an operand, or convert it to a shape with dyn");
  static_assert(F != Fault::inner_sizes, "tenet: matmul needs the left operand's last extent to equal the right one's second to last; transpose one of them");
  static_assert(F != Fault::matmul_rank, "tenet: matmul needs operands with at least one dim; use * for a 0-d tensor");
  static_assert(F != Fault::dim_range, "tenet: the dim is out of range for this shape; it must lie in [-rank, rank)");
  static_assert(F != Fault::dim_name, "tenet: the shape must hold this name exactly once; give the dim by number");
  static_assert(F != Fault::dim_repeated, "tenet: a dim is given twice; give each once");
  static_assert(F != Fault::element_count, "tenet: reshape must keep the number of elements; write -1 for one extent to have it worked out");
  static_assert(F != Fault::conversion, "tenet: the shape differs from the declared one; reshape or transpose the value, or declare dyn");
  static_assert(F != Fault::permutation, "tenet: permute needs every dim of the shape; list each once");
  static_assert(F != Fault::join, "tenet: the shapes to join must agree in rank and in every extent but the one that cat runs along; reshape them");
  static_assert(F != Fault::squeeze, "tenet: only a dim of extent 1 can be squeezed; select or reduce a longer one");
  static_assert(F != Fault::chunks, "tenet: this extent does not fall into that many chunks; choose a count that divides it, or use split()");
  static_assert(F != Fault::index_count, "tenet: the number of indices does not fit the shape's rank; give one for each dim");
  static_assert(F != Fault::index_range, "tenet: the elements asked for do not all lie within this extent; change the start or the length");
  static_assert(F != Fault::more_than_matrix, "tenet: t() takes at most two dims; use mT() or transpose()");
  static_assert(F != Fault::vectors, "tenet: dot needs two operands of one dim each; use matmul(), or flatten them");
  static_assert(F != Fault::vector_lengths, "tenet: dot needs vectors of one length; narrow the longer one");
  static_assert(F != Fault::three_vectors, "tenet: cross needs operands whose last extent is 3; narrow or transpose them");
  static_assert(F != Fault::matrix, "tenet: this operation needs a matrix of two dims; select one, or use vmap() for a batch");
  static_assert(F != Fault::square, "tenet: this operation needs a square matrix of two dims; select one, or use vmap() for a batch");
  static_assert(F != Fault::right_side, "tenet: the right side must be a vector or a matrix with as many rows as the system; transpose it");
  static_assert(F != Fault::matrices, "tenet: this operation needs a matrix, or a batch of them along the first dims; unsqueeze or reshape the operand");
  static_assert(F != Fault::square_matrices, "tenet: this operation needs square matrices in the last two dims; narrow them, or use lstsq() or pinv()");
  static_assert(F != Fault::vector_or_matrix, "tenet: diag needs one dim or two; use diag_embed() or diagonal() for a batch");
  static_assert(F != Fault::variables, "tenet: this operation needs a vector, or a matrix with a variable in each row; select or reshape one");
  static_assert(F != Fault::coordinates, "tenet: cdist needs points with equally many coordinates along the last dim; transpose an operand");
  static_assert(F != Fault::pairs, "tenet: view_as_complex needs a last extent of 2; stack the parts along a new last dim, or use make_complex()");
  static_assert(F != Fault::einsum_syntax, "tenet: einsum's subscripts are malformed; write letters, with at most one ... in each term, as in ij,jk->ik");
  static_assert(F != Fault::einsum_operands, "tenet: einsum needs one term for each operand and one letter for each of its dims; change the subscripts");
  static_assert(F != Fault::einsum_output, "tenet: each letter of einsum's output must appear in an input, and only once in the output; change the subscripts");
  static_assert(F != Fault::einsum_sizes, "tenet: an einsum letter stands for extents that differ; change the subscripts, or transpose an operand");
}

/// For conversions and assignments, which are deleted so that type traits tell the truth. The compiler prints a
/// template argument in its error.
template <std::size_t N> struct Sentence {
  char text[N]{};
  constexpr Sentence(char const (&words)[N]) { for (std::size_t i = 0; i < N; ++i) text[i] = words[i]; }
};
inline constexpr Sentence number_assigned{"tenet: assigning to a named tensor rebinds it, and a number is no tensor; write fill_(number)"};
inline constexpr Sentence number_wanted{"tenet: only a plain CPU tensor that is 0-d by its type converts to a number; read the element with .item()"};
inline constexpr Sentence values_wanted{"tenet: max, min and median along a dim, sort, topk and unique give values and indices; take .values, or use amax() or amin()"};
inline constexpr Sentence part_assigned{"tenet: a part of a Fixed is a copy, so this write would be lost; assign to x[i], or join the new parts with cat<0>()"};
inline constexpr Sentence plain_wanted{"tenet: a plain tensor made of a Variable would lose its gradient; declare a Variable or auto, or write value.detach()"};
// clang-format on

}  // namespace tenet::detail
