// What the library has instances of: the kernels that do not depend on a user's expression, in the usual dtypes.
#pragma once
#include "../backends/cpu/kernels.hpp"
#include "../dsl/ops/create/random.hpp"
#include "../dsl/ops/products/einsum.hpp"
#include "../dsl/tensor/tensor.hpp"

#ifdef TENET_LINKS_DRIVERS
namespace tenet::detail::inline TENET_TARGET {

TENET_INSTANCE void cpu::move_items<1>(cpu::Strided, cpu::Strided, int64_t, int64_t);
TENET_INSTANCE void cpu::move_items<2>(cpu::Strided, cpu::Strided, int64_t, int64_t);
TENET_INSTANCE void cpu::move_items<4>(cpu::Strided, cpu::Strided, int64_t, int64_t);
TENET_INSTANCE void cpu::move_items<8>(cpu::Strided, cpu::Strided, int64_t, int64_t);
TENET_INSTANCE void cpu::move_items<16>(cpu::Strided, cpu::Strided, int64_t, int64_t);
TENET_INSTANCE cpu::LineFunction cpu::line_mover<true>(int64_t);
TENET_INSTANCE cpu::LineFunction cpu::line_mover<false>(int64_t);
TENET_INSTANCE void Kernels<CPU>::convert(Handle const&, Handle const&);
TENET_INSTANCE void Kernels<CPU>::convert_to<f32>(Handle const&, Handle const&);
TENET_INSTANCE void Kernels<CPU>::convert_to<f64>(Handle const&, Handle const&);

TENET_INSTANCE void cpu::sort_rows<std::uint32_t>(Layout const&, Layout const&);
TENET_INSTANCE void cpu::sort_rows<std::uint64_t>(Layout const&, Layout const&);

TENET_INSTANCE Handle allocate_result<CPU>(ScalarType, Leaves, std::uint64_t);
TENET_INSTANCE Handle clone<CPU>(Handle const&);
TENET_INSTANCE Handle reshaped<CPU>(Handle const&, Sizes const&, std::string_view);
TENET_INSTANCE Handle converted<CPU>(Handle const&, ScalarType);
TENET_INSTANCE Handle filled<CPU>(ScalarType, Sizes const&, Device, Scalar const&);
TENET_INSTANCE Handle gathered<CPU>(Picks const&);
TENET_INSTANCE void put<CPU>(std::string_view, Handle const&, Picks, Handle);
TENET_INSTANCE Handle true_coordinates<CPU>(Handle const&);
TENET_INSTANCE void check_indices<CPU>(std::string_view, Handle const&, int64_t, int64_t, bool);
TENET_INSTANCE Picks picks_by_list<CPU>(std::string_view, Handle const&, int64_t, Handle const&);
TENET_INSTANCE Selection selected<CPU>(Handle const&, std::span<Index const>);
TENET_INSTANCE Selection kept<CPU>(Selection);
TENET_INSTANCE Handle read<CPU>(Selection const&);

TENET_INSTANCE Handle fold<SumFold, CPU>(Lazy<Cast<i64, Load<boolean>>> const&, Reduction const&, Handle const&);

#define TENET_PRODUCT(S)                                                                                  \
  TENET_INSTANCE void cpu::multiply<S, S, S>(Handle const&, Handle const&, Handle const&, Handle const&); \
  TENET_INSTANCE Handle cpu::try_short_dot<S>(Layout const&, Layout const&);                              \
  TENET_INSTANCE Handle cpu::try_small_product<S>(Handle const&, Handle const&);
TENET_PRODUCT(i32)
TENET_PRODUCT(i64)
TENET_PRODUCT(f32)
TENET_PRODUCT(f64)
TENET_PRODUCT(c64)
TENET_PRODUCT(c128)
#undef TENET_PRODUCT
TENET_INSTANCE void cpu::multiply<f32, f32, f16>(Handle const&, Handle const&, Handle const&, Handle const&);
TENET_INSTANCE void cpu::multiply<f32, f32, bf16>(Handle const&, Handle const&, Handle const&, Handle const&);

#define TENET_FLOATING(S)                                                                                           \
  TENET_INSTANCE Handle multiplied<S, CPU>(std::string_view, Handle const&, Handle const&, Handle const&);          \
  TENET_INSTANCE Handle Linear::of<S, CPU>(Handle const&, Handle const&, Handle const&);                            \
  TENET_INSTANCE Handle drawn<S, CPU>(Sizes const&, Device, Generator&, Uniform<S> const&);                         \
  TENET_INSTANCE Handle drawn<S, CPU>(Sizes const&, Device, Generator&, Normal<S> const&);                          \
  TENET_INSTANCE void put_added<S, CPU>(std::string_view, Handle const&, Picks, Handle);                            \
  TENET_INSTANCE Handle fold<ExtremeFold<true, true>, CPU>(Lazy<Load<S>> const&, Reduction const&, Handle const&);  \
  TENET_INSTANCE Handle fold<ExtremeFold<false, true>, CPU>(Lazy<Load<S>> const&, Reduction const&, Handle const&); \
  TENET_INSTANCE Handle contract_all<S, CPU>(Network&);                                                             \
  TENET_INSTANCE Handle first_in_order<S, CPU>(Handle const&, int64_t, int64_t, bool);                              \
  TENET_INSTANCE Handle fold<SumFold, CPU>(Lazy<Load<S>> const&, Reduction const&, Handle const&);                  \
  TENET_INSTANCE Handle floating_sum<CPU>(Lazy<Load<S>>, Reduction const&);                                         \
  TENET_INSTANCE Handle fold<MaxFold, CPU>(Lazy<Load<S>> const&, Reduction const&, Handle const&);                  \
  TENET_INSTANCE Handle fold<MinFold, CPU>(Lazy<Load<S>> const&, Reduction const&, Handle const&);                  \
  TENET_INSTANCE HandleOf<S> mean_of<MeanOf::values, S, CPU>(Lazy<Load<S>>, Reduction const&, int64_t const&);      \
  TENET_INSTANCE HandleOf<S> mean_of<MeanOf::squares_rooted, S, CPU>(Lazy<Load<S>>, Reduction const&, int const&);  \
  TENET_INSTANCE HandleOf<S> norm_of<S, CPU>(Lazy<Load<S>>, Reduction const&, double);                              \
  TENET_INSTANCE void cpu::run_rows<S>(SoftmaxRow const&, Rows const&);                                             \
  TENET_INSTANCE void cpu::run_rows<S>(LogSoftmaxRow const&, Rows const&);
TENET_FLOATING(f32)
TENET_FLOATING(f64)
#undef TENET_FLOATING

// An optimised build inlines these all the same. An unoptimised one would spend most of its time in them.
#define TENET_MATH(function)                                    \
  TENET_INSTANCE cpu::Full<f32> lane::function(cpu::Full<f32>); \
  TENET_INSTANCE cpu::Full<f64> lane::function(cpu::Full<f64>);
TENET_MATH(exp)
TENET_MATH(expm1)
TENET_MATH(log)
TENET_MATH(log1p)
TENET_MATH(sqrt)
TENET_MATH(sin)
TENET_MATH(cos)
TENET_MATH(tanh)
TENET_MATH(erf)
TENET_MATH(erfc)
#undef TENET_MATH

}  // namespace tenet::detail::inline TENET_TARGET
#endif
