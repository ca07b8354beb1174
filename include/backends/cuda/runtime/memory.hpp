// Device memory and pinned host memory, both ordered across streams.
#pragma once
#include <mutex>
#include <optional>
#include <span>

#include "../../../dsl/storage/handle.hpp"
#include "streams.hpp"

namespace tenet::detail::process {

struct DevicePool {
  std::once_flag once;
  cudaMemPool_t handle = nullptr;
};

TENET_PROCESS_WIDE inline DevicePool& device_pool(int device) {
  static auto* const pools =
      new DevicePool[to_size(cudart::census().count)];  // never freed: static tensors may outlive it
  return pools[device];
}

}  // namespace tenet::detail::process

namespace tenet::detail::cudart {

/// Memory that knows the last stream to use it. Another stream waits for that one before it takes over.
class OrderedMemory : public Owner {
 public:
  void use_on(Stream const& stream) {
    std::lock_guard const lock{mutex_};
    if (last_ == stream) return;
    if (last_) stream.wait_for(*last_);
    last_ = stream;
  }

  void wait_until_idle() override {
    std::lock_guard const lock{mutex_};
    if (last_) last_->synchronize();
  }

  [[nodiscard]] void* data() const { return data_; }

 protected:
  void* data_ = nullptr;
  std::optional<Stream> last_;

 private:
  std::mutex mutex_;
};

/// tenet's own pool on a device. It keeps what is freed, since giving memory back to the driver is slow.
inline cudaMemPool_t memory_pool(int device) {
  process::DevicePool& pool = process::device_pool(device);
  std::call_once(pool.once, [&] {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, device};
    check("cudaMemPoolCreate", cudaMemPoolCreate(&pool.handle, &properties));
    auto kept_bytes = ~std::uint64_t{0};
    check("cudaMemPoolSetAttribute",
          cudaMemPoolSetAttribute(pool.handle, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
  });
  return pool.handle;
}

inline void release_unused_memory(int device) {
  OnDevice const on{device};
  check("cudaDeviceSynchronize", cudaDeviceSynchronize());
  check("cudaMemPoolTrimTo", cudaMemPoolTrimTo(memory_pool(device), 0));
}

class DeviceMemory final : public OrderedMemory {
 public:
  DeviceMemory(int64_t bytes, int device) {
    OnDevice const on{device};
    Stream const stream = current_stream(device);
    if (bytes == 0) return;
    // Whole words, since an atomic addition to a narrow element swaps the word around it.
    auto const attempt = [&] {
      return cudaMallocFromPoolAsync(&data_, to_size(round_up(bytes, 4)), memory_pool(device), stream.native());
    };
    cudaError_t status = attempt();
    if (!succeeded(status) && status == cudaErrorMemoryAllocation) {
      release_unused_memory(device);
      status = attempt();
    }
    if (!succeeded(status))
      fail<DeviceError>("allocate",
                        {"cannot get ", bytes, " bytes on cuda:", device, ": ", cudaGetErrorString(status)});
    last_ = stream;
  }

  ~DeviceMemory() override {
    if (data_ == nullptr) return;
    quietly([&] {
      OnDevice const on{last_->device};
      check("cudaFreeAsync", cudaFreeAsync(data_, last_->native()));
    });
  }
};

class PinnedMemory final : public OrderedMemory {
 public:
  explicit PinnedMemory(int64_t bytes) {
    check_exists(0);
    cudaError_t const status = cudaHostAlloc(&data_, to_size(larger(bytes, 1)), cudaHostAllocPortable);
    if (!succeeded(status))
      fail<DeviceError>("pin_memory", {"cannot pin ", bytes, " bytes: ", cudaGetErrorString(status)});
  }

  ~PinnedMemory() override {
    quietly([&] {
      if (last_) last_->synchronize();  // a copy may still be under way
      check("cudaFreeHost", cudaFreeHost(data_));
    });
  }

  [[nodiscard]] bool is_pinned() const override { return true; }
};

/// A row-major tensor on new memory, which is made from its size in bytes and `arguments`.
template <class Memory, class... Arguments>
Handle allocate(ScalarType dtype, Sizes const& sizes, Device device, Arguments... arguments) {
  auto memory = std::make_unique<Memory>(checked_numel("allocate", sizes) * itemsize(dtype), arguments...);
  void* const data = memory->data();
  return Handle::on_memory(data, dtype, device, sizes, contiguous_strides(sizes), std::move(memory));
}

/// Calls `work(stream)` on the first tensor's device, ordered after all earlier work on these tensors.
template <class Work> void enqueue(std::span<Handle const> touched, Work const& work) {
  int const device = touched.front()->device.index;
  OnDevice const on{device};
  Stream const stream = current_stream(device);
  auto const claim = [&] {
    for (Handle const& tensor : touched)
      if (auto* const memory = dynamic_cast<OrderedMemory*>(tensor.owner())) memory->use_on(stream);
  };
  claim();
  work(stream.native());
  // Another thread's stream may have taken a tensor over meanwhile, and would free it without waiting for this work.
  claim();
}

/// Copies between contiguous tensors, of which at least one is on a device.
inline void transfer(Handle const& to, Handle const& from, bool blocking) {
  if (to->numel == 0) return;
  bool const is_download = to->device.backend == CPU;
  Handle const touched[] = {is_download ? from : to, is_download ? to : from};
  Handle const& other = touched[1];
  bool const involves_host = other->device.backend == CPU;
  std::size_t const bytes = to_size(to->numel * itemsize(to->dtype));
  enqueue(touched, [&](cudaStream_t stream) {
    if (involves_host || to->device == from->device)
      check("cudaMemcpyAsync", cudaMemcpyAsync(to->data, from->data, bytes, cudaMemcpyDefault, stream));
    else
      check("cudaMemcpyPeerAsync",
            cudaMemcpyPeerAsync(to->data, to->device.index, from->data, from->device.index, bytes, stream));
  });
  // Only pinned memory of tenet's own stays alive for a copy that runs ahead.
  if (involves_host && (blocking || dynamic_cast<PinnedMemory*>(other.owner()) == nullptr))
    current_stream(touched[0]->device.index).synchronize();
}

}  // namespace tenet::detail::cudart
