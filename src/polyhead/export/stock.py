"""A classifier or a tagger as a folder that `transformers.pipeline` loads, with no code of Polyhead's."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any, cast

import torch
import transformers
from torch import Tensor, nn

from polyhead.data.fields import Record
from polyhead.errors import require
from polyhead.export import checking, costs
from polyhead.export.evidence import Evidence, spread
from polyhead.modeling.pretrained import describe, no_loading_bar
from polyhead.modeling.runtime import predictor_of
from polyhead.modeling.stock import CLASSIFIERS
from polyhead.modeling.weights import load_model
from polyhead.serving.manifest import Manifest
from polyhead.serving.predictor import Predictor, sole_head
from polyhead.tasks.classification.codec import ClassificationCodec
from polyhead.tasks.tagging.codec import TaggingCodec
from polyhead.tasks.tagging.tags import BEGIN, INSIDE, OUTSIDE
from polyhead.training.history import History

TINY, LARGE = 1e-3, 100.0
FITTED_CHARACTERS, STIFFNESS = 150_000, 0.02


class StockWriter:
    def __init__(self, checkpoint: Path, manifest: Manifest, folder: Path) -> None:
        self.folder, (head, self.codec) = folder, sole_head(manifest)
        require(
            isinstance(self.codec, ClassificationCodec | TaggingCodec),
            f"format=transformers takes a classifier or a tagger, and this head is {self.codec.kind}.",
        )
        model = load_model(checkpoint, manifest)
        self.encoder, self.head = model.encoder, cast(Any, model.heads[head])
        self.source, self.tokenizer = predictor_of(model, manifest), _tokenizer(manifest)
        self.slope = manifest.calibration.get(head, [1.0])[0]
        self.task, self.options = "", dict[str, Any]()
        """What `pipeline` is to be called with."""

    def write(self, own: Evidence, history: History) -> list[str]:
        """Gives notes for the card."""
        if isinstance(self.codec, ClassificationCodec):
            predict = self._classifier(self.codec)
            notes = ["The pipeline reads only a text's first window."]
            notes += ["It does not clean tweets, as Polyhead does."] * (self.codec.preprocessing == "tweets")
        else:
            predict = self._tagger(cast(TaggingCodec, self.codec), own)
            notes = ["Its output layer was fitted to the checkpoint's predictions, so the two differ on some spans."]
        if own.dev:
            cost = costs.measure(self.source, list(map(predict, own.dev)), own.dev, history)
            notes.append(f"From Polyhead to the pipeline, {cost}.")
        return notes

    def usage(self, name: str) -> str:
        options = ", ".join(f"{key}={value!r}" for key, value in self.options.items())
        return f"transformers.pipeline({self.task!r}, {name!r}, {options})"

    def _classifier(self, codec: ClassificationCodec) -> Callable[[Record], Record]:
        kind = self.encoder.network.config.model_type
        require(kind in CLASSIFIERS, f"format=transformers writes classifiers on {', '.join(CLASSIFIERS)}, not {kind}.")
        network = self._build(transformers.AutoModelForSequenceClassification, codec.labels)
        *names, activation = CLASSIFIERS[kind]
        hidden, output = map(network.get_submodule, names)
        if codec.activation:
            hidden.load_state_dict(self.head.hidden.state_dict())
            output.load_state_dict(self.head.output.state_dict())
        else:
            _pass_through(hidden.state_dict(), output.state_dict(), self.head.output, tanh=activation == "tanh")
        with torch.no_grad():
            for parameter in output.parameters():
                parameter *= self.slope
        predict = partial(_classify, self._save(network, "text-classification", truncation=True), codec)
        probes = codec.probes(["the", "it was so", "the day was bad"])
        require(checking.agree(list(map(predict, probes)), self.source.predictions(probes)), "it disagrees with torch.")
        return predict

    def _tagger(self, codec: TaggingCodec, own: Evidence) -> Callable[[Record], Record]:
        require(own.train or own.dev, f"a tagger's folder needs texts, and {own.lack}. Give data.dev=FILE.")
        network = self._build(transformers.AutoModelForTokenClassification, codec.tags())
        reader = self.source.manifest.tokenizer
        if codec.joint:
            network.classifier.load_state_dict(self.head.output.state_dict())
        else:
            _start_tags(network.classifier, self.head.output)
        _fit_tags(network, self.tokenizer, self.source, spread(own.train or own.dev, FITTED_CHARACTERS))
        # The pipeline can tell where a word ends only if the tokenizer marks the pieces that go on with one.
        strategy = "average" if getattr(reader.backend.model, "continuing_subword_prefix", None) else "simple"
        pipeline = self._save(network, "token-classification", aggregation_strategy=strategy, stride=reader.overlap)
        return lambda record: _tag(pipeline, record["text"])

    def _build(self, architecture: Any, labels: list[str]) -> Any:
        names: dict[str, Any] = {"id2label": dict(enumerate(labels)), "label2id": {n: i for i, n in enumerate(labels)}}
        network = architecture.from_config(transformers.AutoConfig.for_model(**describe(self.encoder) | names))
        network.base_model.load_state_dict(self.encoder.network.state_dict(), strict=False)  # poolers differ
        return network.eval()

    def _save(self, network: Any, task: Any, **options: Any) -> Any:
        """Gives the pipeline, loaded from the folder as a user would."""
        self.task, self.options = task, options
        with no_loading_bar():
            network.save_pretrained(self.folder)
            self.tokenizer.save_pretrained(self.folder)
            return transformers.pipeline(task, str(self.folder), device="cpu", **options)


def _tokenizer(manifest: Manifest) -> Any:
    own, typed = manifest.tokenizer, manifest.encoder.get("type_vocab_size", 0) > 1
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=deepcopy(own.backend),
        pad_token=own.backend.id_to_token(manifest.encoder.get("pad_token_id") or 0),
        model_max_length=own.window,
        model_input_names=["input_ids", *["token_type_ids"] * typed, "attention_mask"],
    )


@torch.no_grad()
def _pass_through(hidden: dict[str, Tensor], output: dict[str, Tensor], ours: Any, tanh: bool) -> None:
    """Keep the hidden layer where its activation is straight: near 0 for tanh, far above it for the others."""
    scale, shift = (TINY, 0.0) if tanh else (1.0, LARGE)
    hidden["weight"][:], hidden["bias"][:] = scale * torch.eye(len(hidden["weight"])), shift
    output["weight"][:], output["bias"][:] = ours.weight / scale, ours.bias - shift * ours.weight.sum(1)


def _classify(pipeline: Any, codec: ClassificationCodec, record: Record) -> Record:
    given = {"text": record["text"], "text_pair": record["text_pair"]} if codec.pairs else record["text"]
    ranked = pipeline([given], top_k=None, truncation=True)[0]
    return {"label": ranked[0]["label"], "probabilities": {entry["label"]: entry["score"] for entry in ranked}}


def _tag(pipeline: Any, text: str) -> Record:
    spans = []
    for found in pipeline(text) if text.strip() else []:
        start = found["end"] - len(text[found["start"] : found["end"]].lstrip())
        spans.append({"start": start, "end": found["end"], "label": found["entity_group"]})
    return {"spans": [span | {"text": text[span["start"] : span["end"]]} for span in spans]}


@torch.no_grad()
def _start_tags(theirs: nn.Linear, ours: Any) -> None:
    """The pipeline wants one tag for each token, such as B-positive. Polyhead's head scores a word's place and its
    label apart. Their sum is right among the tags of spans, but not between those and O."""
    for target, source in [(theirs.weight, ours.weight), (theirs.bias, ours.bias)]:
        labels = source[3:] - source[3:].mean(0)
        target[0], target[1::2], target[2::2] = source[OUTSIDE], source[BEGIN] + labels, source[INSIDE] + labels


def _fit_tags(network: Any, tokenizer: Any, source: Predictor, records: list[Record]) -> None:
    """Move the output layer a little, towards what the head predicts for these records."""
    vectors: list[Tensor] = []
    tags: list[Tensor] = []
    hook = network.classifier.register_forward_pre_hook(lambda _, given: vectors.append(given[0][0]))
    for record, found in zip(records, source.predictions(records), strict=True):
        encoded = tokenizer(record["text"], truncation=True, return_offsets_mapping=True, return_tensors="pt")
        starts, ends = encoded.pop("offset_mapping")[0].T
        tags.append(torch.zeros_like(starts))
        for span in found["spans"]:
            inside = ((starts < span["end"]) & (ends > span["start"])).nonzero()[:, 0]
            tags[-1][inside] = network.config.label2id[f"I-{span['label']}"]
            tags[-1][inside[:1]] -= 1
        with torch.no_grad():
            network(**encoded)
    hook.remove()
    inputs, wanted, layer = torch.cat(vectors), torch.cat(tags), network.classifier
    start = layer.weight.detach().clone()
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        value = nn.functional.cross_entropy(layer(inputs), wanted) + STIFFNESS * (layer.weight - start).square().sum()
        value.backward()
        return value

    optimizer.step(loss)
