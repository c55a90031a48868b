"""The loop and the optimiser, against plain PyTorch."""

import pytest
import torch
from conftest import toy_rows
from transformers import BertModel

from polyhead.arrays import Batch
from polyhead.config.schema import Device, EncoderConfig, Precision, TrainerConfig
from polyhead.modeling.encoder import PaddedEncoder
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import load_pretrained
from polyhead.ranks.team import Ranks
from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.training.examples import Examples
from polyhead.training.loop import Loop

CODEC = ClassificationCodec(["negative", "neutral", "positive"], [3.0, 0.5, 1.0], False, "plain")
RECIPE = {"epochs": 3, "lr": 1e-3, "head_lr": 1e-2, "weight_decay": 0.1, "clip": 0.5, "precision": Precision.fp32}
RECIPE["device"] = Device.cpu


def without_dropout(encoder, heads=("a",)):
    torch.manual_seed(0)
    model = Model(encoder, dict.fromkeys(heads, CODEC))
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model


def make_loop(folder, rows=8, heads=("a",), **settings):
    encoder, tokenizer = load_pretrained(EncoderConfig(str(folder)))
    examples = {
        head: Examples.of(CODEC.encode(toy_rows(rows, seed), tokenizer, True)) for seed, head in enumerate(heads)
    }
    config = TrainerConfig(**RECIPE | settings)
    return Loop(without_dropout(encoder, heads), examples, config, 0, Ranks())


def test_steps_equal_stock_adamw_with_clipping_on_the_stock_model(encoder):
    loop = make_loop(encoder, batch_size=8)
    stock = without_dropout(PaddedEncoder(BertModel.from_pretrained(encoder, attn_implementation="eager")))
    groups = [
        {
            "params": [parameter],
            "lr": 1e-2 if name.startswith("heads") else 1e-3,
            "weight_decay": 0.1 * (parameter.ndim > 1 and "embeddings" not in name),
        }
        for name, parameter in stock.named_parameters()
    ]
    optimizer = torch.optim.AdamW(groups)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda done: 1 - done / 3)
    batch = Batch.of([loop.examples["a"][index] for index in range(8)])
    for step in loop.steps():
        logits = stock.heads["a"]({"vectors": stock.encoder(batch.tokens), "read_counts": torch.ones(8, dtype=int)})[
            "logits"
        ]
        weights = torch.tensor(CODEC.class_weights)
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(batch.inputs["label"]), weights)
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(stock.parameters(), 0.5)
        torch.testing.assert_close((step.loss, step.gradient_norm), (loss, norm), rtol=1e-4, atol=1e-5)
        assert step.number > 1 or norm > 0.5
        optimizer.step(), schedule.step(), optimizer.zero_grad()
    torch.testing.assert_close(loop.optimizer.weights(), dict(stock.state_dict()), atol=5e-5, rtol=0)


def test_accumulation_changes_neither_gradients_nor_rates(encoder):
    whole, parts = make_loop(encoder, 20, batch_size=8), make_loop(encoder, 20, batch_size=4, accumulation=2)
    assert whole.total_steps == parts.total_steps == 9
    for one, other in zip(whole.steps(), parts.steps(), strict=True):
        torch.testing.assert_close(one, other, rtol=1e-3, atol=1e-5)
    torch.testing.assert_close(whole.optimizer.weights(), parts.optimizer.weights(), atol=1e-4, rtol=0)


def test_the_rate_warms_up_and_decays(encoder):
    loop = make_loop(encoder, batch_size=1, epochs=1, warmup=0.25)
    assert [loop.rate_factor(done) * 6 for done in range(8)] == pytest.approx([2, 4, 6, 5, 4, 3, 2, 1])


def test_each_epoch_sees_every_example_once_in_a_new_order(encoder):
    loop = make_loop(encoder, 10, batch_size=4, epochs=2)
    seen = [index for done in range(loop.total_steps) for index in loop.chosen(done)]
    assert sorted(seen[:10]) == sorted(seen[10:]) == list(range(10))
    assert seen[:10] != seen[10:]


def test_updates_too_small_for_bf16_still_add_up(encoder):
    loop = make_loop(encoder, lr=1e-6, precision=Precision.bf16)
    name = "encoder.network.encoder.layer.0.output.LayerNorm.weight"
    list(loop.steps())
    assert (loop.model.get_parameter(name) == 1).all()
    assert (loop.optimizer.weights()[name] != 1).any()


def test_fp16_scales_the_loss_and_skips_a_step_that_overflows(encoder, monkeypatch):
    exact = next(make_loop(encoder).steps())
    monkeypatch.setattr("polyhead.training.loop.choose_dtype", lambda *_, **__: torch.float16)
    torch.testing.assert_close(next(make_loop(encoder).steps()), exact, rtol=0.02, atol=0)
    loop = make_loop(encoder)
    loop.optimizer.scale.fill_(2.0**40)
    before = {name: tensor.clone() for name, tensor in loop.optimizer.weights().items()}
    assert next(loop.steps()).gradient_norm == 0
    assert loop.optimizer.state()["scale"] == 2.0**39
    torch.testing.assert_close(loop.optimizer.weights(), before, atol=0, rtol=0)


def test_two_heads_train_on_one_encoder(encoder):
    loop = make_loop(encoder, 12, heads=("a", "b"), batch_size=6)
    before = [head.output.weight.clone() for head in loop.model.heads.values()]
    assert len(list(loop.steps())) == 12
    assert all((head.output.weight != old).all() for head, old in zip(loop.model.heads.values(), before, strict=True))
