#include <tenet/eigen.hpp>

int main() {
  Eigen::Vector2d vector{3, 4};
  return tenet::as_tensor(vector).item(1) == 4 ? 0 : 1;
}
