"""The heads of transformers' own models, as Polyhead's."""

from collections.abc import Collection
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from polyhead.modeling.encoder import Encoder
from polyhead.modeling.model import Model
from polyhead.modeling.pretrained import describe, no_loading_bar
from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.codec import Codec
from polyhead.tasks.masking.codec import MaskingCodec
from polyhead.tasks.tagging.codec import TaggingCodec

# transformers' classifiers have a hidden layer before the output: its name, the output's, and its activation.
CLASSIFIERS = {
    "bert": ("bert.pooler.dense", "classifier", "tanh"),
    "roberta": ("classifier.dense", "classifier.out_proj", "tanh"),
    "xlm-roberta": ("classifier.dense", "classifier.out_proj", "tanh"),
    "mpnet": ("classifier.dense", "classifier.out_proj", "tanh"),
    "distilbert": ("pre_classifier", "classifier", "relu"),
    "electra": ("classifier.dense", "classifier.out_proj", "gelu"),
}
NEVER = -20.0
"""The logit of a tag that the model does not have."""
Converted = tuple[Codec, dict[str, Tensor]]


def with_stock_head(encoder: Encoder, name: str, kinds: Collection[str]) -> Model:
    """`encoder`, which came from `name`, with the head that was saved there, if it is of one of these kinds."""
    config = encoder.network.config
    converters = {
        "ForSequenceClassification": (ClassificationCodec.kind, _classifier),
        "ForTokenClassification": (TaggingCodec.kind, _tagger),
        "ForMaskedLM": (MaskingCodec.kind, _guesser),
    }
    for ending, (kind, convert) in converters.items():
        if kind in kinds and any(saved.endswith(ending) for saved in config.architectures or ()):
            safe = transformers.AutoConfig.for_model(**describe(encoder))
            architecture = getattr(transformers, f"AutoModel{ending}")
            with no_loading_bar():
                network, report = architecture.from_pretrained(name, config=safe, output_loading_info=True)
            if not report["missing_keys"] and (converted := convert(network.float())):
                model = Model(encoder, {kind: converted[0]})
                model.heads[kind].load_state_dict(model.heads[kind].state_dict() | converted[1])
                return model
    return Model(encoder, {})


def _labels(network: Any) -> list[str]:
    return [str(network.config.id2label[index]) for index in range(network.config.num_labels)]


def _classifier(network: Any) -> Converted | None:
    labels = _labels(network)
    if network.config.model_type not in CLASSIFIERS or len(labels) < 2:
        return None
    hidden, output, activation = CLASSIFIERS[network.config.model_type]
    layers = nn.ModuleDict({"hidden": network.get_submodule(hidden), "output": network.get_submodule(output)})
    return ClassificationCodec(labels, [1.0] * len(labels), False, "plain", activation), layers.state_dict()


def _tagger(network: Any) -> Converted | None:
    """Its tags may be BIO, BIOES or BILOU, or plain names, which each make a span of one word."""
    if [name for name, part in network.named_children() if list(part.parameters())][1:] != ["classifier"]:
        return None
    sources: dict[str, list[int]] = {}
    for index, tag in enumerate(_labels(network)):
        place, name = (tag[0], tag[2:]) if tag[1:2] in ("-", "_") and tag[0] in "BIESLU" else ("B", tag)
        sources.setdefault("O" if tag == "O" else f"{'B' if place in 'BSU' else 'I'}-{name}", []).append(index)
    codec = TaggingCodec(list(dict.fromkeys(tag[2:] for tag in sources if tag != "O")), joint=True)
    theirs = network.classifier
    weight, bias = torch.zeros(len(codec.tags()), theirs.in_features), torch.full([len(codec.tags())], NEVER)
    for row, tag in enumerate(codec.tags()):
        if tag in sources:
            weight[row], bias[row] = (part[sources[tag]].detach().mean(0) for part in (theirs.weight, theirs.bias))
    return codec, {"output.weight": weight, "output.bias": bias}


def _guesser(network: Any) -> Converted | None:
    """Architectures name these layers in their own ways, but most have just one of each."""
    decoder, inside = network.get_output_embeddings(), set(network.base_model.modules())
    own = [module for module in network.modules() if module not in inside and module is not decoder]
    found = [[module for module in own if isinstance(module, kind)] for kind in (nn.Linear, nn.LayerNorm)]
    if [len(modules) for modules in found] != [1, 1]:
        return None
    state = {"dense.bias": torch.zeros(decoder.in_features), "words": decoder.weight.detach()}
    state |= nn.ModuleDict({"dense": found[0][0], "norm": found[1][0]}).state_dict()
    return MaskingCodec(0.15, tweets=False), state | ({} if decoder.bias is None else {"bias": decoder.bias.detach()})
