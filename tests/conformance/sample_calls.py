"""The calls that make_sample.py records, with the arguments that ops/*.cpp read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

SINGLE = [torch.float32]
FLOATING = [*SINGLE, torch.bfloat16]
REAL = [*FLOATING, torch.int64]
INEXACT = [*SINGLE, torch.complex64]
ANY = [*REAL, torch.complex64]


@dataclass
class Number:
    """A scalar whose kind takes part in promotion."""

    value: int | float


class Call:
    """PyTorch's function is found by the op's name. It gets the first argument and all tensors by position."""

    def __init__(
        self, op: str, dtypes: list[torch.dtype], function: Callable[..., Any] | None = None, /, **arguments: Any
    ):
        self.op, self.dtypes, self.arguments = op, dtypes, arguments
        homes = [torch.linalg, torch.fft, functional, torch]
        self.function = function or next(getattr(home, op) for home in homes if hasattr(home, op))
        self.is_own = function is not None

    def run(self, arguments: dict[str, Any]) -> Any:
        values = {name: value.value if isinstance(value, Number) else value for name, value in arguments.items()}
        if self.is_own:
            return self.function(*values.values())
        placed = [name for at, name in enumerate(values) if at == 0 or isinstance(values[name], torch.Tensor)]
        named = {name: value for name, value in values.items() if name not in placed and value is not None}
        return self.function(*(values[name] for name in placed), **named)


@dataclass
class Inputs:
    dtype: torch.dtype

    def __call__(self, *sizes: int, low: float = -2, high: float = 2) -> torch.Tensor:
        if self.dtype == torch.int64:
            return torch.randint(1, 9, sizes)
        draws = torch.rand(sizes, dtype=torch.complex64 if self.dtype.is_complex else torch.float32)
        return (low + (high - low) * draws).to(self.dtype)

    def definite(self, size: int) -> torch.Tensor:
        x = self(size, size, low=-1, high=1)
        return x + x.mH + 2 * size * torch.eye(size, dtype=self.dtype)


def pointwise(t: Inputs) -> list[Call]:
    def unary(names: str, dtypes: list[torch.dtype], low: float = -2, high: float = 2) -> list[Call]:
        return [Call(op, dtypes, getattr(torch, op), input=t(9, low=low, high=high)) for op in names.split()]

    def binary(names: str, dtypes: list[torch.dtype]) -> list[Call]:
        return [Call(op, dtypes, input=t(3, 2).T, other=t(3, low=0.5)) for op in names.split()]

    return [
        *unary("abs neg square reciprocal exp sin cos tanh", ANY),
        *unary("exp2 expm1 tan atan sinh cosh asinh erf erfc sigmoid sinc i0", FLOATING),
        *unary("sqrt rsqrt log log2 log10 log1p lgamma digamma acosh", FLOATING, low=1.1, high=9),
        *unary("asin acos atanh erfinv logit", FLOATING, low=0.1, high=0.9),
        *unary("sign floor ceil round trunc relu signbit isfinite logical_not", REAL),
        *unary("conj angle real", INEXACT),
        *unary("bitwise_not", [torch.int64]),
        *binary("add sub mul eq ne", ANY),
        *binary("remainder fmod maximum minimum lt ge logical_and", REAL),
        *binary("atan2 hypot logaddexp copysign xlogy", FLOATING),
        *binary("bitwise_and bitwise_xor bitwise_left_shift", [torch.int64]),
        Call("add", ANY, input=t(3), other=Number(0.5)),
        Call("mul", ANY, input=t(3), other=torch.tensor([1, 2, 3], dtype=torch.uint8)),
        Call("div", ANY, input=t(2, 3), other=t(3, low=0.5), rounding_mode=None),
        Call("pow", REAL, input=t(5, low=0.5), exponent=t(5)),
        Call("where", ANY, condition=torch.rand(2, 3) < 0.5, input=t(3), other=t(2, 1)),
        Call("clamp", REAL, input=t(9), min=Number(-1), max=Number(1)),
        Call("lerp", FLOATING, input=t(5), end=t(5), weight=t(5)),
        Call("silu", FLOATING, input=t(9)),
        Call("elu", FLOATING, input=t(9), alpha=0.7),
        Call("leaky_relu", FLOATING, input=t(9), negative_slope=0.1),
        Call("softplus", FLOATING, input=t(9), beta=2.0, threshold=20.0),
        *(Call("gelu", FLOATING, input=t(9), approximate=way) for way in ["none", "tanh"]),
    ]


def reductions(t: Inputs) -> list[Call]:
    def block() -> torch.Tensor:
        return t(3, 4, 2).permute(2, 0, 1)

    return [
        Call("sum", ANY, input=block(), dim=[0, 2], keepdim=True, dtype=None),
        Call("mean", [*FLOATING, torch.complex64], input=block(), dim=[1], keepdim=False, dtype=None),
        Call("prod", ANY, input=block(), dim=1, keepdim=False, dtype=None),
        *(Call(op, FLOATING, input=block(), dim=[2], keepdim=False, correction=1.0) for op in ["var", "std"]),
        *(Call(op, REAL, input=block(), dim=[0, 1], keepdim=False) for op in ["amax", "amin", "any", "all"]),
        *(Call(op, REAL, input=block(), dim=-1, keepdim=False) for op in ["max", "min", "argmax", "argmin"]),
        *(Call(op, ANY, input=t(2, 4), dim=1, dtype=None) for op in ["cumsum", "cumprod"]),
        *(Call(op, FLOATING, input=t(2, 4), dim=1) for op in ["cummax", "logcumsumexp", "softmax", "log_softmax"]),
        *(Call("vector_norm", INEXACT, input=block(), dim=[2], keepdim=False, ord=p) for p in [1.0, 2.0, 3.0]),
        Call("logsumexp", FLOATING, input=block(), dim=[1], keepdim=False),
        Call("median", REAL, lambda x, dim, keep: x.median(dim, keep).values, input=t(2, 6), dim=1, keepdim=False),
        Call(
            "quantile", SINGLE, input=t(2, 6), q=torch.tensor([0.1, 0.7]), dim=1, keepdim=False, interpolation="linear"
        ),
        Call("cov", SINGLE, input=t(5, 3).T, correction=1),
        Call("cdist", SINGLE, input=t(3, 2), other=t(4, 2), p=2.0),
        Call("bincount", [torch.int64], input=t(12), weights=None, minlength=10),
    ]


def moves(t: Inputs) -> list[Call]:
    places = torch.tensor([[2, 0, 1], [1, 1, 0]])
    return [
        Call("reshape", ANY, input=t(2, 3).T, shape=[2, -1]),
        Call("diagonal", ANY, torch.diagonal, input=t(3, 4), offset=1, dim1=0, dim2=1),
        Call("unfold", REAL, torch.Tensor.unfold, input=t(7), dimension=0, size=3, step=2),
        Call("flip", ANY, input=t(2, 3), dims=[1]),
        Call("roll", ANY, input=t(2, 9), shifts=[-1], dims=[1]),
        *(Call(op, ANY, tensors=[t(2, 3), t(3, 2).T], dim=1) for op in ["cat", "stack"]),
        Call("repeat", ANY, torch.Tensor.repeat, input=t(2, 2), repeats=[2, 1, 2]),
        Call("tril", ANY, input=t(3, 4), diagonal=-1),
        Call("pad", REAL, input=t(2, 3), pad=[1, -1, 0, 2], value=Number(7)),
        *(
            Call("pad_with_mode", FLOATING, functional.pad, input=t(1, 3, 4), pad=[2, 3, 1, 2], mode=mode)
            for mode in ["reflect", "replicate", "circular"]
        ),
        Call(
            "sort",
            REAL,
            lambda x, dim, down: x.sort(stable=True, dim=dim, descending=down),
            input=t(2, 6),
            dim=1,
            descending=True,
        ),
        Call("topk", SINGLE, input=t(2, 6), k=2, dim=1, largest=True),
        Call("searchsorted", REAL, sorted_sequence=t(6).real.sort().values, values=t(4), right=False),
        Call("gather", ANY, torch.gather, input=t(2, 3), dim=1, index=places),
        Call("index_select", ANY, torch.index_select, input=t(3, 2), dim=0, index=places[1]),
        Call("scatter_add", ANY, torch.scatter_add, input=t(2, 3), dim=1, index=places, src=t(2, 3)),
        Call("masked_select", ANY, input=t(2, 3), mask=places > 0),
        Call("embedding", FLOATING, input=places, weight=t(3, 2)),
    ]


def products(t: Inputs) -> list[Call]:
    return [
        Call("matmul", ANY, input=t(2, 2, 3), other=t(4, 3).T),
        Call("matmul", ANY, input=t(3), other=t(3, 9)),
        Call("outer", ANY, input=t(2), other=t(3)),
        Call("addmm", ANY, input=t(3), mat1=t(2, 4), mat2=t(4, 3), beta=Number(2), alpha=Number(3)),
        Call("linear", FLOATING, input=t(2, 4), weight=t(3, 4), bias=t(3)),
        Call("einsum", INEXACT, torch.einsum, equation="iij,jk->ki", operands=[t(2, 2, 3), t(3, 2)]),
        Call("solve", INEXACT, input=t.definite(3), other=t(3, 2)),
        *(Call(op, INEXACT, input=t.definite(3)) for op in ["inv", "det", "slogdet", "svdvals", "pinv"]),
        Call("matrix_exp", INEXACT, input=t(3, 3, low=-1, high=1)),
        Call(
            "cholesky",
            INEXACT,
            lambda a, upper: torch.linalg.cholesky((a + a.mH) / 2, upper=upper),
            input=t.definite(3),
            upper=False,
        ),
        Call("eigvalsh", INEXACT, lambda a: torch.linalg.eigvalsh((a + a.mH) / 2), input=t(3, 3)),
        *(Call(op, INEXACT, input=t(2, 6), n=None, dim=-1, norm="ortho") for op in ["fft", "ifft", "irfft"]),
        Call("rfft", SINGLE, input=t(7, 2), n=None, dim=0, norm="backward"),
    ]


def layers(t: Inputs) -> list[Call]:
    sliding = {"stride": [2, 1], "padding": [1, 0]}
    labels = torch.tensor([2, 0, -100])
    return [
        Call(
            "layer_norm",
            FLOATING,
            functional.layer_norm,
            input=t(2, 5),
            normalized_shape=[5],
            weight=t(5),
            bias=t(5),
            eps=1e-5,
        ),
        Call("rms_norm", FLOATING, functional.rms_norm, input=t(2, 5), normalized_shape=[5], weight=t(5), eps=1e-6),
        Call(
            "group_norm",
            SINGLE,
            functional.group_norm,
            input=t(2, 4, 3),
            num_groups=2,
            weight=t(4),
            bias=t(4),
            eps=1e-5,
        ),
        Call(
            "cross_entropy",
            FLOATING,
            input=t(3, 4),
            target=labels,
            weight=None,
            ignore_index=-100,
            reduction="mean",
            label_smoothing=0.0,
        ),
        Call("mse_loss", FLOATING, input=t(2, 3), target=t(2, 3), reduction="sum"),
        Call(
            "conv2d",
            FLOATING,
            input=t(1, 2, 4, 4),
            weight=t(4, 1, 3, 2),
            bias=t(4),
            **sliding,
            dilation=[1, 2],
            groups=2,
        ),
        Call(
            "conv_transpose2d",
            SINGLE,
            input=t(1, 2, 3, 2),
            weight=t(2, 2, 2, 2),
            bias=t(2),
            **sliding,
            output_padding=[1, 0],
            groups=1,
            dilation=[1, 1],
        ),
        Call("max_pool2d", FLOATING, input=t(1, 5, 4), kernel_size=[3, 2], **sliding, dilation=[1, 1], ceil_mode=False),
        Call(
            "avg_pool2d",
            FLOATING,
            input=t(1, 5, 4),
            kernel_size=[3, 2],
            **sliding,
            ceil_mode=True,
            count_include_pad=False,
        ),
        Call("interpolate", SINGLE, input=t(1, 1, 3, 3), size=[4, 2], mode="bilinear", align_corners=False),
        Call(
            "scaled_dot_product_attention",
            FLOATING,
            query=t(1, 3, 4),
            key=t(1, 3, 4),
            value=t(1, 3, 2),
            attn_mask=None,
            is_causal=True,
            scale=None,
        ),
    ]


GROUPS = [pointwise, reductions, moves, products, layers]
