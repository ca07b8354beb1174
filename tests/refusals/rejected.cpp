// Mistakes that must not compile. CASE=0 compiles; every other case gives exactly one error.
// A "refused" comment marks the line that the compiler must point to, and gives a pattern for the error.
#include <tenet/tenet.hpp>

using namespace tenet;
using namespace tenet::indexing;

inline constexpr struct Batch : NamedDim {
} batch;
inline constexpr struct Feature : NamedDim {
} feature;

template <auto... Extents> using F32 = Tensor<f32, CPU, Shape<Extents...>>;

void mistakes(Tensor<f32> f, Tensor<f64> d, Tensor<i32> i, Tensor<u8> bytes, Tensor<boolean> b, Tensor<c64> c,
              Tensor<f32, CUDA> gpu, F32<2, 3> m23, F32<4, 3> m43, F32<batch, feature> data) {
#if CASE == 1
  Tensor<f32> narrowed = f + d;  // refused: f64.*f32|f32.*f64
#elif CASE == 2
  i += 0.5;  // refused: tenet: the result's dtype cannot be stored in this tensor
#elif CASE == 3
  auto r = f & f;  // refused: tenet: this operation needs an integer dtype
#elif CASE == 4
  auto r = b - b;  // refused: tenet: this operation is not defined on booleans
#elif CASE == 5
  auto r = c < c;  // refused: tenet: this operation is not defined on complex numbers
#elif CASE == 6
  auto r = mean(i);  // refused: tenet: this operation needs a floating dtype
#elif CASE == 7
  auto r = matmul(f, d);  // refused: tenet: this operation needs operands of one dtype
#elif CASE == 8
  auto r = f + gpu;  // refused: tenet: the operands are on different backends
#elif CASE == 9
  auto r = f[f];  // refused: tenet: a tensor subscript must be i32 or i64
#elif CASE == 10
  auto r = where(bytes, f, f);  // refused: tenet: a mask must be boolean
#elif CASE == 11
  if (f == f) return;  // refused: tenet: a tensor of many elements is neither true nor false
#elif CASE == 12
  auto r = gpu(0);  // refused: tenet: only a CPU tensor's elements can be reached
#elif CASE == 13
  auto x = f + f;
  x = x * 2;  // refused: tenet: an expression is read-only
#elif CASE == 14
  auto r = f[Slice{}, 0];  // refused: tenet: .. takes one subscript
#elif CASE == 15
  Tensor<f32> r = exp(m23 + m43) * 2;  // refused: tenet: the shapes do not broadcast
#elif CASE == 16
  auto r = matmul(m23, m43);  // refused: tenet: matmul needs the left operand's last extent
#elif CASE == 17
  auto r = sum<2>(m23);  // refused: tenet: the dim is out of range
#elif CASE == 18
  auto r = reshape<4, 2>(m23);  // refused: tenet: reshape must keep the number of elements
#elif CASE == 19
  F32<3, 2> r = m23;  // refused: tenet: the shape differs from the declared one
#elif CASE == 20
  auto r = m23(0, 0, 0);  // refused: tenet: the number of indices does not fit
#elif CASE == 21
  auto r = matmul(data, data);  // refused: tenet: dims with different names do not align
#elif CASE == 22
  auto r = data + transpose<0, 1>(data);  // refused: tenet: dims with different names do not align
#elif CASE == 23
  auto r = einsum<"ij,jk->ik">(m23, m43);  // refused: tenet: an einsum letter stands for extents that differ
#elif CASE == 24
  auto r = einsum<"ij->iz">(m23);  // refused: tenet: each letter of einsum's output must appear in an input
#elif CASE == 25
  f[i][0] = 1;  // refused: tenet: an expression is read-only
#elif CASE == 26
  auto picked = f[i];
  picked = 1;  // refused: tenet: an expression is read-only
#elif CASE == 27
  auto picked = f[b];
  picked += 1;  // refused: tenet: an expression is read-only
#elif CASE == 28
  Tensor<f32, CUDA> r = gpu + gpu;  // refused: tenet: computing on a CUDA tensor needs nvcc
#elif CASE == 29
  auto r = f[bytes];  // refused: tenet: a tensor subscript must be i32 or i64
#elif CASE == 30
  auto r = i + i.to<u64>();  // refused: tenet: no dtype holds both u64 and a signed integer
#elif CASE == 31
  auto r = sum(cat({-f, f}, 0));  // refused: tenet: a braced list holds tensors of one type.*tuple
#elif CASE == 32
  f = 0;  // refused: tenet: .*rebind.*fill_
#elif CASE == 33
  auto r = static_cast<double>(f);  // refused: tenet: .* number.*item
#elif CASE == 34
  auto r = cdist(m23, m23.t());  // refused: tenet: cdist needs points with equally many coordinates
#elif CASE == 35
  auto r = quantile(i, 0.5);  // refused: tenet: this operation needs a floating dtype
#elif CASE == 36
  auto r = f - f.max(-1, keepdim);  // refused: tenet: .* give values and indices.*amax
#elif CASE == 37
  f -= max(f, 0);  // refused: tenet: .* give values and indices.*amax
#elif CASE == 38
  Tensor r = f.max(0);  // refused: tenet: .*take .values.*amax
#elif CASE == 39
  auto r = f["1:"];  // refused: tenet: a subscript is an integer.*_s
#elif CASE == 40
  auto r = f(0.5);  // refused: tenet: a subscript is an integer.*floating
#elif CASE == 41
  auto r = f["1:2:3:4"_s] * 2;  // refused: tenet: a literal's subscripts are malformed
#elif CASE == 42
  auto r = f("1,,2"_s, 0);  // refused: tenet: a literal's subscripts are malformed
#elif CASE == 43
  f["1:n"_s] = 0;  // refused: tenet: a literal's subscripts cannot hold variables
#elif CASE == 44
  auto r = f["::0"_s];  // refused: tenet: a slice's step cannot be zero
#elif CASE == 45
  auto r = f["..., 0, ..."_s];  // refused: tenet: subscripts can hold only one ellipsis
#elif CASE == 46
  auto r = f[":9223372036854775808"_s];  // refused: tenet: a number in a literal's subscripts does not fit
#elif CASE == 47
  auto r = f[{0, 2}];  // refused: tenet: braces could mean several subscripts or one list
#elif CASE == 48
  auto r = max(f, 0.0);  // refused: tenet: max and min take a number as their dim.*maximum
#elif CASE == 49
  auto r = where(b);  // refused: tenet: where chooses between two values.*nonzero
#elif CASE == 50
  auto r = 0 < f < 1;  // refused: tenet: C.. reads a < x < b
#elif CASE == 51
  auto r = softmax(f, 0.7);  // refused: tenet: the second argument is a dim or a count
#endif
}
