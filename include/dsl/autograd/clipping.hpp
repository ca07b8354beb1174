// Keeping a step short, however steep the loss.
#pragma once
#include <algorithm>
#include <ranges>

#include "variable.hpp"

namespace tenet {
namespace detail {

struct ClipGradNormOptions {
  double norm_type = 2;
  bool error_if_nonfinite = false;
};

inline namespace TENET_TARGET {

/// The norm of one gradient, as a 0-d tensor on its device.
template <class X> Handle gradient_norm(Handle const& grad, double order) {
  Handle norm;
  on_inexact<X>("clip_grad_norm_", grad->dtype, grad->device, [&]<ScalarType S, Backend B>() {
    constexpr ScalarType R = real_dtype(compute_dtype(S));
    auto values = load<R>(finish<R, B>([&] {
                            if constexpr (is_complex(S)) return lazily(Abs{}, load<S>(grad));
                            else return load<S>(grad);
                          }())
                              .handle);
    norm = norm_of<R, B>(values, plan_reduction("clip_grad_norm_", values.leaves, {}, false), order).handle;
  });
  return norm;
}

template <class X> void scale_gradient(Handle const& grad, double factor) {
  on_inexact<X>("clip_grad_norm_", grad->dtype, grad->device, [&]<ScalarType S, Backend B>() {
    Handle const parts = is_complex(S) ? restride::as_real(grad) : grad;
    assign<B>("clip_grad_norm_", parts, load<real_dtype(S)>(parts) * factor);
  });
}

}  // namespace TENET_TARGET

/// A leaf of any type.
struct Clipped {
  StatePointer leaf;
  Handle (*norm)(Handle const& grad, double order);
  void (*scale)(Handle const& grad, double factor);

  template <Differentiable X>
  TENET_TAGGED Clipped(X const& parameter)
      : leaf{Access::inside(parameter)}, norm{&gradient_norm<Unshaped<X>>}, scale{&scale_gradient<Unshaped<X>>} {}
};

inline namespace TENET_TARGET {

template <Backend Host = CPU>
AnyTensor clip_gradients(std::vector<Clipped> const& parameters, double max_norm, ClipGradNormOptions const& options) {
  constexpr std::string_view name = "clip_grad_norm_";
  if (!(max_norm >= 0)) fail<ValueError>(name, {"max_norm must not be negative, but is ", max_norm});
  std::vector<Handle> norms;
  for (Clipped const& each : parameters)
    with_gradient(*each.leaf, [&](Handle const& grad) {
      if (grad->numel > 0) norms.push_back(each.norm(grad, options.norm_type));
    });
  Handle const all = Kernels<Host>::allocate(f64, {norms.size()}, CPU);
  ScalarType dtype = f32;
  for (std::size_t i = 0; i < norms.size(); ++i) {
    all->as<double>()[i] =
        scalar_at(transferred_to(Dependent<Kernels<Host>, Handle>{norms[i]}, CPU)->data, norms[i]->dtype)
            .template to<double>();
    if (norms[i]->dtype == f64) dtype = f64;
  }
  double const total = norms.empty() ? 0 : vector_norm(typed<f64, Host>(all), {.ord = options.norm_type}).item();
  if (options.error_if_nonfinite && !std::isfinite(total))
    fail<GradError>(name, {"the norm of the gradients is ", total, ", so they cannot be clipped"});
  if (double const factor = max_norm / (total + 1e-6); !(factor >= 1))
    for (Clipped const& each : parameters)
      with_gradient(*each.leaf, [&](Handle const& grad) { each.scale(grad, factor); });
  return Access::adopt<AnyTensor>(filled<Host>(dtype, {}, CPU, total));
}

}  // namespace TENET_TARGET
}  // namespace detail

namespace tenet_functions::inline TENET_TARGET {

/// Scales the gradients so that their joint norm is at most `max_norm`, and gives what it was, as a 0-d CPU tensor.
template <std::ranges::range R = std::initializer_list<detail::Clipped>>
AnyTensor clip_grad_norm_(R const& parameters, double max_norm, detail::ClipGradNormOptions const& options = {}) {
  std::vector<detail::Clipped> leaves;
  std::ranges::for_each(parameters, [&](auto const& parameter) { leaves.emplace_back(parameter); });
  return detail::clip_gradients(leaves, max_norm, options);
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
