// The catalogue's products, windows and sparse operations.
#include <tenet/sparse.hpp>

#include "catalogue.hpp"

using namespace tenet;
using test::Input;

namespace {

auto sparse_of(auto const& values) { return sparse_coo_tensor(tensor({{1, 0, 1, 0}, {2, 2, 0, 1}}), values); }

// clang-format off
[[maybe_unused]] bool const products_entered[]{
    OPERATION(by_tensor, ({{3, 5, 7}}, {{7, 4}}), matmul(x[0], x[1])),
    OPERATION(by_tensor, ({{5, 7}}, {{30, 7, 4}}), matmul(x[0], x[1])),
    OPERATION(by_tensor, ({{7}}, {{7, 4}}), matmul(x[0], x[1])),
    OPERATION(by_tensor, ({{5, 7}}, {{7}}), matmul(x[0], x[1])),
    OPERATION(by_tensor, ({{2, 5, 7}}, {{4, 7}}, {{4}}), linear(x[0], x[1], x[2])),
    OPERATION(by_tensor, ({{4}}, {{5, 7}}, {{7, 4}}), addmm(x[0], x[1], x[2], {.beta = 0.3, .alpha = 1.7})),
    OPERATION(by_tensor, ({{7}}, {{7}}), dot(x[0], x[1])),
    OPERATION(by_tensor, ({{5}}, {{7}}), outer(x[0], x[1])),
    OPERATION(by_tensor, ({{3, 4}}, {{4, 5, 5}}, {{5}}), einsum("ij,jkk,k->ik", x[0], x[1], x[2])),
    OPERATION(by_tensor, ({{2, 4, 7, 6}}, {{6, 2, 3, 2}}, {{6}}), conv2d(x[0], x[1], x[2], {.stride = {2, 1}, .padding = 1, .dilation = {1, 2}, .groups = 2})),
    OPERATION(by_tensor, ({{4, 9}}, {{6, 2, 3}}, {{6}}), conv1d(x[0], x[1], x[2], {.stride = 2, .padding = 1, .groups = 2})),
    OPERATION(by_tensor, ({{2, 2, 5, 4, 3}}, {{3, 2, 2, 3, 2}}, {{3}}), conv3d(x[0], x[1], x[2], {.stride = {2, 1, 1}, .padding = 1, .dilation = {2, 1, 1}})),
    OPERATION(by_tensor, ({{2, 4, 5}}, {{4, 3, 2}}, {{3}}), conv_transpose1d(x[0], x[1], x[2], {.output_padding = 2, .dilation = 3})),
    OPERATION(by_tensor, ({{4, 3, 4}}, {{4, 3, 3, 2}}, {{6}}), conv_transpose2d(x[0], x[1], x[2], {.stride = {2, 3}, .padding = 1, .output_padding = 1, .groups = 2})),
    OPERATION(by_tensor, ({{2, 9}}), max_pool1d(x[0], 3, {.stride = 2})),
    OPERATION(by_tensor, ({{2, 9}}), avg_pool1d(x[0], 4, {.ceil_mode = true})),
    OPERATION(by_tensor, ({{5, 7, 19}}), adaptive_avg_pool2d(x[0], {3, 4})),
    OPERATION(by_tensor, ({{1, 2, 4, 5}}), interpolate(x[0], {7, 3}, {.mode = "bicubic"})),
    OPERATION(by_tensor, ({{2, 7, 6}}), max_pool2d(x[0], 3, {.stride = 1, .padding = 1})),
    OPERATION(by_tensor, ({{2, 7, 6}}), avg_pool2d(x[0], 3, {.stride = 2, .padding = 1, .count_include_pad = false})),
    OPERATION(unchecked, ({{2, 4, 3}}, {{5, 3}}, {{5, 2}}, {{4, 5}}), scaled_dot_product_attention(x[0], x[1], x[2], x[3], {.is_causal = true})),
    OPERATION(by_tensor, ({{4}}, {{3, 5}}), matmul(sparse_of(x[0]), x[1])),
    OPERATION(by_tensor, ({{4, 9}}), sum(sparse_of(x[0]), {0, 2}).to_dense()),
    OPERATION(unchecked, ({{4}}, {{4}}), (sparse_of(x[0]) + sparse_of(x[1])).to_dense()),
};
// clang-format on

}  // namespace
