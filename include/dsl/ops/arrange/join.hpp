// Putting tensors together, and taking them apart.
#pragma once
#include "../../dispatch/spellings.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// As in PyTorch, a tensor of shape [0] goes with any shape.
inline bool is_placeholder(Layout const& x) { return x.rank() == 1 && x.numel == 0; }

template <Backend B> Handle concatenated(std::string_view operation, std::vector<Handle> const& parts, int64_t dim) {
  Handle model = parts.front();
  for (Handle const& each : parts)
    if (is_placeholder(*model)) model = each;
  dim = is_placeholder(*model) ? 0 : existing_dim(operation, dim, model->rank());
  Sizes sizes = replaced(model->sizes, dim, 0);
  for (Handle const& each : parts) {
    if (is_placeholder(*each)) continue;
    if (each->rank() != model->rank() || replaced(each->sizes, dim, model->sizes[dim]) != model->sizes)
      fail<ShapeError>(operation, {"the shapes ", model->sizes, " and ", each->sizes, " differ apart from dim ", dim});
    sizes[dim] += each->sizes[dim];
  }
  Handle result = Kernels<B>::allocate(model->dtype, sizes, model->device);
  int64_t start = 0;
  for (Handle const& each : parts) {
    if (each->numel == 0) continue;
    Kernels<B>::copy(restride::narrow(result, dim, start, each->sizes[dim]), each);
    start += each->sizes[dim];
  }
  return result;
}

template <class Rule, class List, class Dims> struct InferJoined : Known<AnyShape> {};
template <class Rule, class... T, auto Dim>
struct InferJoined<Rule, std::tuple<T...>, Static<Dim>> : Infer<Rule, Static<Dim>, shape_of<T>...> {};

template <bool Stacks> struct Join : Rearrangement<Join<Stacks>> {
  static constexpr std::string_view name = Stacks ? "stack" : "cat";
  static constexpr Signature signature = Signature{.promotes = true}.with_dims_at(1);
  template <class List, class Dims> using Shaped = InferJoined<rules::Join<Stacks>, List, Dims>;
  template <class List> static Sizes read_static(auto dims) {
    return dim_numbers<rules::Join<Stacks>, shape_of<std::tuple_element_t<0, List>>>(dims);
  }

  template <Backend B> Handle run(std::vector<Handle> parts, Sizes const& dims) const {
    if (parts.empty()) fail<ValueError>(name, {"the list of tensors is empty"});
    if constexpr (Stacks) {
      Sizes const sizes = parts.front()->sizes;
      int64_t const dim = wrap_dim(name, dims[0], sizes.ssize() + 1);
      for (Handle& each : parts) {
        if (each->sizes != sizes) fail<ShapeError>(name, {"the shapes ", sizes, " and ", each->sizes, " differ"});
        each = restride::unsqueeze(each, dim);
      }
    }
    return concatenated<B>(name, parts, dims[0]);
  }
};

using Cat = Join<false>;
using Stack = Join<true>;

/// What a braced list of several types turns into, only to be refused in one sentence.
struct MixedList {
  template <TensorArg... X>
    requires(sizeof...(X) > 1)
  MixedList(X const&... /*tensors*/) {
    refuse<KindsOf<X...>::poisoned ? Fault::none : Fault::mixed_list, X...>();
  }
};

inline std::vector<Handle> split_into(Handle const& x, Sizes const& lengths, int64_t dim) {
  std::vector<Handle> parts;
  int64_t start = 0;
  for (int64_t const length : lengths) {
    if (length < 0 || length > x->sizes[dim] - start) break;
    parts.push_back(restride::narrow(x, dim, start, length));
    start += length;
  }
  if (parts.size() != lengths.size() || start != x->sizes[dim])
    fail<ShapeError>("split", {"the lengths ", lengths, " do not add up to dim ", dim, " of shape ", x->sizes});
  return parts;
}

inline std::vector<Handle> split_every(Handle const& x, int64_t length, int64_t dim) {
  int64_t const size = x->sizes[dim];
  if (length < (size == 0 ? 0 : 1))
    fail<ValueError>("split", {"a dim of size ", size, " has no parts of length ", length});
  Sizes lengths(size == 0 ? 1 : (size - 1) / length + 1, length);
  lengths.back() = size - length * (lengths.ssize() - 1);
  return split_into(x, lengths, dim);
}

struct Split : Rearrangement<Split> {
  static constexpr std::string_view name = "split";
  static constexpr Signature signature = Signature{}.with_dims_at(2);
  static constexpr Gives gives = Gives::views;
  template <Backend B> auto run(Handle const& x, int64_t length, int64_t dim) const {
    return split_every(x, length, existing_dim(name, dim, x->rank()));
  }
  template <Backend B> auto run(Handle const& x, Sizes const& lengths, int64_t dim) const {
    return split_into(x, lengths, existing_dim(name, dim, x->rank()));
  }
};

struct Chunk : Rearrangement<Chunk> {
  static constexpr std::string_view name = "chunk";
  static constexpr Signature signature = Signature{}.with_dims_at(2);
  static constexpr Gives gives = Gives::views;
  template <Backend B> std::vector<Handle> run(Handle const& x, int64_t count, int64_t dim) const {
    dim = existing_dim(name, dim, x->rank());
    if (count <= 0) fail<ValueError>(name, {"the number of chunks must be positive, not ", count});
    if (x->sizes[dim] == 0) return {to_size(count), x};
    return split_every(x, (x->sizes[dim] - 1) / count + 1, dim);
  }
};

template <int Count> struct ChunkExactly : Rearrangement<ChunkExactly<Count>> {
  static constexpr std::string_view name = "chunk";
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  static constexpr Gives gives = Gives::views;
  using Rule = rules::Chunk<Count>;
  template <class X, class Dims> using Shaped = InferDims<Rule, shape_of<X>, Dims>;

  template <Backend B> auto run(Handle const& x, Sizes const& dims) const {
    std::vector<Handle> parts = Chunk{}.run<B>(x, Count, dims[0]);
    if (std::ssize(parts) != Count)
      fail<ShapeError>(name,
                       {"dim ", dims[0], " of shape ", x->sizes, " falls into ", parts.size(), " chunks, not ", Count});
    std::array<Handle, std::size_t{Count}> result;
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = std::move(parts[i]);
    return result;
  }
};

struct Unbind : Rearrangement<Unbind> {
  static constexpr std::string_view name = "unbind";
  static constexpr Signature signature = Signature{}.with_dims_at(1);
  static constexpr Gives gives = Gives::views;
  template <Backend B> std::vector<Handle> run(Handle const& x, int64_t dim) const {
    dim = existing_dim(name, dim, x->rank());
    std::vector<Handle> slices;
    slices.reserve(to_size(x->sizes[dim]));
    for (int64_t i = 0; i < x->sizes[dim]; ++i) slices.push_back(restride::select(x, dim, i));
    return slices;
  }
};

}  // namespace tenet::detail::inline TENET_TARGET

// The tensors come as a vector, a tuple, a braced list of one type, or, with a static dim, as the arguments.
#define TENET_JOIN(function, Op)                                                                                      \
  template <detail::TensorList List>                                                                                  \
  [[nodiscard]] constexpr auto function(List const& tensors, std::int64_t dim = 0) {                                  \
    return detail::dispatch(detail::Op{}, tensors, Sizes{dim});                                                       \
  }                                                                                                                   \
  template <detail::Spent T, std::size_t Count>                                                                       \
  [[nodiscard]] auto function(T(&&tensors)[Count], std::int64_t dim = 0) {                                            \
    std::vector<T> list;                                                                                              \
    for (T & each : tensors) list.push_back(std::move(each));                                                         \
    return detail::dispatch(detail::Op{}, std::move(list), Sizes{dim});                                               \
  }                                                                                                                   \
  template <detail::TensorArg T>                                                                                      \
    requires(!detail::Spent<T>)                                                                                       \
  [[nodiscard]] constexpr auto function(std::initializer_list<T> tensors, std::int64_t dim = 0) {                     \
    return detail::dispatch(detail::Op{}, std::vector<T>(tensors), Sizes{dim});                                       \
  }                                                                                                                   \
  template <class Result = detail::Poison> Result function(detail::MixedList /*tensors*/, std::int64_t /*dim*/ = 0) { \
    return {};                                                                                                        \
  }                                                                                                                   \
  template <auto Dim, detail::TensorArg First, detail::TensorArg... Rest>                                             \
  [[nodiscard]] constexpr auto function(First const& first, Rest const&... rest) {                                    \
    return detail::dispatch(detail::Op{}, std::tie(first, rest...), detail::Static<Dim>{});                           \
  }                                                                                                                   \
  TENET_USES_UP(function)

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Joins tensors along a dim that they have.
TENET_JOIN(cat, Cat)
/// Joins tensors of one shape along a new dim.
TENET_JOIN(stack, Stack)

/// Views of consecutive parts along a dim: of one length, the last perhaps shorter, or of the listed lengths.
template <detail::TensorArg X, detail::Integer Length>
[[nodiscard]] constexpr auto split(X&& x, Length length, std::int64_t dim = 0) {
  return detail::dispatch(detail::Split{}, TENET_FORWARD(x), detail::AnyInteger{length}.value, dim);
}
template <detail::TensorArg X> [[nodiscard]] constexpr auto split(X&& x, Sizes const& lengths, std::int64_t dim = 0) {
  return detail::dispatch(detail::Split{}, TENET_FORWARD(x), lengths, dim);
}

/// Views of at most `count` parts along a dim; with a static Count, an array of exactly that many.
template <detail::TensorArg X> [[nodiscard]] constexpr auto chunk(X&& x, std::int64_t count, std::int64_t dim = 0) {
  return detail::dispatch(detail::Chunk{}, TENET_FORWARD(x), count, dim);
}
template <int Count, detail::TensorArg X>
  requires(Count > 0)
[[nodiscard]] constexpr auto chunk(X&& x, std::int64_t dim) {
  return detail::dispatch(detail::ChunkExactly<Count>{}, TENET_FORWARD(x), Sizes{dim});
}
template <int Count, auto Dim = 0, detail::TensorArg X>
  requires(Count > 0)
[[nodiscard]] constexpr auto chunk(X&& x) {
  return detail::dispatch(detail::ChunkExactly<Count>{}, TENET_FORWARD(x), detail::Static<Dim>{});
}

/// Views of all the slices along a dim.
template <detail::TensorArg X> [[nodiscard]] constexpr auto unbind(X&& x, std::int64_t dim = 0) {
  return detail::dispatch(detail::Unbind{}, TENET_FORWARD(x), dim);
}

TENET_REFUSES_FRACTION(chunk)
TENET_REFUSES_FRACTION(unbind)

}  // namespace tenet::tenet_functions::inline TENET_TARGET

#undef TENET_JOIN

namespace tenet::detail::base {

template <class Self> struct SplitMembers {
  TENET_MEMBER(split)
  TENET_BRACED_MEMBER(split, Sizes const&)
  TENET_MEMBER(chunk)
  TENET_MEMBER(unbind)
};

}  // namespace tenet::detail::base
