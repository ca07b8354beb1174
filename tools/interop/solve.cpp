// For test_sparse.py: reads a.npz and b.npy in the current folder, and writes one result: tenet_solve real|complex JOB.
#include <iostream>
#include <tenet/eigen.hpp>
#include <tenet/linalg.hpp>
#include <tenet/npy.hpp>
#include <tenet/npz.hpp>

using namespace tenet;

namespace {

template <ScalarType S> void work(std::string_view job) {
  SparseTensor<S> const a = load_sparse_npz<S>("a.npz");
  Tensor<S> const b = load_npy<S>("b.npy");
  auto const save = [](auto const& found) {
    if (!found.converged) throw ValueError{"not converged"};
    save_npy("out.npy", found.solution);
  };
  if (job == "copy") save_sparse_npz("out.npz", a);
  else if (job == "gram") save_sparse_npz("out.npz", matmul(a.t(), a));
  else if (job == "kron") save_sparse_npz("out.npz", kron(a, a.narrow(0, 1, 3)));
  else if (job == "products") save_npy("out.npy", cat({matmul(a, b), matmul(b, a), diagonal(a)}));
  else if (job == "solve") save_npy("out.npy", linalg::solve(a, b));
  else if (job == "cg") save(linalg::cg(linalg::preconditioned(a, linalg::ichol(a)), b, {.rtol = 1e-12}));
  else if (job == "minres") save(linalg::minres(a, b, {.rtol = 1e-10, .maxiter = 20000}));
  else if (job == "gmres") save(linalg::gmres(linalg::preconditioned(a, linalg::spilu(a)), b, {.rtol = 1e-12}));
  else if (job == "bicgstab") save(linalg::bicgstab(linalg::preconditioned(a, linalg::jacobi(a)), b, {.rtol = 1e-12}));
  else if (job == "eigsh") save_npy("out.npy", linalg::eigsh(a, 4).eigenvalues);
  else if (job == "shifted") save_npy("out.npy", linalg::eigsh(a, 4, {.sigma = 1.1}).eigenvalues);
  else save_npy("out.npy", linalg::svds(a, 4).S);
}

}  // namespace

int main(int /*count*/, char** words) try {
  if (std::string_view{words[1]} == "complex") work<c128>(words[2]);
  else work<f64>(words[2]);
} catch (std::exception const& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
