// The derivatives of matrix products.
#pragma once
#include "../../ops/products/einsum.hpp"
#include "../tape.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// All dims but the last as one.
auto as_matrix(auto const& x) { return x.reshape({product(x.sizes(), 0, x.dim() - 1), x.size(-1)}); }

/// A matrix product within a derivative. A backend that is faster on 16-bit factors has them rounded so, but not the
/// result.
template <class OpTape> auto product_for(auto const& a, auto const& b) {
  constexpr ScalarType F = OpTape::factor_dtype;
  if constexpr (F == OpTape::dtype) return matmul(a, b);
  else
    return Access::adopt<typename OpTape::Value>(
        multiplied<F, OpTape::backend, OpTape::dtype>("backward", handle_in<F>(a), handle_in<F>(b)));
}

/// The same, for the gradient of an operand with these batch dims. The dims along which it was broadcast join the sum
/// within the product, unless a copy of the gradient for each item is smaller than the copies that this would take.
template <class OpTape> auto shared_product_for(auto a, auto b, Sizes own) {
  Sizes const batch = broadcast("backward", part(a.sizes(), 0, a.dim() - 2), part(b.sizes(), 0, b.dim() - 2));
  int64_t const rows = a.size(-2), depth = a.size(-1), columns = b.size(-1), rank = batch.ssize();
  own = joined(Sizes(rank - own.ssize(), 1), own);
  Sizes kept, shared;
  for (int64_t d = 0; d < rank; ++d) (own[d] == batch[d] ? kept : shared).push_back(d);
  int64_t const sharers = product(batch) / larger(product(own), 1);
  if (sharers <= 1) return product_for<OpTape>(a, b);
  auto const left = a.expand(joined(batch, {-1, -1})).permute(joined(joined(kept, {rank}), joined(shared, {rank + 1})));
  auto const right = b.expand(joined(batch, {-1, -1})).permute(joined(joined(kept, shared), {rank, rank + 1}));
  Sizes const wide = joined(own, {rows, sharers * depth}), tall = joined(own, {sharers * depth, columns});
  auto const copied = [](auto const& x, Sizes const& sizes) {
    return restride::try_reshape(Access::handle(x), sizes) ? 0 : x.numel();
  };
  if (copied(left, wide) + copied(right, tall) > product(batch) * rows * columns) return product_for<OpTape>(a, b);
  return product_for<OpTape>(left.reshape(wide), right.reshape(tall));
}

template <class OpTape> void derive(Matmul, OpTape& tape, auto const& a, auto const& b) {
  bool const is_row = a.dim() == 1, is_column = b.dim() == 1;
  Sizes const left_batch = part(a.sizes(), 0, a.dim() - 2), right_batch = part(b.sizes(), 0, b.dim() - 2);
  auto const with_matrices = [=](auto grad) {
    if (is_column) grad = grad.unsqueeze(-1);
    return is_row ? grad.unsqueeze(-2) : grad;
  };
  tape.flow(
      a,
      [=](auto const& grad, auto const& right) {
        return shared_product_for<OpTape>(with_matrices(grad), is_column ? right.unsqueeze(0) : right.transpose(-2, -1),
                                          left_batch);
      },
      tape.template as<OpTape::factor_dtype>(b));
  tape.flow(
      b,
      [=](auto grad, auto left) {
        grad = with_matrices(grad);
        if (is_row) left = left.unsqueeze(0);
        auto const result = shared_product_for<OpTape>(left.transpose(-2, -1), grad, right_batch);
        return is_column ? result.squeeze(-1) : result;
      },
      tape.template as<OpTape::factor_dtype>(a));
}

template <class OpTape> void derive(Linear, OpTape& tape, auto const& x, auto const& weight, auto const& bias) {
  auto const with_features = [is_vector = weight.dim() == 1](auto const& grad) {
    return is_vector ? grad.unsqueeze(-1) : grad;
  };
  tape.flow(
      x,
      [=](auto const& grad, auto const& factor) { return product_for<OpTape>(with_features(grad), as_matrix(factor)); },
      tape.template as<OpTape::factor_dtype>(weight));
  tape.flow(
      weight,
      [=](auto const& grad, auto const& in) {
        return product_for<OpTape>(as_matrix(with_features(grad)).transpose(0, 1), as_matrix(in));
      },
      tape.template as<OpTape::factor_dtype>(x));
  tape.flow(bias, passed_on);
}

auto expansion(Linear op, auto const& x, auto const& weight, TensorKind auto const& bias) {
  auto const products = op(x, weight, std::nullopt);
  check_broadcasts_to(Linear::name, bias.sizes(), products.sizes());
  return products + bias;
}

template <class OpTape>
void derive(Addmm, OpTape& tape, auto const& x, auto const& a, auto const& b, AddmmOptions const& factors) {
  auto const beta = OpTape::widened(factors.beta), alpha = OpTape::widened(factors.alpha);
  tape.flow(x, [beta](auto const& grad) { return grad * beta; });
  tape.flow(
      a,
      [alpha](auto const& grad, auto const& right) { return product_for<OpTape>(grad, right.transpose(0, 1)) * alpha; },
      tape.template as<OpTape::factor_dtype>(b));
  tape.flow(
      b,
      [alpha](auto const& grad, auto const& left) { return product_for<OpTape>(left.transpose(0, 1), grad) * alpha; },
      tape.template as<OpTape::factor_dtype>(a));
}

template <class T> T formula(Addmm, auto const& y, T const& x, T const& a, T const& b, AddmmOptions const& factors) {
  using Number = element_t<T::dtype()>;
  return (x * factors.beta.to<Number>() + matmul(a, b) * factors.alpha.to<Number>()).eval().expand(y.sizes());
}

void derive(Dot, auto& tape, auto const& a, auto const& b) {
  auto const times = [](auto const& grad, auto const& other) { return grad * other; };
  tape.flow(a, times, b);
  tape.flow(b, times, a);
}

void derive(Outer, auto& tape, auto const& a, auto const& b) {
  tape.flow(a, [](auto const& grad, auto const& right) { return matmul(grad, right); }, b);
  tape.flow(b, [](auto const& grad, auto const& left) { return matmul(left, grad); }, a);
}

/// An operand's gradient is the einsum of the others and the result's, written through the operand's own diagonal.
template <ScalarType S, Backend B>
Tensor<S, B> einsum_gradient(std::string_view equation, Tensor<S, B> const& grad,
                             std::vector<Tensor<S, B>> const& others, std::size_t at, Sizes const& sizes) {
  Handle const result = filled<B>(S, sizes, grad.device(), 0);
  std::vector<Handle> operands;
  operands.reserve(others.size() + 1);
  for (Tensor<S, B> const& other : others) operands.push_back(Access::handle(other));
  operands.insert(operands.begin() + static_cast<std::ptrdiff_t>(at), result);

  Network network{equation, operands};
  Labelled const own = network.operands[at];
  network.operands.erase(network.operands.begin() + static_cast<std::ptrdiff_t>(at));
  network.add(equation, Access::handle(grad), std::exchange(network.output, own.labels));
  Kernels<B>::copy(own.tensor, contract_all<S, B>(network));
  return Access::adopt<Tensor<S, B>>(result);
}

template <char... Text> void derive(Einsum<Text...>, auto& tape, auto const& operands, std::string_view equation) {
  std::size_t at = 0;
  for_each_item(operands, [&](auto const& operand) {
    auto others = tape.each_of(operands);
    others.items.erase(others.items.begin() + static_cast<std::ptrdiff_t>(at));
    tape.flow(
        operand,
        [text = std::string{equation}, at, sizes = operand.sizes()](auto const& grad, auto const& rest) {
          return einsum_gradient(text, grad, rest, at, sizes);
        },
        others);
    ++at;
  });
}

}  // namespace tenet::detail::inline TENET_TARGET
