import csv
import json
import os
import random
import shutil
import signal
import string
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import torch
from hypothesis import settings
from transformers import BertConfig, BertModel, BertTokenizer

from polyhead.cli import main
from polyhead.training.loop import Loop

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

# Seconds. A wait only catches a hang: it must outlast a busy machine, and the libraries' own 5 s do not.
PATIENCE = 200
web = httpx.Client(timeout=PATIENCE, limits=httpx.Limits(max_keepalive_connections=0))
FIXTURES = Path(__file__).parent / "fixtures"
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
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


def toy_reviews(count, seed=0):
    """Texts whose targets are "flight" and "table", which are negative, and "day ever", which is positive."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        text, spans = "", []
        for _ in range(rng.randint(1, 2)):
            text += " ".join(rng.choices(["the", "so", "it", "was", "again"], k=rng.randint(1, 4))) + " "
            target = rng.choice(["flight", "table", "day ever"])
            label = "positive" if target == "day ever" else "negative"
            spans.append({"start": len(text), "end": len(text + target), "label": label})
            text += f"{target} {rng.choice(CUES[label][:2])} . "
        rows.append({"text": text.strip(), "spans": spans})
    return rows


def toy_answers(count, seed=0):
    """Answers that earn a point for each word of the reference, to questions that are out of 2 or out of 10."""
    rng = random.Random(seed)
    rows = []
    for index in range(count):
        question, words, top = [("so ?", ["good", "party"], 2), ("again ?", ["table", "noon"], 10)][index % 2]
        kept = rng.sample(words, rng.randint(0, 2))
        answer = " ".join([*rng.choices(["it", "was", "face", "user"], k=rng.randint(1, 4)), *kept])
        rows.append(
            {"question": question, "reference": " ".join(words), "answer": answer, "score": top * len(kept) / 2}
        )
    return rows


def toy_stories(count, seed=0):
    """A thing, and then "it", which refers to the thing and is negative. "user" is a positive chain of its own."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        opening = " ".join(rng.choices(["so", "again", "moved", "ever"], k=rng.randint(1, 5)))
        text = f"user {opening} the {rng.choice(['flight', 'table', 'day'])} . it was bad . user moved ."
        thing, it, user = text.index("the "), text.index(" it ") + 1, text.rindex("user")
        clusters = [[[0, 4], [user, user + 4]], [[thing, it - 3], [it, it + 2]]]
        spans = [[0, 4, "positive"], [it, it + 2, "negative"], [user, user + 4, "positive"]]
        rows.append({"text": text, "clusters": clusters, "spans": spans})
    return rows


TOY_ROWS = {
    "anaphora": toy_stories,
    "opinions": toy_stories,
    "classification": toy_rows,
    "sentiment": toy_rows,
    "complexity": toy_rows,
    "tagging": toy_reviews,
    "targets": toy_reviews,
    "grading": toy_answers,
}


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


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


def train(out, *settings):
    main(["train", *settings, f"out={out}"])
    return json.loads((out / "metrics.json").read_text())


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


def export(checkpoint, out, *settings):
    main(["export", f"checkpoint={checkpoint}", f"out={out}", *settings])
    return out


@pytest.fixture(scope="session")
def bundle(checkpoint, tmp_path_factory):
    return export(checkpoint, tmp_path_factory.mktemp("bundles") / "mood")


@contextmanager
def serving(*settings, python=sys.executable):
    """A server in its own process: its address, and the process."""
    command = [python, "-m", "polyhead", "serve", "port=0", *settings]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            assert " at http://127.0.0.1:" in line, line + process.stderr.read()
            yield line.split()[-1], process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-background-networking"])


@pytest.fixture
def tab(browser):
    with browser.new_page() as page:
        page.set_default_timeout(1000 * PATIENCE)
        yield page


def interrupted(monkeypatch, step, *arguments):
    """Run the command, and send it SIGTERM during this step."""
    factor = Loop.rate_factor

    def signalling(loop, done):
        if done == step - 1:
            os.kill(os.getpid(), signal.SIGTERM)
        return factor(loop, done)

    with monkeypatch.context() as patch:
        patch.setattr(Loop, "rate_factor", signalling)
        assert f"stopped at step {step} " in failure("train", *arguments)


def assert_close(found, expected):
    """Equal, but for the last digits of floats at any depth."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        assert_close([found[key] for key in expected], list(expected.values()))
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        assert found == (pytest.approx(expected, abs=2e-4) if isinstance(expected, float) else expected)


def failure(*arguments):
    """The message that a command exits with."""
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return str(stopped.value)


needs_corpora = pytest.mark.skipif(not os.environ.get("POLYHEAD_DATA"), reason="POLYHEAD_DATA is not set")
