"""Starting from a checkpoint or from a Hugging Face model, and training only a part."""

import shutil

import pytest
import torch
import transformers
from conftest import (
    assert_close,
    export,
    failure,
    interrupted,
    toy_reviews,
    toy_rows,
    train,
    weights,
    write_csv,
    write_jsonl,
)
from safetensors.torch import load_file

import polyhead

STILL = ["trainer.lr=0", "trainer.head_lr=0", "trainer.epochs=1", "trainer.precision=fp32", "trainer.device=cpu"]
TEXTS = ["it was so good", "the worst flight ever", "table at noon"]


def odds(folder):
    return [row["prediction"]["probabilities"] for row in polyhead.load(folder, "cpu", "fp32").predict(TEXTS)]


@pytest.mark.parametrize(
    "names",
    [
        {"positive": "POSITIVE", "negative": "Negative", "neutral": "neutral"},
        {"positive": "positive", "negative": "negative", "neutral": "negative"},
        {"positive": "positive", "negative": "negative", "neutral": "angry"},
    ],
    ids=["respelled", "fewer", "a new first label"],
)
def test_labels_carry_over_by_name(checkpoint, tmp_path, names):
    data = write_csv(tmp_path / "a.csv", [row | {"label": names[row["label"]]} for row in toy_rows(30)])
    train(tmp_path / "run", f"init={checkpoint}", f"data.train={data}", *STILL)
    for old, new in zip(odds(checkpoint), odds(tmp_path / "run"), strict=True):
        assert new.keys() == set(names.values())
        ratio = new[names["positive"]] / new[names["negative"]]
        assert ratio == pytest.approx(old["positive"] / old["negative"], rel=1e-2)


def test_a_score_head_moves_to_a_new_scale(recipe, tmp_path):
    def scored(name, points):
        rows = [{"text": row["text"], "score": points[row["label"]]} for row in toy_rows(240)]
        return ["task=complexity", f"data.train={write_csv(tmp_path / name, rows)}"]

    old = train(tmp_path / "old", *recipe, *scored("a.csv", {"negative": 1, "neutral": 2, "positive": 3}))
    wide = scored("b.csv", {"negative": 0, "neutral": 50, "positive": 100})
    new = train(tmp_path / "new", f"init={tmp_path / 'old'}", *wide, *STILL)
    assert new["dev"]["rmse"] == pytest.approx(50 * old["dev"]["rmse"], rel=0.1)
    assert new["dev"]["rmse"] < 15


def stock(encoder, folder, architecture, labels=None, family="bert"):
    """With large random weights, so that any mistake in a layer shows."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    names = {"id2label": dict(enumerate(labels))} if labels else {}
    config = transformers.AutoConfig.for_model(family, vocab_size=140, initializer_range=0.3, **sizes, **names)
    shutil.copytree(encoder, folder)
    getattr(transformers, f"AutoModelFor{architecture}").from_config(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("family", ["bert", "distilbert", "electra"])
def test_a_hugging_face_classifier_starts_with_its_own_probabilities(recipe, encoder, tmp_path, family):
    theirs = stock(encoder, tmp_path / "theirs", "SequenceClassification", ["POSITIVE", "NEUTRAL", "NEGATIVE"], family)
    train(tmp_path / "run", *recipe, f"init={theirs}", "task=classification", *STILL)
    back = export(tmp_path / "run", tmp_path / "back", "format=transformers")
    for folder in (theirs, back):
        found = transformers.pipeline("text-classification", str(folder), device="cpu")(TEXTS, top_k=None)
        for ours, ranked in zip(odds(tmp_path / "run"), found, strict=True):
            assert ours == pytest.approx({entry["label"].lower(): entry["score"] for entry in ranked}, abs=1e-4)


def test_a_hugging_face_tagger_keeps_its_tags_and_goes_on_learning(recipe, encoder, tmp_path):
    tags = ["I-positive", "O", "B-negative", "B-positive", "I-negative", "B-other"]
    theirs = stock(encoder, tmp_path / "theirs", "TokenClassification", tags)
    data = [f"init={theirs}", "task=targets", f"data.train={write_jsonl(tmp_path / 'a.jsonl', toy_reviews(240))}"]
    train(tmp_path / "still", *data, *STILL)
    old, new = (load_file(folder / "model.safetensors") for folder in (theirs, tmp_path / "still"))
    assert new["heads.targets.output.weight"].equal(old["classifier.weight"][[1, 2, 4, 3, 0]])
    assert train(tmp_path / "run", *recipe, *data)["dev"]["labelled_f1"] > 0.9
    models = [polyhead.load(tmp_path / "run", "cpu", "fp32"), polyhead.load(export(tmp_path / "run", tmp_path / "b"))]
    assert_close(*(model.predict(toy_reviews(9, 1)) for model in models))


def test_a_pretrained_masked_language_head_is_kept(recipe, encoder, tmp_path):
    theirs = stock(encoder, tmp_path / "theirs", "MaskedLM")
    train(tmp_path / "run", *recipe, "task=mlm", f"encoder.name={theirs}", *STILL)
    model = polyhead.load(tmp_path / "run", "cpu", "fp32")
    [example] = model.manifest.codecs["mlm"].encode([{"text": TEXTS[0]}], model.manifest.tokenizer, gold=False)
    ids = torch.tensor(example.windows[0].ids)[None]
    logits = transformers.AutoModelForMaskedLM.from_pretrained(theirs)(ids).logits[0, example.reads]
    expected = torch.nn.functional.cross_entropy(logits, torch.tensor(example.extras["targets"]))
    assert model.predict(TEXTS[0])["prediction"]["surprise"] == pytest.approx(expected.item(), abs=1e-4)


def changed(encoder, run):
    """The names of the encoder's weights that training moved."""
    old, new = (load_file(folder / "model.safetensors") for folder in (encoder, run))
    assert {name for name in new if name.startswith("encoder.")} == {f"encoder.network.{name}" for name in old}
    return {name for name in old if not old[name].equal(new[f"encoder.network.{name}"])}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_frozen_layers_keep_their_exact_weights(recipe, encoder, tmp_path, precision):
    train(tmp_path, *recipe, "trainer.freeze=1", f"trainer.precision={precision}", "trainer.epochs=1")
    assert {name[:15] for name in changed(encoder, tmp_path)} == {"encoder.layer.1"}


def test_lora_is_merged_into_an_ordinary_checkpoint_and_resumes(recipe, encoder, tmp_path, monkeypatch):
    test = write_csv(tmp_path / "a.csv", toy_rows(60, 1))
    settings = [
        *recipe,
        "trainer.lora=4",
        "trainer.lr=5e-3",
        "trainer.epochs=14",
        "trainer.precision=fp32",
        f"data.dev={test}",
        f"data.test={test}",
    ]
    metrics = train(tmp_path / "run", *settings)
    assert metrics["test"] == metrics["dev"]  # the saved weights, and the adapters
    assert metrics["test"]["accuracy"] > 0.9
    moved = changed(encoder, tmp_path / "run")
    assert len(moved) == 12
    old, new = (load_file(folder / "model.safetensors") for folder in (encoder, tmp_path / "run"))
    assert all(
        torch.linalg.matrix_rank(new[f"encoder.network.{name}"] - old[name], atol=1e-5) in (1, 2, 3, 4)
        for name in moved
    )
    interrupted(monkeypatch, 20, *settings, f"out={tmp_path / 'stopped'}")
    train(tmp_path / "stopped", *settings)
    assert weights(tmp_path / "stopped") == weights(tmp_path / "run")


def test_layers_can_be_dropped(recipe, checkpoint, tmp_path):
    assert train(tmp_path / "run", *recipe, f"init={checkpoint}", "encoder.layers=1")["dev"]["accuracy"] > 0.9
    assert not any("layer.1" in name for name in load_file(tmp_path / "run/model.safetensors"))
    assert (
        polyhead.load(export(tmp_path / "run", tmp_path / "bundle")).predict("good")["prediction"]["label"]
        == "positive"
    )
    assert "has 2 layers" in failure("train", *recipe, "encoder.layers=3", f"out={tmp_path / 'more'}")


def test_some_old_rows_are_mixed_in_from_a_file_named_as_typed(recipe, tmp_path):
    old = write_csv(tmp_path / "Übung [alt] (1), a.csv", toy_rows(90, 1))
    settings = [f"data.extra={old}", "data.extra_rows=20", "data.train_rows=30", "trainer.epochs=1"]
    assert train(tmp_path / "run", *recipe, *settings)["rows"] == {"train": 27, "dev": 3, "extra": 20}


def test_a_few_held_out_rows_neither_stop_the_run_nor_choose_its_model(recipe, tmp_path):
    metrics = train(tmp_path, *recipe[:2], "trainer.lr=1e-6", "trainer.patience=1", "data.train_rows=100")
    assert metrics["best_step"] == metrics["history"][-1]["step"] >= 180
