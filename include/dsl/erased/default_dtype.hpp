// Dtypes as run-time settings.
#pragma once
#include "../ops/create/create.hpp"

namespace tenet {
namespace detail {

inline ScalarType checked_default(ScalarType dtype) {
  if (!is_floating_point(dtype)) fail<DtypeError>("set_default_dtype", {"the default must be floating, not ", dtype});
  return dtype;
}

}  // namespace detail

/// The dtype with a name as `name` gives it, such as "float32".
[[nodiscard]] inline ScalarType parse_dtype(std::string_view spelled) {
  std::string known;
  for (std::size_t row = 0; row < detail::dtype_count; ++row) {
    if (detail::dtype_infos[row].name == spelled) return static_cast<ScalarType>(row);
    known += detail::text({row == 0 ? "" : ", ", detail::dtype_infos[row].name});
  }
  detail::fail<DtypeError>("parse_dtype", {"\"", spelled, "\" is none of ", known});
}

/// The floating dtype that erased tensors get where none is given.
[[nodiscard]] inline ScalarType default_dtype() { return detail::default_floating(); }

/// Changes the default dtype for the whole program, or, under a guard, until that ends.
inline void set_default_dtype(ScalarType dtype) {
  if (detail::process::guarded_dtype) detail::process::guarded_dtype = detail::checked_default(dtype);
  else detail::process::default_dtype = detail::checked_default(dtype);
}

/// Changes the default dtype for this thread while it lives.
class DefaultDtypeGuard {
 public:
  [[nodiscard]] explicit DefaultDtypeGuard(ScalarType dtype)
      : previous_{std::exchange(detail::process::guarded_dtype, detail::checked_default(dtype))} {}
  DefaultDtypeGuard(DefaultDtypeGuard const&) = delete;
  DefaultDtypeGuard& operator=(DefaultDtypeGuard const&) = delete;
  ~DefaultDtypeGuard() { detail::process::guarded_dtype = previous_; }

 private:
  std::optional<ScalarType> previous_;
};

}  // namespace tenet
