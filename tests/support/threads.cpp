#include "threads.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

namespace test {

void with_threads(int count, std::function<void()> const& work) {
  tbb::global_control const limit{tbb::global_control::max_allowed_parallelism, static_cast<std::size_t>(count)};
  tbb::task_arena{count}.execute(work);
}

Verdict same_on_any_threads(std::function<Array()> const& compute) {
  Array alone, shared;
  with_threads(1, [&] { alone = compute(); });
  for (int const count : {2, 7}) {
    with_threads(count, [&] { shared = compute(); });
    if (Verdict const verdict = identical(shared, alone); !verdict)
      return {"on " + std::to_string(count) + " threads, " + verdict.difference};
  }
  return {};
}

}  // namespace test
