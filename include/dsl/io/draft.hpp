// Names for the drafts in a folder, such that the next save can tell those of a killed process from those in use.
#pragma once
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <filesystem>

#include "../support/errors.hpp"

namespace tenet::detail {

/// A number in a folder, with all the files whose names start with it. It is held by the lock on one of them, which
/// ends with the process. The lowest free one is taken, so a folder is only searched once a save in it has been killed.
class DraftSlot {
 public:
  DraftSlot(std::filesystem::path const& folder, int number)
      : folder_{folder.empty() ? "." : folder}, prefix_{text({".tenet-draft-", number, "."})} {}
  DraftSlot(DraftSlot const&) = delete;
  DraftSlot& operator=(DraftSlot const&) = delete;
  ~DraftSlot() {
    if (is_held_) (void)::unlink(lock_path().c_str());
    if (descriptor_ >= 0) (void)::close(descriptor_);
  }

  [[nodiscard]] std::filesystem::path draft_path() const { return folder_ / text({prefix_, ::getpid(), ".partial"}); }

  /// Takes a slot that is not there yet. If it fails for any cause but a rival, errno is not EEXIST.
  bool create() {
    descriptor_ = ::open(lock_path().c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0) return false;
    // Where there are no locks, nobody else can take it either.
    is_held_ = (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) && is_still_named();
    Host const own = host();
    if (is_held_) return ::write(descriptor_, own.data(), own.size()) >= 0;
    errno = EEXIST;
    return false;
  }

  /// Removes the slot if its holder is gone, and says whether there was one at all.
  bool clear_if_abandoned() {
    descriptor_ = ::open(lock_path().c_str(), O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor_ < 0) return errno != ENOENT && errno != ENOTDIR && ::access(lock_path().c_str(), F_OK) == 0;
    is_held_ = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 && is_still_named() && !may_be_held_elsewhere();
    std::error_code error;
    if (is_held_)
      for (std::filesystem::directory_iterator at{folder_, error}, end; !error && at != end; at.increment(error))
        if (at->path().filename().string().starts_with(prefix_) && at->path() != lock_path())
          (void)::unlink(at->path().c_str());
    return true;
  }

 private:
  using Host = std::array<char, 64>;

  static Host host() {
    Host name{};
    (void)::gethostname(name.data(), name.size() - 1);
    return name;
  }

  [[nodiscard]] std::filesystem::path lock_path() const { return folder_ / (prefix_ + "lock"); }

  [[nodiscard]] bool is_still_named() const {
    struct stat own{}, named{};
    return ::fstat(descriptor_, &own) == 0 && ::stat(lock_path().c_str(), &named) == 0 && own.st_ino == named.st_ino;
  }

  /// Some network file systems keep locks for each host apart.
  [[nodiscard]] bool may_be_held_elsewhere() const {
    constexpr std::time_t day = 86400;
    Host holder = host();
    struct stat facts{};
    return ::pread(descriptor_, holder.data(), holder.size(), 0) < 0 || ::fstat(descriptor_, &facts) != 0 ||
           (holder != host() && std::time(nullptr) - facts.st_mtime < day);
  }

  std::filesystem::path folder_;
  std::string prefix_;
  int descriptor_ = -1;
  bool is_held_ = false;
};

}  // namespace tenet::detail
