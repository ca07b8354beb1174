#include "block.hpp"

#include <ucontext.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <stdexcept>
#include <vector>

namespace simulation {
namespace {

struct Fiber {
  std::vector<std::byte> stack = std::vector<std::byte>(std::size_t{1} << 17U);
  ucontext_t context{};
  bool has_ended = false;
};

struct Block {
  std::deque<Fiber> fibers;  // a context must not move
  ucontext_t scheduler{};
  std::function<void(int)> const* thread = nullptr;
  std::size_t running = 0;
};

Block& block() {
  static Block instance;
  return instance;
}

void run_fiber() {
  (*block().thread)(static_cast<int>(block().running));
  block().fibers[block().running].has_ended = true;
}

void restart(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_flags = 0, .ss_size = fiber.stack.size()};
  fiber.context.uc_link = &block().scheduler;
  fiber.has_ended = false;
  makecontext(&fiber.context, run_fiber, 0);
}

}  // namespace

void run_block(int threads, std::function<void(int)> const& thread) {
  auto& [fibers, scheduler, body, running] = block();
  fibers.resize(static_cast<std::size_t>(threads));
  body = &thread;
  std::ranges::for_each(fibers, restart);
  for (;;) {
    for (running = 0; running < fibers.size(); ++running) swapcontext(&scheduler, &fibers[running].context);
    auto const ended = std::ranges::count(fibers, true, &Fiber::has_ended);
    if (ended == threads) return;
    if (ended > 0) throw std::logic_error{"some threads of a block wait for others that have ended"};
  }
}

void wait_for_block() { swapcontext(&block().fibers[block().running].context, &block().scheduler); }

}  // namespace simulation
