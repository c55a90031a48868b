"""Anaphora scores with 95% intervals, from predictions that stand beside their gold.

python scripts/anaphora_intervals.py checkpoints/hindi/out_of_fold.jsonl
"""

import argparse

from resampling import resample, with_interval

from polyhead.data import sources
from polyhead.data.fields import Columns
from polyhead.tasks.anaphora.codec import AnaphoraCodec
from polyhead.tasks.anaphora.metrics import count, summarise
from polyhead.tasks.metrics import add_up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("predictions", nargs="+", help="out_of_fold.jsonl, or evaluate's predictions.jsonl")
    columns = Columns(AnaphoraCodec.training_fields, {})
    rows = [row for name in parser.parse_args().predictions for row in sources.read(name, columns)]
    counts = [count(row.record, row.given["prediction"]) for row in rows]
    details = summarise(add_up(counts))["details"]
    for name, figures in resample(counts, summarise).items():
        cases = details.get(name, {}).get("of")
        print(f"{name:<24}{with_interval(*figures)}" + f"  of {cases}" * bool(cases))


if __name__ == "__main__":
    main()
