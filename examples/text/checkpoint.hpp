// A model's tensors, by the parts of their names.
#pragma once
#include <tenet/safetensors.hpp>

namespace text {

template <auto... Extents> using F32 = tenet::Tensor<tenet::f32, tenet::CPU, tenet::Shape<Extents...>>;

/// The weights in a model's folder: one file, or shards and their index.
inline tenet::TensorDict load_weights(std::filesystem::path const& folder) {
  std::filesystem::path const whole = folder / "model.safetensors", index = folder / "model.safetensors.index.json";
  return tenet::load_safetensors(!exists(whole) && exists(index) ? index : whole, {.mapped = true});
}

/// The tensors of a file whose names start with a prefix.
struct Weights {
  tenet::TensorDict const* file;
  std::string prefix;

  Weights operator/(std::string const& part) const { return {file, prefix + part + '.'}; }
  [[nodiscard]] bool has(std::string const& name) const { return file->contains(prefix + name); }
  [[nodiscard]] tenet::AnyTensor stored(std::string const& name) const { return file->at(prefix + name); }
  tenet::Tensor<tenet::f32> operator[](std::string const& name) const { return stored(name).to<tenet::f32>(); }
};

}  // namespace text
