// The rows of some tensors, a batch at a time.
#pragma once
#include "../../ops/create/random.hpp"
#include "../../tensor/tensor.hpp"

namespace tenet {

/// The settings of `batches`.
struct BatchesOptions {
  bool shuffle = false, drop_last = false;
};

namespace detail::inline TENET_TARGET {

/// A range whose items are made when they are asked for.
template <class Make> class MadeItems {
 public:
  struct Iterator {
    using value_type = std::invoke_result_t<Make const&, int64_t>;
    using difference_type = std::ptrdiff_t;
    MadeItems const* range = nullptr;
    int64_t at = 0;

    value_type operator*() const { return (*range)[at]; }
    Iterator& operator++() { return *this = {range, at + 1}; }
    Iterator operator++(int) { return {range, at++}; }
    bool operator==(Iterator const&) const = default;
  };

  MadeItems(int64_t count, Make make) : count_{count}, make_{std::move(make)} {}

  [[nodiscard]] int64_t size() const { return count_; }
  [[nodiscard]] auto operator[](int64_t at) const { return make_(wrap_index("batches", at, 0, count_)); }
  [[nodiscard]] Iterator begin() const { return {this, 0}; }
  [[nodiscard]] Iterator end() const { return {this, count_}; }

 private:
  int64_t count_;
  Make make_;
};

/// A function from a stretch of the order to a copy of those rows of x.
template <class X> auto row_picker(X const& x, IndexTensor const& order) {
  auto const whole = x.eval();
  auto const rows = [&] {
    if constexpr (ErasedKind<Detached<X>>) return Dependent<X, AnyTensor>{order}.to(whole.device());
    else return Tensor<i64, X::backend()>{Dependent<X, IndexTensor>{order}.template to<X::backend()>(whole.device())};
  }();
  return [=](int64_t first, int64_t count) { return index_select(whole, 0, rows.narrow(0, first, count)).eval(); };
}

}  // namespace detail::inline TENET_TARGET

namespace tenet_functions::inline TENET_TARGET {

/// One pass over tensors with as many rows each: a range of tuples, with copies of `size` rows of each tensor.
template <TensorLike First, TensorLike... Rest>
[[nodiscard]] auto batches(std::tuple<First, Rest...> const& tensors, std::int64_t size, BatchesOptions options = {},
                           Generator& generator = default_generator()) {
  using namespace detail;
  if (size < 1) fail<ValueError>("batches", {"the size must be at least 1, not ", size});
  Sizes const first = std::get<0>(tensors).sizes();
  auto const check = [&](Sizes const& sizes) {
    if (sizes.empty() || sizes[0] != first[0])
      fail<ShapeError>("batches", {"the shapes ", first, " and ", sizes, " do not have as many rows"});
  };
  std::apply([&](auto const&... each) { (check(each.sizes()), ...); }, tensors);
  int64_t const rows = first[0], count = rows / size + (options.drop_last || rows % size == 0 ? 0 : 1);
  IndexTensor const order =
      options.shuffle ? randperm(Dependent<First, int64_t>{rows}, generator) : arange(Dependent<First, int64_t>{rows});
  auto const pickers = std::apply([&](auto const&... each) { return std::tuple{row_picker(each, order)...}; }, tensors);
  return MadeItems{count, [=](int64_t i) {
                     int64_t const start = i * size, length = smaller(size, rows - start);
                     return std::apply([&](auto const&... pick) { return std::tuple{pick(start, length)...}; },
                                       pickers);
                   }};
}

/// The same for one tensor, without the tuples.
template <TensorLike X>
[[nodiscard]] auto batches(X const& x, std::int64_t size, BatchesOptions options = {},
                           Generator& generator = default_generator()) {
  auto const tuples = batches(std::tuple{x}, size, options, generator);
  return detail::MadeItems{std::ssize(tuples), [tuples](std::int64_t i) { return std::get<0>(tuples[i]); }};
}

}  // namespace tenet_functions::inline TENET_TARGET
}  // namespace tenet
