"""Masked-language-model adaptation, distillation, and choosing what to label."""

import json

import numpy as np
import pytest
from conftest import TOY_ROWS, export, failure, toy_rows, train, write_csv, write_jsonl
from safetensors.torch import load_file

import polyhead
from polyhead.cli import main
from polyhead.config.schema import EncoderConfig
from polyhead.evaluation.selection import worth_labelling
from polyhead.modeling.pretrained import load_pretrained
from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.masking.codec import MaskingCodec

GOLD = {"label", "score", "spans", "clusters"}
LEARNED = {"sentiment": "macro_f1", "complexity": "macro_f1", "targets": "labelled_f1", "grading": "pearson"}
LEARNED |= {"anaphora": "conll", "opinions": "labelled_f1"}


def bare(rows):
    return [{key: value for key, value in row.items() if key not in GOLD} for row in rows]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    path = tmp_path_factory.mktemp("texts") / "a.txt"
    path.write_text("it was so good again\nthe flight moved at noon\n\n" * 60)
    return path


def test_masking_hides_a_share_of_the_text_and_no_special_token(encoder):
    tokenizer, codec = load_pretrained(EncoderConfig(str(encoder)))[1], MaskingCodec(0.2, tweets=False)
    [whole] = codec.encode([{"text": "the day was bad " * 50}], tokenizer, gold=True)
    ids, rng = np.concatenate([window.ids for window in whole.windows]), np.random.default_rng(0)
    varied = [codec.vary(whole, rng) for _ in range(50)]
    masked = 0
    for example in varied:
        seen = np.concatenate([window.ids for window in example.windows])
        assert len(example.reads) == 40
        assert set(np.flatnonzero(seen != ids)) <= set(example.reads) <= set(whole.reads)
        assert (example.extras["targets"] == ids[example.reads]).all()
        masked += (seen == tokenizer.backend.token_to_id("[MASK]")).sum()
    assert masked / 2000 == pytest.approx(0.8, abs=0.03)
    assert len({tuple(example.reads) for example in varied}) == 50


def test_an_adapted_encoder_knows_its_text_and_starts_a_task(recipe, texts, tmp_path):
    settings = ["task=mlm", f"data.train={texts}", f"data.dev={texts}", "trainer.head_lr=1e-2", "trainer.epochs=20"]
    history = train(tmp_path / "mlm", *recipe, *settings)["history"]
    assert history[-1]["dev"]["surprise"] < history[0]["dev"]["surprise"] - 1
    assert "init=" in failure("export", f"checkpoint={tmp_path / 'mlm'}")
    assert train(tmp_path / "run", *recipe, f"init={tmp_path / 'mlm'}")["dev"]["accuracy"] > 0.9


def test_beside_a_task_the_masking_head_trains_and_is_not_saved(recipe, texts, tmp_path):
    rows = write_csv(tmp_path / "a.csv", [{"Post": row["text"], "label": row["label"]} for row in toy_rows(240)])
    tasks = (
        f"tasks=[{{task:sentiment,data:{{train:{rows},columns:{{text:Post}}}}}},{{task:mlm,data:{{train:{texts}}}}}]"
    )
    metrics = train(
        tmp_path / "run", *(one for one in recipe if not one.startswith("data.")), tasks, "trainer.epochs=14"
    )
    assert metrics["dev"]["accuracy"] > 0.9
    assert metrics["history"][0]["loss"] > 3  # a classifier's alone would be near 1
    assert not any("mlm" in name for name in load_file(tmp_path / "run/model.safetensors"))
    bundle = export(tmp_path / "run", tmp_path / "bundle")
    assert polyhead.load(bundle).predict({"Post": "good"})["prediction"]["label"] == "positive"


@pytest.mark.parametrize("task", LEARNED)
def test_every_head_learns_from_a_teacher_and_suggests_rows(recipe, task, tmp_path):
    rows = TOY_ROWS[task]
    files = {"all": rows(240), "few": rows(6, 1), "test": rows(20, 2), "bare": bare(rows(240, 3))}
    files = {name: write_jsonl(tmp_path / f"{name}.jsonl", own) for name, own in files.items()}
    common = [*recipe, f"task={task}", "data.dev_share=0", f"data.test={files['test']}"]
    train(tmp_path / "teacher", *common, f"data.train={files['all']}")
    taught = [f"data.train={files['few']}", f"teacher={tmp_path / 'teacher'}", f"data.unlabelled={files['bare']}"]
    metrics = train(tmp_path / "student", *common, *taught, "encoder.layers=1", "trainer.epochs=10")
    assert metrics["rows"]["taught"] > 100
    assert metrics["test"][LEARNED[task]] > 0.85

    main(
        [
            "suggest",
            f"checkpoint={tmp_path / 'student'}",
            f"input={files['bare']}",
            f"output={tmp_path}/a.jsonl",
            "top=9",
        ]
    )
    worth = [json.loads(line)["worth"] for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    assert len(worth) == 9
    assert 1 >= worth[0] > 0
    assert worth == sorted(worth, reverse=True)


def test_saved_predictions_teach_their_probabilities_but_not_on_test_rows(recipe, tmp_path):
    shares = {"positive": 0.6, "negative": 0.3, "neutral": 0.1}
    predicted = [row | {"prediction": {"label": "positive", "probabilities": shares}} for row in bare(toy_rows(200, 5))]
    test, saved = write_csv(tmp_path / "test.csv", toy_rows(20, 5)), write_jsonl(tmp_path / "a.jsonl", predicted)
    settings = [f"data.unlabelled={saved}", f"data.test={test}", "data.train_rows=9", "data.dev_share=0"]
    assert train(tmp_path / "run", *recipe, *settings, "task.class_weights={neutral:2}")["rows"]["taught"] == 180
    found = polyhead.load(tmp_path / "run").predict("it was the day")["prediction"]["probabilities"]
    assert found == pytest.approx(shares, abs=0.06)


def test_a_teacher_that_does_not_fit_is_named(recipe, checkpoint, bundle, texts, tmp_path):
    out = f"out={tmp_path / 'run'}"
    two = write_csv(tmp_path / "a.csv", [row for row in toy_rows(30) if row["label"] != "neutral"])
    assert "teacher: column 'label': 'neutral' is not a label" in failure(
        "train", *recipe, f"teacher={bundle}", f"data.train={two}", f"data.unlabelled={texts}", out
    )
    assert "no head of the kind complexity" in failure(
        "train", *recipe, f"teacher={checkpoint}", "task=complexity", out
    )
    assert "teacher=" in failure("train", *recipe, f"data.unlabelled={texts}", out)
    assert "data.train" in failure("train", f"teacher={checkpoint}", out)


def test_suggestions_are_doubtful_and_unlike_each_other():
    def row(text, sure):
        return {"text": text}, {"text": text, "prediction": {"probabilities": {"a": sure, "b": 1 - sure}}}

    rows = [row("plainly good", 0.99), row("a late odd train", 0.5), row("A late odd train", 0.5)]
    rows += [row("a late odd train again", 0.51), row("the soup", 0.7), ({"text": ""}, {"prediction": {"empty": True}})]
    chosen = worth_labelling(ClassificationCodec(["a", "b"], [1, 1], False, "plain"), rows, 9)
    assert [row["text"] for row in chosen] == ["a late odd train", "the soup", "a late odd train again", "plainly good"]
