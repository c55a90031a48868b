"""The model card: what a model reads, what it learned from and on what terms, and how it scored."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Any

from polyhead.data.corpora import CORPORA
from polyhead.serving.manifest import Manifest
from polyhead.training.history import History

CARD = "README.md"
MARK = "Exported by Polyhead."


def model_card(name: str, manifest: Manifest, history: History, usage: str, notes: Sequence[str]) -> str:
    config = history.config
    origin = "an earlier checkpoint, whose data and terms" if config.get("init") else "the encoder's own terms"
    source = _code(_short(config.get("init") or config.get("encoder", {}).get("name", "unknown")))
    lines = [f"# {_code(name)}", "", MARK, "", "```python", usage, "```", ""]
    lines += [f"- Fine-tuned from {source} ({manifest.encoder['model_type']}): {origin} apply too."]
    lines += [f"- {note}" for note in notes]
    for head in manifest.codecs:
        lines += ["", *_head(head, manifest, history)]
    return "\n".join(lines) + "\n"


def _head(head: str, manifest: Manifest, history: History) -> Iterator[str]:
    codec, saved = manifest.codecs[head], history.head(head)
    yield from (f"## Head {_code(head)} ({codec.kind})", "")
    yield f"- Reads {', '.join(_code(field.name) for field in codec.fields() if not field.gold)}."
    for part in codec.parts().values():
        if labels := getattr(part, "labels", None):
            yield f"- Labels: {', '.join(map(_code, labels))}."
    data = saved["data"]
    named = [
        ("train", data.get("train") or saved["task"].get("sample")),
        *(("extra", e) for e in data.get("extra", [])),
    ]
    named += [("dev", data.get("dev")), ("test", data.get("test")), *data.get("more_tests", {}).items()]
    for split, source in named:
        if source:
            yield f"- {split.capitalize()} data: {_code(_short(source))}. {_terms(source)}"
    counts = history.of_head(head, "rows")
    splits = [name for name in history.metrics if name in ("cross_validation", "dev") or name.startswith("test")]
    yield from ("", "| the checkpoint, on | rows | scores |", "|---|---|---|") if splits else ("", "It has no scores.")
    for split in splits:
        if scores := _scores(history.of_head(head, split)):
            yield f"| {split} | {counts.get(split, counts.get('train', 0)):,} | {scores} |"


def _scores(scores: dict[str, Any]) -> str:
    return ", ".join(f"{name} {score:.4f}" for name, score in scores.items() if isinstance(score, float))


def _terms(source: str) -> str:
    match source.split(":"):
        case ["corpus", name, _] if name in CORPORA:
            return CORPORA[name].terms
        case ["sample", *_]:
            return "Polyhead's model-labelled sample. A score on it says nothing about real data."
        case ["hub", *_]:
            return "Its terms are on its Hugging Face page."
    return "The trainer's own file; Polyhead does not know its terms."


def _short(source: str) -> str:
    """A Hub name as it is, and a path without the folders above it."""
    is_name = re.fullmatch(r"(hub|corpus|sample):.*|\w[\w.-]*/[\w-]+(\.\d[\w-]*)*", source)
    return source if is_name else PurePath(source).name


def _code(text: str) -> str:
    """A user's words, which Markdown must not read as its own."""
    return "`" + " ".join(text.replace("`", "'").split()) + "`"
