"""Races sparse work against Eigen and SciPy at two sizes, on one core and on two, checks results, and prints tables."""

import sys
from pathlib import Path

from timed_rows import raced


def main(build: str) -> None:
    peer = [sys.executable, str(Path(__file__).with_name("sparse_peer.py"))]
    programs = {"tenet": [f"{build}/ports"], "Eigen": [f"{build}/in_eigen"], "SciPy": peer}
    for side in (500, 1581):
        commands = {library: [*words, str(side)] for library, words in programs.items()}
        both = [raced(cores, commands, lambda row: 1e-3 if row == "bicgstab" else 1e-8) for cores in (1, 2)]
        print(f"| {side * side:,} unknowns | tenet, ms | Eigen | SciPy | Two cores: tenet, ms | Eigen | SciPy |")
        print("|---|" + "--:|" * 6)
        for row in both[0]:
            cells = ["peak memory, MiB" if row == "memory" else row.replace("_", " ")]
            for times in (each[row] for each in both):
                own = times["tenet"] * (1 / 1024 if row == "memory" else 1000)
                cells.append(f"{own:.3g}" if own < 999 else f"{own:.0f}")
                cells += [f"{times[of] / times['tenet']:.2f}" if of in times else "-" for of in ("Eigen", "SciPy")]
            print("|", " | ".join(cells), "|")
        print(flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
