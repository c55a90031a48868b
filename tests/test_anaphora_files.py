"""Reading and writing the formats that hold anaphora."""

import json
import re

import pytest
from conftest import write_jsonl
from hypothesis import given
from hypothesis import strategies as st

from polyhead import PolyheadError
from polyhead.data.fields import Columns
from polyhead.data.sources import read_all
from polyhead.data.treebank import read_documents, write_document
from polyhead.tasks.anaphora.codec import AnaphoraCodec
from polyhead.text.words import word_offsets

CONLLU = """# newdoc id = one
# global.Entity = GRP-etype-other
1 The the DET _ _ 2 det _ Entity=(1-event(2-place
2 plant plant NOUN _ _ 3 nsubj _ Entity=2)
3 closed close VERB _ _ 0 root _ Entity=1)|SpaceAfter=No
4 . . PUNCT _ _ 3 punct _ _

1-2 That's _ _ _ _ _ _ _ _
1 That that PRON _ _ 3 nsubj _ Entity=(1-event)
2 's be AUX _ _ 3 cop _ _
2.1 _ _ PRON _ _ _ _ 3:obl Entity=(2-place)
3 sad sad ADJ _ _ 0 root _ Note=kept

# newdoc id = two
1 Hello hello INTJ _ _ 0 root _ _
"""
CONLLU = re.sub(r"(?m)^\d.*", lambda line: line[0].replace(" ", "\t"), CONLLU)
CONLL_2012 = """#begin document (news/a); part 000
news/a 0 0 Ana NNP * (1|(0
news/a 0 1 's POS * 0)
news/a 0 2 shop NN * 1)
news/a 0 3 closed VBD * (2)
news/a 0 4 . . * -

news/a 0 0 This DT * (2)
news/a 0 1 hurt VBD * -
news/a 0 2 her PRP * (0)
#end document
"""
SSF_CHAINS = """<Sentence id='1'>
1\tमीरा\tNNP\t<fs name='मीरा' cref='i1%1:t1,i2%0:t2' crefHead='मीरा:i1'>
2\tNULL\tVM\t<fs name='NULL'>
3\tआई\tVM\t<fs af='आ,v' ' name='आई' cref='i2%1:t2' crefHead='आई:i2'>
4\t।\tSYM\t<fs name='।'>
</Sentence>
<Sentence id='2'>
1\tइससे\tPRP\t<fs cref='i3%1:t2' crefHead='इससे:i3' crefType='Anaphora-E:i2'>
2\tवह\tPRP\t<fs cref='i4%1:t1' crefHead='वह:i4'>
</Sentence>
"""
SSF_REFERENCES = """<Sentence id="1">
1\t((\tNP\t<fs name='NP'>
1.1\tमीरा\tNNP\t<fs name='मीरा'>
1.2\tके\tPSP\t<fs name='के'>
\t))
2\t((\tVGNN\t<fs name='VGNN'>
2.1\tआने\tVM\t<fs name='आने'>
2.2\tपर\tPSP\t<fs name='पर'>
\t))
3\t((\tNP\t<fs name='NP2'>
3.1\tइस\tPRP\t<fs name='इस' ref='vgnn' refmod='np2/jjp'reftype='E'>
\t))
</Sentence>
<Sentence id="2">
1\t((\tNP\t<fs name='NP'>
1.1\tवह\tPRP\t<fs name='वह' ref='..%1%NP' reftype='C'>
\t))
</Sentence>
"""
GAP = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\tURL\n"
GAP += 'x-1\t"Ana met Eva. She left.\tShe\t14\tAna\t1\tFALSE\tEva\t9\tTRUE\tnone\n'


def read(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    return read_all(str(tmp_path / name), Columns(AnaphoraCodec.training_fields, {}))


def chains(record):
    return [[record["text"][start:end] for start, end in cluster] for cluster in record["clusters"]]


def events(record):
    found = [mention for mention in record["mentions"] if mention["kind"] == "event"]
    return [record["text"][slice(*(mention["head"] or (mention["start"], mention["end"])))] for mention in found]


@pytest.mark.parametrize(
    ("name", "content", "text", "expected", "verb"),
    [
        ("a.conllu", CONLLU, "The plant closed. That's sad", [["The plant closed", "That"], ["The plant"]], "closed"),
        (
            "a.v4_gold_conll",
            CONLL_2012,
            "Ana's shop closed. This hurt her",
            [["Ana's shop"], ["Ana's", "her"], ["closed", "This"]],
            "closed",
        ),
        ("a.ssf", SSF_CHAINS, "मीरा आई। इससे वह", [["मीरा आई", "इससे"], ["मीरा", "वह"]], "आई"),
        ("a.txt", SSF_REFERENCES, "मीरा के आने पर इस वह", [["मीरा", "वह"], ["आने", "इस"]], "आने"),
    ],
    ids=["conllu", "conll2012", "cref", "ref"],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_a_format_gives_its_text_chains_and_events(tmp_path, name, content, text, expected, verb, newline):
    record = read(tmp_path, name, content.replace("\n", newline))[0].record
    assert (record["text"], chains(record), events(record)) == (text, expected, [verb])


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [("a.conllu", CONLLU, ["closed", "sad"]), ("a.ssf", SSF_CHAINS, ["आई"]), ("a.conll", CONLL_2012, [])],
    ids=["conllu", "ssf", "conll2012"],
)
def test_a_treebank_names_its_verbs(tmp_path, name, content, expected):
    record = read(tmp_path, name, content)[0].record
    assert [record["text"][start:end] for start, end in record.get("verbs", [])] == expected


def test_conllu_is_cut_into_documents(tmp_path):
    assert [row.given["id"] for row in read(tmp_path, "a.conllu", CONLLU)] == ["one", "two"]


@pytest.mark.parametrize("content", [GAP, GAP.replace("-offset", " Offset")], ids=["published", "retyped"])
def test_gap_gives_pairs_and_no_clusters(tmp_path, content):
    [row] = read(tmp_path, "gap.tsv", content)
    assert "clusters" not in row.record
    assert row.record["pairs"] == [
        {"anaphor": [14, 17], "antecedent": [1, 4], "same": False},
        {"anaphor": [14, 17], "antecedent": [9, 12], "same": True},
    ]


def test_clusters_may_stand_in_a_cell_and_are_put_in_order(tmp_path):
    [row] = read(tmp_path, "a.csv", 'Text;Clusters\nAna  came. She left.;"[[[11, 14], [0, 4], [0, 3]], []]"\n')
    assert row.record["clusters"] == [[[0, 3], [11, 14]]]


def test_a_pattern_reads_several_files_in_order(tmp_path):
    for name in "ba":
        write_jsonl(tmp_path / f"{name} [1].jsonl", [{"text": name}])
    columns = Columns(AnaphoraCodec.training_fields, {})
    assert [row.record["text"] for row in read_all(f"{tmp_path}/* [1].jsonl", columns)] == ["a", "b"]
    with pytest.raises(PolyheadError, match="no file matches"):
        read_all(f"{tmp_path}/*.csv", columns)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", CONLLU.replace("Entity=2)", "_"), "row 1: a mention of 2 begins here, and never ends"),
        ("a.conll", CONLL_2012.replace("(1|(0", "(1"), "row 3: a mention of 0 ends here, and none began"),
        ("a.ssf", SSF_REFERENCES.replace("%1%NP", "%7%NP"), "refers to '..%7%NP', which is not there"),
        ("a.ssf", "plain words\n", "expected SSF"),
        ("a.tsv", GAP.replace("\t14\t", "\t13\t"), "row 2: the text does not have 'She' at 13"),
        ("a.jsonl", json.dumps({"text": "a b", "clusters": [[0, 1], [2, 3]]}), "expected clusters of spans"),
        ("a.jsonl", json.dumps({"text": "a b", "clusters": [[[0, 1], [2, 9]]]}), "does not fit a text of 3"),
        ("a.jsonl", json.dumps({"text": "a b", "mentions": [{"start": 0, "end": 1, "head": [2, 3]}]}), "not inside"),
    ],
    ids=range(8),
)
def test_a_broken_file_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(PolyheadError, match=re.escape(message)):
        read(tmp_path, name, content)


@st.composite
def predicted_rows(draw):
    """One sentence with odd words and spacing, and nested mentions in up to three chains."""
    words = draw(st.lists(st.sampled_from(["a", "né", "#", "_", "(", "=", "|", "वह", "12"]), min_size=1, max_size=12))
    text = "".join(word + draw(st.sampled_from([" ", " ", "  ", "\r\n"])) for word in words)
    starts, ends = word_offsets(text)
    places = st.integers(0, len(starts) - 1)
    mentions, clusters = {}, {}
    for first, head, last in draw(st.lists(st.tuples(places, places, places).map(sorted), max_size=6)):
        span = starts[first], ends[last]
        if span not in mentions and not any(
            a < span[0] < b < span[1] or span[0] < a < span[1] < b for a, b in mentions
        ):
            kind = draw(st.sampled_from(["entity", "event"]))
            mentions[span] = {"start": span[0], "end": span[1], "head": [starts[head], ends[head]], "kind": kind}
            clusters.setdefault(draw(st.integers(0, 2)), []).append(list(span))
    return {"text": text, "prediction": {"clusters": list(clusters.values()), "mentions": list(mentions.values())}}


def in_words(text, content):
    """Clusters of (first word, last word, head word, kind)."""
    starts, ends = word_offsets(text)
    mentions = {
        (m["start"], m["end"]): (starts.index(m["start"]), ends.index(m["end"]), starts.index(m["head"][0]), m["kind"])
        for m in content["mentions"]
    }
    return sorted(sorted(mentions[start, end] for start, end in cluster) for cluster in content["clusters"])


@given(predicted_rows())
def test_written_conllu_reads_back_the_same(row):
    [(_, back)] = read_documents(write_document(1, row).split("\n"))
    assert back["text"].split() == row["text"].split()
    assert in_words(back["text"], back) == in_words(row["text"], row["prediction"])


def test_conllu_that_was_read_keeps_all_but_its_mentions(tmp_path):
    row = read(tmp_path, "a.conllu", CONLLU)[0].given
    mentions = [{"start": a, "end": b, "head": [h, b], "kind": "entity"} for a, h, b in [(0, 4, 9), (18, 18, 22)]]
    written = write_document(1, row | {"prediction": {"clusters": [[[0, 9], [18, 22]]], "mentions": mentions}})
    assert chains(read(tmp_path, "b.conllu", written)[0].record) == [["The plant", "That"]]

    def columns(content):
        return [line.split("\t")[:9] for line in content.splitlines() if line[:1].isdigit()]

    assert columns(written) == columns(CONLLU)[:-1]
    assert "Note=kept" in written
