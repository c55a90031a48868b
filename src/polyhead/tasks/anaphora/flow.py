"""The order of the anaphora head's stages. Candidates go a block at a time, which bounds memory."""

from bisect import bisect_left
from collections import Counter
from functools import partial

from polyhead.tasks.stages import Stages, Values

EARLY, LATE = "early_", "late_"
SIDE = 64
"""A mention takes in fewer words than this on each side of its head."""


def flow(stages: Stages, inputs: Values, reach: int, few: int) -> Values:
    """Short texts have less than `SIDE` words and `few` candidates, and no work is spent on those that they lack."""
    found = {**inputs, **stages.run("forward", inputs)}
    kept, block = found["kept"], stages.block
    starts = range(0, len(kept), block)
    near = found | {"steps": inputs["steps"][:SIDE]}
    blocks = stages.map(partial(stages.run, "delimit"), [near | {"heads": kept[s : s + block]} for s in starts])
    edges = stages.join([each["edges"] for each in blocks])
    mentions = stages.run("describe", found | {"edges": edges})
    texts = mentions["text"].tolist()
    slots = inputs["steps"][: min(few, max(Counter(texts).values()))]

    def score(start: int) -> Values:
        first = max(start - reach, bisect_left(texts, texts[start]))
        sides = {EARLY: slice(first, start + block), LATE: slice(start, start + block)}
        both = {side + key: mentions[key][part] for side, part in sides.items() for key in mentions}
        return stages.run("score", both | {"slots": slots})

    scores = list(stages.map(score, starts))
    scored = {key: stages.join([each[key] for each in scores]) for key in scores[0]}  # (candidates, few) each
    return {"kinds": found["kinds"], "kept": kept, "edges": edges, **scored}
