"""Shows tenet's tensors in gdb. Load it with `source tenet_printers.py`."""

import itertools
import math
import re
import struct
from collections.abc import Iterator

import gdb

# As the struct module reads one element of each dtype.
FORMATS = {
    "boolean": "?",
    "u8": "B",
    "u16": "H",
    "u32": "I",
    "u64": "Q",
    "i8": "b",
    "i16": "h",
    "i32": "i",
    "i64": "q",
    "f16": "e",
    "bf16": "H",
    "f32": "f",
    "f64": "d",
    "c64": "ff",
    "c128": "dd",
}


def integers(sizes: gdb.Value) -> list[int]:
    return [int(sizes["data_"][i]) for i in range(int(sizes["count_"]))]


def enumerator(value: gdb.Value) -> str:
    return str(value).rpartition("::")[2]


def element(dtype: str, address: int) -> str:
    memory = gdb.selected_inferior().read_memory(address, struct.calcsize(FORMATS[dtype]))
    parts = struct.unpack(FORMATS[dtype], memory)
    if dtype == "bf16":
        parts = struct.unpack("f", struct.pack("I", parts[0] << 16))
    value = complex(*parts) if len(parts) == 2 else parts[0]
    return str(value) if isinstance(value, int) else f"{value:g}"


class SizesPrinter:
    def __init__(self, sizes: gdb.Value) -> None:
        self.sizes = sizes

    def to_string(self) -> str:
        return str(integers(self.sizes))


class TensorPrinter:
    """Gives the layout, and the first elements in row-major order, as many as `set print elements` allows."""

    def __init__(self, handle: gdb.Value) -> None:
        self.layout = handle["record_"]

    def elements(self, dtype: str, sizes: list[int], strides: list[int]) -> Iterator[str]:
        for number in range(math.prod(sizes)):
            offset = 0
            for size, stride in zip(reversed(sizes), reversed(strides), strict=True):
                number, index = divmod(number, size)
                offset += index * stride
            yield element(dtype, int(self.layout["data"]) + offset * struct.calcsize(FORMATS[dtype]))

    def to_string(self) -> str:
        if not self.layout:
            return "tensor [0]"
        dtype, backend = enumerator(self.layout["dtype"]), enumerator(self.layout["device"]["backend"])
        sizes, strides = integers(self.layout["sizes"]), integers(self.layout["strides"])
        heading = f"{dtype} tensor {sizes}, strides {strides}"
        if backend != "CPU":
            return f"{heading}, on {backend}"
        shown = list(itertools.islice(self.elements(dtype, sizes, strides), gdb.parameter("print elements")))
        more = ", ..." if len(shown) < math.prod(sizes) else ""
        return f"{heading} = {{{', '.join(shown)}{more}}}"


def find_printer(value: gdb.Value) -> SizesPrinter | TensorPrinter | None:
    name = value.type.strip_typedefs().unqualified().tag or ""
    if name == "tenet::Sizes":
        return SizesPrinter(value)
    if re.fullmatch(r"tenet::(Tensor<.*>|AnyTensor)", name):
        return TensorPrinter(value["handle_"])
    if re.fullmatch(r"tenet::(Variable|Parameter)<tenet::(Tensor<.*>|AnyTensor) ?>", name):
        return TensorPrinter(value["state_"]["_M_ptr"]["value"])
    return None


gdb.pretty_printers.append(find_printer)
