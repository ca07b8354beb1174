#include <tenet/csv.hpp>
#include <tenet/npz.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  tenet::save_csv("stored.csv", {{"ones", tenet::ones({3})}});
  tenet::save_npz("stored.npz", tenet::load_csv("stored.csv"));
  return tenet::sum(tenet::load_npz("stored.npz").at("ones").as<tenet::f64>()).item() == 3 ? 0 : 1;
}
