"""The report, in a real browser."""

import pytest
from conftest import BROWSER, write_jsonl

from polyhead.cli import main

pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium on PATH")
TEXT = "<img src=x> Ana came. She saw it."
ANA, SHE, IT = [12, 15], [22, 25], [30, 32]


def span(place, label):
    return {"start": place[0], "end": place[1], "text": TEXT[slice(*place)], "label": label, "confidence": 0.8}


def chain(*places):
    mentions = [{"start": start, "end": end, "head": [start, end], "kind": "entity"} for start, end in places]
    link = {"anaphor": places[1], "antecedent": places[0], "kind": "entity", "confidence": 0.7}
    return {"clusters": [places], "mentions": mentions, "links": [link], "pronouns": []}


def labelled(gold):
    return {"text": TEXT, "label": gold, "prediction": {"label": "a", "probabilities": {"a": 0.9, "<b>": 0.1}}}


ROWS = {
    "classification": [labelled("a"), labelled("<b>")],
    "grading": [{"answer": TEXT, "score": score, "prediction": {"score": 1.0}} for score in (1, 3)],
    "targets": [{"text": TEXT, "spans": [span(ANA, "x"), span(SHE, "x")], "prediction": {"spans": [span(ANA, "x")]}}],
    "anaphora": [{"text": TEXT, "clusters": [[ANA, SHE]], "prediction": chain(ANA, IT)}],
}
SHOWN = {
    "classification": ("dd", ["2", TEXT, "<b>", "a (90%)"]),
    "grading": ("dd", ["2", TEXT, "3", "1"]),
    "targets": ("mark.wrong", ["Shex"]),
    "anaphora": ("mark", ["Ana1", "She1", "Ana1", "it1"]),
}


@pytest.mark.parametrize("task", ROWS)
def test_it_stands_alone_and_shows_the_worst_error_as_text(tab, task, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", ROWS[task])
    main(["evaluate", f"checkpoint={path}", f"data.test={path}", f"task={task}", f"out={tmp_path}"])
    requests = []
    tab.set_viewport_size({"width": 400, "height": 800})
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(url := (tmp_path / "report.html").as_uri())
    selector, texts = SHOWN[task]
    assert tab.locator(selector).all_text_contents() == texts
    assert tab.locator("svg circle").first.is_visible()
    assert (requests, tab.locator("img, b").count()) == ([url], 0)
    assert tab.evaluate("document.documentElement.scrollWidth") == 400
