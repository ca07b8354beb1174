// The processes of a communicator, and how they make sure that they are all doing the same.
#pragma once
#include <mpi.h>

#include <exception>
#include <memory>
#include <tuple>

#include "../dtype/table.hpp"
#include "../shape/sizes.hpp"

namespace tenet::detail {

/// A duplicate of a communicator, so that tenet's messages never meet the program's. A failure of MPI ends the job.
struct Group {
  MPI_Comm communicator = MPI_COMM_NULL;
  int rank = 0, size = 1;
  std::shared_ptr<void> thread_limit{};

  explicit Group(MPI_Comm original) {
    MPI_Comm_dup(original, &communicator);
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &size);
  }
  Group(Group const&) = delete;
  Group& operator=(Group const&) = delete;
  ~Group() {
    int has_ended = 0;
    MPI_Finalized(&has_ended);
    if (has_ended == 0) MPI_Comm_free(&communicator);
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
  auto const print = static_cast<int64_t>(std::hash<std::string>{}(claim.call + '\n' + claim.dtype + claim.shape));
  int64_t most[]{print, ~print, failure ? group.size - group.rank : 0};
  MPI_Allreduce(MPI_IN_PLACE, most, 3, MPI_INT64_T, MPI_MAX, group.communicator);
  if (most[2] > 0)
    share_failure<ShapeError, DtypeError, IndexError, ValueError, DeviceError, FileError, GradError>(
        group, group.size - static_cast<int>(most[2]), failure);
  if (most[0] != ~most[1]) fail_disagreeing(group, claim);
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
