// The tensors that an expression reads, and the checks on them. None of this depends on the expression's type.
#pragma once
#include <numeric>
#include <span>
#include <utility>

#include "../storage/writing.hpp"

namespace tenet::detail {

/// An operand. Those of a user's expression are readers; those of a kernel that runs at once need not be.
struct Leaf {
  Reading handle;

  TENET_INLINE static Leaf of(Handle const& handle) noexcept { return {Reading::plain(handle)}; }
};

using Leaves = std::span<Leaf const>;

TENET_ROUTINE void clear_leaves(Leaf* first, std::size_t count) noexcept {
  for (Leaf& leaf : std::span{first, count}) leaf.handle.clear();
}

/// An expression's leaves. Unlike those of a std::array they are moved with no loop and destroyed after one test, so
/// those of the temporaries stay in registers, and then vanish.
template <class Places> class LeafArray;
template <std::size_t... At> class LeafArray<std::index_sequence<At...>> {
 public:
  template <std::size_t> using Given = Leaf;
  TENET_INLINE LeafArray(Given<At>&&... leaves) noexcept { (new (at_ + At) Leaf{std::move(leaves)}, ...); }
  TENET_INLINE LeafArray([[maybe_unused]] LeafArray const& other) noexcept {
    (new (at_ + At) Leaf{other.at_[At]}, ...);
  }
  TENET_INLINE LeafArray([[maybe_unused]] LeafArray&& other) noexcept {
    (new (at_ + At) Leaf{std::move(other.at_[At])}, ...);
  }
  LeafArray& operator=([[maybe_unused]] LeafArray other) noexcept {
    (std::swap(at_[At], other.at_[At]), ...);
    return *this;
  }
  TENET_INLINE ~LeafArray() { clear(); }

  TENET_INLINE void clear() noexcept {
    // They are moved out all together.
    if constexpr (sizeof...(At) == 1) {
      (void)Leaf{std::move(at_[0])};
    } else if constexpr (sizeof...(At) > 1) {
      if (at_[0].handle) clear_leaves(at_, sizeof...(At));
    }
  }

  TENET_INLINE Leaf& operator[](std::size_t at) { return at_[at]; }
  TENET_INLINE Leaf const& operator[](std::size_t at) const { return at_[at]; }
  TENET_INLINE operator Leaves() const { return {at_, sizeof...(At)}; }
  TENET_INLINE std::span<Leaf> all() { return {at_, sizeof...(At)}; }

 private:
  union {
    Leaf at_[sizeof...(At) == 0 ? 1 : sizeof...(At)];
  };
};

/// What a kernel reads for some leaves: the snapshots of those that have one, and the others, which it keeps in use.
class LeafValues {
 public:
  TENET_INLINE explicit LeafValues(Leaves leaves) : leaves_{leaves} { open(); }
  LeafValues(LeafValues const&) = delete;
  LeafValues& operator=(LeafValues const&) = delete;
  TENET_INLINE ~LeafValues() {
    if (replaced_ != nullptr) free_replaced();
  }

  TENET_INLINE operator Leaves() const { return leaves_; }
  TENET_INLINE Leaf const& operator[](std::size_t at) const { return leaves_[at]; }

 private:
  TENET_ROUTINE void open() {
    Leaves const leaves = leaves_;
    for (Leaf const& leaf : leaves) leaf.handle.add_to(use_);
    use_.announce();
    for (Leaf const& leaf : leaves)
      if (leaf.handle.is_copied()) return replace();
  }

  [[gnu::cold]] TENET_ROUTINE void replace() {
    replaced_ = new Leaf[leaves_.size()];
    try {
      for (std::size_t k = 0; k < leaves_.size(); ++k) replaced_[k] = Leaf::of(leaves_[k].handle.values());
    } catch (...) {
      free_replaced();
      throw;
    }
    leaves_ = {replaced_, leaves_.size()};
  }
  [[gnu::cold]] TENET_ROUTINE void free_replaced() noexcept { delete[] replaced_; }

  Leaves leaves_;
  InUse use_;
  Leaf* replaced_ = nullptr;
};

/// The shape of an expression whose leaves are known to broadcast.
TENET_ROUTINE Sizes sizes_of(Leaves leaves) {
  Sizes sizes;
  for (Leaf const& leaf : leaves) broadcast_into(sizes, leaf.handle->sizes);
  return sizes;
}

inline void check_same_device(std::string_view operation, Device a, Device b) {
  if (a != b) fail<DeviceError>(operation, {"the operands are on ", a, " and ", b, "; move one with to()"});
}
inline void check_same_device(std::string_view operation, Layout const& a, Layout const& b) {
  check_same_device(operation, a.device, b.device);
}

/// Whether a leaf is on a tensor's device and broadcasts to its shape.
TENET_INLINE bool fits_into(Layout const& leaf, Layout const& whole) {
  return have_one_key(leaf, whole) || (leaf.device == whole.device && broadcasts_to(leaf.sizes, whole.sizes));
}

TENET_ROUTINE void check_unlike_operands(std::string_view operation, Layout const* const* leaves,
                                         std::initializer_list<int> counts) {
  // Most often one leaf has the shape of the whole.
  std::span const all{leaves, to_size(std::accumulate(counts.begin(), counts.end(), 0))};
  Layout const* largest = all[0];
  for (Layout const* const leaf : all)
    if (leaf->numel > largest->numel) largest = leaf;
  bool fits = true;
  for (Layout const* const leaf : all) fits = fits && fits_into(*leaf, *largest);
  if (fits) return;

  Layout const& first = **leaves;
  Sizes sizes;
  for (int count : counts) {
    Sizes own;
    for (; count > 0; --count, ++leaves) {
      check_same_device(operation, first, **leaves);
      broadcast_into(own, (*leaves)->sizes);
    }
    sizes = broadcast(operation, sizes, own);
  }
}

}  // namespace tenet::detail
