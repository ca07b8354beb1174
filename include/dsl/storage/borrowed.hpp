// Tensors on memory that is somebody else's. Its owner may change or free it once the last of them is gone, so the
// readers that are left then take their snapshots. To tell when that is, readers hold views of a second root, the
// lender, which also has the memory's Owner.
#pragma once
#include "writing.hpp"

namespace tenet::detail {

class Borrowing final : public Owner {
 public:
  explicit Borrowing(Handle lender) : lender_{std::move(lender)} {}
  Borrowing(Borrowing const&) = delete;
  Borrowing& operator=(Borrowing const&) = delete;
  ~Borrowing() override {  // NOLINT(bugprone-exception-escape): a failed copy is not thrown for elements that are going
    if (lender_->numel == 0 || lender_.is_unshared()) return;
    auto const is_own = [](void const* lender, TensorRecord const& view) { return view.root == lender; };
    Overwritten{lender_, lender_.addresses(), is_own, &*lender_}.spare_readers(true);
    // The owner's next work on a device must come after those copies.
    try {
      if (lender_->device != CPU) (void)lender_.exposed_data();
    } catch (DeviceError const&) {  // NOLINT(bugprone-empty-catch): the next call on that device reports it
    }
  }

 private:
  Handle lender_;
};

/// As `Handle::on_memory`, for memory that can be reached without tenet.
TENET_ROUTINE Handle borrowed(void* data, ScalarType dtype, Device device, Sizes const& sizes, Sizes const& strides,
                              std::unique_ptr<Owner> owner = nullptr) {
  Handle const lender = Handle::on_memory(data, dtype, device, sizes, strides, std::move(owner));
  Handle tensor = Handle::on_memory(data, dtype, device, sizes, strides, std::make_unique<Borrowing>(lender));
  tensor.borrow_from(lender);
  return tensor;
}

}  // namespace tenet::detail
