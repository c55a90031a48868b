"""The time and peak memory of a whole `polyhead predict` command, from a CSV of tweets to a CSV.

python scripts/benchmark_command.py bundles/semeval2013 --rows 1 1 1 100000 1000000
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from polyhead.data.corpora import CORPORA


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--rows", type=int, nargs="+", default=[1, 1, 1, 10_000])
    options = parser.parse_args()
    tweets = [tweet["text"] for _, tweet in CORPORA["semeval2017"].rows("test")]
    print("| rows | seconds | peak MB |\n|---|---|---|")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as scratch:
            with Path(scratch, "in.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerow(["id", "text"])
                csv.writer(file).writerows(zip(range(rows), cycle(tweets)))
            settings = [f"checkpoint={options.model}", f"input={scratch}/in.csv", f"output={scratch}/out.csv"]
            started = time.perf_counter()
            _, status, usage = os.wait4(
                subprocess.Popen([sys.executable, "-m", "polyhead", "predict", *settings]).pid, 0
            )
            if status:
                sys.exit("the command failed.")
            print(f"| {rows:,} | {time.perf_counter() - started:.2f} | {usage.ru_maxrss // 1024} |", flush=True)


if __name__ == "__main__":
    main()
