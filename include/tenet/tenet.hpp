// Typed tensors, their expressions and their operations.
// It has no `#pragma once`, so that its last check is also made after a precompiled header.
#include "version.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"

// What can go wrong. The compile errors come first, so that one is reported one include deep.
#include "../dsl/support/faults.hpp"
#include "../dsl/support/errors.hpp"

// Dtypes, shapes, and what a backend must supply.
#include "../dsl/dtype/promotion.hpp"
#include "../dsl/shape/shape.hpp"
#include "../dsl/expr/kernels.hpp"

// Constructors.
#include "../dsl/ops/create/distributions.hpp"
#include "../dsl/ops/create/filled.hpp"
#include "../dsl/ops/create/from_memory.hpp"
#include "../dsl/ops/create/literals.hpp"
#include "../dsl/ops/create/multinomial.hpp"
#include "../dsl/ops/create/random.hpp"
#include "../dsl/ops/create/ranges.hpp"

// Pointwise operations, which fuse.
#include "../dsl/ops/pointwise/activation.hpp"
#include "../dsl/ops/pointwise/arithmetic.hpp"
#include "../dsl/ops/pointwise/comparison.hpp"
#include "../dsl/ops/pointwise/complex.hpp"
#include "../dsl/ops/pointwise/division.hpp"
#include "../dsl/ops/pointwise/exponential.hpp"
#include "../dsl/ops/pointwise/power.hpp"
#include "../dsl/ops/pointwise/logic.hpp"
#include "../dsl/ops/pointwise/map.hpp"
#include "../dsl/ops/pointwise/rounding.hpp"
#include "../dsl/ops/pointwise/selection.hpp"
#include "../dsl/ops/pointwise/special.hpp"
#include "../dsl/ops/pointwise/trigonometry.hpp"

// Reductions, and operations along a dim.
#include "../dsl/ops/reduce/extremes.hpp"
#include "../dsl/ops/reduce/softmax.hpp"
#include "../dsl/ops/reduce/sums.hpp"

// Order.
#include "../dsl/ops/order/searching.hpp"
#include "../dsl/ops/order/sorting.hpp"
#include "../dsl/ops/order/unique.hpp"

// Statistics.
#include "../dsl/ops/statistics/distances.hpp"
#include "../dsl/ops/statistics/histograms.hpp"
#include "../dsl/ops/statistics/moments.hpp"
#include "../dsl/ops/statistics/quantiles.hpp"
#include "../dsl/ops/statistics/ranks.hpp"
#include "../dsl/ops/statistics/running.hpp"
#include "../dsl/ops/statistics/calculus.hpp"
#include "../dsl/ops/statistics/sets.hpp"
#include "../dsl/ops/statistics/spread.hpp"

// Views, copies and indexing.
#include "../dsl/ops/arrange/diagonals.hpp"
#include "../dsl/ops/arrange/grids.hpp"
#include "../dsl/ops/arrange/reinterpret.hpp"
#include "../dsl/ops/arrange/repeats.hpp"
#include "../dsl/ops/index/gather_scatter.hpp"
#include "../dsl/ops/index/scatter_reduce.hpp"
#include "../dsl/ops/index/subscripting.hpp"
#ifndef TENET_WITHOUT_INDEXING  // see any.hpp
#include "../dsl/ops/index/subscript_text.hpp"
#endif
#include "../dsl/ops/arrange/join.hpp"
#include "../dsl/ops/arrange/rearrange.hpp"
#include "../dsl/ops/views.hpp"

// Matrix products.
#include "../dsl/ops/products/contractions.hpp"
#include "../dsl/ops/products/einsum.hpp"
#include "../dsl/ops/products/matmul.hpp"

// Tensor and its expressions, which have those operations as members.
#include "../dsl/tensor/tensor.hpp"
#include "../dsl/tensor/expressions.hpp"

// Backends.
#include "../backends/cpu/kernels.hpp"
#ifdef __CUDACC__
#include "../backends/cuda/kernels.hpp"
#endif

// What tenet::compiled has built already.
#include "../compiled/core.hpp"

#include "../dsl/support/restore_macros.inc"
// clang-format on

#if defined(TENET_STRICT_PROMOTION) && !TENET_REFUSES_MIXED_PRECISION
#error \
    "tenet: TENET_STRICT_PROMOTION came after tenet's headers, perhaps precompiled ones; define it on the command line"
#endif
