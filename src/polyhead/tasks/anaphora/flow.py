"""The order of the anaphora head's stages. Candidates go a block at a time, which bounds memory."""

from bisect import bisect_left
from functools import partial

from polyhead.tasks.stages import Stages, Values

EARLY, LATE = "early_", "late_"


def flow(stages: Stages, inputs: Values, reach: int) -> Values:
    found = {**inputs, **stages.run("forward", inputs)}
    kept, block = found["kept"], stages.block
    starts = range(0, len(kept), block)
    blocks = stages.map(partial(stages.run, "delimit"), [found | {"heads": kept[s : s + block]} for s in starts])
    edges = stages.join([each["edges"] for each in blocks])
    mentions = stages.run("describe", found | {"edges": edges})
    texts = mentions["text"].tolist()

    def score(start: int) -> Values:
        first = max(start - reach, bisect_left(texts, texts[start]))
        sides = {EARLY: slice(first, start + block), LATE: slice(start, start + block)}
        return stages.run(
            "score", {side + key: mentions[key][part] for side, part in sides.items() for key in mentions}
        )

    scores = list(stages.map(score, starts))
    scored = {key: stages.join([each[key] for each in scores]) for key in scores[0]}  # (candidates, few) each
    return {"kinds": found["kinds"], "kept": kept, "edges": edges, **scored}
