// How the kernels of products learn that their f32 factors are to be rounded to bf16.
#pragma once
#include "../storage/handle.hpp"
#include "../support/scoped.hpp"

namespace tenet::detail {

/// Gives a factor in the dtype that its backend multiplies fastest. As a pointer, it costs only the programs that ask.
using Narrowing = Handle (*)(Handle const& factor);

namespace process {
/// `AutocastGuard` sets the first. The second has its value within an op on Variables that `autocasts`, and its
/// backward.
TENET_PROCESS_WIDE inline thread_local Narrowing autocast = nullptr, narrowing = nullptr;
}  // namespace process

inline Handle as_factor(Handle const& x) {
  return process::narrowing != nullptr && x->dtype == f32 ? process::narrowing(x) : x;
}

}  // namespace tenet::detail
