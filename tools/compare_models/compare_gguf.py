"""Checks the Llama example's greedy text against llama.cpp's on the same files: compare_gguf.py FILE.gguf...

It needs llama-completion on the PATH, which conda-forge's llama.cpp has.
"""

import os
import subprocess
import sys
from pathlib import Path

EXAMPLE = os.environ.get("LLAMA_EXAMPLE", str(Path(__file__).resolve().parents[2] / "build/default/examples/llama"))
PROMPTS = [
    "The meaning of life is",
    "def fibonacci(n):\n    if n < 2:\n        return",
    "In 1969, they'd paid ½ of €1,000 at the café in 東京 🙂, and",
    "<|im_start|>user\nWhy is the sky blue?<|im_end|>\n<|im_start|>assistant\n",
]
TOKENS = "32"
# tenet keeps its keys and values in f32.
GREEDY = ["--temp", "0", "-no-cnv", "--no-display-prompt", "--no-escape", "-ctk", "f32", "-ctv", "f32", "-fa", "off", "-c", "256"]


def output_of(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL)
    return result.stdout.decode(errors="replace")


def agrees(file: str, prompt: str) -> bool:
    ours = output_of(EXAMPLE, file, "--tokens", TOKENS, "--", prompt).removeprefix(prompt).rstrip()
    theirs = output_of("llama-completion", "-m", file, "-n", TOKENS, *GREEDY, "-p", prompt)
    theirs = theirs.rstrip().removesuffix(" [end of text]").rstrip()
    if ours != theirs:
        print(f"  tenet:     {ours!r}\n  llama.cpp: {theirs!r}")
    return ours == theirs


def main(*files: str) -> None:
    counts = {file: sum(agrees(file, prompt) for prompt in PROMPTS) for file in files}
    for file, count in counts.items():
        print(f"{Path(file).name}: the same text on {count} of {len(PROMPTS)} prompts")
    sys.exit(any(count < len(PROMPTS) for count in counts.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
