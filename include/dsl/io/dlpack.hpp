// Lending memory to other libraries and borrowing theirs, through DLPack's structs.
#pragma once
#include <dlpack/dlpack.h>

#include "../erased/any_tensor.hpp"
#include "../storage/borrowed.hpp"

#if !defined(DLPACK_MAJOR_VERSION) || DLPACK_MAJOR_VERSION != 1
#error "tenet: <tenet/dlpack.hpp> needs version 1 of dlpack.h"
#endif

namespace tenet::detail::dlpack {

template <class T>
concept Versioned = std::same_as<T, DLManagedTensorVersioned>;
template <class T>
concept Managed = Versioned<T> || std::same_as<T, DLManagedTensor>;

inline DLDataType data_type(ScalarType dtype) {
  DLDataTypeCode const code = dtype == boolean           ? kDLBool
                              : dtype == bf16            ? kDLBfloat
                              : is_complex(dtype)        ? kDLComplex
                              : is_floating_point(dtype) ? kDLFloat
                              : is_signed(dtype)         ? kDLInt
                                                         : kDLUInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

inline ScalarType dtype_of(DLDataType type) {
  for (std::size_t row = 0; row < dtype_count; ++row) {
    DLDataType const known = data_type(static_cast<ScalarType>(row));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) return static_cast<ScalarType>(row);
  }
  fail<DtypeError>("from_dlpack", {"tenet has no dtype for DLPack's code ", int{type.code}, " with ", int{type.bits},
                                   " bits and ", int{type.lanes}, " lanes"});
}

inline Device device_of(DLDevice device) {
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return CPU;
  if (device.device_type == kDLCUDA || device.device_type == kDLCUDAManaged) return {CUDA, device.device_id};
  fail<DeviceError>("from_dlpack", {"DLPack's device type ", int{device.device_type}, " is neither the CPU nor CUDA"});
}

inline void check_reach(Layout const& layout) {
  double span = 0;
  for (int64_t d = 0; d < layout.rank(); ++d)
    span += static_cast<double>(layout.sizes[d] - 1) * std::abs(static_cast<double>(layout.strides[d]));
  if (span > 0x1p58) fail<ShapeError>("from_dlpack", {"the strides ", layout.strides, " overflow an address"});
}

/// Where a foreign tensor's elements lie, checked as far as a description can be.
inline Layout layout_of(DLTensor const& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > max_rank)
    fail<ShapeError>("from_dlpack", {"the rank must lie in [0, ", max_rank, "], not ", tensor.ndim});
  if (tensor.ndim > 0 && tensor.shape == nullptr) fail<ValueError>("from_dlpack", {"the shape pointer is null"});
  auto const list = [&](int64_t const* values) { return Sizes{std::span{values, to_size(tensor.ndim)}}; };

  Layout layout;
  layout.dtype = dtype_of(tensor.dtype);
  layout.device = device_of(tensor.device);
  layout.sizes = list(tensor.shape);
  layout.numel = checked_numel("from_dlpack", layout.sizes);
  layout.strides = contiguous_strides(layout.sizes);
  if (layout.numel == 0) return layout;

  if (tensor.strides != nullptr) layout.strides = list(tensor.strides);
  check_reach(layout);
  if (tensor.data == nullptr) fail<ValueError>("from_dlpack", {"the data pointer is null"});
  layout.data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  int64_t const alignment = itemsize(layout.device.backend == CPU ? real_dtype(layout.dtype) : layout.dtype);
  if (reinterpret_cast<std::uintptr_t>(layout.data) % to_size(alignment) != 0)
    fail<ValueError>("from_dlpack", {layout.dtype, " data must be aligned to ", alignment, " bytes; copy it first"});
  return layout;
}

/// Foreign memory. `Base` is how its backend keeps track of the work under way on it.
template <Managed M, class Base> struct Borrowed final : Base {
  M* managed;

  explicit Borrowed(M* tensor) : managed{tensor} {}
  Borrowed(Borrowed const&) = delete;
  Borrowed& operator=(Borrowed const&) = delete;
  ~Borrowed() override {
    try {
      this->wait_until_idle();
    } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch): the next call on that device reports it
    }
    if (managed->deleter != nullptr) managed->deleter(managed);
  }

  [[nodiscard]] bool is_pinned() const override { return managed->dl_tensor.device.device_type == kDLCUDAHost; }
  [[nodiscard]] bool is_read_only() const override {
    if constexpr (Versioned<M>) return (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
    else return false;
  }
};

/// A tensor that is lent out, with copies of its sizes and strides for the struct to point to.
template <Managed M> struct Lent {
  Handle handle;
  Sizes sizes = handle->sizes, strides = handle->strides;
  M managed{};
};

template <Managed M> M* lend(Handle const& x) {
  if (x->read_only && !Versioned<M>)
    fail<ValueError>("to_dlpack", {"DLManagedTensor cannot say that memory is read-only; clone() it first"});
  before_hand_out(x);
  // The struct names no stream, so the borrower could not wait for unfinished work.
  if (x.owner() != nullptr) x.owner()->wait_until_idle();

  auto* const lent = new Lent<M>{.handle = x};
  M& managed = lent->managed;
  managed.manager_ctx = lent;
  managed.deleter = [](M* self) { delete static_cast<Lent<M>*>(self->manager_ctx); };
  managed.dl_tensor = {.data = x->numel == 0 ? nullptr : x->data,
                       .device = {x->device.backend == CPU ? kDLCPU : kDLCUDA, x->device.index},
                       .ndim = static_cast<std::int32_t>(x->rank()),
                       .dtype = data_type(x->dtype),
                       .shape = lent->sizes.data(),
                       .strides = lent->strides.data(),
                       .byte_offset = 0};
  if constexpr (Versioned<M>) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = x->read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  }
  return &managed;
}

inline namespace TENET_TARGET {

template <Managed M, Backend Gpu = CUDA> std::unique_ptr<Owner> owner_of(M* managed) {
  if constexpr (cuda_compiled && Gpu == CUDA)
    if (managed->dl_tensor.device.device_type != kDLCPU)
      return std::make_unique<Borrowed<M, typename Kernels<Gpu>::TrackedMemory>>(managed);
  return std::make_unique<Borrowed<M, Owner>>(managed);
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::dlpack

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Lends a tensor's memory, which stays alive until the result's deleter is called; `to_dlpack<DLManagedTensor>` gives
/// the legacy struct.
template <detail::dlpack::Managed M = DLManagedTensorVersioned, TensorLike X> [[nodiscard]] M* to_dlpack(X const& x) {
  if constexpr (detail::PoisonKind<X>) return nullptr;
  else return detail::dlpack::lend<M>(detail::Access::handle(x));
}

/// A tensor on another library's memory, whose deleter runs once its last view is gone; if this throws, the caller
/// still owns the struct.
template <detail::dlpack::Managed M> [[nodiscard]] AnyTensor from_dlpack(M* managed) {
  if (managed == nullptr) detail::fail<ValueError>("from_dlpack", {"the pointer is null"});
  if constexpr (detail::dlpack::Versioned<M>)
    if (managed->version.major != DLPACK_MAJOR_VERSION)
      detail::fail<ValueError>("from_dlpack", {"the struct has DLPack version ", managed->version.major, ", not 1"});
  detail::Layout const layout = detail::dlpack::layout_of(managed->dl_tensor);
  return detail::Access::adopt<AnyTensor>(detail::borrowed(layout.data, layout.dtype, layout.device, layout.sizes,
                                                           layout.strides, detail::dlpack::owner_of(managed)));
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
