import json

import numpy as np
import pytest
from conftest import failure, toy_rows, write_csv, write_jsonl

from polyhead import baselines
from polyhead.baselines import english
from polyhead.baselines.decorate import Decorate
from polyhead.cli import main
from polyhead.errors import PolyheadError


@pytest.fixture(autouse=True)
def nltk_data():
    try:
        list(map(english.data, english.PACKAGES))
    except PolyheadError as error:
        pytest.skip(str(error))


@pytest.fixture
def predict(tmp_path):
    def predicted(name, rows, train=None):
        rows = [{"text": row} if isinstance(row, str) else row for row in rows]
        files = [f"input={write_jsonl(tmp_path / 'in.jsonl', rows)}", f"output={tmp_path / 'out.jsonl'}"]
        files += [f"data.train={write_jsonl(tmp_path / 'train.jsonl', train)}"] if train else []
        main(["predict", f"checkpoint=baseline:{name}", *files])
        return [json.loads(line)["prediction"] for line in (tmp_path / "out.jsonl").read_text().splitlines()]

    return predicted


def test_the_lexicon_reads_the_cues_that_a_sum_of_words_misses(predict):
    cases = {
        "this is not great, not wonderful": "negative",
        "monday again :(": "negative",
        "flight moved #worstdayever": "negative",
        "soooo goood": "positive",
        "bad seats but a really great film": "positive",
    }
    assert [one["label"] for one in predict("sentiment-lexicon", cases)] == list(cases.values())
    assert all(
        one["label"] != label for one, label in zip(predict("sentiment-words", cases), cases.values(), strict=True)
    )
    plain, empty = predict("sentiment-lexicon", ["see http://a.example/b at 10:30", ""])
    assert (plain["label"], empty["empty"]) == ("neutral", True)


@pytest.mark.parametrize(
    "name", ["sentiment-svm", "sentiment-hybrid", "complexity-svm", "complexity-boosting", "complexity-forest"]
)
def test_a_baseline_that_learns_is_scored_like_a_model(name, tmp_path):
    files = [
        f"data.{part}={write_csv(tmp_path / f'{part}.csv', toy_rows(n, n))}"
        for part, n in [("train", 300), ("test", 60)]
    ]
    main(["evaluate", f"checkpoint=baseline:{name}", *files, f"out={tmp_path / 'out'}"])
    assert json.loads((tmp_path / "out/metrics.json").read_text())["test"]["accuracy"] > 0.9
    assert "data.train=" in failure("evaluate", f"checkpoint=baseline:{name}", files[1])


def test_length_alone_rates_within_the_scale(predict):
    train = [{"text": "word " * count, "score": count} for count in range(1, 9)]
    found = predict("complexity-length", ["a b c", "a " * 99, ""], train)
    assert [one["score"] for one in found] == [pytest.approx(3), 8, None]


def test_each_stage_of_target_finding_changes_what_it_should(predict):
    texts = [
        *["The camera is great."] * 4,
        "The webcam is not good.",
        "The weekend was awful.",
        "I bought the camera. It is terrible.",
    ]

    def found(stage):
        spans = [span for one in predict(f"targets-{stage}", texts)[3:] for span in one["spans"]]
        return [(span.get("refers_to", span)["text"], span["label"]) for span in spans]

    frequent = [("camera", "positive")]
    assert found("patterns") == [*frequent, ("webcam", "negative"), ("weekend", "negative")]
    assert found("likelihood") == frequent
    assert found("wordnet") == [*frequent, ("webcam", "negative")]
    assert found("anaphora") == [*found("wordnet"), ("camera", "negative")]


@pytest.mark.parametrize("name", baselines._methods("events"))
def test_the_rankers_learn_that_the_nearest_verb_can_be_the_wrong_one(predict, name):
    def story(who):
        text = f"{who} resigned yesterday while the others were watching. This shocked us all."
        event, this = [0, text.index(" while")], text.index("This")
        mention = {"start": 0, "end": event[1], "head": [len(who) + 1, len(who) + 9], "kind": "event"}
        return {"text": text, "clusters": [[event, [this, this + 4]]], "mentions": [mention]}

    train = [story(who) for who in ("Ana", "The manager", "Our old coach")] * 10
    text = story("Bo")["text"]
    found, empty = predict(f"events-{name}", [text, ""], train)
    [pronoun] = found["pronouns"]
    assert text[slice(*pronoun["if_event"]["head"])] == ("watching" if name == "nearest" else "resigned")
    assert empty["empty"]


def test_decorate_grows_trees_that_differ_without_fitting_worse():
    rows = np.random.default_rng(0).integers(4, size=(200, 5))
    model = Decorate().fit(rows, rows[:, 0] > 1)
    assert len({tree.tree_.node_count for tree in model.trees}) > 3
    assert ((model.predict_proba(rows)[:, 1] > 0.5) == (rows[:, 0] > 1)).all()


def test_wordnet_credits_synonyms_and_pronouns_where_tf_idf_does_not(predict):
    asked = {"question": "What stops a car?", "reference": "The brakes stop the car.", "max_score": 5}
    answers = ["The brakes stop the car.", "The brakes stop the automobile.", "Bananas are yellow.", ""]
    rows = [asked | {"answer": answer} for answer in answers]
    assert [one["score"] for one in predict("grading-wordnet", rows)] == [5, 5, 0, 0]
    same, synonym, *wrong = (one["score"] for one in predict("grading-tfidf", rows))
    assert same > synonym > 0 == max(wrong)
    resolved = asked | {"reference": "A car slows.", "answer": "It slows."}
    assert predict("grading-wordnet", [resolved])[0]["score"] == 5


def test_a_wrong_name_gets_the_near_one():
    assert "Did you mean 'sentiment-lexicon'" in failure(
        "predict", "checkpoint=baseline:sentiment-lexikon", "input=a.csv"
    )
