// A weight matrix in a format that is chosen at run time.
#pragma once
#include <tenet/any.hpp>
#include <tenet/quantized.hpp>
#include <variant>

#include "../text/checkpoint.hpp"

namespace llama {

using namespace tenet;
using namespace tenet::indexing;
using text::F32;

enum class Format : std::uint8_t { as_stored, float32, float16, bfloat16, eight_bits, four_bits };

inline Format format_named(std::string_view name) {
  constexpr std::array<std::string_view, 5> names{"f32", "f16", "bf16", "q8_0", "q4_0"};
  auto const* const found = std::ranges::find(names, name);
  if (found == names.end()) throw ValueError{"--weights must be f32, f16, bf16, q8_0 or q4_0"};
  return static_cast<Format>(found - names.begin() + 1);
}

/// Maps features along In to features along Out.
template <auto In, auto Out> class Weight {
 public:
  /// The weights of these layers, one below the other, so that one product serves them all.
  Weight(text::Weights const& from, std::initializer_list<char const*> layers, Format format) {
    auto const all_are = [&](char const* blocks) {
      return format == Format::as_stored &&
             std::ranges::all_of(layers, [&](char const* layer) { return (from / layer).has(blocks); });
    };
    if (all_are("weight.q8_0")) matrix_ = Quantized<q8_0>{joined(from, layers, "weight.q8_0")};
    else if (all_are("weight.q4_0")) matrix_ = Quantized<q4_0>{joined(from, layers, "weight.q4_0")};
    else convert(from, layers, format);
  }

  template <auto Rows> F32<Rows, Out> operator()(F32<Rows, In> const& x) const {
    return std::visit([&](auto const& matrix) { return F32<Rows, Out>{linear(x, widened(matrix))}; }, matrix_);
  }

  [[nodiscard]] Tensor<f32> rows(IndexTensor const& ids) const {
    return std::visit([&](auto const& matrix) { return Tensor<f32>{embedding(ids, matrix).template to<f32>()}; },
                      matrix_);
  }

 private:
  using Layers = std::initializer_list<char const*>;

  static Tensor<u8> joined(text::Weights const& from, Layers layers, char const* blocks) {
    std::vector<Tensor<u8>> parts;
    for (char const* const layer : layers) parts.push_back((from / layer).stored(blocks).as<u8>());
    return parts.size() == 1 ? parts[0] : cat(parts, 0);
  }

  static AnyTensor values_of(text::Weights const& layer) {
    if (layer.has("weight.q8_0")) return dequantize(Quantized<q8_0>{layer.stored("weight.q8_0").as<u8>()});
    if (layer.has("weight.q4_0")) return dequantize(Quantized<q4_0>{layer.stored("weight.q4_0").as<u8>()});
    return layer.stored("weight");
  }

  void convert(text::Weights const& from, Layers layers, Format format) {
    std::vector<AnyTensor> parts;
    for (char const* const layer : layers) parts.push_back(values_of(from / layer));
    AnyTensor const all = parts.size() == 1 ? parts[0] : cat(parts, 0);
    if (!all.is_floating_point())
      throw DtypeError{"the weights of " + from.prefix + *layers.begin() + " are not floats"};
    if (format == Format::as_stored)
      format = all.dtype() == bf16 ? Format::bfloat16 : all.dtype() == f16 ? Format::float16 : Format::float32;
    switch (format) {
      case Format::float16: matrix_ = all.to<f16>(); break;
      case Format::bfloat16: matrix_ = all.to<bf16>(); break;
      case Format::eight_bits: matrix_ = quantize<q8_0>(all); break;
      case Format::four_bits: matrix_ = quantize<q4_0>(all); break;
      default: matrix_ = all.to<f32>();
    }
  }

  /// The conversion is lazy, so `linear` reads the narrow weights where they lie.
  template <ScalarType S> static auto widened(Tensor<S> const& matrix) { return matrix.template to<f32>(); }
  template <Quantization Q> static Quantized<Q> widened(Quantized<Q> const& matrix) { return matrix; }

  std::variant<Tensor<f32>, Tensor<f16>, Tensor<bf16>, Quantized<q8_0>, Quantized<q4_0>> matrix_;
};

}  // namespace llama
