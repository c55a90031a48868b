"""Writing a bundle: trace, check against torch, and then go to int8 if the dev rows allow."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import onnx
import onnx_ir

from polyhead.arrays import Batch
from polyhead.config.schema import BundlePrecision, Device, Precision
from polyhead.data.fields import Record
from polyhead.errors import require
from polyhead.export import checking, costs, quantizing, tracing
from polyhead.export.evidence import Evidence, spread
from polyhead.modeling.runtime import predictor_of
from polyhead.modeling.weights import load_model
from polyhead.serving.bundle import ENCODER, Graph, Runtime, load_bundle, stage_file
from polyhead.serving.manifest import HELPER, Manifest
from polyhead.serving.predictor import Predictor, with_help
from polyhead.serving.sessions import CPU
from polyhead.training.history import History

CHECKED_CHARACTERS, CALIBRATION_CHARACTERS = 8_000, 50_000
WIDE_LAYER = 96
"""A head's narrower layers take too little time to be worth rounding."""


class Bundler:
    """Once built, `folder` holds a checked fp32 bundle."""

    def __init__(self, checkpoint: Path, manifest: Manifest, folder: Path, evidence: Mapping[str, Evidence]) -> None:
        self.folder, self.evidence = folder, evidence
        helper = None
        if manifest.has_helper:
            helper = Bundler(checkpoint / HELPER, Manifest.load(checkpoint / HELPER), folder / HELPER, {}).source
        model = load_model(checkpoint, manifest)
        self.source: Predictor = predictor_of(model, manifest, helper)

        folder.mkdir(exist_ok=True)
        self.graphs, stages = {ENCODER: tracing.trace_encoder(model.encoder)}, {}
        for head, codec in manifest.codecs.items():
            graphs = tracing.trace_head(model, head, self._batch(head, codec.probes(checking.TRACED)))
            stages[head] = list(graphs)
            self.graphs |= {stage_file(head, stage): graph for stage, graph in graphs.items()}
        self.manifest = replace(manifest, bundle={"stages": stages})
        self.exact = self._write(self.graphs, "fp32")
        self.checked = 0
        for head in manifest.codecs:
            rows = spread(evidence.get(head, Evidence()).dev, CHECKED_CHARACTERS)
            self.checked += checking.compare(self.exact.only(head), self.source.only(head), rows)

    def settle(self, wanted: BundlePrecision, history: History) -> str:
        """Leave the bundle in its final precision, and say why."""
        if wanted == BundlePrecision.fp32:
            return "fp32, as asked."
        doubt = next(filter(None, map(costs.why_unmeasurable, self.evidence.values())), None)
        if doubt and wanted == BundlePrecision.auto:
            return f"fp32, since the cost of int8 cannot be measured: {doubt}. Give data.dev=FILE, or precision=int8."
        cheap = self._write(self._in_int8(), "int8")
        measured = [
            costs.measure(self.exact.only(head), cheap.only(head), own.dev, history)
            for head, own in self.evidence.items()
            if own.dev
        ]
        figures = f"From fp32 to int8, {'; '.join(map(str, measured))}." if measured else "Its cost is unmeasured."
        if wanted == BundlePrecision.int8:
            return f"int8, as asked. {figures}"
        if all(cost.small for cost in measured):
            return f"int8. {figures}"
        self._write(self.graphs, "fp32")
        return f"fp32, since int8 costs {costs.MAX_COST} or more. {figures}"

    def _in_int8(self) -> dict[str, onnx.ModelProto]:
        """The scales come from predicting a sample of the texts."""
        narrowest = {file: 1 if file == ENCODER else WIDE_LAYER for file in self.graphs}
        samples = {}
        for head, own in self.evidence.items():
            require(own.train or own.dev, f"int8 needs texts to set its scales, and {own.lack}. Give data.dev=FILE.")
            probes = self.manifest.codecs[head].probes([checking.story(self.manifest.tokenizer.window)])
            samples[head] = [*spread(own.train or own.dev, CALIBRATION_CHARACTERS), *probes]
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            for file, graph in self.graphs.items():
                save_graph(quantizing.watched(graph, narrowest[file]), Path(scratch, file))
            watchers = {file: quantizing.Watcher(Graph(Path(scratch, file))) for file in self.graphs}
            predictor = Runtime(self.manifest, watchers, CPU).predictor(self.exact.helper)
            for head, records in samples.items():
                predictor.only(head).predictions(records)
        return {file: quantizing.quantized(self.graphs[file], w.seen, narrowest[file]) for file, w in watchers.items()}

    def _batch(self, head: str, records: list[Record]) -> Batch:
        codec, tokenizer = self.source.manifest.codecs[head], self.source.manifest.tokenizer
        examples = codec.encode(with_help(self.source.helper if codec.has_helper else None, records), tokenizer, False)
        return Batch.of([example for example in examples if example.windows])

    def _write(self, graphs: Mapping[str, onnx.ModelProto], precision: str) -> Predictor:
        """Save the bundle, and load what is on disk as a user would."""
        for file, graph in graphs.items():
            save_graph(graph, self.folder / file)
        self.manifest.bundle["precision"] = precision
        self.manifest.save(self.folder)
        return load_bundle(self.folder, Manifest.load(self.folder), Device.cpu, Precision.auto)


def save_graph(model: onnx.ModelProto, path: Path) -> None:
    """An encoder's weights go beside it: protobuf holds only 2 GB, and ONNX Runtime maps such a file into memory."""
    data = path.with_name(f"{path.name}.data")
    data.unlink(missing_ok=True)  # an open session keeps the old file
    onnx_ir.save(onnx_ir.from_proto(model), path, external_data=data.name if path.name == ENCODER else None)
