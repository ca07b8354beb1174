// The elements of a Fixed or an item. Its rows are objects of their own, so `m[i]` is a reference.
#pragma once
#include "../dispatch/operands.hpp"

namespace tenet::detail::base {

/// Asks for a value whose elements are about to be written.
struct Unset {};

template <class Element> class OneElement {
 public:
  TENET_INLINE constexpr OneElement() : element_{} {}
  TENET_INLINE constexpr explicit OneElement(Element element) : element_{element} {}
  TENET_INLINE constexpr explicit OneElement(Unset /*tag*/) {}

 protected:
  TENET_INLINE constexpr Element& element_at(int /*at*/) { return element_; }
  [[nodiscard]] TENET_INLINE constexpr Element const& element_at(int /*at*/) const { return element_; }

 private:
  Element element_;
};

template <class T, std::size_t> using ForEach = T;

/// A row is given in a list as a Given.
template <class Element, class Row, class Given, class Places> class Rows;
template <class Element, class Row, class Given, std::size_t... At>
class Rows<Element, Row, Given, std::index_sequence<At...>> {
 public:
  Rows() = default;
  TENET_INLINE constexpr Rows(ForEach<Given, At> const&... given) : rows_{Row(given)...} {}
  TENET_INLINE constexpr explicit Rows(Unset tag) : rows_{ForEach<Row, At>(tag)...} {}

 protected:
  TENET_INLINE constexpr Element& element_at(int at) { return flat<Element>(rows_, at); }
  [[nodiscard]] TENET_INLINE constexpr Element const& element_at(int at) const {
    return flat<Element const>(rows_, at);
  }

  Row rows_[sizeof...(At)];

 private:
  template <class T> TENET_INLINE static constexpr T& flat(auto& rows, int at) {
    constexpr int each = sizeof(Row) / sizeof(Element);
    if (std::is_constant_evaluated()) return Access::element(rows[at / each], at % each);
    return reinterpret_cast<T*>(rows)[at];
  }
};

/// A Family has a `dtype`, the type of an `Element`, and the class `Of` any extents.
template <class Family, auto... E> struct Nesting {
  using Storage = OneElement<typename Family::Element>;
  using Row = Unset;
  using Given = Unset;
  static constexpr int length = 0;
};
template <class Family, auto Length, auto... E> struct Nesting<Family, Length, E...> {
  using Row = typename Family::template Of<E...>;
  using Given =
      std::conditional_t<sizeof...(E) == 0 && Number<typename Family::Element>, typename Family::Element, Row>;
  static constexpr int length = int{Length};
  using Storage = Rows<typename Family::Element, Row, Given, std::make_index_sequence<std::size_t{length}>>;
};

}  // namespace tenet::detail::base
