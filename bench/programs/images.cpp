// Images of bytes.
#include "harness.hpp"

namespace programs {
namespace {

Image sobel(Image image, float threshold) {
  F x = image.to<f32>();
  F across =
      x(":-2, 2:"_s) + 2 * x("1:-1, 2:"_s) + x("2:, 2:"_s) - x(":-2, :-2"_s) - 2 * x("1:-1, :-2"_s) - x("2:, :-2"_s);
  F down =
      x("2:, :-2"_s) + 2 * x("2:, 1:-1"_s) + x("2:, 2:"_s) - x(":-2, :-2"_s) - 2 * x(":-2, 1:-1"_s) - x(":-2, 2:"_s);
  return (sqrt(square(across) + square(down)) > threshold).to<u8>();
}

T box_blur(Image image, Int k) {
  T table = zeros<f64>({image.size(0) + 1, image.size(1) + 1});
  table("1:, 1:"_s) = image.to<f64>().cumsum(0).cumsum(1);
  Slice const near{0, -k}, far{k};
  return (table(far, far) - table(near, far) - table(far, near) + table(near, near)) / (k * k);
}

Image equalise(Image image) {
  I levels = image.flatten().to<i64>();
  I below = bincount(levels, {.minlength = 256}).cumsum(0);
  Image lookup = floor_divide(below * 255, levels.numel()).to<u8>();
  return lookup[levels].reshape(image.sizes());
}

Image life(int steps, Image cells) {
  for (int t = 0; t < steps; ++t) {
    Image band = cells + roll(cells, 1, 0) + roll(cells, -1, 0);
    Image around = band + roll(band, 1, 1) + roll(band, -1, 1) - cells;
    cells.copy_((around == 3) | ((cells == 1) & (around == 2)));
  }
  return cells;
}

}  // namespace

void race_images() {
  RACE(sobel, noise_image({720, 1280}, 1, 256), 400.5F);
  RACE(box_blur, noise_image({720, 1280}, 1, 256), 9);
  RACE(equalise, noise_image({720, 1280}, 1, 200));
  RACE(life, 50, noise_image({256, 256}, 1, 2));
}

}  // namespace programs
