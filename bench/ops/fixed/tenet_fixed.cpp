#include "ops/fixed/tenet_items.hpp"

namespace bench {
namespace {

struct OneByOne : TenetItems {
  template <class T, class... Operands> static Entry each(auto f) {
    return [f](Inputs const& in) {
      auto next = in.begin();
      return std::apply([f](auto const&... items) { return one_by_one(f, items...); },
                        std::tuple<decltype(items_of<T, Operands>(*next))...>{items_of<T, Operands>(*next++)...});
    };
  }
};

}  // namespace

std::vector<Case> tenet_fixed() { return fixed_rows<OneByOne>(); }

}  // namespace bench
