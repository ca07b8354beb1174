// Sparse matrices in SciPy's .npz files.
#pragma once
#include "npz.hpp"

namespace tenet::detail::npz::inline TENET_TARGET {

/// The word that SciPy keeps in the member "format", as bytes or as UTF-32.
inline std::string sparse_format(FileContext const& context, zip::Reader const& reader) {
  auto const member = std::ranges::find(reader.members(), "format.npy", &zip::Member::name);
  if (member == reader.members().end())
    context.refuse({"it has no member 'format', so SciPy's save_npz did not write it"});
  zip::MemberInput input{context.about("format"), reader, *member};
  if (npy::read_header(input).code.find_first_of("SU") != 0) input.context().refuse({"it is not text"});
  std::string word = input.read_text(smaller(input.remaining(), 64), "data");
  std::erase(word, '\0');
  return word;
}

template <ScalarType S, Backend Host> class SparseFile {
 public:
  using Indices = Tensor<i64, Host>;

  SparseFile(FileContext context, zip::Reader const& reader)
      : context_{std::move(context)}, format_{sparse_format(context_, reader)} {
    if (format_ != "coo" && format_ != "csr" && format_ != "csc")
      context_.refuse({"its format is ", excerpt(format_), ", not coo, csr or csc; convert it with tocsr()"});
    members_ = read_members<Host>(context_, reader);
  }

  [[nodiscard]] auto tensor() const {
    AnyTensor const values = member("data", 1);
    if (values.dtype() != S)
      context_.refuse<DtypeError>(
          {"it holds ", values.dtype(), ", not ", S, "; load that, and convert with .to<dtype>()"});
    Indices const shape = integers("shape");
    Sizes sizes;
    for (int64_t const size : shape.elements()) sizes.push_back(size);
    try {
      return sparse_coo_tensor(format_ == "coo" ? coordinates() : uncompressed(sizes), values.as<S, Host>(), sizes);
    } catch (ShapeError const& error) {
      context_.refuse({error.what()});
    } catch (IndexError const& error) {
      context_.refuse({error.what()});
    }
  }

 private:
  [[nodiscard]] AnyTensor member(std::string_view name, int64_t rank) const {
    if (!members_.contains(name))
      context_.refuse({"it has no array '", name, "', which the format ", format_, " needs"});
    AnyTensor const found = members_.at(name);
    if (found.dim() != rank) context_.about(name).refuse({"its shape is ", found.sizes(), ", not of rank ", rank});
    return found;
  }

  [[nodiscard]] Indices integers(std::string_view name, int64_t rank = 1) const {
    AnyTensor const found = member(name, rank);
    if (category(found.dtype()) != Category::integer)
      context_.about(name).refuse({"it must hold integers, not ", found.dtype()});
    return found.to<i64, Host>();
  }

  [[nodiscard]] Indices coordinates() const {
    return members_.contains("coords") ? integers("coords", 2) : Indices{stack({integers("row"), integers("col")})};
  }

  /// SciPy stores a vector as one compressed row.
  [[nodiscard]] Indices uncompressed(Sizes const& sizes) const {
    Indices const starts = integers("indptr").contiguous(), within = integers("indices");
    if (sizes.empty() || sizes.size() > 2) context_.refuse({"the format ", format_, " cannot have the shape ", sizes});
    int64_t const lines = sizes.size() == 1 ? 1 : sizes[format_ == "csr" ? 0 : 1];
    std::span<int64_t const> const at{starts.data(), to_size(starts.numel())};
    if (at.empty() || std::ssize(at) - 1 != lines || at.front() != 0 || at.back() != within.numel() ||
        !std::ranges::is_sorted(at))
      context_.about("indptr").refuse({"it must rise from 0 to ", within.numel(), " in ", lines, " steps"});
    if (sizes.size() == 1) return within.unsqueeze(0);
    Indices const line = empty_like(within);
    for (std::size_t i = 0; i + 1 < at.size(); ++i) std::fill(line.data() + at[i], line.data() + at[i + 1], i);
    return format_ == "csr" ? stack({line, within}) : stack({within, line});
  }

  FileContext context_;
  std::string format_;
  TensorDict members_;
};

}  // namespace tenet::detail::npz::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// The COO, CSR or CSC array in a file from `scipy.sparse.save_npz`, which must have dtype S. It needs
/// tenet/sparse.hpp.
template <ScalarType S, Backend Host = CPU>
  requires(Host == CPU)
[[nodiscard]] auto load_sparse_npz(std::filesystem::path const& path) {
  detail::FileContext const context{.operation = "load_sparse_npz", .path = path};
  return detail::npz::SparseFile<S, Host>{context, detail::zip::Reader{context}}.tensor();
}

/// Writes a sparse matrix for `scipy.sparse.load_npz`. A file at `path` is replaced only by a complete one.
template <detail::SparseKind X>
void save_sparse_npz(std::filesystem::path const& path, X const& matrix, NpzOptions options = {.compressed = true}) {
  constexpr Backend Host = detail::host_of<X::backend()>;
  detail::FileContext const context{.operation = "save_sparse_npz", .path = path};
  if (matrix.dim() != 2 || matrix.sparse_dim() != 2)
    context.refuse<ShapeError>({"SciPy's files hold a matrix with two sparse dims, not the shape ", matrix.sizes()});
  if (detail::compute_dtype(X::dtype()) != X::dtype())
    context.refuse<DtypeError>(
        {"SciPy's sparse matrices have no ", X::dtype(), "; convert with .to<f32>(), which is exact"});
  // Compressed rows would take memory by the height, and coordinates take it by the entries.
  auto const merged = matrix.coalesce();
  TensorDict members;
  members.insert_or_assign("row", merged.indices()[0]);
  members.insert_or_assign("col", merged.indices()[1]);
  members.insert_or_assign("shape", tensor<i64, Host>({matrix.size(0), matrix.size(1)}));
  members.insert_or_assign("data", detail::detached(merged.values()));
  detail::OutputFile file{context};
  file.write_by_path(
      [&](auto const& draft) { detail::npz::write_members<Host>(context, draft, members, options, "coo"); });
  file.commit();
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
