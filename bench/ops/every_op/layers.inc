// Layers and losses.
ROW(layer_norm, usual, (x, v, w), layer_norm(x, {x.size(1)}, v, w))
ROW(rms_norm, usual, (x, v), rms_norm(x, {x.size(1)}, v, {1e-6}))
ROW(batch_norm, usual, (image, gain, shift),
    EITHER(batch_norm(image, std::nullopt, std::nullopt, gain, shift, {.training = true}),
           batch_norm(image, gain, shift, {}, {}, true, 0.1, 1e-5, false)))
ROW(batch_norm_frozen, usual, (image, gain, shift, spread),
    EITHER(batch_norm(image, spread, spread, gain, shift),
           batch_norm(image, gain, shift, spread, spread, false, 0.1, 1e-5, false)))
ROW(group_norm, usual, (image, gain, shift), group_norm(image, 2, gain, shift))
ROW(normalize, usual, (x), EITHER(normalize(x), x / linalg_vector_norm(x, 2, 1, true).clamp_min(1e-12)))
CALL(cosine_similarity, usual, (x, y))
ROW(dropout, unchecked, (x), dropout(x, 0.5, true))
CALL(mse_loss, usual, (x, target))
CALL(l1_loss, usual, (x, target))
CALL(huber_loss, usual, (x, target))
ROW(cross_entropy, usual, (x, rows), EITHER(cross_entropy, cross_entropy_loss)(x, rows))
CALL(nll_loss, usual, (x, rows))
CALL(binary_cross_entropy_with_logits, usual, (x, target))
CALL(kl_div, usual, (x, target))
CALL(conv1d, usual, (signal, taps))
CALL(conv2d, usual, (image, filters))
CALL(conv3d, usual, (volume, cubes))
CALL(conv_transpose1d, usual, (signal, taps))
CALL(conv_transpose2d, usual, (image, filters))
ROW(max_pool1d, usual, (signal), max_pool1d(signal, 2))
ROW(max_pool2d, usual, (image), max_pool2d(image, 2))
ROW(avg_pool1d, usual, (signal), avg_pool1d(signal, 2))
ROW(avg_pool2d, usual, (image), avg_pool2d(image, 2))
ROW(adaptive_avg_pool2d, usual, (image), adaptive_avg_pool2d(image, {3, 3}))
ROW(interpolate_nearest, usual, (image),
    EITHER(interpolate(image, {image.size(2) * 2, image.size(3)}),
           upsample_nearest2d(image, {image.size(2) * 2, image.size(3)})))
ROW(interpolate_bilinear, usual, (image),
    EITHER(interpolate(image, {image.size(2) * 2, image.size(3) - 1}, {.mode = "bilinear"}),
           upsample_bilinear2d(image, {image.size(2) * 2, image.size(3) - 1}, false)))
ROW(interpolate_bicubic, usual, (image),
    EITHER(interpolate(image, {image.size(2) * 2, image.size(3) - 1}, {.mode = "bicubic"}),
           upsample_bicubic2d(image, {image.size(2) * 2, image.size(3) - 1}, false)))
ROW(attention, usual, (heads), [](auto const& q) { return scaled_dot_product_attention(q, q, q); }(heads.unsqueeze(0)))
ROW(attention_masked, usual, (heads, visible),
    [&](auto const& q) { return scaled_dot_product_attention(q, q, q, visible); }(heads.unsqueeze(0)))
