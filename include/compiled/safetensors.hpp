// The instances that the library has for tenet/safetensors.hpp, if it was built with TENET_IO.
#pragma once
#include "../backends/cpu/kernels.hpp"
#include "../dsl/io/safetensors.hpp"

#if defined(TENET_LINKS_DRIVERS) && defined(TENET_COMPILED_IO)
namespace tenet::tenet_functions::inline TENET_TARGET {

TENET_INSTANCE TensorDict load_safetensors<CPU>(std::filesystem::path const&, LoadSafetensorsOptions);
TENET_INSTANCE void save_safetensors<CPU>(std::filesystem::path const&, TensorDict const&,
                                          std::map<std::string, std::string> const&);

}  // namespace tenet::tenet_functions::inline TENET_TARGET
#endif
