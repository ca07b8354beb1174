"""Prints one program made of all the code blocks of a language in some Markdown files: docs_program.py cpp FILE..."""

import re
import sys
from pathlib import Path


def translate(number: int, block: str) -> str:
    """Gives a block a namespace of its own, with a function `run` that runs it."""
    code = re.sub(r"^#include .*", "", block, flags=re.MULTILINE)
    if code.startswith("namespace tenet"):
        return f"{code}\nnamespace block{number} {{ void run() {{}} }}"
    code = code.replace("int main()", "void run()") if "int main()" in code else f"void run() {{ {code}\n}}"
    return f"namespace block{number} {{ using namespace tenet; using namespace tenet::indexing; {code} }}"


def main(language: str, paths: list[str]) -> None:
    headers = ["tenet/cuda.hpp"] if language == "cuda" else [f"tenet/{n}.hpp" for n in ("dlpack", "npz", "safetensors")]
    parts: list[str] = []
    for path in paths:
        text = Path(path).read_text(encoding="utf-8")
        # A block that is marked as continued takes the functions of the one before.
        functions = ""
        for block in re.finditer(rf"^```{language}(?: continued)?\n(.*?)^```", text, flags=re.MULTILINE | re.DOTALL):
            headers += re.findall(r"^#include <(.*)>", block[1], flags=re.MULTILINE)
            line = text.count("\n", 0, block.start(1)) + 1
            code = (functions if block[0].startswith(f"```{language} ") else "") + block[1]
            functions = code.partition("int main()")[0]
            parts.append(f'#line {line} "{path}"\n{translate(len(parts), code)}')
    if not parts:
        sys.exit(f"there is no {language} block in {paths}")
    calls = " ".join(f"block{number}::run();" for number in range(len(parts)))
    print(*(f"#include <{header}>" for header in ["iostream", *headers]), *parts, f"int main() {{ {calls} }}", sep="\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
