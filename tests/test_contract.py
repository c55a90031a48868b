"""What every task must do. A new file in conf/task needs only its rows here."""

import gc
import json
import random
import shutil

import pytest
from conftest import TOY_ROWS, assert_close, export, train, write_jsonl

import polyhead
from polyhead.cli import main
from polyhead.config.compose import CONF, compose
from polyhead.config.schema import TrainConfig
from polyhead.data.fields import as_text
from polyhead.training.splits import Splits

TASKS = sorted(path.stem for path in CONF.glob("task/*.yaml") if path.stem != "mlm")  # which has no gold
LEARNED = {"macro_f1": 0.9, "labelled_f1": 0.9, "pearson": 0.9, "conll_exact": 0.9}


@pytest.fixture(scope="module", params=TASKS)
def task(request):
    return request.param


@pytest.fixture(scope="module")
def run(task, recipe, encoder, tmp_path_factory):
    """A trained model, moved away from its data and its encoder, which are then deleted; and its metrics."""
    home = tmp_path_factory.mktemp(task)
    rows = TOY_ROWS[task]
    files = [
        f"data.train={write_jsonl(home / 'a.jsonl', rows(240))}",
        f"data.test={write_jsonl(home / 'b.jsonl', rows(60, 1))}",
    ]
    own_encoder = f"encoder.name={shutil.copytree(encoder, home / 'encoder')}"
    metrics = train(home / "run", *recipe, f"task={task}", *files, own_encoder, "trainer.precision=fp32")
    moved = shutil.move(home / "run", tmp_path_factory.mktemp("elsewhere"))
    shutil.rmtree(home)
    return moved, metrics


@pytest.fixture(scope="module")
def exported(run, tmp_path_factory):
    return export(run[0], tmp_path_factory.mktemp("bundle"))


@pytest.fixture(params=["checkpoint", "bundle"])
def folder(request, run, exported):
    return run[0] if request.param == "checkpoint" else exported


@pytest.fixture
def model(folder):
    return polyhead.load(folder, device="cpu", precision="fp32")


def with_text(task, text):
    row = TOY_ROWS[task](1)[0]
    return row | {"answer" if "answer" in row else "text": text}


def test_it_learns(run):
    scores = run[1]["test"]
    [name] = LEARNED.keys() & scores.keys()
    assert scores[name] > LEARNED[name]


def test_it_scores_the_same_elsewhere(task, run, folder, tmp_path):
    test = write_jsonl(tmp_path / "test.jsonl", TOY_ROWS[task](60, 1))
    main(["evaluate", f"checkpoint={folder}", f"data.test={test}", "device=cpu", "precision=fp32", f"out={tmp_path}"])
    scores = json.loads((tmp_path / "metrics.json").read_text())["test"]
    assert_close({name: scores[name] for name in run[1]["test"]}, run[1]["test"])


def test_a_bundle_predicts_as_its_checkpoint_does_at_any_size(task, run, exported):
    many = TOY_ROWS[task](150, 3)
    long = with_text(task, " ".join(row.get("text") or row["answer"] for row in many))
    ours, torchs = polyhead.load(exported), polyhead.load(run[0], device="cpu", precision="fp32")
    for rows in (many, many[:1], [long], [with_text(task, "so"), long, many[0]]):
        assert_close(ours.predict(rows), torchs.predict(rows))


@pytest.mark.parametrize("task", ["anaphora"], indirect=True)
def test_int8_rounds_a_heads_wide_layers_too_and_keeps_its_score(task, run, tmp_path):
    dev = write_jsonl(tmp_path / "dev.jsonl", TOY_ROWS[task](60, 1))
    bundle = export(run[0], tmp_path / "bundle", "precision=int8", f"data.dev={dev}")
    assert b"MatMulIntegerToFloat" in (bundle / "head.anaphora.score.onnx").read_bytes()
    rows = TOY_ROWS[task](40, 4)
    assert sum(row["prediction"]["clusters"] == row["clusters"] for row in polyhead.load(bundle).predict(rows)) > 36


def test_predicting_leaves_no_garbage_for_a_long_run_to_pile_up(task, exported):
    model, rows = polyhead.load(exported), [*TOY_ROWS[task](5), with_text(task, "#sogood")]
    model.predict(rows)
    while gc.collect():  # what export left may take several rounds
        pass
    model.predict(rows)
    assert gc.collect() == 0


def test_a_row_alone_equals_the_row_in_a_batch(task, model):
    texts = ["good", "", "it was so ba", " \n", "the flight was bad. " * 40, "so " * 300 + "great", "\x00", "😡"]
    rows = TOY_ROWS[task](12, 2) + [with_text(task, text) for text in texts]
    random.Random(0).shuffle(rows)
    assert_close(model.predict(rows), [model.predict(row) for row in rows])


@pytest.mark.parametrize("text", ["", " \r\n"])
def test_an_empty_text_is_marked(task, model, text):
    assert model.predict(with_text(task, text))["prediction"]["empty"] is True
    assert "empty" not in model.predict(with_text(task, "good"))["prediction"]


def quoted(value, text):
    """A prediction with the words that its offsets stand for."""
    match value:
        case {"start": start, "end": end, **rest}:
            assert rest.get("text", text[start:end]) == text[start:end]
            return quoted(rest | {"words": [start, end]}, text)
        case dict():
            return {key: quoted(inner, text) for key, inner in value.items()}
        case [int(start), int(end)]:
            return as_text(text[start:end])
        case list():
            return [quoted(inner, text) for inner in value]
    return as_text(value) if isinstance(value, str) else value


def test_spacing_and_unicode_form_do_not_matter(task, model):
    texts = [
        "user so the caf\xe9 flight . it was good",
        "  user so the cafe\u0301\r\nflight .   it was good ",
    ]
    rows = model.predict([with_text(task, text) for text in texts])
    assert_close(*(quoted(row["prediction"], row.get("text") or row["reference"]) for row in rows))


def test_its_sample_is_readable_and_apart_from_its_test_sample(task):
    settings = [f"task={task}", "data.dev_share=0"]
    sample = compose(TrainConfig, settings).task.sample
    splits = Splits.read(compose(TrainConfig, [*settings, f"data.test={sample.replace(':train', ':test')}"]))
    known, held = ({row.get("answer") or row.get("text") for row in part} for part in splits.parts.values())
    assert len(known) > 100
    assert len(held & known) < 3 < len(held)
