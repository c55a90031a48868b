"""Whether a model has seen the rows that it is scored on. Its folder keeps a hash of each, and no text."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from polyhead.arrays import Array
from polyhead.data.fields import Record
from polyhead.errors import PolyheadError
from polyhead.files import atomic
from polyhead.tasks.codec import Codec

SEEN = "seen.npz"
TRAINING, DEV = "training", "dev"


def fingerprints(codec: Codec, records: Iterable[Record]) -> Array:
    identities = map(codec.identity(), records)
    return np.fromiter((int.from_bytes(blake2b(own.encode(), digest_size=8).digest()) for own in identities), np.uint64)


def save_seen(folder: Path, parts: Iterable[Mapping[str, Array]]) -> None:
    parts = [part for part in parts if part]
    training, dev = (np.unique(np.concatenate([part[name] for part in parts])) for name in (TRAINING, DEV))
    with atomic(folder / SEEN) as scratch, scratch.open("wb") as file:
        np.savez(file, training=training, dev=dev)


def load_seen(folder: Path) -> dict[str, Array]:
    """Empty, if the folder does not say."""
    if not (folder / SEEN).is_file():
        return {}
    try:
        with np.load(folder / SEEN, allow_pickle=False) as saved:
            return {name: saved[name] for name in (TRAINING, DEV)}
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise PolyheadError(f"{folder / SEEN} is damaged. The model works without it.") from error
