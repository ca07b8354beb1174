#include "library.hpp"

extern "C" [[gnu::visibility("default")]] Library const library{
    [] { return tenet::rand({4}); }, [](tenet::Tensor<tenet::f32> x) { x += 1; }, &tenet::is_grad_enabled,
    &tenet::default_dtype, &tenet::cached_memory};
