"""Holding out a dev set, or folds."""

import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from polyhead.errors import require


def hold_out(strata: Sequence[str], groups: Sequence[Hashable], share: float, seed: int) -> tuple[list[int], list[int]]:
    """The indices of the train and dev rows.

    A group's rows stay together, dev gets about `share` of each stratum, and train keeps some of every stratum.
    """
    members: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    candidates = list(members.values())
    random.Random(seed).shuffle(candidates)

    left = Counter(strata)
    owed = {stratum: max(1.0, share * count) for stratum, count in left.items()}
    dev: list[int] = []

    def take(rows: list[int], *, only_if_closer: bool) -> None:
        counts = Counter(strata[row] for row in rows)
        gain = sum(abs(owed[stratum]) - abs(owed[stratum] - count) for stratum, count in counts.items())
        if (gain > 0 or not only_if_closer) and all(count < left[stratum] for stratum, count in counts.items()):
            dev.extend(rows)
            for stratum, count in counts.items():
                left[stratum] -= count
                owed[stratum] -= count

    for rows in candidates:
        take(rows, only_if_closer=True)
    for rows in sorted(candidates, key=len):  # where every group is too large, the smallest that can be spared
        if dev:
            break
        take(rows, only_if_closer=False)
    require(dev, "there are too few rows or groups to hold out a dev set. Add some, or name one with data.dev=FILE.")
    return sorted(set(range(len(strata))) - set(dev)), sorted(dev)


def folds(strata: Sequence[str], groups: Sequence[str], count: int, seed: int) -> list[list[int]]:
    """The indices of each fold's rows. A group's rows stay together, and the strata stay in proportion."""
    from sklearn.model_selection import StratifiedGroupKFold

    require(len(set(groups)) >= count, f"data.folds={count} needs as many groups, and there are {len(set(groups))}.")
    if max(Counter(strata).values()) < count:
        strata = [""] * len(strata)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of strata smaller than the count
        splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
        found = [held.tolist() for _, held in splitter.split(strata, strata, groups)]
    require(all(found), f"the groups are too uneven to fill {count} folds. Lower data.folds.")
    return found
