// Sparse tensors in coordinate form, and their layer of the front door.
#pragma once
#include "ops.hpp"

namespace tenet {

template <ScalarType S, Backend B = CPU> class SparseTensor;

namespace detail {
inline namespace TENET_TARGET {

template <class X> decltype(auto) entries_or_itself(X const& x) {
  if constexpr (SparseKind<X>) return Access::entries(x);
  else return x;
}
template <SparseKind X> auto entries_or_itself(std::vector<X> const& list) {
  return transformed(list, [](X const& x) { return Access::entries(x); });
}
template <SparseKind... X> auto entries_or_itself(std::tuple<X...> const& list) {
  return std::apply([](auto const&... x) { return std::make_tuple(Access::entries(x)...); }, list);
}

template <class X> X with_sparse_face(X const& x) { return x; }
template <class Values> auto with_sparse_face(Entries<Values> const& x) {
  using Face = SparseTensor<Values::dtype(), Values::backend()>;
  return Access::adopt<WrappedLike<Face, Values>>(x);
}

template <class Op, class... Args>
concept HasSparseForm = requires(Op const& op, Args const&... args) { on_entries(op, args...); };

template <class Op> struct SparseCall {
  template <class... Args> static auto run([[maybe_unused]] Op const& op, [[maybe_unused]] Args const&... args) {
    if constexpr (HasSparseForm<Op, decltype(entries_or_itself(args))...>) {
      return with_sparse_face(on_entries(op, entries_or_itself(args)...));
    } else {
      refuse<(ErasedKind<Detached<Args>> || ...) ? Fault::typed_only : Fault::would_be_dense, Op, Args...>();
      return Dependent<Op, Poison>{};
    }
  }
};

}  // namespace TENET_TARGET

namespace base {

#define TENET_UPDATE_SPARSE(symbol, Op)                                           \
  template <OperandArg X> TENET_TAGGED Self& operator symbol(X const& operand)& { \
    return rebind(dispatch(Op{}, self(), operand));                               \
  }                                                                               \
  template <OperandArg X> void operator symbol(X const& /*operand*/) const& { refuse<Fault::const_sparse, Self>(); }

template <class Self, class Values> class SparseMembers : public Sparse, public OpMembers<Self> {
 public:
  static constexpr bool is_stored = true;

  // Moving copies, so that no sparse tensor is ever without its parts.
  SparseMembers(SparseMembers const&) = default;
  SparseMembers& operator=(SparseMembers const&) & = default;

  // As on a dense tensor.
  [[nodiscard]] static constexpr ScalarType dtype() { return Values::dtype(); }
  [[nodiscard]] static constexpr Backend backend() { return Values::backend(); }
  [[nodiscard]] static constexpr bool is_signed() { return Values::is_signed(); }
  [[nodiscard]] static constexpr bool is_floating_point() { return Values::is_floating_point(); }
  [[nodiscard]] static constexpr bool is_complex() { return Values::is_complex(); }
  [[nodiscard]] static constexpr bool is_sparse() { return true; }
  [[nodiscard]] Device device() const { return entries_.values.device(); }
  [[nodiscard]] Sizes sizes() const { return entries_.sizes; }
  [[nodiscard]] int64_t size(int64_t dim) const { return entries_.sizes[existing_dim("size", dim, this->dim())]; }
  [[nodiscard]] int64_t dim() const { return entries_.sizes.ssize(); }
  [[nodiscard]] Self eval() const { return self(); }
  [[nodiscard]] TENET_TAGGED auto clone() const { return dispatch(Copy<true>{}, self()); }

  /// The number of elements that the dense form would have.
  [[nodiscard]] int64_t numel() const {
    int64_t count = 1;
    for (int64_t const each : entries_.sizes)
      if (__builtin_mul_overflow(count, each, &count))
        fail<ShapeError>("numel", {"the sizes ", entries_.sizes, " overflow the element count"});
    return count;
  }

  /// The number of stored entries, duplicates included.
  [[nodiscard]] int64_t nnz() const { return entries_.count(); }
  /// The number of leading dims that the indices cover.
  [[nodiscard]] int64_t sparse_dim() const { return entries_.sparse_dim(); }
  /// The number of trailing dims that each value has.
  [[nodiscard]] int64_t dense_dim() const { return dim() - sparse_dim(); }
  /// The entries' positions, one column each.
  [[nodiscard]] Tensor<i64, Values::backend()> indices() const { return entries_.indices; }
  /// The entries' values, in the same order.
  [[nodiscard]] Values values() const { return entries_.values; }
  /// Whether the entries are known to be distinct and in row-major order.
  [[nodiscard]] TENET_TAGGED bool is_coalesced() const {
    return entries_.is_coalesced && (!checked_indices_.is_touched() || is_ascending(entries_.indices));
  }

  /// The same tensor with its entries sorted and its duplicates added up.
  [[nodiscard]] TENET_TAGGED auto coalesce() const { return dispatch(Coalesce{}, self()); }
  /// The dense form.
  [[nodiscard]] TENET_TAGGED auto to_dense() const { return dispatch(ToDense{}, self()); }

  /// As a dense tensor's `to`.
  template <auto... Target, class... How> [[nodiscard]] TENET_TAGGED auto to(How... how) const {
    using Result = decltype(entries_.values.template to<Target...>(how...));
    auto const x = in_dtype<Result::dtype()>(entries());
    return with_sparse_face(make_entries(x.indices.template to<Result::backend()>(how...),
                                         x.values.template to<Result::backend()>(how...), x.sizes, x.is_coalesced));
  }

  // These rebind the tensor, since its entries may change in number; its copies keep theirs. A leaf under a NoGradGuard
  // is the exception.
  TENET_UPDATE_SPARSE(+=, Add)
  TENET_UPDATE_SPARSE(-=, Sub)
  TENET_UPDATE_SPARSE(*=, Mul)
  TENET_UPDATE_SPARSE(/=, Div)

 protected:
  explicit SparseMembers(Entries<Values> const& checked)
      : entries_{checked}, checked_indices_{Access::stored(checked.indices)} {
    entries_.compressed = checked.is_coalesced ? std::make_shared<CompressedRows>() : nullptr;
  }
  ~SparseMembers() = default;

  /// The indices may be shared with the user, so they are checked at each use once they may have been written to.
  [[nodiscard]] TENET_TAGGED Entries<Values> entries() const {
    if (!checked_indices_.is_touched()) return entries_;
    check_positions("sparse_coo_tensor", entries_);
    return {entries_.indices, entries_.values, entries_.sizes, is_coalesced()};
  }

 private:
  friend Access;
  [[nodiscard]] Self const& self() const { return static_cast<Self const&>(*this); }

  template <class Result> TENET_TAGGED Self& rebind([[maybe_unused]] Result const& result) {
    if constexpr (PoisonKind<Result>) {
    } else if constexpr (!can_cast(Result::dtype(), dtype())) refuse<Fault::lossy_store, Self, Result>();
    else static_cast<Self&>(*this).take(result.template to<dtype()>());
    return static_cast<Self&>(*this);
  }

  Entries<Values> entries_;
  Watched checked_indices_;
};

#undef TENET_UPDATE_SPARSE

}  // namespace base
}  // namespace detail

/// A tensor that stores only some entries, as indices and values; duplicates add up, and the rest is zero.
template <ScalarType S, Backend B>
class SparseTensor : public detail::base::SparseMembers<SparseTensor<S, B>, Tensor<S, B>> {
 public:
  /// A tensor of shape [0].
  TENET_TAGGED SparseTensor() : SparseTensor{{}, {zeros<i64, B>({1, 0}), zeros<S, B>({0}), {0}, true}} {}

 private:
  friend detail::Access;
  friend detail::base::SparseMembers<SparseTensor, Tensor<S, B>>;

  void take(SparseTensor const& updated) { *this = updated; }

  SparseTensor(detail::Access /*key*/, detail::Entries<Tensor<S, B>> const& checked)
      : detail::base::SparseMembers<SparseTensor, Tensor<S, B>>{checked} {}
};

/// A sparse tensor whose values are a Variable; it needs tenet/autograd.hpp. Its members mean what a dense one's do.
template <ScalarType S, Backend B>
class Variable<SparseTensor<S, B>>
    : public detail::base::SparseMembers<Variable<SparseTensor<S, B>>, Variable<Tensor<S, B>>> {
 public:
  TENET_TAGGED Variable(SparseTensor<S, B> const& x = {}) : Variable{{}, leaf_entries(detail::Access::entries(x))} {}

  [[nodiscard]] TENET_TAGGED SparseTensor<S, B> detach() const { return beside(this->values().detach()); }
  /// Entries at one position each have its whole gradient, so they are not added up.
  [[nodiscard]] TENET_TAGGED SparseTensor<S, B> grad() const {
    SparseTensor<S, B> each = beside(this->values().grad());
    if (!has_repeats()) return each;
    auto const totals = each.template to<detail::compute_dtype(S)>().coalesce();
    auto const counts = detail::coalesced(detail::with_values(this->entries(), ones_like<f32>(each.values()))).values;
    return detail::with_sparse_face(
        detail::with_values(detail::Access::entries(totals), (totals.values() / counts).template to<S>()));
  }
  [[nodiscard]] bool requires_grad() const { return this->values().requires_grad(); }
  [[nodiscard]] TENET_TAGGED bool has_grad() const { return this->values().has_grad(); }
  [[nodiscard]] bool is_leaf() const { return this->values().is_leaf(); }
  void zero_grad() const { this->values().zero_grad(); }
  TENET_TAGGED Variable& requires_grad_(bool required = true) {
    // A step would move a position once for each of its entries.
    if (required && !requires_grad() && has_repeats()) *this = Variable{detach().coalesce()};
    this->values().requires_grad_(required);
    return *this;
  }

 private:
  using Entries = detail::Entries<Variable<Tensor<S, B>>>;
  friend detail::Access;
  friend detail::base::SparseMembers<Variable, Variable<Tensor<S, B>>>;

  Variable(detail::Access /*key*/, Entries const& checked)
      : detail::base::SparseMembers<Variable, Variable<Tensor<S, B>>>{checked} {}

  TENET_TAGGED static Entries leaf_entries(detail::Entries<Tensor<S, B>> const& x) {
    return {x.indices, x.values, x.sizes, x.is_coalesced};
  }
  [[nodiscard]] TENET_TAGGED bool has_repeats() const {
    return !this->is_coalesced() && !detail::is_ascending(this->indices()) && detach().coalesce().nnz() < this->nnz();
  }
  /// A step of descent must leave a leaf the one that its copies and optimizers know, if its entries can hold the
  /// result.
  TENET_TAGGED void take(Variable const& updated) {
    if (!requires_grad() || !is_leaf() || updated.requires_grad()) {
      *this = updated;
      return;
    }
    auto const own = detail::Access::entries(detach()), wanted = detail::Access::entries(updated.detach());
    if (auto const places = detail::places_among(own, wanted))
      this->values().copy_(detail::added_into(own.count(), *places, wanted.values));
    else if (detail::Access::inside(this->values())->history.expired()) (*this = updated).requires_grad_();
    else
      detail::fail<GradError>(
          "SparseTensor",
          {"an optimizer holds these values, so they cannot gain entries; make a new Parameter and optimizer"});
  }

  [[nodiscard]] TENET_TAGGED SparseTensor<S, B> beside(Tensor<S, B> const& plain) const {
    return detail::with_sparse_face(detail::with_values(this->entries(), plain));
  }
};

template <detail::PoisonKind X> SparseTensor(X) -> SparseTensor<f32>;
template <ScalarType S, Backend B> Variable(SparseTensor<S, B>) -> Variable<SparseTensor<S, B>>;

namespace tenet_functions::inline TENET_TARGET {

/// The same tensor with its entries sorted and its duplicates added up.
TENET_UNARY(coalesce, Coalesce)
/// The dense form of a sparse tensor.
TENET_UNARY(to_dense, ToDense)

/// The nonzero elements of a dense tensor, or its nonzero slices if only the first `sparse_dim` dims are to be sparse.
template <detail::TensorArg X> [[nodiscard]] auto to_sparse(X const& x, std::optional<std::int64_t> sparse_dim = {}) {
  return detail::dispatch(detail::ToSparse{}, x, sparse_dim);
}

/// Prints a sparse tensor's indices, values and size.
template <detail::SparseKind X> std::ostream& operator<<(std::ostream& out, X const& x) {
  auto const nested = [&out](std::string const& label, auto const& part) {
    std::string text = label;
    for (char const letter :
         detail::printed(out, *detail::on_host<X::backend()>(detail::Access::handle(part)), part.device()))
      text += letter + std::string(letter == '\n' ? label.size() : 0, ' ');
    return text;
  };
  std::string const sizes = detail::text({x.sizes()});
  return out << nested("tensor(indices=", x.indices()) << ",\n"
             << nested("       values=", x.values()) << ",\n       size=(" << sizes.substr(1, sizes.size() - 2)
             << (x.dim() == 1 ? ",), nnz=" : "), nnz=") << x.nnz() << ", layout=sparse_coo)";
}

}  // namespace tenet_functions::inline TENET_TARGET

using tenet_functions::operator<<;
}  // namespace tenet
