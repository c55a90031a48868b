"""Every path through an encoder gives what the stock model gives on each text alone."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForTextEncoding

from polyhead.arrays import Tokens, starts
from polyhead.modeling import pretrained
from polyhead.modeling.dropout import drop
from polyhead.modeling.encoder import Encoder, PaddedEncoder
from polyhead.modeling.packed import PackedEncoder

SIZES = {"vocab_size": 99, "hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "pad_token_id": 1}
BERT = {"intermediate_size": 48, "initializer_range": 0.2}
PACKED = {
    "bert": BERT,
    "roberta": BERT,
    "xlm-roberta": BERT,
    "distilbert": {"hidden_dim": 48, "initializer_range": 0.2},
    "modernbert": BERT | {"local_attention": 8, "global_attn_every_n_layers": 2, "initializer_range": 0.1},
}
PADDED = {"albert": BERT, "electra": BERT, "deberta-v2": BERT, "mpnet": BERT, "gpt2": {}, "t5": {"d_ff": 48}}
LENGTHS = np.array([5, 40, 16, 1, 17, 9, 70, 3])


def build(family, dropout=0.0):
    torch.manual_seed(0)
    config = AutoConfig.for_model(family, **SIZES, **(PACKED | PADDED)[family])
    for name, value in config.to_dict().items():
        if "drop" in name and isinstance(value, float):
            setattr(config, name, dropout)
    stock = (AutoModelForTextEncoding if family == "t5" else AutoModel).from_config(config)
    weights = {name: tensor.clone() for name, tensor in stock.state_dict().items()}
    return stock, pretrained.restore(config.to_dict(), weights)


def tokens_for(stock, reads):
    rng = np.random.default_rng(0)
    types = rng.integers(0, getattr(stock.config, "type_vocab_size", 0) or 1, LENGTHS.sum())
    return Tokens(rng.integers(3, 99, LENGTHS.sum()), types, LENGTHS, reads)


def run_stock(stock, tokens):
    inputs = {"input_ids": tokens.ids, "attention_mask": np.ones_like(tokens.ids)}
    if tokens.types.any():
        inputs["token_type_ids"] = tokens.types
    padded = {
        name: torch.nn.utils.rnn.pad_sequence(
            torch.tensor(values).split(LENGTHS.tolist()), batch_first=True, padding_value=name == "input_ids"
        )
        for name, values in inputs.items()
    }
    return stock(**padded).last_hidden_state[padded["attention_mask"].bool()][tokens.reads]


def gradients(network, vectors):
    (vectors * torch.randn(vectors.shape, generator=torch.Generator().manual_seed(1))).sum().backward()
    return {name: p.grad.float() for name, p in network.named_parameters() if p.grad is not None}


@pytest.mark.parametrize("family", [*PACKED, *PADDED])
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("reads", [starts(LENGTHS), np.arange(LENGTHS.sum())], ids=["first", "all"])
def test_outputs_and_gradients_equal_the_stock_padded_model(family, training, reads):
    stock, encoder = build(family)
    assert isinstance(encoder, PackedEncoder if family in PACKED else PaddedEncoder)
    tokens = tokens_for(stock, reads)
    expected, actual = run_stock(stock, tokens), encoder.train(training)(tokens)
    torch.testing.assert_close(actual, expected, atol=2e-5, rtol=1e-4)
    torch.testing.assert_close(gradients(encoder.network, actual), gradients(stock, expected), atol=5e-4, rtol=1e-3)


@pytest.mark.parametrize("family", [*PACKED, "deberta-v2"])
def test_bf16_gradients_point_the_same_way(family):
    stock, encoder = build(family)
    encoder.train().compute_in(torch.bfloat16)
    tokens = tokens_for(stock, starts(LENGTHS))
    ours, theirs = gradients(encoder.network, encoder(tokens)), gradients(stock, run_stock(stock, tokens))
    joined = [torch.cat([found[name].flatten() for name in theirs]) for found in (ours, theirs)]
    assert torch.cosine_similarity(*joined, dim=0) > 0.995


@pytest.mark.parametrize("family", ["bert", "modernbert", "electra"])
def test_recomputing_changes_no_gradient(family):
    (stock, plain), (_, sparing) = build(family, dropout=0.1), build(family, dropout=0.1)
    sparing.recompute()
    found, saved = [], [[], []]
    for encoder, sizes in zip((plain, sparing), saved, strict=True):
        torch.manual_seed(0)
        with torch.autograd.graph.saved_tensors_hooks(lambda t, sizes=sizes: sizes.append(t.numel()) or t, lambda t: t):
            vectors = encoder.train()(tokens_for(stock, starts(LENGTHS)))
        found.append(gradients(encoder.network, vectors))
    torch.testing.assert_close(*found)
    assert sum(saved[1]) < 0.6 * sum(saved[0])


@pytest.mark.parametrize("family", PACKED)
def test_the_layout_for_flash_attention_gives_the_stock_outputs(family, monkeypatch):
    """With the kernel, which needs a GPU, done by hand. Like it, this leaves a token in no window as garbage."""

    def kernel(query, key, value, bounds, _, longest, *__, window_size_left, **___):
        attended = torch.full_like(query, torch.nan)
        for start, stop in pairwise(bounds.tolist()):
            assert 0 <= stop - start <= longest
            places = torch.arange(stop - start)
            near = (places[:, None] - places).abs() <= (longest if window_size_left is None else window_size_left)
            parts = (part[start:stop].transpose(0, 1) for part in (query, key, value))
            attended[start:stop] = torch.nn.functional.scaled_dot_product_attention(*parts, near).transpose(0, 1)
        return [attended]

    monkeypatch.setattr(torch.ops.aten, "_flash_attention_forward", kernel)
    stock, encoder = build(family)
    encoder.flash, tokens = True, tokens_for(stock, starts(LENGTHS))
    expected, actual = run_stock(stock, tokens), encoder.train()(tokens)
    torch.testing.assert_close(actual, expected, atol=2e-5, rtol=1e-4)
    torch.testing.assert_close(gradients(encoder.network, actual), gradients(stock, expected), atol=5e-4, rtol=1e-3)


def test_a_batch_over_the_token_budget_goes_in_parts_with_the_same_gradients(monkeypatch):
    monkeypatch.setattr(Encoder, "token_budget", 50)
    stock, encoder = build("bert")
    tokens = tokens_for(stock, starts(LENGTHS))
    assert len(list(tokens.split(50))) > 3
    ours, theirs = gradients(encoder.network, encoder.train()(tokens)), gradients(stock, run_stock(stock, tokens))
    torch.testing.assert_close(ours, theirs, atol=5e-4, rtol=1e-3)


@pytest.mark.parametrize("family", PACKED)
def test_dropout_spreads_outputs_as_the_stock_model_does(family):
    stock, encoder = build(family, dropout=0.1)
    tokens = tokens_for(stock, np.arange(LENGTHS.sum()))
    with torch.no_grad():
        ours = torch.stack([encoder.train()(tokens) for _ in range(20)]).std(0).mean()
        theirs = torch.stack([run_stock(stock.train(), tokens) for _ in range(20)]).std(0).mean()
    assert ours.item() == pytest.approx(theirs.item(), rel=0.04)


def test_dropout_masks_are_unbiased_and_independent():
    torch.manual_seed(0)
    first, second = (drop(torch.ones(200_000), 0.1) for _ in range(2))
    assert first.mean().item() == pytest.approx(1, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.01, abs=0.002)


def test_a_saved_architecture_cannot_name_code_to_load():
    stock, _ = build("electra")
    hostile = {"_attn_implementation": "someone/kernel", "auto_map": {"AutoModel": "x.Y"}}
    config = pretrained.restore(stock.config.to_dict() | hostile, stock.state_dict()).network.config
    assert config._attn_implementation in ("eager", "sdpa")
    assert not hasattr(config, "auto_map")
