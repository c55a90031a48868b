import csv
import os
from pathlib import Path

import pytest
from conftest import needs_corpora

from polyhead.data.brackets import read_conll2012
from polyhead.tasks.anaphora.metrics import AnaphoraMetrics
from polyhead.tasks.anaphora.partitions import MEASURES, compare
from polyhead.tasks.metrics import rates

TEXT = "The old plant closed. It was big. This hurt Ana. It rained."
CLAUSE, PLANT, IT, THIS, ANA, WEATHER = [0, 20], [0, 13], [22, 24], [34, 38], [44, 47], [49, 51]


def mention(span, head=None, kind="entity"):
    return {"start": span[0], "end": span[1], "head": head or span, "kind": kind}


EVENT = mention(CLAUSE, [14, 20], "event")
GOLD = {"text": TEXT, "clusters": [[CLAUSE, THIS], [PLANT, IT], [ANA]], "mentions": [EVENT]}


def score(record, clusters, mentions, pronouns=()):
    links = [{"anaphor": cluster[1], "antecedent": cluster[0]} for cluster in clusters]
    prediction = {"clusters": clusters, "mentions": mentions, "links": links, "pronouns": list(pronouns)}
    return AnaphoraMetrics(None).scores([record], [prediction])


@needs_corpora
def test_the_reference_scorers_cases():
    folder, names = Path(os.environ["POLYHEAD_DATA"], "coref-scorer-tests"), {"muc": 0, "bcub": 1, "ceafe": 2}

    def clusters(name):
        """By word numbers, as a key and its response need not have the same words."""
        rows = [line.split() for line in (folder / name).read_text().splitlines()]
        lines = [" ".join(cells if not cells or "#" in cells[0] else ["a", "0", "0", "w", cells[-1]]) for cells in rows]
        [(_, row)] = read_conll2012(lines)
        return [list(map(tuple, cluster)) for cluster in row["clusters"]]

    cases = csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
    cases = [case for case in cases if case["metric"] in names]
    assert len(cases) == 54
    for case in cases:
        found = rates(compare(clusters(case["key"]), clusters(case["response"]))[names[case["metric"]]])
        assert found == pytest.approx({name: float(case[name]) for name in found}, abs=1e-4), case


def test_the_worked_example_of_the_papers():
    """Pradhan et al. (2014), to which Moosavi and Strube (2016) add LEA."""
    found = dict(zip(MEASURES, map(rates, compare(["abc", "defg"], ["ab", "cd", "fghi"])), strict=True))
    expected = {"muc": (0.4, 0.4), "b_cubed": (0.5, 5 / 12), "ceaf_e": (13 / 30, 0.65), "lea": (1 / 3, 5 / 21)}
    for name, pair in expected.items():
        assert (found[name]["precision"], found[name]["recall"]) == pytest.approx(pair)


def test_wrong_edges_count_only_in_exact_matching_and_singletons_only_where_named():
    short = [4, 13]
    scores = score(GOLD, [[CLAUSE, THIS], [short, IT]], [EVENT, mention(short, [8, 13]), mention(IT), mention(THIS)])
    assert (scores["conll"], scores["entity_pronouns"], scores["event_pronouns"]) == (1, 1, 1)
    assert scores["conll_exact"] == pytest.approx((0.5 + 0.625 + 0.75) / 3)
    assert scores["details"]["conll_singletons"]["b_cubed"] == pytest.approx(
        {"precision": 1, "recall": 0.8, "f1": 8 / 9}
    )


def test_pronouns_are_scored_by_their_gold_kind():
    listed = [
        {"start": THIS[0], "end": THIS[1], "kind": "entity", "if_event": EVENT},
        {"start": WEATHER[0], "end": WEATHER[1], "kind": None, "if_event": None},
    ]
    scores = score(GOLD, [[PLANT, THIS]], [mention(PLANT, [8, 13]), mention(THIS)], listed)
    found = [scores[name] for name in ("entity_pronouns", "event_pronouns", "given_event_pronouns", "non_referring")]
    assert found == [0, 0, 1, 1]


def test_pairs_are_scored_without_clusters():
    pairs = [{"anaphor": IT, "antecedent": [8, 13], "same": True}, {"anaphor": THIS, "antecedent": ANA, "same": False}]
    mentions = [mention(PLANT, [8, 13]), mention(IT), mention(THIS), mention(ANA)]
    scores = score({"text": TEXT, "pairs": pairs}, [[PLANT, IT], [THIS, ANA]], mentions)
    assert scores["details"] == {"pairs_f1": {"precision": 0.5, "recall": 1, "f1": pytest.approx(2 / 3)}}
