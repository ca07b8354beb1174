"""Writes a Llama's folder as one GGUF file, with every matrix in one format: to_gguf.py MODEL_DIR FILE.gguf FORMAT"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors.torch


def slowing(rope: dict[str, Any], channels: int) -> Any:
    """What Llama 3 divides the frequency of each pair by."""
    turns = rope["original_max_position_embeddings"] / math.tau / rope["rope_theta"] ** (np.arange(0, channels, 2) / channels)
    kept = np.clip((turns - rope["low_freq_factor"]) / (rope["high_freq_factor"] - rope["low_freq_factor"]), 0, 1)
    return (1 / (kept + (1 - kept) / rope["factor"])).astype(np.float32)


def add_tokenizer(writer: gguf.GGUFWriter, file: dict[str, Any]) -> None:
    added = {token["content"]: token["id"] for token in file["added_tokens"]}
    ids = file["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe" if file["model"].get("ignore_merges") else "smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in added else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in file["model"]["merges"]])


def write_gguf(folder: Path, path: Path, kind: str) -> None:
    config, writer = json.loads((folder / "config.json").read_text()), gguf.GGUFWriter(path, "llama")
    channels = config.get("head_dim", config["hidden_size"] // config["num_attention_heads"])
    rope = config.get("rope_parameters") or {"rope_theta": config["rope_theta"]} | (config.get("rope_scaling") or {})
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(channels)
    writer.add_value_length(channels)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(rope["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_text()))
    if rope.get("rope_type") == "llama3":
        writer.add_tensor("rope_freqs.weight", slowing(rope, channels))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for shard in sorted(folder.glob("model*.safetensors")):
        for name, weight in safetensors.torch.load_file(shard).items():
            values = weight.float().numpy()
            if "q_proj" in name or "k_proj" in name:  # llama.cpp turns neighbouring channels
                values = values.reshape(-1, 2, channels // 2, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
            own = gguf.GGMLQuantizationType[kind if values.ndim == 2 else "F32"]
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(values, own), raw_dtype=own)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    write_gguf(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
