// A sparse tensor whose values are a jet.
#pragma once
#include "../sparse/create.hpp"
#include "jet.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType S, Backend B, class Order>
class Jet<SparseTensor<S, B>, Order>
    : public base::SparseMembers<Jet<SparseTensor<S, B>, Order>, Jet<Tensor<S, B>, Order>> {
  using Values = Jet<Tensor<S, B>, Order>;

 public:
  [[nodiscard]] SparseTensor<S, B> detach() const {
    return with_sparse_face(with_values(this->entries(), this->values().detach()));
  }

 private:
  friend Access;
  friend base::SparseMembers<Jet, Values>;

  Jet(Access /*key*/, Entries<Values> const& checked) : base::SparseMembers<Jet, Values>{checked} {}
  void take(Jet const& updated) { *this = updated; }
};

}  // namespace tenet::detail::inline TENET_TARGET
