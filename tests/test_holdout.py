from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyhead import PolyheadError
from polyhead.data.holdout import hold_out


def test_dev_has_its_share_of_each_label_and_train_keeps_a_lone_one():
    strata = ["a"] * 700 + ["b"] * 280 + ["c"] * 20 + ["d"]
    _, dev = hold_out(strata, range(len(strata)), 0.1, seed=0)
    assert Counter(strata[row] for row in dev) == {"a": 70, "b": 28, "c": 2}
    assert dev != hold_out(strata, range(len(strata)), 0.1, seed=1)[1]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9)), min_size=40), st.integers(0, 9))
def test_groups_stay_whole_and_no_row_is_lost(rows, seed):
    strata, groups = zip(*rows, ("a", "x"), ("a", "y"), strict=True)
    train, dev = hold_out(strata, groups, 0.2, seed)
    assert dev
    assert sorted(train + dev) == list(range(len(strata)))
    assert not {groups[row] for row in train} & {groups[row] for row in dev}
    assert {strata[row] for row in train} == set(strata)


def test_one_group_cannot_be_split():
    with pytest.raises(PolyheadError, match=r"data\.dev=FILE"):
        hold_out(["a", "b"] * 10, [1] * 20, 0.1, 0)
