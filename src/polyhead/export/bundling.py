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
from polyhead.serving.bundle import ENCODER, Graph, load_bundle, rectangles, stage_file
from polyhead.serving.manifest import HELPER, Manifest
from polyhead.serving.predictor import Predictor, with_help
from polyhead.training.history import History

CHECKED_CHARACTERS, CALIBRATION_CHARACTERS = 8_000, 50_000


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
        self.encoder = tracing.trace_encoder(model.encoder)
        save_encoder(self.encoder, folder / ENCODER)
        stages = {}
        for head, codec in manifest.codecs.items():
            graphs = tracing.trace_head(model, head, self._batch(head, codec.probes(checking.TRACED)))
            stages[head] = list(graphs)
            for stage, graph in graphs.items():
                onnx.save(graph, folder / stage_file(head, stage))
        self.manifest = replace(manifest, bundle={"stages": stages})
        self.exact = self._open("fp32")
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
        save_encoder(quantizing.quantized(self.encoder, self._calibrate()), self.folder / ENCODER)
        cheap = self._open("int8")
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
        save_encoder(self.encoder, self.folder / ENCODER)
        self._open("fp32")
        return f"fp32, since int8 costs {costs.MAX_COST} or more. {figures}"

    def _calibrate(self) -> dict[str, quantizing.Seen]:
        batches = []
        for head, own in self.evidence.items():
            require(own.train or own.dev, f"int8 needs texts to set its scales, and {own.lack}. Give data.dev=FILE.")
            probes = self.manifest.codecs[head].probes([checking.story(self.manifest.tokenizer.window)])
            batches.append(self._batch(head, [*spread(own.train or own.dev, CALIBRATION_CHARACTERS), *probes]))
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            save_encoder(quantizing.watched(self.encoder), Path(scratch, ENCODER))
            graph = Graph(Path(scratch, ENCODER))
            return quantizing.observe(graph(call.inputs) for batch in batches for call in rectangles(batch.tokens, 512))

    def _batch(self, head: str, records: list[Record]) -> Batch:
        codec, tokenizer = self.source.manifest.codecs[head], self.source.manifest.tokenizer
        examples = codec.encode(with_help(self.source.helper if codec.has_helper else None, records), tokenizer, False)
        return Batch.of([example for example in examples if example.windows])

    def _open(self, precision: str) -> Predictor:
        """Name the precision in the folder's manifest, and load what is on disk as a user would."""
        self.manifest.bundle["precision"] = precision
        self.manifest.save(self.folder)
        return load_bundle(self.folder, Manifest.load(self.folder), Device.cpu, Precision.auto)


def save_encoder(model: onnx.ModelProto, path: Path) -> None:
    """The weights go beside the graph: protobuf holds only 2 GB, and ONNX Runtime maps such a file into memory."""
    data = path.with_name(f"{path.name}.data")
    data.unlink(missing_ok=True)  # an open session keeps the old file
    onnx_ir.save(onnx_ir.from_proto(model), path, external_data=data.name)
