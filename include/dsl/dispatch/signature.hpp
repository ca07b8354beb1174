// What an op declares about its arguments, and the one judge of them for typed and erased calls alike.
#pragma once
#include "../dtype/promotion.hpp"
#include "../support/faults.hpp"

namespace tenet::detail {

/// The categories of dtype that an op takes.
struct Domain {
  bool boolean = false, integer = false, floating = false, complex = false;

  [[nodiscard]] constexpr bool has(Category kind) const {
    bool const flags[]{boolean, integer, floating, complex};
    return flags[static_cast<int>(kind)];
  }
};

namespace domain {
inline constexpr Domain any{true, true, true, true}, real{true, true, true}, bits{true, true};
inline constexpr Domain numeric{false, true, true, true}, real_numeric{false, true, true}, integer{false, true};
inline constexpr Domain floating{false, false, true}, inexact{false, false, true, true}, complex{.complex = true};
}  // namespace domain

/// What becomes of the operands' common dtype before the op runs.
enum class Lift : std::uint8_t { none, to_floating, to_boolean, booleans_to_i64 };

enum class Role : std::uint8_t {
  value,      // decides the dtype
  stored,     // is converted to that dtype, without a say in it
  index,      // i32 or i64
  whole,      // any integer dtype; it arrives as an index does
  mask,       // boolean
  subscript,  // an index, a mask, or what else `index()` takes
  dims,       // a dim or a list of them, perhaps given as template arguments
  extents,    // likewise, sizes
  parameter   // anything else that is no operand
};

/// What an op does with its values, which decides how a number or a tensor of another dtype joins them.
enum class Use : std::uint8_t {
  selects,   // it is rounded to the op's dtype, and a number that does not fit is refused
  compares,  // it is rounded, and a number that does not fit compares as it is
  computes   // it wraps in an integer dtype, and stays in f32 beside a 16-bit float
};

/// Whether an argument reaches the op as it is, without a look at its dtype.
constexpr bool is_handed_on(Role role) { return role >= Role::subscript; }

/// The dtype in which a tensor reaches an op that runs in this one.
constexpr ScalarType arriving_dtype(Role role, ScalarType dtype) {
  return role == Role::index || role == Role::whole ? i64 : role == Role::mask ? boolean : dtype;
}

/// The form in which an op gets its tensors.
enum class Takes : std::uint8_t { handles, expressions };

struct Signature {
  static constexpr std::size_t listed = 5;

  Domain domain = domain::any;
  Lift lift = Lift::none;
  bool promotes = false;  // otherwise the values must share one dtype, and numbers have no say
  Takes takes = Takes::handles;
  Role roles[listed]{};              // by position; the last also stands for any after it
  bool refuses_any_boolean = false;  // even one that promotion would hide, as in `1 - mask`
  bool is_exact = false;             // it gives no values, so it runs in f64 where f32 would round integers
  unsigned widened_places = 0;       // a bit for each

  [[nodiscard]] constexpr Role role(std::size_t place) const { return roles[place < listed ? place : listed - 1]; }

  /// The same, with dims at these places.
  [[nodiscard]] constexpr Signature with_dims_at(auto... places) const {
    Signature result = *this;
    ((result.roles[places] = Role::dims), ...);
    return result;
  }

  /// The same, where a lazy conversion at these places arrives as a HandleOf what it converts, if the backend `widens`.
  [[nodiscard]] constexpr Signature widening_at(auto... places) const {
    Signature result = *this;
    result.widened_places = ((1U << places) | ...);
    return result;
  }

  [[nodiscard]] constexpr ScalarType lifted(ScalarType dtype, ScalarType default_floating = f32) const {
    if (lift == Lift::to_floating && category(dtype) < Category::floating) return default_floating;
    if (lift == Lift::booleans_to_i64 && dtype == boolean) return i64;
    return lift == Lift::to_boolean ? boolean : dtype;
  }
  /// Whether the op ever runs in this dtype.
  [[nodiscard]] constexpr bool runs_in(ScalarType dtype) const {
    return domain.has(category(dtype)) && lifted(dtype) == dtype;
  }
};

/// Is shown a call's arguments one by one, and gives the dtype that the op runs in or the reason that it cannot.
class Judge {
 public:
  Fault fault = Fault::none;
  ScalarType dtype = boolean;
  ScalarType culprit = boolean;  // the dtype that caused the fault
  bool mixes_precisions = false;

  constexpr explicit Judge(Signature const& signature, ScalarType default_floating = f32)
      : signature_{signature}, default_floating_{default_floating} {}

  constexpr void see_tensor(Role role, ScalarType given, bool zero_dim) {
    bool const is_index = given == i32 || given == i64;
    if (role == Role::index && !is_index) object(Fault::index_dtype, given);
    if (role == Role::whole && category(given) != Category::integer) object(Fault::needs_integer, given);
    if (role == Role::mask && given != boolean) object(Fault::mask_dtype, given);
    if (role == Role::subscript && !is_index && given != boolean) object(Fault::subscript_dtype, given);
    if (role == Role::stored && !can_cast(given, stored_)) stored_ = given;
    if (role == Role::value || role == Role::stored) see_precision(real_dtype(given));
    if (role != Role::value) return;
    if (!signature_.promotes && has_value_ && given != dtype) object(Fault::dtypes_differ, given);
    saw_floating_ = saw_floating_ || category(given) >= Category::floating;
    saw_many_digits_ = saw_many_digits_ || has_more_digits_than_f32(given);
    see_value(zero_dim ? Strength::zero_dim : Strength::dimensioned, given);
  }

  [[nodiscard]] constexpr bool promotes() const { return signature_.promotes; }

  /// Whether the dtype is floating only by default, and has too few digits for the integers among the values.
  [[nodiscard]] constexpr bool rounds_integers() const {
    return saw_many_digits_ && !saw_floating_ && category(dtype) >= Category::floating && real_dtype(dtype) != f64;
  }

  constexpr void see_number(Role role, Category kind) {
    if (role == Role::value && signature_.promotes) see_value(Strength::scalar, scalar_dtype(kind, default_floating_));
  }

  constexpr void conclude() {
    if (fault != Fault::none) return;
    dtype = signature_.lifted(dtype, default_floating_);
    if (signature_.is_exact && rounds_integers()) dtype = is_complex(dtype) ? c128 : f64;
    if (signature_.refuses_any_boolean && saw_boolean_) object(Fault::no_boolean, boolean);
    if (!can_cast(stored_, dtype)) object(Fault::lossy_store, stored_);
    object(of_dtype(signature_.domain, dtype), dtype);
  }

  static constexpr Fault of_dtype(Domain const& domain, ScalarType dtype) {
    if (domain.has(category(dtype))) return Fault::none;
    if (!domain.floating) return domain.integer ? Fault::needs_integer : Fault::needs_complex;
    if (is_complex(dtype)) return Fault::no_complex;
    return domain.integer ? Fault::no_boolean : Fault::needs_floating;
  }

  constexpr void object(Fault why, ScalarType given) {
    if (fault != Fault::none) return;
    fault = why;
    culprit = given;
  }

 private:
  constexpr void see_precision(ScalarType given) {
    if (!is_floating_point(given)) return;
    mixes_precisions = mixes_precisions || (precision_ != boolean && precision_ != given);
    precision_ = given;
  }

  constexpr void see_value(Strength strength, ScalarType given) {
    if (!promotion_.add(strength, given) && signature_.lift != Lift::to_boolean) object(Fault::no_common_dtype, given);
    if (fault == Fault::none) dtype = promotion_.result();
    saw_boolean_ = saw_boolean_ || given == boolean;
    has_value_ = true;
  }

  Signature signature_;
  ScalarType default_floating_;
  Promotion promotion_;
  ScalarType stored_ = boolean, precision_ = boolean;
  bool has_value_ = false, saw_boolean_ = false, saw_floating_ = false, saw_many_digits_ = false;
};

}  // namespace tenet::detail
