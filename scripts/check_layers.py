"""Checks that each header includes only its own folder and those below it. Run it from the project's root."""

import os
import re
import sys
from pathlib import Path

ROOT = Path("include")

# From the ground up. Folders on one level do not include each other. A field has its layers in its own folder, and
# neither the core nor another field includes it.
LEVELS = [
    ["dsl/support"],
    ["dsl/dtype", "dsl/shape"],
    ["dsl/storage"],
    ["dsl/expr"],
    ["dsl/dispatch"],
    ["dsl/ops"],
    ["dsl/tensor", "dsl/linalg/ops", "dsl/nn/ops"],
    ["dsl/erased", "dsl/fixed", "dsl/sparse"],
    ["dsl/autograd", "dsl/fft", "dsl/quantized", "dsl/linalg/fixed"],
    ["dsl/io", "dsl/jets", "dsl/linalg/tensor", "dsl/nn/derivatives"],
    ["dsl/linalg/derivatives", "dsl/linalg/sparse", "dsl/nn/modules"],
    ["dsl/nn/training"],
    ["dsl/distributed"],
    ["backends"],
    ["backends/cpu", "backends/cuda"],
    ["compiled"],
    ["tenet"],
]
LEVEL = {folder: level for level, folders in enumerate(LEVELS) for folder in folders}
FIELDS = ["dsl/fft", "dsl/linalg", "dsl/nn", "dsl/quantized"]
BACKEND_LIBRARY = re.compile(r"xsimd|tbb|pocketfft|oneapi|cub|cuda|thrust")


def folder_of(path: Path) -> str:
    parts = path.relative_to(ROOT).parts[:-1]
    for folder in ("/".join(parts[:3]), "/".join(parts[:2])):
        if folder in LEVEL:
            return folder
    sys.exit(f"{path}: give its folder a level in {__file__}")


def may_include(folder: str, other: str) -> bool:
    if folder.startswith("backends") and other.startswith("dsl"):
        return LEVEL[other] <= LEVEL["dsl/expr"]  # backends know no op
    is_foreign_field = any(other.startswith(field) and not folder.startswith(field) for field in FIELDS)
    if is_foreign_field and LEVEL[folder] < LEVEL["dsl/distributed"]:
        return False
    return folder == other or LEVEL[other] < LEVEL[folder]


def faults_in(path: Path) -> list[str]:
    folder, faults = folder_of(path), []
    for bracket, name in re.findall(r'^ *# *include *(["<])([^">]+)', path.read_text(), re.MULTILINE):
        if bracket == '"':
            allowed = may_include(folder, folder_of(Path(os.path.normpath(path.parent / name))))
        else:
            allowed = not name.startswith("tenet/") and not (folder.startswith("dsl") and BACKEND_LIBRARY.match(name))
        if not allowed:
            faults.append(f"{path}: {folder} must not include {name}")
    return faults


if __name__ == "__main__":
    found = [fault for path in sorted(ROOT.rglob("*")) if path.is_file() for fault in faults_in(path)]
    sys.exit("\n".join(found) or None)
