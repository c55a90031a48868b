import json
import random
from dataclasses import replace

import numpy as np
import pytest
from conftest import assert_close, failure, toy_stories, train, write_jsonl

import polyhead
from polyhead.arrays import Batch, softmax
from polyhead.cli import main
from polyhead.data.treebank import read_documents
from polyhead.modeling.model import Model
from polyhead.tasks.anaphora.gold import KINDS, NO_CHAIN, UNKNOWN, gold_mentions, targets
from polyhead.tasks.anaphora.head import VERB_BAR, VERB_SHARE
from polyhead.tasks.anaphora.linking import IMPOSSIBLE, Candidates, resolve
from polyhead.tasks.anaphora.rewriting import rewrite
from polyhead.text.words import bare_words


@pytest.fixture(scope="module")
def folder(recipe, tmp_path_factory):
    home = tmp_path_factory.mktemp("anaphora")
    data = write_jsonl(home / "a.jsonl", toy_stories(240))
    train(home / "run", *recipe, "task=anaphora", "task.hidden=32", "task.reach=40", f"data.train={data}")
    return home / "run"


@pytest.fixture(scope="module")
def model(folder):
    return polyhead.load(folder, "cpu", "fp32")


def span(text, words):
    return [text.index(words), text.index(words) + len(words)]


def test_a_prediction_has_clusters_links_and_the_resolved_text(model):
    prediction = model.predict("user so the table . it was bad . user moved .")["prediction"]
    assert prediction["clusters"] == [[[0, 4], [33, 37]], [[8, 17], [20, 22]]]
    assert prediction["links"][0].items() >= {"anaphor": [20, 22], "antecedent": [8, 17], "kind": "entity"}.items()
    assert prediction["resolved"] == "user so the table . the table was bad . user moved ."


def test_a_chain_crosses_windows_and_blocks(model, monkeypatch):
    text = " ".join(row["text"] for row in toy_stories(120))
    whole = model.predict(text)["prediction"]
    widest = max(whole["clusters"], key=lambda cluster: cluster[-1][0] - cluster[0][0])
    assert len(text[widest[0][0] : widest[-1][0]].split()) > 2 * model.manifest.tokenizer.window
    assert len(whole["mentions"]) > 7 * 10
    stages = Model.stages
    monkeypatch.setattr(Model, "stages", lambda *given: replace(stages(*given), block=7))
    assert_close(model.predict(text)["prediction"], whole)


def test_predictions_are_written_as_conllu(folder, model, tmp_path):
    rows = [{"text": row["text"]} for row in toy_stories(3, 1)]
    source, output = write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "a.conllu"
    main(["predict", f"checkpoint={folder}", f"input={source}", f"output={output}"])
    back = [row for _, row in read_documents(output.read_text().split("\n"))]
    assert [row["clusters"] for row in back] == [row["prediction"]["clusters"] for row in model.predict(rows)]
    main(["evaluate", f"checkpoint={folder}", f"data.test={output}", f"out={tmp_path}"])
    assert json.loads((tmp_path / "metrics.json").read_text())["test"]["conll_exact"] == 1


def test_data_without_gold_is_refused(folder, recipe, tmp_path):
    bare = write_jsonl(tmp_path / "a.jsonl", [{"text": f"so {index}"} for index in range(9)])
    assert "no training row has clusters" in failure("train", *recipe, "task=anaphora", f"data.train={bare}")
    assert "no row has clusters or pairs" in failure("evaluate", f"checkpoint={folder}", f"data.test={bare}")


def test_each_mention_gets_a_word_of_its_own():
    text = "Mr. and Mrs. Rao saw the king of Spain and his dog."
    names = ["Mr. and Mrs. Rao", "Mrs. Rao", "the king of Spain", "Spain", "his dog", "his"]
    words = bare_words(text)
    found = gold_mentions({"clusters": [[span(text, name)] for name in names]}, words)
    assert [words.forms()[mention.word] for mention in found] == ["and", "Rao", "king", "Spain", "his", "dog"]


def toy_events(count, seed=0):
    """Of the two verbs, "it" refers to the later."""
    rows, rng = [], random.Random(seed)
    for _ in range(count):
        before, between = (" ".join(rng.choices(["so", "again", "ever"], k=rng.randint(1, 4))) for _ in range(2))
        text = f"user moved {before} . day moved {between} . it was bad ."
        verbs, it = [[at, at + 5] for at in (5, text.rindex("moved"))], span(text, "it")
        mentions = [{"start": verbs[1][0], "end": verbs[1][1], "kind": "event"}]
        rows.append({"text": text, "clusters": [[verbs[1], it]], "mentions": mentions, "verbs": verbs})
    return rows


def test_a_verb_that_nothing_refers_to_learns_to_be_an_event_by_a_share(recipe, tmp_path):
    data = write_jsonl(tmp_path / "a.jsonl", toy_events(240))
    scores = train(tmp_path / "run", *recipe, "task=anaphora", "task.hidden=32", f"data.train={data}")["dev"]
    assert scores["event_pronouns"] == scores["given_event_pronouns"] == 1
    model, [row] = polyhead.load(tmp_path / "run", "cpu", "fp32"), toy_events(1, seed=1)
    codec = model.manifest.codecs["anaphora"]
    batch = Batch.of(codec.encode([row], model.manifest.tokenizer, gold=False))
    user, moved, filler = softmax(model.infer({"anaphora": batch})["anaphora"]["kinds"])[:3, KINDS.index("event")]
    assert codec.verbs
    assert moved == pytest.approx(VERB_SHARE, abs=0.07)
    assert max(user, filler) < VERB_BAR


def test_a_pair_teaches_its_anaphor_and_that_its_candidates_differ():
    text = "Ana met Eva , and Eva thanked her . She left"
    pairs = [
        {"anaphor": span(text, "She"), "antecedent": span(text, name), "same": name == "Eva"} for name in ("Ana", "Eva")
    ]
    gold = targets({"pairs": pairs}, bare_words(text))
    assert gold["chains"][[0, 2, 5, 9, 1, 7]].tolist() == [0, 2, 2, 2, NO_CHAIN, UNKNOWN]
    assert np.flatnonzero(gold["weights"]).tolist() == [0, 2, 5, 9]
    assert set(gold["kinds"]) == {UNKNOWN}


def test_linking_adds_up_a_chains_members_and_tells_the_kinds_of_pronouns():
    words = bare_words("Mills closed . This hurt , and it lasted . It rained")
    nothing, entity, event = 9.0 * np.eye(3)
    candidates = Candidates(
        words=np.array([0, 1, 3, 7, 10]),
        kinds=np.array([entity, event + nothing * 1.1, entity, entity, nothing]),
        edges=np.array([[0, 0], [1, 0], [0, 0], [0, 0], [0, 0]]),
        antecedents=np.array([[0, 0, 0]] * 2 + [[0, 1, 2]] * 3),
        scores=np.array([[IMPOSSIBLE] * 3] * 2 + [[0, 5, IMPOSSIBLE], [0.2, -0.2, 0], [-9, -9, -9]]),
    )
    found = resolve(words, candidates)
    assert found["clusters"] == [[[0, 12], [15, 19], [31, 33]]]
    assert [(link["antecedent"], link["kind"]) for link in found["links"]] == [([0, 12], "event"), ([15, 19], "event")]
    assert [pronoun["kind"] for pronoun in found["pronouns"]] == ["event", "event", None]


@pytest.mark.parametrize(
    ("text", "chains", "expected"),
    [
        ("Nothing  here.\r\n", [], "Nothing  here.\r\n"),
        (
            "Mr. and Mrs. Rao came. They left.",
            [["Mr. and Mrs. Rao", "They"]],
            "Mr. and Mrs. Rao came. Mr. and Mrs. Rao left.",
        ),
        ("The dog ran, so I fed it.", [["The dog", "it"]], "The dog ran, so I fed the dog."),
        ("Tom saw his dog. It barked.", [["Tom", "his"], ["his dog", "It"]], "Tom saw Tom's dog. His dog barked."),
        ("A man with his hat left.", [["A man with his hat", "his"]], "A man with his hat left."),
        ("When she came, Ana ate.", [["she", "Ana"]], "When Ana came, Ana ate."),
        ("He hid himself.", [["He", "himself"]], "He hid himself."),
        ("मीरा आई। उसने खाया।", [["मीरा", "उसने"]], "मीरा आई। मीरा ने खाया।"),
    ],
)
def test_rewriting(text, chains, expected):
    assert rewrite(text, {"clusters": [[span(text, words) for words in chain] for chain in chains]}) == expected


def test_rewriting_tells_the_two_hers_and_brackets_an_event():
    text = "Ana fell. This hurt her and her knee."
    mentions = [
        {"start": 0, "end": 8, "head": [4, 8], "kind": "event"},
        {"start": 28, "end": 36, "head": [32, 36], "kind": "entity"},
    ]
    clusters = [[[0, 8], [10, 14]], [[0, 3], [20, 23], [28, 31]]]
    assert (
        rewrite(text, {"clusters": clusters, "mentions": mentions}) == "Ana fell. [Ana fell] hurt Ana and Ana's knee."
    )
