"""ROUGE on Opinosis, against LexRank at the same length.

pip install sumy rouge-score
python scripts/summaries.py [--split dev|test] [--words 20]
"""

import argparse
import re
from collections import defaultdict
from functools import partial
from statistics import mean

import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
from sumy.nlp.stemmers import Stemmer
from sumy.summarizers.lex_rank import LexRankSummarizer
from sumy.utils import get_stop_words

import polyhead
from polyhead.arrays import Array
from polyhead.data.corpora import CORPORA
from polyhead.evaluation.bootstrap import resample
from polyhead.evaluation.scoring import aligned
from polyhead.evaluation.tables import with_interval

MEASURES = ("rouge1", "rouge2")


class Words:
    def to_words(self, sentence: str) -> list[str]:
        return re.findall(r"[^\W\d_][\w'-]*", sentence)


def lexrank(reviews: list[str]) -> list[list[str]]:
    """Each sentence's words, best first."""
    summarizer, ratings = LexRankSummarizer(Stemmer("english")), {}
    summarizer.stop_words = get_stop_words("english")
    summarizer._get_best_sentences = lambda sentences, count, rating: ratings.update(rating)  # it would sort by place
    summarizer(ObjectDocumentModel([Paragraph([Sentence(review, Words()) for review in reviews])]), len(reviews))
    ranked = sorted(ratings, key=ratings.__getitem__, reverse=True)
    return [[word for word in str(sentence).split() if word.strip(".,;:!?")] for sentence in ranked]


def summaries(reviews: list[str], words: int) -> dict[str, str]:
    """LexRank gets as many words as Polyhead's summary has, or the whole limit if it keeps its sentences whole."""
    ours, ranked, whole = " ".join(line["text"] for line in polyhead.summarize(reviews, words)), lexrank(reviews), []
    for sentence in ranked:
        whole += sentence * (len(whole) + len(sentence) <= words)
    cut = [word for sentence in ranked for word in sentence][: len(ours.split())]
    return {"Polyhead": ours, "LexRank, cut": " ".join(cut), "LexRank, whole sentences": " ".join(whole)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--words", type=int, default=20)
    options, scorer, figures = parser.parse_args(), RougeScorer(MEASURES, use_stemmer=True), defaultdict(list)
    topics = [topic for _, topic in CORPORA["opinosis"].rows(options.split)]
    for topic in topics:
        for name, summary in summaries(topic["reviews"], options.words).items():
            scores = [scorer.score(reference, summary) for reference in topic["summaries"]]
            figures[name].append([*(mean(one[m].fmeasure for one in scores) for m in MEASURES), len(summary.split())])
    names = (*MEASURES, "words")

    def means(by_topic: list[list[float]], weights: Array) -> dict[str, float]:
        return dict(zip(names, np.average(by_topic, 0, weights).tolist(), strict=True))

    found = resample([partial(means, own) for own in figures.values()], np.arange(len(topics)))
    rows = [[f"{len(topics)} topics", *names, *(f"our lead in {name}" for name in MEASURES)]]
    for system, own in zip(figures, found, strict=True):
        leads = (f"{found[0][name].value / own[name].value - 1:+.1%}" for name in MEASURES)
        rows.append([system, *(with_interval(own[name]) for name in names), *leads])
    print(aligned(rows))


if __name__ == "__main__":
    main()
