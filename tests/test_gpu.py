"""A GPU gives what a CPU gives. These need no network."""

import warnings

import numpy as np
import pytest
import torch
from conftest import TOY_ROWS, interrupted, train, write_jsonl
from test_contract import LEARNED, TASKS
from test_encoders import LENGTHS, PACKED, build, gradients, run_stock, tokens_for

import polyhead
from polyhead.arrays import Tokens, starts
from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig
from polyhead.modeling import packed
from polyhead.training.prepare import prepare
from polyhead.training.splits import Splits

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def recipe(recipe):
    return [*recipe, "trainer.cuda_graphs=true"]


def cosine(ours, theirs):
    joined = [torch.cat([found[name].flatten().cpu() for name in theirs]) for found in (ours, theirs)]
    return torch.cosine_similarity(*joined, dim=0).item()


def loop_on(device, task, recipe, folder, *settings):
    """Without dropout, whose masks differ between devices."""
    data = write_jsonl(folder / "a.jsonl", TOY_ROWS[task](96))
    config = compose(
        TrainConfig, [*recipe, f"task={task}", f"data.train={data}", f"trainer.device={device}", *settings]
    )
    loop = prepare(config, [Splits.read(config)]).loop
    for module in loop.model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    assert loop.model.encoder.device.type == device
    return loop


@pytest.mark.parametrize("family", PACKED)
def test_fp32_gives_the_stock_outputs(family):
    stock, encoder = build(family)
    tokens = tokens_for(stock, starts(LENGTHS))
    torch.testing.assert_close(encoder.cuda().train()(tokens).cpu(), run_stock(stock, tokens), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("family", PACKED)
@pytest.mark.parametrize("mode", ["eager", "record_passes", "recompute"])
def test_flash_attention_gives_the_stock_outputs_and_gradients(family, mode):
    stock, encoder = build(family)
    encoder.cuda().train().compute_in(torch.float16)
    assert encoder.flash
    getattr(encoder, mode, int)()
    earlier = Tokens(np.arange(3, 93), np.zeros(90, int), np.array([30, 60]), np.array([0, 30]))
    tokens = tokens_for(stock, np.arange(LENGTHS.sum()))
    for other in (Tokens(tokens.ids[::-1].copy(), tokens.types, LENGTHS[::-1].copy(), tokens.reads), earlier):
        encoder(other).sum().backward()  # the same shape with other windows, and another shape
        encoder.zero_grad()
    ours, theirs = encoder(tokens).cpu(), run_stock(stock, tokens)
    torch.testing.assert_close(ours, theirs, atol=0.05, rtol=0.02)
    assert cosine(gradients(encoder.network, ours), gradients(stock, theirs)) > 0.999
    assert mode != "record_passes" or len(encoder.graphs.recordings) == 2


def test_a_recorded_pass_draws_new_dropout_masks_from_the_seed():
    stock, encoder = build("bert", dropout=0.1)
    encoder.cuda().train().compute_in(torch.bfloat16)
    encoder.record_passes()
    outputs = []
    for seed in (0, 1, 0):
        torch.cuda.manual_seed(seed)
        outputs.append(encoder(tokens_for(stock, starts(LENGTHS))).detach())
    assert torch.equal(outputs[0], outputs[2])
    assert not torch.allclose(outputs[0], outputs[1], atol=0.05)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 0.005), ("fp16", 0.02), ("bf16", 0.05)])
def test_steps_follow_the_cpu(task, precision, tolerance, recipe, tmp_path):
    """With two passes to a step, so that the second replays over the first's gradients."""
    settings = ["trainer.epochs=2", "trainer.lr=1e-3", "trainer.batch_size=8", "trainer.accumulation=2"]
    cpu = loop_on("cpu", task, recipe, tmp_path, *settings, "trainer.precision=fp32")
    expected = [[float(step.loss), float(step.gradient_norm)] for step in cpu.steps()]
    gpu = loop_on("cuda", task, recipe, tmp_path, *settings, f"trainer.precision={precision}")
    if gpu.optimizer.scale is not None:
        gpu.optimizer.scale.fill_(256)  # low enough that no step is skipped
    found = [[float(step.loss), float(step.gradient_norm)] for step in gpu.steps()]
    np.testing.assert_allclose(found[0], expected[0], rtol=tolerance)
    np.testing.assert_allclose(np.array(found)[:, 0], np.array(expected)[:, 0], rtol=tolerance)


def test_recorded_and_plain_passes_mix(recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(packed, "GRAPH_ELEMENTS", 0)
    plain = [float(step.loss) for step in loop_on("cuda", "sentiment", recipe, tmp_path, "trainer.epochs=3").steps()]
    loop, mixed = loop_on("cuda", "sentiment", recipe, tmp_path, "trainer.epochs=3"), []
    for step in loop.steps():
        mixed.append(float(step.loss))
        monkeypatch.setattr(packed, "GRAPH_ELEMENTS", step.number % 2 << 22)
    assert loop.model.encoder.graphs.recordings
    np.testing.assert_allclose(mixed, plain, rtol=0.02)


@pytest.mark.parametrize("task", TASKS)
def test_the_host_waits_only_where_a_head_must_count_its_candidates(task, recipe, tmp_path):
    steps = loop_on("cuda", task, recipe, tmp_path, "trainer.batch_size=200").steps()  # one shape
    next(steps)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        next(steps)
        torch.cuda.set_sync_debug_mode("default")
    waits = [f"{w.filename}:{w.lineno}" for w in caught if "called a synchronizing" in str(w.message)]
    assert len(waits) == (2 if task in ("anaphora", "opinions") else 0), waits


def leaves(value):
    if isinstance(value, dict | list):
        return [leaf for inner in (value.values() if isinstance(value, dict) else value) for leaf in leaves(inner)]
    return [value]


@pytest.mark.parametrize("task", TASKS)
def test_a_run_learns_resumes_and_predicts_as_on_a_cpu(task, recipe, tmp_path, monkeypatch):
    rows = TOY_ROWS[task]
    files = {
        "train": write_jsonl(tmp_path / "a.jsonl", rows(240)),
        "test": write_jsonl(tmp_path / "b.jsonl", rows(60, 1)),
    }
    settings = [*recipe, f"task={task}", "trainer.device=cuda", *(f"data.{key}={path}" for key, path in files.items())]
    interrupted(monkeypatch, 20, *settings, f"out={tmp_path / 'run'}")
    scores = train(tmp_path / "run", *settings)["test"]
    [name] = LEARNED.keys() & scores.keys()
    assert scores[name] > LEARNED[name]
    expected = polyhead.load(tmp_path / "run", "cpu", "fp32").predict(rows(30, 2))
    found = polyhead.load(tmp_path / "run", "cuda", "fp32").predict(rows(30, 2))
    assert leaves(found) == pytest.approx(leaves(expected), abs=5e-3)
