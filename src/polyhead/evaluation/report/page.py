"""Putting the report together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from polyhead.data.fields import fold
from polyhead.evaluation import tables
from polyhead.evaluation.report.cases import worst_cases
from polyhead.evaluation.report.charts import HEIGHT, WIDTH, chart
from polyhead.evaluation.study import Slice, Study, System

MOST_LABELS, MOST_POINTS = 20, 1500


def render(study: Study, title: str, slices: Mapping[str, Sequence[Slice]]) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    claims = {number: own for number, own in enumerate(study.claims) if len(own.rows)}
    coverages = {number: own.coverage() for number, own in claims.items()}
    reliabilities = {number: own.reliability() for number, own in claims.items()}
    histories = {number: system.history for number, system in enumerate(study.systems)}
    dev = {
        number: [entry | entry["dev"] for entry in own if study.metric in entry["dev"]]
        for number, own in histories.items()
    }
    charts = [
        chart("Training loss", "epoch", "loss", _series(histories, "epoch", "loss")),
        chart("Dev score", "epoch", study.metric, _series(dev, "epoch", study.metric)),
        chart("Calibration", "confidence", "accuracy", _series(reliabilities, "confidence", "accuracy"), diagonal=True),
        chart("Keeping only the surest", "share kept", "accuracy", _series(coverages, "coverage", "accuracy")),
    ]
    return environment.get_template("page.html").render(
        title=title,
        study=study,
        size=(WIDTH, HEIGHT),
        scores=tables.scores_table(study),
        differences=tables.differences_table(study),
        charts=list(filter(None, charts)),
        slices=[tables.slices_table(study, name, own) for name, own in slices.items()],
        systems=[
            {
                "name": system.name,
                "confusion": _confusion(study, system),
                "scatter": _scatter(study, system, number),
                "coverage": tables.coverage_table(coverages[number]) if number in coverages else None,
                "cases": worst_cases(study, system),
            }
            for number, system in enumerate(study.systems)
        ],
    )


def _series(rows: Mapping[int, Sequence[Mapping[str, float]]], x: str, y: str) -> dict[int, list[tuple[float, float]]]:
    return {number: [(row[x], row[y]) for row in own] for number, own in rows.items()}


def _scatter(study: Study, system: System, number: int) -> dict[str, Any] | None:
    pairs = list(zip(study.records, system.predictions, strict=True))[:: -(-len(study.records) // MOST_POINTS)]
    points = [(record["score"], found["score"]) for record, found in pairs if found.get("score") is not None]
    return chart("Scores", "gold", "predicted", {number: points}, joined=False, diagonal=True)


def _confusion(study: Study, system: System) -> dict[str, Any] | None:
    """Among the commonest labels: of whole rows, or of spans. Each cell has its count, and its share of its row."""
    pairs = Counter[tuple[str | None, str | None]]()
    for record, found in zip(study.records, system.predictions, strict=True):
        if "label" in found:
            pairs[record["label"], found["label"]] += 1
        elif "spans" in found:
            gold, predicted = (
                {(s["start"], s["end"]): s["label"] or "span" for s in row["spans"]} for row in (record, found)
            )
            pairs.update((gold.get(place), predicted.get(place)) for place in gold | predicted)
    cells, sizes = Counter[tuple[str, str]](), Counter[str]()
    for (gold_label, label), count in pairs.items():
        cell = fold(gold_label) or "(none)", fold(label) or "(none)"
        cells[cell] += count
        sizes.update(dict.fromkeys(cell, count))
    labels = sorted(label for label, _ in sizes.most_common(MOST_LABELS))
    counts = {row: [cells[row, column] for column in labels] for row in labels}
    rows = {row: [(count, count / max(sum(own), 1)) for count in own] for row, own in counts.items()}
    return {"labels": labels, "rows": rows} if labels else None
