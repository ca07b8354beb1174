// Floats times quantized weights. The floats are first quantized too, to 8 bits in blocks of their own, so that the sum
// within a block is one of integers. Threads take whole columns, and so do not change a result.
#pragma once
#include "block_codec.hpp"
#include "streamed.hpp"
#ifndef __CUDACC__
#include "byte_dots.hpp"
#endif

namespace tenet::detail::inline TENET_TARGET {

#ifdef __CUDACC__

/// On plain lanes there is nothing to gain from integers.
template <Quantization Q> struct BlockMultiplier {
  static void run(BlockProduct const& of) {
    int64_t const depth = of.blocks * block_values;
    parallel_ranges(of.columns, of.columns * of.rows * depth * 4, [&](int64_t first, int64_t last) {
      Scratch<float> const weights{depth};
      for (int64_t column = first; column < last; ++column) {
        BlockCodec<Q>::decode(weights.data(), of.weight + column * of.blocks * block_bytes<Q>, of.blocks);
        for (int64_t row = 0; row < of.rows; ++row)
          of.out[row * of.columns + column] = static_cast<float>(std::inner_product(
              weights.data(), weights.data() + depth, of.x + row * depth, of.bias == nullptr ? 0.0 : of.bias[column]));
      }
    });
  }
};

#else

namespace cpu {

/// As many blocks of a row of x as a register has parts of 16 bytes. Each has four lanes of each member.
struct alignas(lane::register_bytes) BlockGroup {
  static constexpr int blocks = lane::register_bytes / 16;
  std::int8_t halves[2][lane::register_bytes];
  std::int32_t mends[4 * blocks];  // in its first lane
  float scales[4 * blocks];
};

template <Quantization Q, bool Vnni> class BlockKernels {
 public:
  explicit BlockKernels(BlockProduct const& of)
      : of_{of}, groups_{ceil_div(of.blocks, group)}, pitch_{of.blocks * block_bytes<Q>}, x_{of.rows * groups_} {}

  void run() const {
    parallel_ranges(of_.rows, of_.rows * of_.blocks * 512, [this](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) quantize_row(row);
    });
    int64_t const work = of_.columns * of_.blocks * (48 + 16 * of_.rows);
    parallel_ranges(ceil_div(of_.columns, panel_columns), work, [this](int64_t first, int64_t last) {
      int64_t const start = first * panel_columns, end = smaller(last * panel_columns, of_.columns);
      if (of_.rows > tile_rows || of_.blocks < group) by_panels(start, end);
      else if (of_.rows == 1) by_dots<1, 4>(start, end);
      else by_dots<tile_rows, 2>(start, end);
    });
  }

 private:
  using V = Full<f32>;
  using Dots = ByteDots<Q, Vnni>;
  static constexpr int group = BlockGroup::blocks, tile_rows = 4, panel_vectors = lane::register_bytes == 64 ? 3 : 2;
  static constexpr int64_t lanes = V::lanes, panel_columns = panel_vectors * lanes;

  /// The last group ends with the row, and has zeros for the blocks that it shares with the one before.
  [[nodiscard]] int64_t slot_of(int64_t block) const {
    return block < (groups_ - 1) * group ? block : block + groups_ * group - of_.blocks;
  }

  void quantize_row(int64_t row) const {
    BlockGroup* const groups = x_.data() + row * groups_;
    groups[groups_ - 1] = {};
    for (int64_t block = 0; block < of_.blocks; ++block) {
      BlockValues const values{of_.x + (row * of_.blocks + block) * block_values};
      BlockGroup& to = groups[slot_of(block) / group];
      int64_t const place = slot_of(block) % group;
      // An infinity, too, makes the results NaN.
      float const largest = values.largest(), scale = largest / 127 + (largest - largest);
      std::int32_t const sum =
          values.store_codes(to.halves[0] + 16 * place, to.halves[1] + 16 * place, scale, BlockValues::HalvesAway{});
      (lane::Vec<std::int32_t, 4>{lane::Raw<std::int32_t, 4>{sum}} * -Dots::lift).store(to.mends + 4 * place);
      lane::Vec<float, 4>{scale}.store(to.scales + 4 * place);
    }
  }

  template <class R> TENET_INLINE static R read(void const* from) {
    R value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  /// 16 bytes of the codes of a block, and of others that lie `apart` from it.
  TENET_INLINE static ByteVector codes_at(std::uint8_t const* block, int part, int64_t apart) {
    return bit_cast<ByteVector>(lane::load_blocks<lane::register_bytes>(block + scale_bytes + 16L * part, apart));
  }

  /// The first or the second 16 weights of blocks, from the codes that hold them, as `Dots` takes them.
  TENET_INLINE static ByteVector lifted(ByteVector codes, int half) {
    if constexpr (Q == q8_0) return Dots::lift == 0 ? codes : codes ^ std::int8_t{-128};
    else return (half == 0 ? codes : bit_cast<ByteVector>(bit_cast<ShortVector>(codes) >> 4)) & 15;
  }

  /// The scales of blocks that lie `apart`, each in `Repeats` lanes.
  template <int Repeats, int... At>
  TENET_INLINE static V scales_at(std::uint8_t const* block, int64_t apart, std::integer_sequence<int, At...> /*all*/) {
    lane::Raw<std::uint16_t, V::lanes> const bits{
        (At < lanes / Repeats ? read<std::uint16_t>(block + At * apart) : std::uint16_t{0})...};
    auto const wide = V::load(bit_cast<std::array<Half, V::lanes>>(bits).data()).raw;
    return __builtin_shufflevector(wide, wide, (At / Repeats)...);
  }

  template <int Rows, int Columns> TENET_NOINLINE void by_dots(int64_t first, int64_t last) const {
    int64_t const ahead = Columns * pitch_ * ceil_div(bytes_ahead, Columns * pitch_), rows = of_.rows;
    for (int64_t column = first; column < last; column += Columns) {
      V sums[std::size_t{Rows}][std::size_t{Columns}]{};
      for (int64_t g = 0; g < groups_; ++g) {
        int64_t const at = smaller(g * group, of_.blocks - group) * block_bytes<Q>;
        TENET_UNROLL
        for (int j = 0; j < Columns; ++j) {
          std::uint8_t const* const block = of_.weight + smaller(column + j, last - 1) * pitch_ + at;
          TENET_UNROLL
          for (int64_t line = 0; line < int64_t{group} * block_bytes<Q>; line += cache_line)
            fetch_ahead(block, ahead + line);
          ByteVector const low = lifted(codes_at(block, 0, block_bytes<Q>), 0),
                           high = lifted(codes_at(block, Q == q8_0 ? 1 : 0, block_bytes<Q>), 1);
          V const scales = scales_at<4>(block, block_bytes<Q>, lane::Each<V::lanes>{});
          TENET_UNROLL
          for (int i = 0; i < Rows; ++i) {
            BlockGroup const& x = x_.data()[smaller(i, rows - 1) * groups_ + g];
            Dots dots{read<IntVector>(x.mends)};
            dots.add(low, read<ByteVector>(x.halves[0]));
            dots.add(high, read<ByteVector>(x.halves[1]));
            sums[i][j] = multiply_add(dots.total(read<IntVector>(x.mends)), scales * V::load(x.scales), sums[i][j]);
          }
        }
      }
      TENET_UNROLL
      for (int i = 0; i < Rows; ++i)
        if (i < rows) store(i, column, totals_of(sums[i]).data(), smaller(Columns, last - column));
    }
  }

  TENET_INLINE void store(int64_t row, int64_t column, float const* sums, int64_t count) const {
    float* const to = of_.out + row * of_.columns + column;
    for (int64_t j = 0; j < count; ++j) to[j] = of_.bias == nullptr ? sums[j] : sums[j] + of_.bias[column + j];
  }

  /// One block of each of a panel's columns, with a column in each lane.
  struct PanelBlock {
    ByteVector quads[8][std::size_t{panel_vectors}];
    V scales[std::size_t{panel_vectors}];
  };

  TENET_NOINLINE void by_panels(int64_t first, int64_t last) const {
    Scratch<PanelBlock> const panel{of_.blocks};
    Scratch<std::uint8_t> const padded{last % panel_columns == 0 ? 0 : panel_columns * pitch_};
    int64_t const share =
        round_up(ceil_div(panel_columns * pitch_, ceil_div(of_.rows, tile_rows) * of_.blocks), cache_line);
    for (int64_t column = first; column < last; column += panel_columns) {
      std::uint8_t const* weights = of_.weight + column * pitch_;
      int64_t const width = smaller(panel_columns, last - column);
      if (width < panel_columns) {
        std::memset(padded.data(), 0, to_size(panel_columns * pitch_));
        weights = static_cast<std::uint8_t const*>(std::memcpy(padded.data(), weights, to_size(width * pitch_)));
      }
      for (int64_t block = 0; block < of_.blocks; ++block) turn(panel.data()[block], weights + block * block_bytes<Q>);
      Upcoming next{weights, panel_columns * pitch_, 2 * panel_columns * pitch_, share};
      for (int64_t row = 0; row < of_.rows; row += tile_rows) tile(panel.data(), row, column, width, next);
    }
  }

  TENET_INLINE void turn(PanelBlock& to, std::uint8_t const* block) const {
    TENET_UNROLL
    for (int j = 0; j < panel_vectors; ++j, block += lanes * pitch_) {
      to.scales[j] = scales_at<1>(block, pitch_, lane::Each<V::lanes>{});
      TENET_UNROLL
      for (int half = 0; half < 2; ++half) {
        IntVector quads[4];
        TENET_UNROLL
        for (int i = 0; i < 4; ++i)
          quads[i] = bit_cast<IntVector>(codes_at(block + i * pitch_, Q == q8_0 ? half : 0, 4 * pitch_));
        lane::transpose_blocks(quads);
        TENET_UNROLL
        for (int i = 0; i < 4; ++i) to.quads[4 * half + i][j] = lifted(bit_cast<ByteVector>(quads[i]), half);
      }
    }
  }

  /// Rows beyond the last repeat it, and are not stored.
  TENET_NOINLINE void tile(PanelBlock const* panel, int64_t row, int64_t column, int64_t width, Upcoming& next) const {
    V sums[tile_rows][std::size_t{panel_vectors}]{};
    BlockGroup const* left[tile_rows];
    TENET_UNROLL
    for (int i = 0; i < tile_rows; ++i) left[i] = x_.data() + smaller(row + i, of_.rows - 1) * groups_;
    for (int64_t block = 0; block < of_.blocks; ++block, ++panel) {
      next.fetch_some();
      std::size_t const g = to_size(slot_of(block)) / group, place = to_size(slot_of(block)) % group;
      auto const mend = [&](int i) TENET_INLINE_LAMBDA { return left[i][g].mends[4 * place] + IntVector{}; };
      Dots dots[tile_rows][std::size_t{panel_vectors}];
      TENET_UNROLL
      for (int i = 0; i < tile_rows; ++i) {
        TENET_UNROLL
        for (Dots& each : dots[i]) each = Dots{mend(i)};
      }
      TENET_UNROLL
      for (std::size_t k = 0; k < 8; ++k) {
        TENET_UNROLL
        for (int i = 0; i < tile_rows; ++i) {
          auto const quad = read<std::int32_t>(left[i][g].halves[k / 4] + 16 * place + k % 4 * 4) + IntVector{};
          TENET_UNROLL
          for (int j = 0; j < panel_vectors; ++j) dots[i][j].add(panel->quads[k][j], bit_cast<ByteVector>(quad));
        }
      }
      TENET_UNROLL
      for (int i = 0; i < tile_rows; ++i) {
        V const scale = left[i][g].scales[4 * place];
        TENET_UNROLL
        for (int j = 0; j < panel_vectors; ++j)
          sums[i][j] = multiply_add(dots[i][j].total(mend(i)), panel->scales[j] * scale, sums[i][j]);
      }
    }
    TENET_UNROLL
    for (int i = 0; i < tile_rows; ++i) {
      if (row + i >= of_.rows) break;
      float held[std::size_t{panel_columns}];
      bool const is_direct = width == panel_columns;
      TENET_UNROLL
      for (int j = 0; j < panel_vectors; ++j) {
        if (is_direct && of_.bias != nullptr) sums[i][j] = sums[i][j] + V::load(of_.bias + column + j * lanes);
        sums[i][j].store((is_direct ? of_.out + (row + i) * of_.columns + column : held) + j * lanes);
      }
      if (!is_direct) store(row + i, column, held, width);
    }
  }

  BlockProduct of_;
  int64_t groups_, pitch_;  // in a row of x, and the bytes in one of the weight
  Scratch<BlockGroup> x_;
};

}  // namespace cpu

template <Quantization Q> struct BlockMultiplier {
  static void run(BlockProduct const& of) {
    if (cpu::has_vnni()) cpu::BlockKernels<Q, cpu::may_have_vnni>{of}.run();
    else cpu::BlockKernels<Q, false>{of}.run();
  }
};

#endif

}  // namespace tenet::detail::inline TENET_TARGET
