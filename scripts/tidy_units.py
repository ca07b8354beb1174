"""Rewrites a build folder's compile_commands.json for clang-tidy, and prints its sources: tidy_units.py FOLDER

Most of the time goes on the headers and templates that all sources share, so those of a group are analysed as one.
"""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# By the folder whose settings they take. A source that matches none is analysed alone, or with the rest of its program.
GROUPS = {
    "tests/layers": r"tests/(autograd/(?!contract)|jets|modules|solvers|sparse|science|io/(?!stored/)|text_models|distributed)",
    "tests/core": r"tests/(core|ops|hazards|process/(?!kernels))",
    "tests/fixed": r"tests/fixed",
    "bench": r"bench/(?!distributed)",
    "examples": r"examples",
    "tests/api": r"tests/api",
    "tools": r"tests/(fuzz|debugger|plugin)|tools/interop|bench/distributed|tests/(io/stored|packaging|released)/",
}

Entry = dict[str, Any]


def included(source: Path) -> list[tuple[str, str]]:
    """Each header as a pair, of which the first is set for one in angle brackets and the second for one in quotes."""
    return re.findall(r'^#include (?:<(.*)>|"(.*)")', source.read_text(encoding="utf-8"), re.MULTILINE)


def sources_of(unit: Path) -> list[Path]:
    return [Path(name) for _, name in included(unit)] if unit.parent.name == "Unity" else [unit]


def reopened(source: Path) -> str:
    """Lets a source that adds to a namespace of the headers still see what they put in it."""
    names = re.findall(r"^namespace (\w+) \{", source.read_text(encoding="utf-8"), re.MULTILINE)
    return " ".join(f"namespace {name} {{ using namespace ::{name}; }}" for name in names)


def joined(sources: list[Path]) -> str:
    """Gives each source a namespace, after all the headers, of which the local ones come last."""
    headers = {
        f"<{system}>" if system else f'"{source.parent / local}"' if (source.parent / local).exists() else f'"{local}"'
        for source in sources
        for system, local in included(source)
    }
    bodies = [f'namespace program{n} {{ {reopened(source)}\n#include "{source}"\n}}' for n, source in enumerate(sources)]
    return "\n".join([*(f"#include {header}" for header in sorted(headers, reverse=True)), *bodies, ""])


def entry_for(unit: Path, text: str, members: list[Entry]) -> Entry:
    """Writes a unit, which takes the flags of all its members."""
    unit.parent.mkdir(parents=True, exist_ok=True)
    unit.write_text(text, encoding="utf-8")
    words = [shlex.split(member["command"].split(" -o ")[0]) for member in members]
    flags = [word for command in words for word in command[1:] if not word.startswith("-fsanitize")]
    arguments = [words[0][0], *flags, "-Wno-return-type", "-Wno-shadow", "-c", str(unit)]
    return {"directory": str(unit.parent), "file": str(unit), "arguments": arguments}


def main(folder: Path) -> None:
    database = folder / "compile_commands.json"
    originals: list[Entry] = json.loads(database.read_text(encoding="utf-8"))
    left = {source: entry for entry in originals for source in sources_of(Path(entry["file"]))}
    entries = []
    for name, pattern in GROUPS.items():
        members = {path: left.pop(path) for path in list(left) if re.match(pattern, str(path.relative_to(ROOT)))}
        entries.append(entry_for(folder / name / "joined.cpp", joined(list(members)), list(members.values())))
        for settings in (ROOT / name).glob(".clang-tidy"):
            shutil.copy(settings, folder / name)
    for number, original in enumerate(originals):
        if text := "".join(f'#include "{source}"\n' for source, entry in left.items() if entry is original):
            entries.append(entry_for(folder / "rest" / f"{number}.cpp", text, [original]))
    database.write_text(json.dumps(entries), encoding="utf-8")
    # The longest come first, so that the cores end together.
    print(*(entry["file"] for entry in entries), sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
