// Products against plain loops. The operands are small whole numbers, so any order of summation is exact.
#include <map>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

Array naive_matmul(Array const& a, Array const& b) {
  Integers const sizes = broadcast(replaced(a.sizes, -1, 1), replaced(b.sizes, -2, 1));
  return tabulate(sizes, [&](Integers const& at) {
    Integers left = at, right = at;
    double dot = 0;
    for (int64_t k = 0; k < a.size(-1); ++k) {
      item(left, -1) = item(right, -2) = k;
      dot += a.at(left) * b.at(right);
    }
    return dot;
  });
}

template <ScalarType S>
void check_matmul(RandomSource& random, Integers const& left, Integers const& right, int64_t reach = 4) {
  Tensor<S> const a = wholes<S>(random, left, -reach, reach), b = wholes<S>(random, right, -reach, reach);
  CAPTURE(S, left, a.strides(), right, b.strides());
  CHECK(matches(matmul(a, b), naive_matmul(array_of(a), array_of(b))));
}

template <ScalarType S> void check_odd_sizes(int64_t reach) {
  RandomSource random{22};
  for (int round = 0; round < 150; ++round) {
    int64_t const limit = round < 100 ? 17 : 70;
    int64_t const m = random.integer(1, limit), k = random.integer(1, limit), n = random.integer(1, limit);
    check_matmul<S>(random, {m, k}, {k, n}, reach);
  }
}

/// Sums over every assignment of values to the letters.
Array naive_einsum(std::vector<std::string> const& terms, std::vector<Array> const& operands,
                   std::string const& output) {
  std::map<char, int64_t> extents;
  for (std::size_t t = 0; t < terms.size(); ++t)
    for (std::size_t d = 0; d < terms[t].size(); ++d) extents[terms[t][d]] = operands[t].sizes[d];
  std::string letters = output;
  for (auto const& [letter, extent] : extents)
    if (output.find(letter) == std::string::npos) letters += letter;
  Integers sizes, summed;
  for (char const letter : letters) sizes.push_back(extents[letter]);
  for (auto dim = std::ssize(output); dim < std::ssize(letters); ++dim) summed.push_back(dim);
  Array const products = tabulate(sizes, [&](Integers const& at) {
    double product = 1;
    for (std::size_t t = 0; t < terms.size(); ++t) {
      Integers position;
      for (char const letter : terms[t]) position.push_back(at[letters.find(letter)]);
      product *= operands[t].at(position);
    }
    return product;
  });
  return fold(products, summed, total);
}

}  // namespace

TEST_CASE("matmul matches a loop at odd sizes and in any layout") {
  check_odd_sizes<f32>(9);
  check_odd_sizes<f64>(100'000);
  check_odd_sizes<f16>(3);
  check_odd_sizes<i32>(1000);
  check_odd_sizes<i64>(1'000'000);
}

TEST_CASE("a vector times a dense matrix matches a loop, on either side and across bands and spans") {
  RandomSource random{25};
  for (auto const& [depth, length] : {std::pair{32, 32}, {131, 47}, {67, 4133}, {1030, 150}}) {
    Tensor<f32> const matrix = wholes<f32>(random, {depth, length}, -4, 4).contiguous();
    Tensor<f32> const row = wholes<f32>(random, {1, depth}, -4, 4).contiguous();
    Array const expected = naive_matmul(array_of(row), array_of(matrix));
    for (Tensor<f32> const& laid : {matrix, matrix.transpose(0, 1).contiguous().transpose(0, 1)}) {
      CAPTURE(depth, length, laid.strides());
      CHECK(matches(matmul(row, laid), expected));
      CHECK(matches(matmul(laid.transpose(0, 1), row.transpose(0, 1)).transpose(0, 1), expected));
    }
  }
}

TEST_CASE("matmul matches a loop across its blocks") {
  RandomSource random{23};
  for (Integers const& mkn : std::vector<Integers>{
           {131, 1100, 67}, {1030, 35, 70}, {29, 33, 4200}, {1, 1500, 301}, {301, 1500, 1}, {2, 70'001, 3}}) {
    check_matmul<f32>(random, {mkn[0], mkn[1]}, {mkn[1], mkn[2]});
    check_matmul<f64>(random, {mkn[0], mkn[1]}, {mkn[1], mkn[2]});
  }
}

TEST_CASE("linear matches a loop at each number of rows where its method changes") {
  RandomSource random{26};
  for (auto const& [depth, columns] : {std::pair{331, 123}, {1061, 53}, {130, 301}}) {
    // Part of a wider weight, so that its rows lie apart.
    Tensor<f32> const weight = wholes<f32>(random, {columns, depth + 5}, -4, 4).contiguous().narrow(1, 2, depth);
    for (int64_t const rows : {3, 4, 5, 7, 16, 17, 31, 32, 33, 43, 46, 72}) {
      Tensor<f32> const laid = wholes<f32>(random, {rows, depth}, -4, 4), x = rows % 2 == 0 ? laid : laid.contiguous(),
                        bias = arange<f32>(columns);
      CAPTURE(rows, depth, columns, x.strides());
      CHECK(matches((linear(x, weight, bias) - bias).eval(),
                    naive_matmul(array_of(x), array_of(weight.transpose(0, 1)))));
    }
  }
}

TEST_CASE("matmul broadcasts its batch dims") {
  RandomSource random{24};
  for (int round = 0; round < 80; ++round) {
    Integers const batch{random.integer(1, 3), random.integer(1, 9)};
    Integers left = random.broadcastable_to(batch), right = random.broadcastable_to(batch);
    int64_t const inner = random.integer(1, 35);
    left.insert(left.end(), {random.integer(1, 20), inner});
    right.insert(right.end(), {inner, random.integer(1, 35)});
    check_matmul<f32>(random, left, right);
  }
}

TEST_CASE("long stacks of tiny matrices, and tall narrow ones, match a loop") {
  RandomSource random{26};
  for (int64_t const n : {2, 3, 4, 6}) {
    check_matmul<f32>(random, {3, 500, n, n}, {500, n, n});
    check_matmul<f64>(random, {1501, n, n}, {1501, n, 1});
    check_matmul<f32>(random, {5001, n}, {n, 3});
  }
}

TEST_CASE("a complex product is that of the parts, across its blocks and in any layout") {
  RandomSource random{27};
  for (Integers const& mkn : std::vector<Integers>{{3, 3, 3}, {19, 300, 131}, {2, 17, 5}}) {
    Tensor<f32> const a = wholes<f32>(random, {mkn[0], mkn[1]}), b = wholes<f32>(random, {mkn[0], mkn[1]});
    Tensor<f32> const c = wholes<f32>(random, {mkn[1], mkn[2]}), d = wholes<f32>(random, {mkn[1], mkn[2]});
    Tensor<c64> const left = make_complex(a, b), right = make_complex(c, d),
                      expected = make_complex(matmul(a, c) - matmul(b, d), matmul(a, d) + matmul(b, c));
    CHECK(equal(matmul(left, right), expected));
    CHECK(equal(matmul(right.transpose(0, 1), left.transpose(0, 1)), expected.transpose(0, 1)));
  }
}

TEST_CASE("a vector counts as a row on the left and a column on the right") {
  RandomSource random{25};
  for (int64_t const n : {1, 2, 15, 16, 17, 67, 301}) {
    Tensor<f32> const v = wholes<f32>(random, {n}), m = wholes<f32>(random, {2, n, n});
    CAPTURE(n, v.strides(), m.strides());
    CHECK(matches(matmul(v, v), naive_einsum({"i", "i"}, {array_of(v), array_of(v)}, "")));
    CHECK(matches(matmul(v, m), naive_einsum({"i", "bij"}, {array_of(v), array_of(m)}, "bj")));
    CHECK(matches(matmul(m, v), naive_einsum({"bij", "j"}, {array_of(m), array_of(v)}, "bi")));
  }
}

TEST_CASE("integer matmul keeps digits that a double would lose") {
  constexpr int64_t large = (int64_t{1} << 60) + 1;
  CHECK(matmul(tensor({large, int64_t{1}}), tensor({3, 4})).item() == 3 * large + 4);
}

TEST_CASE("einsum matches a loop on random equations") {
  RandomSource random{26};
  for (int round = 0; round < 400; ++round) {
    Integers extents(5);
    for (int64_t& extent : extents) extent = random.integer(1, 5);
    std::vector<std::string> terms(static_cast<std::size_t>(random.integer(1, 4)));
    std::vector<Tensor<f64>> operands;
    std::vector<Array> values;
    std::string equation, output;
    for (std::string& term : terms) {
      Integers sizes(static_cast<std::size_t>(random.integer(0, 3)));
      for (int64_t& size : sizes) {
        int64_t const letter = random.integer(0, 4);
        term += static_cast<char>('a' + letter);
        size = item(extents, letter);
        if (output.find(term.back()) == std::string::npos && random.integer(0, 2) == 0)
          output.insert(output.begin() + random.integer(0, std::ssize(output)), term.back());
      }
      equation += (operands.empty() ? "" : ",") + term;
      operands.push_back(wholes<f64>(random, sizes));
      values.push_back(array_of(operands.back()));
    }
    equation += "->" + output;
    CAPTURE(equation, extents);
    CHECK(matches(einsum(equation, operands), naive_einsum(terms, values, output)));
  }
}

TEST_CASE("einsum takes an ellipsis and an implicit output, at compile time too") {
  RandomSource random{27};
  Tensor<f64> const a = wholes<f64>(random, {2, 1, 3, 4}), b = wholes<f64>(random, {5, 4, 6});
  Array const expected = naive_matmul(array_of(a), array_of(b));
  CHECK(matches(einsum("...ij,...jk->...ik", a, b), expected));
  CHECK(matches(einsum<"...ij,...jk">(a, b), expected));
  CHECK(throws<Error>([&] { return einsum("abij,cjk->z", a, b); }, {"einsum"}));
  CHECK(throws<ShapeError>([&] { return einsum("abij,cik->k", a, b); }, {"einsum"}));
}

// From left to right, the first product would have 10^12 elements.
TEST_CASE("einsum contracts in a cheap order") {
  Tensor<f64> const v = ones<f64>({1'000'000});
  CHECK(einsum("i,j,i,j->", v, v, v, v).item() == 1e12);
}
