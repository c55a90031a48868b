import json
import shutil

import pytest
from conftest import failure, interrupted, toy_rows, train, write_csv

import polyhead
from polyhead.training import run

ROWS = [row | {"shop": f"shop {index // 10}", "id": str(index)} for index, row in enumerate(toy_rows(120))]


@pytest.fixture(scope="module")
def folded(recipe, tmp_path_factory):
    data = write_csv(tmp_path_factory.mktemp("shops") / "a.csv", ROWS)
    return [*recipe, f"data.train={data}", "data.folds=3", "data.group=shop", "trainer.epochs=4"]


@pytest.fixture(scope="module")
def finished(folded, tmp_path_factory):
    """The folder, its metrics, and the shops that each model was trained on."""
    out, trained_on, prepare = tmp_path_factory.mktemp("folds"), [], run.prepare

    def watched(config, splits, *arguments, **keywords):
        trained_on.append({row["group"] for row in splits[0].parts["train"]})
        return prepare(config, splits, *arguments, **keywords)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "prepare", watched)
        return out, train(out, *folded), trained_on


def out_of_fold(out):
    return [json.loads(line) for line in (out / "out_of_fold.jsonl").read_text().splitlines()]


def test_each_row_is_predicted_once_by_a_model_that_never_saw_its_group(finished):
    out, _, (*_, first, second, third, final) = finished
    rows = out_of_fold(out)
    assert [{key: row[key] for key in ROWS[0]} for row in rows] == ROWS
    assert all(row["shop"] not in (first, second, third)[row["fold"] - 1] for row in rows)
    assert (len(first), len(final)) == (8, 12)
    assert polyhead.load(out).predict("good")["prediction"]["label"]


def test_the_scores_are_those_of_the_pooled_predictions(finished):
    out, metrics, _ = finished
    right = [(row["fold"], row["label"] == row["prediction"]["label"]) for row in out_of_fold(out)]
    assert metrics["cross_validation"]["accuracy"] == pytest.approx(sum(ok for _, ok in right) / 120)
    by_fold = [right.count((fold, True)) / 40 for fold in (1, 2, 3)]
    assert [scores["accuracy"] for scores in metrics["folds"]] == pytest.approx(by_fold)


def test_it_resumes_within_a_fold_and_after_the_folds(folded, finished, tmp_path, monkeypatch):
    for step in (5, 22):  # a fold has 20 steps
        interrupted(monkeypatch, step, *folded, f"out={tmp_path}")
    assert train(tmp_path, *folded)["folds"] == finished[1]["folds"]
    for name in ("out_of_fold.jsonl", "model.safetensors"):
        assert (tmp_path / name).read_bytes() == (finished[0] / name).read_bytes()


def test_an_overwritten_runs_predictions_do_not_stay(folded, finished, tmp_path):
    out = shutil.copytree(finished[0], tmp_path / "run")
    train(out, *folded, "data.folds=null", "trainer.epochs=1", "overwrite=true")
    assert not (out / "out_of_fold.jsonl").exists()


def test_more_folds_than_groups_are_refused(folded, tmp_path):
    assert "there are 12" in failure("train", *folded, "data.folds=13", f"out={tmp_path}")
