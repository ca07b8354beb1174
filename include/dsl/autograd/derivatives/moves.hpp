// The derivatives of operations that copy, join, sort, pick or place elements.
#pragma once
#include "../shared_views.hpp"
#include "../tape.hpp"

namespace tenet::detail::inline TENET_TARGET {

void derive(Copy<true>, auto& tape, auto const& x) { tape.flow(x, passed_on); }

void derive(ViewAsReal, auto& tape, auto const& x) {
  tape.flow(x, []<class T>(T const& grad) {
    if constexpr (T::is_complex()) return make_complex(real(grad.select(-1, 0)), -real(grad.select(-1, 1)));
    else return grad;
  });
}

void derive(ViewAsComplex, auto& tape, auto const& x) {
  tape.flow(x, []<class T>(T const& grad) {
    if constexpr (T::is_complex()) return view_as_real(conjugated(grad));
    else return grad;
  });
}

void derive(Flip, auto& tape, auto const& x, Sizes const& dims) {
  tape.flow(x, [dims](auto const& grad) { return flip(grad, dims); });
}

void derive(Roll, auto& tape, auto const& x, Sizes shifts, Sizes const& dims) {
  for (int64_t& shift : shifts) shift = -shift;
  tape.flow(x, [shifts, dims](auto const& grad) { return roll(grad, shifts, dims); });
}

void derive(Repeat, auto& tape, auto const& x, Sizes const& counts) {
  Sizes tiled, copies;
  for (int64_t d = 0, own = x.dim() - counts.ssize(); d < counts.ssize(); ++d, ++own) {
    tiled = joined(tiled, {counts[d], own < 0 ? 1 : x.size(own)});
    copies.push_back(2 * d);
  }
  tape.flow(x, [tiled, copies, sizes = x.sizes()](auto const& grad) {
    return sum(grad.reshape(tiled), copies).reshape(sizes);
  });
}

void derive(Pad, auto& tape, auto const& x, Sizes widths, Scalar const& /*value*/) {
  for (int64_t& width : widths) width = -width;
  tape.flow(x, [widths](auto const& grad) { return pad(grad, widths); });
}

void derive(OwnBorders, auto& tape, auto const& x, Sizes const& widths, PadMode::Value mode) {
  tape.flow(x, [widths, mode]<class T>(T const& grad) {
    using enum PadMode::Value;
    T middle = grad.clone();
    for (int64_t pair = 0; pair < widths.ssize(); pair += 2) {
      T const padded = middle;
      int64_t const dim = -1 - pair / 2, before = widths[pair], after = widths[pair + 1],
                    size = padded.size(dim) - before - after;
      middle = padded.narrow(dim, before, size);
      auto const add = [&](int64_t start, int64_t width, int64_t target) {
        if (width == 0) return;
        T const border = padded.narrow(dim, start, width), folded = mode == reflect    ? flip(border, {dim})
                                                                    : mode == circular ? border
                                                                                       : sum(border, dim, true);
        middle.narrow(dim, target, folded.size(dim)) += folded;
      };
      add(0, before, mode == reflect ? 1 : mode == circular ? size - before : 0);
      add(before + size, after, mode == reflect ? size - 1 - after : mode == circular ? 0 : size - 1);
    }
    return middle;
  });
}

template <bool Lower> void derive(Triangle<Lower> op, auto& tape, auto const& x, int64_t diagonal) {
  tape.flow(x, [op, diagonal](auto const& grad) { return op(grad, diagonal); });
}

template <bool Stacks> void derive(Join<Stacks>, auto& tape, auto const& parts, Sizes const& dims) {
  int64_t start = 0;
  for_each_item(parts, [&](auto const& each) {
    int64_t const dim = dims[0], length = Stacks ? 1 : is_placeholder(*Access::handle(each)) ? 0 : each.size(dim);
    tape.flow(each, [=, sizes = each.sizes()](auto const& grad) {
      return length == 0 ? grad.new_zeros(sizes) : grad.narrow(dim, start, length).reshape(sizes);
    });
    start += length;
  });
}

/// For a result that is `gather(x, dim, indices)` with no index repeated.
void derive_ordered(auto& tape, auto const& x, int64_t dim) {
  tape.flow(
      x,
      [dim, sizes = x.sizes()](auto const& grad, auto const& indices) {
        return grad.new_zeros(sizes).scatter_(dim, indices, grad);
      },
      tape.template result_at<i64>(1));
}

void derive(Sort<true>, auto& tape, auto const& x, int64_t dim, SortOptions /*options*/) {
  derive_ordered(tape, x, dim);
}

void derive(Topk, auto& tape, auto const& x, int64_t /*count*/, int64_t dim, TopkOptions /*options*/) {
  derive_ordered(tape, x, dim);
}

auto formula(Sort<true>, auto const& y, auto const& x, int64_t dim, SortOptions /*options*/) {
  return gather(x, dim, std::get<1>(y));
}

auto formula(Topk, auto const& y, auto const& x, int64_t /*count*/, int64_t dim, TopkOptions /*options*/) {
  return gather(x, dim, std::get<1>(y));
}

void derive(Gather, auto& tape, auto const& x, int64_t dim, auto const& index) {
  tape.flow(
      x,
      [dim, sizes = x.sizes()](auto const& grad, auto const& indices) {
        return grad.new_zeros(sizes).scatter_add_(dim, indices, grad);
      },
      tape.template as<i64>(index));
}

void derive(TakeAlongDim, auto& tape, auto const& x, auto const& index, int64_t dim) {
  tape.flow(
      x,
      [dim, size = x.size(dim)](auto const& grad, auto const& indices) {
        Sizes const sizes = replaced(grad.sizes(), wrap_dim("backward", dim, grad.dim()), size);
        return grad.new_zeros(sizes).scatter_add_(dim, where(indices < 0, indices + size, indices).expand(grad.sizes()),
                                                  grad);
      },
      tape.template as<i64>(index));
}

void derive(TakeAlongDim, auto& tape, auto const& x, auto const& index) {
  tape.flow(
      x,
      [sizes = x.sizes()](auto const& grad, auto const& indices) {
        return grad.new_zeros({product(sizes)})
            .index_put_({indices.flatten()}, grad, {.accumulate = true})
            .reshape(sizes);
      },
      tape.template as<i64>(index));
}

void derive(IndexSelect, auto& tape, auto const& x, int64_t dim, auto const& index) {
  tape.flow(
      x,
      [dim, sizes = x.sizes()](auto const& grad, auto const& indices) {
        return grad.new_zeros(sizes).index_add_(dim, indices, grad);
      },
      tape.template as<i64>(index));
}

void derive(Embedding, auto& tape, auto const& index, auto const& weight) {
  tape.flow(
      weight,
      [sizes = weight.sizes()](auto const& grad, auto const& indices) {
        return grad.new_zeros(sizes).index_add_(0, indices.flatten(), grad.reshape({indices.numel(), sizes[1]}));
      },
      tape.template as<i64>(index));
}

void derive(MaskedSelect, auto& tape, auto const& x, auto const& mask) {
  tape.flow(
      x,
      [sizes = broadcast("backward", x.sizes(), mask.sizes())](auto const& grad, auto const& selected) {
        return grad.new_zeros(sizes).index_put_({selected.expand(sizes)}, grad);
      },
      tape.template as<boolean>(mask));
}

template <bool Adds>
void derive(Scatter<Adds, false>, auto& tape, auto const& x, int64_t dim, auto const& index, auto const& source) {
  if constexpr (Adds) tape.flow(x, passed_on);
  else
    tape.flow(
        x, [dim](auto const& grad, auto const& indices) { return scatter(grad, dim, indices, 0); },
        tape.template as<i64>(index));
  if constexpr (Differentiable<decltype(source)>) {
    // Only the corner of the source that the index covers was read.
    tape.flow(
        source,
        [dim, sizes = source.sizes()](auto const& grad, auto const& indices) {
          auto result = grad.new_zeros(sizes);
          auto corner = result;
          for (int64_t d = 0; d < smaller(sizes.ssize(), indices.dim()); ++d)
            corner = corner.narrow(d, 0, indices.size(d));
          if (indices.numel() > 0) corner.copy_(gather(grad, dim, indices));
          return result;
        },
        tape.template as<i64>(index));
  }
}

void derive(IndexAdd<false>, auto& tape, auto const& x, int64_t dim, auto const& index, auto const& source) {
  tape.flow(x, passed_on);
  tape.flow(
      source, [dim](auto const& grad, auto const& indices) { return index_select(grad, dim, indices); },
      tape.template as<i64>(index));
}

template <class... Given> std::vector<Index> subscript_list(Given const&... given) {
  if constexpr ((std::is_same_v<Given, std::vector<Index>> && ...)) return (given, ...);
  else return {Index(given)...};
}

/// Subscripts whose tensors are saved.
class SavedSubscripts {
 public:
  /// A template, so that it is compiled after the backends.
  explicit SavedSubscripts(std::same_as<std::vector<Index>> auto given) {
    for (std::size_t place = 0; place < given.size(); ++place)
      if (auto const tensor = std::move(given[place].tensor)) tensors_.emplace_back(place, reading_of(tensor));
    subscripts_ = std::move(given);
  }
  void release() {
    for (auto& [place, tensor] : tensors_) tensor.release();
  }
  [[nodiscard]] std::vector<Index> get(std::string_view operation, InUse& use) const {
    std::vector<Index> subscripts = subscripts_;
    for (auto const& [place, tensor] : tensors_) subscripts[place].tensor = tensor.reading(operation).values(use);
    return subscripts;
  }

 private:
  std::vector<Index> subscripts_;
  std::vector<std::pair<std::size_t, SavedHandle>> tensors_;
};

void derive(IndexByTensor, auto& tape, auto const& x, auto const&... given) {
  tape.flow(
      x,
      [sizes = x.sizes()](auto const& grad, std::vector<Index> const& subscripts) {
        return grad.new_zeros(sizes).index_put_(subscripts, grad, {.accumulate = true});
      },
      SavedSubscripts{subscript_list(given...)});
}

void derive(IndexPutList<false>, auto& tape, auto const& x, std::vector<Index> const& given, auto const& values,
            IndexPutOptions options) {
  if (options.accumulate) tape.flow(x, passed_on);
  else
    tape.flow(
        x, [](auto const& grad, std::vector<Index> const& subscripts) { return index_put(grad, subscripts, 0); },
        SavedSubscripts{given});
  tape.flow(
      values, [](auto const& grad, std::vector<Index> const& subscripts) { return grad.index(subscripts).eval(); },
      SavedSubscripts{given});
}

}  // namespace tenet::detail::inline TENET_TARGET
