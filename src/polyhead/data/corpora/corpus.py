"""Where a corpus is published, and fetching a verified copy."""

import hashlib
import logging
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from zipfile import BadZipFile, ZipFile

from polyhead.data.fields import Record, fold
from polyhead.data.grids import Numbered
from polyhead.errors import PolyheadError, first_line, require
from polyhead.files import atomic

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Corpus:
    folder: str
    url: str
    """The folder at a fixed commit that the files' paths start from."""
    checksums: Mapping[str, str]
    """Each file's path and SHA-256. `archive.zip!member` is a file inside an archive.

    `archive.zip!folder/*.txt` is many files, with one checksum over their names and contents.
    """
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
            raise self._unreachable(path, error) from error

    def texts(self, pattern: str, encoding: str = "utf-8") -> dict[str, str]:
        """The files that a pattern stands for, by name, from the same places as `file`."""
        import pooch

        entry, checksum = next(item for item in self.checksums.items() if item[0].endswith(f"/{pattern}"))
        cache = Path(pooch.os_cache("polyhead"), self.folder)
        homes = [Path(root, self.folder).expanduser()] if (root := os.environ.get("POLYHEAD_DATA")) else []
        for home in [*homes, cache]:
            files = {path.name: path.read_bytes() for path in home.rglob(pattern)}
            if digest(files) == checksum:
                break
            require(not files or home == cache, f"{home} differs from the published files. Remove it to download them.")
        else:
            log.info("Downloading %s. %s", self.folder, self.terms)
            files = self._unpack(*entry.split("!"))
            require(digest(files) == checksum, f"the download of {self.folder} does not match its checksum.")
            for name, content in files.items():
                with atomic(cache / name) as scratch:
                    scratch.write_bytes(content)
        return {name: files[name].decode(encoding) for name in sorted(files)}

    def _unpack(self, path: str, members: str) -> dict[str, bytes]:
        import pooch

        with TemporaryFile() as download:
            try:
                pooch.HTTPDownloader()(f"{self.url}/{path}", download, None)
                with ZipFile(download) as archive:
                    names = map(PurePosixPath, archive.namelist())
                    return {name.name: archive.read(str(name)) for name in names if name.match(members)}
            except (OSError, BadZipFile) as error:
                raise self._unreachable(path, error) from error

    def _unreachable(self, path: str, error: Exception) -> PolyheadError:
        cause = first_line(error)[:80]
        return PolyheadError(f"cannot download {self.url}/{path} ({cause}). Put it in $POLYHEAD_DATA/{self.folder}/.")


def digest(files: Mapping[str, bytes]) -> str:
    lines = (f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def place_of(key: str) -> float:
    """A number from 0 to 1 that looks random, and is the same on every machine."""
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4]) / 2**32


def split_of(key: str, dev: float, test: float) -> str:
    """For a corpus with no splits of its own: the one that a hash of `key` falls in, whatever the seed."""
    place = place_of(key)
    return "test" if place < test else "dev" if place < test + dev else "train"


def letters_of(text: str) -> str:
    """What copies of a sentence share, though they differ in case, spacing and punctuation."""
    return re.sub(r"\W", "", fold(text))
