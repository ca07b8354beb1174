// The tests in this folder compare the CUDA backend with the CPU's.
#pragma once
#include <tenet/cuda.hpp>
#include <tenet/nn.hpp>

#include "support/tensors.hpp"

namespace test {

/// The stretch of memory from a tensor's lowest element to its highest.
inline tenet::detail::Handle memory_under(tenet::detail::Handle const& x) {
  auto const [low, high] = reach(*x);
  return x.view({x->numel == 0 ? 0 : high - low}, {1}, low);
}

/// The same layout on a copy of that.
inline tenet::detail::Handle laid_on(tenet::detail::Handle const& memory, tenet::detail::Handle const& x) {
  return memory.view(x->sizes, x->strides, -reach(*x).first);
}

/// A copy on the device with the same strides, and as far from a 16-byte boundary. No kernel takes part in making it.
inline tenet::detail::Handle uploaded(tenet::detail::Handle const& x) {
  using Backend = tenet::detail::Kernels<tenet::CUDA>;
  auto const from = memory_under(x);
  int64_t const offset = tenet::detail::gpu::address_of(from->data) % 16 / tenet::itemsize(x->dtype);
  auto const to = Backend::allocate(x->dtype, {offset + from->numel}, tenet::CUDA).view(from->sizes, {1}, offset);
  Backend::transfer(to, from, true);
  return laid_on(to, x);
}

template <tenet::ScalarType S> tenet::Tensor<S, tenet::CUDA> on_gpu(tenet::Tensor<S> const& x) {
  using tenet::detail::Access;
  return Access::adopt<tenet::Tensor<S, tenet::CUDA>>(uploaded(Access::handle(x)));
}

/// The values of a tensor on either backend. Complex ones have a further dim for their two parts.
inline Array values_of(tenet::detail::Handle x) {
  using namespace tenet;
  if (x->device != CPU) x = laid_on(detail::on_host<CUDA>(memory_under(x)), x);
  Sizes sizes = x->sizes, strides = x->strides;
  if (is_complex(x->dtype)) {
    for (int64_t& stride : strides) stride *= 2;
    sizes.push_back(2);
    strides.push_back(1);
  }
  Array values;
  detail::switch_dtype(detail::real_dtype(x->dtype), [&]<ScalarType S>(detail::DtypeTag<S>) {
    if constexpr (!is_complex(S)) values = array_at(x->as<element_t<S>>(), sizes, strides);
  });
  return values;
}

template <class X, class Y> Verdict same(X const& on_device, Y const& on_host, double tolerance = 0) {
  static_assert(X::backend() == tenet::CUDA && Y::backend() == tenet::CPU && X::dtype() == Y::dtype());
  using tenet::detail::Access;
  return compare(values_of(Access::handle(on_device)), values_of(Access::handle(on_host)), tolerance);
}

/// Whether f gives the same on copies of its operands on the device. It runs there first, since it may write to them.
template <class F, class... X> Verdict nearly_agree(double tolerance, F const& f, X const&... operands) {
  auto const on_device = f(on_gpu(operands)...).eval();
  return same(on_device, f(operands...).eval(), tolerance);
}

template <class F, class... X> Verdict agree(F const& f, X const&... operands) {
  return nearly_agree(0, f, operands...);
}

/// Row-major whole numbers, whose first lies `offset` elements past an aligned address.
template <tenet::ScalarType S>
tenet::Tensor<S> dense(RandomSource& random, Integers const& sizes, int64_t low = -4, int64_t high = 4,
                       int64_t offset = 0) {
  Placement const placement{integers(tenet::detail::contiguous_strides(sizes)), offset,
                            offset + tenet::detail::product(sizes)};
  return placed<S>(sizes, placement, [&] { return static_cast<double>(random.integer(low, high)); });
}

/// Complex numbers with whole parts.
template <tenet::ScalarType S> tenet::Tensor<S> complexes(RandomSource& random, Integers const& sizes) {
  tenet::Tensor<S> result = wholes<S>(random, sizes);
  tenet::detail::Handle const memory = memory_under(tenet::detail::Access::handle(result));
  for (int64_t i = 0; i < memory->numel; ++i)
    memory->as<tenet::element_t<S>>()[i].imag(static_cast<float>(random.integer(-4, 4)));
  return result;
}

/// Shapes that leave packs, warps, blocks and tiles both full and partly filled.
inline std::vector<Integers> grid_shapes() {
  return {{},      {1},      {3},      {67},      {1024},    {1031},      {5, 3},      {7, 16},
          {9, 67}, {32, 48}, {130, 8}, {3, 1100}, {4, 5, 8}, {16, 3, 16}, {2, 3, 5, 4}};
}

/// More dims that do not merge than a kernel's arguments have room for.
template <tenet::ScalarType S> tenet::Tensor<S> with_many_dims(RandomSource& random) {
  return dense<S>(random, {2, 3, 2, 2, 3, 2, 2, 2, 2}).permute({8, 6, 4, 2, 0, 7, 5, 3, 1});
}

}  // namespace test
