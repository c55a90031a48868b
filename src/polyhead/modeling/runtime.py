"""Running a model with torch, behind the predictor."""

from pathlib import Path

from polyhead.config.schema import Device, Precision
from polyhead.modeling.hardware import choose_device, choose_dtype, keep_freed_memory
from polyhead.modeling.model import Model
from polyhead.modeling.weights import load_model
from polyhead.serving.manifest import HELPER, Manifest
from polyhead.serving.predictor import Predictor


def predictor_of(model: Model, manifest: Manifest, helper: Predictor | None = None) -> Predictor:
    return Predictor(manifest, model.infer, model.encoder.token_budget, helper)


def load_predictor(
    folder: Path, manifest: Manifest, device: Device, precision: Precision, helper: Predictor | None = None
) -> Predictor:
    """A `helper` that is already open stands in for the checkpoint's copy."""
    keep_freed_memory()
    model = load_model(folder, manifest).to(choose_device(device))
    model.encoder.compute_in(choose_dtype(precision, model.encoder.device))
    if not helper and manifest.has_helper:
        helper = load_predictor(folder / HELPER, Manifest.load(folder / HELPER), device, precision)
    return predictor_of(model, manifest, helper)
