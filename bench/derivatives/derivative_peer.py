"""Times the functions of ports.cpp in one peer, and prints as that does: derivative_peer.py PEER SECONDS."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from timed_rows import report

Function = Callable[..., Any]


def wave(sizes: tuple[int, ...], pace: float, height: float = 1, dtype: Any = np.float64) -> Any:
    return (np.sin(np.arange(math.prod(sizes)) * pace) * height).astype(dtype).reshape(sizes)


def weights(pace: float) -> list[Any]:
    return [wave(sizes, pace, 0.05, np.float32) for sizes in [(256, 784), (256,), (256, 256), (256,), (10, 256), (10,)]]


def stepped(u: Any) -> Any:
    inside = u[1:-1, 1:-1]
    around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
    return inside + 0.2 * (around - 4 * inside) + 0.1 * inside * (1 - inside**2)


def likelihood(library: Any, x: Any, y: Any, p: Any) -> Any:
    log_scale = p[2] + p[3] * x
    return (log_scale + 2.5 * library.log1p(((y - p[0] - p[1] * x) * library.exp(-log_scale)) ** 2 / 4)).sum()


def in_torch() -> tuple[Any, Function, Function, dict[str, Function]]:
    import torch
    from torch.nn.functional import cross_entropy, linear

    def stencil(u: Any) -> Any:
        for _ in range(10):
            # Backward needs the old values, so they cannot be overwritten.
            old, u = u, u.clone()
            u[1:-1, 1:-1] = stepped(old)
        return (u**2).sum()

    def mlp(batch: Any, labels: Any, *w: Any) -> Any:
        return cross_entropy(linear(linear(linear(batch, *w[:2]).tanh(), *w[2:4]).tanh(), *w[4:]), labels)

    functions: dict[str, Function] = {"stencil": stencil, "mlp": mlp, "likelihood": partial(likelihood, torch)}
    return torch.func, torch.from_numpy, lambda f: f, functions


def in_jax() -> tuple[Any, Function, Function, dict[str, Function]]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def stencil(u: Any) -> Any:
        for _ in range(10):
            u = u.at[1:-1, 1:-1].set(stepped(u))
        return (u**2).sum()

    def mlp(batch: Any, labels: Any, *w: Any) -> Any:
        logits = jnp.tanh(jnp.tanh(batch @ w[0].T + w[1]) @ w[2].T + w[3]) @ w[4].T + w[5]
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    def jitted(f: Function) -> Function:
        compiled = jax.jit(f)
        return lambda *arguments: jax.block_until_ready(compiled(*arguments))

    return jax, jnp.asarray, jitted, {"stencil": stencil, "mlp": mlp, "likelihood": partial(likelihood, jnp)}


def forms(func: Any, f: Function) -> list[tuple[str, Function]]:
    """Each takes the data, the point and the tangent. The hvp has two, of which the faster counts."""

    def gradient(g: Function, x: Any) -> Any:
        return func.grad(g, argnums=tuple(range(len(x))))

    def slope(data: Any, x: Any, v: Any) -> Any:
        return func.jvp(partial(f, *data), x, v)

    return [
        ("function", lambda data, x, _: (f(*data, *x),)),
        ("jvp", slope),
        ("hvp", lambda data, x, v: func.jvp(gradient(partial(f, *data), x), x, v)[1]),
        ("hvp", lambda data, x, v: gradient(lambda *at: slope(data, at, v)[1], x)(*x)),
    ]


def checksum(results: Any) -> float:
    return sum(float(np.abs(np.asarray(each, np.float64)).sum()) for each in results)


def main(peer: str, budget: float) -> None:
    func, convert, compiled, functions = in_jax() if peer == "JAX" else in_torch()
    inputs = {
        "stencil": ([], [wave((512, 512), 0.37)], [wave((512, 512), 0.11)]),
        "mlp": ([wave((256, 784), 0.37, 1, np.float32), np.arange(256) % 10], weights(0.71), weights(0.23)),
        "likelihood": (
            [wave((500000,), 0.37), wave((500000,), 0.11, 2)],
            [wave((4,), 0.71, 0.5)],
            [wave((4,), 0.23)],
        ),
    }
    for name, groups in inputs.items():
        arguments = [tuple(map(convert, group)) for group in groups]
        for kind, form in forms(func, functions[name]):
            run = partial(compiled(form), *arguments)
            run()  # JAX compiles at the first call
            report(f"{name}/{kind}", budget, run, checksum)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
