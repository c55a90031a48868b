import hashlib
import logging
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from conftest import needs_corpora

from polyhead import PolyheadError
from polyhead.data.corpora.corpus import Corpus
from polyhead.data.sources import CORPORA

CONTENT = b"1\tpositive\tmade up\n"


@pytest.fixture
def published(tmp_path, monkeypatch):
    """A corpus of one file on a loopback server, the served file, and an empty cache."""
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("POLYHEAD_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    served = tmp_path / "site/deep/a.tsv"
    served.parent.mkdir(parents=True)
    served.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        checksums = {"deep/a.tsv": hashlib.sha256(CONTENT).hexdigest()}
        yield Corpus("toy", f"http://127.0.0.1:{server.server_port}", checksums, "Research only.", {}), served
        server.shutdown()


def test_a_missing_corpus_is_downloaded_once_with_its_terms(published, caplog, monkeypatch):
    corpus, served = published
    monkeypatch.setattr(logging.getLogger("polyhead"), "propagate", True)
    with caplog.at_level(logging.INFO, "polyhead"):
        assert corpus.file("a.tsv").read_bytes() == CONTENT
    assert "Research only." in caplog.text
    served.unlink()
    assert corpus.file("a.tsv").read_bytes() == CONTENT


def test_a_changed_download_is_discarded(published, tmp_path):
    corpus, served = published
    served.write_bytes(b"other")
    with pytest.raises(PolyheadError, match="does not match its checksum"):
        corpus.file("a.tsv")
    assert not list((tmp_path / "cache/toy").iterdir())


def test_a_failed_download_says_where_to_put_the_file(published):
    corpus, served = published
    served.unlink()
    with pytest.raises(PolyheadError, match=r"\$POLYHEAD_DATA/toy/"):
        corpus.file("a.tsv")


def test_a_local_copy_is_preferred_and_verified(published, tmp_path):
    local = tmp_path / "data/toy/a.tsv"
    local.parent.mkdir(parents=True)
    local.write_bytes(CONTENT)
    assert published[0].file("a.tsv") == local
    local.write_bytes(b"other")
    with pytest.raises(PolyheadError, match="differs from the published file"):
        published[0].file("a.tsv")


def rows(name, split):
    return [row for _, row in CORPORA[name].rows(split)]


@needs_corpora
@pytest.mark.parametrize(
    ("name", "split", "counts"),
    [
        ("semeval2013", "train", (3640, 1458, 4586)),
        ("semeval2013", "dev", (575, 340, 739)),
        ("semeval2013", "test", (1572, 601, 1640)),
        ("semeval2017", "dev", (994, 325, 681)),
        ("semeval2017", "test", (2375, 3972, 5937)),
    ],
)
def test_the_published_counts_are_read(name, split, counts):
    expected = dict(zip(("positive", "negative", "neutral"), counts, strict=True))
    assert Counter(row["label"] for row in rows(name, split)) == expected


@needs_corpora
def test_the_2017_training_set_is_clean_and_apart_from_dev_and_test():
    train, held = rows("semeval2017", "train"), rows("semeval2017", "dev") + rows("semeval2017", "test")
    assert len(train) == len({row["id"] for row in train}) > 47_000
    assert not {row["text"] for row in train} & {row["text"] for row in held}
    assert not [row for row in train if "\\u002c" in row["text"] or '\\"' in row["text"]]
