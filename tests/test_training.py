"""Whole runs, through the command."""

import json
import resource
import shutil
import signal
import subprocess
import sys

import pytest
import yaml
from conftest import failure, interrupted, toy_rows, train, weights, write_csv
from filelock import FileLock
from transformers import AutoConfig, AutoModel, AutoTokenizer

import polyhead
from polyhead.training.loop import Loop

FILES = ["config.yaml", "metrics.json", "model.safetensors", "polyhead.json", "seen.npz", "tokenizer.json"]


def test_a_run_learns_and_leaves_a_whole_folder(checkpoint):
    assert sorted(path.name for path in checkpoint.iterdir()) == FILES
    assert json.loads((checkpoint / "metrics.json").read_text())["dev"]["accuracy"] > 0.9
    assert yaml.safe_load((checkpoint / "config.yaml").read_text())["trainer"]["lr"] == 3e-3


def test_the_seed_decides_the_model(recipe, checkpoint, tmp_path):
    train(tmp_path / "same", *recipe)
    train(tmp_path / "other", *recipe, "seed=1")
    assert weights(tmp_path / "same") == weights(checkpoint) != weights(tmp_path / "other")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_a_run_stopped_mid_epoch_resumes_to_identical_weights(recipe, tmp_path, monkeypatch, capsys, precision):
    settings = [*recipe, f"trainer.precision={precision}", "trainer.epochs=4"]
    expected, out = train(tmp_path / "whole", *settings), tmp_path / "stopped"
    for step in (5, 33):
        interrupted(monkeypatch, step, *settings, f"out={out}")
    with pytest.raises(polyhead.PolyheadError, match="unfinished"):
        polyhead.load(out)
    assert polyhead.load(out / "unfinished").predict("good")["prediction"]["label"]
    assert train(out, *settings)["history"] == expected["history"]
    assert "Resuming after step 33 " in capsys.readouterr().err
    assert weights(out) == weights(tmp_path / "whole")


KILLER = """
import os, pathlib, sys
from polyhead.cli import main
replace, seen = pathlib.Path.replace, []
def dying(scratch, target):
    seen.append(target.name)
    if seen.count(sys.argv[1]) == 2:
        os.truncate(scratch, 100)
        os.kill(os.getpid(), 9)
    return replace(scratch, target)
pathlib.Path.replace = dying
main(["train", *sys.argv[2:]])
"""


@pytest.mark.parametrize("victim", ["state.safetensors", "model.safetensors", "polyhead.json"])
def test_a_run_killed_during_a_save_resumes(recipe, checkpoint, tmp_path, capsys, victim):
    killed = subprocess.run(
        [sys.executable, "-c", KILLER, victim, *recipe, "trainer.save_minutes=0", f"out={tmp_path}"]
    )
    assert killed.returncode == -signal.SIGKILL
    train(tmp_path, *recipe)
    assert "Resuming" in capsys.readouterr().err
    assert weights(tmp_path) == weights(checkpoint)
    assert sorted(path.name for path in tmp_path.iterdir()) == FILES


def test_a_full_disk_leaves_the_last_save(recipe, checkpoint, tmp_path, monkeypatch):
    limits, factor = resource.getrlimit(resource.RLIMIT_FSIZE), Loop.rate_factor

    def filling(loop, done):
        if done == 30:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        return factor(loop, done)

    with monkeypatch.context() as patch:
        patch.setattr(Loop, "rate_factor", filling)
        try:
            message = failure("train", *recipe, "trainer.save_minutes=0", f"out={tmp_path}")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot write" in message
    train(tmp_path, *recipe)
    assert weights(tmp_path) == weights(checkpoint)


def test_a_loss_that_turns_bad_keeps_the_last_good_model(recipe, checkpoint, tmp_path, monkeypatch):
    factor = Loop.rate_factor
    with monkeypatch.context() as patch:
        patch.setattr(Loop, "rate_factor", lambda loop, done: 1e38 if done == 30 else factor(loop, done))
        assert "not finite at step 32" in failure("train", *recipe, "trainer.save_minutes=0", f"out={tmp_path}")
    assert sum(polyhead.load(tmp_path / "unfinished").predict("good")["prediction"]["probabilities"].values()) > 0.99
    train(tmp_path, *recipe)
    assert weights(tmp_path) == weights(checkpoint)


def test_a_run_that_cannot_start_leaves_no_folder(recipe, tmp_path):
    assert "no folder" in failure("train", *recipe, "encoder.name=/nowhere", f"out={tmp_path / 'run'}")
    assert not list(tmp_path.iterdir())


def test_another_recipe_or_other_data_does_not_resume(recipe, tmp_path, monkeypatch):
    out = f"out={tmp_path / 'run'}"
    interrupted(monkeypatch, 3, *recipe, out)
    assert "seed was 0 and is 1" in failure("train", *recipe, out, "seed=1")
    assert "train rows" in failure("train", *recipe, out, f"data.train={write_csv(tmp_path / 'a.csv', toy_rows(99))}")
    assert train(tmp_path / "run", *recipe, "trainer.epochs=1", "overwrite=true")["best_step"] == 14


def test_a_finished_model_is_replaced_only_on_request_and_only_at_the_end(recipe, checkpoint, tmp_path, monkeypatch):
    out = shutil.copytree(checkpoint, tmp_path / "run")
    assert "overwrite=true" in failure("train", *recipe, "seed=1", f"out={out}")
    interrupted(monkeypatch, 20, *recipe, "seed=1", "overwrite=true", f"out={out}")
    assert "overwrite=true" in failure("train", *recipe, "seed=1", f"out={out}")
    assert weights(out) == weights(checkpoint)
    train(out, *recipe, "seed=1", "overwrite=true")
    assert weights(out) != weights(checkpoint)


@pytest.mark.parametrize("name", ["config.yaml", "unfinished/essay.txt"])
def test_a_users_own_files_in_out_are_safe(recipe, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    assert "Choose another out=" in failure("train", *recipe, f"out={tmp_path}")
    assert (tmp_path / name).read_text() == "mine"


def test_two_runs_cannot_share_a_folder(recipe, tmp_path):
    with FileLock(tmp_path / "unfinished/.lock"):
        assert "another run" in failure("train", *recipe, f"out={tmp_path}")


def test_training_stops_early_and_keeps_the_best_model(recipe, tmp_path):
    # The better the model learns, the worse it does on a dev set with other labels.
    swapped = {"positive": "negative", "negative": "neutral", "neutral": "positive"}
    dev = write_csv(tmp_path / "dev.csv", [row | {"label": swapped[row["label"]]} for row in toy_rows(60, 1)])
    metrics = train(tmp_path / "run", *recipe, f"data.dev={dev}", f"data.test={dev}", "trainer.patience=2")
    scores = [entry["dev"]["macro_f1"] for entry in metrics["history"]]
    assert len(scores) < 8
    assert metrics["test"]["macro_f1"] == max(scores) == scores[-3] > scores[-1]


def test_a_diverging_run_saves_no_model(recipe, tmp_path):
    assert "not finite" in failure("train", *recipe, "trainer.lr=1e30", f"out={tmp_path}")
    assert not list(tmp_path.rglob("*.safetensors"))


def test_the_summary_counts_labels_copies_and_odd_rows(recipe, tmp_path, capsys):
    rows = [{"text": f"good day {n}", "label": label} for n, label in enumerate(["Positive", "positive ", "POSITIVE"])]
    rows += [{"text": text, "label": "negative"} for text in ("bad", " ", "bad day " * 40, "bad ♞")]
    sources = {"train": rows, "dev": rows[:2], "test": [{"text": "new", "label": "Negative"}]}
    files = [f"data.{name}={write_csv(tmp_path / f'{name}.csv', part)}" for name, part in sources.items()]
    train(tmp_path / "run", *recipe, *files)
    shown = capsys.readouterr().err
    assert "7 rows   negative 4, positive 3" in shown
    assert "2 of dev in train, 0 of test in train" in shown
    assert "unknown tokens: 1.09%   longest: 90 tokens   empty, skipped: 1" in shown
    assert list(polyhead.load(tmp_path / "run").predict("x")["prediction"]["probabilities"]) == ["negative", "positive"]


def test_a_group_is_held_out_whole(recipe, tmp_path):
    rows = [row | {"Author": f"a{index // 30}"} for index, row in enumerate(toy_rows(120))]
    data = f"data.train={write_csv(tmp_path / 'a.csv', rows)}"
    assert train(tmp_path / "run", *recipe, data, "data.group=author")["rows"] == {"train": 90, "dev": 30}


def test_an_unknown_dev_label_names_its_row(recipe, tmp_path):
    dev = write_csv(tmp_path / "dev.csv", [{"text": "good", "label": "postive"}])
    message = failure("train", *recipe, f"data.dev={dev}", f"out={tmp_path}")
    assert "dev.csv: row 2" in message
    assert "Did you mean 'positive'?" in message


def test_hindi_stops_an_english_encoder(recipe, tmp_path):
    rows = [{"text": f"यह किताब अच्छी है {n}", "label": n % 2} for n in range(20)]
    data = f"data.train={write_csv(tmp_path / 'a.csv', rows)}"
    assert "encoder=multilingual-minilm" in failure("train", *recipe, data, f"out={tmp_path / 'run'}")


def test_pairs_are_learned_and_their_column_is_remembered(recipe, tmp_path):
    rows = [{"First": "the day", "Second": row["text"], "label": row["label"]} for row in toy_rows(240)]
    data = [f"data.train={write_csv(tmp_path / 'a.csv', rows)}", "task=classification", "trainer.epochs=14"]
    metrics = train(tmp_path / "run", *recipe, *data, "data.columns.text=First", "data.columns.text_pair=Second")
    assert metrics["dev"]["accuracy"] > 0.9
    model = polyhead.load(tmp_path / "run")
    inputs = [{"First": "the day", "Second": "it was so bad"}, {"text": "the day", "text_pair": "it was so good"}]
    assert [row["prediction"]["label"] for row in model.predict(inputs)] == ["negative", "positive"]


@pytest.mark.parametrize("family", ["electra", "t5"])
def test_an_encoder_outside_the_fast_path_trains_and_loads(recipe, encoder, tmp_path, family):
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32, "d_ff": 32}
    network = AutoModel.from_config(AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes))
    for part in (tokenizer, network):
        part.save_pretrained(tmp_path / "encoder")
    test = f"data.test={write_csv(tmp_path / 'test.csv', toy_rows(30, 1))}"
    metrics = train(tmp_path / "run", *recipe, test, f"encoder.name={tmp_path / 'encoder'}")
    assert metrics["test"]["accuracy"] > 0.8
