"""Other ways to run an encoder on raw text, as a function, a command or a server.

    python scripts/peers.py NAME FOLDER predict INPUT.jsonl OUTPUT.jsonl
    python scripts/peers.py NAME FOLDER serve PORT

`prepare` fills the folder. A peer has an untrained classifier's head, and does no cleaning, checking or decoding.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from polyhead.serving.threads import cores

Predict = Callable[[list[str]], list[Any]]
Inputs = dict[str, np.ndarray]
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # OpenVINO and NNCF then do without it


def prepare(names: list[str], encoder: dict[str, Any], reader: Any, sample: list[str], folder: Path) -> None:
    """The same architecture and tokenizer, with random weights. No timing includes this export and quantising."""
    import torch
    import transformers

    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=reader.backend, model_max_length=reader.window)
    config = transformers.AutoConfig.for_model(**encoder)
    model = transformers.AutoModelForSequenceClassification.from_config(config, attn_implementation="eager")
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    if any(name.startswith(("onnxruntime", "openvino")) for name in names):
        import onnx
        from onnxruntime.quantization import quantize_dynamic

        example = {name: torch.ones(3, 7, dtype=torch.long) for name in ("input_ids", "attention_mask")}
        shapes = {name: dict.fromkeys((0, 1), torch.export.Dim.AUTO) for name in example}
        exact = folder / "exact.onnx"
        torch.onnx.export(
            model.eval(), (), exact, kwargs=example, dynamic_shapes=shapes, opset_version=18, verbose=False
        )
        graph = onnx.load(exact)
        del graph.graph.value_info[:]  # the quantiser transposes weights without updating these
        quantize_dynamic(graph, folder / "int8.onnx")
    if "openvino" in names:
        import nncf
        import openvino as ov

        batches = nncf.Dataset(list(batcher(folder, 8)(sample[:64])))
        quantized = nncf.quantize(ov.Core().read_model(exact), batches, model_type=nncf.ModelType.TRANSFORMER)
        ov.save_model(quantized, folder / "int8.xml")


def batcher(folder: Path, size: int, by_length: bool = True) -> Callable[[list[str]], Iterator[Inputs]]:
    """Padded batches of windows, which cover all of a long text."""
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    window = json.loads((folder / "tokenizer_config.json").read_bytes())["model_max_length"]
    tokenizer.no_padding()
    tokenizer.enable_truncation(window, stride=window // 8)

    def batches(texts: list[str]) -> Iterator[Inputs]:
        windows = [part.ids for text in tokenizer.encode_batch_fast(texts) for part in (text, *text.overflowing)]
        windows = sorted(windows, key=len) if by_length else windows
        for start in range(0, len(windows), size):
            lengths = np.array([len(ids) for ids in windows[start : start + size]])
            real = np.arange(lengths.max()) < lengths[:, None]
            ids = np.zeros(real.shape, np.int64)
            ids[real] = np.concatenate(windows[start : start + size])
            yield {"input_ids": ids, "attention_mask": real.astype(np.int64)}

    return batches


def pipeline(folder: Path) -> Predict:
    """As it comes. It reads only a text's first window."""
    import transformers

    return transformers.pipeline("text-classification", str(folder), truncation=True)


def torch_pass(folder: Path) -> Predict:
    """transformers' model on sorted batches, with Polyhead's device, precision and allocator setting."""
    import torch
    from transformers import AutoModelForSequenceClassification

    from polyhead.config.schema import Device, Precision
    from polyhead.modeling.hardware import choose_device, choose_dtype, keep_freed_memory

    keep_freed_memory()
    device = choose_device(Device.auto)
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=choose_dtype(Precision.auto, device))
    model, batches = model.to(device), batcher(folder, 32 if device.type == "cpu" else 256)

    @torch.inference_mode()
    def predict(texts: list[str]) -> list[Any]:
        tensors = ({name: torch.as_tensor(ids).to(device) for name, ids in each.items()} for each in batches(texts))
        return torch.cat([model(**batch).logits for batch in tensors]).tolist()

    return predict


def onnx_runtime(folder: Path, tuned: bool) -> Predict:
    """Dynamic int8. Tuned, it has sorted batches of 8 and one stream for each core."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if tuned else cores()
    run = partial(onnxruntime.InferenceSession(folder / "int8.onnx", options).run, None)
    batches, pool = batcher(folder, 8 if tuned else 32, tuned), ThreadPoolExecutor(cores() if tuned else 1)
    return lambda texts: [row for [logits] in pool.map(run, batches(texts)) for row in logits.tolist()]


def openvino(folder: Path) -> Predict:
    """Static int8 in throughput mode, on sorted batches of 8. Needs `pip install openvino nncf`."""
    import openvino as ov

    queue = ov.AsyncInferQueue(ov.compile_model(folder / "int8.xml", "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"}))
    queue.set_callback(lambda request, found: found.extend(request.get_output_tensor().data.tolist()))
    batches = batcher(folder, 8)

    def predict(texts: list[str]) -> list[Any]:
        found: list[Any] = []
        for batch in batches(texts):
            queue.start_async(batch, found)
        queue.wait_all()
        return found

    return predict


PEERS: dict[str, Callable[[Path], Predict]] = {
    "pipeline": pipeline,
    "torch": torch_pass,
    "onnxruntime-default": partial(onnx_runtime, tuned=False),
    "onnxruntime": partial(onnx_runtime, tuned=True),
    "openvino": openvino,
}


def texts_of(records: list[dict[str, Any]]) -> list[str]:
    """An answer and its references are read as one text."""
    return [record.get("text") or " ".join([record["answer"], *record.get("reference", [])]) for record in records]


def predict_file(predict: Predict, source: str, target: str) -> None:
    with Path(source).open() as lines, Path(target).open("w") as output:
        while records := [json.loads(line) for line in islice(lines, 2048)]:
            output.writelines(json.dumps(found) + "\n" for found in predict(texts_of(records)))


def serve(predict: Predict, port: str) -> None:
    import uvicorn
    from fastapi import FastAPI, Request, Response

    app = FastAPI()

    @app.post("/predict")
    async def answer(request: Request) -> Response:  # one at a time: from FastAPI's threads, torch is slower
        return Response(json.dumps(predict(texts_of(await request.json()))))

    uvicorn.run(app, port=int(port), log_level="warning", timeout_keep_alive=3600)


if __name__ == "__main__":
    _, name, place, verb, *arguments = sys.argv
    {"predict": predict_file, "serve": serve}[verb](PEERS[name](Path(place)), *arguments)
