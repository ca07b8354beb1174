#pragma once
#include "stored_members.hpp"

namespace tenet {

/// Unchecked access to the elements of a CPU tensor, which it keeps alive.
template <class T, int Rank> class Accessor {
 public:
  template <detail::Integer... Indices>
    requires(sizeof...(Indices) == Rank)
  T& operator()(Indices... indices) const {
    std::int64_t offset = 0;
    [[maybe_unused]] std::size_t dim = 0;
    ((offset += static_cast<std::int64_t>(indices) * strides_[dim++]), ...);
    return data_[offset];
  }

 private:
  friend detail::Access;
  Accessor(detail::Access /*key*/, detail::Handle const& tensor) : tensor_{tensor}, data_{tensor->as<T>()} {
    detail::Layout const& layout = *tensor;
    if (layout.rank() != Rank)
      detail::fail<ShapeError>("accessor", {"the shape ", layout.sizes, " does not have rank ", Rank});
    for (std::size_t d = 0; d < strides_.size(); ++d) strides_[d] = layout.strides[d];
  }

  detail::Handle tensor_;
  T* data_;
  std::array<std::int64_t, std::size_t{Rank}> strides_{};
};

namespace detail {

/// Why `Count` indices cannot name an element that the host can reach, if they cannot.
template <Backend B, class Sh, int Count>
inline constexpr Fault element_fault = !is_host<B>                                 ? Fault::host_only
                                       : is_ranked<Sh> && static_rank<Sh> != Count ? Fault::index_count
                                                                                   : Fault::none;

/// What a tensor without a handle stands for, so that an empty or moved-from one is still a tensor.
[[gnu::cold]] TENET_ROUTINE Handle const& no_elements(ScalarType dtype, Backend backend) {
  // Never destroyed, since static tensors may need it to the end.
  static auto const* const table = [] {
    auto* const handles = new Handle[2 * dtype_count];
    for (std::size_t i = 0; i < 2 * dtype_count; ++i)
      handles[i] =
          Handle::on_memory(nullptr, static_cast<ScalarType>(i / 2), static_cast<Backend>(i % 2), {0}, {1}, nullptr);
    return handles;
  }();
  return table[2 * static_cast<std::size_t>(dtype) + static_cast<std::size_t>(backend)];
}

template <class X, ScalarType S, Backend B>
concept ValuesOf = TypedKind<X> && Bare<X>::dtype() == S && Bare<X>::backend() == B;

template <class X, ScalarType S>
concept FixedOf = SmallKind<X> && X::dtype() == S;

template <class To, class From> struct InferConverted : Infer<rules::Convert, To, From> {};
template <class From> struct InferConverted<AnyShape, From> : Known<AnyShape> {};

}  // namespace detail

/// A handle to strided, shared storage, with its dtype, backend and perhaps its shape in its type.
template <ScalarType S, Backend B, class Sh>
class Tensor : public detail::base::TypedMembers<Tensor<S, B, Sh>, S, B, Sh>,
               public detail::base::StoredMembers<Tensor<S, B, Sh>> {
 public:
  /// A tensor of shape [0].
  Tensor()
    requires(!detail::is_ranked<Sh>)
  = default;
  /// Zeros, with 0 for each extent that is not a number.
  template <class Ranked = Sh>
    requires detail::is_ranked<Ranked>
  TENET_TAGGED Tensor() {
    Sizes sizes = detail::known_sizes(Ranked{});
    for (std::int64_t& size : sizes) size = detail::larger(size, 0);
    handle_ = detail::filled<B>(S, sizes, detail::Kernels<B>::current_device(), 0);
  }

  Tensor(Tensor const&) = default;
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;

  /// Computes an expression, or shares a tensor, of the same dtype and backend and of a shape that fits.
  template <detail::ValuesOf<S, B> X>
    requires(!std::is_base_of_v<Tensor, detail::Bare<X>>)
  TENET_TAGGED Tensor(X&& values) : handle_{detail::Access::handle(TENET_FORWARD(values))} {
    constexpr detail::Fault fault = detail::InferConverted<Sh, detail::shape_of<X>>::fault;
    if constexpr (fault != detail::Fault::none) detail::refuse<fault, Sh, detail::shape_of<X>>();
    detail::check_shape(handle_->sizes, Sh{});
  }

  /// Copies a Fixed of the same dtype.
  template <detail::FixedOf<S> X>
    requires detail::is_host<B>
  TENET_TAGGED Tensor(X const& values) : Tensor{detail::shared_or_copied(values)} {}

  /// Assigning to a named tensor rebinds it.
  Tensor& operator=(Tensor const&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  // Refusals. Implicit ones would make calls of users' overloads ambiguous.
  template <detail::RecordedKind X, auto Why = detail::plain_wanted>
  explicit Tensor(X const& variable) = delete;  // tenet: this would lose the gradient; write variable.detach()
  template <class... Field, auto Why = detail::values_wanted>
  Tensor(ValuesAndIndices<Field...> const& fields) = delete;  // tenet: take .values, or use amax() or amin()
  template <detail::ScalarLike X, auto Why = detail::number_assigned>
  Tensor& operator=(X const& number) & = delete;  // tenet: this would rebind; write fill_(number)
  template <detail::RecordedKind X, auto Why = detail::plain_wanted>
  Tensor& operator=(X const& variable) & = delete;  // tenet: this would lose the gradient; write variable.detach()

  /// Assigning to a temporary view, as in `t[0] = x`, writes its elements.
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  template <detail::OperandArg X> TENET_TAGGED Tensor& operator=(X&& values) && {
    detail::dispatch(detail::Store{}, *this, TENET_FORWARD(values));
    return *this;
  }

  // Each of these counts as a write to the elements that it hands out, but for the `const_` forms, which only read.

  /// The first element's address, on the tensor's device, where the current stream may then use it.
  [[nodiscard]] element_t<S>* data() const { return first<element_t<S>>(); }
  [[nodiscard]] element_t<S> const* const_data() const { return first<element_t<S> const>(); }

  /// A random-access range over the elements in row-major order, which keeps them alive.
  [[nodiscard]] auto elements() const { return range<element_t<S>>(); }
  [[nodiscard]] auto const_elements() const { return range<element_t<S> const>(); }

  /// The elements of a contiguous tensor, for as long as some tensor holds them.
  [[nodiscard]] auto span() const { return contiguous_range<element_t<S>>(); }
  [[nodiscard]] auto const_span() const { return contiguous_range<element_t<S> const>(); }

  /// Fast, unchecked access to the elements.
  template <int Rank> [[nodiscard]] auto accessor() const { return unchecked<element_t<S>, Rank>(); }
  template <int Rank> [[nodiscard]] auto const_accessor() const { return unchecked<element_t<S> const, Rank>(); }

 private:
  friend detail::Access;
  Tensor(detail::Access /*key*/, detail::Handle handle) : handle_{std::move(handle)} {}

  template <class... Indices> TENET_INLINE auto& at(Indices... indices) const {
    constexpr detail::Fault fault = detail::element_fault<B, Sh, sizeof...(Indices)>;
    if constexpr (fault != detail::Fault::none) detail::refuse<fault, Tensor, Indices...>();
    detail::Handle const& own = as_handle();
    return handed_out(own, own->as<element_t<S>>()[detail::element_offset(own->sizes, own->strides, indices...)]);
  }

  /// The handle, once the caller may have its elements as T.
  template <class T> [[nodiscard]] detail::Handle const& handle_for() const {
    if constexpr (!std::is_const_v<T>) before_hand_out(as_handle());
    return as_handle();
  }
  template <class T> [[nodiscard]] T* first() const {
    return static_cast<T*>(detail::is_host<B> ? handle_for<T>()->data : handle_for<T>().exposed_data());
  }
  template <class T> [[nodiscard]] detail::Elements<T> range() const {
    if constexpr (!detail::is_host<B>) detail::refuse<detail::Fault::host_only, Tensor>();
    return detail::Elements<T>{handle_for<T>()};
  }
  template <class T> [[nodiscard]] std::span<T> contiguous_range() const {
    if constexpr (!detail::is_host<B>) detail::refuse<detail::Fault::host_only, Tensor>();
    if (!this->is_contiguous())
      detail::fail<ValueError>("span", {"sizes ", this->sizes(), " with strides ", this->strides(),
                                        " are not contiguous; use elements(), or a named contiguous()"});
    return {first<T>(), detail::to_size(this->numel())};
  }
  template <class T, int Rank> [[nodiscard]] Accessor<T, Rank> unchecked() const {
    constexpr detail::Fault fault = detail::element_fault<B, Sh, Rank>;
    if constexpr (fault != detail::Fault::none) detail::refuse<fault, Tensor>();
    return detail::Access::adopt<Accessor<T, Rank>>(handle_for<T>());
  }

  [[nodiscard]] TENET_INLINE detail::Handle const& as_handle() const {
    if (handle_) [[likely]]
      return handle_;
    return detail::no_elements(S, B);
  }
  [[nodiscard]] TENET_TAGGED TENET_INLINE auto as_lazy() const { return detail::load<S>(as_handle()); }
  [[nodiscard]] Sizes const& own_sizes() const { return as_handle()->sizes; }
  [[nodiscard]] Device own_device() const { return as_handle()->device; }

  detail::Handle handle_;
};

template <detail::TypedKind X> Tensor(X) -> Tensor<X::dtype(), X::backend(), typename X::shape_type>;
template <detail::SmallKind X> Tensor(X) -> Tensor<X::dtype(), CPU, typename X::shape_type>;
template <class Values, class Indices>
Tensor(ValuesAndIndices<Values, Indices>) -> Tensor<Values::dtype(), Values::backend()>;
template <detail::PoisonKind X> Tensor(X) -> Tensor<f32>;

/// A tensor of indices.
using IndexTensor = Tensor<i64>;
/// A tensor of integers.
using IntegerTensor = Tensor<i64>;
/// A mask.
using BoolTensor = Tensor<boolean>;

}  // namespace tenet
