// Whether a function's code comes from its header or from the library of `tenet::compiled`.
#pragma once
#include "config.hpp"

// The target defines TENET_COMPILED, and TENET_COMPILED_FOR_avx2 and its like for each instruction set that the library
// has. A file that is built for another compiles its own drivers.

#define TENET_PASTE_TOKENS(first, second) first##second
#define TENET_PASTE(first, second) TENET_PASTE_TOKENS(first, second)
#if TENET_PASTE(TENET_COMPILED_FOR_, TENET_TARGET)
#define TENET_LINKS_DRIVERS
#endif

// `gnu_inline` lets a body stand in its header without being compiled into the files that include it.
#ifdef __clang__
#define TENET_FROM_LIBRARY \
  _Pragma("clang diagnostic ignored \"-Wgnu-inline-cpp-without-extern\"") __attribute__((gnu_inline, noinline)) inline
#else
// g++ refuses `noinline` beside it, but inlines nothing that is unoptimised.
#define TENET_FROM_LIBRARY __attribute__((gnu_inline, optimize("O0"))) inline
#endif

// A function that is no template, and that the library has once for each instruction set.
#if defined(TENET_LINKS_DRIVERS) && defined(TENET_BUILDS_DRIVERS)
#define TENET_DRIVER __attribute__((used, noinline)) inline
#elif defined(TENET_LINKS_DRIVERS)
#define TENET_DRIVER TENET_FROM_LIBRARY
#else
#define TENET_DRIVER TENET_NOINLINE inline
#endif

// The same for one that stands outside TENET_TARGET, and that the library therefore has once.
#if defined(TENET_BUILDS_ROUTINES)
#define TENET_ROUTINE __attribute__((used, noinline)) inline
#elif defined(TENET_COMPILED) && !defined(__CUDACC__)
#define TENET_ROUTINE TENET_FROM_LIBRARY
#else
#define TENET_ROUTINE TENET_NOINLINE inline
#endif

// An instance of a template that the library has. The folder `compiled` lists them.
#ifdef TENET_BUILDS_DRIVERS
#define TENET_INSTANCE template
#else
#define TENET_INSTANCE extern template
#endif
