// cuSOLVER's dense factorisations, by the host's LAPACK.
#include <cusolverDn.h>

#include <backends/cpu/libraries/lapack.hpp>
#include <optional>

#include "libraries.hpp"

using namespace emulator;
using std::int64_t;
using std::size_t;
using tenet::detail::Lapack;

struct cusolverDnContext : LibraryHandle {};

namespace {

constexpr size_t device_work_size = 1024, host_work_size = 64;

struct Room {
  void* on_device;
  size_t device_size;
  void* on_host;
  size_t host_size;
};

cusolverStatus_t asks_for_room(size_t* on_device, size_t* on_host) {
  *on_device = device_work_size;
  *on_host = host_work_size;
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T> void put(T* to, T value) {
  std::memcpy(reach(address_of(to), sizeof value, Access::write), &value, sizeof value);
}

template <class T> std::vector<T> room_for(DeviceMatrix const& x) {
  return std::vector<T>(static_cast<size_t>(x.rows * x.columns));
}

/// Queues `info = f(a, rows, columns)` on the elements of a, which f may change, after the checks that all calls share.
template <class F>
cusolverStatus_t solve(char const* routine, cusolverDnHandle_t handle, DeviceMatrix const& a, cudaDataType arithmetic,
                       std::optional<Room> const& work, int* info, F const& f) {
  auto const lock = locked();
  EMULATOR_EXPECT(a.rows >= 0 && a.columns >= 0 && a.leading >= std::max<int64_t>(1, a.rows) && a.is_aligned());
  EMULATOR_EXPECT(arithmetic == a.type && !is_narrow(a.type));
  EMULATOR_EXPECT(!work || (work->device_size >= device_work_size && work->host_size >= host_work_size));
  EMULATOR_EXPECT(!work || work->on_host != nullptr);
  ++counts.library_calls;
  handle->enqueue(routine, [=] {
    auto const in_type = [&]<class T>(T) {
      std::vector<T> elements = a.read<T>();
      put(info, f(elements.data(), static_cast<int>(a.rows), static_cast<int>(a.columns)));
      a.write(elements);
    };
    if (work) scribble(work->on_device, work->device_size);
    if (is_complex(a.type)) is_double(a.type) ? in_type(std::complex<double>{}) : in_type(std::complex<float>{});
    else is_double(a.type) ? in_type(double{}) : in_type(float{});
  });
  return CUSOLVER_STATUS_SUCCESS;
}

template <class T> using Real = typename Lapack<T>::Real;

cusolverStatus_t form_q(cusolverDnHandle_t handle, DeviceMatrix const& a, DeviceMatrix const& scales, void* work,
                        int work_elements, int* info) {
  EMULATOR_EXPECT(a.rows >= a.columns && a.columns >= scales.rows && scales.rows >= 0 && work_elements >= a.columns);
  return solve("orgqr", handle, a, a.type, {}, info, [=]<class T>(T* elements, int m, int n) {
    scribble(work, static_cast<size_t>(work_elements) * sizeof(T));
    return Lapack<T>::form_q(m, n, static_cast<int>(scales.rows), elements, scales.read<T>().data());
  });
}

}  // namespace

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

// The room that is asked for depends on no argument.
cusolverStatus_t cusolverDnXgetrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, int64_t, int64_t, cudaDataType,
                                             void const*, int64_t, cudaDataType, size_t* device, size_t* host) {
  return asks_for_room(device, host);
}
cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cublasFillMode_t, int64_t,
                                             cudaDataType, void const*, int64_t, cudaDataType, size_t* device,
                                             size_t* host) {
  return asks_for_room(device, host);
}
cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, int64_t, int64_t, cudaDataType,
                                             void const*, int64_t, cudaDataType, void const*, cudaDataType,
                                             size_t* device, size_t* host) {
  return asks_for_room(device, host);
}
cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                             cublasFillMode_t, int64_t, cudaDataType, void const*, int64_t,
                                             cudaDataType, void const*, cudaDataType, size_t* device, size_t* host) {
  return asks_for_room(device, host);
}
cusolverStatus_t cusolverDnXgesvd_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, signed char, signed char, int64_t,
                                             int64_t, cudaDataType, void const*, int64_t, cudaDataType, void const*,
                                             cudaDataType, void const*, int64_t, cudaDataType, void const*, int64_t,
                                             cudaDataType, size_t* device, size_t* host) {
  return asks_for_room(device, host);
}
cusolverStatus_t cusolverDnXgeev_bufferSize(cusolverDnHandle_t, cusolverDnParams_t, cusolverEigMode_t,
                                            cusolverEigMode_t, int64_t, cudaDataType, void const*, int64_t,
                                            cudaDataType, void const*, cudaDataType, void const*, int64_t, cudaDataType,
                                            void const*, int64_t, cudaDataType, size_t* device, size_t* host) {
  return asks_for_room(device, host);
}

cusolverStatus_t cusolverDnXgetrf(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, int64_t m, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, int64_t* pivots, cudaDataType arithmetic,
                                  void* device, size_t device_size, void* host, size_t host_size, int* info) {
  return solve("getrf", handle, {a, type, m, n, lda}, arithmetic, {{device, device_size, host, host_size}}, info,
               [=]<class T>(T* elements, int rows, int columns) {
                 std::vector<int> found(static_cast<size_t>(std::min(m, n)));
                 int const result = Lapack<T>::factor_lu(rows, columns, elements, found.data());
                 for (size_t i = 0; i < found.size(); ++i) put<int64_t>(pivots + i, found[i]);
                 return result;
               });
}

cusolverStatus_t cusolverDnXgetrs(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, cublasOperation_t turn,
                                  int64_t n, int64_t sides, cudaDataType type_a, void const* a, int64_t lda,
                                  int64_t const* pivots, cudaDataType type, void* b, int64_t ldb, int* info) {
  require(turn == CUBLAS_OP_N, "only getrs unturned is emulated");
  EMULATOR_EXPECT(lda >= std::max<int64_t>(1, n));
  return solve("getrs", handle, {b, type, n, sides, ldb}, type_a, {}, info, [=]<class T>(T* x, int rows, int columns) {
    std::vector<int64_t> wide(static_cast<size_t>(n));
    size_t const size = wide.size() * sizeof(int64_t);
    std::memcpy(wide.data(), reach(address_of(pivots), size, Access::read), size);
    return Lapack<T>::solve_lu(rows, columns, DeviceMatrix{a, type, n, n, lda}.read<T>().data(),
                               std::vector<int>(wide.begin(), wide.end()).data(), x);
  });
}

/// cuSOLVER reports a pivot that is not positive, but promises nothing for a NaN.
cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, cublasFillMode_t fill,
                                  int64_t n, cudaDataType type, void* a, int64_t lda, cudaDataType arithmetic,
                                  void* device, size_t device_size, void* host, size_t host_size, int* info) {
  require(fill == CUBLAS_FILL_MODE_LOWER, "only potrf of the lower triangle is emulated");
  return solve("potrf", handle, {a, type, n, n, lda}, arithmetic, {{device, device_size, host, host_size}}, info,
               []<class T>(T* elements, int rows, int /*columns*/) {
                 int const failed = Lapack<T>::factor_cholesky(rows, elements);
                 return failed > 0 && std::isfinite(std::real(elements[int64_t{failed - 1} * (rows + 1)])) ? failed : 0;
               });
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, int64_t m, int64_t n,
                                  cudaDataType type, void* a, int64_t lda, cudaDataType type_tau, void* tau,
                                  cudaDataType arithmetic, void* device, size_t device_size, void* host,
                                  size_t host_size, int* info) {
  EMULATOR_EXPECT(type_tau == type);
  return solve("geqrf", handle, {a, type, m, n, lda}, arithmetic, {{device, device_size, host, host_size}}, info,
               [to = DeviceMatrix{tau, type, std::min(m, n)}]<class T>(T* elements, int rows, int columns) {
                 std::vector scales = room_for<T>(to);
                 int const result = Lapack<T>::factor_qr(rows, columns, elements, scales.data());
                 to.write(scales);
                 return result;
               });
}

#define EMULATOR_FORM_Q(name, T, type)                                                                            \
  cusolverStatus_t name##_bufferSize(cusolverDnHandle_t, int, int n, int, T const*, int, T const*, int* needed) { \
    *needed = n;                                                                                                  \
    return CUSOLVER_STATUS_SUCCESS;                                                                               \
  }                                                                                                               \
  cusolverStatus_t name(cusolverDnHandle_t handle, int m, int n, int k, T* a, int lda, T const* tau, T* work,     \
                        int work_elements, int* info) {                                                           \
    return form_q(handle, {a, type, m, n, lda}, {tau, type, k}, work, work_elements, info);                       \
  }
EMULATOR_FORM_Q(cusolverDnSorgqr, float, CUDA_R_32F)
EMULATOR_FORM_Q(cusolverDnDorgqr, double, CUDA_R_64F)
EMULATOR_FORM_Q(cusolverDnCungqr, cuComplex, CUDA_C_32F)
EMULATOR_FORM_Q(cusolverDnZungqr, cuDoubleComplex, CUDA_C_64F)

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, cusolverEigMode_t job,
                                  cublasFillMode_t fill, int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType type_w, void* w, cudaDataType arithmetic, void* device,
                                  size_t device_size, void* host, size_t host_size, int* info) {
  require(fill == CUBLAS_FILL_MODE_LOWER, "only syevd of the lower triangle is emulated");
  EMULATOR_EXPECT(type_w == real_type(type));
  return solve("syevd", handle, {a, type, n, n, lda}, arithmetic, {{device, device_size, host, host_size}}, info,
               [job, to = DeviceMatrix{w, type_w, n}]<class T>(T* elements, int rows, int /*columns*/) {
                 std::vector values = room_for<Real<T>>(to);
                 int const result =
                     Lapack<T>::hermitian_eigen(job == CUSOLVER_EIG_MODE_VECTOR, rows, elements, values.data());
                 to.write(values);
                 return result;
               });
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, signed char job,
                                  signed char job_vt, int64_t m, int64_t n, cudaDataType type, void* a, int64_t lda,
                                  cudaDataType type_s, void* s, cudaDataType type_u, void* u, int64_t ldu,
                                  cudaDataType type_vt, void* vt, int64_t ldvt, cudaDataType arithmetic, void* device,
                                  size_t device_size, void* host, size_t host_size, int* info) {
  require(job == job_vt && (job == 'N' || job == 'S' || job == 'A'), "only gesvd with one job, N, S or A, is emulated");
  EMULATOR_EXPECT(m >= n && ldu >= std::max<int64_t>(1, m) && ldvt >= std::max<int64_t>(1, n));
  EMULATOR_EXPECT(type_s == real_type(type) && type_u == type && type_vt == type);
  DeviceMatrix const to_s{s, type_s, n}, to_u{u, type, m, job == 'A' ? m : n, ldu}, to_vt{vt, type, n, n, ldvt};
  return solve("gesvd", handle, {a, type, m, n, lda}, arithmetic, {{device, device_size, host, host_size}}, info,
               [=]<class T>(T* elements, int rows, int columns) {
                 std::vector values = room_for<Real<T>>(to_s);
                 std::vector left = room_for<T>(to_u), right = room_for<T>(to_vt);
                 int const result = Lapack<T>::singular(static_cast<char>(job), rows, columns, elements, values.data(),
                                                        left.data(), right.data());
                 to_s.write(values);
                 if (job != 'N') to_u.write(left);
                 if (job != 'N') to_vt.write(right);
                 return result;
               });
}

cusolverStatus_t cusolverDnXgeev(cusolverDnHandle_t handle, cusolverDnParams_t /*params*/, cusolverEigMode_t job_left,
                                 cusolverEigMode_t job, int64_t n, cudaDataType type, void* a, int64_t lda,
                                 cudaDataType type_w, void* w, cudaDataType type_vl, void* /*vl*/, int64_t ldvl,
                                 cudaDataType type_vr, void* vr, int64_t ldvr, cudaDataType arithmetic, void* device,
                                 size_t device_size, void* host, size_t host_size, int* info) {
  require(type_w == complex_type(type), "only geev with complex eigenvalues is emulated");
  bool const has_vectors = job == CUSOLVER_EIG_MODE_VECTOR;
  EMULATOR_EXPECT(job_left == CUSOLVER_EIG_MODE_NOVECTOR && type_vl == type && type_vr == type);
  EMULATOR_EXPECT(ldvl >= 1 && ldvr >= (has_vectors ? n : 1));
  DeviceMatrix const to_w{w, type_w, n}, to_vr{vr, type, n, has_vectors ? n : 0, ldvr};
  return solve("geev", handle, {a, type, n, n, lda}, arithmetic, {{device, device_size, host, host_size}}, info,
               [=]<class T>(T* elements, int rows, int /*columns*/) {
                 using Complex = std::complex<Real<T>>;
                 std::vector values = room_for<Complex>(to_w), vectors = room_for<Complex>(to_vr);
                 int const result =
                     Lapack<T>::general_eigen(rows, elements, values.data(), has_vectors ? vectors.data() : nullptr);
                 // Of a real matrix's conjugate pair, the second column gets the first vector's imaginary parts.
                 for (size_t i = 0; i < vectors.size() && !is_complex(type); ++i)
                   if (values[i / values.size()].imag() < 0) vectors[i] = -vectors[i].imag();
                 to_w.write(values);
                 to_vr.write(vectors);
                 return result;
               });
}
