// Fourier transforms and windows. It needs pocketfft's header, which the target tenet::fft brings.
#pragma once
#include "tenet.hpp"
// clang-format off
#include "../dsl/support/hide_macros.inc"
#include "../backends/cpu/libraries/pocketfft.hpp"
#ifdef __CUDACC__
#include "../backends/cuda/fourier.hpp"
#endif
#include "../dsl/fft/short_time.hpp"
#include "../dsl/fft/windows.hpp"
#include "../dsl/support/restore_macros.inc"
// clang-format on
