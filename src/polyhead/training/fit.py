"""Driving the loop: dev scores, the best model, early stopping, and stopping to resume later."""

import json
import logging
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tqdm import tqdm

from polyhead.errors import PolyheadError, StoppedError
from polyhead.evaluation.scoring import format_scores
from polyhead.modeling.weights import save_tensors
from polyhead.ranks.team import STOP_SIGNALS
from polyhead.serving.manifest import WEIGHTS
from polyhead.training.folder import STATE
from polyhead.training.loop import Loop, Step
from polyhead.training.progress import Progress
from polyhead.training.tracking import Track

log = logging.getLogger(__name__)
REPORT_STEPS = 10  # reading a loss makes the host wait for a GPU


class Fit:
    """Trains to the end from wherever the folder's state stands, and leaves the best weights in the folder.

    Without a `metric`, those are the last. `score_dev` gives the `dev` scores, and anything else for the history.
    """

    def __init__(
        self, loop: Loop, folder: Path, score_dev: Callable[[], dict[str, Any]], metric: str | None, track: Track
    ) -> None:
        self.loop, self.folder, self.score_dev, self.metric, self.track = loop, folder, score_dev, metric, track
        self.config = loop.config
        self.progress = Progress()
        self.unread: list[Step] = []
        self.saved_at = time.monotonic()

    def run(self) -> Progress:
        if (self.folder / STATE).exists():
            self._resume()
        progress, total, signals = self.progress, self.loop.total_steps, self.loop.ranks.signals
        steps = self.loop.steps(progress.step)
        bar = tqdm(total=total, initial=progress.step, unit="step", disable=None, leave=False, dynamic_ncols=True)
        with bar, _noting_signals(signals):
            while progress.step < total and not self._stalled() and not signals:
                started = time.monotonic()
                self.unread.append(next(steps))
                progress.step += 1
                if progress.step % REPORT_STEPS == 0:
                    bar.set_postfix_str(f"loss {self._read_losses():.3f}", refresh=False)
                progress.seconds += time.monotonic() - started
                bar.update()
                if self._scoring_due():
                    self._score()
                overdue = time.monotonic() - self.saved_at >= 60 * self.config.save_minutes
                if overdue or (progress.is_best(self.metric) if self.metric else progress.step == total):
                    self._save()
            if signals:
                self._save()
                raise StoppedError(f"stopped at step {progress.step} of {total}. Run the same command to resume.")
        if progress.step < total:
            log.info("Stopped early: dev %s stayed below its best %d times.", self.metric, self.config.patience)
        return progress

    def _stalled(self) -> bool:
        """Whether the last `patience` scorings all came after the warm-up and fell short of the best."""
        patience = self.config.patience
        recent = [entry for entry in self.progress.history if entry["step"] > self.loop.warmup_steps][-patience:]
        return len(recent) == patience and self.progress.best(self.metric) not in recent

    def _scoring_due(self) -> bool:
        step, rate, epoch = self.progress.step, self.config.scorings_per_epoch, self.loop.epoch_steps
        return step == self.loop.total_steps or step * rate // epoch > (step - 1) * rate // epoch

    def _read_losses(self) -> float:
        """The mean loss since the last call."""
        steps, self.unread = self.unread, []
        for step in steps:
            if not math.isfinite(step.loss + step.gradient_norm):
                raise _diverged(step.number)
            self.progress.loss_sum += float(step.loss)
        mean = sum(float(step.loss) for step in steps) / max(len(steps), 1)
        for number, _, norm in steps[-1:]:
            rate = self.config.lr * self.loop.rate_factor(number - 1) if self.config.lr else 0.0
            self.track("train", {"loss": mean, "gradient_norm": float(norm), "lr": rate}, number)
        return mean

    def _score(self) -> None:
        self._read_losses()
        entry = self.progress.record(self.progress.step / self.loop.epoch_steps, self.score_dev())
        self.track("dev", entry["dev"], entry["step"])
        mark = "  *" if self.progress.is_best(self.metric) else ""
        scores = f"  dev: {format_scores(entry['dev'])}{mark}" if entry["dev"] else ""
        log.info("epoch %5.2f  loss %.4f%s", entry["epoch"], entry["loss"], scores)

    def _save(self) -> None:
        """The state goes first: the best model can be written again from it."""
        self._read_losses()
        if not self.loop.is_sound():
            raise _diverged(self.progress.step + 1)
        save_tensors(self.folder / STATE, self.loop.optimizer.state(), {"progress": json.dumps(asdict(self.progress))})
        self._save_if_best()
        self.saved_at = time.monotonic()

    def _save_if_best(self) -> None:
        if not self.metric or self.progress.is_best(self.metric):
            save_tensors(self.folder / WEIGHTS, self.loop.to_keep())

    def _resume(self) -> None:
        metadata = self.loop.ranks.call(_load_state, self.loop, (self.folder / STATE).resolve())
        self.progress = Progress(**json.loads(metadata["progress"]))
        self._save_if_best()
        log.info("Resuming after step %d of %d.", self.progress.step, self.loop.total_steps)


def _diverged(step: int) -> PolyheadError:
    return PolyheadError(f"the loss is not finite at step {step}. Try a lower trainer.lr.")


def _load_state(loop: Loop, path: Path) -> dict[str, str]:
    return loop.optimizer.load_state(path)


@contextmanager
def _noting_signals(received: set[int]) -> Iterator[None]:
    """Turn Ctrl-C and a scheduler's signals into requests to stop after this step. A second Ctrl-C acts at once."""
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []

    def note(number: int, _: object) -> None:
        received.add(number)
        if number == signal.SIGINT:
            signal.signal(number, before[number])

    before = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        signal.signal(number, note)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
