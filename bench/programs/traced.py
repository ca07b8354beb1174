"""Lets JAX compile the NumPy forms as they are written."""

import operator
from collections.abc import Callable
from typing import Any

import forms
import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)

# Those whose first input counts steps. One step is traced, and JAX loops over it.
STEPPED = ["jacobi_2d", "cavity_flow", "life", "kmeans", "logistic", "pagerank"]
# The others have masks, which JAX refuses, or loops over elements, which it would unroll for minutes.
WHOLE = [
    "gemm", "k2mm", "atax", "mvt", "gemver", "doitgen", "cholesky2", "covariance2", "floyd_warshall", "fdtd_2d",
    "hdiff", "azimint_hist", "arc_distance", "softmax", "mlp", "sobel", "box_blur", "equalise", "fir", "welch",
    "bootstrap",
]


class Cell:
    """A JAX array that can be assigned to."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __getattr__(self, name: str) -> Any:
        return lifted(getattr(self.value, name))

    def __setitem__(self, at: Any, x: Any) -> None:
        self.value = self.value.at[at].set(jnp.asarray(bare(x), self.value.dtype))

    def __len__(self) -> int:
        return len(self.value)


def bare(x: Any) -> Any:
    return x.value if isinstance(x, Cell) else tuple(map(bare, x)) if isinstance(x, tuple) else x


def lifted(x: Any) -> Any:
    if isinstance(x, jax.Array):
        return Cell(x)
    if callable(x) and not isinstance(x, type):
        return lambda *given, **named: lifted(x(*bare(given), **{name: bare(each) for name, each in named.items()}))
    return x


def add_operator(name: str) -> None:
    apply = lifted(getattr(operator, f"__{name}__"))

    def update(cell: Cell, other: Any) -> Cell:
        cell.value = apply(cell, other).value
        return cell

    setattr(Cell, f"__{name}__", apply)
    setattr(Cell, f"__r{name}__", lambda cell, other: apply(other, cell))
    setattr(Cell, f"__i{name}__", update)


for each in ["add", "sub", "mul", "truediv", "floordiv", "matmul", "pow", "gt", "eq", "and", "or", "neg", "getitem"]:
    add_operator(each)


class Library:
    """jax.numpy, or a part of it, on cells."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def __getattr__(self, name: str) -> Any:
        if name == "bincount":
            return lifted(lambda x, weights=None, minlength=0: jnp.bincount(x, weights, length=minlength))
        found = getattr(self.module, name)
        return Library(found) if name in ("linalg", "fft") else lifted(found)


def compiled(name: str, inputs: list[Any]) -> tuple[Callable[..., Any], list[Any]]:
    """The program as a function of its arrays alone, and those."""
    if name not in STEPPED + WHOLE:
        raise NotImplementedError(name)
    places = [i for i, x in enumerate(inputs) if isinstance(x, np.ndarray)]
    vars(forms)["np"] = Library(jnp)

    def trace(arrays: Any, given: list[Any]) -> tuple[Any, Any]:
        arguments = list(given)
        for place, array in zip(places, arrays):
            arguments[place] = Cell(array)
        result = getattr(forms, name)(*arguments)
        return bare(result), tuple(arguments[place].value for place in places)

    @jax.jit
    def whole(*arrays: Any) -> Any:
        if name in WHOLE:
            return trace(arrays, inputs)[0]
        state = jax.lax.fori_loop(0, inputs[0], lambda _, old: trace(old, [1, *inputs[1:]])[1], arrays)
        return trace(state, [0, *inputs[1:]])[0]

    return lambda *arrays: jax.block_until_ready(whole(*arrays)), [jnp.asarray(inputs[place]) for place in places]
