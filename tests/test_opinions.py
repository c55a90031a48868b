import csv

import pytest
from conftest import failure, toy_stories, train, write_jsonl

import polyhead
from polyhead.cli import main
from polyhead.tasks.opinions.metrics import count
from polyhead.tasks.opinions.names import agree
from polyhead.tasks.opinions.ranking import rank_targets


def target(text, words, label="negative", refers_to=None, confidence=0.9):
    def place(part):
        return {"start": text.index(part), "end": text.index(part) + len(part), "text": part}

    found = place(words) | {"label": label, "confidence": confidence}
    return found | ({"refers_to": place(refers_to)} if refers_to else {})


def review(text, *targets):
    return {"text": text, "prediction": {"spans": [target(text, *each) for each in targets]}}


REVIEWS = [
    review("I bought the X200 last week. It is far too loud. I am sorry.", ("It", "negative", "the X200")),
    review("=My X200 is great, and the lid is too.", ("X200", "positive"), ("lid", "positive")),
    review("They are awful, as is the x200.", ("They",), ("the x200", "negative", None, 0.5)),
]


def test_targets_and_chains_are_learned_from_different_files(recipe, tmp_path):
    reviews, stories = (
        write_jsonl(tmp_path / f"{gold}.jsonl", [{"text": r["text"], gold: r[gold]} for r in toy_stories(120, seed)])
        for seed, gold in enumerate(["spans", "clusters"])
    )
    settings = ["task=opinions", "task.hidden=32", "task.metric=labelled_f1", f"data.train={reviews}"]
    metrics = train(tmp_path / "run", *recipe, *settings, f"data.extra=[{stories}]")
    assert metrics["rows"]["extra"] == 120
    _, it, _ = polyhead.load(tmp_path / "run").predict("user so the day . it was bad . user moved .")["prediction"][
        "spans"
    ]
    assert (it["text"], it["label"], it["refers_to"]) == ("it", "negative", {"start": 8, "end": 15, "text": "the day"})


@pytest.mark.parametrize(
    "gold",
    [
        {"spans": [{"start": 29, "end": 31}], "clusters": [[[9, 17], [29, 31]]]},
        {"spans": [{"start": 29, "end": 31}], "pairs": [{"anaphor": [29, 31], "antecedent": [13, 17], "same": True}]},
        {"spans": [], "implied": [{"start": 29, "end": 48, "label": "x200"}]},
    ],
)
def test_a_pronoun_is_right_only_with_the_right_name(gold):
    text = REVIEWS[0]["text"]
    counts = count({"text": text, **gold}, REVIEWS[0]["prediction"])
    assert (counts["resolved"].tolist(), counts["unresolved"].tolist()) == ([1, 1, 1, 1], [0, 1, 0, 0])
    wrong = review(text, ("It", "negative", "last week"))["prediction"]
    assert count({"text": text, **gold}, wrong)["resolved"].tolist() == [0, 1, 0, 1]


def test_names_agree_if_one_is_half_of_the_other():
    assert agree("capella", "capella university")
    assert agree("fees", "fee")
    assert not agree("account", "account maintenance fee")
    assert not agree("battery life", "battery cover")


def test_targets_are_ranked_with_their_pronouns():
    first, second = rank_targets(REVIEWS, examples=1)
    assert first == {
        "target": "x200",
        "reviews": 3,
        "counts": {"negative": 2, "positive": 1},
        "examples": {"negative": ["It is far too loud."], "positive": [REVIEWS[1]["text"]]},
        "summary": "It is far too loud.",
    }
    assert second["target"] == "lid"


def test_a_summary_leaves_out_the_clause_about_another_target():
    rows = [review("The screen is dim, but the fan is far too loud.", ("fan",))] * 2
    assert rank_targets(rows)[0]["summary"] == "The fan is far too loud."


def test_the_rank_command(tmp_path, capsys):
    source = write_jsonl(tmp_path / "a.jsonl", REVIEWS)
    main(["rank", f"input={source}", "top=1", "examples=0"])
    assert capsys.readouterr().out == "x200: in 3 reviews; 2 negative, 1 positive\n    in short: It is far too loud.\n"
    main(["rank", f"input={source}", f"output={tmp_path / 'a.csv'}"])
    rows = csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines())
    assert [(row["target"], row["counts.negative"]) for row in rows] == [("x200", "2"), ("lid", "0")]
    labels = write_jsonl(tmp_path / "b.jsonl", [{"text": "a", "prediction": {"label": "positive"}}])
    assert "for a targets or opinions head" in failure("rank", f"input={labels}")
