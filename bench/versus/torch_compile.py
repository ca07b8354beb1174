"""Prints the times of torch.compile on the workloads of workloads.hpp, on two threads."""

import timeit
from collections.abc import Callable
from typing import Any

import torch


def best_seconds(function: Callable[..., torch.Tensor], inputs: list[torch.Tensor]) -> float:
    torch.compiler.reset()
    compiled = torch.compile(function, dynamic=False)
    torch.testing.assert_close(compiled(*inputs), function(*inputs), rtol=1e-3, atol=1e-3)
    timer = timeit.Timer(lambda: compiled(*inputs))
    calls = timer.autorange()[0]
    return min(timer.repeat(5, calls)) / calls


def chain(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor, d: torch.Tensor) -> torch.Tensor:
    return a * b + c * 2 - d


def noise(*sizes: int, count: int = 1) -> list[torch.Tensor]:
    return [torch.rand(sizes) + 0.5 for _ in range(count)]


def main() -> None:
    torch.set_num_threads(2)
    image = torch.randint(0, 256, (1080, 1920, 3), dtype=torch.uint8)
    large = noise(4096, 4096, count=2)
    workloads: dict[str, tuple[Any, list[torch.Tensor]]] = {
        "chain_16": (chain, noise(16, count=4)),
        "chain_4k": (chain, noise(4096, count=4)),
        "chain_16m": (chain, noise(1 << 24, count=4)),
        "gelu_formula_1m": (lambda x: 0.5 * x * (1 + (0.7978846 * (x + 0.044715 * x * x * x)).tanh()), noise(1 << 20)),
        "exp_1m": (lambda x: x.exp(), noise(1 << 20)),
        "normalize_u8_hwc": (lambda x, mean, scale: (x - mean) / scale, [image, *noise(3, count=2)]),
        "squared_distance_16m": (lambda a, b: (a - b).square().sum(), large),
        "column_sum_4096": (lambda a: a.sum(0), large[:1]),
        "add_transposed_4096": (lambda a, b: a + b.T, large),
        "softmax_1024": (lambda x: x.softmax(1), noise(1024, 1024)),
        "matmul_1024": (lambda a, b: a @ b, noise(1024, 1024, count=2)),
        "pairwise_distance": (lambda p, c: (p - c).square().sum(-1), noise(20000, 1, 64) + noise(16, 64)),
    }
    for name, (function, inputs) in workloads.items():
        print(f"| {name} | {1e6 * best_seconds(function, inputs):.1f} us |", flush=True)


if __name__ == "__main__":
    main()
