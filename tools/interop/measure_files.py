"""Measures loading 500 MB files that are in the page cache. Further arguments are .safetensors files to read."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import safetensors.numpy
from test_files import CONVERT

RUNS = 9
NUMPY_LOAD = """
import json, sys, time, numpy
start = time.perf_counter()
array = numpy.load(sys.argv[1])
print(json.dumps({"seconds": time.perf_counter() - start}))
"""


def measured(*command: str | Path) -> dict[str, float]:
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    array = np.arange(125_000_000, dtype=np.int32)
    with tempfile.TemporaryDirectory() as folder:
        npy, archive = Path(folder, "large.npy"), Path(folder, "large.safetensors")
        np.save(npy, array)
        safetensors.numpy.save_file({f"part{i}": part for i, part in enumerate(np.split(array, 100))}, archive)
        subprocess.run(["sync", npy, archive], check=True)

        runs = [(measured(CONVERT, npy), measured(sys.executable, "-c", NUMPY_LOAD, npy)) for _ in range(RUNS)]
        ours, theirs = (1000 * statistics.median(run[side]["seconds"] for run in runs) for side in (0, 1))
        print(f"reading .npy: tenet {ours:.1f} ms, NumPy {np.__version__} {theirs:.1f} ms")
        for path in [archive, *map(Path, sys.argv[1:])]:
            cost = sorted((measured(CONVERT, path) for _ in range(RUNS)), key=lambda run: run["seconds"])[RUNS // 2]
            print(
                f"reading {path.name} of {path.stat().st_size / 1e6:.0f} MB: {1000 * cost['seconds']:.1f} ms, "
                f"{cost['resident_bytes'] / 1e6:.1f} MB resident in the whole process"
            )


if __name__ == "__main__":
    main()
