"""Races the Llama example against llama.cpp, and checks it against transformers: compare_llama.py MODEL_DIR [TASK...]

The tasks are speed, tokens and perplexity. It needs torch, transformers, gguf and llama-cpp-python.
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import numpy as np
import safetensors.torch
import torch
import transformers
from to_gguf import write_gguf

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = os.environ.get("LLAMA_EXAMPLE", ROOT / "build/default/examples/llama")
PROMPTS = [
    "The meaning of life is",
    "def fibonacci(n):\n    if n < 2:\n        return",
    "In 1969, they'd paid ½ of €1,000 at the café in 東京 🙂, and",
]
TOKENS, PROMPT_TOKENS, SCORED_TOKENS, RUNS = 32, 128, 3000, 9
THREADS = len(os.sched_getaffinity(0))
# llama.cpp gets the better of its formats for each of ours.
RIVALS = {"bf16": ["F16", "BF16"], "q8_0": ["Q8_0"], "q4_0": ["Q4_0"]}


def run_tenet(folder: Path, prompt: str, weights: str, *options: str) -> str:
    result = subprocess.run([EXAMPLE, folder, "--weights", weights, *options, "--", prompt], capture_output=True, check=True)
    return (result.stdout + result.stderr).decode(errors="replace")


def manual(tokenizer: Any, count: int) -> str:
    """A text of that many tokens, which the model cannot have been trained on."""
    text = "\n".join(path.read_text() for path in sorted((ROOT / "docs").glob("*.md")))
    return str(tokenizer.decode(tokenizer.encode(text[: 10 * count], add_special_tokens=False)[:count]))


def time_rival(rival: llama_cpp.Llama, prompt: list[int], count: int) -> tuple[float, float]:
    """Milliseconds for the prompt, and for each further token, as llama.cpp's own counters have them."""
    rival.reset()
    llama_cpp.llama_perf_context_reset(rival.ctx)
    rival.eval(prompt)
    for _ in range(count):
        rival.eval([int(np.ctypeslib.as_array(llama_cpp.llama_get_logits(rival.ctx), [rival.n_vocab()]).argmax())])
    llama_cpp.llama_synchronize(rival.ctx)
    times = llama_cpp.llama_perf_context(rival.ctx)
    return times.t_p_eval_ms, times.t_eval_ms / times.n_eval


def time_tenet(folder: Path, prompt: str, weights: str) -> tuple[float, float]:
    (_, first), (count, rest) = re.findall(r"(\d+) tokens in ([\d.]+) ms", run_tenet(folder, prompt, weights))
    return float(first), float(rest) / int(count)


def race(folder: Path, _model: Any, tokenizer: Any) -> bool:
    prompt = manual(tokenizer, PROMPT_TOKENS)
    print(f"llama-cpp-python {llama_cpp.__version__}, {THREADS} threads: {llama_cpp.llama_print_system_info().decode()}")
    for weights, kinds in RIVALS.items():
        with tempfile.TemporaryDirectory() as scratch:
            rivals = []
            for kind in kinds:
                write_gguf(folder, Path(scratch, kind), kind)
                settings = {"n_threads": THREADS, "n_threads_batch": THREADS, "n_ctx": 256, "verbose": False}
                rivals += [llama_cpp.Llama(f"{scratch}/{kind}", flash_attn=flash, **settings) for flash in (False, True)]
            runs = []
            for _ in range(RUNS):
                theirs = [time_rival(rival, tokenizer.encode(prompt), TOKENS - 1) for rival in rivals]
                time.sleep(0.1)  # idle threads spin for a while
                runs.append([time_tenet(folder, prompt, weights), *theirs])
        for stage, name in enumerate([f"prompt of {PROMPT_TOKENS}", "next token"]):
            ours, *others = (statistics.median(times[stage] for times in column) for column in zip(*runs))
            print(f"{weights}, {name}: tenet {ours:.1f} ms, llama.cpp {min(others):.1f} ms, {min(others) / ours:.2f}x")
    return True


def same_tokens(folder: Path, model: Any, tokenizer: Any) -> bool:
    verdicts = []
    for prompt in PROMPTS:
        ids = torch.tensor([tokenizer.encode(prompt)])
        theirs = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=TOKENS, do_sample=False)[0]
        for weights in ("f32", "bf16"):
            with tempfile.TemporaryDirectory() as scratch:
                run_tenet(folder, prompt, weights, "--record", f"{scratch}/record")
                record = safetensors.torch.load(Path(scratch, "record").read_bytes())
            ours = torch.cat([record["prompt"], record["tokens"]])
            verdicts.append(torch.equal(ours, theirs))
            error = (model(ours[None, :-1]).logits[0, ids.numel() - 1 :] - record["logits"]).abs().max()
            print(f"{weights}: {len(record['tokens'])} tokens {'equal' if verdicts[-1] else 'DIFFER'}, logits within {error:.1e}")
    return all(verdicts)


def close_perplexity(folder: Path, _model: Any, tokenizer: Any) -> bool:
    text, verdicts = manual(tokenizer, SCORED_TOKENS), []
    ids = torch.tensor([tokenizer.encode(text)])
    for weights in ("q8_0", "q4_0"):
        rounded, kind = load(folder), gguf.GGMLQuantizationType[weights.upper()]
        for parameter in rounded.parameters():
            if parameter.ndim == 2:
                parameter.copy_(torch.from_numpy(gguf.dequantize(gguf.quantize(parameter.numpy(), kind), kind)))
        theirs = float(rounded(ids, labels=ids).loss.exp())
        ours = float(run_tenet(folder, text, weights, "--perplexity").split()[1])
        print(f"{weights}: perplexity {ours:.3f}, dequantised in f32 {theirs:.3f}, {ours / theirs - 1:+.2%}")
        verdicts.append(abs(ours / theirs - 1) < 0.01)
    return all(verdicts)


def load(folder: Path) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).requires_grad_(False)


TASKS = {"speed": race, "tokens": same_tokens, "perplexity": close_perplexity}

if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(TASKS):
        sys.exit(__doc__)
    given = Path(sys.argv[1])
    # AutoTokenizer would put a pre_tokenizer of its own in the place of the file's.
    parts = given, load(given), transformers.PreTrainedTokenizerFast(tokenizer_file=str(given / "tokenizer.json"))
    results = [TASKS[task](*parts) for task in sys.argv[2:] or TASKS]
    sys.exit(0 if all(results) else 1)
