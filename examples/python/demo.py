"""Runs a fused tenet expression on NumPy arrays, and on PyTorch tensors if PyTorch is installed."""

import importlib.util
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np
import tenet_example


def compare(library: str, stepwise: Callable[[], Any], fused: Callable[[], Any]) -> None:
    difference = float(abs(stepwise() - fused()).max())
    theirs, ours = (1000 * min(timeit.repeat(run, number=1, repeat=20)) for run in (stepwise, fused))
    print(f"{library} {theirs:.2f} ms, tenet {ours:.2f} ms, largest difference {difference:.1e}")


def main() -> None:
    gate, up = np.random.default_rng(0).standard_normal((2, 1024, 4096), dtype=np.float32)
    print("gate * sigmoid(gate) * up, on float32 arrays of shape", gate.shape)
    compare("NumPy", lambda: gate / (1 + np.exp(-gate)) * up, lambda: np.from_dlpack(tenet_example.swiglu(gate, up)))

    if importlib.util.find_spec("torch") is not None:
        import torch

        a, b = torch.from_numpy(gate), torch.from_numpy(up)
        compare("PyTorch", lambda: torch.nn.functional.silu(a) * b, lambda: torch.from_dlpack(tenet_example.swiglu(a, b)))


if __name__ == "__main__":
    main()
