"""Training less of an encoder: fewer layers, frozen layers, or LoRA."""

from typing import Any

from torch import Tensor, nn

from polyhead.errors import PolyheadError, require
from polyhead.modeling.encoder import Encoder


def keep_layers(encoder: Encoder, count: int) -> None:
    """The lowest stay: the top ones are the most particular to pretraining."""
    config, layers = encoder.network.config, _layers(encoder, "encoder.layers", count)
    del layers[count:]
    config.num_hidden_layers = count
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:count]


def freeze(encoder: Encoder, count: int) -> None:
    """The embeddings, and this many layers above them."""
    layers = _layers(encoder, "trainer.freeze", count)
    parameters = list(encoder.network.parameters())
    first = next(place for place, parameter in enumerate(parameters) if parameter is next(layers.parameters()))
    for parameter in [*parameters[:first], *layers[:count].parameters()]:
        parameter.requires_grad_(False)


def _layers(encoder: Encoder, setting: str, count: int) -> nn.ModuleList:
    depth = encoder.network.config.num_hidden_layers
    require(count <= depth, f"{setting}={count}, and this encoder has {depth} layers.")
    for module in encoder.network.modules():
        if isinstance(module, nn.ModuleList) and len(module) == depth:
            return module
    raise PolyheadError(f"{setting} cannot find this encoder's layers.")


def add_lora(encoder: Encoder, rank: int) -> None:
    """An adapter on each linear layer that is not frozen. Nothing else in the encoder is trained."""
    from peft import LoraConfig, inject_adapter_in_model  # slow to load

    linear = {name: module for name, module in encoder.network.named_modules() if isinstance(module, nn.Linear)}
    targets = [name for name, module in linear.items() if module.weight.requires_grad and "pooler" not in name]
    require(targets, "trainer.freeze leaves no layer for trainer.lora.")
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets), encoder.network)


def merge_lora(model: nn.Module, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """A model's `weights` as they would be without adapters. peft's own merge would round them to the model's type."""
    merged = {name.replace(".base_layer.", "."): tensor for name, tensor in weights.items() if ".lora_" not in name}
    module: Any
    for name, module in model.named_modules():
        if hasattr(module, "lora_A"):
            down, up = (weights[f"{name}.lora_{part}.default.weight"] for part in "AB")
            merged[f"{name}.weight"] = merged[f"{name}.weight"].addmm(up, down, alpha=module.scaling["default"])
    return merged
