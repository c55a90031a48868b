import re
import shutil

import pytest
from conftest import CUES, assert_close, export, failure, toy_rows, train, write_csv, write_jsonl

import polyhead

RATINGS = {"negative": 1, "neutral": 4, "positive": 7}


def rated(count, seed=0):
    return [{"text": row["text"], "score": RATINGS[row["label"]]} for row in toy_rows(count, seed)]


@pytest.fixture(scope="module")
def rater(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("ratings")
    metrics = train(out / "run", *recipe, "task=complexity", f"data.train={write_csv(out / 'a.csv', rated(240))}")
    return polyhead.load(out / "run"), metrics


def test_ratings_are_learned_on_their_own_scale(rater):
    assert rater[1]["dev"]["rmse"] < 1


def test_a_text_without_end_is_rated_inside_the_scale_and_an_empty_one_not_at_all(rater):
    endless, empty = (row["prediction"] for row in rater[0].predict(["it was good " * 500, ""]))
    assert 1 <= endless["score"] <= 7
    assert empty == {"score": None, "empty": True}


def test_a_file_with_labels_and_scores_must_say_which(recipe, tmp_path):
    data = write_csv(tmp_path / "a.csv", [row | {"score": RATINGS[row["label"]]} for row in toy_rows(30)])
    settings = [*recipe, "task=complexity", f"data.train={data}", "trainer.epochs=1"]
    assert "task.gold=label" in failure("train", *settings, f"out={tmp_path / 'run'}")
    assert "rmse" in train(tmp_path / "run", *settings, "task.gold=score")["dev"]


def test_parts_of_speech_reach_the_head_and_their_tagger_travels_with_the_model(recipe, tmp_path):
    tags = {word: tag for tag, words in zip(("ADJ", "VERB", "NOUN"), CUES.values(), strict=True) for word in words}
    rows = [
        {"text": row["text"], "spans": [[*w.span(), tags.get(w[0], "X")] for w in re.finditer(r"\w+", row["text"])]}
        for row in toy_rows(240)
    ]
    train(tmp_path / "tagger", *recipe, "task=tagging", f"data.train={write_jsonl(tmp_path / 'a.jsonl', rows)}")
    train(tmp_path / "run", *recipe, "task=complexity", f"task.tagger={tmp_path / 'tagger'}", "trainer.epochs=4")
    shutil.rmtree(tmp_path / "tagger")
    model = polyhead.load(tmp_path / "run")
    before = model.predict("it was good")["prediction"]
    bundle = polyhead.load(export(tmp_path / "run", tmp_path / "bundle"))
    assert_close(bundle.predict(toy_rows(9, 1)), polyhead.load(tmp_path / "run", "cpu", "fp32").predict(toy_rows(9, 1)))
    [codec] = model.helper.manifest.codecs.values()
    codec.labels.reverse()  # now the tagger tells the head of other parts of speech
    assert model.predict("it was good")["prediction"] != before


def test_a_model_that_tags_no_parts_of_speech_is_refused(recipe, checkpoint, tmp_path):
    message = failure("train", *recipe, "task=complexity", f"task.tagger={checkpoint}", f"out={tmp_path}")
    assert "must be a model that tags parts of speech" in message
