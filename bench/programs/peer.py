"""Times one peer, and prints as the ports do: peer.py PEER SECONDS NAME... It leaves out what the peer refuses."""

import sys
import time
import types
import warnings
from collections.abc import Callable
from typing import Any

import forms
import numpy as np
from inputs import INPUTS

# Numba's parallel=True is tried where arrays are large enough for it to help.
PARALLEL = ["gemm", "gemver", "floyd_warshall", "jacobi_2d", "fdtd_2d", "hdiff", "arc_distance", "sobel", "fir"]


def checksum(result: Any) -> float:
    if isinstance(result, tuple):
        return sum(map(checksum, result))
    x = np.asarray(result).ravel()
    x = x.view(np.float64) if np.iscomplexobj(x) else x.astype(np.float64)
    return float(((x + 2 * abs(x)) * (1 + np.arange(x.size) % 13)).sum())


def report(name: str, program: Callable[..., Any], inputs: list[Any], budget: float) -> None:
    def fresh() -> list[Any]:
        return [x.copy() if isinstance(x, np.ndarray) and x.size < 2_000_000 else x for x in inputs]

    check = checksum(program(*fresh()))
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < 3 or time.perf_counter() < end:
        own = fresh()
        start = time.perf_counter()
        result = program(*own)
        times.append(time.perf_counter() - start)
        del result
    print(name, min(times), check, flush=True)


def main(peer: str, budget: float, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    refusals: tuple[type[Exception], ...] = (NotImplementedError,)
    if peer.startswith("Numba"):
        import numba

        # It meets a mask of two dims with an assertion.
        refusals = (numba.core.errors.NumbaError, AssertionError)
        for name, function in list(vars(forms).items()):
            if isinstance(function, types.FunctionType):
                setattr(forms, name, numba.njit(function, cache=True, parallel=peer != "Numba"))
    for name in [name for name in names if peer != "Numba in parallel" or name in PARALLEL]:
        try:
            program, inputs = getattr(forms, name), INPUTS[name]()
            if peer == "JAX":
                import traced

                program, inputs = traced.compiled(name, inputs)
            report(name, program, inputs, budget)
        except refusals:
            print(f"{peer} does not run {name}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), sys.argv[3:])
