// A value with its derivatives, at run time. Each call of `jvp` or `grad` adds a *level*, numbered as they begin, so
// the innermost call's is on top. Under all levels lies a plain tensor, which may be a node in the graph of Variables.
#pragma once
#include "../autograd/views.hpp"

namespace tenet::detail {

namespace process {
TENET_PROCESS_WIDE inline std::atomic<int64_t> jet_levels{0};
}  // namespace process

inline namespace TENET_TARGET {
namespace jets {

/// The few kernels that towers need, for one dtype and backend. One that takes no gradient has only the first two.
struct Toolkit {
  Copier const* copier;
  Handle (*filled)(ScalarType, Sizes const&, Device, Scalar const&);
  Handle (*added)(Handle total, Handle more) = nullptr;
  Handle (*summed_to)(Handle x, Sizes const&) = nullptr;
  Handle (*added_under)(ViewPlace const&, Handle total, Handle part) = nullptr;
  Handle (*cleared_under)(ViewPlace const&, Handle const& root) = nullptr;
  Handle (*conjugate)(Handle) = nullptr;
  /// To and from the dtype in which gradients add up, and that dtype's own toolkit.
  Handle (*widened)(Handle) = nullptr;
  Handle (*narrowed)(Handle) = nullptr;
  Toolkit const* (*wide)() = nullptr;
  GraphNode::Accumulate accumulate = nullptr;

  [[nodiscard]] Handle copy_of(Handle const& x) const {
    Handle copy = copier->allocate(x->dtype, x->sizes, x->device);
    copier->copy(copy, x);
    return copy;
  }
};

template <ScalarType To, ScalarType From, Backend B> Handle moved_into(Handle x) {
  if constexpr (To == From) return x;
  else return converted<To, From, B>(x);
}

template <ScalarType S, Backend B> Toolkit const* toolkit() {
  static constexpr Toolkit kit = [] {
    if constexpr (category(S) < Category::floating) {
      return Toolkit{&copier<B>, &filled<B>};
    } else {
      constexpr ScalarType C = compute_dtype(S);
      return Toolkit{
          &copier<B>,
          &filled<B>,
          [](Handle total, Handle more) {
            return accumulate_gradient<S, B>(std::move(total), moved_into<C, S, B>(std::move(more)));
          },
          [](Handle x, Sizes const& sizes) {
            return moved_into<S, C, B>(summed_to<C, B>(moved_into<C, S, B>(std::move(x)), sizes));
          },
          [](ViewPlace const& place, Handle total, Handle part) {
            if (total) total = moved_into<C, S, B>(std::move(total));
            return moved_into<S, C, B>(place.added_to<C, B>(std::move(total), moved_into<C, S, B>(std::move(part))));
          },
          [](ViewPlace const& place, Handle const& root) { return place.beside_view<B>(root); },
          &other_convention<S, B>,
          &moved_into<C, S, B>,
          &moved_into<S, C, B>,
          &toolkit<C, B>,
          &accumulate_gradient<C, B>};
    }
  }();
  return &kit;
}

struct Trail;

/// Its elements never change: a plain tensor is held as a reader, so any write to it leaves the tower a copy.
struct Tower {
  Reading data;
  Toolkit const* kit = nullptr;
  NodePointer node;
  bool is_own = false;  // if so, no user had its memory first, so a write may use it again

  int64_t level = 0;
  std::vector<Tower> parts;      // the value at the levels below and, for a forward level, the tangent
  std::shared_ptr<Trail> trail;  // of a reverse level, with the value's number there
  std::size_t number = 0;

  Tower() = default;
  Tower(Handle values, Toolkit const* tools, NodePointer place = {})
      : kit{tools}, node{std::move(place)}, is_own{values.is_unshared()} {
    data = Reading{std::move(values), *kit->copier};
  }
  static Tower moving(int64_t level, Tower value, Tower tangent) {
    Tower tower = above(level, std::move(value));
    tower.parts.push_back(std::move(tangent));
    return tower;
  }
  static Tower above(int64_t level, Tower value) {
    Tower tower;
    tower.level = level;
    tower.parts.reserve(2);
    tower.parts.push_back(std::move(value));
    return tower;
  }

  explicit operator bool() const { return data || level > 0; }
  [[nodiscard]] Tower const& bottom() const { return level > 0 ? parts[0].bottom() : *this; }
  [[nodiscard]] Tower& bottom() { return level > 0 ? parts[0].bottom() : *this; }
  [[nodiscard]] Layout const& layout() const { return *bottom().data; }
  [[nodiscard]] Handle values() const { return bottom().data.values(); }

  /// Its plain values, which may then have no other holder.
  [[nodiscard]] Handle take() { return std::exchange(data, {}).values(); }

  /// The highest order of derivative that can still be asked of it.
  [[nodiscard]] int depth() const {
    if (level == 0) return node ? 1 : 0;
    std::vector<int64_t> levels;
    list_levels(levels);
    return static_cast<int>(levels.size());
  }
  void list_levels(std::vector<int64_t>& levels) const {
    if ((level > 0 || node) && std::find(levels.begin(), levels.end(), level) == levels.end()) levels.push_back(level);
    for (Tower const& part : parts) part.list_levels(levels);
  }

  /// Calls `f(plain)` for the value and for each of its tangents.
  template <class F> void for_each_plain(F const& f) {
    if (level == 0) f(*this);
    for (Tower& part : parts) part.for_each_plain(f);
  }

  /// Without its derivatives.
  [[nodiscard]] Tower constant() const {
    Tower plain = bottom();
    plain.node = nullptr;
    return plain;
  }

  /// The same derivatives around other values.
  [[nodiscard]] Tower with_values(Handle values) && {
    Tower& plain = bottom();
    plain = Tower{std::move(values), plain.kit, std::move(plain.node)};
    return std::move(*this);
  }
};

using Towers = std::vector<Tower>;

/// Unlike a braced list, this moves.
template <class... T> Towers listed(T&&... items) {
  Towers towers;
  towers.reserve(sizeof...(T));
  (towers.push_back(TENET_FORWARD(items)), ...);
  return towers;
}

inline Towers followed_by(Towers first, Towers second) {
  for (Tower& tower : second) first.push_back(std::move(tower));
  return first;
}

/// Copies those plain parts for which `needs_copy(part)`.
template <class Needs> Tower copied_where(Tower x, Needs const& needs_copy) {
  x.for_each_plain([&](Tower& plain) {
    if (!needs_copy(plain.data)) return;
    InUse use;
    plain = Tower{plain.kit->copy_of(plain.data.values(use)), plain.kit, std::move(plain.node)};
  });
  return x;
}

inline Tower row_major(Tower x) {
  return copied_where(std::move(x), [](Reading const& data) { return !data->contiguous; });
}

/// Row-major towers whose memory nothing else holds, so that a user may write to it.
inline Towers unshared(Towers towers) {
  for (Tower& tower : towers)
    tower = copied_where(std::move(tower), [](Reading const& data) { return !data.is_alone() || !data->contiguous; });
  return towers;
}

/// All that is known of a tower without its values.
struct Outline {
  Toolkit const* kit;
  ScalarType dtype;
  Sizes sizes;
  Device device;

  explicit Outline(Tower const& x)
      : kit{x.bottom().kit}, dtype{x.layout().dtype}, sizes{x.layout().sizes}, device{x.layout().device} {}
  [[nodiscard]] Tower zeros() const { return {restride::expand(kit->filled(dtype, {}, device, 0), sizes), kit}; }
};

inline std::vector<Outline> outlines_of(Towers const& towers) { return {towers.begin(), towers.end()}; }

inline int64_t new_level() { return process::jet_levels.fetch_add(1, std::memory_order_relaxed) + 1; }

}  // namespace jets
}  // namespace TENET_TARGET
}  // namespace tenet::detail
