"""Whether a complexity model's scores follow OneStopEnglish's three levels, which it was not trained on.

python scripts/reading_levels.py checkpoints/cefr
"""

import argparse

from scipy.stats import spearmanr

import polyhead
from polyhead.data import sources
from polyhead.data.fields import Columns
from polyhead.tasks.complexity.codec import LABEL, TEXT

LEVELS = ["elementary", "intermediate", "advanced"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+")
    rows = [row.record for row in sources.read_all("corpus:onestop:test", Columns([TEXT, LABEL], {}))]
    texts, levels = [row["text"] for row in rows], [LEVELS.index(row["label"]) for row in rows]
    scores = {"word count": [len(text.split()) for text in texts]}
    for model in parser.parse_args().models:
        scores[model] = [out["prediction"]["score"] for out in polyhead.load(model).predict(texts)]
    for name, own in scores.items():
        print(f"{name}: Spearman {spearmanr(own, levels).statistic:.3f}")


if __name__ == "__main__":
    main()
