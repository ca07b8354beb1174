// The expected texts are PyTorch's, less the "torch." before a dtype.
#include <iomanip>
#include <sstream>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

std::string printed(auto const& x) {
  std::ostringstream text;
  text << x;
  return text.str();
}

}  // namespace

TEST_CASE("floats print as whole numbers, with four decimals, or with an exponent") {
  CHECK(printed(tensor({1.0, 2.0})) == "tensor([1., 2.])");
  CHECK(printed(tensor({1.5, -2.25})) == "tensor([ 1.5000, -2.2500])");
  CHECK(printed(tensor({1e-5, 1.0})) == "tensor([1.0000e-05, 1.0000e+00])");
  CHECK(printed(tensor({1e9, 1.0})) == "tensor([1.0000e+09, 1.0000e+00])");
  CHECK(printed(tensor({not_a_number, inf, -1.0})) == "tensor([nan, inf, -1.])");
  CHECK(printed(tensor(3.5)) == "tensor(3.5000)");
}

TEST_CASE("a Scalar prints as a number of its kind") {
  std::ostringstream out;
  out << std::fixed << std::setprecision(1) << Scalar{0.26} << ' ' << Scalar{-3} << ' ' << Scalar{~std::uint64_t{0}}
      << ' ' << Scalar{std::complex{1., -2.}};
  CHECK(out.str() == "0.3 -3 18446744073709551615 (1.0,-2.0)");
}

TEST_CASE("a dtype is printed unless the values imply it") {
  CHECK(printed(tensor({1, -20, 300})) == "tensor([  1, -20, 300])");
  CHECK(printed(tensor({true, false})) == "tensor([ True, False])");
  CHECK(printed(tensor<f64>({0.1})) == "tensor([0.1000], dtype=float64)");
  CHECK(printed(tensor<u8>({1, 2})) == "tensor([1, 2], dtype=uint8)");
  CHECK(printed(tensor<f16>({0.5})) == "tensor([0.5000], dtype=float16)");
  CHECK(printed(tensor<c64>({std::complex{1.0, 2.0}, std::complex{-0.5, -1.0}})) ==
        "tensor([ 1.0000+2.j, -0.5000-1.j])");
}

TEST_CASE("an empty tensor prints what its brackets cannot show") {
  CHECK(printed(zeros({0})) == "tensor([])");
  CHECK(printed(zeros({0, 3})) == "tensor([], size=(0, 3))");
  CHECK(printed(zeros<i64>({0})) == "tensor([], dtype=int64)");
}

TEST_CASE("dims nest, and lines wrap at 80 columns") {
  CHECK(printed(arange(8).reshape({2, 2, 2})) ==
        "tensor([[[0, 1],\n"
        "         [2, 3]],\n"
        "\n"
        "        [[4, 5],\n"
        "         [6, 7]]])");
  CHECK(printed(arange<f32>(6).reshape({2, 3}).transpose(0, 1)) ==
        "tensor([[0., 3.],\n"
        "        [1., 4.],\n"
        "        [2., 5.]])");
  CHECK(printed(arange<f32>(20) / 8) ==
        "tensor([0.0000, 0.1250, 0.2500, 0.3750, 0.5000, 0.6250, 0.7500, 0.8750, 1.0000,\n"
        "        1.1250, 1.2500, 1.3750, 1.5000, 1.6250, 1.7500, 1.8750, 2.0000, 2.1250,\n"
        "        2.2500, 2.3750])");
}

TEST_CASE("a long tensor is summarised") {
  CHECK(printed(arange(2000)) == "tensor([   0,    1,    2,  ..., 1997, 1998, 1999])");
  CHECK(printed(arange(2000).reshape({40, 50})) ==
        "tensor([[   0,    1,    2,  ...,   47,   48,   49],\n"
        "        [  50,   51,   52,  ...,   97,   98,   99],\n"
        "        [ 100,  101,  102,  ...,  147,  148,  149],\n"
        "        ...,\n"
        "        [1850, 1851, 1852,  ..., 1897, 1898, 1899],\n"
        "        [1900, 1901, 1902,  ..., 1947, 1948, 1949],\n"
        "        [1950, 1951, 1952,  ..., 1997, 1998, 1999]])");
}

TEST_CASE("a stream's precision and notation are followed once they are set") {
  auto const under = [](auto const& manipulator) {
    std::ostringstream text;
    text << manipulator << tensor<f64>({1.000000002, 20});
    return text.str();
  };
  CHECK(under(std::setprecision(9)) == "tensor([ 1.000000002, 20.000000000], dtype=float64)");
  CHECK(under(std::scientific) == "tensor([1.000000e+00, 2.000000e+01], dtype=float64)");
  CHECK(under(std::fixed) == "tensor([ 1.000000, 20.000000], dtype=float64)");
}
