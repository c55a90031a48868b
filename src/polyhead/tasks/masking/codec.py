import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from polyhead.arrays import SPARE_IDS, Array, Example, Window, cut
from polyhead.data.fields import Field, Record, as_text
from polyhead.errors import PolyheadError
from polyhead.tasks.codec import Codec
from polyhead.tasks.masking.settings import MaskingSettings
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.tweets import TweetCleaner

MASK_TOKENS = ("[MASK]", "<mask>")


@dataclass
class MaskingCodec(Codec):
    """Training hides other tokens each time. Prediction always hides the same ones in a given text."""

    kind = "masking"
    training_fields = (Field("text", as_text),)
    auxiliary = True

    masked: float
    tweets: bool

    @classmethod
    def fit(cls, settings: MaskingSettings, records: Sequence[Record]) -> Self:
        return cls(settings.masked, settings.tweets)

    def tally(self, records: Sequence[Record]) -> str:
        return f"{sum(len(record['text'].split()) for record in records):,} words"

    def fields(self) -> Sequence[Field]:
        return self.training_fields

    def texts(self, records: Sequence[Record], tokenizer: Tokenizer) -> list[tuple[str, ...]]:
        clean = TweetCleaner(tokenizer) if self.tweets else str
        return [(clean(record["text"]),) for record in records]

    def encode(self, records: Sequence[Record], tokenizer: Tokenizer, gold: bool) -> list[Example]:
        mask = [found for token in MASK_TOKENS if (found := tokenizer.backend.token_to_id(token)) is not None][:1]
        if not mask:
            raise PolyheadError(f"this encoder has no token {' or '.join(MASK_TOKENS)} to hide words behind.")
        examples = []
        for ids in tokenizer.ids([text for (text,) in self.texts(records, tokenizer)]):
            windows, (places,) = tokenizer.layout(ids)
            count = max(1, round(self.masked * len(ids)))
            whole = Example(windows if ids else [], places, {SPARE_IDS: np.array(mask)}, count)
            seed = zlib.crc32(repr(ids).encode())
            examples.append(whole if gold or not ids else self.vary(whole, np.random.default_rng(seed)))
        return examples

    def vary(self, example: Example, rng: np.random.Generator) -> Example:
        """As for BERT, 80% of the chosen tokens are masked, 10% swapped for another of the text's, and 10% left."""
        ids = np.concatenate([window.ids for window in example.windows])
        chosen = np.sort(rng.choice(example.reads, int(example.weight), replace=False))
        targets, lots = ids[chosen].astype(np.int64), rng.random(len(chosen))
        others = ids[rng.choice(example.reads, len(chosen))]
        ids[chosen] = np.select([lots < 0.8, lots < 0.9], [example.extras[SPARE_IDS], others], targets)
        parts = cut(ids, [len(window.ids) for window in example.windows])
        windows = [Window(part, window.types) for part, window in zip(parts, example.windows, strict=True)]
        return replace(example, windows=windows, reads=chosen, extras={"targets": targets})

    def decode(self, examples: Sequence[Example], outputs: Mapping[str, Array]) -> list[Record]:
        parts = cut(outputs["surprises"], [len(example.reads) for example in examples])
        return [{"surprise": round(float(part.mean()), 6), "hidden": len(part)} for part in parts]

    def empty(self, record: Record) -> Record:
        return {"surprise": None, "hidden": 0, "empty": True}
