// Views, and reading and writing by indices and masks, against plain loops.
#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

int64_t whole(double value) { return static_cast<int64_t>(value); }

double& element(Array& array, Integers const& position) {
  int64_t flat = 0;
  for (std::size_t d = 0; d < position.size(); ++d) flat = flat * array.sizes[d] + position[d];
  return item(array.values, flat);
}

/// Subscripts that take all of the dims before `dim`, and `last` along it.
std::vector<Index> along(int64_t dim, Index const& last) {
  std::vector<Index> subscripts(static_cast<std::size_t>(dim), Slice{});
  subscripts.push_back(last);
  return subscripts;
}

/// Calls `check(random, x, its values, dim)` with writable random tensors.
template <ScalarType S> void for_each_case(auto check) {
  RandomSource random{21};
  for (Integers const& sizes : random.shapes()) {
    Array const values = tabulate(sizes, [&](Integers const&) { return static_cast<double>(random.integer(1, 100)); });
    Tensor<S> x = laid_out<S>(random, values);
    int64_t const dim = random.integer(0, std::ssize(sizes) - 1);
    CAPTURE(S, sizes, x.strides(), dim);
    check(random, x, values, dim);
  }
}

}  // namespace

TEST_CASE("slices, flips and joins hold the elements that their definitions give") {
  for_each_case<i16>([](RandomSource& random, Tensor<i16> const& x, Array const& values, int64_t dim) {
    int64_t const size = values.size(dim), start = random.integer(0, size - 1), step = random.integer(1, 3);
    auto const moved = [&](int64_t length, std::function<int64_t(int64_t)> const& source) {
      return tabulate(replaced(values.sizes, dim, length),
                      [&](Integers const& at) { return values.at(replaced(at, dim, source(item(at, dim)))); });
    };
    CHECK(matches(x.index(along(dim, Slice{.start = start - size, .stop = size + 5, .step = step})),
                  moved((size - start + step - 1) / step, [&](int64_t i) { return start + i * step; })));
    CHECK(matches(flip(x, dim), moved(size, [&](int64_t i) { return size - 1 - i; })));
    CHECK(matches(roll(x, start, dim), moved(size, [&](int64_t i) { return (i - start + size) % size; })));
    for (int64_t const shift : {-1, 1})
      CHECK(
          matches(roll(x.contiguous(), shift, dim), moved(size, [&](int64_t i) { return (i - shift + size) % size; })));
    CHECK(matches(cat({x, x.narrow(dim, 0, start)}, dim), moved(size + start, [&](int64_t i) { return i % size; })));
    CHECK(holds(x.reshape({-1}), values.values));
  });
}

TEST_CASE("elements a few apart are packed in order, in each width") {
  Values counting(101);
  std::iota(counting.begin(), counting.end(), 2);
  for (int64_t const step : {2, 3, 4}) {
    CAPTURE(step);
    CHECK(holds(cycled<u8>(counting, 101, step).clone(), counting));
    CHECK(holds(cycled<i16>(counting, 101, step).clone(), counting));
    CHECK(holds(cycled<f32>(counting, 101, step).clone(), counting));
    CHECK(holds(cycled<f64>(counting, 101, step).clone(), counting));
  }
}

TEST_CASE("a line is reversed, and narrow rows are picked, in each width") {
  RandomSource random{31};
  auto const check = [&]<ScalarType S>(int64_t width) {
    Tensor<S> const x = wholes<S>(random, {40, width}, 0, 100).contiguous();
    IndexTensor const rows = wholes<i64>(random, {57}, 0, 39);
    Array const values = array_of(x), picks = array_of(rows);
    CAPTURE(S, width);
    CHECK(matches(flip(x, 1),
                  tabulate({40, width}, [&](Integers const& at) { return values.at({at[0], width - 1 - at[1]}); })));
    CHECK(matches(index_select(x, 0, rows), tabulate({57, width}, [&](Integers const& at) {
                    return values.at({whole(picks.at({at[0]})), at[1]});
                  })));
  };
  for (int64_t const width : {2, 3, 4, 7, 13, 16, 33, 131}) {
    check.operator()<u8>(width);
    check.operator()<i16>(width);
    check.operator()<f32>(width);
    check.operator()<i64>(width);
  }
}

TEST_CASE("gathering matches a loop for each element width") {
  auto const check = [](RandomSource& random, auto const& x, Array const& values, int64_t dim) {
    int64_t const size = values.size(dim), count = random.integer(1, 2 * size);
    IndexTensor const each = wholes<i64>(random, replaced(values.sizes, dim, count), 0, size - 1);
    Array const picks = array_of(each);
    CHECK(matches(gather(x, dim, each), tabulate(picks.sizes, [&](Integers const& at) {
                    return values.at(replaced(at, dim, whole(picks.at(at))));
                  })));

    Tensor<i32> const list = wholes<i32>(random, {count}, -size, size - 1);
    Values const listed = array_of(list).values;
    CHECK(matches(x.index(along(dim, list)), tabulate(picks.sizes, [&](Integers const& at) {
                    return values.at(replaced(at, dim, (whole(item(listed, item(at, dim))) + size) % size));
                  })));
  };
  for_each_case<u8>(check);
  for_each_case<f32>(check);
  for_each_case<f64>(check);
}

TEST_CASE("scattering matches a loop") {
  for_each_case<f32>([](RandomSource& random, Tensor<f32>& x, Array const& values, int64_t dim) {
    int64_t const size = values.size(dim);
    IndexTensor const each = wholes<i64>(random, values.sizes, 0, size - 1),
                      list = wholes<i64>(random, {size}, 0, size - 1);
    Tensor<f32> const source = wholes<f32>(random, values.sizes);
    Array const picks = array_of(each), listed = array_of(list), addends = array_of(source);
    Array marked = values, by_element = values, by_list = values;
    for_each_position(values.sizes, [&](Integers const& at) {
      element(marked, replaced(at, dim, whole(picks.at(at)))) = -1;
      element(by_element, replaced(at, dim, whole(picks.at(at)))) += addends.at(at);
      element(by_list, replaced(at, dim, whole(item(listed.values, item(at, dim))))) += addends.at(at);
    });
    CHECK(matches(scatter(x, dim, each, -1), marked));
    CHECK(matches(index_add(x, dim, list, source), by_list));
    CHECK(matches(index_add(x.to<f64>(), dim, list, source.to<f64>()), by_list));
    x.scatter_add_(dim, each, source);
    CHECK(matches(x, by_element));
  });
  Tensor<f32> const terms = tensor({0x1p30F, 1.0F, 1.0F});
  CHECK(index_add(zeros<f64>({1}), 0, zeros<i64>({3}), terms.to<f64>()).item() == 0x1p30 + 2);
}

TEST_CASE("a mask reads and writes in row-major order") {
  for_each_case<i32>([](RandomSource& random, Tensor<i32>& x, Array const& values, int64_t /*dim*/) {
    BoolTensor const mask = wholes<boolean>(random, values.sizes, 0, 1);
    Array const kept = array_of(mask);
    Values selected, coordinates;
    Array const numbered = tabulate(values.sizes, [&](Integers const& at) {
      if (kept.at(at) == 0) return values.at(at);
      selected.push_back(values.at(at));
      for (int64_t const coordinate : at) coordinates.push_back(static_cast<double>(coordinate));
      return static_cast<double>(selected.size() - 1);
    });
    CHECK(holds(x[mask], selected));
    CHECK(holds(nonzero(mask), coordinates));
    x[mask] = arange<i32>(selected.size());
    CHECK(matches(x, numbered));
  });
}

TEST_CASE("index tensors broadcast, and their dims go first unless they are adjacent") {
  Tensor<i32> const x = arange<i32>(24).reshape({2, 3, 4});
  IndexTensor const column = tensor({{1}, {0}}), row = tensor({2, 0, -1});
  CHECK(matches(x.index(Slice{.start = 1}, column, row), {{1, 2, 3}, {18, 16, 19, 14, 12, 15}}));
  CHECK(matches(x.index(column, Slice{.start = 2}, row), {{2, 3, 1}, {22, 20, 23, 10, 8, 11}}));
}

TEST_CASE("a scatter reads its source and its indices before it writes") {
  IndexTensor x = tensor({1, 2, 3, 0});
  x[x] = x * 10;
  CHECK(holds(x, {0, 10, 20, 30}));
  x[tensor({3, 2, 1, 0})] = x;
  CHECK(holds(x, {30, 20, 10, 0}));
}

TEST_CASE("a refused write leaves the destination as it was") {
  Tensor<i32> x = tensor<i32>({1, 2, 3});
  CHECK(throws<IndexError>([&] { x[tensor({0, 1, -4})] = 9; }, {"-4"}));
  CHECK(throws<IndexError>([&] { x.index_add_(0, tensor({0, 3}), ones<i32>({2})); }, {"index_add_", "3"}));
  CHECK(throws<ShapeError>([&] { x[tensor({0, 1})] = ones<i32>({3}); }, {"[3]", "[2]"}));
  CHECK(throws<ShapeError>([&] { x += ones<i32>({2, 3}); }, {"[2, 3]", "[3]"}));
  CHECK(throws<Error>([&] { x[tensor({true, false})] = 9; }, {"[2]"}));
  CHECK(throws<Error>([&] { x.fill_(1e10); }, {"int32"}));
  CHECK(holds(x, {1, 2, 3}));
}
