"""Races jvp and hvp against torch.func and jitted JAX on one core and on two, checks results, and prints a table."""

import math
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

ROUNDS, SECONDS = 3, "0.3"


def raced(cores: int, commands: dict[str, list[str]]) -> dict[str, dict[str, float]]:
    """The best times, by row and implementation."""
    pin = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[-cores:])
    times: dict[str, dict[str, float]] = {}
    checks: dict[str, float] = {}
    for library, command in [*commands.items()] * ROUNDS:
        settings = os.environ | {"OMP_NUM_THREADS": str(cores)}
        for line in subprocess.check_output([*command, SECONDS], env=settings, preexec_fn=pin, text=True).splitlines():
            row, seconds, check = line.split()
            if not math.isclose(float(check), checks.setdefault(row, float(check)), rel_tol=1e-4 if "mlp" in row else 1e-9):
                sys.exit(f"{row}: the checksum is {check} with {library}, but {checks[row]} with tenet")
            times.setdefault(row, {})[library] = min(float(seconds), times.get(row, {}).get(library, math.inf))
    return times


def main(ports: str, python: str) -> None:
    peer = [python, str(Path(__file__).with_name("derivative_peer.py"))]
    commands = {"tenet": [ports], "PyTorch": [*peer, "PyTorch"], "JAX": [*peer, "JAX"]}
    both = [raced(cores, commands) for cores in (1, 2)]
    print("| Workload | tenet, ms | Over the function | PyTorch | JAX | Two cores: ms | Over the function | PyTorch | JAX |")
    print("|---|" + "--:|" * 8)
    for row in both[0]:
        cells = [row.replace("/", ", ")]
        for times in both:
            own, plain = times[row]["tenet"], times[row.split("/")[0] + "/function"]["tenet"]
            cells += [f"{own * 1e3:.3g}", f"{own / plain:.1f}", *(f"{times[row][of] / own:.2f}" for of in ("PyTorch", "JAX"))]
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
