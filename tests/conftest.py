import csv
import os
import random
import string

import pytest
import torch
from hypothesis import settings
from transformers import BertConfig, BertModel, BertTokenizer

from polyhead.cli import main

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

CUES = {"positive": ["good", "great", "party"], "negative": ["bad", "worst", "enraged"], "neutral": ["table", "noon"]}
FILLER = ["the", "day", "ever", "so", "flight", "moved", "again", "face", "it", "was", "user", "http"]


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny BERT with random weights, in a folder."""
    folder = tmp_path_factory.mktemp("encoder")
    characters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *string.punctuation, *FILLER]
    words += [word for cues in CUES.values() for word in cues] + [f"##{character}" for character in characters]
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=48, **sizes)).save_pretrained(folder)
    return folder


def toy_rows(count, seed=0):
    """Texts whose label follows from one word."""
    rng = random.Random(seed)
    rows = []
    for index in range(count):
        label = list(CUES)[index % 3]
        words = [*rng.choices(FILLER, k=rng.randint(2, 14)), rng.choice(CUES[label])]
        rng.shuffle(words)
        rows.append({"text": " ".join(words), "label": label})
    return rows


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="session")
def recipe(encoder, tmp_path_factory):
    """Overrides that learn the toy rows in about a second."""
    train = write_csv(tmp_path_factory.mktemp("data") / "train.csv", toy_rows(240))
    tuning = ["trainer.lr=3e-3", "trainer.epochs=8", "trainer.batch_size=16", "trainer.patience=9"]
    return [f"encoder.name={encoder}", f"data.train={train}", "trainer.device=cpu", *tuning]


@pytest.fixture(scope="session")
def checkpoint(recipe, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    main(["train", *recipe, f"out={out}"])
    return out


def failure(*arguments):
    """The message that a command exits with."""
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return str(stopped.value)


needs_corpora = pytest.mark.skipif(not os.environ.get("POLYHEAD_DATA"), reason="POLYHEAD_DATA is not set")
