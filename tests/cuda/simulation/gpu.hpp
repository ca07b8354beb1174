// A Gpu, as backends/cuda/grid/job.hpp describes one, that runs on the host. Including this makes it the CUDA backend.
#pragma once
#define TENET_SIMULATED_CUDA
#include <backends/cuda/grid_kernels.hpp>
#include <numeric>
#include <tenet/tenet.hpp>

#include "block.hpp"

namespace simulation {

using std::int64_t;
using tenet::detail::Handle;
namespace gpu = tenet::detail::gpu;

/// Blocks are small, so that small tensors span many and take several passes.
struct Geometry {
  static constexpr int block_threads = 16, warp_threads = 4;
};

struct Thread : Geometry {
  unsigned block_number;
  int thread_number;

  [[nodiscard]] unsigned block() const { return block_number; }
  [[nodiscard]] int index() const { return thread_number; }
};

struct CooperatingThread : Thread {
  static void sync() { wait_for_block(); }

  template <class T> static T* shared() {
    static T slots[block_threads];
    return slots;
  }

  template <class T> [[nodiscard]] T shuffle(T value, int distance) const {
    static T slots[block_threads];
    slots[index()] = value;
    sync();
    // As on a GPU, a shuffle cannot leave its warp.
    T const other = slots[index() ^ (distance % warp_threads)];
    sync();
    return other;
  }
};

/// Device memory is poisoned for AddressSanitizer, except while one of these says that a launch touches it.
class Reachable {
 public:
  explicit Reachable(gpu::Touched touched);
  Reachable(Reachable const&) = delete;
  Reachable& operator=(Reachable const&) = delete;
  ~Reachable();

 private:
  gpu::Touched touched_;
};

struct Gpu : Geometry {
  static constexpr int64_t scratch_elements = 500;

  static tenet::Device current_device() { return tenet::CUDA; }
  static Handle allocate(tenet::ScalarType dtype, tenet::Sizes const& sizes, tenet::Device device);
  static Handle allocate_pinned(tenet::ScalarType dtype, tenet::Sizes const& sizes);
  static void transfer(Handle const& to, Handle const& from, bool blocking);
  static void multiply(gpu::MatrixProduct const& product, gpu::Touched const& touched);
  static void select_positions(Handle const& to, Handle const& mask);

  template <class Key> static void sort_pairs(gpu::Pairs const& to, gpu::Pairs const& from, int bits);

  template <class Fold> static void scan_line(Handle const& to, Handle const& from) {
    Reachable const reachable{{to, from}};
    auto const* const first = from->as<int64_t>();
    std::partial_sum(first, first + from->numel, to->as<int64_t>(), gpu::MergeIntegers<Fold>{});
  }

  /// Blocks run last to first, so that none can count on an earlier one.
  template <class Body> static void launch(unsigned blocks, Body const& body, gpu::Touched const& touched) {
    static_assert(std::is_trivially_copyable_v<Body> && sizeof(Body) <= 4096, "a kernel's argument is 4 KiB of bytes");
    Reachable const reachable{touched};
    for (unsigned block = blocks; block-- > 0;) {
      if constexpr (Body::cooperates) {
        run_block(block_threads, [&](int index) { body(CooperatingThread{{{}, block, index}}); });
      } else {
        for (int index = 0; index < block_threads; ++index) body(Thread{{}, block, index});
      }
    }
  }
};

}  // namespace simulation

template <> struct tenet::detail::Kernels<tenet::CUDA> : gpu::GridKernels<simulation::Gpu> {};
