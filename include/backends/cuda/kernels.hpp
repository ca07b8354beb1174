// The CUDA backend: the grid kernels on a real device, with cuBLAS and CUB. Only nvcc compiles this.
#pragma once
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "grid_kernels.hpp"
#include "runtime/blas.hpp"
#include "runtime/transfer.hpp"

namespace tenet::detail::inline TENET_TARGET {
namespace gpu {

struct DeviceThread {
  static constexpr int block_threads = 256, warp_threads = 32;

  __device__ static unsigned block() { return blockIdx.x; }
  __device__ static int index() { return static_cast<int>(threadIdx.x); }
  __device__ static void sync() { __syncthreads(); }

  template <class T, int Count = block_threads> __device__ static T* shared() {
    __shared__ T slots[Count];
    return slots;
  }

  template <class T> __device__ static T shuffle(T value, int distance) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    std::memcpy(words, &value, sizeof value);
    TENET_UNROLL
    for (unsigned& word : words) word = __shfl_xor_sync(~0U, word, distance);
    std::memcpy(static_cast<void*>(&value), words, sizeof value);
    return value;
  }
};

/// As a grid constant, the body can be indexed where it lies, without a copy in local memory.
template <class Body>
__global__ void __launch_bounds__(DeviceThread::block_threads) run_body(__grid_constant__ Body const body) {
  body(DeviceThread{});
}

/// The Gpu of grid/job.hpp. Whatever calls CUB is a template, so that a file compiles only the kernels that it uses.
struct CudaGpu {
  static constexpr int block_threads = DeviceThread::block_threads, warp_threads = DeviceThread::warp_threads;
  static constexpr int64_t scratch_elements = int64_t{1} << 26;

  static Device current_device() { return {CUDA, cudart::current_device()}; }

  static Handle allocate(ScalarType dtype, Sizes const& sizes, Device device) {
    return cudart::allocate<cudart::DeviceMemory>(dtype, sizes, device, device.index);
  }
  static Handle allocate_pinned(ScalarType dtype, Sizes const& sizes) {
    return cudart::allocate<cudart::PinnedMemory>(dtype, sizes, CPU);
  }
  static void transfer(Handle const& to, Handle const& from, bool blocking) { cudart::transfer(to, from, blocking); }

  static DeferredFailure* deferred_failure(Device device) {
    return process::defers_checks ? process::deferred_failure(device.index) : nullptr;
  }

  template <class Body> static void launch(unsigned blocks, Body const& body, Touched const& touched) {
    launch_kernel(reinterpret_cast<void const*>(&run_body<Body>), blocks, &body, touched);
  }

  /// cuBLAS is column-major, so it is asked for the transposed product: right.T @ left.T.
  static void multiply(MatrixProduct const& product, Touched const& touched) {
    Matrices const &to = product.to, &left = product.left, &right = product.right;
    ScalarType const dtype = product.operand_dtype;
    auto const turn = [](Matrices const& x) { return x.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    ElementBytes const alpha = ElementBytes::of(compute_dtype(dtype), 1);
    ElementBytes const beta = product.accumulates ? alpha : ElementBytes{};
    cudaDataType const type = cudart::data_type(dtype), result_type = cudart::data_type(product.result_dtype);
    cublasComputeType_t const arithmetic = cudart::blas_arithmetic(dtype);
    cudart::enqueue(touched, [&](cudaStream_t /*current*/) {
      cudart::Lease<cudart::Cublas> const blas;
      void *const first = pointer<void>(right.start), *const second = pointer<void>(left.start);
      cudart::check("matmul", product.batch == 1
                                  ? cublasGemmEx_64(blas, turn(right), turn(left), product.columns, product.rows,
                                                    product.depth, alpha.bytes, first, type, right.leading, second,
                                                    type, left.leading, beta.bytes, pointer<void>(to.start),
                                                    result_type, to.leading, arithmetic, CUBLAS_GEMM_DEFAULT)
                                  : cublasGemmStridedBatchedEx_64(
                                        blas, turn(right), turn(left), product.columns, product.rows, product.depth,
                                        alpha.bytes, first, type, right.leading, right.spacing, second, type,
                                        left.leading, left.spacing, beta.bytes, pointer<void>(to.start), result_type,
                                        to.leading, to.spacing, product.batch, arithmetic, CUBLAS_GEMM_DEFAULT));
    });
  }

  template <class Key> static void sort_pairs(Pairs const& to, Pairs const& from, int bits) {
    with_scratch("sort", {{to.keys, to.values}, {from.keys, from.values}},
                 [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
                   return cub::DeviceRadixSort::SortPairs(scratch, bytes, from.keys->as<Key>(), to.keys->as<Key>(),
                                                          from.values->as<int64_t>(), to.values->as<int64_t>(),
                                                          from.keys->numel, 0, bits, stream);
                 });
  }

  template <class Fold> static void scan_line(Handle const& to, Handle const& from) {
    with_scratch("scan", {{to}, {from}}, [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceScan::InclusiveScan(scratch, bytes, from->as<int64_t>(), to->as<int64_t>(),
                                            MergeIntegers<Fold>{}, from->numel, stream);
    });
  }

  template <class Position = int64_t> static void select_positions(Handle const& to, Handle const& mask) {
    Handle const count = allocate(i64, {1}, to->device);
    with_scratch("nonzero", {{to, count}, {mask}}, [&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
      return cub::DeviceSelect::Flagged(scratch, bytes, thrust::counting_iterator<Position>{0},
                                        mask->as<std::uint8_t>(), to->as<Position>(), count->as<Position>(),
                                        mask->numel, stream);
    });
  }

 private:
  TENET_NOINLINE static void launch_kernel(void const* kernel, unsigned blocks, void const* body,
                                           Touched const& touched) {
    void* arguments[] = {const_cast<void*>(body)};
    cudart::enqueue(touched, [&](cudaStream_t stream) {
      cudart::check("launch", cudaLaunchKernel(kernel, blocks, block_threads, arguments, 0, stream));
    });
  }

  /// Calls a CUB algorithm twice: to learn how much scratch memory it needs, and to run.
  template <class Call> static void with_scratch(std::string_view operation, Touched const& touched, Call const& call) {
    cudart::enqueue(touched, [&](cudaStream_t stream) {
      std::size_t bytes = 0;
      cudart::check(operation, call(nullptr, bytes, stream));
      Handle const scratch = allocate(u8, {bytes + 1}, touched.device());
      cudart::check(operation, call(scratch->data, bytes, stream));
    });
  }
};

}  // namespace gpu

template <> struct Kernels<CUDA> : gpu::GridKernels<gpu::CudaGpu> {
  using TrackedMemory = cudart::OrderedMemory;
  static Device device_holding(void const* memory) { return {CUDA, cudart::device_holding("from_blob", memory)}; }
};

static_assert(meets_contract<Kernels<CUDA>, is_host<CUDA>>());

}  // namespace tenet::detail::inline TENET_TARGET
