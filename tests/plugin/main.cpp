// A program and a plugin share one generator, one cache and one set of switches.
#include <dlfcn.h>

#include <catch2/catch_test_macros.hpp>

#include "library.hpp"

using namespace tenet;

TEST_CASE("process-wide state is one per process") {
  void* const loaded = dlopen(PLUGIN, RTLD_NOW | RTLD_LOCAL);
  REQUIRE(loaded != nullptr);
  Library const& library = *static_cast<Library const*>(dlsym(loaded, "library"));

  manual_seed(5);
  Generator same{5};
  CHECK(rand({4}).to_vector() == rand({4}, same).to_vector());
  CHECK(library.draw().to_vector() == rand({4}, same).to_vector());

  Tensor<f32> const x = ones({2});
  auto const pending = x * 2;
  library.add_one(x);
  CHECK(pending.to_vector() == std::vector<float>{2, 2});
  CHECK(snapshot_memory() == 8);
  CHECK_THROWS_AS(library.add_one(x.expand({2, 2})), ValueError);

  NoGradGuard const unrecorded;
  CHECK(!library.is_grad_enabled());
  set_default_dtype(f16);
  CHECK(library.default_dtype() == f16);
  DefaultDtypeGuard const precise{f64};
  CHECK(library.default_dtype() == f64);
  (void)empty({1 << 20});
  CHECK(library.cached_memory() == 4 << 20);
}
