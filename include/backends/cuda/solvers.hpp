// The routines of cpu/lapack.hpp, by cuSOLVER and cuBLAS. They queue their work, and leave their `info` on the device.
#pragma once
#include <cusolverDn.h>

#include "kernels.hpp"

namespace tenet::detail::cudart {

inline void check(std::string_view operation, cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) fail<DeviceError>(operation, {"cuSOLVER fails with status ", int{status}});
}

struct DenseSolvers {
  using Native = cusolverDnHandle_t;

  static Native create() {
    Native handle = nullptr;
    check("cusolverDnCreate", cusolverDnCreate(&handle));
    return handle;
  }
  static void aim(Native handle, cudaStream_t stream) {
    check("cusolverDnSetStream", cusolverDnSetStream(handle, stream));
  }
};

}  // namespace tenet::detail::cudart

namespace tenet::detail::inline TENET_TARGET {
namespace gpu {

/// Reports an element of a diagonal that is zero or, if it must be finite, one that is not.
template <ScalarType S> struct CheckDiagonal {
  Address matrix, info;
  int64_t side;
  bool must_be_finite;

  TENET_LANE void operator()(int64_t i) const {
    auto const element = Pack<S, 1>::read(matrix + i * (side + 1) * item_bytes<S>);
    auto const real = element.parts[0], last = element.parts[element.parts_each - 1];
    if (must_be_finite ? real - real != 0 : real == 0 && last == 0)
      exchange_if(info, 0, static_cast<std::uint32_t>(i + 1));
  }
};

/// The two eigenvectors of a conjugate pair share a column of real parts and one of imaginary parts.
template <class Real> struct UnpackEigenvectors {
  Real* vectors;
  Real const *values, *packed;
  int64_t side;

  TENET_LANE void operator()(int64_t i) const {
    Real const imaginary = values[2 * (i / side) + 1];
    vectors[2 * i] = packed[imaginary < 0 ? i - side : i];
    vectors[2 * i + 1] = imaginary < 0 ? -packed[i] : imaginary > 0 ? packed[i + side] : 0;
  }
};

}  // namespace gpu

/// Its pointers must come from `data()`, which orders their memory on the stream that it uses.
template <class T> class Cusolver {
  static constexpr ScalarType S = scalar_type_of<T>;
  using Real = real_t<S>;
  using Gpu = Dependent<T, gpu::CudaGpu>;

 public:
  using Pivot = int64_t;
  static constexpr bool takes_wide_matrices = false;  // for singular values

  explicit Cusolver(Device device) : device_{device}, on_{device.index} {}

  Cusolver& reporting_to(int* info) {
    info_ = info;
    return *this;
  }

  void factor_lu(int m, int n, T* a, Pivot* pivots) {
    std::size_t on_device = 0, on_host = 0;
    cudart::check("getrf",
                  cusolverDnXgetrf_bufferSize(handle_, nullptr, m, n, type_, a, m, type_, &on_device, &on_host));
    cudart::check("getrf", cusolverDnXgetrf(handle_, nullptr, m, n, type_, a, m, pivots, type_, device_room(on_device),
                                            on_device, host_room(on_host), on_host, info_));
  }

  void solve_lu(int n, int columns, T const* lu, Pivot const* pivots, T* b) {
    cudart::check(
        "getrs", cusolverDnXgetrs(handle_, nullptr, CUBLAS_OP_N, n, columns, type_, lu, n, pivots, type_, b, n, info_));
  }

  void factor_cholesky(int n, T* a) {
    call("potrf", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, CUBLAS_FILL_MODE_LOWER, n, type_, a, n);
    check_diagonal(a, n, true);
  }

  void solve_triangular(bool upper, bool unit, int n, int columns, T const* a, T* b) {
    if (!unit) check_diagonal(a, n, false);
    Native const one{1};
    cudart::check(
        "trsm",
        for_type(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
            cudart::Lease<cudart::Cublas>{}, CUBLAS_SIDE_LEFT, upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
            CUBLAS_OP_N, unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, n, columns, &one, native(a), n, native(b), n));
  }

  void factor_qr(int m, int n, T* a, T* scales) {
    call("geqrf", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, m, n, type_, a, m, type_, scales);
  }

  void form_q(int m, int n, int k, T* a, T const* scales) {
    int room = 0;
    cudart::check("orgqr",
                  for_type(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize, cusolverDnCungqr_bufferSize,
                           cusolverDnZungqr_bufferSize)(handle_, m, n, k, native(a), m, native(scales), &room));
    auto* const work = static_cast<Native*>(device_room(to_size(room) * sizeof(T)));
    cudart::check("orgqr", for_type(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr)(
                               handle_, m, n, k, native(a), m, native(scales), work, room, info_));
  }

  void hermitian_eigen(bool vectors, int n, T* a, Real* values) {
    call("syevd", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, mode(vectors), CUBLAS_FILL_MODE_LOWER, n, type_, a, n,
         cudart::data_type(real_dtype(S)), values);
  }

  void general_eigen(int n, T* a, std::complex<Real>* values, std::complex<Real>* vectors) {
    bool const is_packed = !is_complex(S) && vectors != nullptr;
    Handle const packed = Gpu::allocate(S, {n, is_packed ? n : 0}, device_);
    call("geev", cusolverDnXgeev_bufferSize, cusolverDnXgeev, mode(false), mode(vectors != nullptr), n, type_, a, n,
         cudart::data_type(complex_dtype(S)), values, type_, nullptr, n, type_,
         is_packed ? static_cast<void*>(packed->data) : vectors, n);
    gpu::Job<Gpu>{{packed}, {}}.for_each(
        packed->numel, gpu::UnpackEigenvectors<Real>{reinterpret_cast<Real*>(vectors), reinterpret_cast<Real*>(values),
                                                     packed->as<Real>(), n});
  }

  /// The matrix is not wide.
  void singular(char job, int m, int n, T* a, Real* values, T* u, T* vh) {
    call("gesvd", cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, job, job, m, n, type_, a, m,
         cudart::data_type(real_dtype(S)), values, type_, u, m, type_, vh, n);
  }

 private:
  static auto for_type(auto... each) {
    return std::get<(is_complex(S) ? 2 : 0) + (sizeof(Real) == 8 ? 1 : 0)>(std::tuple{each...});
  }
  using Native =
      std::conditional_t<is_complex(S), std::conditional_t<sizeof(Real) == 8, cuDoubleComplex, cuComplex>, T>;
  static Native* native(T const* elements) { return reinterpret_cast<Native*>(const_cast<T*>(elements)); }
  static cusolverEigMode_t mode(bool vectors) {
    return vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  }

  /// Asks a routine how much room it wants, and runs it in that.
  void call(std::string_view name, auto* measure, auto* routine, auto... arguments) {
    std::size_t on_device = 0, on_host = 0;
    cudart::check(name, measure(handle_, nullptr, arguments..., type_, &on_device, &on_host));
    cudart::check(name, routine(handle_, nullptr, arguments..., type_, device_room(on_device), on_device,
                                host_room(on_host), on_host, info_));
  }

  void* device_room(std::size_t bytes) {
    if (to_size(room_->numel) < bytes) room_ = Gpu::allocate(u8, {bytes}, device_);
    return room_->data;
  }
  void* host_room(std::size_t bytes) {
    host_room_.resize(bytes);
    return host_room_.data();
  }

  void check_diagonal(T const* a, int n, bool must_be_finite) const {
    gpu::Job<Gpu>{{room_}, {}}.for_each(
        n, gpu::CheckDiagonal<S>{gpu::address_of(a), gpu::address_of(info_), n, must_be_finite});
  }

  Device device_;
  cudart::OnDevice on_;
  cudart::Lease<cudart::DenseSolvers> handle_;
  cudaDataType type_ = cudart::data_type(S);
  Handle room_ = Gpu::allocate(u8, {0}, device_);
  std::vector<std::byte> host_room_;
  int* info_ = nullptr;
};

template <class T> struct SolverOf<CUDA, T> : std::type_identity<Cusolver<T>> {};

}  // namespace tenet::detail::inline TENET_TARGET
