// Operations that give the same elements under another layout.
#pragma once
#include "reduce/reduction.hpp"

namespace tenet::detail::inline TENET_TARGET {

template <ScalarType Target> struct ViewAs;

/// A view whose dims may be given at compile time.
template <class Op, class DimRule> struct ViewWithDims : View<Op> {
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  using Rule = DimRule;
  template <class X, class Dims> using Shaped = InferDims<Rule, shape_of<X>, Dims>;
};

struct Reshape : ViewWithDims<Reshape, rules::Reshape> {
  static constexpr std::string_view name = "reshape";
  static constexpr Signature signature{.roles = {Role::value, Role::extents}};

  /// A name of the source is passed on as its code, which is its place there; a new name is what is left.
  template <class X, auto... Wanted> static Sizes read_static(Static<Wanted...> wanted) {
    using Pool = decltype(ExtentPool<>{} + shape_of<X>{} + wanted);
    Sizes sizes{Pool::template encode<Wanted>()...};
    for (int64_t& size : sizes)
      if (Extents::is_name(size) && Extents::first_name - size >= static_rank<shape_of<X>>) size = -1;
    return sizes;
  }

  template <Backend B> Handle run(Handle const& x, Sizes sizes) const {
    for (int64_t& size : sizes)
      if (Extents::is_name(size) && Extents::first_name - size < x->rank()) size = x->sizes[Extents::first_name - size];
    return reshaped<B>(x, sizes);
  }
};

struct StrictView : View<StrictView> {
  static constexpr std::string_view name = "view";
  template <Backend B> Handle run(Handle const& x, Sizes const& sizes) const {
    if (Handle result = restride::try_reshape(x, restride::inferred_sizes(name, *x, sizes))) return result;
    fail<ShapeError>(name,
                     {"sizes ", x->sizes, " with strides ", x->strides, " have no view as ", sizes, "; use reshape()"});
  }
};

struct Flatten : ViewWithDims<Flatten, rules::Flatten> {
  static constexpr std::string_view name = "flatten";
  template <Backend B> Handle run(Handle const& x, Sizes const& dims) const {
    return reshaped<B>(x, restride::flattened_sizes(x->sizes, dims[0], dims[1]));
  }
};

struct Permute : ViewWithDims<Permute, rules::Permute> {
  static constexpr std::string_view name = "permute";
  template <Backend B> Handle run(Handle const& x, Sizes const& dims) const { return restride::permute(x, dims); }
};

struct Transpose : ViewWithDims<Transpose, rules::Transpose> {
  static constexpr std::string_view name = "transpose";
  template <Backend B> Handle run(Handle const& x, Sizes const& dims) const {
    return restride::transpose(x, dims[0], dims[1]);
  }
};

struct Squeeze : ViewWithDims<Squeeze, rules::Squeeze> {
  static constexpr std::string_view name = "squeeze";
  template <Backend B> Handle run(Handle const& x, AllDims const& /*dims*/) const {
    return restride::squeeze(x, DimSet::all());
  }
  template <Backend B> Handle run(Handle const& x, Sizes const& dims) const {
    return restride::squeeze(x, DimSet::of(name, dims, x->rank()));
  }
};

struct Unsqueeze : ViewWithDims<Unsqueeze, rules::Unsqueeze> {
  static constexpr std::string_view name = "unsqueeze";
  template <Backend B> Handle run(Handle const& x, Sizes const& dims) const { return restride::unsqueeze(x, dims[0]); }
};

/// A view that is one function of `restride`, with dims at these places among its arguments.
template <class Op, auto Restride, int... DimsAt> struct PlainView : View<Op> {
  static constexpr Signature signature = Signature{}.with_dims_at(DimsAt...);
  template <Backend B> Handle run(Handle const& x, auto const&... args) const { return Restride(x, args...); }
};
struct Expand : PlainView<Expand, &restride::expand> {
  static constexpr std::string_view name = "expand";
};
struct Narrow : PlainView<Narrow, &restride::narrow, 1> {
  static constexpr std::string_view name = "narrow";
};
struct Select : PlainView<Select, &restride::select, 1> {
  static constexpr std::string_view name = "select";
};
struct Diagonal : PlainView<Diagonal, &restride::diagonal, 2, 3> {
  static constexpr std::string_view name = "diagonal";
};
struct Unfold : View<Unfold> {
  static constexpr std::string_view name = "unfold";
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  template <Backend B> Handle run(Handle const& x, auto... args) const { return restride::unfold(x, args...); }
};
struct Movedim : PlainView<Movedim, &restride::movedim, 1, 2> {
  static constexpr std::string_view name = "movedim";
};
struct AsStrided : PlainView<AsStrided, &restride::as_strided> {
  static constexpr std::string_view name = "as_strided";
};

/// `select`, with its dim given at compile time.
struct SelectAlong : View<SelectAlong> {
  static constexpr std::string_view name = "select";
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  using Rule = rules::Narrow<0, 0, true>;
  template <class X, class Dims, class At> using Shaped = InferDims<Rule, shape_of<X>, Dims>;
  template <Backend B> Handle run(Handle const& x, Sizes const& dims, int64_t index) const {
    return restride::select(x, dims[0], index);
  }
};

/// `narrow` or `select`, with all its arguments given at compile time.
template <int64_t Start, int64_t Length, bool Selects>
struct StaticNarrow : ViewWithDims<StaticNarrow<Start, Length, Selects>, rules::Narrow<Start, Length, Selects>> {
  static constexpr std::string_view name = Selects ? "select" : "narrow";
  template <Backend B> Handle run(Handle const& x, Sizes const& dims) const {
    return Selects ? restride::select(x, dims[0], Start) : restride::narrow(x, dims[0], Start, Length);
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The same elements in a new shape, of which one size may be -1; a view where the strides allow, else a copy.
template <detail::TensorArg X> [[nodiscard]] constexpr auto reshape(X&& x, Sizes const& sizes) {
  return detail::dispatch(detail::Reshape{}, TENET_FORWARD(x), sizes);
}
template <detail::TensorArg X, detail::Integer First, detail::Integer... Rest>
[[nodiscard]] constexpr auto reshape(X&& x, First first, Rest... rest) {
  return detail::dispatch(detail::Reshape{}, TENET_FORWARD(x), Sizes{first, rest...});
}
template <auto... Extents, detail::TensorArg X> [[nodiscard]] constexpr auto reshape(X&& x) {
  return detail::dispatch(detail::Reshape{}, TENET_FORWARD(x), detail::Static<Extents...>{});
}

/// As `reshape`, but throws instead of copying, so that writes are sure to reach x.
template <detail::TensorArg X> [[nodiscard]] constexpr auto view(X&& x, Sizes const& sizes) {
  return detail::dispatch(detail::StrictView{}, TENET_FORWARD(x), sizes);
}

/// Merges the dims from `first` to `last` into one.
template <detail::TensorArg X> [[nodiscard]] constexpr auto flatten(X&& x, std::int64_t first, std::int64_t last = -1) {
  return detail::dispatch(detail::Flatten{}, TENET_FORWARD(x), Sizes{first, last});
}
template <auto First = 0, auto Last = -1, detail::TensorArg X> [[nodiscard]] constexpr auto flatten(X&& x) {
  return detail::dispatch(detail::Flatten{}, TENET_FORWARD(x), detail::Static<First, Last>{});
}

/// A view with the dims in the given order.
template <detail::TensorArg X> [[nodiscard]] constexpr auto permute(X&& x, Sizes const& dims) {
  return detail::dispatch(detail::Permute{}, TENET_FORWARD(x), dims);
}
template <auto... Dims, detail::TensorArg X> [[nodiscard]] constexpr auto permute(X&& x) {
  return detail::dispatch(detail::Permute{}, TENET_FORWARD(x), detail::Static<Dims...>{});
}

/// A view with two dims swapped, or with all in reverse order.
template <detail::TensorArg X> [[nodiscard]] auto transpose(X&& x) {
  Sizes dims;
  if constexpr (requires { x.dim(); })
    while (dims.ssize() < x.dim()) dims.insert(0, dims.ssize());
  return detail::dispatch(detail::Permute{}, TENET_FORWARD(x), dims);
}
template <detail::TensorArg X> [[nodiscard]] constexpr auto transpose(X&& x, std::int64_t first, std::int64_t second) {
  return detail::dispatch(detail::Transpose{}, TENET_FORWARD(x), Sizes{first, second});
}
template <auto First, auto Second, detail::TensorArg X> [[nodiscard]] constexpr auto transpose(X&& x) {
  return detail::dispatch(detail::Transpose{}, TENET_FORWARD(x), detail::Static<First, Second>{});
}

/// A view without the dims of size 1: all of them, or those among the given ones.
template <detail::TensorArg X> [[nodiscard]] constexpr auto squeeze(X&& x, Sizes const& dims) {
  return detail::dispatch(detail::Squeeze{}, TENET_FORWARD(x), dims);
}
template <detail::TensorArg X, detail::Integer Dim> [[nodiscard]] constexpr auto squeeze(X&& x, Dim dim) {
  return detail::dispatch(detail::Squeeze{}, TENET_FORWARD(x), Sizes{dim});
}
template <auto... Dims, detail::TensorArg X> [[nodiscard]] constexpr auto squeeze(X&& x) {
  return detail::dispatch(detail::Squeeze{}, TENET_FORWARD(x), detail::static_dims<X, Dims...>());
}

/// A view with a new dim of size 1.
TENET_ALONG_DIM(unsqueeze, Unsqueeze)

/// A view that repeats dims of size 1 without copying; -1 keeps a size.
template <detail::TensorArg X> [[nodiscard]] constexpr auto expand(X&& x, Sizes const& sizes) {
  return detail::dispatch(detail::Expand{}, TENET_FORWARD(x), sizes);
}

/// A view of `length` elements from `start` along a dim.
template <detail::TensorArg X>
[[nodiscard]] constexpr auto narrow(X&& x, std::int64_t dim, std::int64_t start, std::int64_t length) {
  return detail::dispatch(detail::Narrow{}, TENET_FORWARD(x), dim, start, length);
}
template <auto Dim, std::int64_t Start, std::int64_t Length, detail::TensorArg X>
[[nodiscard]] constexpr auto narrow(X&& x) {
  return detail::dispatch(detail::StaticNarrow<Start, Length, false>{}, TENET_FORWARD(x), detail::Static<Dim>{});
}

/// A view of one index of a dim, without that dim.
template <detail::TensorArg X> [[nodiscard]] constexpr auto select(X&& x, std::int64_t dim, std::int64_t index) {
  return detail::dispatch(detail::Select{}, TENET_FORWARD(x), dim, index);
}
template <auto Dim, detail::TensorArg X> [[nodiscard]] constexpr auto select(X&& x, std::int64_t index) {
  return detail::dispatch(detail::SelectAlong{}, TENET_FORWARD(x), detail::Static<Dim>{}, index);
}
template <auto Dim, std::int64_t At, detail::TensorArg X> [[nodiscard]] constexpr auto select(X&& x) {
  return detail::dispatch(detail::StaticNarrow<At, 1, true>{}, TENET_FORWARD(x), detail::Static<Dim>{});
}

/// A view of a diagonal of two dims, as a new last dim.
template <detail::TensorArg X>
[[nodiscard]] constexpr auto diagonal(X&& x, std::int64_t offset = 0, std::int64_t first = 0, std::int64_t second = 1) {
  return detail::dispatch(detail::Diagonal{}, TENET_FORWARD(x), offset, first, second);
}

/// A view of the windows of `size` elements that start every `step` along a dim, as a new last dim.
template <detail::TensorArg X>
[[nodiscard]] constexpr auto unfold(X&& x, std::int64_t dim, std::int64_t size, std::int64_t step) {
  return detail::dispatch(detail::Unfold{}, TENET_FORWARD(x), dim, size, step);
}

/// A view with some dims moved to new places.
template <detail::TensorArg X> [[nodiscard]] constexpr auto movedim(X&& x, Sizes const& from, Sizes const& to) {
  return detail::dispatch(detail::Movedim{}, TENET_FORWARD(x), from, to);
}
template <detail::TensorArg X, detail::Integer From, detail::Integer To>
[[nodiscard]] constexpr auto movedim(X&& x, From from, To to) {
  return detail::dispatch(detail::Movedim{}, TENET_FORWARD(x), Sizes{from}, Sizes{to});
}

TENET_REFUSES_FRACTION(flatten)
TENET_REFUSES_FRACTION(narrow)
TENET_REFUSES_FRACTION(select)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

namespace tenet::detail::base {

template <class Self> struct ViewMembers {
  TENET_MEMBER(reshape)
  TENET_BRACED_MEMBER(reshape, Sizes const&)
  TENET_BRACED_MEMBER(view, Sizes const&)
  /// The same bytes as another dtype.
  template <ScalarType S> [[nodiscard]] TENET_TAGGED auto view() const {
    return dispatch(ViewAs<S>{}, static_cast<Self const&>(*this));
  }
  TENET_MEMBER(flatten)
  TENET_MEMBER(permute)
  TENET_BRACED_MEMBER(permute, Sizes const&)
  TENET_MEMBER(transpose)
  /// The transpose of a matrix; with fewer dims, the tensor itself.
  [[nodiscard]] TENET_TAGGED constexpr auto t() const {
    auto const& self = static_cast<Self const&>(*this);
    if constexpr (static_rank<shape_of<Self>> > 2) refuse<Fault::more_than_matrix, Self>();
    else if constexpr (!is_ranked<shape_of<Self>> || SparseKind<Self>)
      if (self.dim() > 2) fail<ShapeError>("t", {"the shape ", self.sizes(), " has more than two dims; use mT()"});
    return ::tenet::transpose<0, -1>(self);
  }
  /// The transpose of the last two dims.
  [[nodiscard]] TENET_TAGGED constexpr auto mT() const {
    return ::tenet::transpose<-2, -1>(static_cast<Self const&>(*this));
  }
  TENET_MEMBER(squeeze)
  TENET_BRACED_MEMBER(squeeze, Sizes const&)
  TENET_MEMBER(unsqueeze)
  TENET_BRACED_MEMBER(expand, Sizes const&)
  TENET_MEMBER(narrow)
  TENET_MEMBER(select)
  TENET_MEMBER(diagonal)
  TENET_MEMBER(unfold)
  TENET_MEMBER(movedim)
  [[nodiscard]] TENET_TAGGED constexpr auto movedim(Sizes const& from, Sizes const& to) const {
    return ::tenet::movedim(static_cast<Self const&>(*this), from, to);
  }
  TENET_MEMBER_USES_UP(t)
  TENET_MEMBER_USES_UP(mT)
};

}  // namespace tenet::detail::base
