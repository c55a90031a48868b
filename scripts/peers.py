"""Other ways to run an encoder on raw text. Each takes the encoder's name and sample texts, and gives a function.

They have an untrained classifier's head or none, and do no preprocessing or decoding.
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from polyhead.serving.sessions import onnxruntime
from polyhead.serving.threads import cores

Predict = Callable[[list[str]], object]


def pipeline(encoder: str, _: list[str], tuned: bool) -> Predict:
    import torch
    import transformers

    from polyhead.config.schema import Device, Precision
    from polyhead.modeling.hardware import choose_device, choose_dtype, keep_freed_memory

    dtype = choose_dtype(Precision.auto, choose_device(Device.auto)) if tuned else torch.float32
    if tuned:
        keep_freed_memory()
    run = transformers.pipeline("text-classification", encoder, dtype=dtype, truncation=True)
    return (lambda texts: run(sorted(texts, key=len), batch_size=32)) if tuned else run


def batcher(encoder: str, size: int, by_length: bool) -> Callable[[list[str]], Iterator[dict[str, np.ndarray]]]:
    """Padded batches of windows, which cover all of a long text."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(encoder)

    def batches(texts: list[str]) -> Iterator[dict[str, np.ndarray]]:
        windows = tokenizer(texts, truncation=True, max_length=512, stride=64, return_overflowing_tokens=True).input_ids
        windows = sorted(windows, key=len) if by_length else windows
        for start in range(0, len(windows), size):
            yield dict(tokenizer.pad({"input_ids": windows[start : start + size]}, return_tensors="np"))

    return batches


def torch_pass(encoder: str, _: list[str], by_length: bool) -> Predict:
    import torch
    from transformers import AutoModel

    model, batches = AutoModel.from_pretrained(encoder), batcher(encoder, 32, by_length)

    @torch.inference_mode()
    def predict(texts: list[str]) -> None:
        for batch in batches(texts):
            model(**{name: torch.as_tensor(values) for name, values in batch.items()})

    return predict


def write_onnx(encoder: str, path: Path) -> Path:
    import torch
    from transformers import AutoModelForSequenceClassification

    model = AutoModelForSequenceClassification.from_pretrained(encoder, attn_implementation="eager").eval()
    example = {name: torch.ones(3, 7, dtype=torch.long) for name in ("input_ids", "attention_mask")}
    shapes = {name: dict.fromkeys((0, 1), torch.export.Dim.AUTO) for name in example}
    torch.onnx.export(model, (), path, kwargs=example, dynamic_shapes=shapes, opset_version=18, verbose=False)
    return path


def onnx_runtime(encoder: str, _: list[str], tuned: bool) -> Predict:
    """Dynamic int8. Tuned, it has sorted batches of 8 and one stream for each core."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if tuned else cores()
    with tempfile.TemporaryDirectory() as scratch:
        model = onnx.load(write_onnx(encoder, Path(scratch, "exact.onnx")))
        del model.graph.value_info[:]  # the quantiser transposes weights without updating these
        quantize_dynamic(model, Path(scratch, "int8.onnx"))
        session = onnxruntime.InferenceSession(Path(scratch, "int8.onnx"), options)
    batches, pool = batcher(encoder, 8 if tuned else 32, tuned), ThreadPoolExecutor(cores() if tuned else 1)
    return lambda texts: list(pool.map(partial(session.run, None), batches(texts)))


def openvino(encoder: str, sample: list[str]) -> Predict:
    """Static int8 in throughput mode, on sorted batches of 8. Needs `pip install openvino nncf`."""
    sys.modules["openvino_telemetry"] = None  # both then do without it
    import nncf
    import openvino as ov

    batches = batcher(encoder, 8, by_length=True)
    with tempfile.TemporaryDirectory() as scratch:
        model: Any = ov.Core().read_model(write_onnx(encoder, Path(scratch, "exact.onnx")))
        model = nncf.quantize(model, nncf.Dataset(list(batches(sample[:32]))), model_type=nncf.ModelType.TRANSFORMER)
        queue = ov.AsyncInferQueue(ov.compile_model(model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"}))

    def predict(texts: list[str]) -> None:
        for batch in batches(texts):
            queue.start_async(batch)
        queue.wait_all()

    return predict


PEERS: dict[str, Callable[[str, list[str]], Predict]] = {
    "pipeline": partial(pipeline, tuned=False),
    "pipeline+tuned": partial(pipeline, tuned=True),
    "torch": partial(torch_pass, by_length=False),
    "torch+sorted": partial(torch_pass, by_length=True),
    "onnxruntime": partial(onnx_runtime, tuned=False),
    "onnxruntime+tuned": partial(onnx_runtime, tuned=True),
    "openvino": openvino,
}
