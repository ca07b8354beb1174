// The simplest layers: a product, a table, and dropout.
#pragma once
#include "../ops/dropout.hpp"
#include "layer.hpp"

namespace tenet::detail {

struct LinearSettings {
  bool bias = true;
};
struct EmbeddingSettings {
  std::optional<int64_t> padding_idx{};
};

}  // namespace tenet::detail

namespace tenet::nn {

/// `linear`, from In features to Out.
template <ScalarType S, Backend B = CPU, auto In = dyn, auto Out = dyn> struct Linear : detail::Layer<S, B> {
  using Options = detail::LinearSettings;

  Parameter<Tensor<S, B, Shape<Out, In>>> weight;
  std::optional<Parameter<Tensor<S, B, Shape<Out>>>> bias;
  TENET_MODULE(weight, bias)

  TENET_TAGGED Linear(std::int64_t in_features, std::int64_t out_features, Options options = {})
      : weight{Linear::for_fan_in({detail::layer_size<Out>("Linear", "out_features", out_features),
                                   detail::layer_size<In>("Linear", "in_features", in_features)},
                                  in_features)} {
    if (options.bias) bias.emplace(Linear::for_fan_in({out_features}, in_features));
  }
  TENET_TAGGED Linear(Options options = {})
    requires detail::are_given<In, Out>
      : Linear{In, Out, options} {}

  template <detail::TensorKind X> TENET_TAGGED auto operator()(X const& x) const {
    return Linear::template through<detail::ChangesFeatures<In, Out>>(
        x, [this](auto const& in) { return linear(in, Linear::value_of(weight), Linear::plain(bias)); });
  }
};

/// A table of Count vectors, looked up by index; the one at `padding_idx` starts as zeros and gets no gradient.
template <ScalarType S, Backend B = CPU, auto Count = dyn, auto Features = dyn> struct Embedding : detail::Layer<S, B> {
  using Options = detail::EmbeddingSettings;

  Parameter<Tensor<S, B, Shape<Count, Features>>> weight;
  TENET_MODULE(weight)

  TENET_TAGGED Embedding(std::int64_t num_embeddings, std::int64_t embedding_dim, Options options = {})
      : weight{Embedding::normal({detail::layer_size<Count>("Embedding", "num_embeddings", num_embeddings),
                                  detail::layer_size<Features>("Embedding", "embedding_dim", embedding_dim)})} {
    if (!options.padding_idx) return;
    padding_ = detail::wrap_index("Embedding", *options.padding_idx, 0, num_embeddings);
    weight.detach()[padding_].fill_(0);
  }
  TENET_TAGGED Embedding(Options options = {})
    requires detail::are_given<Count, Features>
      : Embedding{Count, Features, options} {}

  template <detail::TensorKind X> TENET_TAGGED auto operator()(X const& indices) const {
    auto rows = embedding(indices, weight);
    if constexpr (!detail::PoisonKind<decltype(rows)>)
      if (padding_ >= 0 && is_grad_enabled()) rows = where((indices == padding_).unsqueeze(-1), rows.detach(), rows);
    return rows;
  }

 private:
  std::int64_t padding_ = -1;
};

/// `dropout`, while it is training.
struct Dropout : detail::base::Enrolled {
  double p = 0.5;
  bool training = true;
  TENET_MODULE()

  Dropout() = default;
  explicit Dropout(double probability) : p{probability} { detail::Dropout::check(p); }

  template <detail::TensorArg X> TENET_TAGGED auto operator()(X const& x) const { return dropout(x, p, training); }
};

}  // namespace tenet::nn
