"""Turn a checkpoint into a bundle that is faster and needs no torch.

examples:
  polyhead export checkpoint=checkpoints/tickets out=bundles/tickets
  polyhead predict checkpoint=bundles/tickets input=new.csv

settings:
  checkpoint=DIR          a training run's out folder
  out=DIR                 where the bundle goes (default: the checkpoint's name with -bundle)
  head=NAME               only this head of a model that has several
  precision=int8|fp32     (default: int8 if it costs under 0.5 points on the dev rows, otherwise fp32)
  data.dev=FILE           labelled rows that training never saw (default: the run's own dev rows)
  data.columns.text=NAME  the column that holds a field (default: as in training)
  data.sheet=NAME         the sheet of a workbook
  format=transformers     a classifier or a tagger as a folder for transformers.pipeline
  overwrite=true          replace an earlier export in out
"""

import logging
from pathlib import Path

from polyhead.config.schema import BundlePrecision, ExportConfig, ExportFormat
from polyhead.errors import require, require_training

SCHEMA = ExportConfig
log = logging.getLogger(__name__)


def run(config: ExportConfig) -> None:
    require_training("export")

    from polyhead.evaluation.overlap import load_seen, save_seen
    from polyhead.export.card import CARD, model_card
    from polyhead.export.evidence import gather
    from polyhead.export.folder import check_free, publishing
    from polyhead.files import write_text
    from polyhead.serving.manifest import Manifest
    from polyhead.serving.predictor import sole_head
    from polyhead.training.history import History

    checkpoint, stock = Path(config.checkpoint).expanduser(), config.format == ExportFormat.transformers
    manifest = Manifest.load(checkpoint).only(config.head)
    require(not manifest.bundle, f"{checkpoint} is already a bundle. Name the checkpoint that it came from.")
    useful = not any(codec.auxiliary for codec in manifest.codecs.values())
    require(useful, f"{checkpoint} is an adapted encoder, with no task. Train one from it first, with init=.")
    require(not (stock and config.precision == BundlePrecision.int8), "format=transformers is always fp32.")
    out = Path(config.out or f"{checkpoint.resolve()}-{config.format}").expanduser()
    check_free(out, config.overwrite)
    history, name = History.read(checkpoint), out.resolve().name
    evidence = {head: gather(config, manifest, history, head) for head in manifest.codecs}

    with publishing(out) as folder:
        if stock:
            from polyhead.export.stock import StockWriter

            writer = StockWriter(checkpoint, manifest, folder)
            notes, usage = writer.write(evidence[sole_head(manifest)[0]], history), writer.usage(name)
        else:
            from polyhead.export.bundling import Bundler

            log.info("Tracing the model, and checking the graphs against torch")
            bundler = Bundler(checkpoint, manifest, folder, evidence)
            notes = [f"In fp32, the graphs gave torch's predictions on {bundler.checked} inputs that were not traced."]
            notes.append(f"Precision: {bundler.settle(config.precision, history)}")
            if seen := load_seen(checkpoint):
                save_seen(folder, [seen])
            usage = f"polyhead.load({name!r}).predict([...])"
        write_text(folder / CARD, model_card(name, manifest, history, usage, notes))
    log.info("%s\nSaved to %s", "\n".join(notes), out)
