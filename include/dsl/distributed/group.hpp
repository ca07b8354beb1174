// The processes of a communicator, and how they make sure that they are all doing the same.
#pragma once
#include <mpi.h>

#include <exception>
#include <list>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

#include "../dtype/table.hpp"
#include "../shape/sizes.hpp"
#include "../support/locks.hpp"

namespace tenet::detail {

/// What the processes compare before each call; the greatest of each word comes back.
struct Vote {
  int64_t print = 0, inverted_print = 0;
  int64_t failed = 0, left = 0;  // the size less the rank, of a process that has
  MPI_Request request = MPI_REQUEST_NULL;

  /// It does not block, so that a process that leaves can cast its last one and go on.
  void cast(MPI_Comm communicator) {
    MPI_Iallreduce(MPI_IN_PLACE, this, 4, MPI_INT64_T, MPI_MAX, communicator, &request);
  }
  void await() { MPI_Wait(&request, MPI_STATUS_IGNORE); }
};

/// A last vote. Open MPI needs its communicator until it is counted, so that is freed only then.
struct Farewell {
  Vote vote;
  MPI_Comm communicator;

  bool is_over() {
    int is_counted = 0;
    MPI_Test(&vote.request, &is_counted, MPI_STATUS_IGNORE);
    if (is_counted != 0) MPI_Comm_free(&communicator);
    return is_counted != 0;
  }
};

struct Group;

namespace process {

struct Groups {
  std::set<Group*> living;
  std::list<Farewell> farewells;
};
// Never destroyed, since MPI ends after the static objects.
TENET_PROCESS_WIDE inline Groups& groups() {
  static auto* const all = new Groups;
  return *all;
}

}  // namespace process

/// A duplicate of a communicator, so that tenet's messages never meet the program's. A failure of MPI ends the job.
struct Group {
  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0, size = 1;
  bool is_for_main_thread = false;
  mutable std::optional<int> leaver{};  // the first process that is known to be gone
  std::shared_ptr<void> thread_limit{};

  explicit Group(MPI_Comm original) {
    MPI_Comm_dup(original, &communicator);
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &size);
    std::lock_guard const lock{process::locks.libraries};
    process::groups().living.insert(this);
  }
  Group(Group const&) = delete;
  Group& operator=(Group const&) = delete;
  ~Group() {
    std::lock_guard const lock{process::locks.libraries};
    process::groups().living.erase(this);
    leave();
  }

  /// Makes the next call of the others throw, and not wait for ever. It needs the lock.
  void leave() {
    if (communicator == MPI_COMM_NULL) return;
    std::list<Farewell>& farewells = process::groups().farewells;
    farewells.remove_if([](Farewell& earlier) { return earlier.is_over(); });
    farewells.push_back({{.left = size - rank}, std::exchange(communicator, MPI_COMM_NULL)});
    if (!leaver) farewells.back().vote.cast(farewells.back().communicator);
    leaver = rank;
  }

  /// The root's text, on every process.
  [[nodiscard]] std::string text_of(int root, std::string own) const {
    int length = static_cast<int>(own.size());
    MPI_Bcast(&length, 1, MPI_INT, root, communicator);
    own.resize(to_size(length));
    MPI_Bcast(own.data(), length, MPI_CHAR, root, communicator);
    return own;
  }

  /// The lowest rank on which this holds, or `size`.
  [[nodiscard]] int first_where(bool holds) const {
    int first = holds ? rank : size;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator);
    return first;
  }
};

/// What a process is about to do.
struct Claim {
  std::string call, dtype{}, shape{};

  /// An extent along `free_dim` may differ between the processes.
  static Claim about(std::string call, ScalarType dtype, Sizes const& sizes, int64_t free_dim = -1) {
    std::string shape = "[";
    for (int64_t d = 0; d < sizes.ssize(); ++d)
      shape += text({d == 0 ? "" : ", ", d == free_dim ? "any" : text({sizes[d]})});
    return {std::move(call), text({dtype}), shape + ']'};
  }

  [[nodiscard]] Claim made_by(Group const& group, int rank) const {
    return {group.text_of(rank, call), group.text_of(rank, dtype), group.text_of(rank, shape)};
  }
  bool operator==(Claim const&) const = default;
};

[[noreturn, gnu::cold]] inline void fail_disagreeing(Group const& group, Claim const& own) {
  Claim const first = own.made_by(group, 0);
  int const rank = group.first_where(own != first);
  Claim const other = own.made_by(group, rank);
  if (first.call != other.call)
    fail<ValueError>(own.call, {"process 0 is in ", first.call, ", but process ", rank, " is in ", other.call,
                                "; all must make the same calls in the same order"});
  if (first.dtype != other.dtype)
    fail<DtypeError>(own.call, {"process 0 has ", first.dtype, ", but process ", rank, " has ", other.dtype});
  fail<ShapeError>(own.call, {"process 0 has shape ", first.shape, ", but process ", rank, " has ", other.shape});
}

/// Throws, on every process, what one of them has caught. There it is the exception itself.
template <class... Kind> [[noreturn]] void share_failure(Group const& group, int rank, std::exception_ptr const& own) {
  std::string kind, cause = "an exception that is no std::exception";
  try {
    if (own) std::rethrow_exception(own);
  } catch (std::exception const& error) {
    cause = error.what();
    ((kind += dynamic_cast<Kind const*>(&error) != nullptr ? '+' : '-'), ...);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the cause above stands
  }
  std::size_t place = group.text_of(rank, kind).find('+');
  cause = text({group.text_of(rank, cause), " (on process ", rank, ")"});
  if (own) std::rethrow_exception(own);
  ((place-- == 0 ? throw Kind{cause} : void()), ...);
  throw Error{cause};
}

/// Throws on every process unless all make the same claim and none has failed. This comes before any other message,
/// and is the same small one whatever follows, so processes that have gone different ways still meet here.
inline void agree(Group const& group, Claim const& claim, std::exception_ptr const& failure = {}) {
  int is_main = 1;
  if (group.is_for_main_thread) MPI_Is_thread_main(&is_main);
  if (is_main == 0)
    fail<ValueError>(claim.call,
                     {"MPI was started for its main thread only; ask MPI_Init_thread for MPI_THREAD_SERIALIZED"});
  auto const print = static_cast<int64_t>(std::hash<std::string>{}(claim.call + '\n' + claim.dtype + claim.shape));
  Vote most{print, ~print, failure ? group.size - group.rank : 0};
  if (!group.leaver) {
    most.cast(group.communicator);
    most.await();
    if (most.left > 0) group.leaver = group.size - static_cast<int>(most.left);
  }
  if (group.leaver)
    fail<ValueError>(claim.call,
                     {"process ", *group.leaver, " has left; all must make the same calls in the same order"});
  if (most.failed > 0)
    share_failure<ShapeError, DtypeError, IndexError, ValueError, DeviceError, FileError, GradError>(
        group, group.size - static_cast<int>(most.failed), failure);
  if (most.print != ~most.inverted_print) fail_disagreeing(group, claim);
}

/// Does work that sends nothing. If it throws on one process, it does on all.
template <class Work> void all_or_none(Group const& group, std::string_view call, Work const& work) {
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  agree(group, {std::string{call}}, failure);
}

}  // namespace tenet::detail
