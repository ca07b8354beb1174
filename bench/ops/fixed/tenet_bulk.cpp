#include <tenet/tenet.hpp>

#include "ops/fixed/tenet_items.hpp"

namespace bench {
namespace {

struct InBulk : TenetItems {
  template <class T, class... Operands> static Entry each(auto f) {
    return [f](Inputs const& in) {
      auto next = in.begin();
      std::tuple const tensors{tenet::tensor(items_of<T, Operands>(*next++))...};
      return make_trial([=] { return std::apply([f](auto const&... x) { return tenet::vmap(f, x...); }, tensors); },
                        [](auto const& results) { return std::get<0>(results).template to<tenet::f32>().to_vector(); });
    };
  }
};

}  // namespace

std::vector<Case> tenet_bulk() { return bulk_rows<InBulk>(); }

}  // namespace bench
