"""CoNLL-U: sentences with their parts of speech, or documents with their `Entity=` mentions."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from conllu import Token, TokenList, parse_token_and_metadata
from conllu.exceptions import ParseException

from polyhead.data.annotated import blocks
from polyhead.data.brackets import bracketed
from polyhead.data.chains import ENTITY, EVENT, Mention, document
from polyhead.data.fields import Record, as_string, fold
from polyhead.data.grids import Numbered
from polyhead.errors import PolyheadError, first_line, require
from polyhead.text.words import sentence_starts, word_offsets

SOURCE = "conllu"
"""The field in which a document keeps its lines, so that it can be written back."""
_LAYOUT = "eid-etype-head-other"
_AS_WRITTEN: Any = dict.fromkeys(("feats", "deps", "misc"), lambda cells, index: cells[index].strip())


class Word(NamedTuple):
    token: Token
    start: int
    end: int
    """The parts of a fused word, such as Italian "del", share its offsets. An empty node has no width."""
    sentence: int


def _sentences(lines: Iterable[str]) -> Iterator[tuple[int, TokenList]]:
    for block in blocks(lines):
        number = block[0][0]
        try:
            tokens = parse_token_and_metadata("\n".join(line.rstrip("\r\n") for _, line in block), None, _AS_WRITTEN)
        except ParseException as error:
            raise PolyheadError(f"row {number}: not valid CoNLL-U: {first_line(error)}") from error
        require(all("misc" in token for token in tokens), f"row {number}: a line of CoNLL-U has ten columns.")
        yield number, tokens


def _misc(token: Token) -> dict[str, str]:
    return dict(item.partition("=")[::2] for item in token["misc"].split("|") if item != "_")


def _laid_out(sentences: Sequence[TokenList]) -> tuple[str, list[Word]]:
    """The text, and where each word stands in it."""
    pieces, words, at = [], [], 0
    for number, tokens in enumerate(sentences):
        by_id, done = {token["id"]: token for token in tokens}, 0
        for token in tokens:
            first, mark, last = token["id"] if isinstance(token["id"], tuple) else (token["id"], "-", token["id"])
            if mark == "." or not first:
                words.append(Word(token, at, at, number))
            elif first > done:
                parts = [by_id[index] for index in range(first, min(last, len(tokens)) + 1) if index in by_id]
                form, done, start = token["form"], last, at
                is_fused = "".join(part["form"] for part in parts) != form
                for part in parts:
                    words.append(Word(part, start, start + len(form if is_fused else part["form"]), number))
                    start = start if is_fused else words[-1].end
                pieces.append(form + " " * (_misc(token).get("SpaceAfter") != "No"))
                at += len(pieces[-1])
    return "".join(pieces).rstrip(), words


def read_sentences(lines: Iterable[str]) -> Numbered:
    """Each word is a span with its universal part of speech. Fused words get several, as in `ADP+DET`."""
    for number, tokens in _sentences(lines):
        text, words = _laid_out([tokens])
        tags: dict[tuple[int, int], list[str]] = {}
        for word in words:
            if word.start < word.end:
                tags.setdefault((word.start, word.end), []).append(word.token["upos"])
        spans = [{"start": s, "end": e, "label": None if "_" in own else "+".join(own)} for (s, e), own in tags.items()]
        if spans:
            yield number, {"text": text, "spans": spans}


def read_documents(lines: Iterable[str], keep_source: bool = True) -> Numbered:
    """A document runs from one `# newdoc` to the next."""
    held: list[tuple[int, TokenList]] = []
    layout = _LAYOUT
    for number, tokens in _sentences(lines):
        if held and any(key.startswith("newdoc") for key in tokens.metadata):
            yield held[0][0], _document(held, layout, keep_source)
            held = []
        layout = tokens.metadata.get("global.Entity", layout)
        held.append((number, tokens))
    if held:
        yield held[0][0], _document(held, layout, keep_source)


def _document(numbered: Sequence[tuple[int, TokenList]], layout: str, keep_source: bool) -> Record:
    numbers, sentences = zip(*numbered, strict=True)
    text, words = _laid_out(sentences)
    mentions: list[Mention] = []
    pieces: dict[str, int] = {}
    for name, details, first, last in bracketed((numbers[w.sentence], _misc(w.token).get("Entity", "")) for w in words):
        chain, _, piece = name.partition("[")
        if piece and not piece.startswith("1/") and chain in pieces:  # a broken mention is taken with its gaps
            mentions[pieces[chain]].end = words[last].end
            continue
        described = dict(zip(layout.split("-")[1:], details, strict=False))
        if mention := _mention(chain, words[first : last + 1], described):
            pieces[chain] = len(mentions)
            mentions.append(mention)
    source = {SOURCE: "".join(tokens.serialize() for tokens in sentences)} if keep_source else {}
    linked = {(word.sentence, word.token["head"]) for word in words if word.token["deprel"] == "cop"}
    verbs = [(w.start, w.end) for w in words if w.token["upos"] == "VERB" or (w.sentence, w.token["id"]) in linked]
    return {"id": sentences[0].metadata.get("newdoc id"), **document(text, mentions, verbs), **source}


def _mention(chain: str, words: Sequence[Word], described: dict[str, str]) -> Mention | None:
    """Its head and kind follow from the dependency tree or, without one, from what the bracket says."""
    real = {(word.sentence, word.token["id"]): word for word in words if word.start < word.end}
    if not real:
        return None
    first, last = min(word.start for word in real.values()), max(word.end for word in real.values())
    if any(word.token["head"] is None for word in real.values()):
        place = described.get("head", "")
        stated = words[int(place) - 1] if re.fullmatch(r"[1-9]\d{0,5}", place) and int(place) <= len(words) else None
        kind = EVENT if described.get("etype") == EVENT else ENTITY
        return Mention(chain, first, last, stated[1:3] if stated and stated.start < stated.end else None, kind)
    tops = [word for word in real.values() if (word.sentence, word.token["head"]) not in real] or list(real.values())
    head = min(tops, key=lambda word: word.token["upos"] in ("PUNCT", "ADP", "CCONJ", "SCONJ", "PART", "DET"))
    has_copula = any(w.token["deprel"] == "cop" and w.token["head"] == head.token["id"] for w in real.values())
    is_event = has_copula or head.token["upos"] in ("VERB", "AUX")
    return Mention(chain, first, last, (head.start, head.end), EVENT if is_event else ENTITY)


def write_document(number: int, row: Record) -> str:
    """A row that was read from CoNLL-U keeps its words and columns, and only its mentions change."""
    predicted, text = row["prediction"], next((as_string(row[name]) for name in row if fold(name) == "text"), None)
    if "clusters" not in predicted or text is None:
        raise PolyheadError("CoNLL-U is written for an anaphora model, whose input has the column text.")
    sentences = [tokens for _, tokens in _sentences(row[SOURCE].split("\n"))] if row.get(SOURCE) else _split(text)
    if not sentences:
        return ""
    laid, words = _laid_out(sentences)
    if row.get(SOURCE):
        require(laid == text, f"document {number}: its text is not that of its field '{SOURCE}'. Remove that field.")
    else:
        words = [w._replace(start=s, end=e) for w, s, e in zip(words, *word_offsets(text), strict=True)]
    for word, cell in zip(words, _brackets(words, predicted, f"d{number}e"), strict=True):
        stale = ("Entity", "Bridge", "SplitAnte")
        kept = [item for item in word.token["misc"].split("|") if item != "_" and item.split("=")[0] not in stale]
        word.token["misc"] = "|".join([f"Entity={cell}"] * bool(cell) + kept) or "_"
    name = " ".join(str(row.get("id") or number).split())
    others = {k: v for k, v in sentences[0].metadata.items() if not k.startswith(("newdoc", "global.Entity"))}
    sentences[0].metadata = {"newdoc id": name, "global.Entity": _LAYOUT, **others}  # type: ignore[assignment]
    for index, tokens in enumerate(sentences, 1):
        tokens.metadata.setdefault("sent_id", f"d{number}s{index}")
    return "".join(tokens.serialize() for tokens in sentences)


def _split(text: str) -> list[TokenList]:
    starts, ends = word_offsets(text)
    firsts, sentences = set(sentence_starts(text, ends)), []
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if index in firsts:
            sentences.append(TokenList())
        token = Token(id=len(sentences[-1]) + 1, form=" ".join(text[start:end].split()) or "_")
        token.update(dict.fromkeys(("lemma", "upos", "xpos", "feats", "head", "deprel", "deps")))
        token["misc"] = "SpaceAfter=No" if text[end : end + 1].strip() else "_"
        sentences[-1].append(token)
    for tokens in sentences:
        tokens.metadata["text"] = _laid_out([tokens])[0]
    return sentences


def _brackets(words: Sequence[Word], predicted: Record, prefix: str) -> list[str]:
    """Each word's `Entity=`. The format keeps a mention within a sentence, so it is cut to its head's."""
    chains = {tuple(span): number for number, cluster in enumerate(predicted["clusters"]) for span in cluster}
    ends = [word.end for word in words]
    spans: dict[tuple[int, int], tuple[str, str, int]] = {}
    for number, mention in enumerate(predicted["mentions"], len(predicted["clusters"])):
        head = first = last = bisect_right(ends, mention["head"][0])
        while first and words[first - 1].end > mention["start"] and words[first - 1].sentence == words[head].sentence:
            first -= 1
        while ends[last] < mention["end"] and words[last + 1].sentence == words[head].sentence:
            last += 1
        name = f"{prefix}{chains.get((mention['start'], mention['end']), number) + 1}"
        spans.setdefault((first, -last), (name, mention["kind"], head - first + 1))
    openings, closings = [""] * len(words), [""] * len(words)
    for (first, last), (name, kind, head) in sorted(spans.items()):
        openings[first] += f"({name}-{kind}-{head}" + ")" * (first == -last)
        closings[-last] = f"{name})" * (first != -last) + closings[-last]
    return [closing + opening for closing, opening in zip(closings, openings, strict=True)]
