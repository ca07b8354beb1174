// A tensor that is cut across processes. It takes over tenet's functions as any Overridable can.
#pragma once
#include "operands.hpp"
#include "reductions.hpp"
#include "views.hpp"

namespace tenet {
namespace detail::inline TENET_TARGET {

/// Picks the rule for an op by its name.
template <class Op, class X, class... Rest> auto on_shards(Op const& op, X const& x, Rest const&... rest) {
  constexpr std::string_view name = Op::name;
  constexpr std::size_t count = sizeof...(Rest);
  if constexpr (Op::is_pointwise || name == "map") return map_shards(op, x, rest...);
  else if constexpr (is_among(name, {"equal", "allclose"})) return compare_shards(op, x, rest...);
  else if constexpr (is_among(name, {"matmul", "dot"})) return multiply_shards(op, x, rest...);
  else if constexpr (name == "linear") return linear_shards(op, x, rest...);
  else if constexpr (name == "index_add") return index_add_shards(op, x, rest...);
  else if constexpr (std::is_same_v<Op, IndexSelect>) return index_select_shards(op, x, rest...);
  else if constexpr (name == "cat" && (std::is_same_v<Rest, Sizes> && ...)) return cat_shards(op, x, rest...);
  else if constexpr (is_reduction(name) && count > 0) return reduce_shards(op, x, rest...);
  else if constexpr (is_among(name, {"permute", "transpose", "movedim", "unsqueeze"}))
    return reorder_shards(op, x, rest...);
  else if constexpr (is_among(name, {"reshape", "view", "flatten", "squeeze"}) && count > 0)
    return reshape_shards(op, x, rest...);
  else if constexpr (name == "expand") return expand_shards(op, x, rest...);
  else if constexpr (name == "narrow" && count == 3) return narrow_shards(op, x, rest...);
  else if constexpr (name == "index" && (BasicSubscript<Rest> && ...)) return subscript_shards(op, x, rest...);
  else if constexpr (places_of_dims(name, count) != 0) return along_shards(op, x, rest...);
  else return on_whole(op, x, rest...);
}

}  // namespace detail::inline TENET_TARGET

template <class Base> inline constexpr bool detail::holds_readers<Sharded<Base>> = detail::holds_readers<Base>;

#define TENET_UPDATE_SHARDS(symbol, Op)                                                       \
  template <detail::OperandArg X> TENET_TAGGED Sharded& operator symbol(X && operand) const { \
    detail::update(detail::Op{}, *this, TENET_FORWARD(operand));                              \
    return const_cast<Sharded&>(*this);                                                       \
  }

/// A tensor or expression of which each process holds some rows along one dim, or all hold the whole.
template <class Base> class Sharded : public Overridable, public detail::base::OpMembers<Sharded<Base>> {
  using Self = Sharded;

 public:
  Sharded(Sharded const&) = default;
  // NOLINTNEXTLINE(performance-move-constructor-init,cert-oop11-cpp): no Sharded is ever without its cut
  Sharded(Sharded&& other) noexcept : local_{std::move(other.local_)}, cut_{other.cut_} {}
  ~Sharded() = default;

  /// Computes or shares each process's part, where that converts to a Base.
  template <std::convertible_to<Base> Other>
  TENET_TAGGED Sharded(Sharded<Other> const& other) : local_{other.to_local()}, cut_{detail::cut_of(other)} {}

  /// Assigning to a named one rebinds it.
  Sharded& operator=(Sharded const&) & = default;
  /// Assigning to a temporary view writes its elements.
  template <detail::OperandArg X> TENET_TAGGED Sharded& operator=(X&& values) && {
    copy_(TENET_FORWARD(values));
    return *this;
  }
  TENET_COMPOUND_ASSIGNMENTS(TENET_UPDATE_SHARDS)
  /// Writes a number, or values of the same dtype that broadcast to this shape.
  template <detail::OperandArg X> TENET_TAGGED Sharded& copy_([[maybe_unused]] X&& values) const {
    if constexpr (!detail::Stored<Base>) detail::refuse<detail::Fault::read_only, X>();
    else detail::dispatch(detail::Store{}, *this, TENET_FORWARD(values));
    return const_cast<Sharded&>(*this);
  }

  /// The processes that share it.
  [[nodiscard]] World const& world() const { return cut_.world; }
  /// The dim that is cut; none if every process has the whole.
  [[nodiscard]] std::optional<std::int64_t> sharded_dim() const {
    return cut_.is_whole() ? std::nullopt : std::optional{cut_.dim};
  }
  /// This process's part, which shares its elements.
  [[nodiscard]] Base to_local() const { return local_; }
  /// Where that part starts along the cut dim.
  [[nodiscard]] std::int64_t local_offset() const { return cut_.is_whole() ? 0 : cut_.first(); }
  /// The whole, on every process; unless it is whole already, all must call this.
  [[nodiscard]] TENET_TAGGED auto full_tensor() const {
    using Whole = decltype(local_.eval());
    if (cut_.is_whole()) return local_.eval();
    // Without a static shape, which would be that of a part.
    detail::Unshaped<Whole> const own = detail::on_each_part("full_tensor", cut_, [&] { return local_.eval(); });
    return Whole{all_gather(world(), own.transpose(0, cut_.dim)).transpose(0, cut_.dim).contiguous()};
  }

  // As a tensor's members, of the whole.
  [[nodiscard]] Sizes sizes() const {
    return cut_.is_whole() ? local_.sizes() : detail::replaced(local_.sizes(), cut_.dim, cut_.length());
  }
  [[nodiscard]] std::int64_t size(std::int64_t dim) const {
    return sizes()[detail::existing_dim("size", dim, local_.dim())];
  }
  [[nodiscard]] std::int64_t dim() const { return local_.dim(); }
  [[nodiscard]] std::int64_t numel() const { return detail::product(sizes()); }
  [[nodiscard]] ScalarType dtype() const { return local_.dtype(); }
  [[nodiscard]] bool is_signed() const { return local_.is_signed(); }
  [[nodiscard]] bool is_floating_point() const { return local_.is_floating_point(); }
  [[nodiscard]] bool is_complex() const { return local_.is_complex(); }
  [[nodiscard]] Device device() const { return local_.device(); }
  [[nodiscard]] TENET_TAGGED auto eval() const { return detail::as_sharded(local_.eval(), cut_); }
  [[nodiscard]] TENET_TAGGED auto clone() const { return detail::as_sharded(local_.clone(), cut_); }
  [[nodiscard]] TENET_TAGGED auto contiguous() const { return detail::as_sharded(local_.contiguous(), cut_); }
  template <auto... Target, class... How> [[nodiscard]] TENET_TAGGED auto to(How... how) const {
    if constexpr (sizeof...(Target) == 0) return detail::as_sharded(local_.to(how...), cut_);
    else return detail::as_sharded(local_.template to<Target...>(how...), cut_);
  }
  TENET_MEMBER_USES_UP(eval)
  TENET_MEMBER_USES_UP(to)
  TENET_MEMBER_USES_UP(full_tensor)
  [[nodiscard]] TENET_TAGGED auto t() const {
    if (dim() > 2) detail::fail<ShapeError>("t", {"the shape ", sizes(), " has more than two dims; use mT()"});
    return this->transpose(0, -1);
  }
  template <class... T> [[nodiscard]] TENET_TAGGED auto item() const {
    if (!cut_.is_whole()) detail::refuse_gather("item", *this);
    return local_.template item<T...>();
  }

  template <class Op, class... Args> TENET_TAGGED static auto tensor_function(Op const& op, Args&&... args) {
    if constexpr (Op::name == "copy_") return detail::store_shards(op, TENET_FORWARD(args)...);
    else return detail::on_shards(op, args...);
  }

 private:
  friend detail::Access;
  Sharded(detail::Access /*key*/, std::pair<Base, detail::Cut> parts)
      : local_{std::move(parts.first)}, cut_{std::move(parts.second)} {}
  /// An element is its 0-d view.
  template <class... Indices> [[nodiscard]] TENET_TAGGED auto at(Indices... indices) const {
    detail::check_index_count(sizeof...(Indices), sizes());
    return this->index(indices...);
  }
  [[nodiscard]] detail::Cut const& inside() const { return cut_; }

  Base local_;
  detail::Cut cut_;
};

#undef TENET_UPDATE_SHARDS

namespace tenet_functions::inline TENET_TARGET {

/// Cuts a tensor that every process has, as evenly as it can and with the longer parts first, and copies this one's
/// part.
template <TensorLike X> [[nodiscard]] auto shard(World const& world, X const& whole, std::int64_t dim = 0) {
  detail::agree(detail::group_of(world),
                detail::Claim::about(detail::text({"shard along ", dim}), whole.dtype(), whole.sizes()));
  dim = detail::existing_dim("shard", dim, whole.dim());
  auto const cut = detail::Cut::at(world, dim, detail::even_bounds(whole.size(dim), world.size()));
  return detail::as_sharded(whole.narrow(dim, cut.first(), cut.count()).clone(), cut);
}

/// The tensor whose parts the processes give, in their order and of any lengths; it shares their elements.
template <TensorLike X> [[nodiscard]] auto from_local(World const& world, X const& part, std::int64_t dim = 0) {
  detail::Group const& group = detail::group_of(world);
  detail::agree(group, detail::Claim::about(detail::text({"from_local along ", dim}), part.dtype(), part.sizes(),
                                            dim < 0 ? dim + part.dim() : dim));
  dim = detail::existing_dim("from_local", dim, part.dim());
  return detail::as_sharded(part.expand(part.sizes()).eval(),
                            detail::Cut::at(world, dim, detail::bounds_from(group, part.size(dim))));
}

// Constructors of tensors that are cut as another is.
#define TENET_SHARDED_LIKE(function)                                                                                \
  template <ScalarType... S, class Base, class... Args>                                                             \
  [[nodiscard]] auto function(Sharded<Base> const& x, Args const&... args) {                                        \
    if constexpr (sizeof...(S) == 0) return detail::as_sharded(function(x.to_local(), args...), detail::cut_of(x)); \
    else return detail::as_sharded(function<S...>(x.to_local(), args...), detail::cut_of(x));                       \
  }
TENET_SHARDED_LIKE(empty_like)
TENET_SHARDED_LIKE(zeros_like)
TENET_SHARDED_LIKE(ones_like)
TENET_SHARDED_LIKE(full_like)
#undef TENET_SHARDED_LIKE

/// Prints this process's part, after where it lies if it is not the whole.
template <class Base> std::ostream& operator<<(std::ostream& out, Sharded<Base> const& x) {
  if (detail::Cut const& cut = detail::cut_of(x); !cut.is_whole())
    out << detail::text(
        {cut.first(), ':', cut.first() + cut.count(), " along dim ", cut.dim, " of ", x.sizes(), ":\n"});
  return out << x.to_local();
}

}  // namespace tenet_functions::inline TENET_TARGET

using tenet_functions::operator<<;
}  // namespace tenet
