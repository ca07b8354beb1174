"""Measures loading tables of 500 MB that are in the page cache, on one core and on two."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from test_writers import CONVERT

RUNS, BYTES, ROWS = 3, 500e6, 20000
PANDAS_LOAD = """
import json, sys, time, pandas
start = time.perf_counter()
frame = pandas.read_csv(sys.argv[1], sep=sys.argv[2], decimal=sys.argv[3])
print(json.dumps({"seconds": time.perf_counter() - start}))
"""


def tables() -> dict[str, tuple[Any, str, str]]:
    random = np.random.default_rng(0)
    reals, counts = random.standard_normal((ROWS, 20)), random.integers(0, 1000, (ROWS, 20))
    mixed = pd.concat([pd.DataFrame(reals[:, :10].round(3)), pd.DataFrame(counts[:, :9]).add_prefix("n")], axis=1)
    dates = pd.to_datetime(counts[:, 0], unit="D")
    sales = pd.DataFrame(reals[:, :2]).assign(city="São Paulo", date=dates, store=counts[:, 1], member=reals[:, 2] > 0)
    return {
        "reals of 17 digits": (pd.DataFrame(reals), ",", "."),
        "integers of 3 digits": (pd.DataFrame(counts), ",", "."),
        "short reals, gaps, integers and text": (mixed.mask(mixed < -1.5).assign(name="oak, red"), ",", "."),
        "long reals, dates, text and truth values": (sales, ",", "."),
        "decimal commas": (pd.DataFrame(reals.round(5)), ";", ","),
    }


def best(cores: int, *command: str | Path) -> dict[str, float]:
    pin = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores])
    runs = [json.loads(subprocess.check_output(command, preexec_fn=pin)) for _ in range(RUNS)]
    return min(runs, key=lambda run: run["seconds"])


def main() -> None:
    print(f"| Table | tenet, s | pandas {pd.__version__} over tenet | On two cores | Peak memory over the result's |")
    print("|---|--:|--:|--:|--:|")
    for name, (frame, separator, decimal) in tables().items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "large.csv")
            header, rows = frame.add_prefix("c").to_csv(index=False, sep=separator, decimal=decimal).split("\n", 1)
            path.write_text(header + "\n" + rows * round(BYTES / len(rows)))
            theirs = best(2, sys.executable, "-c", PANDAS_LOAD, path, separator, decimal)["seconds"]
            one, two = best(1, CONVERT, path), best(2, CONVERT, path)
        ratios = [theirs / one["seconds"], theirs / two["seconds"], two["peak_bytes"] / two["result_bytes"]]
        print(f"| {name} | {one['seconds']:.2f} |", " | ".join(f"{ratio:.2f}" for ratio in ratios), "|", flush=True)


if __name__ == "__main__":
    main()
