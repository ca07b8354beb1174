// LAPACK's routines on one matrix, which lies by columns with no gaps and is not empty. Each gives its `info`.
#pragma once
#include <tbb/task.h>

#include "../../../dsl/expr/kernels.hpp"
#include "../memory.hpp"
#include "../threads.hpp"
#include "lapack_calls.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <class T> struct Lapack {
  using Real = decltype(std::abs(T{}));
  using Pivot = int;
  static constexpr bool takes_wide_matrices = true;
  static constexpr bool is_complex = !std::is_same_v<T, Real>;

  /// Calls f for each matrix of a batch. Either TBB shares out the matrices or LAPACK the work on each, never both.
  template <class F> static void for_each(int64_t count, int64_t side, F const& f) {
    lapack::check_integer_width();
    int const threads = tbb::task::current_context() != nullptr ? 1 : thread_count();
    bool const shares_batch = count >= (side < 256 ? 2 : threads);
    process::BlasThreads const limit{shares_batch || side < 128 ? 1 : threads};
    int64_t const work = count * (4096 + smaller(side, 256) * smaller(side, 256) * 256);
    parallel_ranges(count, shares_batch ? work : 0, [&](int64_t first, int64_t last) {
      for (; first < last; ++first) f(first);
    });
  }

  static int factor_lu(int m, int n, T* a, int* pivots) { return lapack::call(lapack::getrf<T>, m, n, a, m, pivots); }

  static int solve_lu(int n, int columns, T const* lu, int const* pivots, T* b) {
    return lapack::call(lapack::getrs<T>, 'N', n, columns, lu, n, pivots, b, n);
  }

  /// Not every LAPACK notices a pivot that is not finite.
  static int factor_cholesky(int n, T* a) {
    int const info = lapack::call(lapack::potrf<T>, 'L', n, a, n);
    for (int j = 0; j < n && info == 0; ++j)
      if (!std::isfinite(std::real(a[int64_t{j} * n + j]))) return j + 1;
    return info;
  }

  static int solve_triangular(bool upper, bool unit, int n, int columns, T const* a, T* b) {
    return lapack::call(lapack::trtrs<T>, upper ? 'U' : 'L', 'N', unit ? 'U' : 'N', n, columns, a, n, b, n);
  }

  static int factor_qr(int m, int n, T* a, T* scales) {
    return with_room([&](T* work, int size) { return lapack::call(lapack::geqrf<T>, m, n, a, m, scales, work, size); });
  }

  /// Makes n columns of Q from the first k reflectors.
  static int form_q(int m, int n, int k, T* a, T const* scales) {
    return with_room(
        [&](T* work, int size) { return lapack::call(lapack::orgqr<T>, m, n, k, a, m, scales, work, size); });
  }

  /// Reads the lower triangle.
  static int hermitian_eigen(bool vectors, int n, T* a, Real* values) {
    int const reals = checked(is_complex && vectors ? 1 + 5.0 * n + 2.0 * n * n : n), integers = 3 + 5 * n;
    Scratch<Real> const real_room{reals};
    Scratch<int> const integer_room{integers};
    char const job = vectors ? 'V' : 'N';
    checked(vectors ? 1 + 6.0 * n + 2.0 * n * n : n);
    return with_room([&](T* work, int size) {
      if constexpr (is_complex)
        return lapack::call(lapack::syevd<T>, job, 'L', n, a, n, values, work, size, real_room.data(), reals,
                            integer_room.data(), integers);
      else return lapack::call(lapack::syevd<T>, job, 'L', n, a, n, values, work, size, integer_room.data(), integers);
    });
  }

  /// `vectors` may be null.
  static int general_eigen(int n, T* a, std::complex<Real>* values, std::complex<Real>* vectors) {
    char const job = vectors != nullptr ? 'V' : 'N';
    Scratch<Real> const room{int64_t{n} * (is_complex || vectors == nullptr ? 2 : 2 + n)};
    Real *const re = room.data(), *const im = re + n, *const packed = im + n;
    if constexpr (is_complex) {
      return with_room([&](T* work, int size) {
        return lapack::call(lapack::geev<T>, 'N', job, n, a, n, values, a, 1, vectors, n, work, size, re);
      });
    } else {
      int const info = with_room([&](T* work, int size) {
        return lapack::call(lapack::geev<T>, 'N', job, n, a, n, re, im, a, 1, packed, n, work, size);
      });
      // The two vectors of a conjugate pair share a column of real parts and one of imaginary parts.
      for (int64_t j = 0; j < n && info == 0; ++j) {
        values[j] = {re[j], im[j]};
        Real const* const parts = packed + (im[j] < 0 ? j - 1 : j) * n;
        for (int64_t i = 0; i < n && vectors != nullptr; ++i)
          vectors[j * n + i] = {parts[i], im[j] == 0 ? 0 : im[j] < 0 ? -parts[n + i] : parts[n + i]};
      }
      return info;
    }
  }

  /// The job is 'N' for no vectors, 'S' for the reduced ones and 'A' for all.
  static int singular(char job, int m, int n, T* a, Real* values, T* u, T* vh) {
    double const least = std::min(m, n), most = std::max(m, n);
    checked(job == 'N' ? 8 * most : 4 * least * least + 7 * least + most);
    Scratch<Real> const real_room{
        !is_complex ? 0 : checked(job == 'N' ? 7 * least : least * std::max(5 * least + 7, 2 * most + 2 * least + 1))};
    Scratch<int> const integer_room{8 * smaller(m, n)};
    int const rows_of_vh = job == 'A' ? n : std::min(m, n);
    return with_room([&](T* work, int size) {
      if constexpr (is_complex)
        return lapack::call(lapack::gesdd<T>, job, m, n, a, m, values, u, m, vh, rows_of_vh, work, size,
                            real_room.data(), integer_room.data());
      else
        return lapack::call(lapack::gesdd<T>, job, m, n, a, m, values, u, m, vh, rows_of_vh, work, size,
                            integer_room.data());
    });
  }

  /// b has room for as many rows as a has rows or columns.
  static int least_squares(int m, int n, int columns, T* a, T* b, Real* values, Real cutoff, int* rank) {
    auto const run = [&](T* work, int size, [[maybe_unused]] Real* reals, int* integers) {
      if constexpr (is_complex)
        return lapack::call(lapack::gelsd<T>, m, n, columns, a, m, b, std::max(m, n), values, cutoff, rank, work, size,
                            reals, integers);
      else
        return lapack::call(lapack::gelsd<T>, m, n, columns, a, m, b, std::max(m, n), values, cutoff, rank, work, size,
                            integers);
    };
    T wanted{};
    Real reals = 1;
    int integers = 1;
    run(&wanted, -1, &reals, &integers);
    // Before version 3.2.2 a query leaves these two alone. The formulas are LAPACK's, for leaves of 25 rows or fewer.
    double const least = std::min(m, n), levels = std::ceil(std::log2(least)) + 1;
    integers = std::max(integers, checked(least * (3 * levels + 11)));
    if (is_complex && reals <= 1) reals = static_cast<Real>(least * (61 + 8 * levels + columns) + 77.0 * columns + 676);
    Scratch<T> const room{rounded_up(wanted)};
    Scratch<Real> const real_room{rounded_up(reals)};
    Scratch<int> const integer_room{integers};
    return run(room.data(), rounded_up(wanted), real_room.data(), integer_room.data());
  }

 private:
  static int checked(double count) {
    if (!(count >= 0 && count < 0x1p31 - 1))
      fail<ValueError>("linalg", {"this matrix needs more working memory than LAPACK's 32-bit integers can count"});
    return static_cast<int>(count);
  }

  /// LAPACK gives a size as a floating number, which may have been rounded down.
  static int rounded_up(T size) { return checked(std::real(size) * (1 + 0x1p-22) + 1); }

  /// Asks a routine how much room it wants, and runs it in that.
  template <class F> static int with_room(F const& f) {
    T wanted{};
    f(&wanted, -1);
    Scratch<T> const room{rounded_up(wanted)};
    return f(room.data(), rounded_up(wanted));
  }
};

template <class T> struct SolverOf<CPU, T> : std::type_identity<Lapack<T>> {};

}  // namespace tenet::detail::inline TENET_TARGET
