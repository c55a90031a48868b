import subprocess
import sys

import pytest
from conftest import failure

from polyhead.config.compose import CONF, compose
from polyhead.config.schema import PredictConfig, TrainConfig


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("trainer.epoch=2", "Did you mean 'trainer.epochs'?"),
        ("+trainer.epoch=2", "Did you mean 'trainer.epochs'?"),
        ("trainr.epochs=2", "Did you mean 'trainer.epochs'?"),
        ("epochs=2", "Did you mean 'trainer.epochs'?"),
        ("experimnt=semeval2013", "Did you mean 'experiment'?"),
        ("experiment=semeval13", "Did you mean 'semeval2013'?"),
        ("encoder=robert", "Did you mean 'roberta'?"),
        ("encoder=google-bert/bert-base-cased", "encoder.name=google-bert/bert-base-cased"),
        ("task=sentimnet", "Did you mean 'sentiment'?"),
        ("task.preprocessing=tweet", "Did you mean 'tweets'?"),
        ("task.metric=acuracy", "Did you mean 'accuracy'?"),
        ("trainer.precision=bf61", "Did you mean 'bf16'?"),
        ("trainer.batch_size=many", "trainer.batch_size: Value 'many'"),
        ("trainer.batch_size=0", "trainer.batch_size must be above 0"),
        ("task.class_weights=balance", "takes 'balanced'"),
        ("data.columns.txt=Tweet", "Did you mean 'text'?"),
        ("data.test=exam.csv", "exam.csv: there is no such file"),
        ("data.train=corpus:semval2013:train", "Did you mean 'semeval2013'?"),
        ("tweets.csv", "Write KEY=VALUE"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(override, message, tmp_path):
    assert message in failure("train", override, f"out={tmp_path}")


def test_a_required_setting_is_named():
    assert "checkpoint= is required" in failure("predict")


@pytest.mark.parametrize(
    "name", ["answers (1).csv", "Übung.csv", "a,b.csv", "it's [x]=1.csv", "007", "a\\b\\", "${x}.csv"]
)
def test_a_file_name_is_taken_as_typed(name):
    assert compose(PredictConfig, ["checkpoint=c", f"input={name}"]).input == name


@pytest.mark.parametrize("path", sorted(CONF.glob("*/*.yaml")), ids=lambda path: path.stem)
def test_every_shipped_file_composes(path):
    config = compose(TrainConfig, [f"{path.parent.name}={path.stem}"])
    assert config.out == f"checkpoints/{path.stem}" or path.parent.name in ("encoder", "cluster")


def test_the_command_line_wins_over_an_experiment():
    config = compose(TrainConfig, ["experiment=semeval2013_best", "encoder=distilroberta", "trainer.epochs=5"])
    assert (config.encoder.name, config.trainer.epochs) == ("distilbert/distilroberta-base", 5)


def test_a_users_own_experiment_is_found_and_checked(tmp_path):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/good.yaml").write_text("# @package _global_\ndata: {columns: {text: Body}}\nseed: 4")
    (tmp_path / "experiment/bad.yaml").write_text("# @package _global_\ntrainer: {epoch: 4}")
    config = compose(TrainConfig, ["experiment=good"], tmp_path)
    assert (config.seed, config.data.columns) == (4, {"text": "Body"})
    assert "Did you mean 'trainer.epochs'?" in failure("train", "experiment=bad", "--config-dir", tmp_path)


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["train", "sed=1"], ["train", "data.train=x"]])
def test_help_and_mistakes_load_no_heavy_library(arguments):
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "polyhead", *arguments], capture_output=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert "hydra" in loaded
    assert not loaded & {"torch", "transformers", "datasets", "sklearn"}
