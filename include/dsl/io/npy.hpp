// Tensors to and from NumPy's .npy files.
#pragma once
#include <algorithm>
#include <span>

#include "../dispatch/operands.hpp"
#include "elements.hpp"
#include "npy_header.hpp"

namespace tenet::detail::npy {

/// Turns the bytes of a file into valid elements of this machine.
inline void make_native(std::span<std::byte> bytes, Header const& header) {
  if (header.dtype == boolean) normalise_booleans(bytes);
  if (!header.byte_swapped) return;
  // Each part of a complex number is swapped by itself.
  int64_t const width = itemsize(real_dtype(header.dtype));
  for (auto part = bytes.begin(); part != bytes.end(); part += width) std::reverse(part, part + width);
}

inline Sizes reversed(Sizes sizes) {
  std::ranges::reverse(sizes);
  return sizes;
}

/// The array whose data has been read into `stored`, which has reversed sizes if it is in Fortran order.
inline Handle as_loaded(Handle const& stored, Header const& header) {
  make_native({stored->data, to_size(byte_count(*stored))}, header);
  return header.fortran_order ? stored.view(reversed(stored->sizes), reversed(stored->strides)) : stored;
}

/// The header of a file that must hold a tensor, and of this dtype if one is given.
inline Header read_tensor_header(Input& file, std::optional<ScalarType> wanted) {
  Header header = read_header(file);
  if (!header.foreign.empty()) file.context().refuse({header.foreign});
  if (wanted && *wanted != header.dtype)
    file.context().refuse<DtypeError>({"it holds ", header.dtype, ", not ", *wanted, "; ", file.context().operation,
                                       " without a dtype takes any, and .to<dtype>() converts"});
  return header;
}

inline namespace TENET_TARGET {

/// The data that follows a header.
template <Backend Host, class Source> Handle read_array(Source& source, Header const& header) {
  Sizes const sizes = header.fortran_order ? reversed(header.sizes) : header.sizes;
  if constexpr (std::derived_from<Source, StoredInput>)
    return as_loaded(read_elements<Host>(source, header.dtype, sizes), header);
  else return as_loaded(read_next_elements<Host>(source, header.dtype, sizes), header);
}

template <Backend Host = CPU> Handle load(std::filesystem::path const& path, std::optional<ScalarType> wanted) {
  InputFile file{FileContext{.operation = "load_npy", .path = path}};
  return read_array<Host>(file, read_tensor_header(file, wanted));
}

template <Backend Host = CPU> Handle from_bytes(std::span<std::byte const> bytes, std::optional<ScalarType> wanted) {
  MemoryInput input{{.operation = "from_npy_bytes"}, bytes};
  return read_array<Host>(input, read_tensor_header(input, wanted));
}

template <Backend Host> void write(auto& output, std::string const& header, Handle const& on_cpu) {
  Handle const values = contiguous<Host>(on_cpu);
  output.write(header.data(), std::ssize(header));
  output.write(values->data, byte_count(*values));
}

template <Backend Host = CPU> void save(std::filesystem::path const& path, Handle const& on_cpu) {
  FileContext const context{.operation = "save_npy", .path = path};
  std::string const header = format_header(context, on_cpu->dtype, on_cpu->sizes);
  OutputFile file{context};
  write<Host>(file, header, on_cpu);
  file.commit();
}

}  // namespace TENET_TARGET
}  // namespace tenet::detail::npy

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The array in a .npy file, which must have dtype S. One in Fortran order keeps its strides.
template <ScalarType S> [[nodiscard]] Tensor<S> load_npy(std::filesystem::path const& path) {
  return detail::Access::adopt<Tensor<S>>(detail::npy::load(path, S));
}

/// The array in a .npy file, of whatever dtype it has. It needs tenet/any.hpp.
template <class Path = std::filesystem::path>
[[nodiscard]] detail::Dependent<Path, AnyTensor> load_npy(std::type_identity_t<Path> const& path) {
  return detail::Access::adopt<detail::Dependent<Path, AnyTensor>>(detail::npy::load(path, std::nullopt));
}

/// Writes the values of a tensor, a view or an expression. A file at `path` is replaced only by a complete one.
template <TensorLike X> void save_npy(std::filesystem::path const& path, X const& x) {
  if constexpr (!detail::PoisonKind<X>) detail::npy::save(path, detail::values_on_host(x));
}

/// A copy of the array in the bytes of a .npy file, which must have dtype S.
template <ScalarType S> [[nodiscard]] Tensor<S> from_npy_bytes(std::span<std::byte const> bytes) {
  return detail::Access::adopt<Tensor<S>>(detail::npy::from_bytes(bytes, S));
}

/// The same, of whatever dtype it has. It needs tenet/any.hpp.
template <class Bytes = std::span<std::byte const>>
[[nodiscard]] detail::Dependent<Bytes, AnyTensor> from_npy_bytes(std::type_identity_t<Bytes> bytes) {
  return detail::Access::adopt<detail::Dependent<Bytes, AnyTensor>>(detail::npy::from_bytes(bytes, std::nullopt));
}

/// The bytes that `save_npy` would write.
template <TensorLike X> [[nodiscard]] std::vector<std::byte> to_npy_bytes(X const& x) {
  detail::MemoryOutput output;
  if constexpr (!detail::PoisonKind<X>)
    detail::npy::write<CPU>(output, detail::npy::format_header({.operation = "to_npy_bytes"}, x.dtype(), x.sizes()),
                            detail::values_on_host(x));
  return std::move(output.gathered);
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
