"""Each program's inputs, with the same bits as harness.hpp gives its port."""

from collections.abc import Callable
from typing import Any

import numpy as np
from forms import Array

Sizes = int | tuple[int, ...]


def noise(sizes: Sizes, seed: int) -> Array:
    prime = 1000003
    mixed = (np.arange(min(int(np.prod(sizes)), prime)) + seed * 7919) % prime
    mixed = (mixed * mixed + 12345 * mixed + seed) % prime
    return np.resize((mixed * mixed + 54321 * mixed) % prime / prime, sizes).copy()


def noise32(sizes: Sizes, seed: int) -> Array:
    return (noise(sizes, seed) - 0.5).astype(np.float32)


def noise_complex(sizes: Sizes, seed: int) -> Array:
    return noise(sizes, seed) + 1j * noise(sizes, seed + 50)


def noise_int(sizes: Sizes, seed: int, below: int) -> Array:
    return (noise(sizes, seed) * below).astype(np.int64)


def noise_image(sizes: Sizes, seed: int, below: int) -> Array:
    return noise_int(sizes, seed, below).astype(np.uint8)


def definite(n: int) -> Array:
    a = noise((n, n), 1)
    return a + a.T + 2 * n * np.eye(n)


def several(*shapes: Sizes, kind: Callable[[Sizes, int], Array] = noise, first: int = 1) -> list[Array]:
    return [kind(sizes, first + i) for i, sizes in enumerate(shapes)]


INPUTS: dict[str, Callable[[], list[Any]]] = {
    "gemm": lambda: [1.5, 1.2, *several((1000, 1100), (1000, 1200), (1200, 1100))],
    "k2mm": lambda: [1.5, 1.2, *several((800, 900), (900, 850), (850, 950), (800, 950))],
    "atax": lambda: several((4000, 5000), 5000),
    "mvt": lambda: several((4500, 4500), *[4500] * 4),
    "gemver": lambda: [1.5, 1.2, *several((1000, 1000), *[1000] * 8)],
    "doitgen": lambda: several((60, 60, 128), (128, 128)),
    "cholesky2": lambda: [definite(1000)],
    "covariance": lambda: several((600, 500)),
    "covariance2": lambda: several((600, 500)),
    "symm": lambda: [1.5, 1.2, *several((40, 50), (40, 40), (40, 50))],
    "syrk": lambda: [1.5, 1.2, *several((70, 70), (70, 50))],
    "lu": lambda: [definite(60)],
    "ludcmp": lambda: [definite(60), noise(60, 2)],
    "gramschmidt": lambda: several((70, 60)),
    "floyd_warshall": lambda: [(noise_int((200, 200), 1, 999) + 1).astype(np.int32)],
    "spmv": lambda: [noise_int(4097, 1, 5).cumsum(), noise_int(9000, 2, 4096), noise(9000, 3), noise(4096, 4)],
    "seidel_2d": lambda: [7, noise((50, 50), 1)],
    "scattering": lambda: [
        noise_int((6, 2), 1, 6),
        *several((6, 2, 2, 3, 3), (2, 4, 6, 3, 3), (2, 2, 6, 2, 2, 2), kind=noise_complex, first=2),
    ],
    "jacobi_2d": lambda: [49, *several(*[(150, 150)] * 2)],
    "fdtd_2d": lambda: several(*[(200, 220)] * 3, 20),
    "adi": lambda: [5, noise((100, 100), 1)],
    "hdiff": lambda: several((68, 68, 60), (64, 64, 60), (64, 64, 60)),
    "cavity_flow": lambda: [25, np.zeros((61, 61)), np.zeros((61, 61)), np.zeros((61, 61)), 5, 1 / 30, 0.001, 0.1],
    "azimint_hist": lambda: [*several(400000, 400000), 1000],
    "arc_distance": lambda: several(*[100000] * 4),
    "mandelbrot1": lambda: [np.arange(125) / 62 - 1.75, np.arange(125) / 62 - 1, 60],
    "nbody": lambda: [40, *several((25, 1), (25, 3), (25, 3)), 0.005, 1.0, 0.1],
    "softmax": lambda: [noise32((16, 16, 128, 128), 1)],
    "mlp": lambda: [
        *several((8, 3), (3, 15000), 15000, kind=noise32),
        noise32((15000, 2000), 4) / 32,
        noise32(2000, 5),
        noise32((2000, 2000), 6) / 8,
        noise32(2000, 7),
    ],
    "conv2d": lambda: several((8, 32, 32, 3), (2, 2, 3, 16), 16, kind=noise32),
    "sobel": lambda: [noise_image((720, 1280), 1, 256), 400.5],
    "box_blur": lambda: [noise_image((720, 1280), 1, 256), 9],
    "equalise": lambda: [noise_image((720, 1280), 1, 200)],
    "life": lambda: [50, noise_image((256, 256), 1, 2)],
    "fir": lambda: several(20000, 64),
    "lms": lambda: [*several(5000, 5000), 32, 0.01],
    "welch": lambda: [noise(200000, 1), 256],
    "kmeans": lambda: [10, *several((5000, 8), (12, 8))],
    "bootstrap": lambda: [*several(200, 200), noise_int((2000, 200), 3, 200)],
    "logistic": lambda: [50, *several((2000, 20), 2000, 20), 0.5],
    "viterbi": lambda: [*several((12, 12), (20, 12)), noise_int(2000, 3, 20)],
    "pagerank": lambda: [20, noise_int(100000, 1, 10000), noise_int(100000, 2, 10000), noise(10000, 3), 0.85],
    "breadth_first": lambda: [noise_int(100000, 1, 20000), noise_int(100000, 2, 20000), 20000],
}
SINGLE_PRECISION = {"softmax", "mlp", "conv2d"}
