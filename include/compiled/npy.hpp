// The instances that the library has for tenet/npy.hpp.
#pragma once
#include "../backends/cpu/kernels.hpp"
#include "../dsl/io/npy.hpp"

#ifdef TENET_LINKS_DRIVERS
namespace tenet::detail::npy::inline TENET_TARGET {

TENET_INSTANCE Handle load<CPU>(std::filesystem::path const&, std::optional<ScalarType>);
TENET_INSTANCE void save<CPU>(std::filesystem::path const&, Handle const&);

}  // namespace tenet::detail::npy::inline TENET_TARGET
#endif
