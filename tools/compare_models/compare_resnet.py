"""Compares the logits of ./run resnet18 with timm's, for timm/resnet18.a1_in1k. It needs torch and timm."""

import subprocess
import sys
import tempfile
from pathlib import Path

import huggingface_hub
import numpy as np
import timm
import torch

MODEL = "timm/resnet18.a1_in1k"
RUN = Path(__file__).resolve().parents[2] / "run"


def main() -> None:
    weights = huggingface_hub.hf_hub_download(MODEL, "model.safetensors")
    network = timm.create_model("resnet18", checkpoint_path=weights).eval()
    random = np.random.default_rng(0)
    for height, width in [(224, 224), (97, 331)]:
        # Blocks of colour move the logits more than noise would.
        image = random.integers(0, 256, (height // 16 + 1, width // 16 + 1, 3), dtype=np.uint8)
        image = image.repeat(16, 0).repeat(16, 1)[:height, :width]
        pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.no_grad(), tempfile.TemporaryDirectory() as folder:
            expected = network(torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None])[0].numpy()
            np.save(f"{folder}/image.npy", image)
            subprocess.run([RUN, "resnet18", weights, f"{folder}/image.npy", f"{folder}/logits.npy"], check=True)
            error = np.abs(np.load(f"{folder}/logits.npy") - expected).max()
        print(f"{height} x {width}: the logits differ by at most {error:.1e}")
        if not error < 1e-4:
            sys.exit("that is too much")


if __name__ == "__main__":
    main()
