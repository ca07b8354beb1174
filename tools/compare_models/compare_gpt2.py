"""Checks the GPT-2 example against transformers and times both: compare_gpt2.py MODEL_DIR [decoding prompt logits]"""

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
TOKENS, LONG_PROMPT_TOKENS, RUNS = 32, 256, 7
TASKS = ["decoding", "prompt", "logits"]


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


@torch.inference_mode()
def agrees(ours: Run, theirs: Run, model: Any, precise_model: Any) -> bool:
    """Some tokens magnify rounding twenty times over, so the bound is PyTorch's own error, with its cache or without."""
    if (ours.prompt, ours.tokens) != (theirs.prompt, theirs.tokens):
        print(f"tokens differ: {ours.prompt + ours.tokens} and {theirs.prompt + theirs.tokens}")
        return False
    ids = torch.tensor([ours.prompt + ours.tokens[:-1]])
    whole, precise = (each(ids, logits_to_keep=len(ours.tokens)).logits[0] for each in (model, precise_model))
    error, cached, uncached = (float((logits - precise).abs().max()) for logits in (ours.logits, theirs.logits, whole))
    print(f"equal tokens; from float64, tenet {error:.1e}, PyTorch {cached:.1e} with its cache, {uncached:.1e} without")
    return error <= 2 * max(cached, uncached)


def main(folder: str, tasks: list[str]) -> bool:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    print(f"PyTorch {torch.__version__}, transformers {transformers.__version__}, {torch.get_num_threads()} threads")

    def both(prompt: str, count: int) -> tuple[Run, Run]:
        theirs = run_pytorch(model, tokenizer.encode(prompt), count)
        time.sleep(0.3)  # PyTorch's idle threads spin for a while
        return run_tenet(folder, prompt, count), theirs

    if "decoding" in tasks:
        runs = [both(PROMPTS[0], TOKENS) for _ in range(RUNS)]
        ours, theirs = (1000 * (TOKENS - 1) / statistics.median(run[i].decoding_ms for run in runs) for i in (0, 1))
        print(f"decoding: tenet {ours:.1f} tokens/s, PyTorch {theirs:.1f} tokens/s, {ours / theirs:.2f}x")
    if "prompt" in tasks:
        long_prompt = tokenizer.decode(tokenizer.encode(" ".join(PROMPTS[:2] * 20))[:LONG_PROMPT_TOKENS])
        runs = [both(long_prompt, 1) for _ in range(RUNS)]
        ours, theirs = (statistics.median(run[i].prompt_ms for run in runs) for i in (0, 1))
        print(f"prompt of {len(runs[0][0].prompt)}: tenet {ours:.0f} ms, PyTorch {theirs:.0f} ms, {theirs / ours:.2f}x")
    if "logits" not in tasks:
        return True
    precise_model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float64)
    verdicts = [agrees(*both(prompt, TOKENS), model, precise_model) for prompt in PROMPTS]
    return all(verdicts)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(TASKS):
        sys.exit(__doc__)
    sys.exit(0 if main(sys.argv[1], sys.argv[2:] or TASKS) else 1)
