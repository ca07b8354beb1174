// The descriptions of work that the operations hand to a backend.
#pragma once
#include <cstring>
#include <functional>
#include <mutex>
#include <vector>

#include "../dtype/scalar.hpp"
#include "../storage/handle.hpp"
#include "narrowing.hpp"

namespace tenet::detail {

/// One element of any dtype.
struct ElementBytes {
  alignas(16) std::byte bytes[16];

  TENET_ROUTINE static ElementBytes of(ScalarType dtype, Scalar const& value) {
    ElementBytes result{};
    switch_dtype(dtype, [&]<ScalarType S>(DtypeTag<S>) {
      auto const element = value.to<element_t<S>>();
      std::memcpy(result.bytes, &element, sizeof element);
    });
    return result;
  }
};

/// How many loops a backend may compile for an expression. A user's own is worth a second one, for the usual layouts.
enum class Tuning : std::uint8_t { none, full };

/// Elements picked from a tensor. All three handles broadcast to the shape of what is picked, and the element at a
/// position lies `scale * index` elements past that of `base`; a negative index first has `wrap` added.
struct Picks {
  Handle base;   // has stride 0 along the dims that the index decides
  Handle index;  // i64, already checked to be in range
  int64_t scale = 1, wrap = 0;
};

/// The shapes of a reduction that has at least one element to read.
struct Reduction {
  Sizes input;
  Sizes kept;         // the input's, with 1 for each reduced dim
  Sizes result;       // `kept`, less those dims unless they are to stay
  int64_t count = 1;  // the elements behind each result
  Device device;
};

/// The rows of a contiguous [outer, length, inner] tensor, for a row program. The scale and shift, one per column, may
/// be absent.
struct Rows {
  Handle input, output, scale, shift;
  int64_t count = 0, length = 0, inner = 1;
};

/// A contiguous tensor seen as [outer, length, inner].
struct Lines {
  int64_t outer, length, inner;
};
inline Lines lines_along(Sizes const& sizes, int64_t dim) {
  return {product(sizes, 0, dim), sizes.empty() ? 1 : sizes[dim], product(sizes, dim + 1, sizes.ssize())};
}

/// The geometry of a window that slides over the last two dims; each pair is height, then width.
struct Window {
  int64_t size[2], stride[2], padding[2], dilation[2], output[2];

  [[nodiscard]] TENET_LANE int64_t taps() const { return size[0] * size[1]; }
  [[nodiscard]] TENET_LANE int64_t area() const { return output[0] * output[1]; }
  /// The pixel that an element of the window meets at an output.
  [[nodiscard]] TENET_LANE int64_t pixel(int axis, int64_t position, int64_t tap) const {
    return position * stride[axis] + tap * dilation[axis] - padding[axis];
  }
  /// How many pixels so many neighbouring outputs span.
  [[nodiscard]] TENET_LANE int64_t span(int axis, int64_t outputs) const {
    return (outputs - 1) * stride[axis] + (size[axis] - 1) * dilation[axis] + 1;
  }
};

/// A linear map of lines. Element i of a result sums `weights[e] * line[sources[e]]`, for e from `starts[i]` to before
/// `starts[i + 1]`.
struct Mixture {
  Handle starts, sources, weights;
};

/// Attention over [batch..., rows, features]; all four tensors have the same batch dims.
struct Attention {
  Handle query, key, value;
  Handle mask;  // absent, boolean, or added to the scores
  double scale = 1;
  bool causal = false;
  int64_t causal_offset = 0;

  [[nodiscard]] Attention with_factors() const {
    return {as_factor(query), as_factor(key), as_factor(value), mask, scale, causal, causal_offset};
  }
};

/// These have an Attention's batch dims, and may have one more in front, which is still to be summed.
struct AttentionGradients {
  Handle query, key, value, mask;
};

/// The gradients of a norm over contiguous rows. The weight may be absent, and so may each of the results.
struct NormGradients {
  Handle input, weight, grad;
  int64_t length;
  Handle of_input;
  Handle of_factors;  // [blocks, 2, length]: the weight's and the bias's, summed over each block of rows
};

/// A contiguous [N, C, ...] in groups of `sharers` planes of this length. The weight may be absent.
struct Groups {
  Handle input, weight;
  int64_t sharers, length;
};

/// The entries of a coalesced matrix in the form that a product with a vector reads fastest, made on its first use.
struct CompressedRows {
  std::once_flag once;
  std::vector<std::uint32_t> starts, columns;
};

/// The distinct positions among some entries, in row-major order. With them comes the sum of the values at each,
/// or without values, for each entry the number of its own.
struct MergedPositions {
  Handle indices, slots, sums;
};

/// A coalesced matrix with contiguous parts, in a product with another.
struct SparseFactor {
  Handle indices, values;
  int64_t height;
  std::shared_ptr<CompressedRows> rows;
};

/// The entries of a coalesced square matrix on the host.
template <class T> struct SparseEntries {
  int64_t size, count;
  int64_t const *rows, *columns;
  T const* values;
};

template <class T> struct DenseColumns {
  T* data;
  int64_t count;
};

/// Overwrites right sides with their solutions.
template <class T> using SparseInverse = std::function<void(DenseColumns<T> sides, bool is_transposed)>;

/// A coalesced sparse matrix times a dense one; `dense` and `out` are contiguous and `width` elements wide.
template <class T> struct SparseProduct {
  T* out;
  T const *values, *dense;
  int64_t const *rows, *columns;
  int64_t entries, height, width;

  /// The first entry in this row or a later one.
  [[nodiscard]] TENET_LANE int64_t first_of_row(int64_t row) const {
    int64_t low = 0;
    for (int64_t high = entries; low < high;) {
      int64_t const middle = low + (high - low) / 2;
      if (rows[middle] < row) low = middle + 1;
      else high = middle;
    }
    return low;
  }
};

}  // namespace tenet::detail
