// The derivatives of eigenvectors and singular vectors divide by the gaps between values. Where two are equal, the
// gradients of the factors settle the quotient only for some losses. The others are refused.
#pragma once
#include "../tensor/spectra.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Whether the loss has no use for a result, whose gradient `branch_of` then leaves at -0.
template <class T> bool is_unused(T const& grad) { return all(signbit(real(grad)) & (grad == 0)).item(); }

/// Zero where the numerator is.
template <class T> T quotient(T const& numerator, auto const& denominator) {
  return where(numerator == 0, 0, numerator / denominator);
}

template <class T> class Ties {
 public:
  /// The gradients of the vectors are columns.
  Ties(std::string_view operation, T const& values, T const& of_values, std::initializer_list<T> of_vectors)
      : operation_{operation}, values_{values}, of_values_{of_values}, of_vectors_{of_vectors} {}

  /// At (i, j), the numerator over value j less value i. The diagonal means nothing.
  [[nodiscard]] T over_gaps(T const& numerator) const {
    T const gaps = values_.unsqueeze(-2) - values_.unsqueeze(-1);
    if (numerator.numel() == 0) return numerator;
    Mask const is_tied = (abs(gaps) <= rounding()) & (identity_beside(gaps, gaps.size(-1)) == 0);
    if (!any(is_tied).item()) return numerator / gaps;
    Real scale = zeros_like(rounding());
    bool is_at_stake = false;
    for (T const& grad : of_vectors_) {
      scale = maximum(scale, amax(abs(grad), {-2, -1}, true));
      is_at_stake = is_at_stake || any(is_tied & mixes_with_values(grad)).item();
    }
    check(is_at_stake || any(is_tied & (abs(numerator) > scale * std::sqrt(epsilon_of<T::dtype()>))).item());
    return where(is_tied, 0, numerator / gaps);
  }

  /// Each column over its singular value. A matrix that is not square has further ones, which are zero.
  [[nodiscard]] T over_values(T const& numerator, T const& of_vectors) const {
    if (numerator.numel() == 0) return numerator;
    Mask const is_zero = abs(values_.unsqueeze(-2)) <= rounding();
    if (any(is_zero).item()) check(any(is_zero & mixes_with_values(of_vectors)).item());
    return quotient(numerator, values_.unsqueeze(-2));
  }

 private:
  using Real = RealOf<T::dtype(), T::backend()>;
  using Mask = Tensor<boolean, T::backend()>;

  [[nodiscard]] Real rounding() const {
    return amax(abs(values_.unsqueeze(-2)), -1, true) * (16 * epsilon_of<T::dtype()>);
  }

  /// The columns of which the loss may use both the vector and the value.
  [[nodiscard]] Mask mixes_with_values(T const& of_vectors) const {
    return ((of_values_.unsqueeze(-2) != 0) | any(of_vectors != 0, -2, true)) &
           (!is_unused(of_values_) && !is_unused(of_vectors));
  }

  void check(bool is_undetermined) const {
    if (is_undetermined)
      fail<GradError>(operation_, {"the loss depends on vectors whose values are equal, or zero, so that the factors "
                                   "cannot give its gradient; move the values apart, or use no such vector"});
  }

  std::string_view operation_;
  T values_, of_values_;
  std::vector<T> of_vectors_;
};

}  // namespace tenet::detail::inline TENET_TARGET
