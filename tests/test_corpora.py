import hashlib
import logging
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from zipfile import ZipFile

import pytest
from conftest import needs_corpora

from polyhead import PolyheadError
from polyhead.data.corpora import CORPORA
from polyhead.data.corpora.causality import from_tree
from polyhead.data.corpora.corpus import Corpus, digest, letters_of
from polyhead.data.fields import Columns
from polyhead.data.sources import read_all
from polyhead.tasks.opinions.codec import OpinionsCodec
from polyhead.tasks.tagging.codec import TaggingCodec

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


def test_a_file_is_taken_out_of_a_published_archive(published):
    corpus, served = published
    with ZipFile(served.with_name("all.zip"), "w") as archive:
        archive.writestr("inner/b.tsv", CONTENT)
    zipped = replace(corpus, checksums={"deep/all.zip!inner/b.tsv": hashlib.sha256(CONTENT).hexdigest()})
    assert zipped.file("b.tsv").read_bytes() == CONTENT


def test_many_files_come_from_one_archive_under_one_checksum(published, tmp_path):
    corpus, served = published
    files = {"a.txt": b"one", "b.txt": b"two"}
    with ZipFile(served.with_name("all.zip"), "w") as archive:
        for name, content in {**files, "notes.md": b"other", "old/c.txt": b"other"}.items():
            archive.writestr(f"repo-1/data/{name}", content)
    with pytest.raises(PolyheadError, match="does not match its checksum"):
        replace(corpus, checksums={"deep/all.zip!data/*.txt": "0"}).texts("*.txt")
    many = replace(corpus, checksums={"deep/all.zip!data/*.txt": digest(files)})
    assert many.texts("*.txt") == {"a.txt": "one", "b.txt": "two"}
    served.with_name("all.zip").unlink()
    assert many.texts("*.txt") == {"a.txt": "one", "b.txt": "two"}
    (tmp_path / "data/toy").mkdir(parents=True)
    (tmp_path / "data/toy/a.txt").write_bytes(b"one")
    with pytest.raises(PolyheadError, match="differs from the published files"):
        many.texts("*.txt")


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


@needs_corpora
@pytest.mark.parametrize(
    ("source", "sentences", "spans"),
    [
        ("laptop14:train", 3045, 2358),
        ("laptop14:test", 800, 654),
        ("restaurant14:train", 3041, 3693),
        ("restaurant14:test", 800, 1134),
        ("bingliu9:all", 4259, 2163),
    ],
)
def test_every_target_is_read(source, sentences, spans):
    found = read_all(f"corpus:{source}", Columns(TaggingCodec.training_fields, {}))
    assert (len(found), sum(len(row.record["spans"]) for row in found)) == (sentences, spans)


@needs_corpora
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("mohler", [2273]),
        ("scientsbank", [4969, 540, 733, 4562]),
        ("beetle", [3941, 439, 819]),
        ("asap", [9095, 1267, 2616]),
        ("partut_en", [1781, 156, 153]),
        ("partut_it", [1781, 156, 153]),
        ("cefr", [7178, 1366, 1460]),
        ("brunato_en", [1200]),
        ("brunato_it", [1122]),
        ("cira", [10_548, 1487, 2948, 6060, 792, 1578]),
        ("causality", [1290, 122, 109]),
        ("specificity", [2749, 984, 845, 920]),
        ("gum_shuffled", [19_386, 180, 630]),
        ("opinosis", [10, 41]),
    ],
)
def test_the_splits_have_their_sizes(name, sizes):
    assert [len(rows(name, split)) for split in CORPORA[name].splits] == sizes


@needs_corpora
@pytest.mark.parametrize(("name", "count"), [("paccss", 11_454), ("onestop", 6443)])
def test_a_sentence_from_pairs_stands_in_one_split_only(name, count):
    texts = [row["text"].casefold() for split in CORPORA[name].splits for row in rows(name, split)]
    assert len(texts) == len(set(texts)) == count


@needs_corpora
@pytest.mark.parametrize(
    ("source", "counts"),
    [
        ("gum:dev", {"text": 30, "mentions": 7897, "clusters": 3940}),
        ("gum:test", {"text": 30, "mentions": 7927, "clusters": 4319}),
        ("hindi:all", {"text": 270, "mentions": 13_355}),
        ("litbank:test", {"text": 10}),
        ("gap:dev", {"text": 454, "pairs": 908}),
        ("darmstadt:all", {"text": 491, "spans": 4427, "pairs": 660}),
        ("bingliu9_reviews:all", {"spans": 2163, "implied": 282}),
    ],
)
def test_every_document_is_read(source, counts):
    found = [row.record for row in read_all(f"corpus:{source}", Columns(OpinionsCodec.training_fields, {}))]
    sizes = {name: sum(1 if name == "text" else len(record[name]) for record in found) for name in counts}
    assert sizes == counts


@needs_corpora
def test_no_mohler_question_is_in_two_assignments():
    pairs = {(row["question"], row["assignment"]) for row in rows("mohler", "all")}
    assert len(pairs) == len(dict(pairs))


@needs_corpora
def test_neither_causality_head_trains_on_a_sentence_that_one_is_scored_on():
    def sentences(*splits):
        return {letters_of(row["text"]) for name in ("cira", "causality") for one in splits for row in rows(name, one)}

    assert not sentences("train") & sentences("dev", "test")


def test_a_causality_tree_becomes_spans():
    cause = "(11 (6 If) (20 (9 pressed) (5 (2 () (5 (9 twice) (2 ))))))"
    found = from_tree(f"(1 (13 (14 {cause} (3 ,)) (20 (9 it) (9 stops))) (3 .))")
    parts = [(span["label"], found["text"][span["start"] : span["end"]].replace(" ", "")) for span in found["spans"]]
    assert parts == [("cue", "If"), ("cause", "pressed(twice)"), ("effect", "itstops")]
