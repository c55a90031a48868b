"""A sweep's runs, ranked by dev score. Runs that differ only in their seed share a row."""

import json
from collections import defaultdict
from pathlib import Path
from statistics import mean, stdev
from typing import Any, NamedTuple

from polyhead.errors import require
from polyhead.evaluation.scoring import aligned
from polyhead.jobs.sweep import ASKED, dev_scores, finished
from polyhead.tasks.metrics import merit

# What decides the rows that a run is scored on, and how. Runs that differ here are not ranked against each other.
_CONTEST = ("task.kind", "data.dev", "data.dev_share", "data.folds", "data.group")


class Entry(NamedTuple):
    folder: Path
    settings: dict[str, Any]
    metric: str
    score: float


def ranking(home: Path) -> tuple[list[list[dict[str, Any]]], list[Path]]:
    """A table for each dev set and metric, best first; and the runs that have not finished."""
    found = sorted(path.parent for path in home.rglob(ASKED))
    require(found, f"{home}: there is no sweep in this folder. Start one with polyhead train -m.")
    contests: defaultdict[str, list[Entry]] = defaultdict(list)
    unfinished = []
    for folder in found:
        if metrics := finished(folder):
            settings, metric = json.loads((folder / ASKED).read_bytes()), metrics["metric"]
            data = [settings[key] for key in _CONTEST + ("data.train",) * (not settings["data.dev"])]
            contests[repr([metric, data])].append(Entry(folder, settings, metric, dev_scores(metrics)[metric]))
        else:
            unfinished.append(folder)
    everyone = [entry.settings for entries in contests.values() for entry in entries]
    keys = dict.fromkeys(key for settings in everyone for key in settings if key != "seed")
    varied = [key for key in keys if len({repr(settings.get(key)) for settings in everyone}) > 1]
    return [_table(entries, varied) for entries in contests.values()], unfinished


def _table(entries: list[Entry], varied: list[str]) -> list[dict[str, Any]]:
    alike: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        alike[repr([entry.settings.get(key) for key in varied])].append(entry)
    rows, metric = [], entries[0].metric
    for own in alike.values():
        scores, best = [entry.score for entry in own], max(own, key=lambda entry: merit({metric: entry.score}, metric))
        figures = {metric: mean(scores), "sd": stdev(scores) if own[1:] else None, "runs": len(own)}
        rows.append(figures | {key: best.settings.get(key) for key in varied} | {"best run": str(best.folder)})
    return sorted(rows, key=lambda row: -merit(row, metric))


def format_ranking(tables: list[list[dict[str, Any]]], unfinished: list[Path]) -> str:
    blocks = []
    for table in tables:
        cells = [
            list(table[0]),
            *([_cell(value, index < 2) for index, value in enumerate(row.values())] for row in table),
        ]
        blocks.append(aligned(cells))
    blocks += [f"not finished: {len(unfinished)}, such as {path}" for path in unfinished[:1]]
    return "\n\n".join(blocks)


def _cell(value: Any, is_score: bool) -> str:
    return "-" if value is None else f"{value:.4f}" if is_score else str(value)
