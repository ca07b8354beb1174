// Batches of matrices as LAPACK takes them, and the way there and back.
#pragma once
#include "../dispatch/composed.hpp"
#include "../ops/linalg/solvers.hpp"
#include "../tensor/expressions.hpp"
#include "../tensor/tensor.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// The CPU backend defines this, for elements of type T.
template <class T> struct Lapack;
template <ScalarType S> using LapackFor = Lapack<element_t<S>>;

/// The sizes of a batch of matrices, checked.
struct MatrixBatch {
  Sizes batch;
  int64_t rows, columns;

  MatrixBatch(std::string_view operation, Sizes const& sizes, bool must_be_square)
      : batch{part(sizes, 0, sizes.ssize() - 2)} {
    if (sizes.size() < 2) fail<ShapeError>(operation, {"the shape ", sizes, " has no matrix"});
    rows = sizes[sizes.ssize() - 2];
    columns = sizes.back();
    if (must_be_square && rows != columns)
      fail<ShapeError>(operation, {"the matrices of shape ", sizes, " are not square"});
  }

  [[nodiscard]] int64_t least() const { return smaller(rows, columns); }
  [[nodiscard]] Sizes with(Sizes const& sides) const { return joined(batch, sides); }
};

/// Names one matrix in a message.
inline std::string matrix_at(Sizes const& batch, int64_t number) {
  Sizes place = batch;
  for (int64_t d = batch.ssize(); d-- > 0; number /= batch[d]) place[d] = number % batch[d];
  return batch.empty() ? "the matrix" : text({"the matrix at ", place, " in the batch"});
}

/// Host matrices of its own, each of which lies by columns.
template <ScalarType S> class ByColumns {
 public:
  Sizes batch;
  int rows, columns;

  ByColumns(std::string_view operation, Sizes const& leading, int64_t height, int64_t width)
      : batch{leading}, rows{static_cast<int>(height)}, columns{static_cast<int>(width)} {
    // LAPACK also works out offsets in its own integers.
    if (checked_numel(operation, {larger(height, 1), larger(width, 1)}) > lane::highest<int>)
      fail<ValueError>(operation,
                       {"a matrix of ", height, " by ", width, " is too large for LAPACK's 32-bit integers"});
    memory_ = empty<S>(joined(batch, {width, height}));
  }

  /// A copy.
  ByColumns(std::string_view operation, Tensor<S> const& x, bool must_be_square = false)
      : ByColumns{operation, MatrixBatch{operation, x.sizes(), must_be_square}} {
    view().copy_(x);
  }

  [[nodiscard]] element_t<S>* operator[](int64_t number) const { return memory_.data() + number * rows * columns; }
  [[nodiscard]] Tensor<S> view() const { return memory_.mT(); }
  [[nodiscard]] int least() const { return std::min(rows, columns); }

  /// Calls `routine(number)` for each matrix that is not empty, and throws for the first whose `info` is not 0.
  template <class F> void run(std::string_view operation, char const* problem, F const& routine) const {
    std::vector<int> infos(to_size(least() == 0 ? 0 : product(batch)));
    LapackFor<S>::for_each(std::ssize(infos), std::max(rows, columns),
                           [&](int64_t number) { infos[to_size(number)] = routine(number); });
    for (std::size_t i = 0; i < infos.size() && problem != nullptr; ++i)
      if (infos[i] != 0) fail<ValueError>(operation, {matrix_at(batch, static_cast<int64_t>(i)), " ", problem});
  }

  /// For a routine that iterates, which a NaN could hang or abort.
  void check_finite(std::string_view operation, char const* holds = "holds") const {
    if (all(isfinite(memory_)).item()) return;
    int64_t const first = argmin(all(isfinite(memory_), {-2, -1})).item();
    fail<ValueError>(operation, {matrix_at(batch, first), " ", holds, " a NaN or an infinity"});
  }

 private:
  ByColumns(std::string_view operation, MatrixBatch const& sizes)
      : ByColumns{operation, sizes.batch, sizes.rows, sizes.columns} {}

  Tensor<S> memory_;
};

/// Matrices and the right sides of their systems.
struct SystemSizes {
  MatrixBatch matrices;
  bool is_vector;
  Sizes batch;
  int64_t columns;

  /// Unless told, it goes by PyTorch's rule: b holds vectors if it has one dim, or a's shape without its last.
  SystemSizes(std::string_view operation, Sizes const& a, Sizes const& b, bool must_be_square,
              std::optional<bool> holds_vectors = {})
      : matrices{operation, a, must_be_square},
        is_vector{holds_vectors.value_or(b.size() == 1 || b == part(a, 0, a.ssize() - 1))},
        batch{matrices.batch} {
    Sizes const sides = is_vector ? joined(b, {1}) : b;
    if (sides.size() < 2 || sides[sides.ssize() - 2] != matrices.rows ||
        !broadcast_into(batch, part(sides, 0, sides.ssize() - 2)))
      fail<ShapeError>(operation, {"a right side of shape ", b, " does not fit matrices of shape ", a});
    columns = sides.back();
  }

  template <class T> [[nodiscard]] T as_matrices(T const& b) const { return is_vector ? b.unsqueeze(-1) : b; }
  template <class T> [[nodiscard]] T as_given(T const& x) const { return is_vector ? x.squeeze(-1) : x; }

  /// For each system, the number of its matrix.
  template <Backend Host = CPU> [[nodiscard]] std::vector<int64_t> matrix_numbers() const {
    return arange<i64, Host>(product(matrices.batch)).reshape(matrices.batch).expand(batch).to_vector();
  }
};

/// Brings the operands to the host in their compute dtype, calls `solved_on_host(op, tensors...)`, and sends its
/// results back.
template <class Op> struct OnTensors {
  template <ScalarType S, Backend B> static auto run(Op const& op, Handle const& first, auto const&... rest) {
    constexpr ScalarType C = compute_dtype(S);
    (check_same_device(Op::name, *first, *rest), ...);
    auto const there = [](Handle const& x) { return typed<C, CPU>(on_host<B>(converted<C, S, B>(x))); };
    auto const back = [&]<class X>(X const& x) {
      constexpr ScalarType R = X::dtype() == C ? S : X::dtype();
      return HandleOf<R>{transferred<CPU, B>(Access::handle(x.template to<R>().eval().contiguous()), first->device)};
    };
    auto const results = solved_on_host(op, there(first), there(rest)...);
    if constexpr (Op::gives == Gives::fields) return transformed(results, back);
    else return back(results);
  }
};

/// The conjugate transpose.
template <class T> T adjoint(T const& x) { return conjugated(x).mT(); }

/// The identity matrix, in the dtype and on the device of x.
template <class T> Detached<T> identity_beside(T const& x, int64_t size) {
  return create<T::dtype(), T::backend()>(Identity{size, size}, x.device());
}

template <ScalarType S> inline constexpr double epsilon_of = std::numeric_limits<real_t<S>>::epsilon();

}  // namespace tenet::detail::inline TENET_TARGET
