"""Makes tests/io/tiny_gpt2: a GPT-2 with random weights, and what transformers gives for it."""

import json
from pathlib import Path

import safetensors.torch
import tokenizers
import torch
import transformers

FOLDER = Path(__file__).resolve().parents[2] / "tests/io/tiny_gpt2"
END = "<|endoftext|>"
TEXTS = [
    "They'll say it's 3.14, don't they? I'M sure we've",
    "  two  spaces\n\n\ttab \n",
    "café 東京2020 x² ½🙂🙂!\u00a0\u2003e\u0301 हिन्दी",
    f"one {END}{END} two<|",
    "aaaaaaa",
]


def make_tokenizer() -> tokenizers.ByteLevelBPETokenizer:
    # Trained until each word of the texts is one token, so that any other cut gives other ids.
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(TEXTS[:-1] + ["aa aaaa"], vocab_size=1000, min_frequency=1, special_tokens=[END])
    tokenizer.save(str(FOLDER / "tokenizer.json"), pretty=False)
    return tokenizer


@torch.no_grad()
def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    tokenizer = make_tokenizer()
    cases = [{"text": text, "ids": tokenizer.encode(text).ids} for text in TEXTS]
    (FOLDER / "encodings.json").write_text(json.dumps(cases) + "\n")

    torch.manual_seed(0)
    sizes = {"n_embd": 24, "n_head": 3, "n_layer": 2, "n_positions": 32, "vocab_size": tokenizer.get_vocab_size()}
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0)).eval()
    for parameter in model.parameters():
        parameter.normal_(std=0.5)
    model.half().save_pretrained(FOLDER)
    (FOLDER / "generation_config.json").unlink()

    ids = torch.tensor(tokenizer.encode(TEXTS[0]).ids[:12])
    safetensors.torch.save_file({"ids": ids, "logits": model.float()(ids[None]).logits[0]}, FOLDER / "logits.safetensors")


if __name__ == "__main__":
    main()
