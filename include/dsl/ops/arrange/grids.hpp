// Views that stretch several tensors to one shape.
#pragma once
#include "../../support/choice.hpp"
#include "../views.hpp"

namespace tenet::detail {

struct Indexing {
  static constexpr std::string_view operation = "meshgrid", words[]{"ij", "xy"};
  enum class Value : std::uint8_t { ij, xy };
};

inline namespace TENET_TARGET {

/// The dims that the axes of a grid run along, handed out in turn.
class GridAxes {
 public:
  GridAxes(auto const& axes, Indexing::Value indexing) {
    for_each_item(axes, [&](auto const& axis) {
      if (axis.dim() > 1) fail<ShapeError>("meshgrid", {"needs vectors, not the shape ", axis.sizes()});
      dims_.push_back(sizes_.ssize());
      sizes_.push_back(axis.numel());
    });
    if (indexing == Indexing::Value::ij || dims_.size() < 2) return;
    std::swap(dims_[0], dims_[1]);
    std::swap(sizes_[0], sizes_[1]);
  }

  auto next(auto const& axis) {
    return axis.eval().reshape(replaced(Sizes(sizes_.ssize(), 1), dims_[used_++], axis.numel())).expand(sizes_);
  }

 private:
  Sizes dims_, sizes_;
  int64_t used_ = 0;
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The sizes that all these broadcast to.
[[nodiscard]] inline Sizes broadcast_shapes(std::vector<Sizes> const& shapes) {
  Sizes result;
  for (Sizes const& shape : shapes) result = detail::broadcast("broadcast_shapes", result, shape);
  return result;
}
[[nodiscard]] inline Sizes broadcast_shapes(Sizes const& a, Sizes const& b, Sizes const& c = {}, Sizes const& d = {}) {
  return broadcast_shapes(std::vector{a, b, c, d});
}

/// Views of tensors in the shape that they broadcast to, as a vector or a tuple.
template <detail::TensorList List> [[nodiscard]] auto broadcast_tensors(List const& tensors) {
  Sizes sizes;
  detail::for_each_item(tensors,
                        [&](auto const& x) { sizes = detail::broadcast("broadcast_tensors", sizes, x.sizes()); });
  return detail::transformed(tensors, [&](auto const& x) { return expand(x, sizes); });
}
template <detail::TensorArg... X> [[nodiscard]] auto broadcast_tensors(X const&... tensors) {
  return broadcast_tensors(std::tie(tensors...));
}

/// For each vector, a view of its coordinate over the grid that they span; "xy" swaps the first two dims.
template <detail::TensorKind T>
[[nodiscard]] auto meshgrid(std::vector<T> const& axes, detail::Choice<detail::Indexing> indexing = "ij") {
  detail::GridAxes grid{axes, indexing.value};
  return detail::transformed(axes, [&](T const& axis) { return grid.next(axis); });
}
template <detail::TensorKind T, std::size_t N>
[[nodiscard]] auto meshgrid(T const (&axes)[N], detail::Choice<detail::Indexing> indexing = "ij") {
  auto const all = std::to_array(axes);
  detail::GridAxes grid{all, indexing.value};
  return detail::transformed(all, [&](T const& axis) { return grid.next(axis); });
}
template <detail::TensorKind... X> [[nodiscard]] auto meshgrid(X const&... axes) {
  detail::GridAxes grid{std::tie(axes...), detail::Indexing::Value::ij};
  return std::tuple<decltype(grid.next(axes))...>{grid.next(axes)...};
}

TENET_USES_UP(broadcast_tensors)
TENET_USES_UP(meshgrid)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
