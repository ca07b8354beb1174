// Constructors from numbers and from nested braces.
#pragma once
#include "filled.hpp"
#include "from_memory.hpp"

namespace tenet::detail {

/// A number, or a braced list of these. It takes numbers of the categories from Low to High.
template <Category Low = Category::boolean, Category High = Category::complex> struct Nested {
  std::optional<Scalar> number;
  std::initializer_list<Nested> items;  // lives as long as the call that it is written in

  template <Number T>
    requires(category_of_number<T>() >= Low && category_of_number<T>() <= High)
  Nested(T value) : number{value} {}
  Nested(std::initializer_list<Nested> list) { items = list; }
};

template <Category Kind> using Braces = std::initializer_list<Nested<Kind, Kind>>;
using AnyBraces = std::initializer_list<Nested<>>;

inline namespace TENET_TARGET {

template <class List> struct Literal {
  static constexpr std::string_view name = "tensor";
  static constexpr bool is_dtype_blind = true;
  static constexpr Domain domain = domain::any;
  List root;

  template <Backend B> Handle make(ScalarType dtype, Device device) const {
    Sizes sizes;
    for (List const* first = &root; first != nullptr && !first->number;
         first = first->items.size() > 0 ? first->items.begin() : nullptr)
      sizes.push_back(std::ssize(first->items));
    Handle const host = Handle::with_inline_elements(dtype, sizes, checked_numel(name, sizes));
    std::byte* out = host->data;
    write(root, *host, 0, out);
    return on_device<B>(host, device);
  }

  /// The highest category among the numbers; an empty list counts as floating.
  static Category kind(List const& list) {
    if (list.number) return category(*list.number);
    Category highest = list.items.size() == 0 ? Category::floating : Category::boolean;
    for (List const& item : list.items) highest = std::max(highest, kind(item));
    return highest;
  }

  static void write(List const& list, Layout const& to, int64_t dim, std::byte*& out) {
    if (list.number ? dim != to.rank() : dim == to.rank() || std::ssize(list.items) != to.sizes[dim])
      fail<ShapeError>(
          name, {"the lists are ragged: the first ones give shape ", to.sizes, ", but one at depth ", dim, " differs"});
    for (List const& item : list.items) write(item, to, dim + 1, out);
    if (!list.number) return;
    check_fits(name, *list.number, to.dtype);
    std::memcpy(out, ElementBytes::of(to.dtype, *list.number).bytes, to_size(itemsize(to.dtype)));
    out += itemsize(to.dtype);
  }
};

template <class List> Literal<List> literal(std::initializer_list<List> items) { return {List(items)}; }
template <Number T> Literal<Nested<>> literal(T value) { return {Nested<>(value)}; }

template <class List> auto create_literal(Literal<List> const& values, Options const& options) {
  return create(values, options, scalar_dtype(values.kind(values.root), default_floating()));
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// A tensor of the numbers in nested braces, or a 0-d one of a number; boolean, i64 or f32 unless a dtype is given.
template <ScalarType S, Backend B = CPU> [[nodiscard]] Tensor<S, B> tensor(detail::AnyBraces values) {
  return detail::create<S, B>(detail::literal(values));
}
template <Backend B = CPU> [[nodiscard]] Tensor<boolean, B> tensor(detail::Braces<detail::Category::boolean> values) {
  return detail::create<boolean, B>(detail::literal(values));
}
template <Backend B = CPU> [[nodiscard]] Tensor<i64, B> tensor(detail::Braces<detail::Category::integer> values) {
  return detail::create<i64, B>(detail::literal(values));
}
// Not being an initializer_list makes this the worse match, so that it takes only lists with a real number in them.
template <Backend B = CPU>
[[nodiscard]] Tensor<f32, B> tensor(
    detail::Nested<detail::Category::integer, detail::Category::floating> const& values) {
  return detail::create<f32, B>(detail::literal(values.items));
}
template <class List = detail::Nested<>>
[[nodiscard]] auto tensor(std::initializer_list<std::type_identity_t<List>> values, Options const& options) {
  return detail::create_literal(detail::literal(values), options);
}
template <ScalarType S, Backend B = CPU, detail::Number T> [[nodiscard]] Tensor<S, B> tensor(T value) {
  return detail::create<S, B>(detail::literal(value));
}
template <detail::Number T> [[nodiscard]] auto tensor(T value) { return tensor<detail::literal_dtype<T>>(value); }
template <detail::Number T> [[nodiscard]] auto tensor(T value, Options const& options) {
  return detail::create_literal(detail::literal(value), options);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct LiteralMembers {
  TENET_NEW_MEMBER(new_tensor, literal(values), AnyBraces values)

  /// A copy of a number, a range or another tensor, with the receiver's dtype and device.
  [[nodiscard]] TENET_TAGGED auto new_tensor(auto const& values) const {
    auto const& self = static_cast<Self const&>(*this);
    if constexpr (Number<decltype(values)>) {
      return create_beside(self, literal(values));
    } else if constexpr (RecordedKind<decltype(values)>) {
      return new_tensor(values.detach());
    } else {
      auto const source = shared_or_copied(values);
      auto result = self.new_empty(source.sizes());
      return result.copy_(source);
    }
  }
};

}  // namespace tenet::detail::base
