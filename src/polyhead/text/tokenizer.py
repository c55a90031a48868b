"""Texts and pairs of texts to windows of token ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import tokenizers

from polyhead.arrays import Array, Window
from polyhead.errors import require

Ids = list[int]


class Layout(NamedTuple):
    windows: list[Window]
    places: list[Array]
    """For each text, where its tokens stand in the windows laid end to end. Of two copies, the more central counts."""


@dataclass
class Tokenizer:
    backend: tokenizers.Tokenizer
    window: int
    """The most tokens in a window, special ones included."""
    overlap: int
    """How many tokens neighbouring windows share."""
    cls_id: int | None
    unknown_id: int | None

    def __post_init__(self) -> None:
        self.backend.no_truncation()
        self.backend.no_padding()
        self.backend.encode_special_tokens = True  # a "[SEP]" that a user typed is text

    @cached_property
    def starts_with_cls(self) -> bool:
        """Whether a window's first token can stand for all of it."""
        return self.backend.encode("a").ids[0] == self.cls_id

    def ids(self, texts: Sequence[str]) -> list[Ids]:
        return [encoding.ids for encoding in self.backend.encode_batch_fast(texts, add_special_tokens=False)]

    def narrowed(self, window: int) -> "Tokenizer":
        window = min(window, self.window)
        return replace(self, window=window, overlap=max(self.overlap * window // self.window, window // 4))

    def layout(self, *texts: Ids) -> Layout:
        """Windows that cover all of one text, or of a pair.

        The shorter of a pair stands whole in each window if it fits in half of one. If not, the two advance together.
        """
        template = self._templates[len(texts)]
        room = self.window - sum(isinstance(part, list) for part, _ in template)
        require(room >= 4, f"encoder.window={self.window} leaves no room for text.")
        widths = [room]
        if len(texts) == 2:
            first = min(len(texts[0]), max(room // 2, room - len(texts[1])))
            widths = [first, room - first]
        pieces = [self._slide(len(text), width) for text, width in zip(texts, widths, strict=True)]
        count = max(map(len, pieces))
        layout, done = Layout([], [np.empty(len(text), np.int64) for text in texts]), 0
        for index in range(count):
            ids: Ids = []
            types: Ids = []
            for part, kind in template:
                if isinstance(part, int):
                    start, central, stop = pieces[part][index * len(pieces[part]) // count]
                    shift = done + len(ids) - start
                    layout.places[part][central:stop] = np.arange(central + shift, stop + shift)
                    part = texts[part][start:stop]
                ids += part
                types += [kind] * len(part)
            layout.windows.append(Window(np.array(ids, np.int32), np.array(types, np.int8)))
            done += len(ids)
        return layout

    def _slide(self, length: int, width: int) -> list[tuple[int, int, int]]:
        """Each piece's start, the token from which it has more context than the piece before, and its stop."""
        if length <= width:
            return [(0, 0, length)]
        overlap = min(self.overlap, width // 2)
        count = -(-(length - overlap) // (width - overlap))
        # Even strides, so that the last window is no stub.
        edges = [(length - overlap) * index // count for index in range(count + 1)]
        return [(start, start and start + overlap // 2, stop + overlap) for start, stop in pairwise(edges)]

    @cached_property
    def _templates(self) -> dict[int, list[tuple[Ids | int, int]]]:
        """For one text and for two: each part (a special token, or which text goes there) with its token type."""
        templates = {}
        for count, pair in [(1, None), (2, "a")]:
            encoding = self.backend.encode("a", pair)
            parts: list[tuple[Ids | int, int]] = []
            for token, text, kind in zip(encoding.ids, encoding.sequence_ids, encoding.type_ids, strict=True):
                if text is None or (text, kind) not in parts:
                    parts.append(([token] if text is None else text, kind))
            templates[count] = parts
        return templates
