// The part of `tenet::compiled` that is built once, for any processor: every TENET_ROUTINE.
#define TENET_BUILDS_ROUTINES
#include <tenet/autograd.hpp>
#include <tenet/npy.hpp>
#ifdef TENET_COMPILED_IO
#include <dsl/io/safetensors_json.hpp>

namespace tenet::detail::safetensors {
template Header read_header(Input&);
template ShardIndex read_index(Input&);
template Metadata read_index_metadata(Input&);
template std::string format_header(Header const&, FileContext const&);
}  // namespace tenet::detail::safetensors
#endif
