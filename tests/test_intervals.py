"""Weighted scores against scikit-learn and SciPy, and the bootstrap against known answers."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as stock

from polyhead.arrays import softmax
from polyhead.evaluation.bootstrap import resample
from polyhead.evaluation.confidence import Claims, fit_calibration
from polyhead.tasks.calibration import calibrate
from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.grading.metrics import GradingMetrics
from polyhead.tasks.label_metrics import LabelMetrics
from polyhead.tasks.tagging.metrics import TaggingMetrics

LABELS = LabelMetrics(ClassificationCodec(["a", "b", "c"], [1, 1, 1], False, "plain"))
CASES = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30)


def weighted(metrics, name, gold, predicted, weights):
    counts = metrics.counts([{name: value} for value in gold], [{name: value} for value in predicted])
    return metrics.summarise(counts, np.array(weights, float))


@pytest.mark.filterwarnings("ignore")
@given(CASES.filter(lambda cases: any(case[2] for case in cases)))
def test_a_rows_weight_counts_as_its_copies_do(cases):
    gold, predicted, weights = np.array(cases).T
    x, y = gold.repeat(weights), predicted.repeat(weights)
    assert weighted(
        LABELS, "label", *(["abcd"[i] for i in side] for side in (gold, predicted)), weights
    ) == pytest.approx(
        {
            "accuracy": stock.accuracy_score(x, y),
            "macro_f1": stock.f1_score(x, y, average="macro"),
            "macro_recall": stock.balanced_accuracy_score(x, y),
        }
    )
    found = weighted(GradingMetrics(None), "score", gold + 1000.0, predicted + 1000.0, weights)
    assert found["rmse"] == pytest.approx(stock.root_mean_squared_error(x, y), abs=1e-6)
    if np.ptp(x) and np.ptp(y):
        kappa = stock.cohen_kappa_score(x, y, labels=range(4), weights="quadratic")
        expected = [stats.pearsonr(x, y).statistic, stats.spearmanr(x, y).statistic, kappa, kappa]
        assert [found[name] for name in ("pearson", "spearman", "qwk", "mean_qwk")] == pytest.approx(expected, abs=1e-9)
    else:
        assert found["pearson"] == found["spearman"] == 0


def accuracy(right):
    counts = LABELS.counts([{"label": "a"}] * len(right), [{"label": "ba"[int(one)]} for one in right])
    return partial(LABELS.summarise, counts)


def test_an_interval_is_near_the_binomial_one_and_widens_when_rows_are_copies():
    right = np.arange(400) < 280
    exact = stats.binomtest(280, 400).proportion_ci(method="wilson")
    assert resample([accuracy(right)], np.arange(400))[0]["accuracy"].interval == pytest.approx(exact, abs=0.006)
    copies = resample([accuracy(right.repeat(9))], np.arange(400).repeat(9))[0]["accuracy"]
    assert copies.interval == pytest.approx(exact, abs=0.006)


def test_the_paired_test_sees_a_small_steady_gain_and_no_gain_in_a_tie():
    first, rows = np.arange(500) < 300, np.arange(500)
    old, better, other = (
        own["accuracy"] for own in resample(list(map(accuracy, [first, rows < 310, rows >= 200])), rows)
    )
    assert better.interval[0] < old.value
    assert better.minus(old).p < 0.01
    assert other.minus(old).p > 0.9
    assert old.minus(old).p == 1


def test_a_temperature_is_recovered_and_mends_the_calibration_error():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(5000, 3))
    records = [{"label": rng.choice(list("abc"), p=odds)} for odds in softmax(logits)]
    predictions = LABELS.codec.classes.choose(2.5 * logits)
    labels, before = [one["label"] for one in predictions], Claims.of(LABELS, records, predictions).error(np.ones(5000))
    slope, shift = fit_calibration(LABELS, records, predictions)
    assert (slope, shift) == (pytest.approx(0.4, abs=0.03), 0)
    calibrate(predictions, slope, shift)
    assert [max(one["probabilities"], key=one["probabilities"].get) for one in predictions] == labels
    assert Claims.of(LABELS, records, predictions).error(np.ones(5000)) < 0.025 < 0.15 < before
    assert fit_calibration(LABELS, records[:50], predictions[:50]) is None


def test_span_confidences_are_brought_to_their_precision():
    span = {"start": 0, "end": 1, "label": "x"}
    records = [{"spans": [span] * (index % 5 < 3)} for index in range(500)]
    predictions = [{"spans": [span | {"confidence": 0.95}]} for _ in records]
    calibrate(predictions, *fit_calibration(TaggingMetrics(None), records, predictions))
    assert predictions[0]["spans"][0]["confidence"] == pytest.approx(0.6, abs=0.01)


def test_calibration_error_and_coverage_on_a_worked_example():
    claims = Claims(np.arange(4), np.array([0.95, 0.95, 0.55, 0.55]), np.array([1.0, 1, 1, 0]))
    assert claims.error(np.ones(4)) == pytest.approx(0.05)
    assert [list(row.values()) for row in claims.coverage()] == [[0.55, 1, 0.75], [0.95, 0.5, 1]]
