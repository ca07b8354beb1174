"""Makes tests/io/tiny_llama: a Llama with random weights, tokenizers of several kinds, and their recorded results."""

import json
from pathlib import Path
from typing import Any

import gguf
import safetensors.torch
import torch
import transformers
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

FOLDER = Path(__file__).resolve().parents[2] / "tests/io/tiny_llama"
LEARNT = ["They'll say it's 31415, don't they? I'M sure", "  two  spaces\n\n\ttab \r\n", "café 2020 x² ½!", "aa aaaa"]
TEXTS = [
    *LEARNT,
    "aaaaaaa 東京🙂 ",
    "<s>They say</s> it<s><s>! <s>!",
    "say  [left]  it [right] \n say [left][right] [right]  [left] a",
    "word, sword words a_word éword (word) word",
    "a plain plain, [plain]",
    " ",
    "",
]
ADDED = [
    AddedToken("<s>!", normalized=False),
    AddedToken("[left]", lstrip=True, normalized=False),
    AddedToken("[right]", rstrip=True, normalized=False),
    AddedToken("word", single_word=True, normalized=False),
    AddedToken("plain", normalized=True),
]
WORDS = r"(?i:'s|'t|'m|'ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"


def trained(model: dict[str, Any], first_tokens: list[str], alphabet: list[str], **stages: Any) -> Tokenizer:
    tokenizer = Tokenizer(models.BPE(**model))
    for name, stage in stages.items():
        setattr(tokenizer, name, stage)
    special = ["<s>", "</s>", "<unk>"]
    tokenizer.train_from_iterator(LEARNT, trainers.BpeTrainer(special_tokens=special + first_tokens, initial_alphabet=alphabet))
    description = json.loads(tokenizer.to_str())
    del description["added_tokens"][len(special) :]
    tokenizer = Tokenizer.from_str(json.dumps(description))
    tokenizer.add_tokens(ADDED)
    return tokenizer


def make_tokenizers() -> dict[str, Tokenizer]:
    def framed(single: str) -> processors.TemplateProcessing:
        return processors.TemplateProcessing(single=single, special_tokens=[("<s>", 0), ("</s>", 1)])

    def after(first: Any, **options: bool) -> pre_tokenizers.Sequence:
        return pre_tokenizers.Sequence([first, pre_tokenizers.ByteLevel(**options)])

    byte_level, spaced = decoders.ByteLevel(), decoders.Metaspace()
    return {
        "split": trained(
            {"ignore_merges": True}, ["Ġsword"], pre_tokenizers.ByteLevel.alphabet(), decoder=byte_level,
            pre_tokenizer=after(pre_tokenizers.Split(Regex(WORDS), "isolated"), add_prefix_space=False, use_regex=False),
            post_processor=processors.Sequence([processors.ByteLevel(), framed("<s> $A")])),
        "digits": trained({}, [], [], decoder=byte_level, pre_tokenizer=after(pre_tokenizers.Digits(True), add_prefix_space=False)),
        "numbers": trained({}, [], [], decoder=byte_level, pre_tokenizer=after(pre_tokenizers.Digits(), add_prefix_space=True)),
        "pieces": trained(
            {"byte_fallback": True, "unk_token": "<unk>"}, [f"<0x{byte:02X}>" for byte in range(256)], [],
            normalizer=normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]),
            post_processor=framed("<s> $A </s>"),
            decoder=decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1)])),
        "first_space": trained(
            {"unk_token": "<unk>", "fuse_unk": True}, [], [], decoder=spaced,
            pre_tokenizer=pre_tokenizers.Metaspace(prepend_scheme="first", split=False)),
        "all_spaces": trained({"unk_token": "<unk>"}, [], [], decoder=spaced, pre_tokenizer=pre_tokenizers.Metaspace()),
    }  # fmt: skip


def write(name: str, value: Any) -> None:
    (FOLDER / name).write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")) + "\n")


@torch.no_grad()
def main() -> None:
    FOLDER.mkdir(exist_ok=True)
    kinds = make_tokenizers()
    tokenizer = kinds["split"]
    write("tokenizer.json", json.loads(tokenizer.to_str()))
    write("tokenizers.json", {
        name: {"file": json.loads(kind.to_str()), "cases": [{"text": text, "ids": kind.encode(text).ids} for text in TEXTS]}
        for name, kind in kinds.items()
    })  # fmt: skip

    torch.manual_seed(0)
    rope = {"rope_type": "llama3", "rope_theta": 100.0, "factor": 8.0, "original_max_position_embeddings": 32}
    config = transformers.LlamaConfig(
        vocab_size=tokenizer.get_vocab_size(), hidden_size=32, intermediate_size=64, num_hidden_layers=2, head_dim=16,
        num_attention_heads=4, num_key_value_heads=2, max_position_embeddings=64, bos_token_id=0, eos_token_id=1,
        rope_parameters=rope | {"low_freq_factor": 1.0, "high_freq_factor": 4.0},
    )  # fmt: skip
    model = transformers.LlamaForCausalLM(config).eval()
    for parameter in model.parameters():
        parameter.normal_(mean=2 - parameter.ndim, std=0.2)
    model.bfloat16().save_pretrained(FOLDER, max_shard_size="60KB")

    model = transformers.LlamaForCausalLM.from_pretrained(FOLDER, dtype=torch.float32)
    prompt = torch.tensor([tokenizer.encode("They'll say it's").ids])
    ids = model.generate(prompt, max_new_tokens=8, do_sample=False)
    known = {"tokens": ids[0, -8:], "logits": model(ids).logits[0, -9:-1]}
    for kind in (gguf.GGMLQuantizationType.Q8_0, gguf.GGMLQuantizationType.Q4_0):
        matrices = {name: weight.numpy() for name, weight in model.state_dict().items() if weight.ndim == 2}
        rounded = {name: torch.tensor(gguf.dequantize(gguf.quantize(weight, kind), kind)) for name, weight in matrices.items()}
        known[kind.name.lower()] = torch.func.functional_call(model, rounded, prompt).logits[0, -1]
    safetensors.torch.save_file(known, FOLDER / "logits.safetensors")
    print(f"the perplexity of the first four tokens is {model(ids[:, :4], labels=ids[:, :4]).loss.exp():.3f}")


if __name__ == "__main__":
    main()
