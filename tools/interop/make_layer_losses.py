"""Makes tests/modules/pytorch.safetensors: each kind of layer's first state, and its losses in a few training steps."""

from collections.abc import Callable
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

FILE = Path(__file__).resolve().parents[2] / "tests/modules/pytorch.safetensors"
Call = Callable[[nn.Module, torch.Tensor], torch.Tensor]


def plain(layer: nn.Module, x: torch.Tensor) -> torch.Tensor:
    return layer(x)


def look_up(layer: nn.Module, x: torch.Tensor) -> torch.Tensor:
    return layer((x.abs() * 4).long() % 5)


def attend_to_past(layer: nn.Module, x: torch.Tensor) -> torch.Tensor:
    return layer(x, x, x, attn_mask=torch.ones(5, 5, dtype=torch.bool).triu(1))[0]


def attend_across(layer: nn.Module, x: torch.Tensor) -> torch.Tensor:
    hidden = torch.tensor([[False, False, True], [False, False, False]])
    added = torch.arange(4 * 5 * 3).reshape(4, 5, 3).sin()
    return layer(x, x[:3, :, :4], x[2:, :, 1:], hidden.float().masked_fill(hidden, -torch.inf), attn_mask=added)[0]


def lstm_twice(layer: nn.Module, x: torch.Tensor) -> torch.Tensor:
    output, (h_n, c_n) = layer(x, layer(x)[1])
    return torch.cat([output.flatten(), h_n.flatten(), c_n.flatten()])


def gru_twice(layer: nn.Module, x: torch.Tensor) -> torch.Tensor:
    output, h_n = layer(x, layer(x)[1])
    return torch.cat([output.flatten(), h_n.flatten()])


def cases() -> dict[str, tuple[nn.Module, list[int], Call]]:
    return {
        "linear": (nn.Linear(5, 3), [2, 4, 5], plain),
        "embedding": (nn.Embedding(5, 3, padding_idx=1), [3, 6], look_up),
        "conv1d": (nn.Conv1d(4, 6, 3, stride=2, padding=1, groups=2), [2, 4, 9], plain),
        "conv2d": (nn.Conv2d(2, 3, (3, 2), padding=1, dilation=(1, 2)), [2, 2, 5, 6], plain),
        "conv_transpose2d": (nn.ConvTranspose2d(4, 2, 3, 2, 1, 1, groups=2), [2, 4, 3, 4], plain),
        "batch_norm": (nn.BatchNorm2d(3), [4, 3, 2, 5], plain),
        "batch_norm_average": (nn.BatchNorm1d(3, momentum=None, affine=False), [6, 3], plain),
        "batch_norm_untracked": (nn.BatchNorm1d(3, track_running_stats=False), [4, 3, 2], plain),
        "group_norm": (nn.GroupNorm(2, 6), [2, 6, 5], plain),
        "layer_norm": (nn.LayerNorm([3, 7]), [4, 3, 7], plain),
        "rms_norm": (nn.RMSNorm(7), [4, 7], plain),
        "self_attention": (nn.MultiheadAttention(6, 2, batch_first=True), [2, 5, 6], attend_to_past),
        "cross_attention": (nn.MultiheadAttention(6, 2, kdim=4, vdim=5), [5, 2, 6], attend_across),
        "lstm": (nn.LSTM(3, 5, 2, batch_first=True, bidirectional=True), [2, 4, 3], lstm_twice),
        "gru": (nn.GRU(3, 18, 2), [4, 2, 3], gru_twice),
        "gru_unbatched": (nn.GRU(3, 4, bias=False, bidirectional=True), [4, 3], gru_twice),
    }


def main() -> None:
    torch.manual_seed(0)
    record: dict[str, torch.Tensor] = {}
    for name, (layer, shape, call) in cases().items():
        record |= {f"{name}/state/{key}": value.clone() for key, value in layer.state_dict().items()}
        x = torch.randn(shape, requires_grad=True)
        record[f"{name}/input"] = x.detach().clone()
        # The input is trained too, so that its gradient shows in the losses.
        optimizer = torch.optim.SGD([*layer.parameters(), x], lr=0.3, momentum=0.5)
        losses = []
        for step in range(5):
            layer.train(step < 4)
            optimizer.zero_grad()
            y = call(layer, x).flatten()
            loss = nn.functional.mse_loss(y, torch.arange(y.numel()).sin())
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())
        record[f"{name}/losses"] = torch.stack(losses)
    safetensors.torch.save_file(record, FILE)


if __name__ == "__main__":
    main()
