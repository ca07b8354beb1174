// Constructors from memory that exists: ranges, pointers and other tensors.
#pragma once
#include <ranges>

#include "../../storage/borrowed.hpp"
#include "create.hpp"

namespace tenet::detail {

template <class R> using item_of = Bare<std::ranges::range_value_t<R>>;

/// A range of elements, such as a std::vector.
template <class R>
concept ElementRange = std::ranges::sized_range<R> && Element<item_of<R>>;

/// One whose memory a tensor can share: contiguous, writable, and not about to die.
template <class R>
concept Borrowable = std::ranges::contiguous_range<R> && std::ranges::borrowed_range<R> &&
                     !std::is_const_v<std::remove_reference_t<std::ranges::range_reference_t<R>>>;

/// A range of Fixed values.
template <class R>
concept FixedRange = std::ranges::sized_range<R> && SmallKind<item_of<R>>;

template <class R>
concept TensorSource = TensorKind<R> || SmallKind<R> || ElementRange<R> || FixedRange<R>;

template <auto... E> Shape<dyn, E...> many_of(Shape<E...>);

/// The deleter of memory that is only borrowed.
struct KeepBlob {
  void operator()(void const* /*borrowed*/) const {}
};

/// `Base` is how a backend keeps track of the work under way on the memory.
template <class T, class Deleter, class Base> struct DeleterOwner final : Base {
  T* data;
  Device device;
  Deleter deleter;

  // The caller's own work on the memory may still be under way.
  DeleterOwner(T* memory, Device where, Deleter function) : data{memory}, device{where}, deleter{std::move(function)} {
    this->hand_to_caller(device);
  }
  DeleterOwner(DeleterOwner const&) = delete;
  DeleterOwner& operator=(DeleterOwner const&) = delete;
  ~DeleterOwner() override {
    try {
      if constexpr (std::is_same_v<Deleter, KeepBlob>) this->hand_to_caller(device);
      else this->wait_until_idle();
    } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch): the next call on that device reports it
    }
    deleter(data);
  }
  [[nodiscard]] bool is_read_only() const override { return std::is_const_v<T>; }
};

inline void check_blob(void const* data, Sizes const& sizes, Sizes const& strides) {
  if (checked_numel("from_blob", sizes) > 0 && data == nullptr) fail<ValueError>("from_blob", {"the pointer is null"});
  if (strides.size() != sizes.size())
    fail<ShapeError>("from_blob", {"the strides ", strides, " do not fit the sizes ", sizes});
}

inline namespace TENET_TARGET {

/// A tensor or a range as a tensor, which shares its memory if it can.
template <class Source> auto shared_or_copied(Source&& source) {
  if constexpr (TensorKind<Source>) {
    return source.eval();
  } else if constexpr (SmallKind<Source>) {
    return shared_or_copied(std::span{&std::as_const(source), 1})[0];
  } else if constexpr (FixedRange<Source>) {
    using Item = item_of<Source>;
    using Result = Tensor<Item::dtype(), CPU, decltype(many_of(shape_of<Item>{}))>;
    Sizes const sizes = joined({std::ranges::size(source)}, Item::sizes());
    if constexpr (Borrowable<Source>) {
      return Access::adopt<Result>(
          borrowed(std::ranges::data(source), Item::dtype(), CPU, sizes, contiguous_strides(sizes)));
    } else {
      Handle result = Kernels<Result::backend()>::allocate(Item::dtype(), sizes, CPU);
      std::byte* out = result->data;
      for (Item const& item : source) std::memcpy(std::exchange(out, out + sizeof item), item.data(), sizeof item);
      return Access::adopt<Result>(std::move(result));
    }
  } else {
    using Result = Tensor<scalar_type_of<item_of<Source>>>;
    Sizes const sizes{std::ranges::size(source)};
    if constexpr (Borrowable<Source>) {
      return Access::adopt<Result>(borrowed(std::ranges::data(source), Result::dtype(), CPU, sizes, {1}));
    } else {
      Handle result = Kernels<Result::backend()>::allocate(Result::dtype(), sizes, CPU);
      auto* out = result->as<element_t<Result::dtype()>>();
      for (item_of<Source> const item : source) *out++ = static_cast<element_t<Result::dtype()>>(item);
      return Access::adopt<Result>(std::move(result));
    }
  }
}

template <Backend B, class T, class Deleter> auto blob_owner(T* data, Deleter deleter) {
  if constexpr (is_host<B>) return std::make_unique<DeleterOwner<T, Deleter, Owner>>(data, CPU, std::move(deleter));
  else if constexpr (!cuda_compiled)
    return (void)Kernels<B>{}, blob_owner<CPU>(data, std::move(deleter));  // is refused
  else
    return std::make_unique<DeleterOwner<T, Deleter, typename Kernels<B>::TrackedMemory>>(
        data, Kernels<B>::device_holding(data), std::move(deleter));
}

template <class X> auto with_options(X const& x, Options const& options) {
  using Erased = std::conditional_t<RecordedKind<X>, Variable<AnyTensor>, AnyTensor>;
  auto const result = Erased{x}.to(options.dtype.value_or(x.dtype())).to(options.device.value_or(x.device()));
  return options.pin_memory ? result.pin_memory() : result;
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A range or a tensor as a tensor, sharing its memory unless a conversion, a const range or a temporary one forbids
/// it.
template <detail::TensorSource Source> [[nodiscard]] auto as_tensor(Source&& source) {
  return detail::shared_or_copied(TENET_FORWARD(source));
}
template <ScalarType S, Backend... B, detail::TensorSource Source> [[nodiscard]] auto as_tensor(Source&& source) {
  return detail::shared_or_copied(TENET_FORWARD(source)).template to<S, B...>().eval();
}
template <detail::TensorSource Source> [[nodiscard]] auto as_tensor(Source&& source, Options const& options) {
  return detail::with_options(detail::shared_or_copied(TENET_FORWARD(source)), options);
}

/// A copy of a range or a tensor.
template <detail::TensorSource Source> [[nodiscard]] auto tensor(Source const& source) {
  if constexpr (detail::RecordedKind<Source>) {
    return source.detach().clone();
  } else {
    auto const shared = detail::shared_or_copied(source);
    return detail::Stored<Source> || detail::Borrowable<Source const&> ? shared.clone() : shared;
  }
}
template <ScalarType S, Backend... B, detail::TensorSource Source> [[nodiscard]] auto tensor(Source const& source) {
  return as_tensor<S, B...>(tensor(source));
}
template <detail::TensorSource Source> [[nodiscard]] auto tensor(Source const& source, Options const& options) {
  return as_tensor(tensor(source), options);
}

/// A tensor on the caller's memory, read-only if that is const, and row-major unless strides are given; a deleter runs
/// once its last view is gone.
template <Backend B = CPU, detail::Element T, std::invocable<T*> Deleter>
[[nodiscard]] Tensor<scalar_type_of<T>, B> from_blob(T* data, Sizes const& sizes, Sizes const& strides,
                                                     Deleter deleter) {
  detail::check_blob(data, sizes, strides);
  auto owner = detail::blob_owner<B>(data, std::move(deleter));
  Device const device = owner->device;
  return detail::Access::adopt<Tensor<scalar_type_of<T>, B>>(detail::borrowed(
      const_cast<std::remove_const_t<T>*>(data), scalar_type_of<T>, device, sizes, strides, std::move(owner)));
}
template <Backend B = CPU, detail::Element T, std::invocable<T*> Deleter>
[[nodiscard]] auto from_blob(T* data, Sizes const& sizes, Deleter deleter) {
  detail::checked_numel("from_blob", sizes);
  return from_blob<B>(data, sizes, detail::contiguous_strides(sizes), std::move(deleter));
}
template <Backend B = CPU, detail::Element T>
[[nodiscard]] auto from_blob(T* data, Sizes const& sizes, Sizes const& strides) {
  return from_blob<B>(data, sizes, strides, detail::KeepBlob{});
}
template <Backend B = CPU, detail::Element T> [[nodiscard]] auto from_blob(T* data, Sizes const& sizes) {
  return from_blob<B>(data, sizes, detail::KeepBlob{});
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
