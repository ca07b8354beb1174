// NumPy runs in this process, and so on the very LAPACK that tenet calls.
#include <Python.h>

#include <array>
#include <stdexcept>

#include "ops/science/rows.hpp"

namespace bench {
namespace {

constexpr char const* prelude = R"(
import timeit
import numpy as np
from numpy import fft, linalg

def operand(memory, sizes):
    return np.frombuffer(memory, np.float32).reshape(sizes).astype(np.float64)

def prepare(setup, call, *operands):
    names = {"np": np, "fft": fft, "linalg": linalg, "a": operands[0], "b": operands[-1]}
    exec(setup, names)
    return timeit.Timer(call, globals=names).timeit, lambda: eval(call, names).real.astype(np.float32).tobytes()
)";

constexpr char const *symmetric = "s = a @ a.mT + np.eye(a.shape[-1])", *paired = "z = a + 1j * b";
// In the order of Dense.
constexpr std::array<std::array<char const*, 2>, 10> jobs{{{"", "linalg.solve(a, b)"},
                                                           {symmetric, "linalg.cholesky(s)"},
                                                           {symmetric, "linalg.eigh(s)[0]"},
                                                           {"", "linalg.svd(a)[1]"},
                                                           {"", "linalg.lstsq(a, b)[0]"},
                                                           {symmetric, "linalg.inv(s)"},
                                                           {paired, "fft.fft(z)"},
                                                           {"z = (a + 1j * b).astype(np.complex64)", "fft.fft(z)"},
                                                           {"", "fft.rfft(a)"},
                                                           {paired, "fft.fft2(z)"}}};

// Objects are kept to the end of the run.
PyObject* checked(PyObject* result) {
  if (result != nullptr) return result;
  PyErr_Print();
  throw std::runtime_error{"NumPy failed"};
}

PyObject* python() {
  static PyObject* const module = [] {
    setenv("PYTHONHOME", PYTHON_HOME, 1);  // NOLINT(concurrency-mt-unsafe): no other thread reads it
    Py_InitializeEx(0);
    if (PyRun_SimpleString(prelude) != 0) throw std::runtime_error{"NumPy did not start"};
    return checked(PyImport_AddModule("__main__"));
  }();
  return module;
}

PyObject* operand(Input const& input) {
  PyObject* const module = python();
  PyObject* const sizes = checked(PyList_New(0));
  for (std::int64_t const size : input.sizes()) PyList_Append(sizes, PyLong_FromLongLong(size));
  return checked(PyObject_CallMethod(
      module, "operand", "OO", PyMemoryView_FromMemory(input.data<char>(), 4 * input.numel(), PyBUF_READ), sizes));
}

struct NumPy {
  static Trial dense(Dense job, Inputs const& in) {
    auto const [setup, call] = jobs.at(static_cast<std::size_t>(job));
    PyObject *const a = operand(in[0]), *const b = operand(in.back());
    PyObject* const pair = checked(PyObject_CallMethod(python(), "prepare", "ssOO", setup, call, a, b));
    return {
        .repeat = [pair](std::int64_t times) { checked(PyObject_CallFunction(PyTuple_GetItem(pair, 0), "n", times)); },
        .values =
            [pair] {
              PyObject* const bytes = checked(PyObject_CallNoArgs(PyTuple_GetItem(pair, 1)));
              auto const* const first = reinterpret_cast<float const*>(PyBytes_AsString(bytes));
              return std::vector<float>(first, first + PyBytes_Size(bytes) / 4);
            }};
  }
};

}  // namespace

std::vector<Case> numpy_dense() { return dense_rows<NumPy>(); }

}  // namespace bench
