#include "ops/every_op/operands.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

namespace bench::operands {
namespace {

Input made(Recipe const& recipe, Shape const& shape, unsigned seed) {
  Input input{{shape}, seed};
  std::span const values{input.data(), static_cast<std::size_t>(input.numel())};
  std::int64_t const side = shape.back();
  float const high = recipe.form == Form::below_side ? static_cast<float>(side - 1) : recipe.high;
  for (float& value : values) value = recipe.low + (value + 2) / 4 * (high - recipe.low);
  if (recipe.form == Form::ascending) std::ranges::sort(values);
  for (std::int64_t row = 0; recipe.form == Form::definite && row < side; ++row) {
    for (std::int64_t column = 0; column < row; ++column)
      values[row * side + column] = values[column * side + row] /= static_cast<float>(side);
    values[row * side + row] = 1.5F + static_cast<float>(row) / static_cast<float>(side);
  }
  return input;
}

}  // namespace

Input const& stored(Recipe const& recipe, std::size_t size, bool turned) {
  static std::map<std::tuple<Recipe const*, std::size_t, Shape>, Input> inputs;
  Shape shape = recipe.shapes.at(size);
  if (turned) std::rotate(shape.begin() + turned_dim(shape), shape.begin() + turned_dim(shape) + 1, shape.end());
  std::tuple const key{&recipe, size, shape};
  if (!inputs.contains(key)) inputs.emplace(key, made(recipe, shape, static_cast<unsigned>(inputs.size())));
  return inputs.at(key);
}

}  // namespace bench::operands
