// PageRank of a random graph, in which low-numbered pages draw most of the links.
#include <chrono>
#include <iostream>
#include <tenet/sparse.hpp>

using namespace tenet;

namespace {

constexpr std::int64_t pages = 200'000, link_count = 2'000'000;
constexpr double damping = 0.85, tolerance = 1e-9;

/// Entry (to, from) counts the links from one page to another.
SparseTensor<f64> random_links() {
  IndexTensor const to = (pow(rand<f64>({link_count}), 3) * pages).to<i64>(), from = randint(0, pages, {link_count});
  return sparse_coo_tensor(stack({to, from}), ones<f64>({link_count}), {pages, pages});
}

Tensor<f64> pagerank(SparseTensor<f64> const& links) {
  Tensor<f64> const outgoing = sum(links, 0).to_dense();
  SparseTensor<f64> const moves = links * reciprocal(outgoing);  // coalesced once, for all the products
  Tensor<f64> rank = full<f64>({pages}, 1.0 / pages);
  for (double change = 1; change > tolerance;) {
    Tensor<f64> const followed = matmul(moves, rank) * damping;
    // Whoever jumps, or is on a page without links, lands anywhere.
    Tensor<f64> const next = followed + (1 - sum(followed)) / pages;
    change = sum(abs(next - rank));
    rank = next;
  }
  return rank;
}

}  // namespace

int main() try {
  SparseTensor const links = random_links();
  auto const start = std::chrono::steady_clock::now();
  Tensor<f64> const rank = pagerank(links);
  std::chrono::duration<double, std::milli> const time = std::chrono::steady_clock::now() - start;

  auto const [ranks, best] = topk(rank, 5);
  std::cout << pages << " pages and " << links.nnz() << " links, ranked in " << time.count() << " ms\n"
            << "top pages:  " << best << "\ntheir rank: " << ranks << "\ntotal rank: " << sum(rank).item() << '\n';
} catch (std::exception const& error) {
  std::cerr << "pagerank: " << error.what() << '\n';
  return 1;
}
