"""Checks the GPT-2 example against transformers and times both: compare_gpt2.py MODEL_DIR"""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
import transformers

EXAMPLE = Path(__file__).resolve().parents[2] / "build/default/examples/gpt2"
PROMPTS = [
    "The meaning of life is",
    "def fibonacci(n):\n    if n < 2:\n        return",
    "In 1969, they'd paid ½ of €1,000 at the café in 東京 🙂, and",
]
TOKENS, LONG_PROMPT_TOKENS, RUNS, TOLERANCE = 32, 256, 5, 1e-3


class Run(NamedTuple):
    prompt: list[int]
    tokens: list[int]
    logits: torch.Tensor
    prompt_ms: float
    decoding_ms: float


def run_tenet(folder: str, prompt: str, count: int) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "record.safetensors")
        result = subprocess.run([EXAMPLE, folder, prompt, str(count), path], capture_output=True, check=True)
        record = safetensors.torch.load(path.read_bytes())
    prompt_ms, *decoding_ms = map(float, re.findall(rb"in ([\d.]+) ms", result.stderr))
    return Run(record["prompt"].tolist(), record["tokens"].tolist(), record["logits"], prompt_ms, sum(decoding_ms))


@torch.inference_mode()
def run_pytorch(model: Any, prompt: list[int], count: int) -> Run:
    """The bare loop with a cache, which spares PyTorch the overhead of generate()."""
    ids, cache, logits, times = torch.tensor([prompt]), None, [], []
    for _ in range(count):
        start = time.perf_counter()
        output = model(ids, past_key_values=cache, use_cache=True, logits_to_keep=1)
        ids, cache = output.logits.argmax(-1), output.past_key_values
        times.append(1000 * (time.perf_counter() - start))
        logits.append(output.logits[0, 0])
    return Run(prompt, [int(row.argmax()) for row in logits], torch.stack(logits), times[0], sum(times[1:]))


def agrees(ours: Run, theirs: Run) -> bool:
    same = (ours.prompt, ours.tokens) == (theirs.prompt, theirs.tokens)
    difference = float((ours.logits - theirs.logits).abs().max()) if same else float("nan")
    print(f"prompt of {len(theirs.prompt)}: tokens {'equal' if same else 'differ'}, logits within {difference:.1e}")
    return difference <= TOLERANCE


def main(folder: str) -> bool:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    long_prompt = tokenizer.decode(tokenizer.encode(" ".join(PROMPTS[:2] * 20))[:LONG_PROMPT_TOKENS])

    def both(prompt: str, count: int) -> tuple[Run, Run]:
        theirs = run_pytorch(model, tokenizer.encode(prompt), count)
        time.sleep(0.3)  # PyTorch's idle threads spin for a while
        return run_tenet(folder, prompt, count), theirs

    verdicts = [agrees(*both(prompt, TOKENS)) for prompt in PROMPTS] + [agrees(*both(long_prompt, 2))]

    print(f"PyTorch {torch.__version__}, transformers {transformers.__version__}, {torch.get_num_threads()} threads")
    runs = [both(PROMPTS[0], TOKENS) for _ in range(RUNS)]
    ours, theirs = (1000 * (TOKENS - 1) / statistics.median(run[side].decoding_ms for run in runs) for side in (0, 1))
    print(f"decoding: tenet {ours:.1f} tokens/s, PyTorch {theirs:.1f} tokens/s, {ours / theirs:.2f}x")
    runs = [both(long_prompt, 1) for _ in range(RUNS)]
    ours, theirs = (statistics.median(run[side].prompt_ms for run in runs) for side in (0, 1))
    print(f"prompt of {LONG_PROMPT_TOKENS}: tenet {ours:.0f} ms, PyTorch {theirs:.0f} ms, {theirs / ours:.2f}x")
    return all(verdicts)


if __name__ == "__main__":
    sys.exit(__doc__ if len(sys.argv) != 2 else not main(sys.argv[1]))
