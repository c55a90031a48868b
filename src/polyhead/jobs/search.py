"""An Optuna search. Trials meet only in a journal file, so they can run side by side with no one to wait on them."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from polyhead.errors import PolyheadError, StoppedError
from polyhead.files import write_json
from polyhead.jobs.space import Interval, Space
from polyhead.jobs.sweep import Member, dev_scores
from polyhead.ranks.team import Ranks
from polyhead.tasks.metrics import merit

JOURNAL, POINT = "optuna.log", "trial.json"


@dataclass
class Trial:
    """One point of the space. Seeds are not searched: the point is run with each, and scores their mean."""

    space: Space
    home: Path
    number: int
    count: int

    def __call__(self, ranks: Ranks) -> None:
        study, folder = self._study(), self.home / f"trial-{self.number}"
        if not (folder / POINT).exists():
            trial = study.ask()
            point = {key: _suggest(trial, key, values) for key, values in self.space.varied.items() if key != "seed"}
            write_json(folder / POINT, {"id": trial.number, "point": point})
        saved = json.loads((folder / POINT).read_bytes())
        seeds = [{"seed": seed} for seed in self.space.varied.get("seed", ())] or [{}]
        members = [Member.enrol(self.space.config(saved["point"] | seed), folder, seed) for seed in seeds]
        try:
            score = mean(merit(dev_scores(own), own["metric"]) for own in (member(ranks) for member in members))
        except StoppedError:
            raise
        except PolyheadError:
            study.tell(saved["id"], state=optuna.trial.TrialState.FAIL, skip_if_finished=True)
            raise
        study.tell(saved["id"], score, skip_if_finished=True)

    def _study(self) -> optuna.Study:
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.home.mkdir(parents=True, exist_ok=True)
        return optuna.create_study(
            storage=JournalStorage(JournalFileBackend(str(self.home / JOURNAL))),
            sampler=optuna.samplers.TPESampler(seed=self.number, n_startup_trials=min(max(self.count // 3, 2), 10)),
            study_name="polyhead",
            direction="maximize",
            load_if_exists=True,
        )


def _suggest(trial: optuna.Trial, key: str, values: list[str] | Interval) -> Any:
    if not isinstance(values, Interval):
        return trial.suggest_categorical(key, values)
    if values.whole:
        return trial.suggest_int(key, int(values.low), int(values.high), log=values.log)
    return float(f"{trial.suggest_float(key, values.low, values.high, log=values.log):.3g}")
