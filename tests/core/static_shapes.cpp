// What the compiler knows about shapes, and the concepts that users constrain their own functions with.
#include <tenet/any.hpp>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

constexpr struct Batch : NamedDim {
} batch;
constexpr struct Time : NamedDim {
} steps;

template <auto... Extents> using F32 = Tensor<f32, CPU, Shape<Extents...>>;

/// Whether x has this static shape, and at run time these sizes.
template <auto... Extents, class X> bool is_shaped(X const& x, Sizes const& sizes) {
  return std::is_same_v<typename X::shape_type, Shape<Extents...>> && x.sizes() == sizes;
}

template <class X> using Doubled = decltype(std::declval<X>() * 2);
template <class X> using Positive = decltype(std::declval<X>() > 0);

static_assert(TensorLike<Tensor<u8>> && TensorLike<Doubled<F32<2>> const&> && TensorLike<AnyTensor>);
static_assert(!TensorLike<float> && !TensorLike<std::vector<float>>);
static_assert(FloatingLike<Tensor<bf16>> && FloatingLike<Doubled<F32<2>>>);
static_assert(!FloatingLike<Tensor<i32>> && !FloatingLike<Tensor<c64>> && !FloatingLike<AnyTensor> &&
              !FloatingLike<float>);
static_assert(IndexLike<Tensor<i32>> && IndexLike<Doubled<IndexTensor>> && !IndexLike<Tensor<u8>> &&
              !IndexLike<BoolTensor>);
static_assert(MaskLike<BoolTensor> && MaskLike<Positive<F32<2>>> && !MaskLike<Tensor<u8>>);
static_assert(OfRank<F32<>, 0> && OfRank<Doubled<F32<batch, 3>>, 2> && !OfRank<F32<3>, 2> && !OfRank<Tensor<f32>, 2>);

static_assert(sizeof(F32<batch, 3, dyn>) == sizeof(Tensor<f32>));

/// Kernels are instantiated on an expression's node type alone, so equal node types mean one loop.
template <ScalarType S, Backend B, class Sh, class Node> Node node_of(detail::Expr<S, B, Sh, Node> const&);
template <class A, class B> using ChainNode = decltype(node_of(exp(std::declval<A>() * 2) + std::declval<B>()));

static_assert(std::is_same_v<ChainNode<F32<2, 3>, F32<3>>, ChainNode<Tensor<f32>, Tensor<f32>>>);
static_assert(std::is_same_v<ChainNode<F32<batch, 7>, F32<dyn, 1>>, ChainNode<F32<>, F32<5>>>);
static_assert(!std::is_same_v<ChainNode<F32<3>, F32<3>>, ChainNode<F32<3>, Tensor<f64>>>);

}  // namespace

TEST_CASE("shapes pass through broadcasts and products") {
  F32<batch, steps, 4> const x = ones({2, 3, 4});
  F32<steps, 1> const column = ones({3, 1});
  F32<dyn, 4> const rows = ones({3, 4});
  F32<4, 5> const weight = ones({4, 5});
  CHECK(is_shaped<batch, steps, 4>(x + column, {2, 3, 4}));
  CHECK(is_shaped<batch, steps, 4>(x * rows, {2, 3, 4}));
  CHECK(is_shaped<steps, 4>(where(column > 0, rows, 0), {3, 4}));
  CHECK(is_shaped<batch, steps, 5>(matmul(x, weight), {2, 3, 5}));
  CHECK(is_shaped<batch, steps, steps>(matmul(x, transpose<1, 2>(x)), {2, 3, 3}));
  CHECK(is_shaped<5, batch>(einsum<"btf,fo->ob">(x, weight), {5, 2}));
}

TEST_CASE("a dim is given by number or by name") {
  F32<batch, steps, 4> const x = arange<f32>(24).reshape({2, 3, 4});
  CHECK(is_shaped<batch, 4>(sum<steps>(x), {2, 4}));
  CHECK(holds(sum<steps>(x), {12, 15, 18, 21, 48, 51, 54, 57}));
  CHECK(is_shaped<1, steps, 1>(sum<batch, -1>(x, keepdim), {1, 3, 1}));
  CHECK(is_shaped<batch, steps, 4>(softmax<steps>(x), {2, 3, 4}));
  CHECK(is_shaped<steps, batch, 4>(transpose<batch, steps>(x), {3, 2, 4}));
  CHECK(is_shaped<4, batch, steps>(permute<2, batch, steps>(x), {4, 2, 3}));
  CHECK(is_shaped<steps, 4>(x[1], {3, 4}));
}

TEST_CASE("shapes pass through reshaping, joining and splitting") {
  F32<batch, 2, 6> const x = ones({5, 2, 6});
  CHECK(is_shaped<batch, 12>(flatten<1, 2>(x), {5, 12}));
  CHECK(is_shaped<dyn, 6>(flatten<0, 1>(x), {10, 6}));
  CHECK(is_shaped<dyn, 4>(reshape<-1, 4>(x), {15, 4}));
  CHECK(is_shaped<batch, 2, 6>(squeeze<-1>(unsqueeze<-1>(x)), {5, 2, 6}));
  CHECK(is_shaped<batch, 4, 6>(cat<1>(x, x), {5, 4, 6}));
  CHECK(is_shaped<batch, 2, 6>(cat<batch>(x, x), {10, 2, 6}));
  CHECK(is_shaped<batch, 2, dyn>(index_select<-1>(x, tensor({5, 0, 5})), {5, 2, 3}));
  CHECK(holds(index_select<batch>(F32<batch, 1>{tensor<f32>({{1}, {2}})}, tensor({1, 1, 0})), {2, 2, 1}));
  CHECK(is_shaped<batch, 3, 2, 6>(stack<1>(x, x, x), {5, 3, 2, 6}));
  CHECK(is_shaped<batch, 2, 2>(chunk<3, -1>(x)[2], {5, 2, 2}));
}

TEST_CASE("what the compiler cannot know is checked at run time") {
  F32<batch, 3> const two = ones({2, 3}), five = ones({5, 3});
  CHECK(throws<ShapeError>([&] { return two + five; }, {"[2, 3]", "[5, 3]"}));
  CHECK(throws<ShapeError>([&] { return F32<4, 3>{two}; }, {"[2, 3]", "[4, 3]"}));
  CHECK(throws<ShapeError>([] { return F32<dyn>{ones({2, 3})}; }, {"[2, 3]"}));

  F32<2, 3> fixed = two;
  CHECK(throws<ShapeError>([&] { fixed = ones({3, 2}); }, {"[3, 2]"}));
  CHECK(fixed.data() == two.data());
}
