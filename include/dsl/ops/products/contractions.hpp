// Traces, Kronecker products, and sums of products over any dims.
#pragma once
#include "../../dispatch/composed.hpp"
#include "matmul.hpp"

namespace tenet::detail::rules {

struct Trace {
  static constexpr Extents apply(Extents const& x) {
    return x.ranked() && x.rank != 2 ? Extents::failed(Fault::matrix) : Extents{};
  }
};

struct Kron {
  static constexpr Extents apply(Extents const& a, Extents const& b) {
    if (!a.ranked() || !b.ranked()) return Extents::any();
    Extents result = a.rank >= b.rank ? a : b;
    Extents const& other = a.rank >= b.rank ? b : a;
    for (int back = 1; back <= other.rank; ++back)
      result.at[result.rank - back] = times(result.at[result.rank - back], other.at[other.rank - back]);
    return result;
  }
};

}  // namespace tenet::detail::rules

namespace tenet::detail::inline TENET_TARGET {

struct MatrixTrace : Composed<MatrixTrace> {
  static constexpr std::string_view name = "trace";
  template <class X> using Shaped = Infer<rules::Trace, shape_of<X>>;
  template <class T> auto compose(T const& x) const {
    if (x.dim() != 2)
      fail<ShapeError>(name, {"needs a matrix, not the shape ", x.sizes(), "; for a batch, sum its diagonal()"});
    return sum(x.diagonal());
  }
};

struct Kron : Composed<Kron> {
  static constexpr std::string_view name = "kron";
  static constexpr Signature signature{.promotes = true};
  template <class A, class C> using Shaped = Infer<rules::Kron, shape_of<A>, shape_of<C>>;

  template <class T> T compose(T const& a, T const& b) const {
    Sizes blocks, block, sizes;
    for (int64_t d = -larger(a.dim(), b.dim()); d < 0; ++d) {
      int64_t const outer = -d <= a.dim() ? a.size(d) : 1, inner = -d <= b.dim() ? b.size(d) : 1;
      blocks = joined(blocks, {outer, 1});
      block = joined(block, {1, inner});
      sizes.push_back(checked_numel(name, {outer, inner}));
    }
    return T{a.reshape(blocks) * b.reshape(block)}.reshape(sizes);
  }
};

struct Tensordot : Composed<Tensordot> {
  static constexpr bool autocasts = true;
  static constexpr std::string_view name = "tensordot";
  static constexpr Signature signature = Signature{}.with_dims_at(2, 3);

  template <class T> T compose(T a, T b, Sizes const& of_a, Sizes const& of_b) const {
    bool fits = of_a.size() == of_b.size();
    for (int64_t i = 0; fits && i < of_a.ssize(); ++i) {
      int64_t const left = a.size(existing_dim(name, of_a[i], a.dim())),
                    right = b.size(existing_dim(name, of_b[i], b.dim()));
      fits = left == right || left == 1 || right == 1;
      if (fits && left != right) (left == 1 ? b : a) = summed(left == 1 ? b : a, left == 1 ? of_b[i] : of_a[i]);
    }
    if (!fits)
      fail<ShapeError>(name,
                       {"dims ", of_a, " of shape ", a.sizes(), " do not match dims ", of_b, " of shape ", b.sizes()});
    Sizes sizes;
    T const rows = as_rows(a, of_a, sizes), columns = as_rows(b, of_b, sizes).t();
    return matmul(rows, columns).reshape(sizes);
  }

 private:
  template <class T> static T summed(T const& x, int64_t dim) { return sum(x, dim, true).template to<T::dtype()>(); }

  /// A matrix whose rows run over the given dims. The sizes of the others are added to `kept`.
  template <class T> static T as_rows(T const& x, Sizes const& dims, Sizes& kept) {
    DimSet const contracted = DimSet::of(name, dims, x.dim());
    Sizes others;
    for (int64_t d = 0; d < x.dim(); ++d)
      if (!contracted.has(d)) others.push_back(d);
    T const ordered = x.permute(joined(others, dims));
    Sizes const sizes = ordered.sizes();
    kept = joined(kept, part(sizes, 0, others.ssize()));
    return ordered.reshape({product(sizes, 0, others.ssize()), product(sizes, others.ssize(), x.dim())});
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The sum of a matrix's diagonal.
template <detail::TensorArg X> [[nodiscard]] constexpr auto trace(X const& x) {
  return detail::dispatch(detail::MatrixTrace{}, x);
}
/// The Kronecker product: a copy of b, scaled, in the place of each element of a.
template <detail::TensorArg A, detail::TensorArg B> [[nodiscard]] auto kron(A const& a, B const& b) {
  return detail::dispatch(detail::Kron{}, a, b);
}
/// The sums of products over the listed dims of a and b, or over a's last `count` and b's first.
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] auto tensordot(A const& a, B const& b, Sizes const& dims_of_a, Sizes const& dims_of_b) {
  return detail::dispatch(detail::Tensordot{}, a, b, dims_of_a, dims_of_b);
}
template <detail::TensorArg A, detail::TensorArg B>
[[nodiscard]] auto tensordot(A const& a, B const& b, std::int64_t count = 2) {
  if (count < 0 || count > detail::max_rank)
    detail::fail<ValueError>("tensordot", {"there are no ", count, " dims to sum over"});
  Sizes last, first;
  for (std::int64_t d = 0; d < count; ++d) {
    last.push_back(d - count);
    first.push_back(d);
  }
  return tensordot(a, b, last, first);
}

TENET_USES_UP(trace)
TENET_USES_UP(kron)
TENET_USES_UP(tensordot)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {
template <class Self> struct ContractionMembers {
  TENET_UNARY_MEMBER(trace)
  TENET_MEMBER(kron)
};
}  // namespace tenet::detail::base
