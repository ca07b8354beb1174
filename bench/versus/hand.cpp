// The baseline: xsimd and TBB loops into an existing buffer. They have no tails, because every workload's sizes are
// multiples of their steps.
#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "versus/hand_loop.hpp"
#include "versus/implementations.hpp"

namespace bench {
namespace {

using namespace hand;

template <class Term> Trial pointwise(Index count, Term term) {
  constexpr Index worth_threads = 1 << 15, beyond_cache = 1 << 23;
  auto const store = [term](float* out, Index begin, Index end) {
    Term const local = term;  // A SIMD store may alias anything else, which would force pointers to be reloaded.
    for (Index i = begin; i < end; i += lanes) local(i).store_aligned(out + i);
  };
  if (count < worth_threads) return into_buffer(count, [=](float* out) { store(out, 0, count); });
  return into_buffer(count, [=](float* out) {
    split(count, lanes, [&](Index begin, Index end) {
      if (count < beyond_cache) return store(out, begin, end);
      for (Index i = begin; i < end; i += lanes) stream(out + i, term(i));
      finish_streaming();
    });
  });
}

Trial chain(Inputs const& in) {
  return pointwise(in[0].numel(), [a = in[0].data(), b = in[1].data(), c = in[2].data(), d = in[3].data()](Index i) {
    return load(a + i) * load(b + i) + load(c + i) * 2.0F - load(d + i);
  });
}

// (1 + tanh(u)) / 2 is 1 / (1 + exp(-2u)), and xsimd's exp is much faster than its tanh.
Trial gelu_formula(Inputs const& in) {
  return pointwise(in[0].numel(), [input = in[0].data()](Index i) {
    Batch const x = load(input + i);
    return x / (1.0F + xsimd::exp(-2 * 0.7978846F * (x + 0.044715F * x * x * x)));
  });
}

Trial exponential(Inputs const& in) {
  return pointwise(in[0].numel(), [x = in[0].data()](Index i) { return xsimd::exp(load(x + i)); });
}

// The compiler widens bytes better than xsimd's converting load does, so the inner loop is left to it.
Trial normalize_image(Inputs const& in) {
  constexpr Index channels = 3, period = channels * 64;
  std::array<float, period> mean{}, scale{};
  for (Index k = 0; k < period; ++k) {
    mean[k] = in[1].data()[k % channels];
    scale[k] = in[2].data()[k % channels];
  }
  Index const count = in[0].numel();
  return into_buffer(count, [=, image = in[0].data<std::uint8_t>()](float* out) {
    split(count, period, [&](Index begin, Index end) {
      alignas(Batch) std::array<float, period> run{};
      for (Index i = begin; i < end; i += period) {
        for (Index k = 0; k < period; ++k) run[k] = (static_cast<float>(image[i + k]) - mean[k]) / scale[k];
        for (Index k = 0; k < period; k += lanes) stream(out + i + k, load(&run[k]));
      }
      finish_streaming();
    });
  });
}

float squared_distance_of(float const* a, float const* b, Index count) {
  return xsimd::reduce_add(fold(0, count, 0, std::plus{}, [=](Index i) {
    Batch const difference = load(a + i) - load(b + i);
    return difference * difference;
  }));
}

Trial squared_distance(Inputs const& in) {
  return into_buffer(1, [a = in[0].data(), b = in[1].data(), count = in[0].numel()](float* out) {
    constexpr Index block = 4096;
    std::atomic<double> total = 0;
    split(count, block, [&](Index begin, Index end) {
      double share = 0;
      for (Index i = begin; i < end; i += block) share += squared_distance_of(a + i, b + i, block);
      total += share;
    });
    *out = static_cast<float>(total);
  });
}

Trial column_sum(Inputs const& in) {
  Index const rows = in[0].size(0), columns = in[0].size(1);
  return into_buffer(columns, [=, a = in[0].data()](float* out) {
    constexpr Index rows_at_once = 4;
    split(columns, lanes, [=](Index begin, Index end) {
      std::fill(out + begin, out + end, 0.0F);
      for (Index row = 0; row < rows; row += rows_at_once) {
        for (Index column = begin; column < end; column += lanes) {
          Batch total = load(out + column);
          for (Index k = 0; k < rows_at_once; ++k) total += load(a + (row + k) * columns + column);
          total.store_aligned(out + column);
        }
      }
    });
  });
}

// A square of a matrix, transposed. Its rows are padded, so that a column does not fall into one cache set.
struct TransposedTile {
  static constexpr Index side = 256;
  alignas(Batch) std::array<std::array<float, side + 16>, side> rows;

  TransposedTile(float const* source, Index stride) {
    // xsimd's transpose of 16 lanes is scalar code.
    using Narrow = xsimd::make_sized_batch_t<float, std::min<Index>(lanes, 8)>;
    constexpr Index width = Narrow::size;
    std::array<Narrow, width> block;
    for (Index i = 0; i < side; i += width) {
      for (Index j = 0; j < side; j += width) {
        for (Index k = 0; k < width; ++k) block[k] = Narrow::load_aligned(source + (i + k) * stride + j);
        xsimd::transpose(block.data(), block.data() + width);
        for (Index k = 0; k < width; ++k) block[k].store_aligned(&rows[j + k][i]);
      }
    }
  }
};

Trial add_transposed(Inputs const& in) {
  Index const rows = in[0].size(0), columns = in[0].size(1);
  return into_buffer(rows * columns, [=, a = in[0].data(), b = in[1].data()](float* out) {
    constexpr Index side = TransposedTile::side;
    split(rows, side, [=](Index begin, Index end) {
      for (Index row = begin; row < end; row += side) {
        for (Index column = 0; column < columns; column += side) {
          TransposedTile const tile{b + column * rows + row, rows};
          for (Index i = 0; i < side; ++i) {
            Index const at = (row + i) * columns + column;
            for (Index j = 0; j < side; j += lanes) stream(out + at + j, load(a + at + j) + load(&tile.rows[i][j]));
          }
        }
      }
      finish_streaming();
    });
  });
}

void softmax_of_row(float const* x, float* out, Index count) {
  auto const larger = [](Batch const& a, Batch const& b) { return xsimd::max(a, b); };
  float const largest = xsimd::reduce_max(
      fold(0, count, std::numeric_limits<float>::lowest(), larger, [=](Index i) { return load(x + i); }));
  Batch total = 0;
  for (Index i = 0; i < count; i += lanes) {
    Batch const weight = xsimd::exp(load(x + i) - largest);
    weight.store_aligned(out + i);
    total += weight;
  }
  float const factor = 1 / xsimd::reduce_add(total);
  for (Index i = 0; i < count; i += lanes) (load(out + i) * factor).store_aligned(out + i);
}

Trial row_softmax(Inputs const& in) {
  Index const count = in[0].numel(), columns = in[0].size(1);
  return into_buffer(count, [=, x = in[0].data()](float* out) {
    split(count, columns, [=](Index begin, Index end) {
      for (Index row = begin; row < end; row += columns) softmax_of_row(x + row, out + row, columns);
    });
  });
}

// Not a product, but the floor under any: the same count of multiply-adds, from registers alone.
Trial matrix_product(Inputs const& in) {
  Trial trial = into_buffer(0, [a = in[0].data(), count = in[0].numel() * in[1].size(1)](float* /*out*/) {
    constexpr Index accumulators = 12;
    split(count, accumulators * lanes, [=](Index begin, Index end) {
      Batch const factor = 0.5F, offset = load(a);
      std::array<Batch, accumulators> partial;
      for (Index k = 0; k < accumulators; ++k) partial[k] = load(a + k * lanes);
      for (Index i = begin; i < end; i += accumulators * lanes) {
        for (Batch& value : partial) value = xsimd::fma(value, factor, offset);
      }
      do_not_optimize(std::accumulate(partial.begin(), partial.end(), Batch{0.0F}));
    });
  });
  trial.values = nullptr;
  return trial;
}

// With one centre in each lane, no sum has to cross lanes.
Trial pairwise_distance(Inputs const& in) {
  Index const points = in[0].size(0), centres = in[1].size(0), width = in[1].size(1);
  return into_buffer(points * centres, [=, p = in[0].data(), c = in[1].data()](float* out) {
    std::vector<float, xsimd::aligned_allocator<float>> transposed(width * centres);
    for (Index i = 0; i < width * centres; ++i) transposed[i] = c[i % centres * width + i / centres];
    constexpr Index points_at_once = 8;
    split(points, points_at_once, [=, by_feature = transposed.data()](Index begin, Index end) {
      for (Index point = begin; point < end; point += points_at_once) {
        for (Index centre = 0; centre < centres; centre += lanes) {
          std::array<Batch, points_at_once> total{};
          for (Index feature = 0; feature < width; ++feature) {
            Batch const of_centres = load(by_feature + feature * centres + centre);
            for (Index k = 0; k < points_at_once; ++k) {
              Batch const difference = p[(point + k) * width + feature] - of_centres;
              total[k] = xsimd::fma(difference, difference, total[k]);
            }
          }
          for (Index k = 0; k < points_at_once; ++k) total[k].store_aligned(out + (point + k) * centres + centre);
        }
      }
    });
  });
}

}  // namespace

Implementation hand_implementation() {
  return {"hand",
          {{"chain", chain},
           {"gelu_formula", gelu_formula},
           {"exp", exponential},
           {"normalize", normalize_image},
           {"squared_distance", squared_distance},
           {"column_sum", column_sum},
           {"add_transposed", add_transposed},
           {"softmax", row_softmax},
           {"matmul", matrix_product},
           {"pairwise_distance", pairwise_distance}}};
}

}  // namespace bench
