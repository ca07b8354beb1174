#pragma once
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

namespace test {

#if defined(__SANITIZE_ADDRESS__)
inline constexpr bool is_sanitized = true;
#elif defined(__has_feature)
inline constexpr bool is_sanitized = __has_feature(address_sanitizer);
#else
inline constexpr bool is_sanitized = false;
#endif

/// Whether `check` is true in a child process, where a crash or a hang is one more way to be false.
inline bool holds_in_child(std::function<bool()> const& check) {
  pid_t const child = fork();
  if (child == 0) {
    alarm(60);
    try {
      _exit(check() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

}  // namespace test
