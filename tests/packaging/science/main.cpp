#include <tenet/fft.hpp>
#include <tenet/linalg.hpp>

// The determinant of the transform of length 2 is -2.
int main() try {
  using namespace tenet;
  return std::abs(linalg::det(fft::fft(eye(2))).item() + 2.F) < 1e-6 ? 0 : 1;
} catch (tenet::Error const&) {
  return 2;
}
