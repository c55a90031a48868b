"""From the command's settings to jobs, and running or submitting them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from polyhead.config.schema import TrainConfig
from polyhead.errors import PolyheadError, StoppedError, require
from polyhead.jobs.fetch import fetch
from polyhead.jobs.single import Job, train
from polyhead.jobs.space import MAX_RUNS, Interval, Space
from polyhead.jobs.sweep import Member, finished
from polyhead.jobs.table import format_ranking, ranking
from polyhead.ranks.launch import join, launched
from polyhead.training.folder import RunFolder

log = logging.getLogger(__name__)


def run_one(config: TrainConfig) -> None:
    require(not config.trials, "trials= is for a search. Add -m, and the settings to search.")
    if config.cluster:
        RunFolder(config).check_free()
        _submit([partial(train, config)], [config], Path(config.out).expanduser())
        return
    with join(config.trainer.device, config) as ranks:
        train(config, ranks)


@dataclass
class Sweep:
    space: Space
    samples: list[TrainConfig]
    """Between them, they have every choice."""
    home: Path

    @classmethod
    def of(cls, space: Space) -> Self:
        samples = [space.config(point) for point in space.corners()]
        first, named = samples[0], any(override.startswith("out=") for override in space.fixed)
        require(not first.overwrite, "a sweep replaces nothing. Choose another out=, or delete its folder.")
        require(not isinstance(space.varied.get("seed"), Interval), "list the seeds, as in seed=0,1,2.")
        require((first.trials or 0) <= MAX_RUNS, f"trials is limited to {MAX_RUNS:,}.")
        for data in (head.data for config in samples for head in config.heads()):
            require(data.dev or data.dev_share or data.folds, "a sweep ranks its runs on a dev set, and there is none.")
        return cls(space, samples, Path(first.out if named else f"{first.out}-sweep").expanduser())

    def run(self) -> None:
        if self.samples[0].cluster:
            _submit(self._jobs(), self.samples, self.home)
            log.info("Rank the runs with: polyhead runs 'input=%s'", self.home)
            return
        failures = 0
        with join(self.samples[0].trainer.device, self.space) as ranks:
            for job in self._jobs():
                try:
                    job(ranks)
                except StoppedError:
                    raise
                except PolyheadError as error:
                    log.error("error: %s", error)
                    failures += 1
        print(format_ranking(*ranking(self.home)))
        require(not failures, f"{failures} of the sweep's runs failed. Their errors are above.")

    def _jobs(self) -> list[Job]:
        if trials := self.samples[0].trials:
            from polyhead.jobs.search import Trial

            require(self.space.varied.keys() - {"seed"}, "name a setting to search: 'trainer.lr=interval(1e-5,1e-4)'.")
            return [Trial(self.space, self.home, number, trials) for number in range(trials)]
        members = [Member.enrol(self.space.config(point), self.home, point) for point in self.space.grid()]
        return [member for member in members if not finished(Path(member.config.out))]


def _submit(jobs: Sequence[Job], configs: Sequence[TrainConfig], home: Path) -> None:
    from polyhead.jobs import slurm

    require(launched() == 1, "cluster= starts the ranks itself. Run this command without a launcher.")
    slurm.check_available()
    fetch(configs)
    if jobs and (cluster := configs[0].cluster):
        slurm.submit(jobs, cluster, configs[0].trainer.device, home)
