"""The studies of small data in docs/results.md. Each variant runs with every seed.

    python scripts/fine_tuning.py laptops|grading|suggest|costs [--seeds 3] [--out DIR]

Finished runs in the folder are not repeated.
"""

import argparse
import json
import os
import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from sklearn.metrics import root_mean_squared_error

import polyhead
from polyhead import cli
from polyhead.data import sources, writing
from polyhead.data.fields import Columns, Record
from polyhead.jobs.sweep import finished

Figures = Iterator[tuple[str, float]]
ADAPTED = ("3", "6", "9")
"""Assignments that played no part in the design of the grading head or of the defaults."""
FEW = 5


def train(out: Path, *settings: str) -> dict[str, Any]:
    if not finished(out):
        cli.main(["train", *settings, f"out={out}"])
    return finished(out) or {}


def rows_of(source: str) -> list[Record]:
    return [row.given for row in sources.read(source, Columns([], {}))]


def saved(path: Path, rows: list[Record]) -> Path:
    writing.write_file(path, rows)
    return path


def laptops(home: Path, seed: int) -> Figures:
    """Span F1 on the laptop and restaurant test sets."""
    tests = ["data.more_tests.test_old=corpus:restaurant14:test"]
    old = train(
        home / "restaurants",
        "task=targets",
        "data.train=corpus:restaurant14:train",
        "data.test=corpus:laptop14:test",
        *tests,
    )
    yield from [
        ("restaurants alone", old["test"]["span_f1"]),
        ("restaurants alone, on restaurants", old["test_old"]["span_f1"]),
    ]
    train(home / "mlm", "task=mlm", "data.train=corpus:laptop14:train")
    start = f"init={home / 'restaurants'}"
    variants = {
        "100 alone": [],
        "from restaurants": [start],
        "from restaurants, 200 of them mixed in": [
            start,
            "data.extra=corpus:restaurant14:train",
            "data.extra_rows=200",
        ],
        "from restaurants, LoRA": [start, "trainer.lora=8"],
        "from restaurants, 3 layers frozen": [start, "trainer.freeze=3"],
        "from masked laptop text": [f"init={home / 'mlm'}"],
    }
    for name, settings in variants.items():
        found = train(home / f"{name} {seed}", "experiment=laptop14_100", f"seed={seed}", *tests, *settings)
        yield from [(name, found["test"]["span_f1"]), (f"{name}, on restaurants", found["test_old"]["span_f1"])]


def grading(home: Path, seed: int) -> Figures:
    """RMSE on the answers of three assignments, of which a few for each question are given as graded."""
    rows = rows_of("corpus:mohler:all")
    others = saved(home / "others.jsonl", [row for row in rows if row["assignment"] not in ADAPTED])
    train(
        home / "grader",
        "task=grading",
        f"data.train={others}",
        "data.dev_share=0",
        "trainer.epochs=1",
        "trainer.batch_size=16",
    )
    for assignment in ADAPTED:
        by_question = defaultdict(list)
        own = [row for row in rows if row["assignment"] == assignment]
        for row in random.Random(seed).sample(own, len(own)):
            by_question[row["question"]].append(row)
        few = [row for answers in by_question.values() for row in answers[:FEW]]
        rest = [row for answers in by_question.values() for row in answers[FEW:]]
        out, data = home / f"assignment {assignment} {seed}", saved(home / f"few-{assignment}-{seed}.jsonl", few)
        train(out, "task=grading", f"init={home / 'grader'}", f"data.train={data}", "data.dev_share=0", f"seed={seed}")
        scores = {
            name: [row["prediction"]["score"] for row in polyhead.load(folder).predict(rest)]
            for name, folder in [("unadapted", home / "grader"), ("adapted", out)]
        }
        scores["the question's mean"] = [
            mean(one["score"] for one in by_question[row["question"]][:FEW]) for row in rest
        ]
        for name, found in scores.items():
            yield f"assignment {assignment}, {name}", root_mean_squared_error([row["score"] for row in rest], found)


def suggest(home: Path, seed: int) -> Figures:
    """Macro-F1 on SemEval-2013's dev set, after 100 random tweets and then 200 more from a pool of 3,000."""
    rows = random.Random(seed).sample(rows_of("corpus:semeval2013:train"), 3100)
    first, pool, picked = rows[:100], rows[100:], home / f"picked-{seed}.jsonl"
    common = ["data.test=corpus:semeval2013:dev", "data.dev_share=0", f"seed={seed}"]
    train(home / f"first {seed}", f"data.train={saved(home / 'rows.jsonl', first)}", *common)
    files = [f"input={saved(home / 'rows.jsonl', pool)}", f"output={picked}"]
    cli.main(["suggest", f"checkpoint={home / f'first {seed}'}", *files, "top=200"])
    for name, more in {
        "random": pool[:200],
        "suggested": list(map(json.loads, picked.read_bytes().splitlines())),
    }.items():
        data = saved(home / "rows.jsonl", first + more)
        yield name, train(home / f"{name} {seed}", f"data.train={data}", *common)["test"]["macro_f1"]


def costs(home: Path, seed: int) -> Figures:
    """RoBERTa-base on 640 laptop sentences. Each run has a process of its own, for its peak memory."""
    common = ["encoder=roberta", "data.train=corpus:laptop14:train", "data.train_rows=640", "data.dev_share=0"]
    common += ["trainer.epochs=1", "trainer.batch_size=32", f"seed={seed}", "overwrite=true", f"out={home}"]
    for variant in ["task=targets", "task=targets trainer.lora=8", "task=targets trainer.freeze=6", "task=mlm"]:
        command = [sys.executable, "-m", "polyhead", "train", *variant.split(), *common]
        _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
        if status:
            raise SystemExit(f"{variant} failed")
        yield f"{variant}, examples/s", (finished(home) or {})["examples_per_second"]
        yield f"{variant}, peak GB", usage.ru_maxrss / 1e6


def main() -> None:
    studies = {study.__name__: study for study in (laptops, grading, suggest, costs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("checkpoints/fine-tuning"))
    options, figures = parser.parse_args(), defaultdict(list)
    for seed in range(options.seeds):
        for name, figure in studies[options.study](options.out / options.study, seed):
            figures[name].append(figure)
    for name, own in figures.items():
        spread = f" ± {stdev(own):.3f}" if own[1:] else ""
        print(f"{name:<56}{mean(own):.3f}{spread}   ({', '.join(f'{one:.3f}' for one in own)})")


if __name__ == "__main__":
    main()
