// The read-only members, which tensors and expressions of every kind share.
#pragma once
#include "../ops/arrange/diagonals.hpp"
#include "../ops/arrange/rearrange.hpp"
#include "../ops/arrange/reinterpret.hpp"
#include "../ops/arrange/repeats.hpp"
#include "../ops/create/literals.hpp"
#include "../ops/index/scatter_reduce.hpp"
#include "../ops/index/subscripting.hpp"
#include "../ops/order/sorting.hpp"
#include "../ops/pointwise/activation.hpp"
#include "../ops/pointwise/complex.hpp"
#include "../ops/pointwise/division.hpp"
#include "../ops/pointwise/logic.hpp"
#include "../ops/pointwise/rounding.hpp"
#include "../ops/pointwise/special.hpp"
#include "../ops/pointwise/trigonometry.hpp"
#include "../ops/products/contractions.hpp"
#include "../ops/products/matmul.hpp"
#include "../ops/reduce/softmax.hpp"
#include "../ops/statistics/calculus.hpp"
#include "../ops/statistics/moments.hpp"
#include "../ops/statistics/quantiles.hpp"
#include "../ops/statistics/ranks.hpp"
#include "../ops/statistics/running.hpp"
#include "../ops/statistics/spread.hpp"
#include "../ops/views.hpp"
#include "elements.hpp"
#include "print.hpp"

namespace tenet::detail {

inline void check_one_element(std::string_view operation, Sizes const& sizes) {
  if (product(sizes) != 1) fail<ShapeError>(operation, {"needs one element, but the shape is ", sizes});
}

[[noreturn, gnu::cold]] TENET_NOINLINE inline void fail_index_count(std::size_t count, Sizes const& sizes) {
  fail<IndexError>("index", {count, " indices do not name an element of shape ", sizes});
}

TENET_INLINE void check_index_count(std::size_t count, Sizes const& sizes) {
  if (count != sizes.size()) fail_index_count(count, sizes);
}

template <class... Indices>
TENET_INLINE int64_t element_offset(Sizes const& sizes, [[maybe_unused]] Sizes const& strides, Indices... indices) {
  check_index_count(sizeof...(Indices), sizes);
  int64_t offset = 0;
  [[maybe_unused]] int64_t dim = 0;
  ((offset += wrap_index("index", indices, dim, sizes[dim]) * strides[dim], ++dim), ...);
  return offset;
}

/// The elements of a contiguous host tensor.
template <class T> std::vector<T> elements_of(Layout const& x) {
  return std::vector<T>(x.as<T>(), x.as<T>() + x.numel);
}

inline namespace TENET_TARGET {
struct ToSparse;
}

namespace base {

template <class Self>
struct OpMembers : ArithmeticMembers<Self>,
                   DivisionMembers<Self>,
                   RoundingMembers<Self>,
                   ExponentialMembers<Self>,
                   PowerMembers<Self>,
                   TrigonometryMembers<Self>,
                   ComplexMembers<Self>,
                   LogicMembers<Self>,
                   ComparisonMembers<Self>,
                   SelectionMembers<Self>,
                   ActivationMembers<Self>,
                   SumMembers<Self>,
                   ExtremeMembers<Self>,
                   StatisticsMembers<Self>,
                   SoftmaxMembers<Self>,
                   ViewMembers<Self>,
                   SubscriptMembers<Self>,
                   GatherMembers<Self>,
                   SplitMembers<Self>,
                   RearrangeMembers<Self>,
                   SortMembers<Self>,
                   MatmulMembers<Self>,
                   SpecialMembers<Self>,
                   QuantileMembers<Self>,
                   RankMembers<Self>,
                   RunningMembers<Self>,
                   MomentMembers<Self>,
                   SampleMembers<Self>,
                   DiagonalMembers<Self>,
                   RepeatMembers<Self>,
                   ScatterReduceMembers<Self>,
                   ContractionMembers<Self> {};

template <class Self> struct Members : OpMembers<Self>, FilledMembers<Self>, LiteralMembers<Self> {
  /// The size of each dim.
  [[nodiscard]] Sizes sizes() const { return Access::sizes(self()); }
  /// The size of one dim.
  [[nodiscard]] int64_t size(int64_t dim) const {
    Sizes const& all = Access::sizes(self());
    return all[existing_dim("size", dim, all.ssize())];
  }
  /// The number of dims.
  [[nodiscard]] int64_t dim() const { return Access::sizes(self()).ssize(); }
  /// The number of elements.
  [[nodiscard]] int64_t numel() const { return product(Access::sizes(self())); }
  /// Where the elements are.
  [[nodiscard]] Device device() const { return Access::device(self()); }

  /// Whether only some entries are stored.
  [[nodiscard]] static constexpr bool is_sparse() { return false; }

  /// As the function `to_sparse`, which tenet/sparse.hpp defines.
  [[nodiscard]] TENET_TAGGED auto to_sparse(std::optional<int64_t> sparse_dim = {}) const {
    return dispatch(Dependent<Self, ToSparse>{}, self(), sparse_dim);
  }

  /// A row-major copy.
  [[nodiscard]] TENET_TAGGED auto clone() const {
    if constexpr (Self::is_stored) return dispatch(Copy<true>{}, self());
    else return self().eval();
  }
  /// The tensor itself if it is row-major, else a copy that is.
  [[nodiscard]] TENET_TAGGED auto contiguous() const { return dispatch(Copy<false>{}, self()); }
  TENET_MEMBER_USES_UP(clone)
  TENET_MEMBER_USES_UP(contiguous)

 private:
  [[nodiscard]] Self const& self() const { return static_cast<Self const&>(*this); }
};

template <class Self, ScalarType S, Backend B, class Sh> struct TypedMembers : Typed, Members<Self> {
 private:
  static constexpr bool is_number = is_host<B> && std::is_same_v<Sh, Shape<>>;

 public:
  using shape_type = Sh;

  [[nodiscard]] static constexpr ScalarType dtype() { return S; }
  [[nodiscard]] static constexpr Backend backend() { return B; }
  [[nodiscard]] static constexpr bool is_signed() { return ::tenet::is_signed(S); }
  [[nodiscard]] static constexpr bool is_floating_point() { return ::tenet::is_floating_point(S); }
  [[nodiscard]] static constexpr bool is_complex() { return ::tenet::is_complex(S); }

  /// The size of the dim with this name or number.
  using Members<Self>::size;
  template <auto Dim> [[nodiscard]] int64_t size() const {
    refuse<Infer<rules::Along, Sh, Static<Dim>>::fault, Self, Static<Dim>>();
    return this->size(dim_numbers<rules::Along, Sh>(Static<Dim>{})[0]);
  }

  /// Computes an expression into a tensor; a tensor gives itself.
  [[nodiscard]] TENET_TAGGED auto eval() const {
    return Access::adopt<Tensor<S, B, Sh>>(Handle{Access::handle(self())});
  }

  /// The values in another dtype, as an expression; a tensor that has that dtype gives itself.
  template <ScalarType Target> [[nodiscard]] TENET_TAGGED auto to() const {
    if constexpr (Target == S && Self::is_stored) return eval();
    else return dispatch(To<Target>{}, self());
  }
  /// The values on another backend or device; a tensor that is there gives itself.
  template <Backend Target> [[nodiscard]] TENET_TAGGED auto to(Device device) const {
    return moved<Target>(device, true);
  }
  template <Backend Target> [[nodiscard]] TENET_TAGGED auto to() const {
    return moved<Target>(default_device<Target>(), true);
  }
  template <Backend Target> [[nodiscard]] TENET_TAGGED auto to(NonBlocking /*tag*/) const {
    return moved<Target>(default_device<Target>(), false);
  }
  template <Backend Target> [[nodiscard]] TENET_TAGGED auto to(Device device, NonBlocking /*tag*/) const {
    return moved<Target>(device, false);
  }
  template <ScalarType Dtype, Backend Target, class... How> [[nodiscard]] TENET_TAGGED auto to(How... how) const {
    return to<Dtype>().template to<Target>(how...);
  }

  TENET_MEMBER_USES_UP(eval)
  TENET_MEMBER_USES_UP(to)
  TENET_MEMBER_USES_UP(to_vector)

  /// The value of the only element, or of the one at these indices, converted if a type is given.
  template <Number T = element_t<S>, ElementIndex... Indices>
  [[nodiscard]] TENET_TAGGED TENET_INLINE T item(Indices const&... indices) const& {
    element_t<S> const value = value_at(AnyInteger{indices}.value...);
    if constexpr (std::is_same_v<T, element_t<S>>) return value;
    else return item_as<T>(value);
  }
  template <Number T = element_t<S>, ElementIndex... Indices>
    requires holds_readers<Self>
  [[nodiscard]] TENET_TAGGED T item(Indices const&... indices) && {
    return held(static_cast<Self&&>(*this)).template item<T>(indices...);
  }
  /// The elements in row-major order.
  [[nodiscard]] TENET_TAGGED auto to_vector() const {
    return elements_of<element_t<S>>(*detail::contiguous<CPU>(on_host<B>(Access::handle(self()))));
  }

  /// Whether the element of a 0-d shape is nonzero.
  TENET_TAGGED explicit operator bool() const
    requires(!is_number || S != boolean)
  {
    if constexpr (!std::is_same_v<Sh, Shape<>>) refuse<Fault::truth_value, Self>();
    return item<bool>();
  }

  /// On the CPU, the element of a 0-d shape.
  TENET_TAGGED operator element_t<S>() const
    requires is_number
  {
    return item();
  }

  template <std::floating_point T, auto Why = number_wanted>
    requires(!is_number || !std::is_arithmetic_v<element_t<S>>)
  explicit operator T() const = delete;  // tenet: this tensor is no number; read its element with .item()

 private:
  [[nodiscard]] TENET_TAGGED TENET_INLINE element_t<S> value_at() const {
    check_one_element("item", Access::sizes(self()));
    if constexpr (is_host<B>) return *Access::handle(self())->template as<element_t<S>>();
    else return *on_host<B>(Access::handle(self()))->template as<element_t<S>>();
  }
  template <class... Indices> [[nodiscard]] TENET_TAGGED TENET_INLINE element_t<S> value_at(Indices... indices) const {
    if constexpr (is_ranked<Sh> && static_rank<Sh> != int{sizeof...(Indices)}) {
      refuse<Fault::index_count, Self, Indices...>();
      return {};
    } else if constexpr (Self::is_stored && is_host<B>) {
      Layout const& own = *Access::stored(self());
      return own.as<element_t<S>>()[element_offset(own.sizes, own.strides, indices...)];
    } else {
      check_index_count(sizeof...(Indices), this->sizes());
      return self().index(indices...).item();
    }
  }

  [[nodiscard]] Self const& self() const { return static_cast<Self const&>(*this); }
  template <Backend Target> [[nodiscard]] TENET_TAGGED Device default_device() const {
    if constexpr (Target == B) return this->device();
    else return Kernels<Target>::current_device();
  }
  template <Backend Target> [[nodiscard]] TENET_TAGGED auto moved(Device device, bool blocking) const {
    return Access::adopt<Tensor<S, Target, Sh>>(transferred<B, Target>(Access::handle(self()), device, blocking));
  }
};

}  // namespace base

/// The result of a call that was refused at compile time. It goes anywhere, so that one mistake gives one error.
struct Poison : base::Poisoned, base::OpMembers<Poison> {
  template <class T> operator T() const;
  template <class T> Poison& operator=(T const& /*value*/);
  template <class T> Poison& operator+=(T const& /*value*/);
  template <class T> Poison& operator-=(T const& /*value*/);
  template <class T> Poison& operator*=(T const& /*value*/);
  template <class T> Poison& operator/=(T const& /*value*/);
  template <class... T> Poison operator()(T const&... /*indices*/) const;
  template <auto... Target, class... T> [[nodiscard]] Poison to(T const&... /*how*/) const { return {}; }
  template <class T = double, class... Indices> [[nodiscard]] T item(Indices const&... /*indices*/) const;
  [[nodiscard]] Poison eval() const;
  [[nodiscard]] Poison clone() const;
  [[nodiscard]] Poison contiguous() const;
  [[nodiscard]] Sizes sizes() const;
  [[nodiscard]] int64_t size(int64_t dim) const;
  [[nodiscard]] int64_t dim() const;
  [[nodiscard]] int64_t numel() const;
  [[nodiscard]] std::vector<double> to_vector() const;
};

}  // namespace tenet::detail

namespace tenet {

/// A tensor's dtype; a constant if it is typed.
template <TensorLike X> [[nodiscard]] constexpr ScalarType dtype(X const& x) { return x.dtype(); }
template <TensorLike X> [[nodiscard]] constexpr bool is_signed(X const& x) { return is_signed(x.dtype()); }
template <TensorLike X> [[nodiscard]] constexpr bool is_floating_point(X const& x) {
  return is_floating_point(x.dtype());
}
template <TensorLike X> [[nodiscard]] constexpr bool is_complex(X const& x) { return is_complex(x.dtype()); }

inline namespace TENET_TARGET {

/// Prints a tensor as PyTorch does, with the middle of a long one left out.
template <TensorLike X>
  requires(!detail::RecordedKind<X> && !detail::SparseKind<X>)
std::ostream& operator<<(std::ostream& out, X const& x) {
  if constexpr (detail::TypedKind<X>)
    out << detail::printed(out, *detail::on_host<X::backend()>(detail::Access::handle(x)), x.device());
  if constexpr (detail::ErasedKind<X>)
    out << detail::printed(out, *detail::transferred_to(detail::Access::handle(x), CPU), x.device());
  return out;
}

/// Prints both fields.
template <class Values, class Indices>
std::ostream& operator<<(std::ostream& out, ValuesAndIndices<Values, Indices> const& x) {
  return out << "values=" << x.values << ",\nindices=" << x.indices;
}

}  // namespace TENET_TARGET
}  // namespace tenet
