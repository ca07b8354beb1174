// Sizes known at run time, and the arithmetic on them that every operation shares.
#pragma once
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <limits>
#include <ostream>

#include "../support/errors.hpp"
#include "../support/small_vector.hpp"

namespace tenet {
namespace detail {

template <class T>
concept Integer = std::integral<std::remove_cvref_t<T>> && !std::same_as<std::remove_cvref_t<T>, bool>;

template <class R>
concept IntegerRange = requires(R const& range) {
  { *std::begin(range) } -> Integer;
};

/// Any integer, so that a braced list may mix `int` and `size_t`.
struct AnyInteger {
  template <Integer T> constexpr AnyInteger(T integer) : value{static_cast<int64_t>(integer)} {
    // A huge unsigned value must not come out as a valid negative index.
    if (std::is_unsigned_v<T> && value < 0) value = std::numeric_limits<int64_t>::max();
  }
  /// The element of a tensor that converts to an integer.
  template <class X>
    requires requires { X::backend(); } && std::is_convertible_v<X const&, int64_t> &&
             Integer<decltype(std::declval<X const&>().item())>
  TENET_TAGGED AnyInteger(X const& tensor) : AnyInteger{tensor.item()} {}
  constexpr operator int64_t() const { return value; }
  int64_t value;
};

}  // namespace detail

/// A short list of integers: sizes, strides or dims.
class Sizes : public detail::SmallVector<std::int64_t, 6> {
 public:
  Sizes() = default;
  Sizes(std::initializer_list<detail::AnyInteger> values) {
    resize_uninitialized(std::ssize(values));
    for (std::int64_t* to = data(); detail::AnyInteger const value : values) *to++ = value;
  }
  template <detail::IntegerRange R> Sizes(R const& values) {
    for (auto const value : values) push_back(detail::AnyInteger{value});
  }
  explicit Sizes(std::int64_t count, std::int64_t value) : SmallVector(count, value) {}
};

namespace detail {

inline constexpr int64_t max_rank = 64;

TENET_ROUTINE void append_text(Message out, Sizes const& sizes) {
  out.text += '[';
  for (int64_t d = 0; d < sizes.ssize(); ++d) out.text += text({d == 0 ? "" : ", ", sizes[d]});
  out.text += ']';
}

/// The product of `sizes[first, last)`.
inline int64_t product(Sizes const& sizes, int64_t first, int64_t last) {
  int64_t result = 1;
  for (int64_t d = first; d < last; ++d) result *= sizes[d];
  return result;
}
inline int64_t product(Sizes const& sizes) { return product(sizes, 0, sizes.ssize()); }

TENET_ROUTINE Sizes part(Sizes const& sizes, int64_t first, int64_t last) {
  Sizes result;
  for (int64_t d = first; d < last; ++d) result.push_back(sizes[d]);
  return result;
}

TENET_ROUTINE Sizes joined(Sizes const& first, Sizes const& second) {
  Sizes result = first;
  for (int64_t const size : second) result.push_back(size);
  return result;
}

TENET_ROUTINE Sizes replaced(Sizes const& sizes, int64_t dim, int64_t size) {
  Sizes result = sizes;
  result[dim] = size;
  return result;
}

/// The element count of sizes that a tensor can have. The bound leaves room to count bytes of any dtype.
TENET_ROUTINE int64_t checked_numel(std::string_view operation, Sizes const& sizes) {
  if (sizes.ssize() > max_rank) fail<ShapeError>(operation, {"rank ", sizes.ssize(), " is over the limit of 64"});
  int64_t extent = 1;
  bool empty = false;
  for (int64_t const size : sizes) {
    if (size < 0) fail<ShapeError>(operation, {"the sizes ", sizes, " hold a negative number"});
    empty = empty || size == 0;
    if (__builtin_mul_overflow(extent, larger(size, 1), &extent) || extent > (int64_t{1} << 58))
      fail<ShapeError>(operation, {"the sizes ", sizes, " overflow the element count"});
  }
  return empty ? 0 : extent;
}

TENET_ROUTINE Sizes contiguous_strides(Sizes const& sizes) {
  Sizes strides = sizes;
  int64_t stride = 1;
  for (int64_t d = sizes.ssize(); d-- > 0; stride *= larger(sizes[d], 1)) strides[d] = stride;
  return strides;
}

/// Widens `sizes` to its broadcast with `other`; returns false if there is none.
TENET_ROUTINE bool broadcast_into(Sizes& sizes, Sizes const& other) {
  if (sizes.empty()) {
    sizes = other;
    return true;
  }
  while (sizes.size() < other.size()) sizes.insert(0, 1);
  int64_t const shift = sizes.ssize() - other.ssize();
  for (int64_t d = 0; d < other.ssize(); ++d) {
    int64_t& size = sizes[shift + d];
    if (size == 1) size = other[d];
    else if (other[d] != 1 && other[d] != size) return false;
  }
  return true;
}

TENET_ROUTINE Sizes broadcast(std::string_view operation, Sizes const& a, Sizes const& b) {
  Sizes result = a;
  if (!broadcast_into(result, b)) fail<ShapeError>(operation, {"the shapes ", a, " and ", b, " do not broadcast"});
  checked_numel(operation, result);
  return result;
}

inline bool broadcasts_to(Sizes const& from, Sizes const& to) {
  int64_t const added = to.ssize() - from.ssize();
  for (int64_t d = 0; added >= 0 && d < from.ssize(); ++d)
    if (from[d] != 1 && from[d] != to[added + d]) return false;
  return added >= 0;
}

TENET_ROUTINE void check_broadcasts_to(std::string_view operation, Sizes const& from, Sizes const& to) {
  if (!broadcasts_to(from, to)) fail<ShapeError>(operation, {"the shape ", from, " does not broadcast to ", to});
}

/// Counts a negative dim from the end. As in PyTorch, a 0-d tensor takes dim 0 and -1.
TENET_ROUTINE int64_t wrap_dim(std::string_view operation, int64_t dim, int64_t rank) {
  int64_t const limit = larger(rank, 1);
  if (dim < -limit || dim >= limit)
    fail<IndexError>(operation, {"dim ", dim, " is out of range; it must lie in [", -limit, ", ", limit - 1, "]"});
  return dim < 0 ? dim + limit : dim;
}

/// As `wrap_dim`, for operations that need the dim to exist.
inline int64_t existing_dim(std::string_view operation, int64_t dim, int64_t rank) {
  if (rank == 0) fail<IndexError>(operation, {"a 0-d tensor has no dim ", dim});
  return wrap_dim(operation, dim, rank);
}

[[noreturn, gnu::cold]] TENET_NOINLINE inline void fail_index(std::string_view operation, int64_t index, int64_t dim,
                                                              int64_t size) {
  fail<IndexError>(operation, {"index ", index, " is out of range for dim ", dim, " of size ", size});
}

inline int64_t wrap_index(std::string_view operation, int64_t index, int64_t dim, int64_t size) {
  if (static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(size)) [[likely]]
    return index;
  if (index < -size || index >= 0) fail_index(operation, index, dim, size);
  return index + size;
}

/// Some of a tensor's dims.
class DimSet {
 public:
  static DimSet all() {
    DimSet set;
    set.bits_ = ~std::uint64_t{0};
    return set;
  }
  TENET_ROUTINE static DimSet of(std::string_view operation, Sizes const& dims, int64_t rank) {
    DimSet set;
    for (int64_t const given : dims) {
      int64_t const dim = wrap_dim(operation, given, rank);
      if (set.has(dim)) fail<ValueError>(operation, {"dim ", dim, " appears twice in ", dims});
      set.bits_ |= std::uint64_t{1} << dim;
    }
    return set;
  }
  [[nodiscard]] bool has(int64_t dim) const { return ((bits_ >> dim) & 1U) != 0; }

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace detail

/// Prints sizes as `[2, 3]`.
inline std::ostream& operator<<(std::ostream& out, Sizes const& sizes) { return out << detail::text({sizes}); }

}  // namespace tenet
