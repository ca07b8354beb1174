#include <tenet/npz.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  tenet::save_npz("stored.npz", {{"ones", tenet::ones({3})}});
  return tenet::sum(tenet::load_npz("stored.npz").at("ones").as<tenet::f32>()).item() == 3 ? 0 : 1;
}
