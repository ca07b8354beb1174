// Calling LAPACK: its symbols, Fortran's way with arguments, and its threads.
#pragma once
#include <dlfcn.h>

#include <complex>
#include <mutex>

#include "../../../dsl/support/errors.hpp"
#include "../../../dsl/support/locks.hpp"

namespace tenet::detail::lapack {

using Routine = void (*)();

// Routines are named by their symbols, so that nothing clashes with a user's own declarations.
#define TENET_SYMBOL(name) void name() asm(TENET_QUOTE(__USER_LABEL_PREFIX__) #name "_")
#define TENET_ROUTINES(real, complex) \
  TENET_SYMBOL(s##real);              \
  TENET_SYMBOL(d##real);              \
  TENET_SYMBOL(c##complex);           \
  TENET_SYMBOL(z##complex);           \
  template <class T> constexpr Routine real = routine_for<T>(s##real, d##real, c##complex, z##complex);

template <class T> constexpr Routine routine_for(Routine s, Routine d, Routine c, Routine z) {
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? s : d;
  else return sizeof(T) == 8 ? c : z;
}

TENET_SYMBOL(ilaver);
TENET_ROUTINES(getrf, getrf)
TENET_ROUTINES(getrs, getrs)
TENET_ROUTINES(potrf, potrf)
TENET_ROUTINES(trtrs, trtrs)
TENET_ROUTINES(geqrf, geqrf)
TENET_ROUTINES(orgqr, ungqr)
TENET_ROUTINES(syevd, heevd)
TENET_ROUTINES(geev, geev)
TENET_ROUTINES(gesdd, gesdd)
TENET_ROUTINES(gelsd, gelsd)

#undef TENET_ROUTINES
#undef TENET_SYMBOL

/// Passes numbers and letters by address, then `info`, then the length of each letter. A negative `info` is tenet's
/// fault.
template <class... Args> int call(Routine routine, Args... args) {
  auto const address = []<class T>(T& argument) -> void const* {
    if constexpr (std::is_pointer_v<T>) return argument;
    else return &argument;
  };
  using Signature = void (*)(decltype(address(args))..., int*, std::size_t, std::size_t, std::size_t);
  int info = 0;
  reinterpret_cast<Signature>(routine)(address(args)..., &info, 1, 1, 1);
  if (info < 0) fail<Error>("linalg", {"LAPACK refused its argument number ", -info});
  return info;
}

/// A library with 64-bit integers has the same symbols, and overwrites both halves of these.
inline void check_integer_width() {
  static bool const is_narrow = [] {
    int version[6]{-1, -1, -1, -1, -1, -1};
    call(ilaver, &version[0], &version[2], &version[4]);
    return version[1] == -1;
  }();
  if (!is_narrow) fail<Error>("linalg", {"the linked LAPACK has 64-bit integers; link its build for 32-bit ones"});
}

}  // namespace tenet::detail::lapack

namespace tenet::detail::process {

/// OpenBLAS has a pool of its own, on whose size its bits depend. So holders that want other sizes take turns.
class BlasThreads {
 public:
  explicit BlasThreads(int most) {
    if (shared().get == nullptr) return;
    locks.solvers.enter(most);
    std::lock_guard const lock{locks.libraries};
    if (shared().holders++ == 0) shared().usual = shared().get();
    if (most < shared().get()) shared().set(most);
  }
  BlasThreads(BlasThreads const&) = delete;
  BlasThreads& operator=(BlasThreads const&) = delete;
  ~BlasThreads() {
    if (shared().get == nullptr) return;
    std::lock_guard const lock{locks.libraries};
    if (--shared().holders == 0 && shared().get() != shared().usual) shared().set(shared().usual);
    locks.solvers.leave();
  }

 private:
  struct Shared {
    int (*get)() = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
    void (*set)(int) = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "openblas_set_num_threads"));
    int holders = 0, usual = 0;
  };
  TENET_PROCESS_WIDE static Shared& shared() {
    static Shared state;
    return state;
  }
};

}  // namespace tenet::detail::process
