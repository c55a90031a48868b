"""The training loop. It yields after each step; scoring, saving and stopping are its caller's.

A step's examples, rate and random numbers follow from the seed and the step's number alone, so a
run can continue from any step with nothing but the optimiser's state.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor

from polyhead.arrays import Batch, Example, runs
from polyhead.config.schema import TrainerConfig
from polyhead.modeling.hardware import choose_dtype, keep_freed_memory
from polyhead.modeling.model import Model
from polyhead.training.defaults import fill_defaults
from polyhead.training.optimizer import Optimizer


class Step(NamedTuple):
    number: int
    """How many steps are done, this one included."""
    loss: Tensor
    gradient_norm: Tensor


class Loop:
    """Trains `model` on each head's examples, shuffled together. A step's loss is a weighted sum of their means."""

    def __init__(
        self,
        model: Model,
        examples: Mapping[str, Sequence[Example]],
        config: TrainerConfig,
        seed: int,
        accelerator: Accelerator,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        keep_freed_memory()
        self.config, self.seed, self.accelerator = config, seed, accelerator
        self.examples = [(head, example) for head, group in examples.items() for example in group if example.windows]
        self.weights = weights or dict.fromkeys(examples, 1.0)
        fill_defaults(config, [example.size for _, example in self.examples], model.encoder.network.config)
        self.batch_size = cast(int, config.batch_size)
        self.step_size = self.batch_size * config.accumulation
        self.epoch_steps = math.ceil(len(self.examples) / self.step_size)
        self.total_steps = math.ceil(cast(float, config.epochs) * self.epoch_steps)
        self.warmup_steps = int(config.warmup * self.total_steps)

        ids = np.concatenate([window.ids for _, example in self.examples for window in example.windows])
        model.encoder.train_only(np.flatnonzero(np.bincount(ids)))
        self.model: Model = accelerator.prepare_model(model)
        dtype = choose_dtype(config.precision, accelerator.device, training=True)
        self.optimizer = Optimizer(model, config, scaled=dtype == torch.float16)
        model.encoder.compute_in(dtype)
        if config.recompute:
            model.encoder.recompute()
        if config.cuda_graphs:
            model.encoder.record_passes()
        model.train()

    def steps(self, done: int = 0) -> Iterator[Step]:
        for number, chosen in enumerate(self._schedule(done), done):
            if not self.model.training:  # the caller has scored it
                self.model.train()
            seed = int(np.random.SeedSequence([self.seed, number]).generate_state(1)[0])
            torch.default_generator.manual_seed(seed)  # torch.manual_seed is slow: it visits every kind of device
            if self.accelerator.device.type == "cuda":
                torch.cuda.manual_seed(seed)
            counts = {head: sum(example.weight for name, example in chosen if name == head) for head in self.weights}
            loss = torch.zeros((), device=self.accelerator.device)
            for head, batch in self._passes(chosen):
                loss += self._differentiate(head, batch, self.weights[head] / counts[head])
            yield Step(number + 1, loss, self.optimizer.step(self.rate_factor(number)))

    def _differentiate(self, head: str, batch: Batch, weight: float) -> Tensor:
        loss = self.model(head, batch) * weight
        self.accelerator.backward(self.optimizer.scaled(loss))
        self.optimizer.collect()
        return loss.detach()

    def rate_factor(self, done: int) -> float:
        """Linear warm-up, then linear decay. No step has a rate of zero."""
        warmup = self.warmup_steps
        return min((done + 1) / (warmup + 1), (self.total_steps - done) / (self.total_steps - warmup))

    def _schedule(self, done: int) -> Iterator[list[tuple[str, Example]]]:
        """Each remaining step's examples."""
        for number in range(done, self.total_steps):
            epoch, place = divmod(number, self.epoch_steps)
            if place == 0 or number == done:
                order = np.random.default_rng([self.seed, epoch]).permutation(len(self.examples))
            yield [self.examples[index] for index in order[place * self.step_size :][: self.step_size]]

    def _passes(self, chosen: list[tuple[str, Example]]) -> Iterator[tuple[str, Batch]]:
        """Cut a step into batches for one head each, within the batch size and the token budget."""
        for head in self.model.heads:
            examples = [example for name, example in chosen if name == head]
            for start in range(0, len(examples), self.batch_size):
                batch = examples[start : start + self.batch_size]
                for part in runs([example.size for example in batch], self.model.encoder.token_budget):
                    yield head, Batch.of(batch[part])
