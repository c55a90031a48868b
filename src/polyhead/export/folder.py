"""An export's `out` folder. It gets nothing until the export has passed its checks."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polyhead.errors import require
from polyhead.evaluation.overlap import SEEN
from polyhead.export.card import CARD, MARK
from polyhead.serving.manifest import HELPER, MANIFEST
from polyhead.training.history import CONFIG

OWN = (MANIFEST, "*.onnx", "*.onnx.data", HELPER, SEEN, "config.json", "model.safetensors", "tokenizer*.json")


def check_free(out: Path, overwrite: bool) -> None:
    require(out.is_dir() or not out.exists(), f"{out} is a file. Choose another out=.")
    if out.exists() and any(out.iterdir()):
        exported = (out / CARD).is_file() and MARK.encode() in (out / CARD).read_bytes() and not (out / CONFIG).exists()
        require(exported, f"{out} holds other files. Choose a new or empty folder as out=.")
        require(overwrite, f"{out} already holds an export. Choose another out=, or replace it with overwrite=true.")


@contextmanager
def publishing(out: Path) -> Iterator[Path]:
    """Yield a scratch folder. If the block succeeds, its files replace an earlier export's, the manifest last."""
    out = out.resolve()
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", f".{out.name}.", out.parent) as scratch:
        yield Path(scratch)
        out.mkdir(exist_ok=True)
        for old in [path for pattern in OWN for path in out.glob(pattern)]:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
        for new in sorted(Path(scratch).iterdir(), key=lambda path: (path.name == MANIFEST, path.name != CARD)):
            shutil.move(new, out / new.name)
