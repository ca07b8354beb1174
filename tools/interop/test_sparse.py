"""SciPy writes seeded sparse matrices, tenet works on them, and SciPy reads the results and checks them by its own."""

import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

SOLVE = Path(__file__).resolve().parents[2] / "build/default/tools/interop/tenet_solve"
SIZE = 144


def scattered(seed: int, dtype: Any = float) -> Any:
    return sparse.random_array((SIZE, SIZE), density=0.03, dtype=dtype, rng=seed).tocsr()


def scaled(a: Any, decades: float) -> Any:
    units = sparse.diags_array(10 ** np.random.default_rng(1).uniform(-decades, decades, SIZE))
    return (units @ a @ units).tocsr()


GRID = -linalg.LaplacianNd((9, 16), boundary_conditions="dirichlet", dtype=float).tosparse().tocsr()
WAVES = scattered(2, complex)
DEFINITE = {"grid": GRID, "complex": WAVES @ WAVES.conj().T + sparse.eye_array(SIZE), "scaled": scaled(GRID, 1.5)}
UNSYMMETRIC = {
    "drift": GRID + sparse.diags_array([-0.7, 0.7], offsets=[-1, 1], shape=GRID.shape),
    "random": scattered(3) + 3 * sparse.eye_array(SIZE),
    "complex": WAVES + 4j * sparse.eye_array(SIZE),
    "scaled": scaled(scattered(4) + 3 * sparse.eye_array(SIZE), 1.5),
}
HARD = {"pivots": UNSYMMETRIC["random"].tocsr()[::-1], "badly scaled": scaled(UNSYMMETRIC["drift"], 30)}
HOLED = {"empty rows": scattered(5).multiply((np.arange(SIZE) % 3 > 0)[:, None]), "none": sparse.coo_array(GRID.shape)}
SIDE = np.random.default_rng(6).standard_normal(SIZE)


def by_tenet(job: str, a: Any) -> Any:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sparse.save_npz(folder / "a.npz", a if a.format in ("coo", "csc") else a.tocsr())
        np.save(folder / "b.npy", SIDE.astype(a.dtype))
        kind = "complex" if np.iscomplexobj(a) else "real"
        done = subprocess.run([SOLVE, kind, job], cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise ValueError(done.stderr)
        return np.load(folder / "out.npy") if (folder / "out.npy").exists() else sparse.load_npz(folder / "out.npz")


class Agreement(unittest.TestCase):
    def check(self, job: str, groups: list[dict[str, Any]], expected: Any, rtol: float) -> None:
        for name, a in (pair for group in groups for pair in group.items()):
            with self.subTest(job=job, matrix=name):
                ours, theirs = [x.toarray() if sparse.issparse(x) else x for x in (by_tenet(job, a), expected(a))]
                np.testing.assert_allclose(ours, theirs, rtol=rtol, strict=True)

    def test_algebra(self) -> None:
        groups = [UNSYMMETRIC, HARD, HOLED]
        self.check("copy", groups, lambda a: a, 0)
        self.check("gram", groups, lambda a: a.T @ a, 1e-11)
        self.check("kron", [HOLED, {"complex": WAVES}], lambda a: sparse.kron(a, a.tocsr()[1:4]), 1e-14)
        self.check("products", groups, lambda a: np.concatenate([a @ SIDE, SIDE @ a, a.diagonal()]), 1e-11)

    def test_systems(self) -> None:
        def solution(a: Any) -> Any:
            # Left to itself, SciPy keeps five digits of the badly scaled one.
            units = np.where(a.diagonal() == 0, 1, abs(a.diagonal())) ** -0.5
            return units * linalg.spsolve(a.multiply(units).multiply(units[:, None]).tocsr(), units * SIDE)

        self.check("solve", [DEFINITE, UNSYMMETRIC, HARD], solution, 1e-9)
        self.check("cg", [DEFINITE], solution, 1e-6)
        indefinite = {name: (a - 2.1 * sparse.eye_array(SIZE)).tocsr() for name, a in DEFINITE.items()}
        self.check("minres", [indefinite], solution, 1e-5)
        self.check("gmres", [DEFINITE, UNSYMMETRIC], solution, 1e-6)
        self.check("bicgstab", [DEFINITE, UNSYMMETRIC], solution, 1e-6)
        for a in HOLED.values():
            self.assertRaisesRegex(ValueError, "singular", by_tenet, "solve", a)

    def test_spectra(self) -> None:
        holed = {"empty rows": HOLED["empty rows"] @ HOLED["empty rows"].T}
        self.check("eigsh", [DEFINITE, holed], lambda a: np.sort(linalg.eigsh(a, 4, v0=SIDE)[0]), 1e-10)
        self.check("shifted", [DEFINITE, holed], lambda a: np.sort(linalg.eigsh(a, 4, sigma=1.1, v0=SIDE)[0]), 1e-9)
        groups = [UNSYMMETRIC, {"empty rows": HOLED["empty rows"]}]
        self.check("svds", groups, lambda a: np.sort(linalg.svds(a, 4, rng=0)[1]), 1e-10)
