// Assembles Poisson's equation on a mesh of triangles, and finds a plate's conductivity from its temperatures under a
// few heaters. Each gradient takes one more solve with the same factors: ./run poisson
#include <iostream>
#include <tenet/autograd.hpp>
#include <tenet/eigen.hpp>
#include <tenet/linalg.hpp>

using namespace tenet;
using namespace tenet::indexing;

namespace {

constexpr std::int64_t side = 33;

struct Mesh {
  Tensor<f64> points;   // [nodes, 2]
  IndexTensor corners;  // [triangles, 3]
  IndexTensor inner;    // the nodes that are not held at zero
};

Mesh unit_square() {
  IndexTensor const node = arange(side * side), grid = node.reshape({side, side}), first = grid[":-1, :-1"_s].flatten();
  return {stack(std::tuple{node % side, floor_divide(node, side)}, 1).to<f64>() / (side - 1),
          cat(std::tuple{first(_, newaxis) + tensor<i64>({0, 1, side}),
                         first(_, newaxis) + tensor<i64>({1, side + 1, side})}),
          grid["1:-1, 1:-1"_s].flatten()};
}

/// Each triangle adds a 3 x 3 block, made of the dot products of its edges.
auto stiffness(Mesh const& mesh, auto const& conductivity) {
  Tensor<f64> const at = mesh.points[mesh.corners], edges = roll(at, 1, 1) - roll(at, -1, 1),
                    area = abs(edges(_, 0, 0) * edges(_, 1, 1) - edges(_, 0, 1) * edges(_, 1, 0)) / 2;
  auto const blocks =
      matmul(edges, edges.mT()) * (mean(conductivity[mesh.corners], 1) / (4 * area))(_, newaxis, newaxis);
  IndexTensor const rows = mesh.corners(_, _, newaxis).expand({-1, 3, 3});
  auto const whole = sparse_coo_tensor(stack({rows.flatten(), rows.mT().flatten()}), blocks.flatten());
  return whole.coalesce()[mesh.inner](_, mesh.inner);
}

Tensor<f64> bump(Tensor<f64> const& points, Tensor<f64> const& centre, double width) {
  return exp(-sum(square((points - centre) / width), -1));
}

void draw(Tensor<f64> const& truth, Tensor<f64> const& found) {
  std::string_view const shades = " .:-=+*#%@";
  IndexTensor const both =
      clamp(round((cat({truth.reshape({side, side}), found.reshape({side, side})}, 1) - 0.3) * 4), 0, 9).to<i64>();
  for (std::int64_t y = side - 1; y >= 0; y -= 2) {
    for (std::int64_t x = 0; x < 2 * side; ++x)
      std::cout << (x == side ? "   " : "") << shades[both.item<std::size_t>(y, x)];
    std::cout << '\n';
  }
  std::cout << "the true conductivity, and the one found\n";
}

}  // namespace

int main() try {
  Mesh const mesh = unit_square();
  Tensor<f64> const truth = 1 + 1.5 * bump(mesh.points, tensor<f64>({0.3, 0.65}), 0.16) -
                            0.7 * bump(mesh.points, tensor<f64>({0.7, 0.3}), 0.18),
                    places = tensor<f64>({{0.2, 0.2}, {0.2, 0.8}, {0.8, 0.2}, {0.8, 0.8}}),
                    heat = bump(mesh.points[mesh.inner](_, newaxis), places, 0.15),
                    measured = linalg::solve(stiffness(mesh, truth), heat);

  Parameter logarithm{zeros_like(truth)};
  AdamW optimizer{{logarithm}, {.lr = 0.03, .weight_decay = 0}};
  for (int round = 0; round < 200; ++round) {
    auto const misfit = linalg::solve(stiffness(mesh, exp(logarithm)), heat) - measured;
    auto const grid = logarithm.reshape({side, side});
    auto const roughness = mean(square(diff(grid, 1, 0))) + mean(square(diff(grid, 1, 1)));
    optimizer.zero_grad();
    (mean(square(misfit)) + 0.1 * roughness).backward();
    optimizer.step();
  }
  Tensor<f64> const found = exp(logarithm.detach());
  draw(truth, found);
  std::cout << "mean error: " << std::fixed << mean(abs(found - truth)).item() << '\n';
} catch (std::exception const& error) {
  std::cerr << "poisson: " << error.what() << '\n';
  return 1;
}
