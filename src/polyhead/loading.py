"""Opening a checkpoint or a bundle, each with the runtime that it needs."""

from pathlib import Path

from polyhead.config.schema import Device, Precision
from polyhead.errors import require_training
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor


def open_predictor(
    folder: Path, manifest: Manifest, device: Device, precision: Precision, helper: Predictor | None = None
) -> Predictor:
    """A `helper` that is already open stands in for a checkpoint's copy."""
    if manifest.bundle:
        from polyhead.serving.bundle import load_bundle

        return load_bundle(folder, manifest, device, precision)
    require_training(f"{folder} is a checkpoint, not an exported bundle. Running it")

    from polyhead.modeling.runtime import load_predictor

    return load_predictor(folder, manifest, device, precision, helper)
