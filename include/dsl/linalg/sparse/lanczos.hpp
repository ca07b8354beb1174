// A few eigenpairs of a Hermitian operator, by Lanczos's method with thick restarts.
#pragma once
#include "../tensor/spectra.hpp"
#include "krylov.hpp"

namespace tenet::detail {

struct SpectrumEnd {
  static constexpr std::string_view operation = "which", words[]{"LM", "SM", "LA", "SA"};
  enum class Value : std::uint8_t { largest_size, smallest_size, largest, smallest };
};

struct SpectrumOptions {
  Choice<SpectrumEnd> which = "LM";
  std::optional<double> sigma{};
  std::optional<int64_t> ncv{}, maxiter{};
  double tol = 0;
};

inline namespace TENET_TARGET {

template <class T> class Lanczos {
 public:
  /// `start` is a vector, which may be zeros.
  Lanczos(std::string_view operation, std::function<T(T const&)> multiply, T const& start, int64_t wanted,
          SpectrumOptions const& options)
      : operation_{operation},
        multiply_{std::move(multiply)},
        options_{options},
        wanted_{wanted},
        most_{smaller(options.ncv.value_or(larger(2 * wanted + 1, 30)), start.numel())} {
    if (wanted < 1 || wanted > start.numel())
      fail<ValueError>(operation, {"k must lie in [1, ", start.numel(), "], not ", wanted});
    if (most_ < smaller(wanted + 3, start.numel()) || !(options.tol >= 0) || options.maxiter.value_or(1) < 1)
      fail<ValueError>(operation, {"ncv must be at least k + 3, maxiter positive, and tol not negative"});
    basis_ = start.new_empty({most_ + 1, start.numel()});
    projected_ = zeros<f64, Host>({most_, most_});
    starts_at_random_ = go_on_from(start.clone(), 0, 0) == 0;
  }

  /// The eigenvectors, as rows.
  [[nodiscard]] T run() {
    // One vector leads to only one of each eigenvalue's copies, so fresh ones follow until they find nothing better.
    std::optional<double> total;
    int64_t const size = basis_.size(1), limit = options_.maxiter.value_or(10 * size);
    for (int64_t restarts = 0, kept = 0, end = 0; restarts < limit;) {
      // A look at the small problem pays only where steps are dear.
      int64_t const next_look = size < 20000 ? most_ : smaller(larger(end + 3, larger(kept, wanted_) + 10), most_);
      for (; end < next_look; ++end) step(end, end > kept);
      auto const [found, turns] = Eigh{}(projected_.narrow(0, 0, end).narrow(1, 0, end));
      usual_value = sort(abs(found)).values.item(end / 2);
      Tensor<i64, Host> const order = argsort(badness(found));
      Small const values = found[order], vectors = turns.t()[order], misses = abs(vectors.select(1, -1)) * coupling_;
      Small const enough = clamp(abs(values) * std::fmax(options_.tol, 16 * epsilon), norm_ * epsilon),
                  ranks = badness(values);
      bool const has_converged = all((misses <= enough).narrow(0, 0, wanted_)).item();
      double const sum_now = sum(ranks.narrow(0, 0, wanted_)).item();
      bool const is_unchanged = total && sum_now >= *total - 10 * sum(enough.narrow(0, 0, wanted_)).item();
      if (end == size || (has_converged && wanted_ == 1 && starts_at_random_) ||
          (has_converged && is_unchanged &&
           misses.item(wanted_) <=
               std::fmax(enough.item(wanted_), 0.01 * (ranks.item(wanted_) - ranks.item(wanted_ - 1)))))
        return combined(vectors.narrow(0, 0, wanted_));

      bool const starts_afresh = has_converged && !is_unchanged;
      if (!starts_afresh && end < most_) continue;
      ++restarts;
      end = kept = starts_afresh ? wanted_ : (wanted_ + most_) / 2;
      basis_.narrow(0, 0, kept).copy_(combined(vectors.narrow(0, 0, kept)));
      projected_.zero_().diagonal().narrow(0, 0, kept).copy_(values.narrow(0, 0, kept));
      if (starts_afresh) total = sum_now;
      if (starts_afresh) go_on_from(zeros_like(basis_[0]), kept, 0);
      else basis_[kept] = basis_[most_];
    }
    fail<ValueError>(operation_, {"did not converge in ", limit,
                                  " restarts; raise maxiter, ncv or tol, or give a sigma near the values"});
  }

  double usual_value = 0;  // the median size of the eigenvalues that were seen

 private:
  static constexpr Backend Host = host_of<T::backend()>;
  static constexpr double epsilon = epsilon_of<T::dtype()>;
  using Small = Tensor<f64, Host>;

  /// Adds the image of vector j to the basis. Once its two known parts are gone, one pass over the others is enough.
  void step(int64_t j, bool follows_step) {
    T const own = basis_[j], image = multiply_(own);
    double const length = length_of(image), along = std::real(inner_number(own, image)),
                 back = follows_step ? coupling_ : 0;
    if (!std::isfinite(length)) fail<ValueError>(operation_, {"the matrix has an entry that is not finite"});
    T const next = image - own * along - basis_[larger(j - 1, 0)] * back;
    Small const row = projected_[j].narrow(0, 0, j + 1);
    row.copy_(real(orthogonalise(next, basis_.narrow(0, 0, j + 1), 0.7)));
    row[j] += along;
    row[larger(j - 1, 0)] += back;
    norm_ = std::fmax(norm_, length);
    coupling_ = j + 1 == next.numel() ? 0 : go_on_from(next, j + 1, length * epsilon);
  }

  [[nodiscard]] Small badness(Small const& values) const {
    using enum SpectrumEnd::Value;
    auto const end = options_.which.value;
    return (end == largest_size || end == smallest_size ? Small{abs(values)} : values) *
           (end == largest_size || end == largest ? -1 : 1);
  }

  [[nodiscard]] T combined(Small const& weights) const {
    return matmul(weights.template to<T::dtype(), T::backend()>(basis_.device()), basis_.narrow(0, 0, weights.size(1)));
  }

  /// Makes a vector the next in the basis, and gives its length. If it is as good as zero, a random one stands in.
  double go_on_from(T next, int64_t place, double negligible) {
    double const length = length_of(next);
    if (length <= negligible) {
      next = randn_like(next, generator_);
      if (place > 0) orthogonalise(next, basis_.narrow(0, 0, place), 1);
    }
    basis_[place] = next / (length <= negligible ? length_of(next) : length);
    return length <= negligible ? 0 : length;
  }

  std::string_view operation_;
  std::function<T(T const&)> multiply_;
  SpectrumOptions options_;
  int64_t wanted_, most_;
  T basis_;
  Small projected_;      // the operator in that basis, below the diagonal
  double coupling_ = 0;  // of the last vector with the next
  double norm_ = 0;      // of the operator, at least
  bool starts_at_random_;
  Generator generator_;
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail
