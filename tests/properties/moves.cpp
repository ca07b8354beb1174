// The catalogue's views, copies and indexing.
#include "catalogue.hpp"

using namespace tenet;
using test::Input;

namespace {

Input const block{{2, 3, 5}};

/// Picks each of five places sixty times.
IndexTensor repeated() { return arange(300) * 7 % 5; }

// clang-format off
[[maybe_unused]] bool const moves_entered[]{
    OPERATION(unchecked, (block), x[0].clone()),
    OPERATION(unchecked, (block), x[0].transpose(0, 2).contiguous()),
    OPERATION(unchecked, (block), x[0].permute({2, 0, 1}).reshape({-1})),
    OPERATION(unchecked, (block), x[0].view({6, 5}).flatten()),
    OPERATION(unchecked, (block), x[0].unsqueeze(1).expand({-1, 300, -1, -1})),
    OPERATION(unchecked, (block), x[0].narrow(0, 1, 1).squeeze(0).select(1, 2)),
    OPERATION(unchecked, (block), x[0].diagonal(1, 1, 2).movedim(0, 1)),
    OPERATION(unchecked, (block), x[0].unfold(2, 3, 1)),
    OPERATION(unchecked, (block), x[0].as_strided({7, 4}, {2, 1}, 3)),
    OPERATION(unchecked, (block), x[0].index(1, Slice{1}, Slice{.step = 2})),
    OPERATION(unchecked, (block), split(x[0], 2, 2)[1]),
    OPERATION(unchecked, (block), chunk(x[0], 2, 1)[0]),
    OPERATION(unchecked, (block), unbind(x[0], 2)[3]),
    OPERATION(unchecked, (block), flip(x[0], {0, 2})),
    OPERATION(unchecked, (block), roll(x[0], 2, 2)),
    OPERATION(unchecked, (block), repeat(x[0], {40, 1, 2})),
    OPERATION(unchecked, (block), pad(x[0], {1, -1, 2, 0})),
    OPERATION(unchecked, (block), pad(x[0], {1, 2}, 3.0)),
    OPERATION(unchecked, (block), pad(x[0], {2, 1}, "reflect")),
    OPERATION(unchecked, (block), scatter(x[0], 2, tensor({4, 1}).expand({2, 3, 2}), 7)),
    OPERATION(unchecked, (block), tril(x[0], 1)),
    OPERATION(unchecked, (block), triu(x[0])),
    OPERATION(unchecked, (block), sort(x[0], 2).values),
    OPERATION(unchecked, (block), topk(x[0], 2).values),
    OPERATION(unchecked, (block), gather(x[0], 2, repeated().expand({2, 3, 300}))),
    OPERATION(unchecked, (block), take_along_dim(x[0], repeated().reshape({1, 1, -1}), 2)),
    OPERATION(unchecked, (block), take_along_dim(x[0], repeated())),
    OPERATION(unchecked, (block), index_select(x[0], 2, repeated())),
    OPERATION(unchecked, (block), x[0].index(ellipsis, repeated())),
    OPERATION(unchecked, (block), masked_select(x[0], arange(5) != 2)),
    OPERATION(unchecked, (block, block), cat({x[0], x[1]}, 1)),
    OPERATION(unchecked, (block, block), stack({x[0], x[1]}, 2)),
    OPERATION(unchecked, ({{5, 3}}), embedding(repeated(), x[0])),
    OPERATION(unchecked, ({{5}}, {{3}}), scatter(x[0], 0, tensor({4, 1, 2}), x[1])),
    OPERATION(unchecked, ({{5}}, {{3}}), index_put(x[0], {tensor({4, 1, 2})}, x[1])),
    OPERATION(unchecked, ({{5}}, {{7}}), scatter_reduce(x[0], 0, arange(7) % 3, x[1], "amax")),
    OPERATION(unchecked, ({{5}}, {{7}}), scatter_reduce(x[0], 0, arange(7) % 3, x[1], "prod")),
    OPERATION(by_tensor, ({{5}}, {{300}, 0, 1}), scatter_add(x[0], 0, repeated(), x[1])),
    OPERATION(by_tensor, ({{5}}, {{300}, 0, 1}), index_add(x[0], 0, repeated(), x[1])),
    OPERATION(by_tensor, ({{5}}, {{300}, 0, 1}), index_put(x[0], {repeated()}, x[1], {.accumulate = true})),
    OPERATION(by_tensor, ({{1500}}, {{300}, 0, 1}), scatter_add(x[0], 0, repeated(), x[1])),
    OPERATION(by_tensor, ({{1500}}, {{300}, 0, 1}), index_add(x[0], 0, repeated(), x[1])),
    OPERATION(by_tensor, ({{1500}}, {{300}, 0, 1}), index_put(x[0], {repeated()}, x[1], {.accumulate = true})),
};
// clang-format on

}  // namespace
