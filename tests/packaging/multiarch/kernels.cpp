#include <cstdio>
#include <tenet/tenet.hpp>

void report() {
  float const total = tenet::sum(exp(tenet::zeros({LENGTH})) * 2).item();
  std::printf("%s %g\n", std::string{tenet::instruction_set()}.c_str(), total);
}
