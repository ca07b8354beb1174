// Building a module whose weights are about to be loaded.
#pragma once
#include <sys/mman.h>

#include "../../ops/create/filled.hpp"
#include "../../support/scoped.hpp"

namespace tenet {
namespace detail {

namespace process {
TENET_PROCESS_WIDE inline thread_local bool skips_init = false;
}  // namespace process

/// Zeros that take neither time nor memory until they are written to.
class UntouchedPages final : public Owner {
 public:
  explicit UntouchedPages(int64_t bytes)
      : bytes_{to_size(larger(bytes, 1))},
        start_{::mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)} {
    if (start_ == MAP_FAILED) fail<DeviceError>("skip_init", {"cannot allocate ", bytes, " bytes"});
  }
  UntouchedPages(UntouchedPages const&) = delete;
  UntouchedPages& operator=(UntouchedPages const&) = delete;
  ~UntouchedPages() override { ::munmap(start_, bytes_); }

  static Handle tensor(ScalarType dtype, Sizes const& sizes) {
    auto pages = std::make_unique<UntouchedPages>(checked_numel("skip_init", sizes) * itemsize(dtype));
    void* const start = pages->start_;
    return Handle::on_memory(start, dtype, CPU, sizes, contiguous_strides(sizes), std::move(pages));
  }

 private:
  std::size_t bytes_;
  void* start_;
};

inline namespace TENET_TARGET {

/// A layer's first weight: what `draw()` gives, unless that is skipped.
template <ScalarType S, Backend B> Tensor<S, B> first_values(Sizes const& sizes, auto const& draw) {
  if (!process::skips_init) return draw();
  if constexpr (is_host<B>) return Access::adopt<Tensor<S, B>>(UntouchedPages::tensor(S, sizes));
  else return zeros<S, B>(sizes);
}

}  // namespace TENET_TARGET
}  // namespace detail

namespace tenet_functions::inline TENET_TARGET {

/// Constructs a module whose layers start from zeros that cost nothing, in place of random weights.
template <class M, class... Args> [[nodiscard]] M skip_init(Args&&... arguments) {
  detail::Scoped const skipping{detail::process::skips_init, true};
  if constexpr (std::is_constructible_v<M, Args...>) return M(TENET_FORWARD(arguments)...);
  else return M{TENET_FORWARD(arguments)...};
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
