// What all constructors share. A maker has `make<S, B>(device)`, or `make<B>(dtype, device)` if it is dtype-blind.
#pragma once
#include <algorithm>
#include <atomic>
#include <optional>

#include "../../dispatch/spellings.hpp"

namespace tenet {

/// Makes a constructor give an AnyTensor; what is left out takes its default.
struct Options {
  std::optional<ScalarType> dtype{};
  std::optional<Device> device{};
  bool pin_memory = false;
};

namespace detail {

namespace process {
TENET_PROCESS_WIDE inline std::atomic<ScalarType> default_dtype{f32};
TENET_PROCESS_WIDE inline thread_local std::optional<ScalarType> guarded_dtype;
}  // namespace process

inline ScalarType default_floating() {
  return process::guarded_dtype.value_or(process::default_dtype.load(std::memory_order_relaxed));
}

/// The dtype of a typed tensor made from plain numbers.
template <class... T>
inline constexpr ScalarType literal_dtype = scalar_dtype(std::max({category_of_number<T>()...}), f32);

inline namespace TENET_TARGET {

template <ScalarType S, Backend B, class Maker> Handle make_handle(Maker const& maker, Device device) {
  if constexpr (DtypeBlind<Maker>) return maker.template make<B>(S, device);
  else return maker.template make<S, B>(device);
}

template <ScalarType S, Backend B, class Sh = AnyShape, class Maker>
Tensor<S, B, Sh> create(Maker const& maker, Device device = Kernels<B>::current_device()) {
  constexpr Fault fault = Judge::of_dtype(Maker::domain, S);
  refuse<fault, Maker, DtypeTag<S>>();
  if constexpr (fault == Fault::none) return Access::adopt<Tensor<S, B, Sh>>(make_handle<S, B>(maker, device));
  else return {};
}

/// `dtype` and `device` are the defaults for what the options leave out.
template <class Maker>
Dependent<Maker, AnyTensor> create(Maker const& maker, Options const& options, ScalarType dtype, Device device = CPU) {
  dtype = options.dtype.value_or(dtype);
  device = options.device.value_or(device);
  if (!Maker::domain.has(category(dtype))) fail<DtypeError>(maker.name, {"not defined for ", dtype});
  Handle result;
  on_backend(maker.name, device, [&]<Backend B>() {
    if constexpr (DtypeBlind<Maker>) {
      result = maker.template make<B>(dtype, device);
    } else {
      switch_dtype(dtype, [&]<ScalarType S>(DtypeTag<S>) {
        if constexpr (Maker::domain.has(category(S))) result = maker.template make<S, B>(device);
      });
    }
  });
  return Access::adopt<Dependent<Maker, AnyTensor>>(options.pin_memory ? pinned(result) : result);
}

/// A tensor of the same kind, dtype and device as `model`.
template <class Sh = AnyShape, class Model, class Maker> auto create_beside(Model const& model, Maker const& maker) {
  if constexpr (JetKind<Model>)  // so that jets can be written into it
    return WrappedLike<Tensor<Model::dtype(), Model::backend(), Sh>, Model>{
        create<Model::dtype(), Model::backend(), Sh>(maker, model.device())};
  else if constexpr (TypedKind<Detached<Model>>)
    return create<Model::dtype(), Model::backend(), Sh>(maker, model.device());
  else return create(maker, Options{}, model.dtype(), model.device());
}

/// Writes `f(i)`, a one-lane value, to each element of a new tensor.
template <ScalarType S, class F> struct Tabulate {
  element_t<S>* out;
  F f;
  TENET_LANE void operator()(int64_t i) const { convert_lanes<S>(f(i)).store(out + i); }
};

template <ScalarType S, Backend B, class F> Handle tabulated(Sizes const& sizes, Device device, F const& f) {
  Handle result = Kernels<B>::allocate(S, sizes, device);
  Kernels<B>::for_each(result->numel, Tabulate<S, F>{result->as<element_t<S>>(), f}, {result}, {});
  return result;
}

}  // namespace TENET_TARGET
}  // namespace detail
}  // namespace tenet

// The overload of a constructor that takes its sizes without braces.
#define TENET_FROM_BARE_SIZES(function)                                                          \
  template <ScalarType S = f32, Backend B = CPU, detail::Integer First, detail::Integer... Rest> \
  [[nodiscard]] Tensor<S, B> function(First first, Rest... rest) {                               \
    return function<S, B>(Sizes{first, rest...});                                                \
  }
