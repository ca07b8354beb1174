// Starting and ending MPI, and a process's place in its job.
#pragma once
#include <sched.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "../dispatch/operands.hpp"
#include "../ops/create/philox.hpp"
#include "group.hpp"

namespace tenet {
namespace detail {

using GroupPointer = std::shared_ptr<Group>;

/// How many cores fall to this process, if each is shared evenly by those on its host that may run there.
inline int share_of_cores(Group const& group) {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> users(CPU_SETSIZE);
  for (std::size_t core = 0; core < users.size(); ++core) users[core] = CPU_ISSET(core, &allowed) ? 1 : 0;
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(group.communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, host);
  MPI_Comm_free(&host);
  double share = 1e-6;  // thirds must add up to one
  for (std::size_t core = 0; core < users.size(); ++core)
    if (CPU_ISSET(core, &allowed)) share += 1.0 / users[core];
  return std::max(static_cast<int>(share), 1);
}

namespace process {

TENET_PROCESS_WIDE inline int group_key = MPI_KEYVAL_INVALID;
TENET_PROCESS_WIDE inline pid_t mpi_starter = 0;

}  // namespace process

/// MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, whoever calls it.
inline void leave_at_finalize() {
  auto const leave_all = [](MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) -> int {
    std::lock_guard const lock{process::locks.libraries};
    for (Group* const group : process::groups().living) group->leave();
    for (Farewell& farewell : process::groups().farewells) farewell.vote.await();
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave_all, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

/// Where a communicator keeps its Group, which is empty at first.
inline GroupPointer& group_slot(MPI_Comm communicator) {
  auto const forget = [](MPI_Comm /*freed*/, int /*key*/, void* slot, void* /*state*/) -> int {
    delete static_cast<GroupPointer*>(slot);
    return MPI_SUCCESS;
  };
  if (process::group_key == MPI_KEYVAL_INVALID) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &process::group_key, nullptr);
    leave_at_finalize();
  }
  void* slot = nullptr;
  int is_there = 0;
  MPI_Comm_get_attr(communicator, process::group_key, static_cast<void*>(&slot), &is_there);
  if (is_there == 0) MPI_Comm_set_attr(communicator, process::group_key, slot = new GroupPointer);
  return *static_cast<GroupPointer*>(slot);
}

/// A process that fails ends the job, since the others may be waiting for it in calls that are not tenet's.
inline void end_mpi(int status, void* /*unused*/) {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (has_ended != 0 || getpid() != process::mpi_starter) return;
  int size = 1;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (status != 0 && size > 1) {
    std::cout.flush();
    (void)std::fflush(nullptr);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
  MPI_Finalize();
}

inline void start_mpi() {
  int has_started = 0, has_ended = 0, granted = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_ended != 0) fail<ValueError>("World", {"MPI has been finalized, and cannot start again"});
  if (has_started != 0) return;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
  process::mpi_starter = getpid();
  on_exit(end_mpi, nullptr);
}

}  // namespace detail

/// A handle to the processes that work together, of which this is one.
class World {
 public:
  /// All processes of the job; it starts MPI unless the program has.
  template <Backend Host = CPU> TENET_TAGGED World() : group_{group_of<Host>(MPI_COMM_WORLD)} {}
  /// Those of one of the program's communicators.
  template <Backend Host = CPU>
  TENET_TAGGED explicit World(MPI_Comm communicator) : group_{group_of<Host>(communicator)} {}

  // Moving copies, so that no World is ever empty.
  World(World const&) = default;
  World& operator=(World const&) = default;
  ~World() = default;

  /// This process's number, from 0.
  [[nodiscard]] int rank() const { return group_->rank; }
  /// How many processes there are.
  [[nodiscard]] int size() const { return group_->size; }
  /// Whether both are of one communicator.
  bool operator==(World const&) const = default;

 private:
  friend detail::Access;
  [[nodiscard]] detail::Group const& inside() const { return *group_; }

  template <Backend Host> TENET_TAGGED static detail::GroupPointer group_of(MPI_Comm communicator) {
    if (communicator == MPI_COMM_NULL) detail::fail<ValueError>("World", {"the communicator is MPI_COMM_NULL"});
    detail::start_mpi();
    int is_between_groups = 0, thread_level = 0, rank_in_job = 0;
    MPI_Comm_test_inter(communicator, &is_between_groups);
    if (is_between_groups != 0)
      detail::fail<ValueError>("World", {"this is an intercommunicator; join its two groups with MPI_Intercomm_merge"});
    detail::GroupPointer& group = detail::group_slot(communicator);
    if (!group) {
      group = std::make_shared<detail::Group>(communicator);
      MPI_Query_thread(&thread_level);
      int const cores = detail::share_of_cores(*group);
      group->is_for_main_thread = thread_level < MPI_THREAD_SERIALIZED;
      group->thread_limit = detail::Kernels<Host>::limit_threads(thread_level == MPI_THREAD_SINGLE ? 1 : cores);
      MPI_Comm_rank(MPI_COMM_WORLD, &rank_in_job);
      detail::process::rank_in_job = rank_in_job;
    }
    return group;
  }

  detail::GroupPointer group_;
};

namespace detail {
inline Group const& group_of(World const& world) { return Access::inside(world); }
}  // namespace detail

/// Returns once every process has called it.
inline void barrier(World const& world) { detail::agree(detail::group_of(world), {"barrier"}); }

}  // namespace tenet
