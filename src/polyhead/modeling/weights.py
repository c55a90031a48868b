"""A model's tensors, to and from safetensors."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from polyhead.errors import PolyheadError, first_line, require
from polyhead.files import atomic
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import restore
from polyhead.serving.manifest import WEIGHTS, Manifest


def save_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    with atomic(path) as scratch:
        scratch.touch()
        mode = scratch.stat().st_mode  # safetensors would leave the file readable by its owner only
        try:
            save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, scratch, metadata)
        except SafetensorError as error:
            raise OSError(f"cannot write {path}: {first_line(error).rpartition(': ')[2]}") from error
        scratch.chmod(mode)


def load_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            return {name: file.get_tensor(name) for name in file.keys()}, file.metadata()  # noqa: SIM118
    except (SafetensorError, FileNotFoundError) as error:
        raise PolyheadError(f"{path} is missing or damaged: {first_line(error)}") from error


def load_model(folder: Path, manifest: Manifest) -> Model:
    require(not manifest.bundle, f"{folder} is an exported bundle. Name the checkpoint that it came from.")
    tensors, _ = load_tensors(folder / WEIGHTS)
    model = Model(restore(manifest.encoder, under("encoder.network.", tensors)), manifest.codecs)
    for name, head in model.heads.items():
        head.load_state_dict(under(f"heads.{name}.", tensors))
    return model.eval()


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
