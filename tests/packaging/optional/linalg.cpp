#include <tenet/linalg.hpp>

// This is too large for the solvers that do without LAPACK.
int main() {  // NOLINT(bugprone-exception-escape)
  using namespace tenet;
  return linalg::cholesky(eye(40) * 4)(39, 39) == 2 ? 0 : 1;
}
