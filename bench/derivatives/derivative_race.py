"""Races jvp and hvp against torch.func and jitted JAX on one core and on two, checks results, and prints a table."""

import sys
from pathlib import Path

from timed_rows import raced


def main(ports: str, python: str) -> None:
    peer = [python, str(Path(__file__).with_name("derivative_peer.py"))]
    commands = {"tenet": [ports], "PyTorch": [*peer, "PyTorch"], "JAX": [*peer, "JAX"]}
    both = [raced(cores, commands, lambda row: 1e-4 if "mlp" in row else 1e-9) for cores in (1, 2)]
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
