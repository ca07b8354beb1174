"""NumPy and safetensors write files, tenet converts them, and they read the result back.

TENET_CORPUS may name a folder of further files, with an expected.json that gives each one's tensors or its refusal.
"""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

CONVERT = Path(__file__).resolve().parents[2] / "build/default/tools/interop/tenet_convert"
DTYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]
NAMES = ['a "quoted" name', "layers/0/weight", "back\\slash", "température 重み", "two\nlines"]
CAUSES = ["object array", "structured dtype", "string dtype", "truncated file", "lfs pointer", "torch.save"]

Arrays = dict[str, Any]


def sample(dtype: str) -> Any:
    values = np.arange(15).reshape(3, 5) * 7 % 11
    return (values * (1 - 2j) if dtype.startswith("c") else values).astype(dtype)


def samples(dtypes: list[str]) -> Arrays:
    odd_shapes = {"0-d": np.array(2.5), "empty": np.zeros((0, 3), np.int16)}
    return {dtype: sample(dtype) for dtype in dtypes} | {name: sample("f4") for name in NAMES} | odd_shapes


def read(path: Path) -> Arrays:
    if path.suffix == ".npy":
        return {"": np.load(path)}
    if path.suffix == ".npz":
        with np.load(path) as archive:
            return dict(archive)
    return safetensors.numpy.load_file(path)


class Conversion(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def convert(self, source: Path, suffix: str, *options: str) -> Path:
        target = self.folder / f"converted{suffix}"
        result = subprocess.run([CONVERT, source, target, *options], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        return target

    def check_same(self, actual: Arrays, expected: Arrays) -> None:
        self.assertCountEqual(actual, expected)
        for name, array in expected.items():
            np.testing.assert_array_equal(actual[name], array, err_msg=name, strict=True)


class ReadBack(Conversion):
    def test_npy_of_each_dtype_order_and_byte_order(self) -> None:
        source = self.folder / "in.npy"
        for array in map(sample, DTYPES):
            for variant in (array, np.asfortranarray(array), array.astype(array.dtype.newbyteorder(">"))):
                np.save(source, variant)
                self.check_same(read(self.convert(source, ".npy")), {"": array})

    def test_npz_stored_and_compressed(self) -> None:
        source, arrays = self.folder / "in.npz", samples(DTYPES)
        for save, options in ((np.savez, ["compressed"]), (np.savez_compressed, [])):
            save(source, **arrays)
            converted = read(self.convert(source, ".npz", *options))
            self.check_same(converted, arrays)
            self.assertEqual(list(converted), list(arrays))

    def test_npz_to_safetensors(self) -> None:
        for arrays in (samples(DTYPES[:-1]), {}):
            np.savez(self.folder / "in.npz", **arrays)
            self.check_same(read(self.convert(self.folder / "in.npz", ".safetensors")), arrays)

    def test_safetensors_to_npz(self) -> None:
        for arrays in (samples(DTYPES[:-1]), {}):
            safetensors.numpy.save_file(arrays, self.folder / "in.safetensors")
            self.check_same(read(self.convert(self.folder / "in.safetensors", ".npz")), arrays)

    def test_metadata_of_a_mapped_file(self) -> None:
        source, metadata = self.folder / "in.safetensors", dict(zip(NAMES, reversed(NAMES), strict=True))
        arrays = {"large": np.arange(3_000_000)}
        safetensors.numpy.save_file(arrays, source, metadata)
        target = self.convert(source, ".safetensors")
        self.check_same(read(target), arrays)
        with safetensors.safe_open(target, "numpy") as file:
            self.assertEqual(file.metadata(), metadata)


@unittest.skipUnless("TENET_CORPUS" in os.environ, "TENET_CORPUS is not set")
class Corpus(Conversion):
    def test_each_file(self) -> None:
        corpus = Path(os.environ["TENET_CORPUS"])
        cases = json.loads((corpus / "expected.json").read_text(encoding="utf-8"))
        self.assertCountEqual([case["file"] for case in cases] + ["expected.json"], os.listdir(corpus))
        for case in cases:
            with self.subTest(case["file"]):
                if "refuse" in case:
                    self.check_refusal(corpus / case["file"], case["refuse"])
                else:
                    self.check_tensors(corpus / case["file"], case["tensors"])

    def check_refusal(self, path: Path, description: str) -> None:
        (cause,) = (cause for cause in CAUSES if cause in description.replace("-", " "))
        result = subprocess.run([CONVERT, path], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(str(path), result.stderr)
        self.assertIn(cause, result.stderr.replace(str(path), "").lower())

    def check_tensors(self, path: Path, tensors: list[dict[str, Any]]) -> None:
        dtypes = {tensor["dtype"] for tensor in tensors}
        if "bfloat16" in dtypes:
            # NumPy has no such dtype, so the bytes are compared: those of bfloat16 are the high half of float32's.
            actual = dict(safetensors.deserialize(self.convert(path, ".safetensors").read_bytes()))
            self.assertCountEqual(actual, [tensor["name"] for tensor in tensors])
            for tensor in tensors:
                entry, is_bf16 = actual[tensor["name"]], tensor["dtype"] == "bfloat16"
                array = np.array(tensor["values"], "f4" if is_bf16 else tensor["dtype"])
                self.assertEqual(entry["data"], (array.view("u2")[1::2] if is_bf16 else array).tobytes())
                self.assertEqual((entry["shape"], entry["dtype"] == "BF16"), (tensor["shape"], is_bf16))
            return
        # Another format than the file's own, so that a reader's mistake is not undone by its writer.
        suffix = ".npz" if path.suffix == ".safetensors" or "complex128" in dtypes else ".safetensors"
        self.check_same(read(self.convert(path, suffix)), {tensor["name"]: array_of(tensor) for tensor in tensors})


def array_of(tensor: dict[str, Any]) -> Any:
    values = [complex(*value) if isinstance(value, list) else value for value in tensor["values"]]
    return np.array(values, tensor["dtype"]).reshape(tensor["shape"])
