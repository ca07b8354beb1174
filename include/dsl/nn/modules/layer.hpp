// What the layers share: their sizes in the type, their first weights, and the check of an input.
#pragma once
#include "../../ops/create/random.hpp"
#include "module.hpp"
#include "skip_init.hpp"

namespace tenet::detail {

namespace rules {

/// An input has `in` features at a dim counted from the end, or at dim 1, and the result has `out` there. If the layer
/// `resizes`, the extents after that change too.
struct Features {
  static constexpr Extents apply(Extents x, Extents const& layer) {
    int64_t const place = layer.at[0], in = layer.at[1], out = layer.at[2], dim = place < 0 ? x.rank + place : place;
    if (!x.ranked()) return x;
    if (dim < 0 || dim >= x.rank) return Extents::failed(Fault::layer_input);
    if (Fault const fault = align(x.at[dim], in, Fault::layer_input); fault != Fault::none)
      return Extents::failed(fault);
    if (layer.at[3] == 0) return x;
    for (int64_t d = dim; d < x.rank; ++d) x.at[d] = d == dim ? out : unknown;
    return x;
  }
};

}  // namespace rules

template <auto In, int Place = -1> using KeepsFeatures = Static<Place, In, In, 0>;
template <auto In, auto Out, int Place = -1> using ChangesFeatures = Static<Place, In, Out, 1>;

/// Whether all are numbers, so that a constructor need not be told them.
template <auto... Extents> inline constexpr bool are_given = is_fixed<Shape<Extents...>>;

/// One of a layer's sizes.
template <auto Extent = dyn>
int64_t layer_size(std::string_view layer, std::string_view what, int64_t size, int64_t least = 0) {
  if (size < least) fail<ValueError>(layer, {what, " must be at least ", least, ", not ", size});
  if constexpr (are_given<Extent>)
    if (size != Extent) fail<ShapeError>(layer, {what, " is ", size, ", but the type says ", Extent});
  return size;
}

/// The base of a layer that computes in dtype S on backend B. A copy would share its weights, so it only moves.
template <ScalarType S, Backend B> class Layer : public base::Enrolled {
 public:
  static_assert(is_floating_point(S), "tenet: a layer needs a floating dtype; give it f32, or another of them");

  Layer() = default;
  Layer(Layer&&) noexcept = default;
  Layer& operator=(Layer&&) noexcept = default;
  Layer(Layer const&) = delete;
  Layer& operator=(Layer const&) = delete;

 protected:
  ~Layer() = default;

  using Weight = Variable<Tensor<S, B>>;
  /// What it computes on for these inputs: a Variable, or a jet if any of them is.
  template <class... X> using ValueFor = WrappedLike<Tensor<S, B>, Weight, X...>;

  /// Spread evenly within a bound.
  TENET_TAGGED static Tensor<S, B> uniform(Sizes const& sizes, double bound) {
    return first_values<S, B>(sizes,
                              [&] { return ((rand<compute_dtype(S), B>(sizes) * 2 - 1) * bound).template to<S>(); });
  }
  TENET_TAGGED static Tensor<S, B> normal(Sizes const& sizes) {
    return first_values<S, B>(sizes, [&] { return randn<S, B>(sizes); });
  }
  /// PyTorch's usual start, for sums of so many terms.
  TENET_TAGGED static Tensor<S, B> for_fan_in(Sizes const& sizes, int64_t terms) {
    return uniform(sizes, terms > 0 ? 1 / std::sqrt(static_cast<double>(terms)) : 0);
  }

  template <class W> static std::optional<Weight> plain(std::optional<W> const& weight) {
    return weight ? std::optional<Weight>{*weight} : std::nullopt;
  }

  template <class X, class Rule> struct Check : Infer<rules::Features, shape_of<X>, Rule> {
    static constexpr Fault fault = [] {
      if constexpr (TypedKind<Detached<X>>)
        if (X::backend() != B || X::dtype() != S) return X::backend() != B ? Fault::backends : Fault::dtypes_differ;
      return Infer<rules::Features, shape_of<X>, Rule>::fault;
    }();
    using Result = Tensor<S, B, typename Infer<rules::Features, shape_of<X>, Rule>::type>;
  };

  template <class X> TENET_TAGGED static ValueFor<X> value_of(X const& x) {
    if constexpr (ErasedKind<Detached<X>>) return x.template as<S, B>();
    else return x;
  }

  /// Gives `f(x)`, with the static shape that the Rule gives it.
  template <class Rule, class X, class F>
  TENET_TAGGED static auto through([[maybe_unused]] X const& x, [[maybe_unused]] F const& f) {
    if constexpr (PoisonKind<X>) {
      return x;
    } else if constexpr (Check<X, Rule>::fault != Fault::none) {
      refuse<Check<X, Rule>::fault, X, Rule>();
      return Dependent<X, Poison>{};
    } else {
      auto const result = f(value_of(x));
      return WrappedLike<typename Check<X, Rule>::Result, Weight, decltype(result)>{result};
    }
  }
};

}  // namespace tenet::detail
