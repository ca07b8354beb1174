"""MiniLM in ONNX Runtime, with all its optimisations, on the texts of minilm.cpp: onnx_peer.py MODEL TOKENS... SECONDS"""

import os
import sys
from functools import partial

import numpy as np
import onnxruntime
from timed_rows import report


def main(model: str, *lengths: str, seconds: float) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    session = onnxruntime.InferenceSession(model, options)
    for length in lengths:
        ids = 1000 + 37 * np.arange(int(length))[None]
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        report(length, seconds, partial(session.run, None, inputs), lambda result: float(np.abs(result[0]).sum()))


if __name__ == "__main__":
    main(*sys.argv[1:-1], seconds=float(sys.argv[-1]))
