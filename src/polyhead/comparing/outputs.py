"""What evaluation prints and writes."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from polyhead.data.writing import write_file
from polyhead.errors import require
from polyhead.evaluation import tables
from polyhead.evaluation.bootstrap import Estimate
from polyhead.evaluation.report.page import render
from polyhead.evaluation.scoring import aligned
from polyhead.evaluation.study import Slice, Study
from polyhead.files import write_json, write_text
from polyhead.serving.manifest import MANIFEST

REPORT = "report.html"


def check_out(out: Path, inputs: Iterable[str]) -> None:
    require(not (out / MANIFEST).exists(), f"{out} holds a model and its scores. Choose another out=.")
    for path in (Path(name).expanduser().resolve() for name in inputs):
        replaced = path.parent == out.resolve() and path.match("predictions*.jsonl")
        require(not replaced, f"out= would overwrite {path.name}, which is an input. Choose another out=.")


def summary(study: Study) -> str:
    shown = [aligned(table) for table in (tables.scores_table(study), tables.differences_table(study)) if table]
    return "\n\n".join(["\n".join([study.protocol(), *study.warnings()]), *shown])


def write(study: Study, out: Path, source: str, columns: Sequence[str]) -> None:
    slices = study.slices(columns)
    for index, system in enumerate(study.systems):
        rows = (row.given | {"prediction": own} for row, own in zip(study.rows, system.predictions, strict=True))
        write_file(out / f"predictions{f'-{index + 1}' * bool(index)}.jsonl", rows)
    first, *others = (_figures(study, index, slices) for index in range(len(study.systems)))
    for figures, differences in zip(others, study.differences(), strict=True):
        figures["less_first"] = {name: _estimate(own) | {"p": own.p} for name, own in differences.items()}
    about = {"data": source, "rows": {"test": len(study.rows)}, "protocol": study.protocol()}
    write_json(out / "metrics.json", about | first | {"others": others})
    shown = [tables.scores_table(study), tables.differences_table(study)]
    shown += [tables.slices_table(study, title, own) for title, own in slices.items()]
    for name, write_table in {"tables.md": tables.as_markdown, "tables.tex": tables.as_latex}.items():
        write_text(out / name, "\n".join(write_table(table) for table in shown if table))
    write_text(out / REPORT, render(study, Path(source).name, slices))


def _figures(study: Study, index: int, slices: Mapping[str, Sequence[Slice]]) -> dict[str, Any]:
    claims = study.claims[index]
    return {
        "name": study.systems[index].name,
        "test": study.scores[index],
        "intervals": {name: own.interval for name, own in study.estimates[index].items()},
        "rows_seen": study.overlaps[index] or None,
        "reliability": claims.reliability(),
        "coverage": claims.coverage() if len(claims.rows) else [],
        "slices": {
            title: {one.name: {"rows": one.rows} | _estimate(one.scores[index]) for one in own}
            for title, own in slices.items()
        },
    }


def _estimate(estimate: Estimate | None) -> dict[str, Any]:
    return {"value": estimate.value, "interval": estimate.interval} if estimate else {}
