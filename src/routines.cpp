// The part of `tenet::compiled` that is built once, for any processor: every TENET_ROUTINE.
#define TENET_BUILDS_ROUTINES
#include <tenet/autograd.hpp>
#include <tenet/npy.hpp>
#ifdef TENET_COMPILED_IO
#include <dsl/io/safetensors_json.hpp>
#endif
