"""The rows of ports.cpp in SciPy: sparse_peer.py SIDE SECONDS."""

import resource
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg
from timed_rows import report

STEPS, SIDES, LARGEST_DIRECT_SIDE = 20, 16, 500


def triplets(side: int, drift: float) -> Any:
    triangle = np.arange(2 * (side - 1) ** 2, dtype=np.int32)
    cell, sign = triangle // 2, 1 - triangle % 2 * 2
    corner = cell + cell // (side - 1) + triangle % 2 * (side + 1)
    nodes = np.stack([corner, corner + sign, corner + sign * side], 1)
    values = (1 + 0.5 * np.sin(0.37 * triangle))[:, None, None] * [[2, -1, -1], [-1, 1, 0], [-1, 0, 1]]
    values += 0.001 + drift * sign[:, None, None] * [-1, 1, 0]
    return sparse.coo_array((values.ravel(), (nodes.repeat(3), np.tile(nodes, 3).ravel())))


def main(side: int, budget: float) -> None:
    def row(name: str, run: Callable[[], Any]) -> None:
        report(name, budget, run, lambda result: float(abs(result).sum()))

    drifting, given = triplets(side, 0.1).tocsr(), triplets(side, 0)
    a, b = given.tocsr(), np.sin(np.arange(side * side) * 0.11)
    many = np.sin(np.arange(b.size * SIDES) * 0.11).reshape(-1, SIDES)
    row("assembly", lambda: sparse.csr_array((given.data, given.coords), a.shape))
    row("matrix_times_vector", lambda: a @ b)
    row("vector_times_matrix", lambda: b @ drifting)
    row("triplets_times_vector", lambda: given @ b)
    row("matrix_times_16_columns", lambda: a @ many)
    row("matrix_times_matrix", lambda: a @ a)
    row("cg", lambda: linalg.cg(a, b, rtol=0, maxiter=STEPS)[0])
    row("bicgstab", lambda: linalg.bicgstab(drifting, b, rtol=0, maxiter=STEPS)[0])
    row("gmres", lambda: linalg.gmres(drifting, b, rtol=0, restart=STEPS, maxiter=1)[0])
    peaked = a + sparse.diags_array(200 / (np.arange(b.size) + 1))
    row("eigsh", lambda: linalg.eigsh(peaked, 4)[0])
    print("memory", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, 1)
    if side <= LARGEST_DIRECT_SIDE:
        # On this pattern, that order takes less time than the default.
        row("solve,_symmetric", lambda: linalg.spsolve(a, b, "MMD_AT_PLUS_A"))
        row("solve,_unsymmetric", lambda: linalg.spsolve(drifting, b, "MMD_AT_PLUS_A"))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
