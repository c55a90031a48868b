"""evaluate, with several systems, and what it writes."""

import json
import shutil

import pytest
from conftest import assert_close, export, failure, toy_answers, toy_rows, train, write_csv, write_jsonl

import polyhead
from polyhead.cli import main
from polyhead.evaluation.tables import as_latex, as_markdown

ROWS = [row | {"Team": ["Red", "red ", "blue"][n % 3], "age": n} for n, row in enumerate(toy_rows(60, 7))]


def evaluate(out, *settings):
    main(["evaluate", *settings, f"out={out}"])
    return json.loads((out / "metrics.json").read_text())


def always(label, path, rows=ROWS):
    return write_jsonl(path, [row | {"prediction": {"label": label}} for row in rows])


@pytest.fixture
def test(tmp_path):
    return f"data.test={write_csv(tmp_path / 'test.csv', ROWS)}"


def test_a_checkpoint_a_bundle_and_a_file_are_compared(checkpoint, bundle, test, tmp_path, capsys):
    lazy = always("neutral", tmp_path / "lazy (1).jsonl")
    found = evaluate(tmp_path / "out", f"checkpoint=[{checkpoint},{bundle},{lazy}]", test, "slices=[team,age]")
    same, worse = found["others"]
    assert (same["less_first"]["accuracy"]["value"], same["less_first"]["accuracy"]["p"]) == (0, 1)
    assert worse["test"]["accuracy"] == pytest.approx(1 / 3)
    assert worse["intervals"]["accuracy"] == pytest.approx([0.217, 0.45], abs=0.02)
    assert worse["less_first"]["accuracy"]["p"] < 0.01
    assert {name: own["rows"] for name, own in worse["slices"]["team"].items()} == {"Red": 40, "blue": 20}
    assert [own["value"] for own in worse["slices"]["team"].values()] == [0, 1]
    assert list(worse["slices"]["age"]) == ["0 to 14", "15 to 29", "30 to 44", "45 to 59"]
    assert sum(own["rows"] for own in found["slices"]["length in characters"].values()) == 60
    shown = [capsys.readouterr().out, *((tmp_path / "out" / name).read_text() for name in ("tables.md", "tables.tex"))]
    assert all("0.333 ({:.3f} to {:.3f})".format(*worse["intervals"]["accuracy"]) in text for text in shown)


def test_rows_that_a_model_or_its_origin_saw_are_counted(recipe, checkpoint, bundle, tmp_path, capsys):
    seen = [row | {"text": f" {row['text'].upper()}"} for row in toy_rows(240)]
    new = [{"text": f"new {n}", "label": "neutral"} for n in range(9)]
    test = f"data.test={write_csv(tmp_path / 'a.csv', seen + new)}"
    few = f"data.train={write_csv(tmp_path / 'b.csv', toy_rows(9, 9))}"
    train(tmp_path / "later", *recipe, f"init={checkpoint}", few, "trainer.epochs=1")
    for folder in (checkpoint, bundle, tmp_path / "later"):
        assert evaluate(tmp_path / "out", f"checkpoint={folder}", test)["rows_seen"] == {"training": 216, "dev": 24}
        assert "216 of these rows were in its training data" in capsys.readouterr().out


def test_a_slice_that_is_one_group_has_the_interval_of_its_rows_alone(tmp_path):
    rows = [
        row | {"answer": f"answer {n}", "prediction": {"score": row["score"] + n % 7}}
        for n, row in enumerate(toy_answers(200))
    ]

    def scored(rows):
        path = write_jsonl(tmp_path / "a.jsonl", rows)
        settings = [f"checkpoint={path}", f"data.test={path}", "task=grading", "metric=rmse", "slices=question"]
        return evaluate(tmp_path / "out", *settings)

    interval = scored(rows)["slices"]["question"]["so ?"]["interval"]
    assert interval == pytest.approx(scored(rows[::2])["intervals"]["rmse"], abs=0.1)


def test_related_rows_are_resampled_together(tmp_path):
    rows = [row | {"question": f"q{n // 10}", "school": n // 50} for n, row in enumerate(toy_answers(200))]
    predicted = [row | {"prediction": {"score": row["score"] + n // 10}} for n, row in enumerate(rows)]
    path = write_jsonl(tmp_path / "a.jsonl", predicted)
    settings = [f"checkpoint={path}", f"data.test={path}", "task=grading"]
    found = evaluate(tmp_path / "out", *settings)
    assert "20 groups, by question" in found["protocol"]
    assert found["intervals"]["rmse"][1] - found["intervals"]["rmse"][0] > 3  # by rows, it would be 1.4
    assert "4 groups, by school. With so few" in evaluate(tmp_path / "out", *settings, "data.group=school")["protocol"]


def test_a_calibration_is_fitted_on_dev_and_kept_by_every_export(recipe, tmp_path):
    import transformers

    noisy = [row | {"label": "neutral"} if n % 4 == 0 else row for n, row in enumerate(toy_rows(240, 3))]
    dev = write_csv(tmp_path / "dev.csv", noisy)
    train(
        tmp_path / "run",
        *recipe,
        "task=classification",
        f"data.dev={dev}",
        "trainer.epochs=12",
        "trainer.precision=fp32",
    )
    raw = shutil.copytree(tmp_path / "run", tmp_path / "raw")
    manifest = json.loads((raw / "polyhead.json").read_text())
    (raw / "polyhead.json").write_text(json.dumps(manifest | {"calibration": {}}))
    found = evaluate(tmp_path / "out", f"checkpoint=[{tmp_path / 'run'},{raw}]", f"data.test={dev}")
    assert found["test"]["calibration_error"] < found["others"][0]["test"]["calibration_error"]
    assert found["test"]["accuracy"] == found["others"][0]["test"]["accuracy"]
    ours = polyhead.load(tmp_path / "run", "cpu", "fp32").predict("so good")
    assert_close(
        polyhead.load(export(tmp_path / "run", tmp_path / "bundle", "precision=fp32")).predict("so good"), ours
    )
    stock = transformers.pipeline(
        "text-classification", str(export(tmp_path / "run", tmp_path / "hf", "format=transformers"))
    )
    assert stock("so good")[0]["score"] == pytest.approx(ours["prediction"]["probabilities"]["positive"], abs=1e-3)


def test_what_cannot_be_compared_is_named(checkpoint, test, tmp_path):
    def message(path, *more):
        return failure("evaluate", f"checkpoint=[{checkpoint},{path}]", test, *more)

    assert "it has 59 rows, and the test set 60" in message(always("neutral", tmp_path / "a.jsonl", ROWS[1:]))
    assert "record 1 has another text" in message(always("neutral", tmp_path / "a.jsonl", ROWS[::-1]))
    scores = write_jsonl(tmp_path / "a.jsonl", [row | {"prediction": {"score": 1}} for row in ROWS])
    assert "not classification predictions" in message(scores)
    good = always("neutral", tmp_path / "predictions.jsonl")
    assert "would overwrite predictions.jsonl" in message(good, f"out={tmp_path}")
    assert "Did you mean 'Team'" in message(good, "slices=teams", f"out={tmp_path / 'out'}")
    assert "task=sentiment" in failure("evaluate", f"checkpoint={good}", test)
    assert "it is for grading" in message("baseline:grading-tfidf")


def test_users_text_stays_text_in_tables():
    table = [["a|b", "span_f1"], ["<i>*x*", r"5% & \input{x}"]]
    assert as_markdown(table).splitlines()[::2] == [r"| a\|b | span_f1 |", r"| \<i>\*x\* | 5% \& \\input{x} |"]
    assert r"$<$i$>$*x* & 5\% \& \textbackslash{}input\{x\} \\" in as_latex(table)
