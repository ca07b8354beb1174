// Attributes, and the name that keeps apart code built for different processors.
#pragma once

#if defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ < 13
#error "tenet: nvcc before version 13 mistranslates these headers; install CUDA 13 or newer"
#endif

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || defined(__ASSOCIATIVE_MATH__)
#error \
    "tenet: -ffast-math (or -Ofast, -ffinite-math-only, -fassociative-math) breaks NaN handling and rounding; drop it"
#endif

// Whatever reaches a kernel lives in the inline namespace TENET_TARGET, or is TENET_TAGGED if it is a member of a data
// type. The linker then never swaps in a body that was built for another instruction set or other backends.
#if defined(__CUDACC__)
#define TENET_TARGET cuda_plain
#elif defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__) && defined(__FMA__) && defined(__F16C__)
#define TENET_TARGET avx512
#define TENET_REGISTER_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define TENET_TARGET avx2
#define TENET_REGISTER_BYTES 32
#elif defined(__AVX2__) && defined(__FMA__)
#define TENET_TARGET avx2_fma
#define TENET_REGISTER_BYTES 32
#elif defined(__AVX2__)
#define TENET_TARGET avx2_plain
#define TENET_REGISTER_BYTES 32
#elif defined(__AVX__) && defined(__FMA__)
#define TENET_TARGET avx_fma
#elif defined(__AVX__)
#define TENET_TARGET avx
#elif defined(__SSE4_1__)
#define TENET_TARGET sse4
#elif defined(__SSE2__)
#define TENET_TARGET sse2
#elif defined(__aarch64__)
#define TENET_TARGET neon
#else
#error "tenet: this processor is not supported; build for x86-64 or AArch64"
#endif
#ifndef TENET_REGISTER_BYTES
#define TENET_REGISTER_BYTES 16
#endif

#ifdef TENET_STRICT_PROMOTION
#define TENET_REFUSES_MIXED_PRECISION true
#else
#define TENET_REFUSES_MIXED_PRECISION false
#endif

#if defined(__SANITIZE_ADDRESS__)
#define TENET_CHECKS_ADDRESSES true
#elif defined(__has_feature)
#define TENET_CHECKS_ADDRESSES __has_feature(address_sanitizer)
#else
#define TENET_CHECKS_ADDRESSES false
#endif

#define TENET_QUOTE_TOKEN(token) #token
#define TENET_QUOTE(token) TENET_QUOTE_TOKEN(token)
#define TENET_TAGGED __attribute__((abi_tag(TENET_QUOTE(TENET_TARGET))))

#ifdef __CUDACC__
#pragma nv_diag_suppress 2648  // nvcc takes the tag of an instantiated member for a second one
#define TENET_HD __host__ __device__
// Before a template for both sides whose argument, such as a user's function, runs on one side only.
#define TENET_ON_CALLERS_SIDE _Pragma("nv_exec_check_disable")
#else
#define TENET_HD
#define TENET_ON_CALLERS_SIDE
#endif

#ifdef __OPTIMIZE__
#define TENET_INLINE_LAMBDA __attribute__((always_inline))
#else
#define TENET_INLINE_LAMBDA
#endif
#define TENET_INLINE TENET_INLINE_LAMBDA inline
#define TENET_NOINLINE __attribute__((noinline))

// What a program and its shared libraries must have once between them, even under -fvisibility=hidden. State so marked
// stands in `detail::process`, which is the name by which the CMake target exports it to plugins.
#define TENET_PROCESS_WIDE __attribute__((visibility("default")))

// A function on lanes: it runs on the host, on a device and where it can at compile time, and is inlined into its loop.
#define TENET_LANE TENET_HD TENET_INLINE constexpr

// For code that a device may run too: a statement that throws, and a call whose arguments would need local memory
// there.
#ifdef __CUDA_ARCH__
#define TENET_OR_TRAP(...) __builtin_trap()
#define TENET_NOINLINE_ON_HOST
#else
#define TENET_NOINLINE_ON_HOST TENET_NOINLINE
#define TENET_OR_TRAP(...) __VA_ARGS__
#endif

#if defined(__CUDA_ARCH__)
#define TENET_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define TENET_UNROLL
#else
#define TENET_UNROLL _Pragma("GCC unroll 64")
#endif

#if defined(__CUDA_ARCH__)
#define TENET_ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define TENET_ROLLED
#else
#define TENET_ROLLED _Pragma("GCC unroll 1")
#endif

#ifdef __CUDACC__
#define TENET_UNROLL_BY_4
#else
#define TENET_UNROLL_BY_4 _Pragma("GCC unroll 4")
#endif

#define TENET_FORWARD(x) static_cast<decltype(x)&&>(x)

// Public functions stand apart from the types, where argument-dependent lookup does not find them, or they would
// displace a user's own of the same name. Only operators and the names of <cmath> are declared beside the types.
namespace tenet {
namespace tenet_functions {}
using namespace tenet_functions;  // NOLINT(google-build-using-namespace)
}  // namespace tenet
