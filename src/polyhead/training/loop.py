"""The training loop. It yields after each step; scoring, saving and stopping are its caller's.

A step's examples, rate and random numbers follow from the seed and the step's number alone, so a
run can continue from any step with nothing but the optimiser's state. Ranks share a step's examples
out among themselves, so their number changes neither the gradients nor the rates.
"""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from polyhead.arrays import Array, Batch, runs
from polyhead.config.schema import TrainerConfig
from polyhead.modeling.hardware import choose_device, choose_dtype, keep_freed_memory
from polyhead.modeling.model import Model
from polyhead.modeling.trimming import add_lora, freeze, merge_lora
from polyhead.ranks.sharding import deal
from polyhead.ranks.team import Ranks
from polyhead.tasks.codec import lasting
from polyhead.training.defaults import fill_defaults
from polyhead.training.examples import Examples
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
        examples: Mapping[str, Examples],
        config: TrainerConfig,
        seed: int,
        ranks: Ranks,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        keep_freed_memory()
        self.examples, self.config, self.seed, self.ranks = examples, config, seed, ranks
        self.weights = weights or dict.fromkeys(examples, 1.0)
        usable = [np.flatnonzero(own.sizes) for own in examples.values()]
        # For each example that has tokens: the number of its head, its place among that head's, and its size.
        self.owners = np.arange(len(usable)).repeat([len(places) for places in usable])
        self.places = np.concatenate(usable)
        self.sizes = np.concatenate([own.sizes[own.sizes > 0] for own in examples.values()])

        fill_defaults(config, self.sizes, model.encoder.network.config)
        self.batch_size = cast(int, config.batch_size)
        self.step_size = self.batch_size * config.accumulation
        self.epoch_steps = math.ceil(len(self.sizes) / self.step_size)
        self.total_steps = math.ceil(cast(float, config.epochs) * self.epoch_steps)
        self.warmup_steps = int(config.warmup * self.total_steps)

        if config.freeze is not None:
            freeze(model.encoder, config.freeze)
        if config.lora:
            add_lora(model.encoder, config.lora)
        model.encoder.train_only(np.unique(np.concatenate([own.ids for own in examples.values()])))
        self.device = choose_device(config.device)
        self.model = model.to(self.device)
        dtype = choose_dtype(config.precision, self.device, training=True)
        self.optimizer = Optimizer(model, config, ranks, scaled=dtype == torch.float16)
        model.encoder.compute_in(dtype)
        if config.recompute:
            model.encoder.recompute()
        if config.cuda_graphs:
            model.encoder.record_passes()
        model.train()

    def steps(self, done: int = 0) -> Iterator[Step]:
        for number in range(done, self.total_steps):
            yield self.ranks.call(self.step, number)

    def step(self, done: int) -> Step:
        if not self.model.training:  # the caller has scored it
            self.model.train()
        seed = int(np.random.SeedSequence([self.seed, done, self.ranks.index]).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)  # torch.manual_seed is slow: it visits every kind of device
        if self.device.type == "cuda":
            torch.cuda.manual_seed(seed)
        chosen, rng = self.chosen(done), np.random.default_rng(seed)
        mine = chosen[deal(self.sizes[chosen].tolist(), self.ranks.count)[self.ranks.index]]
        loss = torch.zeros((), device=self.device)
        for number, (head, examples) in enumerate(self.examples.items()):
            total = float(examples.weights[self._places(chosen, number)].sum())
            for batch in self._passes(head, self._places(mine, number), rng):
                loss += self._differentiate(head, batch, self.weights[head] / total)
        loss = self.optimizer.pool(loss)
        return Step(done + 1, loss, self.optimizer.step(self.rate_factor(done)))

    def _differentiate(self, head: str, batch: Batch, weight: float) -> Tensor:
        loss = self.model(head, batch) * weight
        self.optimizer.scaled(loss).backward()
        self.optimizer.collect()
        return loss.detach()

    def is_sound(self) -> bool:
        """Whether the weights still give numbers. A step's own loss is from before its update."""
        head, examples = next(iter(self.examples.items()))
        example = self.model.codecs[head].vary(examples[int(self.places[0])], np.random.default_rng(0))
        return not any(
            np.isnan(output).any() for output in self.model.infer({head: Batch.of([example])})[head].values()
        )

    def to_keep(self) -> dict[str, Tensor]:
        """The weights for a checkpoint."""
        spent = tuple(f"heads.{name}." for name in self.model.codecs.keys() - lasting(self.model.codecs).keys())
        weights = merge_lora(self.model, self.optimizer.weights())
        return {name: tensor for name, tensor in weights.items() if not name.startswith(spent)}

    def rate_factor(self, done: int) -> float:
        """Linear warm-up, then linear decay. No step has a rate of zero."""
        warmup = self.warmup_steps
        return min((done + 1) / (warmup + 1), (self.total_steps - done) / (self.total_steps - warmup))

    def chosen(self, done: int) -> Array:
        """The examples of the step after `done`, over all ranks."""
        epoch, place = divmod(done, self.epoch_steps)
        return _order(self.seed, epoch, len(self.sizes))[place * self.step_size :][: self.step_size]

    def _places(self, chosen: Array, head: int) -> Array:
        return self.places[chosen[self.owners[chosen] == head]]

    def _passes(self, head: str, places: Array, rng: np.random.Generator) -> Iterator[Batch]:
        """Cut a head's part of a step into batches, within the batch size and the token budget."""
        examples, codec = self.examples[head], self.model.codecs[head]
        for start in range(0, len(places), self.batch_size):
            batch = places[start : start + self.batch_size]
            for part in runs(examples.sizes[batch].tolist(), self.model.encoder.token_budget):
                yield Batch.of([codec.vary(examples[place], rng) for place in batch[part]])


@lru_cache(1)
def _order(seed: int, epoch: int, count: int) -> Array:
    return np.random.default_rng([seed, epoch]).permutation(count)
