// The part of `tenet::compiled` that is built once for each instruction set. The headers say what it holds.
#define TENET_BUILDS_DRIVERS
#include <tenet/autograd.hpp>
#include <tenet/npy.hpp>
#ifdef TENET_COMPILED_IO
#include <tenet/safetensors.hpp>
#endif
