"""Records PyTorch's results for the calls in sample_calls.py: make_sample.py FOLDER. It needs PyTorch 2.13.

A case is one line of JSON: an op, its arguments, what it gives, and in float32 its gradients. Results are computed in
double precision from the same inputs, and rounded once.
"""

import base64
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from sample_calls import GROUPS, Call, Inputs, Number

TOLERANCES = {torch.float32: 2e-5, torch.complex64: 2e-5, torch.bfloat16: 1.6e-2, torch.int64: 2e-5}
DTYPE_NAMES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


def name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def encoded(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        data = value.detach().resolve_conj().resolve_neg().flatten().clone(memory_format=torch.contiguous_format)
        text = base64.b64encode(bytes(data.untyped_storage().tolist())).decode()
        strides = {} if value.is_contiguous() else {"strides": value.stride()}
        return {"dtype": name_of(value.dtype), "shape": value.shape, "data": text} | strides
    if isinstance(value, Number):
        return {type(value.value).__name__: value.value}
    if isinstance(value, list | tuple):
        return [encoded(item) for item in value]
    return {"float": value} if isinstance(value, float) else value


def each_tensor(value: Any, f: Callable[[torch.Tensor], Any]) -> Any:
    if isinstance(value, list | tuple):
        return [each_tensor(item, f) for item in value]
    return f(value) if isinstance(value, torch.Tensor) else value


def widened(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.complex128) if x.is_complex() else x.double().requires_grad_() if x.is_floating_point() else x


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def gradient_fields(wide: dict[str, Any], exact: Any) -> dict[str, Any]:
    seeds = [torch.randn(y.shape) if y.requires_grad else None for y in listed(exact)]
    if not any(seed is not None for seed in seeds) or any(y.is_complex() for y in listed(exact)):
        return {}
    torch.stack([(y * seed).sum() for y, seed in zip(listed(exact), seeds) if seed is not None]).sum().backward()
    grads = {
        name: encoded(each_tensor(value, lambda x: x.grad.float().contiguous()))
        for name, value in wide.items()
        if all(getattr(x, "grad", None) is not None for x in listed(value) or [None])
    }
    seed = encoded(seeds if isinstance(exact, list | tuple) else seeds[0])
    return {"grad_output": seed, "grads": grads, "grad_rtol": 1e-4, "grad_atol": 1e-4}


def cases_of(group: Callable[[Inputs], list[Call]]) -> Iterator[dict[str, Any]]:
    for dtype, tolerance in TOLERANCES.items():
        torch.manual_seed(1)
        for call in group(Inputs(dtype)):
            if dtype not in call.dtypes:
                continue
            wide = {name: each_tensor(value, widened) for name, value in call.arguments.items()}
            given, exact = call.run(call.arguments), call.run(wide)
            rounded = [y.to(like.dtype).contiguous() for y, like in zip(listed(exact), listed(given))]
            yield {
                "id": f"{call.op}/{name_of(dtype)}",
                "op": call.op,
                "args": {name: encoded(value) for name, value in call.arguments.items()},
                "expect": encoded(rounded if isinstance(exact, list | tuple) else rounded[0]),
                "rtol": tolerance,
                "atol": tolerance,
            } | (gradient_fields(wide, exact) if dtype == torch.float32 else {})


def promotion() -> dict[str, Any]:
    dtypes = {name: getattr(torch, name) for name in DTYPE_NAMES.split()}
    scalars = {"bool": True, "int": 1, "float": 1.0, "complex": 1j}

    def table(columns: dict[str, Any], f: Callable[[Any, Any], Any]) -> dict[str, Any]:
        return {row: {column: f(a, b) for column, b in columns.items()} for row, a in dtypes.items()}

    def beside_vector(dtype: torch.dtype, other: Any) -> str:
        return name_of(torch.result_type(torch.ones(1, dtype=dtype), other))

    return {
        "dtypes": table({key: key for key in ["itemsize", "is_signed", "is_floating_point", "is_complex"]}, getattr),
        "promote_types": table(dtypes, lambda a, b: name_of(torch.promote_types(a, b))),
        "can_cast": table(dtypes, torch.can_cast),
        "result_type_zero_dim": table(dtypes, lambda a, b: beside_vector(a, torch.ones((), dtype=b))),
        "result_type_scalar": table(scalars, beside_vector),
    }


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    files = {f"{group.__name__}.jsonl": list(cases_of(group)) for group in GROUPS} | {"promotion.json": [promotion()]}
    for name, lines in files.items():
        text = "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
