"""Prints the microseconds that eager PyTorch takes for each workload of main.cu, timed as in timing.hpp."""

import statistics
from collections.abc import Callable

import torch

SIDE = 8192
CALLS = 20
ROUNDS = 11

Work = Callable[[], object]


def time_round(work: Work) -> float:
    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    work()
    start.record()
    for _ in range(CALLS):
        work()
    stop.record()
    stop.synchronize()
    return 1e3 * start.elapsed_time(stop) / CALLS


def product(n: int, dtype: torch.dtype) -> Work:
    a, b = torch.randn(2, n, n, dtype=dtype, device="cuda")
    return lambda: a @ b


def workloads() -> dict[str, Work]:
    a, b, c, d = torch.randn(4, SIDE, SIDE, device="cuda")
    w, x, y, z = (operand.half() for operand in (a, b, c, d))
    image = torch.randint(0, 256, (SIDE // 2, SIDE // 2, 3), dtype=torch.uint8, device="cuda")
    mean, scale = torch.rand(2, 3, device="cuda") + 1
    rows = a.view(-1, 1024)
    return {
        "chain": lambda: a * b + c * 2 - d,
        "chain_f16": lambda: w * x + y * 2 - z,
        "gelu_formula": lambda: 0.5 * a * (1 + torch.tanh(0.7978846 * (a + 0.044715 * a * a * a))),
        "exp": a.exp,
        "add_row": lambda: a + b[0],
        "add_transposed": lambda: a + b.T,
        "normalize_u8_hwc": lambda: (image - mean) / scale,
        "sum": a.sum,
        "amax": a.amax,
        "argmax": a.argmax,
        "squared_distance": lambda: (a - b).square().sum(),
        "row_sum": lambda: a.sum(1),
        "column_sum": lambda: a.sum(0),
        "softmax": lambda: rows.softmax(1),
        "layer_norm": lambda: torch.nn.functional.layer_norm(rows, (1024,)),
        "matmul_1024": product(1024, torch.float32),
        "matmul_4096": product(4096, torch.float32),
        "matmul_4096_bf16": product(4096, torch.bfloat16),
    }


if __name__ == "__main__":
    for name, work in workloads().items():
        print(name, statistics.median(time_round(work) for _ in range(ROUNDS)))
