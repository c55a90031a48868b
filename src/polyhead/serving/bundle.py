"""Running an exported bundle with ONNX Runtime, behind the predictor.

The encoder gets windows of one exact length at a time. So nothing is padded or masked, and a window's
vectors have the same bits whatever else is in the call.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from polyhead.arrays import Array, Batch, Tokens, starts
from polyhead.config.schema import Device, Precision
from polyhead.errors import require
from polyhead.serving.manifest import HELPER, Manifest
from polyhead.serving.predictor import Predictor
from polyhead.serving.sessions import CPU, CUDA, has_cuda, open_session
from polyhead.serving.threads import side_by_side
from polyhead.tasks.stages import Stages, Values

ENCODER = "encoder.onnx"
CALL_TOKENS = {CPU: 512, CUDA: 16384}
"""On a CPU, a call's vectors should fit the core's cache."""
BATCH_TOKENS = {CPU: 2048, CUDA: 16384}


def stage_file(head: str, stage: str) -> str:
    return f"head.{head}.{stage}.onnx"


class Rectangle(NamedTuple):
    """One call of the encoder."""

    inputs: dict[str, Array]
    places: Array
    """Where its vectors go among the batch's reads."""


def rectangles(tokens: Tokens, budget: int) -> Iterator[Rectangle]:
    """Longest windows first, so that the cores finish together."""
    firsts, place_of = starts(tokens.lengths), np.full(len(tokens.ids), -1)
    place_of[tokens.reads] = np.arange(len(tokens.reads))
    for length in np.unique(tokens.lengths)[::-1]:
        alike = firsts[tokens.lengths == length]
        for own in np.array_split(alike, -(-len(alike) // max(budget // length, 1))):
            grid = own[:, None] + np.arange(length)  # (windows, length)
            places = place_of[grid.ravel()]
            if len(reads := np.flatnonzero(places >= 0)):
                yield Rectangle({"ids": tokens.ids[grid], "types": tokens.types[grid], "reads": reads}, places[reads])


def encode(encoder: Callable[[Values], Values], tokens: Tokens, budget: int) -> Array:
    """-> (reads, width)"""
    calls = list(rectangles(tokens, budget))
    found = side_by_side("graphs", encoder, [call.inputs for call in calls])
    vectors = np.concatenate([each["vectors"] for each in found])
    return vectors[np.concatenate([call.places for call in calls]).argsort()]


class Graph:
    def __init__(self, path: Path, provider: str = CPU) -> None:
        self.session = open_session(path, provider)
        self.inputs = [value.name for value in self.session.get_inputs()]
        self.outputs = [value.name.removeprefix("out.") for value in self.session.get_outputs()]

    def __call__(self, values: Values) -> dict[str, Array]:
        found = self.session.run(None, {name: values[name] for name in self.inputs})
        return dict(zip(self.outputs, found, strict=True))


class Runtime:
    def __init__(self, manifest: Manifest, graphs: Mapping[str, Callable[[Values], Values]], provider: str) -> None:
        """The `graphs` are by their files' names."""
        self.manifest, self.graphs, self.provider = manifest, graphs, provider

    def predictor(self, helper: Predictor | None) -> Predictor:
        return Predictor(
            self.manifest, self.infer, BATCH_TOKENS[self.provider], helper, partial(side_by_side, "batches")
        )

    def infer(self, batches: Mapping[str, Batch]) -> dict[str, Values]:
        tokens, outputs = next(iter(batches.values())).tokens, {}
        vectors = encode(self.graphs[ENCODER], tokens, CALL_TOKENS[self.provider])
        for head, batch in batches.items():
            stages = Stages(partial(self._run, head), np.concatenate, map=partial(side_by_side, "graphs"))
            inputs = batch.inputs | {"vectors": vectors[batch.inputs["reads"]]}
            outputs[head] = self.manifest.codecs[head].flow(stages, inputs)
        return outputs

    def _run(self, head: str, stage: str, values: Values) -> Values:
        return self.graphs[stage_file(head, stage)](values)


def load_bundle(folder: Path, manifest: Manifest, device: Device, precision: Precision) -> Predictor:
    own = manifest.bundle["precision"]
    require(
        precision in (Precision.auto, own), f"this bundle computes in {own}. Export it again for another precision."
    )
    if device == Device.cuda:
        require(has_cuda(), "device=cuda needs the package onnxruntime-gpu in the place of onnxruntime.")
        require(own != "int8", "an int8 bundle runs on a CPU. For a GPU, export it with precision=fp32.")
    helper = None
    if manifest.has_helper:
        helper = load_bundle(folder / HELPER, Manifest.load(folder / HELPER), device, Precision.auto)
    provider = CUDA if device != Device.cpu and own != "int8" and has_cuda() else CPU
    encoder = Graph(folder / ENCODER, provider)
    used = encoder.session.get_providers()[0]  # ONNX Runtime falls back to the CPU
    require(device != Device.cuda or used == CUDA, "device=cuda, but ONNX Runtime cannot use a GPU. Use device=cpu.")
    files = [stage_file(head, stage) for head in manifest.codecs for stage in manifest.bundle["stages"][head]]
    heads = {file: Graph(folder / file) for file in files}  # they are small, and always run on the CPU
    return Runtime(manifest, {ENCODER: encoder, **heads}, used).predictor(helper)
