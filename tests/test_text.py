"""Windows, tweet preprocessing and the language check, with MiniLM's and RoBERTa's real tokenizers."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from polyhead.arrays import Batch, Example, Window
from polyhead.text.coverage import coverage
from polyhead.text.tokenizer import Tokenizer
from polyhead.text.tweets import TweetCleaner
from polyhead.training.prepare import MAX_FOREIGN

MINILM, ROBERTA = "sentence-transformers/all-MiniLM-L6-v2", "FacebookAI/roberta-base"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH = "The delivery was late again, but the driver apologised and we got a refund."
FOREIGN = [
    "यह फ़िल्म बहुत अच्छी थी और मुझे इसकी कहानी पसंद आई",
    "这部电影非常好看我很喜欢它的故事",
    "Доставка снова опоздала, но водитель извинился",
]


@cache
def tokenizer_of(name):
    try:
        stock = AutoTokenizer.from_pretrained(name)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    return Tokenizer(stock.backend_tokenizer, 512, 64, stock.cls_token_id, stock.unk_token_id)


@pytest.mark.parametrize("name", [MINILM, ROBERTA, MULTILINGUAL])
@pytest.mark.parametrize("texts", [[ENGLISH], [ENGLISH, "It came on time."]])
def test_a_short_input_is_what_the_stock_tokenizer_gives(name, texts):
    tokenizer = tokenizer_of(name)
    [window], stock = tokenizer.layout(*tokenizer.ids(texts)).windows, tokenizer.backend.encode(*texts)
    assert (window.ids.tolist(), window.types.tolist()) == (stock.ids, stock.type_ids)


@given(st.lists(st.integers(0, 300), min_size=1, max_size=2), st.integers(16, 60), st.integers(0, 8))
def test_windows_fit_overlap_and_cover_everything(lengths, window, overlap):
    tokenizer = replace(tokenizer_of(MINILM), window=window, overlap=overlap)
    texts = [list(range(base, base + length)) for base, length in zip((1000, 2000), lengths, strict=False)]
    layout = tokenizer.layout(*texts)
    windows = [w.ids.tolist() for w in layout.windows]
    end_to_end = [token for ids in windows for token in ids]
    assert [[end_to_end[place] for place in places] for places in layout.places] == texts
    assert max(map(len, windows)) <= window
    assert {token for ids in windows for token in ids if token >= 1000} == {token for text in texts for token in text}
    if len(texts) == 1:
        assert sum(len(ids) - 2 for ids in windows) == lengths[0] + min(overlap, (window - 2) // 2) * (len(windows) - 1)


def test_a_typed_special_token_is_text():
    tokenizer = tokenizer_of(MINILM)
    assert tokenizer.backend.token_to_id("[SEP]") not in tokenizer.ids(["a [SEP] b"])[0]


@pytest.mark.parametrize("name", [MINILM, ROBERTA])
@pytest.mark.parametrize(
    ("tweet", "clean"),
    [
        (".@ana_k loved it!!", ".@user loved it!!"),
        ("write to a@b.example", "write to a@b.example"),
        ("see https://example.com/a?b=1#top, ok", "see http, ok"),
        ("we're #️⃣1️⃣ café👍🏽", "we're keycap # keycap 1 café thumbs up"),
        ("flight moved again 😡", "flight moved again enraged face"),
        ("flight moved again🎉👍🏽", "flight moved again party popper thumbs up"),
        ("#worstdayever", "worst day ever"),
        ("#NotHappy2day but #1 in C#", "Not Happy 2 day but #1 in C#"),
        ("soooo goood, 1000 times", "so good, 1000 times"),
        ("fish &amp; chips &not more", "fish & chips &not more"),
    ],
)
def test_tweets_become_words(name, tweet, clean):
    assert TweetCleaner(tokenizer_of(name))(tweet) == clean


@given(st.text() | st.text("aA#@_.&;1 🎉"))
def test_any_text_can_be_cleaned(text):
    clean = TweetCleaner(tokenizer_of(MINILM))(text)
    assert clean == " ".join(clean.split())


@pytest.mark.parametrize("name", [MINILM, ROBERTA, MULTILINGUAL])
@pytest.mark.parametrize("text", [ENGLISH, *FOREIGN], ids=["en", "hi", "zh", "ru"])
def test_another_script_is_foreign_to_english_encoders_only(name, text):
    assert (coverage([text], tokenizer_of(name)).foreign > MAX_FOREIGN) == (text != ENGLISH and name != MULTILINGUAL)


@given(st.lists(st.lists(st.lists(st.integers(1, 2), min_size=1, max_size=2), min_size=1, max_size=3), min_size=1))
def test_a_batch_holds_each_window_once_and_reads_the_same_tokens(rows):
    windows = [[Window(np.array(ids), np.zeros(len(ids), np.int8)) for ids in row] for row in rows]
    laid = [np.concatenate(row) for row in rows]
    batch = Batch.of([Example(own, np.arange(0, len(ids), 2)) for own, ids in zip(windows, laid, strict=True)])
    assert len(batch.tokens.lengths) == len({tuple(ids) for row in rows for ids in row})
    assert batch.tokens.ids[batch.tokens.reads][batch.inputs["reads"]].tolist() == [i for ids in laid for i in ids[::2]]
