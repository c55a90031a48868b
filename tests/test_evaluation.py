import json
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PATIENCE, failure, toy_rows, write_csv

from polyhead.data.fields import GROUP
from polyhead.evaluation.scoring import Scorer
from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.classification.settings import ClassificationSettings

ROOT = Path(__file__).parents[1]
METRIC = """
import datasets
import evaluate

class Errors(evaluate.Metric):
    def _info(self):
        features = datasets.Features(predictions=datasets.Value("int32"), references=datasets.Value("int32"))
        return evaluate.MetricInfo("", "", features=features)

    def _compute(self, predictions, references, cost=1):
        return {"errors": cost * sum(p != r for p, r in zip(predictions, references))}
"""


def codec_of(labels, **settings):
    return ClassificationCodec.fit(ClassificationSettings(**settings), [{"label": label} for label in labels])


def score(gold, predicted):
    return Scorer(codec_of(gold))([{"label": x} for x in gold], [{"prediction": {"label": x}} for x in predicted])


def test_scores_equal_a_worked_example():
    p, n, o = "Positive", "Negative", "Neutral"
    scores = score([p, p, p, n, n, o, o, o], [p, p, o, n, p, o, o, None])
    # F1: positive 2/3, negative 2/3, neutral 2/3. Recall: 2/3, 1/2, 2/3. The empty text counts as wrong.
    assert scores == pytest.approx({"accuracy": 5 / 8, "macro_f1": 2 / 3, "macro_recall": 11 / 18, "f1_pn": 2 / 3})
    assert score([p, n, o, o], [p, o, o, o])["f1_pn"] == 0.5


def test_pairs_are_compared_within_their_group_and_a_tie_counts_half():
    rows = [("a", "ordered", 0.6), ("a", "shuffled", 0.5), ("a", "shuffled", 0.7), ("a", "shuffled", 0.1)]
    rows += [("b", "ordered", 0.2), ("b", "shuffled", 0.2)]
    gold = [{GROUP.name: group, "label": label} for group, label, _ in rows]
    found = [{"prediction": {"label": "ordered", "probabilities": {"ordered": p, "shuffled": 1 - p}}} for *_, p in rows]
    assert Scorer(codec_of(["ordered", "shuffled"]))(gold, found)["pairwise_accuracy"] == 2.5 / 4


def test_f1_pn_needs_both_labels():
    assert "f1_pn" not in score(["spam", "ham"], ["spam", "spam"])


def test_spellings_of_a_label_are_one_label():
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "good")
    assert codec_of(["Good", "Good", "GOOD.", wide, "."]).labels == [".", "Good"]


def test_class_weights():
    assert codec_of("aaab", class_weights="balanced").class_weights == pytest.approx([2 / 3, 2])
    assert codec_of("aaab", class_weights={"B": 3}).class_weights == [1, 3]


def test_the_root_script_scores_with_a_metric_from_the_package_that_it_hides(checkpoint, tmp_path):
    (tmp_path / "errors").mkdir()
    (tmp_path / "errors/errors.py").write_text(METRIC)
    rows = [{"text": "it was so good", "label": label} for label in ("positive", "POSITIVE", "negative")]
    settings = [f"checkpoint={checkpoint}", f"data.test={write_csv(tmp_path / 'a.csv', rows)}", f"out={tmp_path}"]
    metrics = f"metrics=[{{name:{tmp_path / 'errors'},cost:10}}]"
    subprocess.run([sys.executable, "evaluate.py", *settings, metrics], cwd=ROOT, check=True)
    scores = json.loads((tmp_path / "metrics.json").read_text())["test"]
    assert (scores["accuracy"], scores["errors"]) == (pytest.approx(2 / 3), 10)
    assert len((tmp_path / "predictions.jsonl").read_text().splitlines()) == 3


def test_workers_started_from_the_root_import_the_package():
    code = (
        "import multiprocessing as m\n"
        "with m.get_context('spawn').Pool(1) as pool: print(pool.apply(eval, ['__import__(\"evaluate\").Metric']))"
    )
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE)
    assert "evaluate.module.Metric" in result.stdout


def test_a_report_cannot_replace_a_runs_own_scores(checkpoint, tmp_path):
    test = f"data.test={write_csv(tmp_path / 'a.csv', toy_rows(3))}"
    assert "holds a model" in failure("evaluate", f"checkpoint={checkpoint}", test, f"out={checkpoint}")
