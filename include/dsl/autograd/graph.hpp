// The recorded graph and the backward pass over it. Neither walking nor freeing it recurses.
#pragma once
#include <atomic>
#include <map>
#include <memory>

#include <vector>

#include "../expr/narrowing.hpp"
#include "leaf_gradient.hpp"

namespace tenet::detail {

class BackwardPass;

/// Turns the gradient of a result into those of some inputs, and sends them on.
struct Flow {
  Flow() = default;
  Flow(Flow const&) = delete;
  Flow& operator=(Flow const&) = delete;
  virtual ~Flow() = default;

  virtual void run(Handle const& grad, BackwardPass& pass) const = 0;
  virtual void release_saved() = 0;
};

using Flows = std::vector<std::unique_ptr<Flow>>;

namespace process {
TENET_PROCESS_WIDE inline thread_local bool records_gradients = true;
TENET_PROCESS_WIDE inline thread_local Flows* doomed_flows = nullptr;
TENET_PROCESS_WIDE inline std::atomic<int64_t> graph_nodes{0};
}  // namespace process

/// One value in the graph: a leaf, which collects its gradient, or a result, whose gradient flows on.
class GraphNode {
 public:
  /// Gives the sum of two gradients. On their way these are in the compute dtype, so a 16-bit one rounds only at its
  /// leaf.
  using Accumulate = Handle (*)(Handle total, Handle const& more);

  /// A leaf.
  GraphNode(Accumulate adder, LeafGradient::Deposit deposit)
      : order{-next_number()}, accumulate{adder}, gradient{std::make_unique<LeafGradient>(deposit)} {}
  GraphNode(Accumulate adder, Flows onward) : order{next_number()}, accumulate{adder}, flows{std::move(onward)} {}
  GraphNode(GraphNode const&) = delete;
  GraphNode& operator=(GraphNode const&) = delete;

  // The outermost destructor frees the whole chain, from a list to which the inner ones add.
  ~GraphNode() {
    Flows*& doomed = process::doomed_flows;
    if (doomed != nullptr) {
      for (std::unique_ptr<Flow>& flow : flows) doomed->push_back(std::move(flow));
      return;
    }
    for (doomed = &flows; !flows.empty();) {
      std::unique_ptr<Flow> const flow = std::move(flows.back());
      flows.pop_back();
    }
    doomed = nullptr;
  }

  [[nodiscard]] bool is_leaf() const { return order < 0; }

  /// A result's is greater than that of any node that it depends on.
  int64_t order;
  Accumulate accumulate;
  Narrowing narrowing = process::narrowing;  // its products are as those of its op
  Flows flows;
  std::unique_ptr<LeafGradient> gradient;  // only a leaf has one

 private:
  static int64_t next_number() { return process::graph_nodes.fetch_add(1, std::memory_order_relaxed) + 1; }
};

using NodePointer = std::shared_ptr<GraphNode>;

inline NodePointer node_with(GraphNode::Accumulate adder, std::unique_ptr<Flow> flow) {
  Flows flows;
  flows.push_back(std::move(flow));
  return std::make_shared<GraphNode>(adder, std::move(flows));
}

/// Turns this thread's recording on or off while it lives.
struct Recording : Scoped<bool> {
  explicit Recording(bool is_on) : Scoped{process::records_gradients, is_on} {}
};

/// Visits the newest nodes first and the leaves last, so that a pass that throws has changed no gradient.
class BackwardPass {
 public:
  void send(NodePointer const& node, Handle grad) {
    Handle& total = total_for(node);
    total = total ? node->accumulate(std::move(total), grad) : std::move(grad);
  }

  /// What has been sent to a node so far. If that is nothing, the caller must put a gradient there.
  Handle& total_for(NodePointer const& node) {
    return pending_.try_emplace(-node->order, Pending{node, {}}).first->second.grad;
  }

  /// With an `end`, it visits only the nodes that are newer than that.
  void run(bool retain_graph, GraphNode const* end = nullptr) {
    while (!pending_.empty() && (end == nullptr || pending_.begin()->second.node->order > end->order)) {
      auto [node, grad] = std::move(pending_.begin()->second);
      pending_.erase(pending_.begin());
      if (node->is_leaf()) {
        node->gradient->add(std::move(grad));
        continue;
      }
      Scoped const as_forward{process::narrowing, node->narrowing};
      for (std::unique_ptr<Flow> const& flow : node->flows) {
        flow->run(grad, *this);
        if (!retain_graph) flow->release_saved();
      }
    }
  }

  [[nodiscard]] bool is_done() const { return pending_.empty(); }

 private:
  struct Pending {
    NodePointer node;
    Handle grad;
  };
  std::map<int64_t, Pending> pending_;
};

}  // namespace tenet::detail
