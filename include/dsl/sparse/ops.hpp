// The sparse form of each operation that has one, as overloads of `on_entries`.
#pragma once
#include "algebra.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// A typed tensor or expression, or a Variable of one.
template <class X>
concept TypedDense = TypedKind<Detached<X>>;

struct Coalesce : Operation<Coalesce> {
  static constexpr std::string_view name = "coalesce";
};
struct ToDense : Operation<ToDense> {
  static constexpr std::string_view name = "to_dense";
};
struct ToSparse : Operation<ToSparse> {
  static constexpr std::string_view name = "to_sparse";
  static constexpr bool makes_sparse = true;
};

template <class V> auto on_entries(Coalesce, Entries<V> const& x) { return coalesced(x); }
template <class V> auto on_entries(ToDense, Entries<V> const& x) { return densified(x); }
template <TypedDense X> auto on_entries(ToSparse, X const& x, std::optional<int64_t> sparse_dim = {}) {
  return sparsified(as_stored(x), sparse_dim.value_or(x.dim()));
}

template <class V> auto on_entries(Copy<true>, Entries<V> const& x) {
  return Entries<V>{x.indices.clone(), x.values.clone(), x.sizes, x.is_coalesced};
}
template <class V> auto on_entries(Transpose, Entries<V> const& x, Sizes const& dims) {
  return transposed(x, dims[0], dims[1]);
}

template <class V, auto First, auto Second>
auto on_entries(Transpose, Entries<V> const& x, Static<First, Second> /*dims*/) {
  return transposed(x, First, Second);
}

template <class V> auto on_entries(Diagonal, Entries<V> const& x, int64_t offset, int64_t first, int64_t second) {
  DimSet::of(Diagonal::name, {first, second}, x.sizes.ssize());
  return sparse_diagonal(wrap_dim(Diagonal::name, first, x.sizes.ssize()) == 0 ? x : transposed(x, first, second),
                         offset);
}

template <class V, IndexLike X> auto on_entries(IndexSelect, Entries<V> const& x, int64_t dim, X const& index) {
  return sparse_selection(x, dim, detached(index).template to<i64>());
}

template <class V> auto on_entries(Narrow, Entries<V> const& x, int64_t dim, int64_t start, int64_t length) {
  dim = existing_dim(Narrow::name, dim, x.sizes.ssize());
  (void)x.indices.new_empty({0, x.sizes[dim]}).narrow(1, start, length);  // checks them
  if (start < 0) start += x.sizes[dim];
  return sparse_slice(x, dim, {start, start + length});
}

template <class V, std::same_as<Slice>... Slices> auto on_entries(IndexByView, Entries<V> x, Slices const&... slices) {
  int64_t dim = 0;
  ((x = sparse_slice(x, dim++, slices)), ...);
  return x;
}

template <class V, IndexLike X> auto on_entries(IndexByTensor, Entries<V> const& x, X const& rows) {
  return on_entries(IndexByTensor{}, x, rows, Slice{});
}
template <class V, IndexLike X>
auto on_entries(IndexByTensor, Entries<V> const& x, X const& rows, Slice const& columns) {
  auto const picked = on_entries(IndexSelect{}, x, 0, where(rows < 0, rows + x.sizes[0], rows));
  return x.sparse_dim() > 1 ? sparse_slice(picked, 1, columns) : picked;
}
template <class V, IndexLike X>
auto on_entries(IndexByTensor, Entries<V> const& x, Slice const& rows, X const& columns) {
  return on_entries(IndexSelect{}, sparse_slice(x, 0, rows), 1,
                    where(columns < 0, columns + x.sizes[existing_dim("index", 1, x.sizes.ssize())], columns));
}

template <class V> auto on_entries(Cat, std::vector<Entries<V>> const& parts, Sizes const& dims) {
  return sparse_cat(parts, dims[0]);
}
template <class... V> auto on_entries(Cat, std::tuple<Entries<V>...> const& parts, Sizes const& dims) {
  using Result = decltype(cat(std::declval<std::tuple<V...>>()));
  if constexpr (PoisonKind<Result>) {
    return Result{};
  } else {
    auto const alike = [](auto const& part) {
      auto const x = in_dtype<Result::dtype()>(part);
      return Entries<Result>{x.indices, Result{x.values}, x.sizes, x.is_coalesced};
    };
    return std::apply([&](auto const&... each) { return sparse_cat(std::vector{alike(each)...}, dims[0]); }, parts);
  }
}
template <class... V, auto Dim> auto on_entries(Cat op, std::tuple<Entries<V>...> const& parts, Static<Dim> /*dim*/) {
  return on_entries(op, parts, Sizes{Dim});
}

template <class A, class B> auto on_entries(Kron, Entries<A> const& a, Entries<B> const& b) {
  using Result = decltype(a.values * b.values);
  if constexpr (PoisonKind<Result>) return Result{};
  else return sparse_kron(a, b);
}

template <class A, class B> auto on_entries(Matmul op, Entries<A> const& a, Entries<B> const& b) {
  using Result = decltype(op(a.values, b.values));
  if constexpr (PoisonKind<Result>) return Result{};
  else return sparse_times_sparse(a, b);
}

template <class Op, class V, class... Numbers>
auto on_merged_values(Op const& op, Entries<V> const& x, Numbers const&... numbers) {
  Entries<V> const merged = coalesced(x);
  auto const values = op(merged.values, numbers...);
  if constexpr (PoisonKind<decltype(values)>) return values;
  else return with_values(merged, values);
}

template <class Op, class V>
  requires Op::keeps_zero
auto on_entries(Op const& op, Entries<V> const& x) {
  return on_merged_values(op, x);
}

template <class V> auto on_entries(Pow op, Entries<V> const& x, Number auto exponent) {
  if (!(Scalar{exponent}.to<double>() > 0))
    fail<ValueError>(Pow::name,
                     {"the power ", Scalar{exponent}, " would make a sparse tensor dense; call to_dense() first"});
  return on_merged_values(op, x, exponent);
}

template <class Op, class V>
  requires(std::is_same_v<Op, Div> || std::is_same_v<Op, FloorDivide> || std::is_same_v<Op, TruncDivide>)
auto on_entries(Op op, Entries<V> const& x, Number auto divisor) {
  if (!Scalar{divisor}.to<bool>())
    fail<ValueError>(Op::name, {"dividing by zero would make a sparse tensor dense; call to_dense() first"});
  return on_merged_values(op, x, divisor);
}

template <class A, class B> void check_alike(std::string_view operation, Entries<A> const& a, Entries<B> const& b) {
  if (a.sizes != b.sizes || a.sparse_dim() != b.sparse_dim())
    fail<ShapeError>(operation, {"sparse tensors must agree in shape and sparse dims, unlike ", a.sizes, " with ",
                                 a.sparse_dim(), " and ", b.sizes, " with ", b.sparse_dim()});
}

template <class Op>
concept Adding = std::is_same_v<Op, Add> || std::is_same_v<Op, Sub>;

template <Adding Op, class A, class B> auto on_entries(Op op, Entries<A> const& a, Entries<B> const& b) {
  using Result = decltype(op(a.values, b.values));
  if constexpr (PoisonKind<Result>) {
    return Result{};
  } else {
    check_alike(Op::name, a, b);
    auto const left = in_dtype<Result::dtype()>(a);
    auto const right = in_dtype<Result::dtype()>(b);
    auto const all =
        make_entries(cat({left.indices, right.indices}, 1),
                     cat(std::tuple{left.values, op(right.values.new_zeros({}), right.values)}), a.sizes, false);
    // A sum that is taken in a loop must not keep growing.
    return coalesced(all);
  }
}

template <Adding Op, TypedDense X, class V> auto on_entries(Op op, X const& dense, Entries<V> const& x) {
  if (dense.sizes() != x.sizes)
    fail<ShapeError>(
        Op::name, {"a sparse tensor does not broadcast, and the shapes ", dense.sizes(), " and ", x.sizes, " differ"});
  return op(dense, densified(x));
}

template <class V> auto on_entries(Mul op, Entries<V> const& x, Number auto factor) {
  return on_merged_values(op, x, factor);
}

template <class V, TypedDense X> auto on_entries(Mul op, Entries<V> const& x, X const& dense) {
  if constexpr (std::is_same_v<shape_of<X>, Shape<>>) {
    return on_merged_values(op, x, dense);
  } else {
    Sizes common = x.sizes;
    if (!broadcast_into(common, dense.sizes()) || common != x.sizes)
      fail<ShapeError>(Mul::name,
                       {"the dense shape ", dense.sizes(), " does not broadcast to the sparse one, ", x.sizes});
    Entries<V> const merged = coalesced(x);
    Sizes const padded = joined(Sizes(x.sizes.ssize() - dense.dim(), 1), dense.sizes());
    // The leading dim gives the factors one slice for each entry even where no dim is sparse.
    std::vector<Index> at{merged.indices.new_zeros({merged.count()})};
    for (int64_t d = 0; d < x.sparse_dim(); ++d) at.push_back(padded[d] == 1 ? at[0] : Index{merged.indices[d]});
    return on_merged_values(op, merged, as_stored(dense).reshape(joined({1}, padded)).index(at));
  }
}

template <class X, class V>
  requires(Number<X> || TypedDense<X>)
auto on_entries(Mul op, X const& factor, Entries<V> const& x) {
  return on_entries(op, x, factor);
}

/// Among the sorted entries of both, those that are shared stand in pairs, with a's first.
template <class A, class B> auto on_entries(Mul op, Entries<A> const& a, Entries<B> const& b) {
  check_alike(Mul::name, a, b);
  Entries<A> const left = coalesced(a);
  Entries<B> const right = coalesced(b);
  auto const both = cat({left.indices, right.indices}, 1);
  auto const order = row_major_order(both, a.sizes);
  auto const seconds = nonzero(!run_starts(index_select(both, 1, order))).flatten();
  auto const own = index_select(order, 0, seconds - 1);
  Entries<A> const shared{index_select(left.indices, 1, own), index_select(left.values, 0, own), a.sizes, true};
  return on_merged_values(op, shared, index_select(right.values, 0, index_select(order, 0, seconds) - left.count()));
}

template <class V, TypedDense X> auto on_entries(Matmul op, Entries<V> const& x, X const& dense) {
  using Result = decltype(op(x.values, as_stored(dense)));
  if constexpr (PoisonKind<Result>) return Result{};
  else return sparse_times_dense(x, as_stored(dense));
}

template <TypedDense X, class V> auto on_entries(Matmul op, X const& dense, Entries<V> const& x) {
  using Result = decltype(op(x.values, as_stored(dense)));
  if constexpr (PoisonKind<Result>) return Result{};
  else return sparse_times_dense(x, as_stored(dense).transpose(0, -1), true).transpose(0, -1).contiguous();
}

template <class V> auto on_entries(Sum, Entries<V> const& x, AllDims const& /*dims*/, std::false_type /*keep*/) {
  return sum(in_dtype<total_dtype(V::dtype())>(x).values);
}

template <class V> auto on_entries(Sum, Entries<V> const& given, Sizes const& dims, bool keep) {
  constexpr ScalarType R = total_dtype(V::dtype());
  auto const x = in_dtype<R>(given);
  DimSet const summed = dims.empty() ? DimSet::all() : DimSet::of(Sum::name, dims, x.sizes.ssize());
  std::vector<typename Entries<V>::Indices> rows{x.indices.narrow(0, 0, 0)};
  Sizes sizes, dense_dims;
  for (int64_t d = 0; d < x.sizes.ssize(); ++d) {
    bool const stays = keep || !summed.has(d);
    if (stays) sizes.push_back(summed.has(d) ? 1 : x.sizes[d]);
    if (d < x.sparse_dim() && stays)
      rows.push_back(summed.has(d) ? x.indices.new_zeros({1, x.count()}) : x.indices.narrow(0, d, 1));
    if (d >= x.sparse_dim() && summed.has(d)) dense_dims.push_back(d - x.sparse_dim() + 1);
  }
  auto const wide = as_stored(x.values.template to<compute_dtype(R)>());
  return in_dtype<R>(
      coalesced(make_entries(cat(rows), dense_dims.empty() ? wide : sum(wide, dense_dims, keep), sizes, false)));
}

}  // namespace tenet::detail::inline TENET_TARGET
