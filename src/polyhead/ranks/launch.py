"""Joining the processes that a launcher has started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from polyhead.config.schema import Device
from polyhead.errors import require_training
from polyhead.ranks.team import Ranks


def launched() -> int:
    """How many ranks there are. A batch script that calls no srun has one, whatever it has reserved."""
    if "RANK" in os.environ:
        return int(os.environ.get("WORLD_SIZE", 1))
    return int(os.environ.get("SLURM_STEP_NUM_TASKS", 1))


@contextmanager
def join(device: Device, settings: object) -> Iterator[Ranks]:
    """Only the main rank enters the block. The others work for it, and end when it does.

    All must have been given the same `settings`.
    """
    if launched() == 1:
        yield Ranks()
        return
    require_training("running on several ranks")
    if "RANK" not in os.environ:
        _translate_srun()

    from polyhead.ranks.processes import Processes

    ranks = Processes(device, repr(settings))
    if ranks.index:
        ranks.follow()
    yield ranks
    ranks.dismiss()


def _translate_srun() -> None:
    from submitit.helpers import TorchDistributedEnvironment

    os.environ["SUBMITIT_EXECUTOR"] = "slurm"
    place = TorchDistributedEnvironment()
    place.master_addr = os.environ.get("MASTER_ADDR", place.master_addr)
    place.export(set_cuda_visible_devices=False, overwrite=True)
