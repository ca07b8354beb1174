// einsum: diagonals are views, and contractions are matrix products, cheapest first.
#pragma once
#include "../../shape/einsum_equation.hpp"
#include "../../support/static_text.hpp"
#include "../reduce/sums.hpp"
#include "matmul.hpp"

namespace tenet::detail {

/// A tensor with one distinct label for each dim.
struct Labelled {
  Handle tensor;
  subscripts::Labels labels;

  [[nodiscard]] bool has(int label) const { return labels.find(label) >= 0; }
};

/// The operands of an einsum while they are being contracted.
class Network {
 public:
  std::vector<Labelled> operands;
  subscripts::Labels output;

  Network(std::string_view text, std::vector<Handle> const& tensors) : sizes_(subscripts::label_count, 1) {
    std::vector<int> ranks;
    ranks.reserve(tensors.size());
    for (Handle const& tensor : tensors) ranks.push_back(static_cast<int>(tensor->rank()));
    subscripts::Equation const equation{text, ranks.data(), static_cast<int>(ranks.size())};
    if (equation.fault == Fault::einsum_operands)
      fail<ShapeError>("einsum", {"\"", text, "\" does not fit operands of ranks ", Sizes(ranks)});
    if (equation.fault != Fault::none)
      fail<ValueError>("einsum", {"\"", text,
                                  equation.fault == Fault::einsum_syntax
                                      ? "\" is malformed"
                                      : "\" has an output letter that is repeated or in no input"});
    output = equation.output;
    for (Handle const& tensor : tensors) add(text, tensor, equation.input(static_cast<int>(operands.size())));
  }

  [[nodiscard]] Sizes sizes(subscripts::Labels const& labels) const {
    Sizes result;
    for (int d = 0; d < labels.count; ++d) result.push_back(sizes_[labels.at[d]]);
    return result;
  }

  /// Whether a label is still wanted once these operands are done with.
  [[nodiscard]] bool outlives(int label, std::size_t first, std::size_t second) const {
    for (std::size_t i = 0; i < operands.size(); ++i)
      if (i != first && i != second && operands[i].has(label)) return true;
    return output.find(label) >= 0;
  }

  /// The pair whose product takes the fewest multiplications and result elements.
  [[nodiscard]] std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::pair<std::size_t, std::size_t> best{0, 1};
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < operands.size(); ++i) {
      for (std::size_t j = i + 1; j < operands.size(); ++j) {
        double work = 1, kept = 1;
        for (int label = 0; label < subscripts::label_count; ++label) {
          if (!operands[i].has(label) && !operands[j].has(label)) continue;
          work *= static_cast<double>(sizes_[label]);
          if (outlives(label, i, j)) kept *= static_cast<double>(sizes_[label]);
        }
        if (work + kept < least) best = {i, j};
        least = std::fmin(least, work + kept);
      }
    }
    return best;
  }

  /// A view of an operand with its dims in this order; a label that it lacks has size 1.
  [[nodiscard]] static Handle arranged(Labelled const& operand, std::initializer_list<subscripts::Labels> groups) {
    restride::Draft draft;
    for (subscripts::Labels const& group : groups) {
      for (int d = 0; d < group.count; ++d) {
        int const from = operand.labels.find(group.at[d]);
        draft.push(from < 0 ? 1 : operand.tensor->sizes[from], from < 0 ? 0 : operand.tensor->strides[from]);
      }
    }
    return draft.on(operand.tensor);
  }

  /// Dims of size 1 are dropped, which is all that broadcasting takes, and a repeated label becomes a diagonal.
  void add(std::string_view text, Handle const& tensor, subscripts::Labels const& labels) {
    restride::Draft draft;
    subscripts::Labels distinct;
    for (int d = 0; d < labels.count; ++d) {
      int64_t const size = tensor->sizes[d];
      int64_t& known = sizes_[labels.at[d]];
      if (size != tensor->sizes[labels.find(labels.at[d])] || (size != 1 && known != 1 && size != known))
        fail<ShapeError>("einsum", {"in \"", text, "\", dim ", d, " of shape ", tensor->sizes,
                                    " has the subscript of a dim of size ",
                                    size != known && known != 1 ? known : tensor->sizes[labels.find(labels.at[d])]});
      if (size == 1) continue;
      known = size;
      if (distinct.find(labels.at[d]) < 0) {
        distinct.push(labels.at[d]);
        draft.push(size, 0);
      }
      draft.strides[distinct.find(labels.at[d])] += tensor->strides[d];
    }
    operands.push_back({draft.on(tensor), distinct});
  }

 private:
  Sizes sizes_;  // by label
};

inline namespace TENET_TARGET {

/// Sums an operand over the labels that nothing else has.
template <ScalarType S, Backend B> void sum_own_labels(Network& network, std::size_t at) {
  Labelled& operand = network.operands[at];
  Sizes dims;
  subscripts::Labels kept;
  for (int d = 0; d < operand.labels.count; ++d) {
    if (network.outlives(operand.labels.at[d], at, at)) kept.push(operand.labels.at[d]);
    else dims.push_back(d);
  }
  if (dims.empty()) return;
  operand = {converted<S, total_dtype(S), B>(Sum{}.run<S, B>(load<S>(operand.tensor), dims, false).handle), kept};
}

template <ScalarType S, Backend B> void contract_cheapest_pair(Network& network) {
  auto const [i, j] = network.cheapest_pair();
  Labelled const &a = network.operands[i], &b = network.operands[j];
  subscripts::Labels batch, rows, inner, columns, labels;
  for (int d = 0; d < a.labels.count; ++d) {
    int const label = a.labels.at[d];
    (!b.has(label) ? rows : network.outlives(label, i, j) ? batch : inner).push(label);
  }
  for (int d = 0; d < b.labels.count; ++d)
    if (!a.has(b.labels.at[d])) columns.push(b.labels.at[d]);
  for (subscripts::Labels const& group : {batch, rows, columns})
    for (int d = 0; d < group.count; ++d) labels.push(group.at[d]);

  auto const contracted = [&] {
    Sizes const stack = network.sizes(batch);
    int64_t const m = product(network.sizes(rows)), k = product(network.sizes(inner)),
                  n = product(network.sizes(columns));
    return reshaped<B>(
        multiplied<S, B>("einsum", reshaped<B>(Network::arranged(a, {batch, rows, inner}), joined(stack, {m, k})),
                         reshaped<B>(Network::arranged(b, {batch, inner, columns}), joined(stack, {k, n}))),
        network.sizes(labels));
  };
  auto const spread = [&](Labelled const& operand) { return load<S>(Network::arranged(operand, {labels})); };
  network.operands[i] = {inner.count > 0 ? contracted() : evaluate<B>(lazily(Mul{}, spread(a), spread(b))), labels};
  network.operands.erase(network.operands.begin() + static_cast<std::ptrdiff_t>(j));
}

/// The output, perhaps as a view of an operand; a label that no operand has gets size 1.
template <ScalarType S, Backend B> Handle contract_all(Network& network) {
  for (std::size_t i = 0; i < network.operands.size(); ++i) sum_own_labels<S, B>(network, i);
  while (network.operands.size() > 1) contract_cheapest_pair<S, B>(network);
  return Network::arranged(network.operands[0], {network.output});
}

template <class Rule, class List> struct InferEinsum : Known<AnyShape> {};
template <char First, char... Rest, class... T>
struct InferEinsum<subscripts::Rule<First, Rest...>, std::tuple<T...>>
    : Infer<subscripts::Rule<First, Rest...>, shape_of<T>...> {};

/// Text is the equation if it is known at compile time.
template <char... Text> struct Einsum : Operation<Einsum<Text...>> {
  static constexpr bool autocasts = true;
  static constexpr std::string_view name = "einsum";
  static constexpr Linearity linearity = Linearity::in_each;
  static constexpr char text[]{Text..., '\0'};
  template <class List, class Equation> using Shaped = InferEinsum<subscripts::Rule<Text...>, List>;

  template <ScalarType S, Backend B> Handle run(std::vector<Handle> tensors, std::string_view equation) const {
    // One product rounds once by itself. Anything longer keeps its steps in the compute dtype.
    if constexpr (compute_dtype(S) != S) {
      Network network{equation, tensors};
      if (is_one_product(network)) return contracted<S, B>(network, tensors);
    }
    for (Handle& tensor : tensors) tensor = converted<compute_dtype(S), S, B>(tensor);
    Network network{equation, tensors};
    return converted<S, compute_dtype(S), B>(contracted<compute_dtype(S), B>(network, tensors));
  }

 private:
  static bool is_one_product(Network const& network) {
    if (network.operands.size() != 2) return false;
    for (std::size_t i = 0; i < 2; ++i)
      for (int d = 0; d < network.operands[i].labels.count; ++d)
        if (!network.outlives(network.operands[i].labels.at[d], i, i)) return false;
    return true;
  }

  template <ScalarType S, Backend B> static Handle contracted(Network& network, std::vector<Handle> const& given) {
    Handle const result = contract_all<S, B>(network);
    return may_overlap(*result, *given[0]) ? clone<B>(result) : contiguous<B>(result);
  }
};

}  // namespace TENET_TARGET
}  // namespace tenet::detail

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Sums products as the subscripts say, as in "ij,jk->ik"; given as a template argument, they are checked at compile
/// time.
template <detail::StaticText Equation, detail::TensorArg First, detail::TensorArg... Rest>
[[nodiscard]] constexpr auto einsum(First const& first, Rest const&... rest) {
  // The string goes on as a pack of chars, since nvcc mishandles it as an argument of class templates.
  auto const op = []<std::size_t... At>(std::index_sequence<At...>) {
    return detail::Einsum<Equation.letters[At]...>{};
  }(std::make_index_sequence<sizeof(Equation.letters) - 1>{});
  // Device code cannot reach the text, and a Fixed does not need it.
  if constexpr ((detail::SmallKind<First> && ... && detail::SmallKind<Rest>))
    return detail::dispatch(op, std::tie(first, rest...), std::string_view{});
  else return detail::dispatch(op, std::tie(first, rest...), std::string_view{op.text});
}
template <detail::TensorArg First, detail::TensorArg... Rest>
[[nodiscard]] constexpr auto einsum(std::string_view equation, First const& first, Rest const&... rest) {
  return detail::dispatch(detail::Einsum<>{}, std::tie(first, rest...), equation);
}
template <detail::TensorList List>
[[nodiscard]] constexpr auto einsum(std::string_view equation, List const& operands) {
  return detail::dispatch(detail::Einsum<>{}, operands, equation);
}

TENET_USES_UP(einsum)

}  // namespace tenet::tenet_functions::inline TENET_TARGET
