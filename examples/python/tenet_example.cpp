// A Python module that runs a fused expression on the memory of NumPy and PyTorch arrays.
#include <nanobind/nanobind.h>

#include <tenet/dlpack.hpp>

namespace nb = nanobind;
using namespace nb::literals;
using namespace tenet;

namespace {

// A capsule owns its struct until a consumer renames it.
template <class Managed> constexpr char const* fresh = "dltensor";
template <class Managed> constexpr char const* used = "used_dltensor";
template <> constexpr char const* fresh<DLManagedTensorVersioned> = "dltensor_versioned";
template <> constexpr char const* used<DLManagedTensorVersioned> = "used_dltensor_versioned";

template <class Managed> AnyTensor consume(nb::handle capsule) {
  auto* const managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), fresh<Managed>));
  if (managed == nullptr) throw nb::python_error{};
  AnyTensor result = from_dlpack(managed);
  PyCapsule_SetName(capsule.ptr(), used<Managed>);
  return result;
}

template <class Managed> nb::object produce(AnyTensor const& x, bool copies) {
  auto* const managed = to_dlpack<Managed>(copies ? x.clone() : x);
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>)
    if (copies) managed->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return nb::steal(PyCapsule_New(managed, fresh<Managed>, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, fresh<Managed>) == 0) return;
    auto* const unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, fresh<Managed>));
    unused->deleter(unused);
  }));
}

// A library from before DLPack 1 does not know the keyword.
nb::object capsule_of(nb::handle array) try {
  return array.attr("__dlpack__")("max_version"_a = nb::make_tuple(1, 0));
} catch (nb::python_error const& error) {
  if (!error.matches(PyExc_TypeError)) throw;
  return array.attr("__dlpack__")();
}

AnyTensor borrow(nb::handle array) {
  if (!nb::hasattr(array, "__dlpack__")) throw nb::type_error("expected an array that has __dlpack__");
  nb::object const capsule = capsule_of(array);
  bool const is_legacy = PyCapsule_IsValid(capsule.ptr(), fresh<DLManagedTensor>) != 0;
  AnyTensor result = is_legacy ? consume<DLManagedTensor>(capsule) : consume<DLManagedTensorVersioned>(capsule);
  if (result.device() != CPU) throw nb::value_error("this module is built for arrays on the CPU");
  return result;
}

nb::object lend(AnyTensor const& x, nb::kwargs const& wishes) {
  auto const wish = [&](char const* key) { return wishes.attr("get")(key); };
  if (!wish("dl_device").is_none() && nb::cast<int>(wish("dl_device")[0]) != kDLCPU)
    throw nb::buffer_error("the tensor is on the CPU");
  bool const copies{nb::bool_(wish("copy"))};
  bool const is_legacy = wish("max_version").is_none() || nb::cast<int>(wish("max_version")[0]) < 1;
  return is_legacy ? produce<DLManagedTensor>(x, copies) : produce<DLManagedTensorVersioned>(x, copies);
}

AnyTensor swiglu(nb::handle gate, nb::handle up) {
  AnyTensor const a = borrow(gate), b = borrow(up);
  nb::gil_scoped_release const unlocked;
  // One loop and no temporary, whatever the operands' strides.
  return fused<f16, bf16, f32, f64>([](auto const& x, auto const& y) { return x * sigmoid(x) * y; }, a, b);
}

}  // namespace

NB_MODULE(tenet_example, module) {  // NOLINT: the macro's own code
  nb::exception<Error> const registered(module, "Error", PyExc_ValueError);
  nb::class_<AnyTensor>(module, "Tensor", "A tenet tensor, for np.from_dlpack or torch.from_dlpack.")
      .def("__dlpack__", &lend)
      .def("__dlpack_device__", [](AnyTensor const&) { return nb::make_tuple(int{kDLCPU}, 0); });
  module.def("borrow", &borrow, "array"_a, "A Tensor on the array's own memory.");
  module.def("swiglu", &swiglu, "gate"_a, "up"_a, "gate * sigmoid(gate) * up, broadcast and promoted.");
}
