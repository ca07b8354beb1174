// Threads: TBB, in the caller's arena, for work that pays for the hand-off.
#pragma once
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <pthread.h>

#include <atomic>

#include "../../dsl/storage/in_use.hpp"

namespace tenet {

namespace detail::process {

/// A child of `fork` has none of its parent's workers, and may find TBB's own locks held, so it leaves TBB alone.
TENET_PROCESS_WIDE inline std::atomic<bool> uses_workers{false}, lost_workers{false};
TENET_PROCESS_WIDE inline int const workers_guarded =
    pthread_atfork(nullptr, nullptr, [] { lost_workers = uses_workers.load(); });

}  // namespace detail::process

/// The number of threads that a kernel called from here may use; a `tbb::task_arena` or `tbb::global_control` limits
/// it.
[[nodiscard]] inline int thread_count() {
  if (detail::process::lost_workers.load(std::memory_order_relaxed)) return 1;
  if (!detail::process::uses_workers.load(std::memory_order_relaxed)) detail::process::uses_workers = true;
  std::size_t const allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min(detail::to_size(tbb::this_task_arena::max_concurrency()), allowed));
}

namespace detail {

/// The least work worth a thread of its own, in bytes moved or their equivalent in arithmetic: about 4 microseconds.
inline constexpr int64_t work_per_thread = int64_t{192} * 1024;

using RangeFunction = void (*)(void const* context, int64_t first, int64_t last);

/// A pass that mostly waits for memory, and starts a range cheaply, can take its ranges in any order.
enum class Order : std::uint8_t { rising, any };

/// Whether this thread's last long pass ended at the back of its tensors, which is then what the caches hold.
inline thread_local constinit bool ended_at_back = false;

/// Goes from back to front, by stretches that are long enough for the prefetcher.
TENET_ROUTINE void run_backwards(int64_t first, int64_t last, int64_t work, RangeFunction function,
                                 void const* context) {
  int64_t const stretch = ceil_div(last - first, clamped(work / work_per_thread, 1, 32));
  for (; last > first; last -= stretch) function(context, larger(last - stretch, first), last);
}

TENET_ROUTINE void run_in_parallel(int64_t count, int64_t work, Order order, RangeFunction function,
                                   void const* context) {
  int64_t const threads = thread_count(), shares = work / work_per_thread;
  bool const backwards = order == Order::any && ended_at_back;
  ended_at_back = !backwards;
  if (threads == 1) return run_backwards(0, count, backwards ? work : 0, function, context);
  // Long jobs get spare pieces to even out slow threads. Short ones keep each piece on the thread that has it in cache.
  int64_t const pieces = smaller(count, shares >= 128 * threads ? 8 * threads : smaller(shares, threads));
  auto const piece = [=](int64_t i) {
    auto const edge = [=](int64_t at) { return count / pieces * at + smaller(at, count % pieces); };
    SharingKernel const sharing;
    run_backwards(edge(i), edge(i + 1), backwards ? work / pieces : 0, function, context);
  };
  // Isolation keeps a waiting thread from picking up the user's outer tasks, which may want a lock that it holds.
  tbb::this_task_arena::isolate([&] {
    // The user's own loop may be cancelled, but this one must finish. Workers take on the caller's floating-point mode.
    tbb::task_group_context uncancelled{tbb::task_group_context::isolated, tbb::task_group_context::fp_settings};
    tbb::parallel_for(int64_t{0}, pieces, piece, tbb::simple_partitioner{}, uncancelled);
  });
}

/// Calls `f(first, last)` on ranges that cover [0, count), from several threads if the whole `work` is enough.
template <Order In = Order::rising, class F> void parallel_ranges(int64_t count, int64_t work, F const& f) {
  RangeFunction const function = [](void const* context, int64_t first, int64_t last) {
    (*static_cast<F const*>(context))(first, last);
  };
  if (count > 1 && work >= 2 * work_per_thread) run_in_parallel(count, work, In, function, &f);
  else if (count > 0) function(&f, 0, count);
}

}  // namespace detail
}  // namespace tenet
