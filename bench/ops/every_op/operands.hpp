// The operands that the rows name, each at a small, a cached and a large size.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "harness/inputs.hpp"

namespace bench::operands {

using Shape = std::vector<std::int64_t>;
using Shapes = std::array<Shape, 3>;

// Only a `value` gets a gradient.
enum class Kind : std::uint8_t { value, constant, complex, integer, index, mask };
enum class Form : std::uint8_t { uniform, below_side, ascending, definite };

struct Recipe {
  Shapes shapes;
  float low = -2, high = 2;
  Form form = Form::uniform;
};

template <Kind K> struct Operand : Recipe {};
using Value = Operand<Kind::value>;

// An operand that is not contiguous has its last dim here: a matrix is transposed, and images are channels-last.
inline std::int64_t turned_dim(Shape const& shape) { return shape.size() == 4 ? 1 : std::ssize(shape) - 2; }

// The values as they are stored, which both libraries share.
Input const& stored(Recipe const& recipe, std::size_t size, bool turned);

inline Shapes const squares{{{8, 8}, {250, 250}, {2800, 2800}}}, line{{{8}, {250}, {2800}}};
inline Shapes const long_line{{{64}, {62'500}, {7'840'000}}}, matrix{{{4, 4}, {100, 100}, {800, 800}}};
inline Shapes const images{{{2, 4, 4, 4}, {4, 16, 30, 30}, {16, 32, 100, 100}}}, channels{{{4}, {16}, {32}}};

inline Value const x{{squares}}, y{{squares}}, v{{line}}, w{{line}}, flat{{long_line}};
inline Value const positive{{squares, 0.5F, 2}}, unit{{squares, 0.05F, 0.95F}}, above_one{{squares, 1.1F, 3}};
inline Value const near_one{{squares, 0.999F, 1.001F}};
inline Value const a{{matrix}}, b{{matrix}}, definite{{matrix, -1, 1, Form::definite}};
inline Value const triples{{{{{8, 3}, {20'000, 3}, {2'000'000, 3}}}}}, tiny{{{{{2, 2}, {2, 2}, {2, 2}}}}};
inline Value const image{{images}}, gain{{channels}}, shift{{channels}};
inline Value const filters{{{{{4, 4, 3, 3}, {16, 16, 3, 3}, {32, 32, 3, 3}}}}};
inline Value const signal{{{{{2, 4, 8}, {4, 16, 900}, {16, 32, 10'000}}}}},
    taps{{{{{4, 4, 3}, {16, 16, 3}, {32, 32, 3}}}}};
inline Value const volume{{{{{1, 4, 4, 4, 4}, {2, 16, 12, 12, 12}, {2, 32, 32, 32, 32}}}}};
inline Value const cubes{{{{{4, 4, 3, 3, 3}, {16, 16, 3, 3, 3}, {32, 32, 3, 3, 3}}}}};
inline Value const heads{{{{{2, 4, 8}, {4, 100, 32}, {12, 800, 64}}}}};
inline Value const threes{{{{{4, 3, 3}, {4000, 3, 3}, {400'000, 3, 3}}}}}, three{{{{{3, 3}, {3, 3}, {3, 3}}}}};
inline Value const sixes{{{{{4, 6, 6}, {1000, 6, 6}, {100'000, 6, 6}}}}};
inline Value const of_4{{{{{16, 4}, {10'000, 4}, {1'000'000, 4}}}}},
    of_13{{{{{16, 13}, {10'000, 13}, {1'000'000, 13}}}}};
inline Value const wide_taps{{{{{4, 1, 5, 5}, {16, 1, 5, 5}, {32, 1, 7, 7}}}}};
inline Operand<Kind::index> const many_rows{{{{{16}, {10'000}, {1'000'000}}}, 0, 1, Form::below_side}};
inline Operand<Kind::complex> const complex_matrix{{matrix}};
inline Operand<Kind::constant> const target{{squares, 0.05F, 0.95F}}, written{{squares}}, spread{{channels, 0.5F, 2}};
inline Operand<Kind::constant> const ascending{{line, -2, 2, Form::ascending}};
inline Operand<Kind::complex> const z{{squares}};
inline Operand<Kind::integer> const i{{squares, 0, 1000}}, j{{squares, 1, 8}};
inline Operand<Kind::index> const places{{squares, 0, 1, Form::below_side}}, rows{{line, 0, 1, Form::below_side}};
inline Operand<Kind::mask> const mask{{squares, 0, 2}}, other_mask{{squares, 0, 2}};
inline Operand<Kind::mask> const none{{squares, 0, 0.5F}}, visible{{matrix, 0, 10}};

}  // namespace bench::operands
