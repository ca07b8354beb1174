"""DLPack against NumPy, and against PyTorch if it is installed, through the module of examples/python."""

import ctypes
import importlib.util
import unittest
import weakref
from typing import Any

import numpy as np
import tenet_example
from test_files import DTYPES, sample


class LegacyOnly:
    """An array of a library that has only DLManagedTensor."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self, **_wishes: Any) -> Any:
        return self.array.__dlpack__()


class WithoutKeywords(LegacyOnly):
    """An array of a library from before `max_version`."""

    def __dlpack__(self, stream: Any = None) -> Any:  # type: ignore[override]
        return self.array.__dlpack__(stream=stream)


def flags_of(capsule: Any) -> int:
    """The flags of a DLManagedTensorVersioned, which follow its version, context and deleter."""
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 24).value


class WithNumPy(unittest.TestCase):
    def check_shared(self, actual: Any, source: Any) -> None:
        np.testing.assert_array_equal(actual, source, strict=True)
        self.assertEqual((actual.ctypes.data, actual.strides), (source.ctypes.data, source.strides))

    def test_each_dtype_and_layout_is_shared(self) -> None:
        for array in map(sample, DTYPES):
            for view in (array, array.T, array[::-1, 1::2], array[1, 2, ...]):
                self.check_shared(np.from_dlpack(tenet_example.borrow(view)), view)
                self.check_shared(np.from_dlpack(LegacyOnly(tenet_example.borrow(LegacyOnly(view)))), view)

    def test_an_old_library_is_asked_without_max_version(self) -> None:
        array = np.arange(4.0)
        self.check_shared(np.from_dlpack(tenet_example.borrow(WithoutKeywords(array))), array)

    def test_a_copy_says_that_it_is_one(self) -> None:
        borrowed, is_copied = tenet_example.borrow(np.arange(4.0)), 2
        self.assertEqual(flags_of(borrowed.__dlpack__(max_version=(1, 0), copy=True)), is_copied)
        self.assertEqual(flags_of(borrowed.__dlpack__(max_version=(1, 0))), 0)

    def test_read_only_stays_so(self) -> None:
        repeated = np.broadcast_to(np.arange(3.0), (2, 3))
        returned = np.from_dlpack(tenet_example.borrow(repeated))
        self.check_shared(returned, repeated)
        self.assertFalse(returned.flags.writeable)
        self.assertTrue(np.from_dlpack(tenet_example.borrow(repeated), copy=True).flags.writeable)

    def test_memory_lives_as_long_as_its_last_borrower(self) -> None:
        array = np.arange(4.0)
        watcher = weakref.ref(array)
        returned, unused_capsule = np.from_dlpack(tenet_example.borrow(array)), tenet_example.borrow(array).__dlpack__()
        del array, returned
        self.assertIsNotNone(watcher())
        del unused_capsule
        self.assertIsNone(watcher())

    def test_swiglu_broadcasts_and_promotes(self) -> None:
        gate, up = np.linspace(-4, 4, 67 * 35).reshape(67, 35).T[::-1, ::-1], np.arange(67, dtype=np.int32)
        actual = np.from_dlpack(tenet_example.swiglu(gate, up))
        np.testing.assert_allclose(actual, gate / (1 + np.exp(-gate)) * up, rtol=1e-13, strict=True)

    def test_refusals(self) -> None:
        self.assertRaisesRegex(ValueError, "broadcast", tenet_example.swiglu, np.ones(2), np.ones(3))
        self.assertRaisesRegex(ValueError, "int64", tenet_example.swiglu, np.arange(2), np.arange(2))
        self.assertRaisesRegex(ValueError, "aligned", tenet_example.borrow, np.zeros(9, "u1")[1:].view("f4"))
        self.assertRaises(TypeError, tenet_example.borrow, [1.0])


@unittest.skipIf(importlib.util.find_spec("torch") is None, "PyTorch is not installed")
class WithPyTorch(unittest.TestCase):
    def test_each_dtype_is_shared(self) -> None:
        import torch

        for source in [torch.from_numpy(sample(dtype)) for dtype in DTYPES] + [torch.rand(3, 5).bfloat16()]:
            view = source.T[1:]
            returned = torch.from_dlpack(tenet_example.borrow(view))
            self.assertEqual((returned.data_ptr(), returned.stride()), (view.data_ptr(), view.stride()))
            self.assertEqual((returned.dtype, returned.tolist()), (view.dtype, view.tolist()))

    def test_swiglu(self) -> None:
        import torch

        for dtype in (torch.bfloat16, torch.float16, torch.float32):
            gate, up = torch.randn(2, 67, 35).to(dtype)
            expected = (torch.nn.functional.silu(gate.double()) * up).to(dtype)
            torch.testing.assert_close(torch.from_dlpack(tenet_example.swiglu(gate, up)), expected)
