"""How far a run has come."""

from dataclasses import dataclass, field
from typing import Any

from polyhead.tasks.metrics import merit


@dataclass
class Progress:
    step: int = 0
    seconds: float = 0.0
    """Spent in training steps, without scoring and saving."""
    loss_sum: float = 0.0
    """Since the last scoring."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """One entry for each scoring. Without a dev set, its scores are empty."""

    def record(self, epoch: float, found: dict[str, Any]) -> dict[str, Any]:
        steps = self.step - (self.history[-1]["step"] if self.history else 0)
        self.history.append({"step": self.step, "epoch": round(epoch, 3), "loss": self.loss_sum / steps, **found})
        self.loss_sum = 0.0
        return self.history[-1]

    def best(self, metric: str | None) -> dict[str, Any] | None:
        """The latest entry with the best score: of two that tie, it has had more training. With no metric, the last."""
        return max(reversed(self.history), key=lambda entry: merit(entry["dev"], metric or ""), default=None)

    def is_best(self, metric: str | None) -> bool:
        """Whether the current weights are the best."""
        best = self.best(metric)
        return best is not None and best["step"] == self.step
