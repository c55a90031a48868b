"""Running a model with torch, behind the predictor."""

from pathlib import Path

from polyhead.config.schema import Device, Precision
from polyhead.modeling.hardware import choose_device, choose_dtype, keep_freed_memory
from polyhead.modeling.model import Model
from polyhead.modeling.weights import load_model
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor


def predictor_of(model: Model, manifest: Manifest) -> Predictor:
    return Predictor(manifest, model.infer, model.encoder.token_budget)


def load_predictor(folder: Path, manifest: Manifest, device: Device, precision: Precision) -> Predictor:
    keep_freed_memory()
    model = load_model(folder, manifest).to(choose_device(device))
    model.encoder.compute_in(choose_dtype(precision, model.encoder.device))
    return predictor_of(model, manifest)
