// A tensor type that names the first operation to give a NaN, without a change to the code that it runs through.
#include <iostream>
#include <tenet/tenet.hpp>

using namespace tenet;

namespace {

struct Watched : Overridable {
  Tensor<f32> value;

  template <class T> static auto const& plain(T const& argument) {
    if constexpr (std::is_same_v<T, Watched>) return argument.value;
    else return argument;
  }

  template <class T> static void show([[maybe_unused]] T const& argument) {
    if constexpr (std::is_same_v<T, Watched>) std::cout << "  with " << argument.value << '\n';
  }

  // Of the operations that make a NaN, rather than hand one on, it reports each.
  template <class Op, class... Args> static Watched tensor_function(Op op, Args const&... args) {
    Tensor<f32> const result = op(plain(args)...);
    if (has_nan(result) && !(has_nan(plain(args)) || ...)) {
      std::cout << Op::name << " made a NaN: " << result << '\n';
      (show(args), ...);
    }
    return {{}, result};
  }

  template <class T> static bool has_nan([[maybe_unused]] T const& argument) {
    if constexpr (TensorLike<T>) return any(isnan(argument)).item();
    else return false;
  }
};

/// Ordinary generic code, which fails once a probability underflows to zero.
auto entropy(auto const& logits) {
  auto const probabilities = softmax(logits, -1);
  return -sum(probabilities * log(probabilities), -1);
}

}  // namespace

int main() try {
  Watched const result = entropy(Watched{{}, tensor<f32>({{1, 2}, {0, 200}})});
  std::cout << "entropy: " << result.value << '\n';
} catch (std::exception const& error) {
  std::cerr << "trace_nan: " << error.what() << '\n';
  return 1;
}
