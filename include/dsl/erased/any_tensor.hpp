#pragma once
#include "../tensor/expressions.hpp"

namespace tenet {
namespace detail {
namespace base {

template <class Self> struct ErasedMembers : Erased, Members<Self> {
  [[nodiscard]] ScalarType dtype() const { return Access::dtype(self()); }
  [[nodiscard]] bool is_signed() const { return ::tenet::is_signed(dtype()); }
  [[nodiscard]] bool is_floating_point() const { return ::tenet::is_floating_point(dtype()); }
  [[nodiscard]] bool is_complex() const { return ::tenet::is_complex(dtype()); }

  /// The same tensor with its dtype and backend in its type, which must be the ones that it has.
  template <ScalarType S, Backend B = CPU> [[nodiscard]] TENET_TAGGED Tensor<S, B> as() const {
    if (dtype() != S) fail<DtypeError>("as", {"the tensor holds ", dtype(), ", not ", S, "; convert it with to()"});
    if (this->device().backend != B)
      fail<DeviceError>("as", {"the tensor is on ", this->device(), "; move it with to()"});
    return Access::adopt<Tensor<S, B>>(Access::handle(self()));
  }

  /// The values as a typed tensor, converted and moved as needed.
  template <ScalarType S, Backend B = CPU> [[nodiscard]] TENET_TAGGED Tensor<S, B> to() const {
    Device const device = this->device().backend == B ? this->device() : Kernels<B>::current_device();
    return erased(converted_to<S>(Access::handle(self()))).to(device).template as<S, B>();
  }
  /// The values in another dtype; the tensor itself if it has it.
  [[nodiscard]] TENET_TAGGED auto to(ScalarType target) const {
    return erased(converted_to(Access::handle(self()), target));
  }
  /// The values on another device; the tensor itself if it is there.
  [[nodiscard]] TENET_TAGGED auto to(Device target) const {
    return erased(transferred_to(Access::handle(self()), target));
  }
  [[nodiscard]] TENET_TAGGED auto to(Device target, NonBlocking /*tag*/) const {
    return erased(transferred_to(Access::handle(self()), target, false));
  }

  /// The values as a tensor with storage.
  [[nodiscard]] TENET_TAGGED auto eval() const { return erased(Access::handle(self())); }

  TENET_MEMBER_USES_UP(eval)
  TENET_MEMBER_USES_UP(as)
  TENET_MEMBER_USES_UP(to)

  /// The only element, converted to T, or as a Scalar.
  template <ScalarLike T = Scalar> [[nodiscard]] TENET_TAGGED T item() const {
    check_one_element("item", Access::sizes(self()));
    Scalar const value = scalar_at(transferred_to(Access::handle(self()), CPU)->data, dtype());
    if constexpr (Number<T>) return item_as<T>(value);
    else return value;
  }
  /// The same for the one at these indices.
  template <ScalarLike T = Scalar, ElementIndex... Indices>
    requires(sizeof...(Indices) > 0)
  [[nodiscard]] TENET_TAGGED T item(Indices const&... indices) const {
    return at(AnyInteger{indices}.value...).template item<T>();
  }
  /// The elements in row-major order, converted to T.
  template <Element T> [[nodiscard]] TENET_TAGGED std::vector<T> to_vector() const {
    return elements_of<T>(*Access::handle(to<scalar_type_of<T>>().contiguous()));
  }
  /// Whether the only element is nonzero.
  TENET_TAGGED explicit operator bool() const {
    if (this->numel() != 1)
      fail<ShapeError>("bool", {"a tensor of shape ", this->sizes(),
                                " is neither true nor false; use all() or any(), or join masks with & and |"});
    return item<bool>();
  }

 private:
  friend Access;
  /// An element of no known type is its 0-d view.
  template <class... Indices> [[nodiscard]] TENET_TAGGED auto at(Indices... indices) const {
    check_index_count(sizeof...(Indices), this->sizes());
    return self().index(indices...);
  }

  [[nodiscard]] Self const& self() const { return static_cast<Self const&>(*this); }
  static auto erased(Handle handle) { return Access::adopt<Dependent<Self, AnyTensor>>(std::move(handle)); }
};

}  // namespace base

template <class Self> struct IndexedFace<Self, AnyTensor> : base::ErasedMembers<Self> {
  static constexpr bool is_stored = false;
  TENET_TAGGED static Handle read(Selection const& selection) {
    return on_backend("index", selection.layout().device, [&]<Backend B>() { return detail::read<B>(selection); });
  }
};

}  // namespace detail

/// A dense tensor whose dtype and device are known at run time. Operations on it run at once.
class AnyTensor : public detail::base::ErasedMembers<AnyTensor>, public detail::base::StoredMembers<AnyTensor> {
 public:
  /// An f32 tensor of shape [0].
  AnyTensor() = default;
  AnyTensor(AnyTensor const&) = default;
  AnyTensor(AnyTensor&&) noexcept = default;
  ~AnyTensor() = default;

  /// Shares a typed tensor, or computes an expression.
  template <class X>
    requires((detail::TypedKind<X> || detail::ErasedKind<X>) && !std::is_base_of_v<AnyTensor, detail::Bare<X>>)
  TENET_TAGGED AnyTensor(X&& values) : handle_{detail::Access::handle(TENET_FORWARD(values))} {}

  /// Assigning to a named tensor rebinds it.
  AnyTensor& operator=(AnyTensor const&) & = default;
  AnyTensor& operator=(AnyTensor&&) & noexcept = default;
  template <detail::ScalarLike X, auto Why = detail::number_assigned>
  AnyTensor& operator=(X const& number) & = delete;  // tenet: this would rebind; write fill_(number)
  template <detail::RecordedKind X, auto Why = detail::plain_wanted>
  AnyTensor& operator=(X const& variable) & = delete;  // tenet: this would lose the gradient; write variable.detach()

  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  template <detail::OperandArg X> void operator=(X&& /*values*/) const&& {
    detail::refuse<detail::Fault::entry_assigned, X>();
  }

  /// Assigning to a temporary view, as in `t[0] = x`, writes its elements.
  template <detail::OperandArg X> TENET_TAGGED AnyTensor& operator=(X&& values) && {
    detail::dispatch(detail::Store{}, *this, TENET_FORWARD(values));
    return *this;
  }

  /// The first element's address, on the tensor's device; taking it counts as a write.
  [[nodiscard]] void* data() const {
    before_hand_out(as_handle());
    return as_handle().exposed_data();
  }
  /// The same, only to read.
  [[nodiscard]] void const* const_data() const { return as_handle().exposed_data(); }

 private:
  friend detail::Access;
  AnyTensor(detail::Access /*key*/, detail::Handle handle) : handle_{std::move(handle)} {}

  [[nodiscard]] detail::Handle const& as_handle() const { return handle_ ? handle_ : detail::no_elements(f32, CPU); }
  [[nodiscard]] Sizes const& own_sizes() const { return as_handle()->sizes; }
  [[nodiscard]] Device own_device() const { return as_handle()->device; }
  [[nodiscard]] ScalarType own_dtype() const { return as_handle()->dtype; }

  detail::Handle handle_;
};

}  // namespace tenet
