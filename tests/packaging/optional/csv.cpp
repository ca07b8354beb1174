#include <tenet/csv.hpp>

int main() {  // NOLINT(bugprone-exception-escape)
  tenet::save_csv("stored.csv", tenet::ones({3}));
  return tenet::load_csv<tenet::f32>("stored.csv").numel() == 3 ? 0 : 1;
}
