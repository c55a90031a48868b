import json
import random

import pytest
from conftest import failure, write_csv
from hypothesis import given
from hypothesis import strategies as st

import polyhead
from polyhead.cli import main
from polyhead.summaries.fusion import fuse
from polyhead.summaries.sentences import joined, split

REVIEWS = [
    "The battery life is really great for something that I got in a sale last year.",
    "To be honest with you all the battery life is really great.",
    "The battery life is really great although my cat sat on the box.",
    "The screen is not bright enough.",
    "The screen is not bright enough.",
]


def texts(documents, words=100):
    return [line["text"] for line in polyhead.summarize(documents, words)]


def fused(*sentences):
    return {joined(wording.tokens) for wording in fuse(split(sentences))}


def test_what_several_say_is_fused_once_and_names_them():
    battery, screen = polyhead.summarize(REVIEWS, 14)
    assert battery["text"] == "The battery life is really great."
    assert {(one["document"], one["text"]) for one in battery["sources"]} == set(enumerate(REVIEWS[:3]))
    assert (screen["text"], [one["document"] for one in screen["sources"]]) == (REVIEWS[3], [3, 4])


@pytest.mark.parametrize(
    "other",
    [
        "Nobody can say that the pool was warm and clean.",
        "I wish the pool was warm and clean.",
        "It isn\u2019t true that the pool was warm and clean.",
        "I dont find the pool was warm and clean.",
    ],
)
def test_a_path_does_not_leave_a_negation_or_a_wish_behind(other):
    plain = "The pool was warm and crowded all day."
    assert "The pool was warm and clean" in fused(plain, "We found the pool was warm and clean.")
    assert "The pool was warm and clean" not in fused(plain, other) | fused(other, plain)


def test_a_verdict_stays_with_its_subject():
    found = fused("The battery life is very long indeed.", "The shelf life is very short indeed.")
    assert found == {"The battery life is very long indeed", "The shelf life is very short indeed"}


def test_a_language_whose_negations_are_unknown_is_not_fused():
    assert not fused("Das Zimmer war sehr sauber und hell.", "Nie war das Zimmer sehr sauber und ruhig.")


@pytest.mark.parametrize("seed", range(20))
def test_each_verdict_in_a_summary_is_negated_as_in_its_sources(seed):
    rng, things, verdicts = random.Random(seed), ["room", "bed", "pool"], ["clean", "warm", "large"]

    def clause():
        return f"the {rng.choice(things)} {rng.choice(['was', 'was', 'was not', 'was never'])} {rng.choice(verdicts)}"

    reviews = [f"{' and '.join(clause() for _ in range(rng.randint(1, 3)))}.".capitalize() for _ in range(60)]
    summary = polyhead.summarize(reviews, 60)
    assert summary
    for line in summary:
        said = " and ".join(source["text"].lower().rstrip(".") for source in line["sources"]).split(" and ")
        assert set(line["text"].lower().rstrip(".").split(" and ")) <= set(said)


@given(st.lists(st.text('The bed is not ok.,?()"\n\x1b\u0301\u0964#-', max_size=80), max_size=8), st.integers(1, 30))
def test_any_text_gives_a_summary_within_the_limit(documents, words):
    summary = polyhead.summarize(documents, words)
    assert sum(len(line["text"].split()) for line in summary) <= words
    assert all(line["sources"] and "\x1b" not in line["text"] for line in summary)


def test_a_folder_is_summed_up_in_the_order_of_its_stories(tmp_path, capsys):
    storm, power = "A storm hit the coast on Monday", "Mrs. Rao said that power will return by Friday"
    (tmp_path / "a.txt").write_text(f"{storm}. Some caf\xe9s shut early. {power}.", "utf-16")
    (tmp_path / "b.md").write_text(f"{storm.replace('the ', 'the' + chr(10))}.\n\n- Gulls hid.\n- {power}.")
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    main(["summarize", f"input={tmp_path}", "words=16"])
    assert capsys.readouterr().out == f"{storm}.[a.txt,b.md]\n{power}.[a.txt,b.md]\n"


def test_a_file_of_reviews_is_cited_by_row(tmp_path, capsys):
    path = write_csv(tmp_path / "reviews (1).csv", [{"stars": 3, "Review": text} for text in ["", *REVIEWS]])
    main(["summarize", f"input={path}", "words=14"])
    assert capsys.readouterr().out.splitlines()[1] == "The screen is not bright enough.[6,7]"
    main(["summarize", f"input={path}", "words=14", f"output={tmp_path / 'out.jsonl'}"])
    assert [json.loads(line)["text"] for line in (tmp_path / "out.jsonl").open()] == texts(REVIEWS, 14)
    assert "fits in words=3" in failure("summarize", f"input={path}", "words=3")
    (tmp_path / "empty.txt").write_text("\n")
    assert "has no text" in failure("summarize", f"input={tmp_path / 'empty.txt'}")
