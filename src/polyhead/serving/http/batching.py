"""Joining concurrent requests into batches.

Nothing waits for a batch to fill: each takes what arrived while the last one ran. Requests take turns, so a large one
does not hold up the small ones.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from polyhead.data.fields import Record
from polyhead.data.sources import Row
from polyhead.serving.predictor import Predictor, characters

BATCH_TOKENS = 2048
CHARACTERS_PER_TOKEN = 4
"""An estimate, since texts are tokenised only once they are in a batch."""


@dataclass(eq=False)
class Job:
    rows: list[Row]
    done: asyncio.Future[None]
    taken: int = 0
    found: dict[int, Record] = field(default_factory=dict)


Part = tuple[Job, range]


class Batcher:
    """With two `workers`, one batch is tokenised or decoded while the other is in the encoder."""

    def __init__(self, predictor: Predictor, workers: int, on_batch: Callable[[int], None]) -> None:
        self.predictor, self.idle, self.on_batch = predictor, workers, on_batch
        self.threads = ThreadPoolExecutor(workers, "batch")
        self.waiting: deque[Job] = deque()
        self.tasks: set[asyncio.Task[None]] = set()

    async def predict(self, rows: list[Row]) -> list[Record]:
        if not rows:
            return []
        order = sorted(range(len(rows)), key=lambda index: characters(rows[index].given))  # alike lengths run together
        job = Job([rows[index] for index in order], asyncio.get_running_loop().create_future())
        self.waiting.append(job)
        if self.idle:
            self.idle -= 1
            self.tasks.add(task := asyncio.create_task(self._work()))
            task.add_done_callback(self.tasks.discard)
        await job.done
        return [job.found[place] for place in np.argsort(order).tolist()]

    async def _work(self) -> None:
        while parts := self._take():
            await self._run(parts)
        self.idle += 1

    def _take(self) -> list[Part]:
        parts, room = [], BATCH_TOKENS
        while self.waiting and room > 0:
            job = self.waiting.popleft()
            if job.done.done():  # an earlier part failed
                continue
            start = job.taken
            while job.taken < len(job.rows) and room > 0:
                room -= 2 + characters(job.rows[job.taken].given) // CHARACTERS_PER_TOKEN
                job.taken += 1
            parts.append((job, range(start, job.taken)))
            if job.taken < len(job.rows):
                self.waiting.append(job)
        return parts

    async def _run(self, parts: list[Part]) -> None:
        """If a batch fails, its requests run one by one, and only the one at fault fails."""
        places = [(job, index) for job, indices in parts for index in indices]
        records = [job.rows[index].record for job, index in places]
        try:
            found = await asyncio.get_running_loop().run_in_executor(self.threads, self.predictor.predictions, records)
        except Exception as error:
            if len(parts) > 1:
                for part in parts:
                    await self._run([part])
            elif not parts[0][0].done.done():
                parts[0][0].done.set_exception(error)
            return
        self.on_batch(len(places))
        for (job, index), prediction in zip(places, found, strict=True):
            job.found[index] = prediction
            if len(job.found) == len(job.rows) and not job.done.done():
                job.done.set_result(None)
