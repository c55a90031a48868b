"""One run as a job."""

from collections.abc import Callable
from typing import Any

from polyhead.config.schema import TrainConfig
from polyhead.ranks.team import Ranks
from polyhead.training.folder import RunFolder
from polyhead.training.splits import Splits
from polyhead.training.tracking import check_installed

Job = Callable[[Ranks], object]
"""It can be pickled. Called again after an interruption, it goes on from where it was."""


def train(config: TrainConfig, ranks: Ranks) -> dict[str, Any]:
    folder = RunFolder(config)
    folder.check_free()
    check_installed(config.track)
    splits = [Splits.read(head) for head in config.heads()]

    from polyhead.training.run import Run  # slow to load, so only once the files are known to be good

    return Run(config, splits, folder, ranks).train()
