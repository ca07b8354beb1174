"""Races the ports against NumPy, Numba and JAX on one core and on two, checks their results, and prints a table."""

import argparse
import math
import os
import statistics
import subprocess
import sys
from pathlib import Path

from inputs import INPUTS, SINGLE_PRECISION
from speedup_chart import drawn

PEERS = ["NumPy", "Numba", "JAX"]
# By program: its seconds and its checksum.
Results = dict[str, tuple[float, float]]
# By program and implementation.
Times = dict[str, dict[str, float]]


def timed(implementation: str, cores: int, names: list[str], options: argparse.Namespace) -> Results:
    cache = options.ports.parent / "cache" / implementation
    settings = {
        "NUMBA_CACHE_DIR": str(cache),
        "JAX_COMPILATION_CACHE_DIR": str(cache),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    peer = [sys.executable, str(Path(__file__).with_name("peer.py")), implementation]
    allowed = sorted(os.sched_getaffinity(0))[-cores:]
    output = subprocess.check_output(
        [*([str(options.ports)] if implementation == "tenet" else peer), str(options.seconds), *names],
        env=os.environ | settings,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        text=True,
    )
    return {name: (float(seconds), float(check)) for name, seconds, check in map(str.split, output.splitlines())}


def raced(cores: int, options: argparse.Namespace) -> Times:
    """Each implementation's best time. Numba's is the better of its two modes."""
    implementations = [*PEERS, *["Numba in parallel"] * (cores > 1), "tenet"]
    times: Times = {name: {} for name in options.names}
    names = dict.fromkeys(implementations, options.names)
    for _ in range(options.rounds):
        results = {implementation: timed(implementation, cores, names[implementation], options) for implementation in names}
        names = {implementation: list(rows) for implementation, rows in results.items() if rows}
        for implementation, rows in results.items():
            for name, (seconds, check) in rows.items():
                right = results["NumPy"][name][1]
                if not math.isclose(check, right, rel_tol=1e-5 if name in SINGLE_PRECISION else 1e-10):
                    sys.exit(f"{name}: the checksum is {check} with {implementation}, but {right} with NumPy")
                library = implementation.split()[0]
                times[name][library] = min(seconds, times[name].get(library, math.inf))
    return times


def speedups(times: Times) -> dict[str, dict[str, float]]:
    """Each peer's time over tenet's, by peer and program."""
    ratios = {peer: {name: row[peer] / row["tenet"] for name, row in times.items() if peer in row} for peer in PEERS}
    return ratios | {"Best": {name: min(of[name] for of in ratios.values() if name in of) for name in times}}


def print_table(one: Times, two: Times) -> None:
    columns = [*speedups(one).values(), speedups(two)["NumPy"], speedups(two)["Best"]]
    print("| Program | tenet, ms | NumPy | Numba | JAX | Best | Two cores: tenet, ms | NumPy | Best |")
    print("|---|" + "--:|" * 8)

    def print_row(label: str, ratios: list[float | None], first: str = "", second: str = "") -> None:
        cells = ["-" if ratio is None else f"{ratio:.2f}" for ratio in ratios]
        print("|", " | ".join([label, first, *cells[:4], second, *cells[4:]]), "|")

    for name in one:
        print_row(
            name, [column.get(name) for column in columns], *(f"{of[name]['tenet'] * 1e3:.3g}" for of in (one, two))
        )
    print_row("**Geometric mean**", [statistics.geometric_mean(of.values()) if of else None for of in columns])
    print_row("**Median**", [statistics.median(of.values()) if of else None for of in columns])
    print_row("**Worst**", [min(of.values(), default=None) for of in columns])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench programs", description=__doc__)
    parser.add_argument("--ports", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", default=list(INPUTS), metavar="NAME", help="only these programs")
    parser.add_argument("--seconds", type=float, default=0.2, help="how long each is repeated in a round")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", type=Path, help="where to draw the chart, in place of the build folder")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in INPUTS]:
        parser.error(f"there is no program {unknown[0]}; there are {', '.join(INPUTS)}")
    if options.rounds < 1:
        parser.error("there must be at least one round")
    one, two = raced(1, options), raced(2, options)
    print_table(one, two)
    chart = options.chart or options.ports.with_suffix(".svg")
    chart.write_text(drawn(speedups(one)), encoding="utf-8")
    print(f"the chart is {chart}", file=sys.stderr)


if __name__ == "__main__":
    main()
