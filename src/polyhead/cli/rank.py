"""Rank what reviews talk about, from the predictions of a targets or opinions model.

examples:
  polyhead predict checkpoint=checkpoints/opinions input=reviews.csv | polyhead rank
  polyhead rank input=predictions.jsonl output=targets.csv top=100

settings:
  input=FILE              what predict wrote, as .jsonl (default: standard input)
  output=FILE             .jsonl, .csv or .tsv (default: a summary on standard output)
  top=N                   how many targets (default: 20)
  examples=N              sentences for each target and polarity (default: 2)
  data.columns.text=NAME  the column that holds the review (default: text)
"""

from typing import Any

from polyhead.cli.files import check_files, print_lines
from polyhead.config.schema import RankConfig
from polyhead.errors import PolyheadError

SCHEMA = RankConfig


def run(config: RankConfig) -> None:
    from polyhead.data import sources, writing
    from polyhead.data.fields import Columns, Field, as_string, check_mapping
    from polyhead.tasks.opinions.ranking import rank_targets

    source, output = check_files(config, (".jsonl", *writing.SEPARATORS))
    fields = [Field("prediction", _as_prediction), Field("text", as_string)]
    check_mapping(config.data.columns, fields)
    rows = sources.read(source, Columns(fields, config.data.columns))
    ranked = rank_targets((row.record for row in rows), config.examples, config.top)
    if output:
        writing.write_file(output, ranked, flatten=("counts", "examples"))
        return
    for row in ranked:
        counts = ", ".join(f"{count:,} {label}" for label, count in row["counts"].items() if count)
        lines = [f"{row['target']}: in {row['reviews']:,} review{'s' * (row['reviews'] > 1)}; {counts}"]
        lines += [f"    in short: {row['summary']}"] * bool(row["summary"])
        lines += [f"    {label}: {sentence}" for label, own in row["examples"].items() for sentence in own]
        print_lines(lines)


def _as_prediction(value: Any) -> Any:
    def is_span(span: Any) -> bool:
        match span:
            case {"start": int(), "end": int(), "text": str(), "label": str(), "confidence": float() | int()}:
                return isinstance(named := span.get("refers_to", span), dict) and "text" in named
        return False

    if isinstance(value, dict) and isinstance(value.get("spans"), list) and all(map(is_span, value["spans"])):
        return value
    raise PolyheadError("expected the JSON Lines that predict writes for a targets or opinions head.")
