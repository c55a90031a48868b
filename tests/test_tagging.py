import itertools
import unicodedata

import numpy as np
import pytest
from conftest import toy_reviews, train, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score
from seqeval.scheme import IOB2

import polyhead
from polyhead.tasks.tagging.codec import TaggingCodec
from polyhead.tasks.tagging.metrics import TaggingMetrics
from polyhead.tasks.tagging.tags import BEGIN, INSIDE, OUTSIDE, best_tags
from polyhead.text.words import split_words

CODEC = TaggingCodec(["negative", "positive"])
METRICS = TaggingMetrics(CODEC)


@pytest.fixture(scope="module")
def model(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("targets")
    train(out / "run", *recipe, "task=targets", f"data.train={write_jsonl(out / 'a.jsonl', toy_reviews(240))}")
    return polyhead.load(out / "run")


def span(start, end, label="positive"):
    return {"start": start, "end": end, "label": label}


@pytest.mark.parametrize(
    "before",
    ["it was so again. " * 150, "it was so again " * 150, "it     was      ", "*** it was ***", "it was\r\n\r\n"],
    ids=["sentences", "run-on", "spaces", "stars", "lines"],
)
def test_a_target_is_found_at_its_offsets(model, before):
    spans = model.predict(f"{before}day  ever good .")["prediction"]["spans"]
    assert (len(before), len(before) + 9, "day  ever") in [(s["start"], s["end"], s["text"]) for s in spans]


@given(st.text(max_size=60))
def test_words_are_ordered_slices_without_spaces(model, text):
    [words] = split_words([text], model.manifest.tokenizer)
    edges = np.column_stack([words.starts, words.ends]).ravel()
    assert np.all(np.diff(edges) >= 0)
    assert all(form and not form[0].isspace() for form in words.forms())
    windows, places = words.windows(model.manifest.tokenizer.narrowed(16), words.sentences())
    laid = [token for window in windows for token in window.ids]
    assert [laid[place] for place in places] == [words.ids[first] for first in words.firsts]


def test_decomposed_accents_stay_in_their_word(model):
    text = unicodedata.normalize("NFD", "café crème, isn't it")
    forms = split_words([text], model.manifest.tokenizer)[0].forms()
    assert [unicodedata.normalize("NFC", form) for form in forms] == ["café", "crème", ",", "isn", "'t", "it"]


@pytest.mark.parametrize(("text", "end"), [("Service- slow", 7), ("Serviceslow here", 7), ("Service- slow", 3)])
def test_a_span_that_ends_inside_a_token_is_trained_on_and_scored(model, text, end):
    record = {"text": text, "spans": [span(0, end)]}
    [example] = CODEC.encode([record], model.manifest.tokenizer, gold=True)
    assert example.extras["tags"].tolist()[:2] == [BEGIN, OUTSIDE]
    assert METRICS.scores([record], [{"spans": [span(0, end)]}])["span_recall"] == 1
    assert METRICS.scores([record], [{"spans": [span(0, end + 1)]}])["span_recall"] == 0


@given(st.integers(1, 6), st.integers(0, 10_000))
def test_decoding_gives_the_likeliest_valid_sequence(length, seed):
    odds = np.random.default_rng(seed).dirichlet([0.5] * 3, length)
    sequences = itertools.product(range(3), repeat=length)
    valid = [tags for tags in sequences if (OUTSIDE, INSIDE) not in itertools.pairwise((OUTSIDE, *tags))]
    assert tuple(best_tags(odds)) == max(valid, key=lambda tags: odds[range(length), tags].prod())


def tagged(choices):
    """A record of one-letter words, and its IOB2 tags, built without the code under test."""
    spans, tags = [], []
    for label, length in choices:
        if label:
            spans.append(span(2 * len(tags), 2 * (len(tags) + length) - 1, label))
        tags += [f"B-{label}", *[f"I-{label}"] * (length - 1)] if label else ["O"] * length
    return spans, tags + ["O"] * (12 - len(tags))


SENTENCE = st.lists(st.tuples(st.sampled_from([None, "pos", "neg"]), st.integers(1, 2)), max_size=6).map(tagged)


@given(st.lists(st.tuples(SENTENCE, SENTENCE), min_size=1, max_size=8))
def test_scores_equal_seqevals_strict_mode(pairs):
    records, predictions = ([{"text": "a " * 12, "spans": pair[side][0]} for pair in pairs] for side in (0, 1))
    gold, predicted = ([pair[side][1] for pair in pairs] for side in (0, 1))
    assert METRICS.values(records, predictions) == (gold, predicted)
    bare = ([[tag.replace("neg", "pos") for tag in tags] for tags in side] for side in (gold, predicted))
    scores = METRICS.scores(records, predictions)
    for name, sides in {"labelled_f1": (gold, predicted), "span_f1": bare}.items():
        assert scores[name] == pytest.approx(f1_score(*sides, mode="strict", scheme=IOB2, zero_division=0))


def test_distinct_targets_count_once_in_each_group():
    records = [
        {"text": text, "spans": [span(0, 4)], "group": group}
        for text, group in zip(["Lens", "lens", "lens"], "aab", strict=True)
    ]
    scores = METRICS.scores(records, [{"spans": [span(0, 4)]}, {"spans": []}, {"spans": []}])
    assert (scores["span_f1"], scores["distinct_f1"]) == pytest.approx((1 / 2, 2 / 3))


def test_a_span_without_a_label_counts_only_as_a_span():
    record = {"text": "food and view", "spans": [span(0, 4, None), span(9, 13)]}
    scores = METRICS.scores([record], [{"spans": [span(9, 13)]}])
    assert (scores["span_recall"], scores["labelled_f1"]) == (0.5, 1)
