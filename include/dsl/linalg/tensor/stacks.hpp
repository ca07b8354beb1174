// Batches of matrices as LAPACK and cuSOLVER take them.
#pragma once
#include "../../dispatch/composed.hpp"
#include "../../tensor/expressions.hpp"
#include "../../tensor/tensor.hpp"
#include "../ops/solvers.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType S, Backend B> using SolverFor = typename SolverOf<B, element_t<S>>::type;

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

template <class Part> struct ClearAbove {
  Part* parts;
  int64_t side, parts_each;

  TENET_LANE void operator()(int64_t column) const {
    for (int64_t i = 0; i < column % side * parts_each; ++i) parts[column * side * parts_each + i] = 0;
  }
};

/// Matrices of its own, each of which lies by columns.
template <ScalarType S, Backend B> class ByColumns {
 public:
  Sizes batch;
  int rows, columns;

  ByColumns(std::string_view operation, Sizes const& leading, int64_t height, int64_t width, Device device)
      : batch{leading}, rows{static_cast<int>(height)}, columns{static_cast<int>(width)} {
    // LAPACK also works out offsets in its own integers.
    if (checked_numel(operation, {larger(height, 1), larger(width, 1)}) > lane::highest<int>)
      fail<ValueError>(operation,
                       {"a matrix of ", height, " by ", width, " is too large for LAPACK's 32-bit integers"});
    memory_ = typed<S, B>(Kernels<B>::allocate(S, joined(batch, {width, height}), device));
  }

  /// A copy.
  ByColumns(std::string_view operation, Tensor<S, B> const& x, bool must_be_square = false)
      : ByColumns{operation, MatrixBatch{operation, x.sizes(), must_be_square}, x.device()} {
    view().copy_(x);
  }

  [[nodiscard]] element_t<S>* operator[](int64_t number) const { return memory_.data() + number * rows * columns; }
  [[nodiscard]] Tensor<S, B> view() const { return memory_.mT(); }
  [[nodiscard]] int least() const { return std::min(rows, columns); }

  /// Calls `routine(solver, number)` for each matrix that is not empty. If there can be a problem, it waits for them,
  /// and throws for the first whose `info` is not 0.
  template <class F> void run(std::string_view operation, char const* problem, F const& routine) const {
    int64_t const count = least() == 0 ? 0 : product(batch);
    std::vector<int> infos(to_size(count));
    if constexpr (is_host<B>) {
      SolverFor<S, B> const solver;
      solver.for_each(count, std::max(rows, columns), [&](int64_t i) { infos[to_size(i)] = routine(solver, i); });
    } else if (count > 0) {
      auto const found = memory_.template new_zeros<i32>({count});
      SolverFor<S, B> solver{memory_.device()};
      for (int64_t i = 0; i < count; ++i) routine(solver.reporting_to(found.data() + i), i);
      if (problem != nullptr) infos = found.to_vector();
    }
    for (std::size_t i = 0; i < infos.size() && problem != nullptr; ++i)
      if (infos[i] != 0) fail<ValueError>(operation, {matrix_at(batch, static_cast<int64_t>(i)), " ", problem});
  }

  /// A vector that is not yet set for each matrix.
  template <ScalarType Dtype> [[nodiscard]] Tensor<Dtype, B> vectors(int64_t length) const {
    return memory_.template new_empty<Dtype>(joined(batch, {length}));
  }

  /// Sets what lies above the diagonals of square matrices to zero.
  void clear_above() const {
    using Part = real_t<S>;
    ClearAbove<Part> const clear{reinterpret_cast<Part*>(memory_.data()), rows, is_complex(S) ? 2 : 1};
    Kernels<B>::for_each(product(batch) * columns, clear, {Access::handle(memory_)}, {}, rows * itemsize(S));
  }

  /// For a routine that iterates, which a NaN could hang or abort.
  void check_finite(std::string_view operation, char const* holds = "holds") const {
    if (all(isfinite(memory_)).item()) return;
    int64_t const first = argmin(all(isfinite(memory_), {-2, -1})).item();
    fail<ValueError>(operation, {matrix_at(batch, first), " ", holds, " a NaN or an infinity"});
  }

 private:
  ByColumns(std::string_view operation, MatrixBatch const& sizes, Device device)
      : ByColumns{operation, sizes.batch, sizes.rows, sizes.columns, device} {}

  Tensor<S, B> memory_;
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

/// Calls `solved(op, tensors...)` with the operands in their compute dtype.
template <class Op> struct OnTensors {
  template <ScalarType S, Backend B> static auto run(Op const& op, auto const&... operands) {
    constexpr ScalarType C = compute_dtype(S);
    auto const back = [&]<class X>(X const& x) {
      constexpr ScalarType R = X::dtype() == C ? S : X::dtype();
      return HandleOf<R>{Access::handle(x.template to<R>().eval().contiguous())};
    };
    auto const results = solved(op, typed<C, B>(converted<C, S, B>(operands))...);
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
