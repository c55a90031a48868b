"""Public corpora: where each is published, and fetching a verified copy."""

import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from polyhead.data.grids import Numbered
from polyhead.errors import PolyheadError, first_line

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    folder: str
    url: str
    """The folder at a fixed commit that the files' paths start from."""
    checksums: Mapping[str, str]
    """Each file's path and SHA-256."""
    terms: str
    splits: Mapping[str, Callable[["Corpus"], Numbered]]

    def file(self, name: str) -> Path:
        """The named file, from `$POLYHEAD_DATA` or else the user's cache, downloaded if need be."""
        import pooch

        path, checksum = next(item for item in self.checksums.items() if PurePosixPath(item[0]).name == name)
        root = os.environ.get("POLYHEAD_DATA")
        if root and (local := Path(root, self.folder, name).expanduser()).is_file():
            if pooch.file_hash(local) != checksum:
                raise PolyheadError(f"{local} differs from the published file. Remove it to have it downloaded.")
            return local
        cache = Path(pooch.os_cache("polyhead"), self.folder)
        if not (cache / name).exists():
            log.info("Downloading %s. %s", name, self.terms)
        pooch.get_logger().setLevel(logging.WARNING)
        try:
            return Path(pooch.retrieve(f"{self.url}/{path}", f"sha256:{checksum}", name, cache))
        except ValueError as error:
            raise PolyheadError(f"the download of {name} does not match its checksum, and was discarded.") from error
        except OSError as error:
            raise PolyheadError(
                f"cannot download {self.url}/{path} ({first_line(error)[:80]}). "
                f"Put the file in $POLYHEAD_DATA/{self.folder}/."
            ) from error
