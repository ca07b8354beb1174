"""Programs print a line for each row: its name, seconds and a checksum. This prints such lines, and collects them."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

ROUNDS, SECONDS = 3, "0.3"


def report(name: str, budget: float, run: Callable[[], Any], checksum: Callable[[Any], float]) -> None:
    """Prints the best of the times that fit into the budget, as timed_rows.hpp does."""
    times: list[float] = []
    while sum(times) < budget * (3 if len(times) < 3 else 1):
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            check = checksum(result)
        del result
    print(name, min(times), check)


def raced(cores: int, commands: dict[str, list[str]], tolerance: Callable[[str], float]) -> dict[str, dict[str, float]]:
    """The best times, by row and implementation."""
    pin = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[-cores:])
    settings = os.environ | {"OMP_NUM_THREADS": str(cores)}
    times: dict[str, dict[str, float]] = {}
    checks: dict[str, float] = {}
    for library, command in [*commands.items()] * ROUNDS:
        for line in subprocess.check_output([*command, SECONDS], env=settings, preexec_fn=pin, text=True).splitlines():
            row, seconds, check = line.split()
            if not math.isclose(float(check), checks.setdefault(row, float(check)), rel_tol=tolerance(row)):
                sys.exit(f"{row}: the checksum is {check} with {library}, but {checks[row]} with tenet")
            times.setdefault(row, {})[library] = min(float(seconds), times.get(row, {}).get(library, math.inf))
    return times
