import csv
import io
import itertools
import json
import shutil
import unicodedata
from pathlib import Path

import pytest
from conftest import assert_close, failure, toy_rows, write_csv

import polyhead
from polyhead.cli import main
from polyhead.data.sources import Row

TEXTS = ["good", "", "the day " * 300 + "bad", "  ", "it was the wor", "so so great café", "half \ud83d"]


@pytest.fixture(scope="module")
def model(checkpoint):
    return polyhead.load(checkpoint)


def probabilities(record):
    return record["prediction"]["probabilities"]


@pytest.mark.parametrize("precision", ["auto", "fp32"])
def test_each_result_equals_the_text_sent_alone(checkpoint, precision):
    model = polyhead.load(checkpoint, "cpu", precision)
    texts = TEXTS + [row["text"] for row in toy_rows(40)]
    together = model.predict(texts)
    assert [record["text"] for record in together] == texts
    for text, record in zip(texts, together, strict=True):
        assert probabilities(record) == pytest.approx(probabilities(model.predict(text)), abs=1e-5)


def test_an_empty_text_is_marked(model):
    results = model.predict(["", " \n", {"text": None}])
    assert [record["prediction"] for record in results] == [{"label": None, "probabilities": {}, "empty": True}] * 3


def test_spacing_and_unicode_form_do_not_matter(model):
    plain, odd = model.predict(["café was\nbad", unicodedata.normalize("NFD", "  café was\r\nbad ")])
    assert plain["prediction"] == odd["prediction"]


@pytest.mark.parametrize("place", [0, 150, 300])
def test_every_part_of_a_long_text_is_read(model, place):
    good, bad = model.predict([f"{'the day ' * place}{cue} {'the day ' * (300 - place)}" for cue in ("good", "bad")])
    assert probabilities(good)["positive"] > probabilities(bad)["positive"]


def test_emoji_carry_their_meaning(model):
    results = model.predict(["flight moved again 😡", "flight moved again 🎉", "#worstdayever", "soooo goood"])
    assert [record["prediction"]["label"] for record in results] == ["negative", "positive"] * 2


def test_a_bad_input_is_named(model):
    with pytest.raises(polyhead.PolyheadError, match="input 1: it needs the field 'text'"):
        model.predict(["fine", {"body": "x"}])


def test_streaming_does_not_read_ahead_without_bound(model):
    endless = (Row({"n": n}, {"text": "good"}) for n in itertools.count())
    assert next(model.stream(endless))["n"] == 0
    assert next(endless).given["n"] < 5000


@pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("fixtures/format-*")), ids=lambda path: path.name)
def test_a_model_of_each_released_format_predicts_as_it_did(folder):
    model = polyhead.load(folder, "cpu", "auto" if "bundle" in folder.name else "fp32")
    expected = json.loads((folder / "expected.json").read_bytes())
    assert_close(model.predict([row | {"prediction": None} for row in expected]), expected)


def test_one_long_text_is_not_batched_with_many_short_ones(checkpoint):
    model, counts = polyhead.load(checkpoint, "cpu"), []
    infer = model.infer
    model.infer = lambda batches: counts.append(len(batches["sentiment"].inputs["read_counts"])) or infer(batches)
    model.predict(["good"] * 50 + ["so " * 900])
    assert counts == [50, 1]


def test_a_moved_checkpoint_needs_nothing_else(recipe, encoder, tmp_path, monkeypatch):
    copy, data = shutil.copytree(encoder, tmp_path / "encoder"), write_csv(tmp_path / "a.csv", toy_rows(240))
    main(["train", *recipe, f"encoder.name={copy}", f"data.train={data}", f"out={tmp_path / 'run'}"])
    shutil.rmtree(copy), data.unlink()
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("used the network"))
    model = polyhead.load((tmp_path / "run").rename(tmp_path / "elsewhere"))
    assert model.predict("the day was great")["prediction"]["label"] == "positive"


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("polyhead.json", b'"format": 1', b'"format": 2', "needs a newer Polyhead"),
        ("polyhead.json", b'"classification"', b'"os.system"', "no kind of head"),
        ("polyhead.json", b'"labels"', b'"_target_"', "damaged"),
        ("tokenizer.json", b'"model"', b"", "damaged"),
        ("model.safetensors", b"dtype", b"", "damaged"),
    ],
)
def test_a_foreign_or_damaged_checkpoint_is_refused(checkpoint, tmp_path, name, old, new, message):
    copy = shutil.copytree(checkpoint, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes().replace(old, new))
    with pytest.raises(polyhead.PolyheadError, match=message):
        polyhead.load(copy)


@pytest.mark.parametrize(
    ("piped", "given"),
    [
        ('{"id": 1, "text": "so good", "x": [null]}\n', {"id": 1, "text": "so good", "x": [None]}),
        ('\ufeff{"text": "so good é"}\r\n', {"text": "so good é"}),
        ("so good\r\n", {"text": "so good"}),
    ],
)
def test_the_command_reads_and_writes_pipes(checkpoint, model, monkeypatch, capsys, piped, given):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(piped.encode()), "ascii"))
    main(["predict", f"checkpoint={checkpoint}"])
    assert json.loads(capsys.readouterr().out) == model.predict(given)


def test_a_table_comes_back_with_its_cells_unchanged(checkpoint, tmp_path):
    rows = [{"id": "007", "Body": ""}, {"id": "1.10", "Body": "so bad"}, {"id": "3", "Body": "NA"}]
    source, output = write_csv(tmp_path / "Übung (1).csv", rows), tmp_path / "a,b.csv"
    main(["predict", f"checkpoint={checkpoint}", f"input={source}", f"output={output}", "data.columns.text=Body"])
    written = list(csv.DictReader(io.StringIO(output.read_text("utf-8-sig"))))
    assert [{key: row[key] for key in ("id", "Body")} for row in written] == rows
    assert [row["prediction.label"] for row in written[:2]] == ["", "negative"]
    assert float(written[1]["prediction.probabilities.negative"]) > 0.5


def test_a_failed_prediction_loses_no_file(checkpoint, tmp_path):
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text('{"text": "good"}\n{oops\n')
    output.write_text("earlier")
    command = ["predict", f"checkpoint={checkpoint}", f"input={source}"]
    assert "in.jsonl: row 2" in failure(*command, f"output={output}")
    assert "would overwrite input" in failure(*command, f"output={source}")
    assert output.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [source, output]
