// From a row of a family's table to its cases: forward and backward, at each size, contiguous and not.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "ops/every_op/every_op.hpp"
#include "ops/every_op/operands.hpp"

namespace bench {

// What sets a row apart.
namespace traits {
inline constexpr unsigned usual = 0, no_gradient = 1, view = 2;
inline constexpr unsigned unchecked = 4;   // the libraries may rightly differ, as in random numbers
inline constexpr unsigned one_layout = 8;  // the operands' strides play no part
inline constexpr unsigned loose = 16;      // long f32 sums or ill-conditioned steps differ in their third digit
}  // namespace traits

// Another handle to a tensor, which can be written through.
auto handle_to(auto const& tensor) { return tensor; }

template <class Library> class Rows {
 public:
  std::vector<Case> cases;

  template <unsigned Traits, class Compute, class... Operands>
  void add(std::string const& op, Compute compute, Operands const&... given) {
    for (std::size_t size = 0; size < 3; ++size) {
      for (bool const turned : {false, true}) {
        if (turned && ((Traits & traits::one_layout) != 0 || ((given.shapes[0].size() < 2) && ...))) continue;
        auto const add_pass = [&](char const* pass, auto trial) {
          cases.push_back({op + '.' + pass + '.' + std::array{"small", "cached", "large"}[size] +
                               (turned ? ".turned" : ".contiguous"),
                           {},
                           [=, &given...](Inputs const& /*none*/) {
                             Trial result = trial(Loaded<Operands>{given, size, turned}...);
                             if ((Traits & traits::unchecked) != 0) result.values = nullptr;
                             return result;
                           },
                           (Traits & traits::loose) != 0 ? 2e-2 : 1e-3});
        };
        add_pass("forward", [=](auto const&... loaded) { return forward<Traits>(compute, loaded.plain()...); });
        if constexpr ((Traits & traits::no_gradient) == 0)
          add_pass("backward", [=](auto const&... loaded) { return backward(compute, loaded...); });
      }
    }
  }

 private:
  template <class Operand> struct Loaded;
  template <operands::Kind K> struct Loaded<operands::Operand<K>> {
    using Stored = decltype(Library::template load<K>(std::declval<Input>()));
    static constexpr bool learns = K == operands::Kind::value;

    std::int64_t dim;  // where the last dim belongs, or -1
    Stored stored;

    Loaded(operands::Recipe const& recipe, std::size_t size, bool turned)
        : dim{turned ? operands::turned_dim(recipe.shapes[size]) : -1}, stored{shared(recipe, size, dim >= 0)} {}

    [[nodiscard]] auto shown(auto const& tensor) const { return dim < 0 ? tensor : Library::moved_last(tensor, dim); }
    [[nodiscard]] auto plain() const { return shown(stored); }
    [[nodiscard]] auto leaf() const {
      if constexpr (learns) return Library::leaf(stored);
      else return stored;
    }

    static Stored shared(operands::Recipe const& recipe, std::size_t size, bool turned) {
      static std::map<Input const*, Stored> tensors;
      Input const& input = operands::stored(recipe, size, turned);
      if (!tensors.contains(&input)) tensors.emplace(&input, Library::template load<K>(input));
      return tensors.at(&input);
    }
  };

  // libtorch may keep an operand's layout, so both libraries are asked for a row-major result.
  template <unsigned Traits> static Trial forward(auto compute, auto const&... plain) {
    return make_trial(
        [compute, held = std::tuple{plain...}] {
          if constexpr ((Traits & traits::view) != 0) return compute(held);
          else return Library::dense(compute(held));
        },
        [](auto const& result) { return Library::values(result); });
  }

  // This is the forward pass too. The leaves are contiguous, so both libraries deliver gradients in one layout.
  template <class... All> static Trial backward(auto compute, All const&... loaded) {
    [[maybe_unused]] typename Library::Recording const recording;
    auto const result = [compute, loaded...](auto const&... leaves) {
      return compute(std::tuple{loaded.shown(leaves)...});
    };
    return [&](auto const&... leaves) {
      return make_trial(
          [=, seed = Library::seed(result(leaves...), operands::stored(operands::flat, 2, false))] {
            [[maybe_unused]] typename Library::Recording const recording;
            result(leaves...).backward(seed);
            auto gradient = Library::gradient(std::get<0>(std::tie(leaves...)), seed);
            (Library::forget(leaves), ...);
            return gradient;
          },
          [](auto const& gradient) { return Library::values(gradient); });
    }(loaded.leaf()...);
  }
};

}  // namespace bench

#define BENCH_LIST(...) __VA_ARGS__
#define BENCH_QUOTED(...) #__VA_ARGS__
#define BENCH_TEXT(...) BENCH_QUOTED(__VA_ARGS__)

// One row: its name, its traits, its operands in parentheses, and the call. The first operand's gradient is compared.
#define ROW(name, traits, names, ...)           \
  table.add<traits>(                            \
      #name,                                    \
      [](auto const& given) {                   \
        auto const& [BENCH_LIST names] = given; \
        return __VA_ARGS__;                     \
      },                                        \
      BENCH_LIST names);
// A function of just its operands, which has one name in both libraries.
#define CALL(function, traits, names) ROW(function, traits, names, function names)
