"""Where a corpus is published, and fetching a verified copy."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from polyhead.data.fields import Record
from polyhead.data.grids import Numbered
from polyhead.errors import PolyheadError, first_line

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    folder: str
    url: str
    """The folder at a fixed commit that the files' paths start from."""
    checksums: Mapping[str, str]
    """Each file's path and SHA-256. `archive.zip!member` is a file inside an archive."""
    terms: str
    splits: Mapping[str, Callable[["Corpus"], Iterable[Record]]]

    def rows(self, split: str) -> Numbered:
        return enumerate(self.splits[split](self), 1)

    def lines(self, name: str) -> list[str]:
        return self.file(name).read_text(encoding="utf-8").split("\n")

    def file(self, name: str) -> Path:
        """The named file, from `$POLYHEAD_DATA` or else the user's cache, downloaded if need be."""
        import pooch

        path, checksum = next(item for item in self.checksums.items() if f"/{item[0]}".endswith(f"/{name}"))
        root = os.environ.get("POLYHEAD_DATA")
        if root and (local := Path(root, self.folder, name).expanduser()).is_file():
            if pooch.file_hash(local) != checksum:
                raise PolyheadError(f"{local} differs from the published file. Remove it to have it downloaded.")
            return local
        cache = Path(pooch.os_cache("polyhead"), self.folder)
        if not (cache / name).exists():
            log.info("Downloading %s. %s", name, self.terms)
        pooch.get_logger().setLevel(logging.WARNING)
        path, _, member = path.partition("!")

        def download(url: str, target: str, _: object) -> None:
            pooch.HTTPDownloader()(url, target, None)
            if member:
                with ZipFile(target) as archive:
                    content = archive.read(member)
                Path(target).write_bytes(content)

        try:
            place = cache / name
            return Path(
                pooch.retrieve(
                    f"{self.url}/{path}", f"sha256:{checksum}", place.name, place.parent, downloader=download
                )
            )
        except (ValueError, KeyError, BadZipFile) as error:
            raise PolyheadError(f"the download of {name} does not match its checksum, and was discarded.") from error
        except OSError as error:
            raise PolyheadError(
                f"cannot download {self.url}/{path} ({first_line(error)[:80]}). "
                f"Put the file in $POLYHEAD_DATA/{self.folder}/."
            ) from error


def split_of(key: str, dev: float, test: float) -> str:
    """For a corpus with no splits of its own: the one that a hash of `key` falls in, whatever the seed."""
    place = int.from_bytes(hashlib.sha256(key.encode()).digest()[:4]) / 2**32
    return "test" if place < test else "dev" if place < test + dev else "train"
