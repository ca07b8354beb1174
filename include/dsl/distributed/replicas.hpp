// Keeping the copies of a model, one on each process, alike.
#pragma once
#include <algorithm>

#include "../nn/modules/module.hpp"
#include "collectives.hpp"

namespace tenet::detail::inline TENET_TARGET {

/// Long enough to hide a message's latency, and short enough that its copies cost little memory.
inline constexpr int64_t bucket_bytes = int64_t{32} << 20;

/// Overwrites tensors of one dtype and device with what a collective makes of them as one vector.
template <Backend B, class Collective>
void exchange_as_one(std::span<Handle const> tensors, Collective const& collective) {
  auto const each_place = [&](Handle const& vector, auto const& f) {
    int64_t start = 0;
    for (Handle const& tensor : tensors) {
      f(tensor, vector.view(tensor->sizes, contiguous_strides(tensor->sizes), start));
      start += tensor->numel;
    }
  };
  int64_t length = 0;
  for (Handle const& tensor : tensors) length += tensor->numel;
  Handle const vector = Kernels<B>::allocate(tensors[0]->dtype, {length}, tensors[0]->device);
  each_place(vector, [](Handle const& tensor, Handle const& place) { Kernels<B>::copy(place, tensor); });
  each_place(collective.template run<B>(vector), [](Handle const& tensor, Handle const& place) {
    before_write(tensor);
    Kernels<B>::copy(tensor, place);
  });
}

template <class Collective> void exchange_in_buckets(std::vector<Handle> tensors, Collective const& collective) {
  while (!tensors.empty()) {
    ScalarType const dtype = tensors[0]->dtype;
    Device const device = tensors[0]->device;
    std::vector<Handle> bucket, rest;
    int64_t bytes = 0;
    for (Handle& tensor : tensors) {
      bool const joins = tensor->dtype == dtype && tensor->device == device && bytes < bucket_bytes;
      if (joins) bytes += byte_count(*tensor);
      (joins ? bucket : rest).push_back(std::move(tensor));
    }
    on_backend(Collective::name, device, [&]<Backend B>() { exchange_as_one<B>(bucket, collective); });
    tensors = std::move(rest);
  }
}

/// Throws on every process unless all have tensors of the same dtypes and shapes.
inline void agree_on_each(Group const& group, std::string const& call, std::vector<Handle> const& tensors) {
  std::string all;
  for (Handle const& tensor : tensors) all += text({tensor->dtype, tensor->sizes});
  agree(group, {call, {}, text({'(', tensors.size(), " tensors)"})});
  if (group.first_where(group.text_of(0, all) != all) == group.size) return;
  for (std::size_t place = 0; place < tensors.size(); ++place)
    agree(group, Claim::about(text({call, ": tensor ", place}), tensors[place]->dtype, tensors[place]->sizes));
}

template <class Leaf> void average_each(World const& world, std::vector<Leaf> const& leaves) {
  Group const& group = group_of(world);
  agree_on_each(group, "average_gradients", transformed(leaves, [](Leaf const& leaf) { return Access::handle(leaf); }));
  std::vector<int> has_grad;
  all_or_none(group, "average_gradients", [&] {
    for (Leaf const& leaf : leaves) {
      if (!leaf.is_leaf()) fail<GradError>("average_gradients", {"only a leaf has a gradient to average"});
      has_grad.push_back(leaf.has_grad() ? 1 : 0);
    }
  });
  if (leaves.empty()) return;
  MPI_Allreduce(MPI_IN_PLACE, has_grad.data(), static_cast<int>(has_grad.size()), MPI_INT, MPI_MAX, group.communicator);
  std::vector<Handle> gradients;
  for (std::size_t i = 0; i < leaves.size(); ++i)
    if (has_grad[i] != 0) gradients.push_back(Access::handle(leaves[i].grad()));
  exchange_in_buckets(std::move(gradients), Dependent<Leaf, AllReduce>{{}, world, ReduceOp::avg});
}

}  // namespace tenet::detail::inline TENET_TARGET

namespace tenet::tenet_functions::inline TENET_TARGET {

/// Replaces each gradient of a module, or of a list of parameters, by its mean over the processes.
template <class M = std::initializer_list<Variable<AnyTensor>>>
void average_gradients(World const& world, M const& module) {
  detail::average_each(world, parameters(module));
}

/// Gives the parameters and buffers of a module, or the tensors of a list, the values that they have on the root.
template <class M = std::initializer_list<Variable<AnyTensor>>>
void broadcast_parameters(World const& world, M const& module, int root = 0) {
  constexpr char const* name = "broadcast_parameters";
  std::vector<detail::Handle> tensors;
  detail::all_or_none(detail::group_of(world), name, [&] {
    detail::walk(module, {}, [&]<class X>(std::string const& /*key*/, [[maybe_unused]] X const& item) {
      if constexpr (TensorLike<X>) detail::check_writable(name, *tensors.emplace_back(detail::Access::handle(item)));
    });
  });
  detail::agree_on_each(detail::group_of(world), name, tensors);
  detail::exchange_in_buckets(std::move(tensors), detail::Broadcast{{}, world, root});
}

}  // namespace tenet::tenet_functions::inline TENET_TARGET
