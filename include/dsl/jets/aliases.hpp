// Views of jets, and writes. A tower never changes, so a write gives its root a new one, from which the views are cut.
#pragma once
#include "linear.hpp"

namespace tenet::detail::inline TENET_TARGET::jets {

/// Cuts a view out of its root. In reverse that costs the view's size, and not the root's.
class Cut final : public LinearMap {
 public:
  explicit Cut(ViewPlace const& at) : LinearMap{cutting(at), pasting(at)}, place{at} {}

  void pull(Towers const& inputs, Towers cotangents, std::vector<Total> const& totals) const override {
    Tower& sum = *totals[0].sum;
    if (!sum) return LinearMap::pull(inputs, std::move(cotangents), totals);
    sum = linearly(
        listed(std::move(sum), widened(std::move(cotangents[0]))),
        [at = place](Towers x) { return listed(Tower{x[0].kit->added_under(at, x[0].take(), x[1].take()), x[0].kit}); },
        [cut = cutting(place)](Towers grad) { return followed_by(grad, cut(grad)); });
  }

  static Mapping cutting(ViewPlace const& at) {
    return [at](Towers x) {
      Tower const root = row_major(std::move(x[0]));
      Tower view;
      view.kit = root.kit;
      view.data = root.data.viewed(*root.kit->copier, [&](Handle const& values) { return at.view_of(values); });
      return listed(std::move(view));
    };
  }

  ViewPlace place;

 private:
  static Mapping pasting(ViewPlace const& at) {
    return on_values([at](Toolkit const& kit, Handle part) { return kit.added_under(at, {}, std::move(part)); });
  }
};

/// A root with other values, of the view's shape, under a view.
inline Tower overwritten(Tower root, ViewPlace const& place, Tower values) {
  return linearly(
      listed(std::move(root), std::move(values)),
      [place](Towers x) {
        Toolkit const& kit = *x[0].kit;
        // Writing in place copies for each reader that it meets. With a large view, one copy of the root is less.
        bool const is_cheap = x[0].data.is_alone() || 4 * x[1].data->numel < x[0].data->numel,
                   reuses = is_cheap && x[0].is_own && !x[0].data.is_copied() && x[0].data->contiguous;
        Handle const whole = reuses ? x[0].take() : kit.copy_of(x[0].take()), view = place.view_of(whole);
        before_write(view);
        InUse use;
        kit.copier->copy(view, x[1].data.values(use));
        Tower result{whole, &kit};
        result.is_own = true;
        return listed(std::move(result));
      },
      [place](Towers grad) {
        Toolkit const& kit = *grad[0].kit;
        Handle const whole = row_major(std::move(grad[0])).take();
        Tower under{kit.copy_of(place.view_of(whole)), &kit};
        return listed(Tower{kit.cleared_under(place, whole), &kit}, std::move(under));
      });
}

/// What the copies of a jet share. A root has its tower, all of it row-major; a view has its root and its place there.
class State {
 public:
  explicit State(Tower tower) : sizes{tower.layout().sizes}, tower_{row_major(std::move(tower))} {}
  State(std::shared_ptr<State> const& viewed, Layout const& view)
      : sizes{view.sizes},
        root_{viewed->root_ ? viewed->root_ : viewed},
        cut_{std::make_shared<Cut>(ViewPlace{view, *root_->values()})} {}

  [[nodiscard]] Tower tower() const {
    if (!root_) return tower_;
    return std::move((*cut_)(listed(root_->tower_))[0]);
  }
  [[nodiscard]] Handle values() const { return root_ ? cut_->place.view_of(root_->values()) : tower_.values(); }
  [[nodiscard]] Tower const& whole() const { return root_ ? root_->tower_ : tower_; }

  void write(std::string_view operation, Tower given) {
    // Under a NoGradGuard the values change, and their derivatives stay, as a Variable's do.
    bool const is_paused = !process::records_gradients;
    Recording const recording{true};
    if (is_paused) given = tower().with_values(given.values());
    if (!root_) {
      tower_ = row_major(std::move(given));
      tower_.for_each_plain([](Tower& plain) { plain.is_own = plain.is_own && plain.data.is_alone(); });
      return;
    }
    check_writable(operation, *values());
    root_->tower_ = overwritten(std::move(root_->tower_), cut_->place, std::move(given));
  }

  Sizes sizes;

 private:
  Tower tower_;
  std::shared_ptr<State> root_;
  std::shared_ptr<Cut const> cut_;
};

}  // namespace tenet::detail::inline TENET_TARGET::jets
