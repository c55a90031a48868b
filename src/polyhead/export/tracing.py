"""The model's encoder, and each stage of its heads, as ONNX graphs for inputs of any size."""

import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import onnx
import torch
from onnxscript import optimizer
from torch import Tensor, nn
from torch.export import Dim

from polyhead.arrays import Batch
from polyhead.errors import PolyheadError, first_line
from polyhead.modeling.encoder import Encoder
from polyhead.modeling.model import Model
from polyhead.tasks.stages import Values

OPSET = 23


def trace_encoder(encoder: Encoder) -> onnx.ModelProto:
    ids = torch.arange(3, 24).view(3, 7)
    example = {"ids": ids, "types": torch.zeros_like(ids), "reads": torch.arange(5)}
    return _trace(encoder, lambda values: {"vectors": encoder.rectangle(**values)}, example)


def trace_head(model: Model, name: str, batch: Batch) -> dict[str, onnx.ModelProto]:
    """By stage. Each is traced on the values that it first gets from this batch."""
    stages, graphs = model.stages(name), {}

    def tracing(stage: str, values: Values) -> Values:
        if stage not in graphs:
            graphs[stage] = _trace(model.heads[name], lambda own: stages.run(stage, own), values)
        return stages.run(stage, values)

    with torch.no_grad():
        model.run_head(name, model.encoder(batch.tokens), batch, replace(stages, run=tracing))
    return graphs


class _Function(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[[Values], Values], names: list[str]) -> None:
        super().__init__()
        self.owner, self.function, self.names = owner, function, names

    def forward(self, tensors: list[Tensor]) -> list[Tensor]:
        outputs = self.function(dict(zip(self.names, tensors, strict=True)))
        return [output.clone() for output in outputs.values()]  # an input that is also an output would lose its name


def _trace(owner: nn.Module, function: Callable[[Values], Values], example: Mapping[str, Tensor]) -> onnx.ModelProto:
    """`owner` holds the function's weights."""
    for name in ("torch.onnx", "torch.export", "torch.fx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    tensors = [tensor.clone(memory_format=torch.contiguous_format) for tensor in example.values()]
    try:
        with torch.no_grad(), warnings.catch_warnings(action="ignore"):
            program: Any = torch.onnx.export(
                _Function(owner, function, list(example)).eval(),
                (tensors,),
                input_names=list(example),
                output_names=[f"out.{name}" for name in function(example)],
                dynamic_shapes=([dict.fromkeys(range(tensor.ndim), Dim.AUTO) for tensor in tensors],),
                opset_version=OPSET,
                optimize=False,
                verbose=False,
            )
    except torch.onnx.errors.OnnxExporterError as error:
        raise PolyheadError(f"this model cannot be written as ONNX: {first_line(error.__cause__ or error)}") from error
    graph = program.model.graph
    optimizer.optimize_ir(program.model, input_size_limit=1 << 30, output_size_limit=1 << 30)
    for unused in [value for value in graph.inputs if not value.uses()]:
        graph.inputs.remove(unused)
    for node in graph:
        node.metadata_props.clear()  # stack traces, with the exporting machine's paths
    return program.model_proto
