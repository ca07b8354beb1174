"""Races MiniLM against ONNX Runtime over the length of the text, on one core and on two, and prints a table."""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from timed_rows import raced

LENGTHS = ["1", "2", "4", "8", "12", "16", "17", "20", "24", "32", "33", "48", "64", "65", "128", "256", "512"]


def main(minilm: str, *lengths: str) -> None:
    weights = hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    graph = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    peer = [sys.executable, str(Path(__file__).with_name("onnx_peer.py")), graph]
    commands = {"tenet": [minilm, weights, *(lengths or LENGTHS)], "ONNX Runtime": [*peer, *(lengths or LENGTHS)]}
    both = [raced(cores, commands, lambda _: 1e-4) for cores in (1, 2)]
    print("| Tokens | tenet, ms | ONNX Runtime over tenet | Two cores: ms | ONNX Runtime over tenet |")
    print("|--:|--:|--:|--:|--:|")
    for length in both[0]:
        rows = [times[length] for times in both]
        cells = [f"{row['tenet'] * 1e3:.3g} | {row['ONNX Runtime'] / row['tenet']:.2f}" for row in rows]
        print("|", " | ".join([length, *cells]), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
