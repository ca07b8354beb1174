"""Files as PyTorch and the gguf package write them. Run as a program, it makes those of tests/io/written."""

import argparse
import collections
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors.torch
import torch

Tensors = dict[str, torch.Tensor]
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64"]
NEWER_DTYPES = [
    "uint16",
    "uint32",
    "uint64",
    "complex32",
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e4m3fnuz",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
]
BLOCKS = ["Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_NL", "IQ4_XS"]


def checkpoint(dtypes: list[str]) -> dict[Any, Any]:
    torch.manual_seed(0)
    layer, grid, wave = torch.nn.Linear(3, 2), torch.arange(24.0).reshape(4, 6), torch.randn(3, dtype=torch.complex64)
    optimizer = torch.optim.Adam(layer.parameters())
    layer(grid[:, :3]).sum().backward()
    optimizer.step()
    labelled = torch.ones(2)
    labelled.label = "an attribute"  # type: ignore[attr-defined, unused-ignore]
    return {
        "model": layer.state_dict(),
        "optimizer": optimizer.state_dict(),
        "parameters": [layer.weight, torch.nn.Buffer(grid[0]), labelled],
        "views": (grid, grid.T, grid[1:, 2::2], grid[2, 3], grid[:1].expand(3, 6), grid[:0], wave.conj(), wave.clone().conj().imag),
        "dtypes": {name: (grid[:2, 1:4] * 3).to(getattr(torch, name))[1:] for name in dtypes},
        "numbers": collections.defaultdict(list, {7: [True, -3, 70000, -(2**40), 0.1], "größe": grid.shape}),
        "other": {"text": "a note", "arguments": argparse.Namespace(lr=1), "module": layer, "array": np.ones(2), "huge": 2**70,
                  "sparse": grid.to_sparse(), "set": {1}, "dtype": torch.float32},
    }  # fmt: skip


def flattened(value: Any, name: str = "") -> Tensors:
    """What load_pt must give."""
    if isinstance(value, dict | list | tuple):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {path: x for key, item in items for path, x in flattened(item, f"{name}.{key}" if name else str(key)).items()}
    if isinstance(value, torch.Tensor) and not value.is_sparse:
        wider = torch.bfloat16 if "float8" in str(value.dtype) else torch.complex64 if value.dtype == torch.complex32 else None
        return {name: value.detach().resolve_conj().resolve_neg().to(wider).contiguous().clone()}
    if isinstance(value, int | float) and abs(value) < 2**63:
        return {name: torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else None)}
    return {}


def write_gguf(path: Path, rows: int = 1, alignment: int = 32) -> Tensors:
    """Blocks of random bytes, which try every bit. It gives the values that the gguf package reads from them."""
    random, writer, expected = np.random.default_rng(0), gguf.GGUFWriter(path, "sample"), {}
    writer.add_custom_alignment(alignment)
    writer.add_int16("sample.negative", -2)
    writer.add_uint64("sample.huge", 2**64 - 1)
    writer.add_float32("sample.real", 0.5)
    writer.add_bool("sample.truth", True)
    writer.add_array("sample.words", ["é", ""])
    writer.add_array("sample.nested", [[1, 2], [3]])
    for dtype in ("float32", "float16", "float64", "int8", "int16", "int32", "int64"):
        values = random.integers(-99, 99, (rows, 2, 3)).astype(dtype)
        writer.add_tensor(dtype, values)
        expected[dtype] = torch.from_numpy(values)
    for name in BLOCKS:
        kind = gguf.GGMLQuantizationType[name]
        count, size = gguf.GGML_QUANT_SIZES[kind]
        blocks = np.zeros(0)
        with np.errstate(invalid="ignore"):
            while not blocks.size or not np.isfinite(gguf.dequantize(blocks, kind)).all():
                blocks = random.integers(0, 256, (rows, (256 if count > 32 else 64) // count * size), np.uint8)
        writer.add_tensor(name, blocks, raw_dtype=kind)
        expected[name] = torch.from_numpy(gguf.dequantize(blocks, kind))
    writer.add_tensor("IQ2_XXS", np.zeros((1, 66), np.uint8), raw_dtype=gguf.GGMLQuantizationType.IQ2_XXS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return expected


def main() -> None:
    folder = Path(__file__).resolve().parents[3] / "tests/io/written"
    folder.mkdir(exist_ok=True)
    torch.save(checkpoint(DTYPES + NEWER_DTYPES), folder / "zipped.pt")
    torch.save(checkpoint(DTYPES), folder / "older.pt", _use_new_zipfile_serialization=False)
    torch.save(torch.nn.ReLU(), folder / "module.pt")
    safetensors.torch.save_file(flattened(checkpoint(DTYPES + NEWER_DTYPES)), folder / "pt.safetensors")
    safetensors.torch.save_file(write_gguf(folder / "blocks.gguf"), folder / "gguf.safetensors")


if __name__ == "__main__":
    main()
