// The catalogue's reductions, norms and losses.
#include "catalogue.hpp"

using namespace tenet;
using test::Input;

namespace {

Input const rows{{4, 67}};

// clang-format off
[[maybe_unused]] bool const reductions_entered[]{
    OPERATION(by_tensor, (rows), sum(x[0], 1)),
    OPERATION(by_tensor, (rows), nansum(x[0], 0)),
    OPERATION(by_tensor, (rows), mean(x[0], 1)),
    OPERATION(by_tensor, (rows), amax(x[0], 1)),
    OPERATION(by_tensor, (rows), amin(x[0], 0)),
    OPERATION(by_tensor, (rows), max(x[0], 1).values),
    OPERATION(by_tensor, (rows), min(x[0], 0).values),
    OPERATION(by_tensor, (rows), var(x[0], 1)),
    OPERATION(by_tensor, (rows), stddev(x[0], 1)),
    OPERATION(by_tensor, (rows), stddev(x[0], 0, {.correction = 0})),
    OPERATION(by_tensor, (rows), logsumexp(x[0], 1)),
    OPERATION(by_tensor, (rows), vector_norm(x[0], 1)),
    OPERATION(by_tensor, (rows), vector_norm(x[0], 1, {.ord = 1})),
    OPERATION(by_tensor, (rows), vector_norm(x[0], 1, {.ord = 3})),
    OPERATION(by_tensor, (rows), vector_norm(x[0], 1, {.ord = 0.5})),
    OPERATION(by_tensor, (rows), vector_norm(x[0], 1, {.ord = -2})),
    OPERATION(by_tensor, (rows), vector_norm(x[0], 1, {.ord = INFINITY})),
    OPERATION(by_tensor, (rows), vector_norm(x[0], 1, {.ord = -INFINITY})),
    OPERATION(by_tensor, (rows), cumsum(x[0], 1)),
    OPERATION(by_tensor, (rows), softmax(x[0], 1)),
    OPERATION(by_tensor, (rows), softmax(x[0], 0)),
    OPERATION(by_tensor, (rows), log_softmax(x[0], 1)),
    OPERATION(by_tensor, (rows), log_softmax(x[0], 0)),
    OPERATION(by_tensor, ({{67, 3}}), prod(x[0], 1)),
    OPERATION(by_tensor, ({{3, 67}, 0.6, 1.5}), prod(x[0], 1)),
    OPERATION(by_tensor, ({{67, 3}}), cumprod(x[0], 1)),
    OPERATION(by_tensor, (rows, {{67}}, {{67}}), layer_norm(x[0], {67}, x[1], x[2])),
    OPERATION(by_tensor, ({{20, 5}}), layer_norm(x[0], {5}, {.eps = 0})),
    OPERATION(by_tensor, (rows, {{67}}), rms_norm(x[0], {67}, x[1])),
    OPERATION(by_tensor, ({{20, 5}}), rms_norm(x[0], {5}, {.eps = 0})),
    OPERATION(by_tensor, ({{4, 3, 19}}, {{3}}, {{3}}), batch_norm(x[0], std::nullopt, std::nullopt, x[1], x[2], {.training = true})),
    OPERATION(by_tensor, ({{2, 6, 7}}, {{6}}, {{6}}), group_norm(x[0], 2, x[1], x[2], {.eps = 0})),
    OPERATION(unchecked, (rows), normalize(x[0])),
    OPERATION(unchecked, (rows, {{67}}), cosine_similarity(x[0], x[1])),
    OPERATION(by_tensor, (rows, rows), l1_loss(x[0], x[1])),
    OPERATION(by_tensor, (rows, rows), huber_loss(x[0], x[1], {.delta = 0.7})),
    OPERATION(unchecked, (rows, {{4, 67}, 0.1, 1}), kl_div(x[0], x[1], {.reduction = "batchmean"})),
    OPERATION(by_tensor, (rows, {{67}, 1, 2}), nll_loss(x[0], tensor({3, 66, -100, 0}), x[1], {.reduction = LossReduction::none})),
    OPERATION(unchecked, (rows, {{4, 67}, 0, 1}, {{67}}, {{67}}), binary_cross_entropy_with_logits(x[0], x[1], x[2], x[3])),
    OPERATION(by_tensor, (rows, rows), mse_loss(x[0], x[1])),
    OPERATION(by_tensor, (rows, rows), mse_loss(x[0], x[1], {.reduction = LossReduction::none})),
    OPERATION(by_tensor, (rows), cross_entropy(x[0], tensor({3, 66, -100, 0}))),
    OPERATION(by_tensor, (rows), cross_entropy(x[0], tensor({3, 66, -100, 0}), (x[0].new_ones({67}) * 3).eval(), {.label_smoothing = 0.1})),
    OPERATION(by_tensor, (rows, {{4, 67}, 0, 0.03}), cross_entropy(x[0], x[1])),
    OPERATION(unchecked, (rows), median(x[0], 1).values),
    OPERATION(unchecked, (rows), median(x[0])),
    OPERATION(unchecked, (rows), quantile(x[0], 0.25, 1)),
    OPERATION(unchecked, (rows), nanmedian(x[0], 1).values + nanmedian(x[0])),
    OPERATION(unchecked, (rows), nanquantile(masked_fill(x[0], arange(67) % 5 == 0, NAN), {0.25, 0.6}, 1)),
    OPERATION(by_tensor, (rows), nanmean(x[0], 1)),
    OPERATION(unchecked, (rows), cummax(x[0], 1).values),
    OPERATION(unchecked, (rows), logcumsumexp(x[0], 1)),
    OPERATION(by_tensor, (rows), corrcoef(x[0])),
    OPERATION(by_tensor, ({{4, 5}}, {{3, 5}}), cdist(x[0], x[1])),
};
// clang-format on

}  // namespace
