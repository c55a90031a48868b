import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyhead import PolyheadError
from polyhead.data import sources
from polyhead.data.annotated import read_conll
from polyhead.data.fields import Columns
from polyhead.tasks.tagging.codec import TaggingCodec

TEXT = "The battery life is poor"
SPAN = {"start": 4, "end": 16}
STUDIO = SPAN | {"text": "battery life", "labels": ["negative"]}
FORMATS = {
    "own.jsonl": json.dumps({"text": TEXT, "spans": [SPAN | {"label": "negative"}]}),
    "doccano.jsonl": json.dumps({"id": 1, "text": TEXT, "label": [[3, 17, "negative"]], "Comments": []}),
    "relations.jsonl": json.dumps(
        {"text": TEXT, "entities": [{"start_offset": 4, "end_offset": 16, "label": "negative"}]}
    ),
    "studio.json": json.dumps(
        [
            {"data": {"text": TEXT}, "annotations": [{"result": [{"type": "labels", "value": STUDIO}]}]},
            {"data": {"text": "Nobody has labelled this"}, "annotations": []},
        ]
    ),
    "studio-min.json": json.dumps([{"text": TEXT, "annotation_id": 1, "label": [STUDIO]}]),
    "cell.csv": f'text,spans\n{TEXT},"[[4.0, ""16"", ""negative""]]"\n',
    "iob2.conll": "-DOCSTART- O\n\nThe O\nbattery B-negative\nlife I-negative\nis O\npoor O\n",
    "iob1.txt": "The\tDT\tO\r\nbattery\tNN\tI-negative\r\nlife\tNN\tI-negative\r\nis\tVB\tO\r\npoor\tJJ\tO\r\n",
    "2014.xml": f'<sentences><sentence><text>{TEXT}</text><aspectTerms><aspectTerm term="battery life" '
    'polarity="negative" from="4" to="16"/></aspectTerms></sentence></sentences>',
    "2016.xml": f'<Reviews><sentence><text>{TEXT}</text><Opinion target="NULL" from="0" to="0"/>'
    '<Opinion target="battery life" polarity="negative" from="4" to="16"/></sentence></Reviews>',
    "liu.txt": f"[t]A title\nbattery life[-2], size[+1][u]##{TEXT}\n",
}


def read(folder, name, content):
    (folder / name).write_bytes(content.encode())
    rows = sources.read_all(str(folder / name), Columns(TaggingCodec.training_fields, {}))
    return [(row.record["text"], [tuple(span.values()) for span in row.record["spans"]]) for row in rows]


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_record(tmp_path, name):
    assert read(tmp_path, name, FORMATS[name]) == [(TEXT, [(4, 16, "negative")])]


def test_offsets_counted_in_a_browser_are_put_right(tmp_path):
    row = {"text": "😡😡 battery", "spans": [{"start": 5, "end": 12, "text": "battery", "label": "negative"}]}
    assert read(tmp_path, "a.jsonl", json.dumps(row))[0][1] == [(3, 10, "negative")]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_conllu_gives_parts_of_speech_with_fused_words_whole(tmp_path, newline):
    rows = [("1-2", "del", "_", "_"), ("1", "di", "ADP", "_"), ("2", "il", "DET", "_")]
    rows += [("3", "mare", "NOUN", "SpaceAfter=No"), ("4", ".", "PUNCT", "_")]
    lines = ["\t".join([number, form, "_", tag, *"_____", misc]) for number, form, tag, misc in rows]
    expected = ("del mare.", [(0, 3, "ADP+DET"), (4, 8, "NOUN"), (8, 9, "PUNCT")])
    assert read(tmp_path, "a.conllu", newline.join(["# sent_id = 1", *lines, ""])) == [expected]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "short", "spans": [[2, 40, "x"]]}', "row 1: column 'spans': the span from 2 to 40"),
        ("a.jsonl", '{"text": "short", "label": "positive"}', "expected a list of spans"),
        ("a.jsonl", '{"text": "short", "spans": [{"start": 0, "end": 2, "text": "no", "label": "x"}]}', "says 'no'"),
        ("a.conll", "The O\nbattery\n", "row 2: expected a word and then a tag"),
        ("a.conllu", "1\tThe\n", "ten columns"),
        ("a.xml", "<sentences>", "not valid XML"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    with pytest.raises(PolyheadError, match=message):
        read(tmp_path, name, content)


WORDS = st.lists(st.text("abé#,O", min_size=1, max_size=3), min_size=1, max_size=3)


@given(st.lists(st.tuples(WORDS, st.sampled_from([None, "A", "B-x"])), min_size=1, max_size=6), st.booleans())
def test_conll_gives_back_the_spans_that_were_written(phrases, with_ends):
    lines = []
    for words, label in phrases:
        places = "B" + "I" * (len(words) - 1)
        if with_ends:
            places = places[:-1] + "E" if len(words) > 1 else "S"
        lines += [f"{word} {f'{place}-{label}' if label else 'O'}\n" for word, place in zip(words, places, strict=True)]
    [(_, row)] = read_conll(lines)
    found = [(row["text"][span["start"] : span["end"]].split(), span["label"]) for span in row["spans"]]
    assert found == [phrase for phrase in phrases if phrase[1]]
