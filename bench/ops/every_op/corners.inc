// Shapes, layouts and dtypes that the other tables do not reach.
ROW(index_select_of_4, usual, (of_4, many_rows), index_select(of_4, 0, many_rows))
ROW(index_select_of_13, usual, (of_13, many_rows), index_select(of_13, 0, many_rows))
ROW(matmul_threes, usual, (threes), matmul(threes, threes))
ROW(matmul_sixes, usual, (sixes), matmul(sixes, sixes))
ROW(matmul_threes_vectors, usual, (threes), matmul(threes, threes.narrow(2, 0, 1)))
ROW(matmul_points, loose, (triples, three), matmul(triples, three))
ROW(matmul_complex, no_gradient, (complex_matrix), matmul(complex_matrix, complex_matrix))
ROW(conv2d_depthwise, usual, (image, wide_taps),
    EITHER(conv2d(image, wide_taps, {.padding = 2, .groups = image.size(1)}),
           conv2d(image, wide_taps, {}, at::IntArrayRef{1}, at::IntArrayRef{2}, 1, image.size(1))))
ROW(mul_images, usual, (image), image* image)
ROW(flip_images, usual, (image), flip(image, {3}))
ROW(pow_f64, no_gradient, (positive), pow(EITHER(positive.template to<f64>(), positive.to(at::kDouble)), 2.2))
ROW(pow_5_f64, no_gradient, (x), pow(EITHER(x.template to<f64>(), x.to(at::kDouble)), 5))
ROW(pow_7, usual, (x), pow(x, 7))
ROW(stencil_rows, no_gradient, (of_13), of_13.narrow(1, 1, 12) - of_13.narrow(1, 0, 12))
ROW(add_column, usual, (of_13), of_13 + of_13.narrow(1, 0, 1))
ROW(distances_weighted, no_gradient, (a, b), [](auto const& p, auto const& c, auto const& weights) {
  return sum((p - c) * (p - c) * weights, -1);
}(a.unsqueeze(1), b.narrow(0, 0, 4).repeat({4, 1}), b.select(0, 0)))
ROW(view_as_complex, view | one_layout, (of_4), view_as_complex(of_4.narrow(1, 0, 2)))
