// The records that a thread keeps for its next views and small tensors. Besides the calls, that spares the C library's
// heap from shrinking and growing again in each turn of a loop, which would take fresh pages.
#pragma once
#include <bit>

#include "../support/spares.hpp"
#include "record.hpp"

namespace tenet::detail {

/// Kind 0 has no elements of its own. The others have room for 64 bytes, 96, 128, 192 and so on.
class SpareRecords {
 public:
  static constexpr int64_t alignment = 64;

  /// With room for so many aligned bytes after it.
  TENET_INLINE static TensorRecord* take(int64_t bytes) {
    int const kind = kind_for(bytes);
    void* const spare = kind == 0                          ? Views::take()
                        : kind == TensorRecord::single_use ? nullptr
                                                           : Tensors::take(kind - 1);
    if (spare == nullptr) [[unlikely]]
      return make(kind, bytes);
    return static_cast<TensorRecord*>(spare);
  }

  /// For one that is reusable.
  TENET_INLINE static bool try_keep(TensorRecord* record) noexcept {
    return record->spare_kind == 0 ? Views::try_keep(record, 0) : Tensors::try_keep(record, record->spare_kind - 1);
  }

  static void give_back(TensorRecord* record) noexcept {
    if (!record->is_reusable()) release(record);
    else if (record->spare_kind == 0) Views::give_back(record);
    else Tensors::give_back(record, record->spare_kind - 1);
  }

  static void release(void* record) noexcept {
    static_cast<TensorRecord*>(record)->~TensorRecord();
    ::operator delete(record);
  }

 private:
  static constexpr int kinds_with_room = 22;
  using Views = Spares<SpareRecords, 32>;
  using Tensors = Spares<SpareRecords, 4, kinds_with_room>;

  static constexpr int64_t room_of(int kind) { return int64_t{kind % 2 == 0 ? 48 : 64} << (kind / 2); }

  TENET_INLINE static int kind_for(int64_t bytes) {
    if (bytes <= room_of(1)) return bytes > 0 ? 1 : 0;
    if (bytes > room_of(kinds_with_room)) return TensorRecord::single_use;
    auto const last = to_size(bytes - 1);
    auto const digits = static_cast<unsigned>(std::bit_width(last));
    return static_cast<int>(2 * digits - 12 + (last >> (digits - 2) & 1U));
  }

  /// A sanitizer gets each at its own size, to watch.
  TENET_ROUTINE static TensorRecord* make(int kind, int64_t bytes) {
    if (TENET_CHECKS_ADDRESSES) kind = TensorRecord::single_use;
    if (kind > 0) bytes = room_of(kind);
    auto* const record =
        new (::operator new(sizeof(TensorRecord) + to_size(bytes > 0 ? bytes + alignment : 0))) TensorRecord;
    record->spare_kind = kind;
    return record;
  }
};

}  // namespace tenet::detail
