// What a shared library that hides its symbols offers to the program that loads it.
#pragma once
#include <tenet/autograd.hpp>

struct Library {
  tenet::Tensor<tenet::f32> (*draw)();
  void (*add_one)(tenet::Tensor<tenet::f32> x);
  bool (*is_grad_enabled)();
  tenet::ScalarType (*default_dtype)();
  std::int64_t (*cached_memory)();
};
