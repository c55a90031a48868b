import pickle

import numpy as np
from conftest import toy_answers
from hypothesis import given
from hypothesis import strategies as st

from polyhead.config.schema import EncoderConfig
from polyhead.data.spool import Spool
from polyhead.modeling.pretrained import load_pretrained
from polyhead.tasks.grading.codec import GradingCodec
from polyhead.training.examples import Examples


@given(st.lists(st.dictionaries(st.text(), st.none() | st.text() | st.lists(st.integers()))), st.slices(9))
def test_a_spool_reads_like_its_list(items, part):
    spool = Spool.of(items)
    assert list(spool) == [spool[index] for index in range(len(spool))] == items
    assert spool[part] == items[part]


def test_sending_a_spool_sends_its_place_and_not_its_content(tmp_path):
    message = pickle.dumps(Spool.of(["a" * 10_000, "b", "c"], tmp_path / "spool").select([2, 0]))
    assert len(message) < 1000
    assert list(pickle.loads(message)) == ["c", "a" * 10_000]


def test_examples_come_back_whole(encoder):
    records = [row | {"reference": [row["reference"]]} for row in toy_answers(9)]
    codec = GradingCodec({"usual": [0, 10]}, "always", 0)
    given = codec.encode(records, load_pretrained(EncoderConfig(str(encoder)))[1], gold=True)
    stored = Examples.of(given)
    for index, example in enumerate(given):
        for name in ("windows", "reads", "extras", "pointers", "weight"):
            np.testing.assert_equal(getattr(stored[index], name), getattr(example, name))
