"""A study's figures as tables, and a table as plain text, Markdown or LaTeX."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from polyhead.evaluation.bootstrap import Estimate
from polyhead.evaluation.study import Slice, Study

Table = list[list[str]]
"""Its first row is the header."""
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}


def with_interval(estimate: Estimate | None, sign: str = "") -> str:
    if estimate is None:
        return "-"
    low, high = estimate.interval
    return f"{estimate.value:{sign}.3f} ({low:.3f} to {high:.3f})"


def scores_table(study: Study) -> Table:
    """The main metric comes first. One from the `evaluate` package has no interval."""

    def cell(name: str, scores: Mapping[str, Any], estimates: Mapping[str, Estimate]) -> str:
        return f"{scores[name]:.3f}" if name in scores.keys() - estimates.keys() else with_interval(estimates.get(name))

    names = [name for scores in study.scores for name, value in scores.items() if isinstance(value, int | float)]
    header = ["metric", *(system.name for system in study.systems)]
    pairs = list(zip(study.scores, study.estimates, strict=True))
    return [header, *([name, *(cell(name, *pair) for pair in pairs)] for name in dict.fromkeys([study.metric, *names]))]


def differences_table(study: Study) -> Table:
    """Empty, with one system."""
    rows = [
        [system.name, name, with_interval(own[name], "+"), f"{own[name].p:.3f}"]
        for system, own in zip(study.systems[1:], study.differences(), strict=True)
        for name in dict.fromkeys([study.metric, *own])
        if name in own
    ]
    return [["system", "metric", f"less {study.systems[0].name}", "p"], *rows] if rows else []


def slices_table(study: Study, title: str, slices: Sequence[Slice]) -> Table:
    header = [title, "rows", *(system.name for system in study.systems)]
    return [header, *([one.name, f"{one.rows:,}", *map(with_interval, one.scores)] for one in slices)]


def coverage_table(coverage: Sequence[Mapping[str, float]]) -> Table:
    rows = ([f"{row['threshold']:g}", f"{row['coverage']:.0%}", f"{row['accuracy']:.1%}"] for row in coverage)
    return [["confidence from", "kept", "of which right"], *rows]


def as_markdown(table: Table) -> str:
    header, *rows = ([re.sub(r"([\\|*`<\[&]|(?<![^\W_])_)", r"\\\1", cell) for cell in row] for row in table)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def as_latex(table: Table) -> str:
    """For the package booktabs."""

    def line(row: list[str]) -> str:
        cells = (re.sub(r"[\\~^<>&%$#_{}]", lambda found: _LATEX.get(found[0], f"\\{found[0]}"), cell) for cell in row)
        return " & ".join(f"{{{cell}}}" if cell.startswith(("[", "*")) else cell for cell in cells) + r" \\"

    top = [rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}", r"\toprule", line(table[0]), r"\midrule"]
    return "\n".join([*top, *map(line, table[1:]), r"\bottomrule", r"\end{tabular}", ""])
