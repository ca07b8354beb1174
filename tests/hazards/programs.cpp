// Random programs of views, expressions, writes, hand-outs and backward passes, against a model that is eager.
#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <tenet/autograd.hpp>
#include <thread>

#include "support/tensors.hpp"

using namespace tenet;
using namespace test;

namespace {

using Doubles = Tensor<f64>;
constexpr int64_t side = 7, few = 3;  // of a square of memory, and of each view
using Nine = std::array<double, few * few>;

Nine nine_of(auto const& f) {
  Nine values{};
  for (int64_t k = 0; k < few * few; ++k) values[static_cast<std::size_t>(k)] = f(k / few, k % few);
  return values;
}
double at(Nine const& values, int64_t i, int64_t j) { return values[static_cast<std::size_t>(i * few + j)]; }

/// Something that is yet to be computed, and what eager code gave for it.
struct Pending {
  std::function<Doubles()> compute;
  Nine expected;
};

/// Any thread may compute or drop what any other has built.
class Pool {
 public:
  std::atomic<int> wrong{0}, checked{0};

  void add(Pending pending) {
    std::lock_guard const lock{mutex_};
    all_.push_back(std::move(pending));
  }

  /// Returns whether there was one.
  bool check_one(RandomSource& random, bool keeps) {
    Pending one;
    {
      std::lock_guard const lock{mutex_};
      if (all_.empty()) return false;
      std::swap(all_[static_cast<std::size_t>(random.integer(0, std::ssize(all_) - 1))], all_.back());
      one = std::move(all_.back());
      all_.pop_back();
    }
    ++checked;
    if (!std::ranges::equal(one.compute().to_vector(), one.expected)) ++wrong;
    if (keeps) add(std::move(one));
    return true;
  }

 private:
  std::mutex mutex_;
  std::vector<Pending> all_;
};

/// One thread's program, on a square that `square()` gives.
class Program {
 public:
  Program(std::uint64_t seed, Pool& pool, std::function<Doubles()> square)
      : random_{seed}, pool_{pool}, square_{std::move(square)} {}

  void step() {
    int64_t const kind = random_.integer(0, 9);
    if (kind < 3) build();
    else if (kind < 6) write();
    else pool_.check_one(random_, kind == 6);
  }

  [[nodiscard]] bool agrees() const { return std::ranges::equal(square_().to_vector(), model_); }

 private:
  struct View {
    Doubles tensor;
    std::array<double*, few * few> places;

    [[nodiscard]] double& at(int64_t i, int64_t j) const { return *places[static_cast<std::size_t>(i * few + j)]; }
    [[nodiscard]] Nine values() const {
      return nine_of([&](int64_t i, int64_t j) { return at(i, j); });
    }
    void set(auto const& f) const {
      Nine const values = nine_of(f);
      for (std::size_t k = 0; k < values.size(); ++k) *places[k] = values[k];
    }
  };

  /// One that is only read may be expanded, or be windows. Half of them are met again, as a named view is.
  View view(bool is_written) {
    if (named_ && !is_written && random_.integer(0, 1) == 0) return *named_;
    int64_t starts[2], steps[2];
    Slice slices[2];
    for (int d = 0; d < 2; ++d) {
      int64_t const step = steps[d] = random_.integer(1, 3) * (random_.integer(0, 2) == 0 ? -1 : 1);
      starts[d] = random_.integer(0, side - 1 - 2 * std::abs(step)) + (step < 0 ? -2 * step : 0);
      slices[d] = {starts[d], std::nullopt, step};
    }
    Doubles tensor = square_()(slices[0], slices[1])(Slice{0, few}, Slice{0, few});
    int64_t by_row = steps[0] * side, by_column = steps[1];
    int64_t const form = random_.integer(0, is_written ? 1 : 3);
    if (form == 1) {
      tensor = tensor.t();
      std::swap(by_row, by_column);
    } else if (form == 2) {
      tensor = tensor[0].expand({few, few});
      by_row = 0;
    } else if (form == 3 && starts[1] + 5 <= side) {
      tensor = square_()(starts[0], Slice{starts[1], starts[1] + 5}).unfold(0, few, 1);
      by_row = by_column = 1;
    }
    View result{tensor, {}};
    for (int64_t k = 0; k < few * few; ++k)
      result.places[static_cast<std::size_t>(k)] =
          model_.data() + starts[0] * side + starts[1] + k / few * by_row + k % few * by_column;
    if (random_.integer(0, 9) == 0) named_ = result;
    else if (random_.integer(0, 9) == 0) named_.reset();
    return result;
  }

  void build() {
    View const a = view(false), b = view(false);
    auto const expression = a.tensor * 2 - b.tensor;
    Nine const values = nine_of([&](int64_t i, int64_t j) { return a.at(i, j) * 2 - b.at(i, j); });
    auto const add = [&](auto const& reader, auto const& expected) {
      pool_.add({[reader] { return reader.eval(); }, nine_of(expected)});
    };
    auto const add_gradient = [&](auto const& loss_of, auto const& expected) {
      Parameter const w{ones<f64>({few, few})};
      pool_.add({[w, loss = loss_of(w)] {
                   w.zero_grad();
                   loss.backward({.retain_graph = true});
                   return w.grad();
                 },
                 nine_of(expected)});
    };
    switch (random_.integer(0, 6)) {
      case 0: return add(expression, [&](int64_t i, int64_t j) { return at(values, i, j); });
      case 1:  // a view that is taken later, perhaps during a write
        return pool_.add({[expression] { return expression.t().eval(); },
                          nine_of([&](int64_t i, int64_t j) { return at(values, j, i); })});
      case 2:
        return pool_.add(
            {[expression] { return amax(expression, 0).expand({few, few}); }, nine_of([&](int64_t /*i*/, int64_t j) {
               return std::max({at(values, 0, j), at(values, 1, j), at(values, 2, j)});
             })});
      case 3: return add(a.tensor[rows_], [&](int64_t i, int64_t j) { return a.at(row(i), j); });
      case 4:
        return add_gradient([&](auto const& w) { return sum(w * a.tensor); },
                            [&](int64_t i, int64_t j) { return a.at(i, j); });
      case 5:
        return add_gradient([&](auto const& w) { return sum(fused([&](auto v) { return v * expression; }, w)); },
                            [&](int64_t i, int64_t j) { return at(values, i, j); });
      default:
        return add_gradient([&](auto const& w) { return sum(w[rows_] * b.tensor); },
                            [&](int64_t i, int64_t j) { return b.at((i + few - shift_) % few, j); });
    }
  }

  void write() {
    View const to = view(true), from = view(false);
    Doubles const &target = to.tensor, &source = from.tensor;
    auto const number = static_cast<double>(random_.integer(-9, 9));
    int64_t const k = random_.integer(0, few - 1), l = random_.integer(0, few - 1);
    auto const one_element = [&](int64_t i, int64_t j) { return i == k && j == l ? number : to.at(i, j); };
    auto const difference = [&](int64_t i, int64_t j) { return from.at(i, j) - to.at(i, j); };
    switch (random_.integer(0, 12)) {
      case 0:
        target += source * 2;
        return to.set([&](int64_t i, int64_t j) { return to.at(i, j) + from.at(i, j) * 2; });
      case 1: target.copy_(source - target); return to.set(difference);
      case 2: {
        auto const named = source - target;
        target.fill_(number);
        target.copy_(named);
        return to.set(difference);
      }
      case 3:
        target[target > source] = number;
        return to.set([&](int64_t i, int64_t j) { return to.at(i, j) > from.at(i, j) ? number : to.at(i, j); });
      case 4:
        target[rows_] += source;
        return to.set([&](int64_t i, int64_t j) { return to.at(i, j) + from.at((i + few - shift_) % few, j); });
      case 5: target(rows_[Slice{0, 1}], l) = number; return (void)(to.at(row(0), l) = number);
      case 6: target(k, l) = number; return to.set(one_element);
      case 7: target.accessor<2>()(k, l) = number; return to.set(one_element);
      case 8: target.data()[k * target.stride(0) + l * target.stride(1)] = number; return to.set(one_element);
      case 9: {
        Nine sorted = to.values();
        std::ranges::sort(sorted);
        std::ranges::sort(target.elements());
        return to.set([&](int64_t i, int64_t j) { return at(sorted, i, j); });
      }
      case 10: {
        Parameter const w{target};
        Sgd optimizer{{w}, {.lr = 1}};
        sum(w * source).backward();
        optimizer.step();
        return to.set([&](int64_t i, int64_t j) { return to.at(i, j) - from.at(i, j); });
      }
      case 11: AnyTensor{target}.fill_(number); return to.set([&](int64_t /*i*/, int64_t /*j*/) { return number; });
      default: shift_ = k; rows_.copy_((arange(few) + k) % few);
    }
  }

  [[nodiscard]] int64_t row(int64_t i) const { return (i + shift_) % few; }

  RandomSource random_;
  Pool& pool_;
  std::function<Doubles()> square_;
  std::vector<double> model_ = square_().to_vector();
  std::optional<View> named_;
  IndexTensor rows_ = arange(few);
  int64_t shift_ = 0;
};

/// The threads' squares are woven into one storage, element by element. If that is borrowed, it is so anew at each use.
void run_programs(std::uint64_t seed, int64_t threads, bool borrows) {
  CAPTURE(seed, threads, borrows);
  Pool pool;
  std::atomic<int> disagreed{0};
  {
    // A copy of elements up to four apart loads and drops those between, which a sanitizer would take for a race.
    int64_t const spacing = threads == 1 ? 1 : threads + 4;
    Doubles const owned = arange<f64>(side * side * spacing).reshape({side, side, spacing});
    std::vector<double> memory = owned.to_vector();
    auto const run = [&](int64_t number) {
      Program program{seed * 8 + static_cast<std::uint64_t>(number), pool,
                      [&] { return (borrows ? from_blob(memory.data(), owned.sizes()) : owned).select(2, number); }};
      for (int step = 0; step < 400; ++step) program.step();
      disagreed += program.agrees() ? 0 : 1;
    };
    std::vector<std::jthread> others;
    for (int64_t number = 1; number < threads; ++number) others.emplace_back(run, number);
    run(0);
  }
  for (RandomSource random{seed}; pool.check_one(random, false);) continue;
  CHECK(pool.checked > 100 * threads);
  CHECK(pool.wrong == 0);
  CHECK(disagreed == 0);
  CHECK(snapshot_memory() == 0);
}

}  // namespace

TEST_CASE("random programs give what eager ones do") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) run_programs(seed, 1, seed % 4 == 0);
}

TEST_CASE("random programs on several threads give what eager ones do", "[races]") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) run_programs(seed, 4, seed % 4 == 0);
}
