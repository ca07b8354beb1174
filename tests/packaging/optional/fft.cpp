#include <tenet/fft.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace tenet;
  Tensor<c64> const spectrum = fft::rfft(ones({4}));
  return spectrum(0) == 4.F ? 0 : 1;
}
