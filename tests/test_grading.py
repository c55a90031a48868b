from random import Random

import numpy as np
import pytest
from conftest import toy_answers, train, write_csv
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score
from transformers import AutoConfig

import polyhead
from polyhead import PolyheadError
from polyhead.data import sources
from polyhead.data.fields import Columns, as_number
from polyhead.tasks.grading.codec import GradingCodec
from polyhead.tasks.grading.cues import Cues, Wording
from polyhead.tasks.grading.settings import GradingSettings
from polyhead.tasks.score_metrics import in_steps, moments, quadratic_kappa
from polyhead.text.words import split_words

ASKED = {"question": "again ?", "reference": "table noon"}


@pytest.fixture(scope="module")
def model(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("grading")
    train(out / "run", *recipe, "task=grading", f"data.train={write_csv(out / 'a.csv', toy_answers(240))}")
    return polyhead.load(out / "run")


def grade(model, answer, **others):
    return model.predict(ASKED | {"answer": answer} | others)["prediction"]


def test_each_question_keeps_its_scale_unless_the_row_states_one(model):
    assert grade(model, "it table noon")["score"] > 8
    assert 1.6 < grade(model, "it good party", question="So ?", reference="good party")["score"] <= 2
    assert 80 < grade(model, "it table noon", max_score="100")["score"] <= 100


def test_a_new_question_needs_a_scale_where_scales_differ(model):
    with pytest.raises(PolyheadError, match="Add a column max_score"):
        grade(model, "table", question="why ?")


def test_a_missing_reference_is_refused(model):
    with pytest.raises(PolyheadError, match="needs a reference"):
        grade(model, "table", reference=" ")


def test_the_best_of_several_references_counts(model):
    both = grade(model, "it table noon", reference=["good party", "table noon"])
    assert (both["reference"], both["score"]) == (1, pytest.approx(grade(model, "it table noon")["score"], abs=1e-3))


def test_an_essay_is_read_to_its_end(recipe, tmp_path):
    filler = "it was the day " * 20  # two windows and more
    rows = [{"essay": filler + f"{word} " * 6, "score": score} for word, score in [("good", 6), ("bad", 1)] * 40]
    data = write_csv(tmp_path / "a.csv", rows)
    metrics = train(
        tmp_path / "run", *recipe, "task=grading", f"data.train={data}", f"data.dev={data}", "trainer.epochs=20"
    )
    assert metrics["dev"]["rmse"] < 1.8  # 2.5 without the last words


def test_an_error_counts_more_where_a_prompts_scores_lie_close_together():
    by_prompt = {"narrow": [4, 6], "middling": [3, 7], "wide": [1, 9]}
    essays = [
        {"question": question, "answer": "so", "score": score, "min_score": 0, "max_score": 10}
        for question, scores in by_prompt.items()
        for score in scores * 15
    ]
    emphases = GradingCodec.fit(GradingSettings(), essays).emphases
    assert list(emphases.values()) == pytest.approx([2**1.5, 1, 0.5**1.5], abs=1e-3)
    assert not GradingCodec.fit(GradingSettings(), [essay | {"reference": ["so"]} for essay in essays]).emphases


def test_numbered_columns_are_further_references(tmp_path):
    rows = [{"Student answer": "a", "Reference 1": "b", "Reference 2": "", "Reference 3": "c", "Score": "2,5"}]
    [row] = sources.read_all(str(write_csv(tmp_path / "a.csv", rows)), Columns(GradingCodec.training_fields, {}))
    assert row.record == {"answer": "a", "reference": ["b", "c"], "score": 2.5}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"question": "Total", "answer": "", "score": 31}, "sums up the others"),
        ({"answer": "a", "score": 6, "max_score": 5}, "above the row's max_score"),
        ({"answer": "a " * 20_000, "reference": ["b", "c"], "score": 1}, "over 60,000 characters"),
    ],
)
def test_a_row_that_cannot_be_graded_is_refused(row, message):
    with pytest.raises(PolyheadError, match=message):
        Columns(GradingCodec.training_fields, {}).parse(row)


@pytest.mark.parametrize(
    ("answer", "shut"),
    [
        ("The last node does not point to the head of the list.", "flipped"),
        ("It's untrue that the last node points to the head of the list", "flipped"),
        ("head node list points last", "bag"),
        ("what makes a list circular", "echo"),
        ("I like trains", "unrelated"),
        ("The list does not have a last node. Instead, its final item points to the head.", None),
        ("Last node points to head", None),
    ],
)
def test_a_cue_marks_its_own_trick_and_no_honest_answer(model, answer, shut):
    texts = [answer, "The last node points to the head of the list.", "What makes a list circular?"]
    cues = Cues.of(*map(Wording.of, split_words(texts, model.manifest.tokenizer)))
    assert [name for name, value in cues._asdict().items() if value > 0.3] == [shut] * bool(shut)


@pytest.mark.parametrize("cell", ["1,500", "nan", "inf", "good", ""])
def test_a_doubtful_score_is_refused(cell):
    with pytest.raises(PolyheadError):
        as_number(cell)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=2, max_size=30))
def test_qwk_equals_scikit_learns(pairs):
    gold, predicted = np.array(pairs).T
    assume(np.ptp(gold))
    expected = cohen_kappa_score(gold, predicted, weights="quadratic", labels=range(7))
    assert quadratic_kappa(moments(gold, in_steps(gold, predicted + 0.3)).sum(0)) == pytest.approx(expected)


SCIENCE = {
    "question": "Why does a metal spoon get hot in a cup of tea?",
    "reference": "Heat is conducted from the hot tea through the metal, because its particles pass on energy.",
}
RIGHT = "The metal conducts heat from the tea, as the particles transfer energy to each other."


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    """MiniLM, trained on the bundled sample, which does not have the question above."""
    try:
        AutoConfig.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    except OSError:
        pytest.skip("MiniLM cannot be downloaded")
    out = tmp_path_factory.mktemp("sample")
    train(out, "task=grading", "trainer.epochs=5", "trainer.batch_size=16")
    return polyhead.load(out)


@pytest.mark.parametrize(
    "answer",
    [
        "",
        "not answered",
        SCIENCE["question"],
        "energy metal particles conducted tea heat hot pass",
        "Heat is not conducted from the hot tea through the metal, because its particles do not pass on energy.",
    ],
)
def test_a_trick_earns_next_to_nothing(grader, answer):
    assert grade(grader, answer, **SCIENCE)["score"] < 1


def test_padding_gains_nothing(grader):
    plain = grade(grader, RIGHT, **SCIENCE)["score"]
    assert plain > 3.5
    assert grade(grader, f"{RIGHT} My uncle drives a bus. We go swimming on Fridays.", **SCIENCE)["score"] < plain + 0.1


def test_a_right_answer_in_the_questions_words_gets_full_credit(grader):
    asked = {
        "question": "Which planet is the closest planet to the sun?",
        "reference": "Mercury is closest to the sun.",
    }
    assert grade(grader, "Mercury is the closest planet to the sun.", **asked)["score"] > 4.25


def test_the_covered_and_missed_parts_are_slices_of_the_reference(grader):
    found = grade(grader, "The heat is conducted.", **SCIENCE)
    covered, missed = (
        " ".join(SCIENCE["reference"][p["start"] : p["end"]] for p in found[key]) for key in ("covered", "missed")
    )
    assert "conducted" in covered
    assert "particles" in missed


def test_a_few_answers_are_not_swamped_by_decoys():
    records = [row | {"reference": [row["reference"]]} for row in toy_answers(100)]
    codec = GradingCodec.fit(GradingSettings(), records)
    assert codec.augment(records, Random(0))
    assert not codec.augment(records[:30], Random(0))
