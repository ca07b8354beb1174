// Recording several results of any dtypes as one operation.
#pragma once
#include "graph.hpp"

namespace tenet::detail {

/// A flow that waits for the gradients of all its results.
class JointFlow : public Flow {
 public:
  /// The nodes of the results, each of which has its own way to add. A result without one gets no node.
  static std::vector<NodePointer> nodes_of(std::unique_ptr<JointFlow> flow,
                                           std::vector<GraphNode::Accumulate> const& adders) {
    // The pass visits the results, then this flow, and last the inboxes, which are empty by then.
    for (GraphNode::Accumulate const adder : adders)
      flow->inboxes_.push_back(std::make_shared<GraphNode>(adder, Flows{}));
    std::vector<NodePointer> nodes = flow->inboxes_;
    NodePointer const joint = node_with(nullptr, std::move(flow));
    for (NodePointer& node : nodes)
      node = node->accumulate != nullptr ? node_with(node->accumulate, std::make_unique<Post>(node, joint)) : nullptr;
    return nodes;
  }

  void run(Handle const& /*none*/, BackwardPass& pass) const final {
    std::vector<Handle> grads;
    grads.reserve(inboxes_.size());
    for (NodePointer const& inbox : inboxes_) grads.push_back(std::move(pass.total_for(inbox)));
    run_jointly(std::move(grads), pass);
  }

 private:
  /// A result that was not used has no gradient.
  virtual void run_jointly(std::vector<Handle> grads, BackwardPass& pass) const = 0;

  class Post final : public Flow {
   public:
    Post(NodePointer inbox, NodePointer joint) : inbox_{std::move(inbox)}, joint_{std::move(joint)} {}
    void run(Handle const& grad, BackwardPass& pass) const override {
      pass.send(inbox_, grad);
      pass.total_for(joint_);
    }
    void release_saved() override {}

   private:
    NodePointer inbox_, joint_;
  };

  std::vector<NodePointer> inboxes_;
};

}  // namespace tenet::detail
