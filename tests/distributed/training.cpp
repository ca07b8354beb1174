#include <mpi_traffic/traffic.hpp>
#include <tenet/modules.hpp>

#include "distributed/support.hpp"

using namespace tenet;
using namespace test;

namespace {

struct Perceptron {
  nn::Linear<f64> hidden{4, 8}, head{8, 1};
  Tensor<i64> counter = zeros<i64>({2});
  TENET_MODULE(hidden, head, counter)

  auto operator()(Tensor<f64> const& x) const { return head(tanh(hidden(x))); }
};

}  // namespace

TEST_CASE("processes with a share of the batch each give the losses of one") {
  World const world;
  Tensor<f64> const inputs = seeded({60, 4}), targets = seeded({60, 1}, 1);
  manual_seed(0);
  Perceptron const alone;
  manual_seed(static_cast<std::uint64_t>(world.rank()));
  Perceptron const shared{.counter = full({2}, world.rank())};
  broadcast_parameters(world, shared);
  CHECK(equal(shared.counter, alone.counter));

  AdamW for_alone{parameters(alone)}, for_shared{parameters(shared)};
  for (int step = 0; step < 10; ++step) {
    for_alone.zero_grad();
    for_shared.zero_grad();
    auto const whole = mse_loss(alone(inputs), targets);
    auto const part = mse_loss(shared(shard(world, inputs).to_local()), shard(world, targets).to_local());
    CHECK(are_close(all_reduce(world, part.detach(), ReduceOp::avg), whole.detach()));
    whole.backward();
    part.backward();
    average_gradients(world, shared);
    for_alone.step();
    for_shared.step();
  }
}

TEST_CASE("gradients go in a few messages, and one that some processes lack counts as zero there") {
  World const world;
  std::vector<Variable<AnyTensor>> leaves;
  for (int i = 0; i < 200; ++i)
    leaves.emplace_back(AnyTensor{zeros({3, 2})}.to(i % 2 == 0 ? f32 : f64).t()).requires_grad_();
  if (world.rank() == 0)
    for (std::size_t i = 1; i < leaves.size(); ++i) leaves[i].backward(full_like(leaves[i].detach(), 30 * i));
  mpi_traffic::take();
  average_gradients(world, leaves);
  CHECK(mpi_traffic::take().calls <= 10);
  CHECK_FALSE(leaves[0].has_grad());
  for (std::size_t i = 1; i < leaves.size(); ++i) {
    CHECK(leaves[i].has_grad());
    CHECK(are_close(leaves[i].grad().to<f64>(), full<f64>({2, 3}, 30.0 * static_cast<double>(i) / world.size())));
  }

  if (world.size() == 1) return;
  Parameter const odd{zeros({world.rank() + 1})};
  CHECK(throws<ShapeError>([&] { average_gradients(world, {leaves[0], odd}); }, {"tensor 1", "[1]", "[2]"}));
  if (world.rank() == 1) leaves.pop_back();
  CHECK(throws<ShapeError>([&] { broadcast_parameters(world, leaves); }, {"200 tensors", "199 tensors"}));
}

TEST_CASE("processes that are seeded alike draw the same weights, but other dropout masks") {
  World const world;
  manual_seed(3);
  Tensor<f32> const weights = all_gather(world, randn({1, 64})), masks = all_gather(world, dropout(ones({1, 64})));
  CHECK(all(weights == weights[0]).item());
  CHECK(sum(all(masks == masks[0], 1)).item() == 1);
}

TEST_CASE("an intercommunicator is refused") {
  World const world;
  if (world.size() < 2) return;
  MPI_Comm half = MPI_COMM_NULL, between = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, world.rank() % 2, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - world.rank() % 2, 0, &between);
  CHECK_THROWS_AS(World{between}, ValueError);
  MPI_Comm_free(&between);
  MPI_Comm_free(&half);
}
