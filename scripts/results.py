"""Rebuild the accuracy tables of docs/results.md.

    python scripts/results.py [--runs checkpoints] [--baselines] [CORPUS ...]

Each finished run in the folder is scored, and with --baselines each baseline is run on the same splits. The figures
go into docs/results.json, which keeps those of runs that are not at hand. results.yaml says what each table shows.
"""

import argparse
import json
import re
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
import yaml

from polyhead import baselines
from polyhead.comparing.entrants import Model
from polyhead.config.compose import compose
from polyhead.config.schema import EvaluateConfig, TrainConfig
from polyhead.data import sources
from polyhead.data.fields import GROUP, Columns, Record
from polyhead.evaluation.scoring import Scorer
from polyhead.evaluation.study import Study, System
from polyhead.evaluation.tables import as_markdown
from polyhead.files import write_text
from polyhead.jobs.sweep import finished
from polyhead.modeling.hardware import describe_hardware
from polyhead.ranks.team import Ranks
from polyhead.training.folder import OUT_OF_FOLD
from polyhead.training.splits import Splits

PAGE = Path(__file__).parents[1] / "docs/results.md"
LEDGER, TABLES = PAGE.with_suffix(".json"), Path(__file__).with_suffix(".yaml")


class Bench:
    """The rows that a table's first experiment is scored on."""

    def __init__(self, table: dict[str, Any]) -> None:
        self.splits = Splits.read(compose(TrainConfig, [f"experiment={table['experiments'][0]}"]))
        data = self.splits.config.data
        self.group = table.get("group") or data.group
        fields = [*self.splits.codec.fields(), *[GROUP] * bool(self.group)]
        self.rows = sources.read_all(
            data.test or data.train, Columns(fields, {}, data.columns | {GROUP.name: self.group or ""})
        )

    def score(self, predictions: list[Record], wanted: Iterable[str]) -> dict[str, list[float]]:
        codec = self.splits.codec
        [found] = Study(codec, Scorer(codec), self.rows, [System("", predictions)], group=self.group).estimates
        return {name: [round(x, 4) for x in (found[name].value, *found[name].interval)] for name in wanted}

    def of_run(self, folder: Path) -> list[Record]:
        if self.splits.folds:
            return [json.loads(line)["prediction"] for line in (folder / OUT_OF_FOLD).read_bytes().splitlines()]
        model = Model(folder, EvaluateConfig(str(folder)))
        return model.enter(folder.name, model.codec, self.rows, Ranks()).predictions

    def of_baseline(self, name: str) -> list[Record]:
        method, found = baselines.find(name), {}
        for held in self.splits.folds or [dict(enumerate(self.rows))]:
            train = (self.splits.without(held) if self.splits.folds else self.splits).parts["train"]
            found.update(zip(held, method.predict(list(train), [row.record for row in held.values()]), strict=True))
        return [found[index] for index in sorted(found)]


def measure(table: dict[str, Any], runs: Path, with_baselines: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    done = {name: metrics for name in table["experiments"] if (metrics := finished(runs / name))}
    methods = table.get("baselines", []) if with_baselines else []
    if not (done or methods):
        return
    bench = Bench(table)
    for name, metrics in done.items():
        yield (
            name,
            {"scores": bench.score(bench.of_run(runs / name), table["metrics"])}
            | {key: metrics[key] for key in ("seconds", "hardware")},
        )
    for name in methods:
        started, predictions = time.monotonic(), bench.of_baseline(name)
        cost = {"seconds": round(time.monotonic() - started), "hardware": describe_hardware(torch.device("cpu"), 1)}
        yield (
            f"{baselines.SCHEME}{name}",
            {"scores": bench.score(predictions, table.get("baseline_metrics", table["metrics"]))} | cost,
        )


def draw(table: dict[str, Any], figures: dict[str, Any]) -> str:
    def cell(metric: str, values: list[float]) -> str:
        value, *interval = (
            f"{one:.3f}" if metric in ("pearson", "spearman", "rmse", "qwk", "mean_qwk") else f"{100 * one:.1f}"
            for one in values
        )
        return value + f" ({' to '.join(interval)})" * bool(interval)

    rows = [["", *table["metrics"].values(), "time", "hardware"]]
    for name in [*(baselines.SCHEME + name for name in table.get("baselines", [])), *table["experiments"]]:
        own = figures.get(name, {"scores": {}})
        scores = [cell(metric, own["scores"][metric]) if metric in own["scores"] else "" for metric in table["metrics"]]
        seconds = own.get("seconds")
        time_taken = (
            "not run" if seconds is None else f"{max(seconds, 1)} s" if seconds < 120 else f"{seconds / 60:.0f} min"
        )
        rows.append([name, *scores, time_taken, own.get("hardware", "")])
    rows += [
        [f"quoted: {name}", *(str(own.get(m, "")) for m in table["metrics"]), "", ""]
        for name, own in table.get("quoted", {}).items()
    ]
    return f"{table['protocol']}\n{as_markdown(rows)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="*", help="default: all")
    parser.add_argument("--runs", type=Path, default=Path("checkpoints"))
    parser.add_argument("--baselines", action="store_true")
    options, tables = parser.parse_args(), yaml.safe_load(TABLES.read_bytes())
    for corpus in options.corpora or tables:
        for name, figures in measure(tables[corpus], options.runs, options.baselines):
            ledger = json.loads(LEDGER.read_bytes())
            ledger.setdefault(corpus, {})[name] = figures
            lines = (
                f'  "{key}": {{\n' + ",\n".join(f'    "{n}": {json.dumps(f)}' for n, f in own.items()) + "\n  }"
                for key, own in ledger.items()
            )
            write_text(LEDGER, "{\n" + ",\n".join(lines) + "\n}\n")
            print(corpus, name, figures, flush=True)
    ledger = json.loads(LEDGER.read_bytes())

    def redrawn(block: re.Match[str]) -> str:
        return f"<!-- {block[1]} -->\n{draw(tables[block[1]], ledger.get(block[1], {}))}<!-- end -->"

    write_text(
        PAGE, re.sub(r"<!-- (\w+) -->\n.*?<!-- end -->", redrawn, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)
    )


if __name__ == "__main__":
    main()
