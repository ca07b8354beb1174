"""Compares the Llama example's greedy text with llama.cpp's on the same files: compare_gguf.py FILE.gguf...

It needs llama-completion and llama-quantize on the PATH, which conda-forge's llama.cpp has.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = os.environ.get("LLAMA_EXAMPLE", str(Path(__file__).resolve().parents[2] / "build/default/examples/llama"))
PROMPTS = [
    "The meaning of life is",
    "def fibonacci(n):\n    if n < 2:\n        return",
    "In 1969, they'd paid ½ of €1,000 at the café in 東京 🙂, and",
    "<|im_start|>user\nWhy is the sky blue?<|im_end|>\n<|im_start|>assistant\n",
]
TOKENS = "32"
GREEDY = ["--temp", "0", "-no-cnv", "--no-display-prompt", "--no-escape", "--no-warmup", "-c", "256"]
# As tenet has them.
WIDE_CACHE = ["-ctk", "f32", "-ctv", "f32", "-fa", "off"]


def output_of(*command: str) -> str:
    result = subprocess.run(command, capture_output=True, check=True, stdin=subprocess.DEVNULL)
    return result.stdout.decode(errors="replace").rstrip().removesuffix(" [end of text]").rstrip()


def ours(file: str, *options: str) -> list[str]:
    return [output_of(EXAMPLE, file, "--tokens", TOKENS, *options, "--", prompt).removeprefix(prompt) for prompt in PROMPTS]


def theirs(file: str, *options: str) -> list[str]:
    return [output_of("llama-completion", "-m", file, "-n", TOKENS, *GREEDY, *options, "-p", prompt) for prompt in PROMPTS]


def main(*files: str) -> None:
    print(f"Of {len(PROMPTS)} prompts, those with the same text:\n")
    print("| File | Both widened to f32 | As stored | llama.cpp against itself, with its usual cache |\n|---|--:|--:|--:|")
    for file in files:
        with tempfile.TemporaryDirectory() as scratch:
            output_of("llama-quantize", "--allow-requantize", file, f"{scratch}/wide.gguf", "F32")
            widened = ours(file, "--weights", "f32"), theirs(f"{scratch}/wide.gguf", *WIDE_CACHE)
        known = theirs(file, *WIDE_CACHE)
        counts = [sum(a == b for a, b in zip(*pair)) for pair in (widened, (ours(file), known), (theirs(file), known))]
        print(f"| {Path(file).stem} |", " | ".join(map(str, counts)), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
