// Matrix products.
#pragma once
#include "../reduce/reduction.hpp"
#include "../views.hpp"

namespace tenet {

/// The factors of `addmm`.
struct AddmmOptions {
  Scalar beta = 1, alpha = 1;
};

}  // namespace tenet

namespace tenet::detail::inline TENET_TARGET {

/// A product's operands as stacks of matrices with the same batch dims.
struct MatrixStacks {
  Handle left, right;
  Sizes stacked;  // [batch..., rows, columns]
  Sizes result;   // the same elements, in the shape that PyTorch gives them

  MatrixStacks(std::string_view operation, Handle const& a, Handle const& b) {
    if (a->rank() == 0 || b->rank() == 0 || a->sizes.back() != b->sizes[larger(b->rank() - 2, 0)])
      fail<ShapeError>(operation, {"the shapes ", a->sizes, " and ", b->sizes, " cannot be multiplied"});
    left = a->rank() == 1 ? restride::unsqueeze(a, 0) : a;
    right = b->rank() == 1 ? restride::unsqueeze(b, 1) : b;
    int64_t const rows = left->sizes[left->rank() - 2], inner = left->sizes.back(), columns = right->sizes.back();
    Sizes batch = part(left->sizes, 0, left->rank() - 2);
    if (!broadcast_into(batch, part(right->sizes, 0, right->rank() - 2)))
      fail<ShapeError>(operation, {"the batch dims of shapes ", a->sizes, " and ", b->sizes, " do not broadcast"});
    stacked = joined(batch, {rows, columns});
    result = batch;
    if (a->rank() > 1) result.push_back(rows);
    if (b->rank() > 1) result.push_back(columns);
    checked_numel(operation, stacked);
    if (batch.empty()) return;

    // Many matrices times one is a single taller product, if their rows lie evenly.
    Handle const tall = right->rank() == 2 ? restride::try_reshape(left, {product(batch) * rows, inner}) : Handle{};
    if (tall) stacked = {tall->sizes[0], columns};
    else right = restride::expand(right, joined(batch, {inner, columns}));
    left = tall ? tall : restride::expand(left, joined(batch, {rows, inner}));
  }
};

/// The dtype in which a kernel that computes in one dtype takes an operand that is stored in another.
template <Backend B> constexpr ScalarType read_dtype(ScalarType stored, ScalarType computed) {
  return Kernels<B>::widens(stored, computed) ? stored : computed;
}

/// Whether the backend can add this bias to the rows of a product with b while it makes them.
template <Backend B> bool joins_product(Handle const& bias, Handle const& b) {
  return Kernels<B>::adds_bias && bias->rank() == 1 && b->rank() > 1 && b->numel > 0 && bias->numel == b->sizes.back();
}

/// `a @ b` in dtype S, of operands stored as Left and Right, plus any bias that `joins_product`. R is S, or the dtype
/// that S computes in where more arithmetic follows.
template <ScalarType S, Backend B, ScalarType R = S, ScalarType Left = S, ScalarType Right = S>
Handle multiplied(std::string_view operation, Handle const& a, Handle const& b, Handle const& bias = {}) {
  constexpr ScalarType W = Kernels<B>::matmul_dtype(S), Stored = W == S ? R : W;
  constexpr ScalarType L = read_dtype<B>(Left, W), M = read_dtype<B>(Right, W);
  if constexpr (HasShortcuts<B> && Left == W && Right == W && R == W)
    if (Handle small = bias ? Handle{} : Kernels<B>::template try_small_product<W>(a, b)) return small;
  MatrixStacks const stacks{operation, converted<L, Left, B>(a), converted<M, Right, B>(b)};
  Handle const result = Kernels<B>::allocate(Stored, stacks.result, a->device);
  if (a->sizes.back() == 0) Kernels<B>::fill_contiguous(result, ElementBytes{});
  else if (result->numel > 0)
    Kernels<B>::template matmul<W, L, M>(
        stacks.stacked == stacks.result ? result : restride::try_reshape(result, stacks.stacked), stacks.left,
        stacks.right, bias ? contiguous<B>(converted<W, S, B>(bias)) : bias);
  return converted<R, Stored, B>(result);
}

/// Ends a product that is in its compute dtype: stores an expression of it, over it if the dtype allows.
template <ScalarType S, Backend B, class Node> Handle finish_over(Handle const& result, Lazy<Node> x) {
  if constexpr (Node::dtype == S) {
    store<B>(x, result);
    return result;
  } else {
    return evaluate<B>(cast<S>(std::move(x)));
  }
}

/// Whether X is a host tensor of dtype S times a number.
template <class X, ScalarType S> inline constexpr bool is_multiple = false;
template <ScalarType S, class Sh>
inline constexpr bool is_multiple<Expr<S, CPU, Sh, Apply<Mul, S, Constant<S>, Load<S>>>, S> = true;
template <ScalarType S, class Sh>
inline constexpr bool is_multiple<Expr<S, CPU, Sh, Apply<Mul, S, Load<S>, Constant<S>>>, S> = true;

/// A large matrix that is read once is not worth storing first, so its product with a vector is a reduction along
/// `dim`. Gives no handle for other operands.
template <Backend B, class Node> Handle try_fused_product(Lazy<Node> const& matrix, Handle const& vector, int64_t dim) {
  constexpr int64_t large = 1 << 15;
  Layout const& stored = *matrix.leaves[0].handle;
  if (stored.rank() != 2 || stored.numel < large || vector->rank() != 1 || vector->numel != stored.sizes[dim])
    return {};
  auto const terms = matrix * load<Node::dtype>(dim == 0 ? restride::unsqueeze(vector, 1) : vector);
  return fold<SumFold, B>(terms, plan_reduction("matmul", terms.leaves, {dim}, false));
}

struct Matmul : Operation<Matmul> {
  static constexpr bool autocasts = true;
  static constexpr std::string_view name = "matmul";
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr Signature signature = Signature{}.widening_at(0, 1);
  template <class A, class C> using Shaped = Infer<rules::Matmul, shape_of<A>, shape_of<C>>;
  template <class X, ScalarType S> static constexpr bool takes_lazily = (S == f32 || S == f64) && is_multiple<X, S>;

  template <ScalarType S, Backend B, class A, class C> Handle run(A const& a, C const& b) const {
    if constexpr (requires { b.node; }) {
      if constexpr (std::is_same_v<A, Handle>)
        if (Handle result = try_fused_product<B>(b, a, 0)) return result;
      return run<S, B>(a, evaluate<B, Tuning::full>(b));
    } else if constexpr (requires { a.node; }) {
      if constexpr (std::is_same_v<C, Handle>)
        if (Handle result = try_fused_product<B>(a, b, 1)) return result;
      return run<S, B>(evaluate<B, Tuning::full>(a), b);
    } else {
      return multiplied<S, B, S, stored_dtype<A, S>, stored_dtype<C, S>>(name, as_stored_handle(a),
                                                                         as_stored_handle(b));
    }
  }
};

struct Dot : Operation<Dot> {
  static constexpr std::string_view name = "dot";
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr Signature signature{.domain = domain::numeric};
  template <class A, class C> using Shaped = Infer<rules::Dot, shape_of<A>, shape_of<C>>;
  template <ScalarType S, Backend B> Handle run(Handle const& a, Handle const& b) const {
    if (a->rank() != 1 || b->rank() != 1 || a->numel != b->numel)
      fail<ShapeError>(name, {"the shapes ", a->sizes, " and ", b->sizes, " are not vectors of one length"});
    if constexpr (HasShortcuts<B> && Kernels<B>::matmul_dtype(S) == S)
      if (Handle total = Kernels<B>::template try_short_dot<S>(a, b)) return total;
    return multiplied<S, B>(name, a, b);
  }
};

struct Linear : Operation<Linear> {
  static constexpr bool autocasts = true;
  static constexpr std::string_view name = "linear";
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr Signature signature = Matmul::signature;
  template <class X, class W, class Bias> using Shaped = Infer<rules::Linear, shape_of<X>, shape_of<W>, shape_of<Bias>>;

  template <ScalarType S, Backend B, class X, class W>
  Handle run(X const& x, W const& weight, Handle const& bias) const {
    return of<S, B, stored_dtype<X, S>, stored_dtype<W, S>>(as_stored_handle(x), as_stored_handle(weight), bias);
  }
  template <ScalarType S, Backend B, ScalarType X = S, ScalarType W = S>
  static Handle of(Handle const& x, Handle const& weight, Handle const& bias);
};

template <ScalarType S, Backend B, ScalarType X, ScalarType W>
Handle Linear::of(Handle const& x, Handle const& weight, Handle const& bias) {
  constexpr ScalarType C = compute_dtype(S);
  if (x->rank() == 0 || weight->rank() == 0 || weight->rank() > 2 || x->sizes.back() != weight->sizes.back())
    fail<ShapeError>(name, {"an input of shape ", x->sizes, " does not fit a weight of shape ", weight->sizes});
  Handle const columns = restride::transpose(weight, 0, -1);
  if (!bias || joins_product<B>(bias, columns)) return multiplied<S, B, S, X, W>(name, x, columns, bias);
  Handle const result = multiplied<S, B, C, X, W>(name, x, columns);
  check_broadcasts_to(name, bias->sizes, result->sizes);
  return finish_over<S, B>(result, load<C>(result) + load<S>(bias));
}

struct Addmm : Operation<Addmm> {
  static constexpr bool autocasts = true;
  static constexpr std::string_view name = "addmm";
  static constexpr Signature signature = Signature{.domain = domain::numeric}.widening_at(1, 2);
  template <class X, class A, class C, class Options> using Shaped = Matmul::Shaped<A, C>;

  template <ScalarType S, Backend B, class Left, class Right>
  Handle run(Handle const& x, Left const& left, Right const& right, AddmmOptions const& factors) const {
    constexpr ScalarType C = compute_dtype(S), L = stored_dtype<Left, S>, R = stored_dtype<Right, S>;
    Handle const &a = as_stored_handle(left), &b = as_stored_handle(right);
    if (a->rank() != 2 || b->rank() != 2)
      fail<ShapeError>(name, {"the shapes ", a->sizes, " and ", b->sizes, " are not both matrices"});
    auto const is_one = [](Scalar const& factor) { return factor.to<std::complex<double>>() == 1.0; };
    if (is_one(factors.alpha) && is_one(factors.beta) && joins_product<B>(x, b))
      return multiplied<S, B, S, L, R>(name, a, b, x);
    Handle const result = multiplied<S, B, C, L, R>(name, a, b);
    check_broadcasts_to(name, x->sizes, result->sizes);
    if (!factors.beta.to<bool>()) return finish_over<S, B>(result, load<C>(result) * factors.alpha);
    return finish_over<S, B>(result, load<C>(result) * factors.alpha + widened(load<S>(x)) * factors.beta);
  }
};

struct Outer : Operation<Outer> {
  static constexpr std::string_view name = "outer";
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr Signature signature = Mul::signature;
  static constexpr Use use = Mul::use;
  template <class A, class C> using Shaped = Infer<rules::Outer, shape_of<A>, shape_of<C>>;

  template <ScalarType S, Backend B, class Left, class Right> Handle run(Lazy<Left>&& a, Lazy<Right>&& b) const {
    if (Sizes const rows = sizes_of(a.leaves), columns = sizes_of(b.leaves); rows.size() != 1 || columns.size() != 1)
      fail<ShapeError>(name, {"the shapes ", rows, " and ", columns, " are not both vectors"});
    return evaluate<B>(Mul{}.run<S>(view_leaves<B>(Unsqueeze{}, std::move(a), Sizes{1}), std::move(b)));
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The matrix product; a vector counts as one row or column, and the dims before the last two broadcast.
template <detail::TensorArg A, detail::TensorArg B> [[nodiscard]] constexpr auto matmul(A&& a, B&& b) {
  return detail::dispatch(detail::Matmul{}, TENET_FORWARD(a), TENET_FORWARD(b));
}

/// The sum of the products of two vectors' elements.
template <detail::TensorArg A, detail::TensorArg B> [[nodiscard]] constexpr auto dot(A const& a, B const& b) {
  return detail::dispatch(detail::Dot{}, a, b);
}
template <detail::TensorArg A, detail::TensorArg B>
  requires(detail::Spent<A> || detail::Spent<B>)
[[nodiscard]] auto dot(A&& a, B&& b) {
  return detail::dispatch(detail::Dot{}, TENET_FORWARD(a), TENET_FORWARD(b));
}

/// x times the transposed weight, plus a bias.
template <detail::TensorArg X, detail::TensorArg W, detail::OptionalTensorArg Bias = std::nullopt_t>
[[nodiscard]] constexpr auto linear(X&& x, W&& weight, Bias const& bias = std::nullopt) {
  return detail::dispatch(detail::Linear{}, TENET_FORWARD(x), TENET_FORWARD(weight), bias);
}

/// beta * x + alpha * (a @ b); a beta of 0 ignores x, even its NaNs.
template <detail::TensorArg X, detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] constexpr auto addmm(X&& x, A&& a, B&& b, AddmmOptions const& factors = {}) {
  return detail::dispatch(detail::Addmm{}, TENET_FORWARD(x), TENET_FORWARD(a), TENET_FORWARD(b), factors);
}

/// The matrix of all products of two vectors' elements.
template <detail::TensorArg A, detail::TensorArg B> [[nodiscard]] constexpr auto outer(A&& a, B&& b) {
  return detail::dispatch(detail::Outer{}, TENET_FORWARD(a), TENET_FORWARD(b));
}

TENET_USES_UP(linear)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct MatmulMembers {
  TENET_MEMBER(matmul)
  TENET_MEMBER(dot)
  TENET_MEMBER(outer)
};

}  // namespace tenet::detail::base
