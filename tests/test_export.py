"""Bundles, beyond what tests/test_contract.py asks of every task."""

import json
import multiprocessing
import shutil

import numpy as np
import onnx
import pytest
import torch
import transformers
from conftest import (
    FIXTURES,
    assert_close,
    export,
    failure,
    toy_answers,
    toy_reviews,
    toy_rows,
    train,
    write_csv,
    write_jsonl,
)
from hypothesis import given
from hypothesis import strategies as st
from test_encoders import LENGTHS, PACKED, build, run_stock, tokens_for

import polyhead
from polyhead.arrays import Batch, Tokens
from polyhead.export import quantizing, stock, tracing
from polyhead.export.bundling import save_graph
from polyhead.serving.bundle import Graph, encode
from polyhead.tasks.classification.head import ClassificationHead


@pytest.fixture(scope="module")
def dev(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("dev") / "dev.csv", toy_rows(300, 5))


@pytest.fixture(scope="module")
def int8(checkpoint, dev, tmp_path_factory):
    return export(checkpoint, tmp_path_factory.mktemp("int8") / "bundle", f"data.dev={dev}")


def precision(bundle):
    return json.loads((bundle / "polyhead.json").read_text())["bundle"]["precision"]


@pytest.mark.parametrize("family", [*sorted(PACKED.keys() - {"xlm-roberta"}), "mpnet"])
def test_an_exported_encoder_equals_the_stock_model_and_int8_is_close(family, tmp_path):
    original, encoder = build(family)
    tokens = tokens_for(original, np.arange(LENGTHS.sum()))
    expected = run_stock(original.eval(), tokens).detach().numpy()

    def opened(model, name):
        save_graph(model, tmp_path / name)
        return Graph(tmp_path / name)

    traced = tracing.trace_encoder(encoder.eval())
    np.testing.assert_allclose(encode(opened(traced, "exact"), tokens, 64), expected, atol=1e-4)
    assert len(quantizing.linears(traced)) >= 3 * 4
    encode(watcher := quantizing.Watcher(opened(quantizing.watched(traced), "watched")), tokens, 64)
    cheap = quantizing.quantized(traced, watcher.seen)
    assert not any(linear.weight.shape[0] > 8 for linear in quantizing.linears(cheap))
    assert np.linalg.norm(encode(opened(cheap, "int8"), tokens, 64) - expected) < 0.12 * np.linalg.norm(expected)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=20), st.integers(1, 30), st.randoms())
def test_rectangles_hold_each_read_token_once(lengths, budget, rng):
    ids = np.arange(sum(lengths))
    reads = np.array(sorted(rng.sample(range(len(ids)), rng.randint(1, len(ids)))))
    tokens = Tokens(ids, ids, np.array(lengths), reads)
    assert encode(lambda inputs: {"vectors": inputs["ids"].ravel()[inputs["reads"]]}, tokens, budget).tolist() == list(
        reads
    )


def test_int8_is_chosen_where_it_is_measured_to_be_cheap(int8):
    assert precision(int8) == "int8"
    assert "on 300 dev rows" in (int8 / "README.md").read_text()


def test_int8_products_cannot_saturate_without_vnni(int8):
    weights = [t for t in onnx.load(int8 / "encoder.onnx").graph.initializer if t.data_type == onnx.TensorProto.INT8]
    assert len(weights) == 8
    assert max(np.abs(onnx.numpy_helper.to_array(tensor).astype(int)).max() for tensor in weights) * 255 * 2 < 2**15


def test_int8_gives_a_text_the_same_bits_in_any_company(int8):
    model = polyhead.load(int8)
    [codec], encoder = model.manifest.codecs.values(), Graph(int8 / "encoder.onnx")
    examples = codec.encode(toy_rows(60, 3), model.manifest.tokenizer, gold=False)
    together = encode(encoder, Batch.of(examples).tokens, 512)
    alone = np.concatenate([encode(encoder, Batch.of([example]).tokens, 512) for example in examples])
    assert np.array_equal(together, alone)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_can_use_its_parents_bundle(bundle):
    model, texts = polyhead.load(bundle), ["so good", "it was the worst day"]
    expected = model.predict(texts)
    worker = multiprocessing.get_context("fork").Process(
        target=lambda: assert_close(model.predict(texts), expected), daemon=True
    )
    worker.start()
    worker.join(20)
    assert worker.exitcode == 0


def test_costly_int8_is_not_kept(checkpoint, dev, tmp_path, monkeypatch):
    monkeypatch.setattr(quantizing, "HEADROOM", 1e4)
    bundle = export(checkpoint, tmp_path / "bundle", f"data.dev={dev}")
    assert precision(bundle) == "fp32"
    assert "since int8 costs" in (bundle / "README.md").read_text()
    assert_close(*(polyhead.load(each, "cpu", "fp32").predict("a good day") for each in (bundle, checkpoint)))


def test_a_grader_is_judged_by_a_correlation_not_by_its_error(tmp_path):
    dev = write_jsonl(tmp_path / "dev.jsonl", toy_answers(240, 3))
    bundle = export(FIXTURES / "format-1-grading", tmp_path / "bundle", f"data.dev={dev}")
    assert "pearson goes from" in (bundle / "README.md").read_text()


def test_several_heads_share_a_bundle_with_essays_and_pairs(recipe, encoder, tmp_path):
    answers = toy_answers(240)
    essays = [row | {"reference": None} for row in answers]
    data = {
        "essays": ("grading", essays),
        "mixed": ("grading", essays[:120] + answers[120:]),
        "pairs": ("classification", [row | {"text_pair": "so it was"} for row in toy_rows(240)]),
    }
    tasks = [
        f"{{task:{task},name:{name},data:{{train:{write_jsonl(tmp_path / f'{name}.jsonl', rows)}}}}}"
        for name, (task, rows) in data.items()
    ]
    train(tmp_path / "run", f"encoder.name={encoder}", "trainer.epochs=1", f"tasks=[{','.join(tasks)}]")
    bundle, torchs = export(tmp_path / "run", tmp_path / "bundle"), polyhead.load(tmp_path / "run", "cpu", "fp32")
    rows = [essays[0], answers[1] | {"text": "good", "text_pair": "the day"}, {"text": "bad", "text_pair": ""}]
    assert_close(polyhead.load(bundle).predict(rows), torchs.predict(rows))
    assert_close(polyhead.load(bundle, head="mixed").predict(essays[:1]), torchs.only("mixed").predict(essays[:1]))
    assert (bundle / "README.md").read_text().count("| dev |") == 3


def test_a_bundle_that_disagrees_with_torch_is_not_written(checkpoint, tmp_path, monkeypatch):
    forward = ClassificationHead.forward

    def with_a_size_baked_in(head, inputs):
        size = 3 if torch.compiler.is_exporting() else inputs["read_counts"].shape[0]
        return {"logits": forward(head, inputs)["logits"] / size}

    monkeypatch.setattr(ClassificationHead, "forward", with_a_size_baked_in)
    assert "disagrees with torch" in failure("export", f"checkpoint={checkpoint}", f"out={tmp_path / 'bundle'}")
    assert not list(tmp_path.iterdir())


def test_the_card_has_the_data_and_scores_and_no_file_has_a_path(bundle, checkpoint):
    card, dev = (bundle / "README.md").read_text(), json.loads((checkpoint / "metrics.json").read_text())["dev"]
    for words in ("`train.csv`", "`negative`, `neutral`, `positive`", f"macro_f1 {dev['macro_f1']:.4f}", "too few"):
        assert words in card
    for path in bundle.iterdir():
        assert str(checkpoint.parent).encode() not in path.read_bytes()
        assert b"site-packages" not in path.read_bytes()


def test_export_replaces_only_an_export_and_only_if_asked(checkpoint, bundle, tmp_path):
    source = f"checkpoint={checkpoint}"
    assert "holds other files" in failure("export", source, f"out={checkpoint}", "overwrite=true")
    out = shutil.copytree(bundle, tmp_path / "bundle")
    assert "overwrite=true" in failure("export", source, f"out={out}")
    (out / "notes.txt").write_text("mine")
    export(checkpoint, out, "overwrite=true", "format=transformers")
    assert (out / "notes.txt").read_text() == "mine"
    assert not list(out.glob("*.onnx*"))


def test_a_bundle_is_refused_where_a_checkpoint_is_needed(bundle, recipe, tmp_path):
    assert "already a bundle" in failure("export", f"checkpoint={bundle}", f"out={tmp_path / 'a'}")
    assert "is an exported bundle" in failure("train", *recipe, f"init={bundle}", f"out={tmp_path / 'b'}")


@pytest.mark.parametrize("name", ["encoder.onnx", "encoder.onnx.data", "head.sentiment.forward.onnx"])
def test_a_damaged_bundle_is_named(bundle, tmp_path, name):
    copy = shutil.copytree(bundle, tmp_path / "bundle")
    (copy / name).write_bytes((copy / name).read_bytes()[:300])
    with pytest.raises(polyhead.PolyheadError, match="missing or damaged"):
        polyhead.load(copy)


def test_the_pipeline_classifies_as_the_checkpoint_does(checkpoint, tmp_path):
    folder = export(checkpoint, tmp_path / "stock", "format=transformers")
    texts = [row["text"] for row in toy_rows(20, 4)]
    found = transformers.pipeline("text-classification", str(folder), device="cpu")(texts, top_k=None, batch_size=4)
    expected = [row["prediction"]["probabilities"] for row in polyhead.load(checkpoint, "cpu", "fp32").predict(texts)]
    assert_close([{entry["label"]: entry["score"] for entry in ranked} for ranked in found], expected)


@pytest.mark.parametrize("family", stock.CLASSIFIERS)
def test_each_stock_classifier_can_hold_a_linear_head(family):
    original, _ = build(family)
    original.config.num_labels = 3
    network = transformers.AutoModelForSequenceClassification.from_config(original.config).eval()
    ours, ids = torch.nn.Linear(32, 3).requires_grad_(False), torch.arange(3, 23).view(2, 10)
    *layers, activation = stock.CLASSIFIERS[family]
    stock._pass_through(*(network.get_submodule(name).state_dict() for name in layers), ours, activation == "tanh")
    expected = ours(network.base_model(ids).last_hidden_state[:, 0])
    torch.testing.assert_close(network(ids).logits, expected, atol=1e-3, rtol=0)


def test_the_pipeline_finds_a_taggers_spans(recipe, tmp_path):
    train(
        tmp_path / "run", *recipe, "task=targets", f"data.train={write_jsonl(tmp_path / 'a.jsonl', toy_reviews(240))}"
    )
    folder = export(tmp_path / "run", tmp_path / "stock", "format=transformers")
    pipeline = transformers.pipeline("token-classification", str(folder), aggregation_strategy="simple", device="cpu")
    for row in toy_reviews(10, 1):
        spans = [{"start": s["start"], "end": s["end"], "label": s["entity_group"]} for s in pipeline(row["text"])]
        assert spans == row["spans"]
