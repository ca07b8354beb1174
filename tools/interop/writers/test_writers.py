"""PyTorch, the gguf package, pandas and NumPy write files, tenet converts them, and they read the result back."""

import csv
import itertools
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import safetensors.torch
import samples
import torch

CONVERT = Path(__file__).resolve().parents[3] / "build/default/tools/interop/tenet_convert"


class Writers(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def convert(self, source: str, target: str) -> Path:
        result = subprocess.run([CONVERT, source, target], cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        return self.folder / target

    def check_read(self, source: str, expected: samples.Tensors) -> None:
        actual = safetensors.torch.load(self.convert(source, "out.safetensors").read_bytes())
        torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True)

    def test_torch_save(self) -> None:
        for is_zipped, protocol in itertools.product((True, False), (1, 2, 3, 4, 5)):
            with self.subTest(is_zipped=is_zipped, protocol=protocol):
                saved = samples.checkpoint(samples.DTYPES + (samples.NEWER_DTYPES if is_zipped else []))
                torch.save(saved, self.folder / "in.pt", pickle_protocol=protocol, _use_new_zipfile_serialization=is_zipped)
                self.check_read("in.pt", samples.flattened(saved))

    def test_lone_tensor_without_checksums(self) -> None:
        wave = torch.randn(70000, dtype=torch.complex128)
        self.addCleanup(torch.serialization.set_crc32_options, True)
        torch.serialization.set_crc32_options(False)
        torch.save(wave, self.folder / "in.pt")
        np.testing.assert_array_equal(np.load(self.convert("in.pt", "out.npy")), wave.numpy(), strict=True)

    def test_gguf(self) -> None:
        self.check_read("in.gguf", samples.write_gguf(self.folder / "in.gguf", rows=9, alignment=64))

    def frame(self, rows: int) -> Any:
        random = np.random.default_rng(rows)
        reals = random.standard_normal(rows) * 10.0 ** random.integers(-30, 30, rows)
        notes = random.choice(["oak, red", 'a 5" nail', "a;b", "two\nlines", "é"], rows)
        columns = {"real": reals, "größe (m)": np.where(np.arange(rows) % 3 == 1, np.nan, random.random(rows))}
        return pd.DataFrame(columns | {"note": notes, "id": random.integers(-(2**62), 2**62, rows), "ok": reals > 0})

    def test_pandas(self) -> None:
        styles: list[dict[str, Any]] = [
            {}, {"sep": "\t"}, {"sep": "|"}, {"sep": ";", "decimal": ","}, {"decimal": ","}, {"sep": " ", "na_rep": "NA"},
            {"quoting": csv.QUOTE_ALL}, {"quoting": csv.QUOTE_NONNUMERIC}, {"lineterminator": "\r\n", "encoding": "utf-8-sig"},
            {"encoding": "cp1252"}, {"sep": "\t", "encoding": "utf-16"},
        ]  # fmt: skip
        for rows, index, style in [*itertools.product((1, 2, 40), (False, True), styles), (40000, True, {})]:
            with self.subTest(rows=rows, index=index, style=style):
                frame = self.frame(rows)
                frame.to_csv(self.folder / "in.csv", index=index, **style)
                self.check_read("in.csv", {name: torch.tensor(frame[name].to_numpy()) for name in frame if name != "note"})

    def test_savetxt(self) -> None:
        values = np.random.default_rng(0).integers(-999, 999, (5, 3)) / 8
        for separator, named, digits in itertools.product(" ,\t", (False, True), ("%.18e", "%12.3f", "%g")):
            with self.subTest(separator=separator, named=named, digits=digits):
                header = separator.join("abc") if named else ""
                np.savetxt(self.folder / "in.csv", values, digits, separator, header=header, footer="the end")
                self.check_read("in.csv", dict(zip("abc" if named else "012", torch.tensor(values.T))))

    def test_pandas_reads_what_tenet_saves(self) -> None:
        frame = self.frame(500).drop(columns="note")
        safetensors.torch.save_file({name: torch.tensor(frame[name].to_numpy()) for name in frame}, self.folder / "in.safetensors")
        for name, separator in (("out.csv", ","), ("out.tsv", "\t")):
            read = pd.read_csv(self.convert("in.safetensors", name), sep=separator, float_precision="round_trip")
            pd.testing.assert_frame_equal(read, frame, check_exact=True, check_like=True)
