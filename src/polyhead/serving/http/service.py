"""What every route shares: the models, the limits and the metrics."""

import asyncio
import json
import logging
import math
import time
import traceback
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

from fastapi import HTTPException, Request, Response
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.requests import ClientDisconnect

from polyhead.config.schema import Limits
from polyhead.data.fields import Record
from polyhead.errors import PolyheadError, suggest
from polyhead.serving.http.batching import Batcher
from polyhead.serving.predictor import Predictor

log = logging.getLogger(__name__)
MB = 1 << 20
BODY_SECONDS = 60
"""Or a client that stalls would keep its place in the queue."""


class Service:
    def __init__(self, models: Mapping[str, Predictor], limits: Limits) -> None:
        self.models, self.limits = models, limits
        self.requests = self.bytes = 0
        """In flight."""
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.answered = Counter("polyhead_requests", "Prediction requests", ["model", "status"], registry=registry)
        self.seconds = Histogram("polyhead_request_seconds", "Time to a prediction", ["model"], registry=registry)
        sizes = Histogram(
            "polyhead_batch_rows", "Rows in a batch", ["model"], buckets=[2**n for n in range(11)], registry=registry
        )
        Gauge("polyhead_requests_in_flight", "Waiting or running", registry=registry).set_function(
            lambda: self.requests
        )
        self.batchers = {  # torch spreads each batch over all the cores
            name: Batcher(model, 2 if model.manifest.bundle else 1, sizes.labels(name).observe)
            for name, model in models.items()
        }

    def model(self, name: str) -> Predictor:
        if name not in self.models:
            raise HTTPException(404, f"there is no model '{name[:80]}'. {suggest(name[:80], self.models)}")
        return self.models[name]

    @asynccontextmanager
    async def admit(self, name: str, request: Request) -> AsyncIterator[bytes]:
        """Yield the body, if there is room for it. An error inside becomes the answer's status."""
        self.model(name)
        started, status, chunks = time.perf_counter(), 200, list[bytes]()
        self.requests += 1
        try:
            async with asyncio.timeout(BODY_SECONDS):
                await self._receive(request, chunks)
            yield b"".join(chunks)
            self.seconds.labels(name).observe(time.perf_counter() - started)
        except Exception as error:
            refusal = _refusal(error)
            status = refusal.status_code
            raise refusal from None
        finally:
            self.requests -= 1
            self.bytes -= sum(map(len, chunks))
            self.answered.labels(name, status).inc()

    async def _receive(self, request: Request, chunks: list[bytes]) -> None:
        if request.headers.get("content-encoding", "identity") != "identity":
            raise HTTPException(415, "send the body uncompressed.")
        self._check_room(int(request.headers.get("content-length", 0)))
        size = 0
        async for chunk in request.stream():
            chunks.append(chunk)
            size, self.bytes = size + len(chunk), self.bytes + len(chunk)
            self._check_room(size)

    def _check_room(self, size: int) -> None:
        if size > self.limits.body_mb * MB:
            raise HTTPException(413, f"the body is over the limit of {self.limits.body_mb:g} MB.")
        if self.requests > self.limits.queue or self.bytes > max(self.limits.queue_mb, self.limits.body_mb) * MB:
            raise HTTPException(503, "the queue is full. Try again shortly.", {"Retry-After": "1"})

    def check_count(self, rows: int) -> None:
        if rows > self.limits.rows:
            raise HTTPException(413, f"there are {rows:,} inputs; the limit is {self.limits.rows:,}.")

    async def predict(self, name: str, inputs: Sequence[Any]) -> list[Record]:
        """As `Predictor.predict`."""
        self.check_count(len(inputs))
        rows = list(self.models[name].rows(inputs))
        found = await self.batchers[name].predict(rows)
        return [row.given | {"prediction": prediction} for row, prediction in zip(rows, found, strict=True)]


def _refusal(error: Exception) -> HTTPException:
    match error:
        case HTTPException():
            return error
        case ClientDisconnect() | TimeoutError():
            return HTTPException(408, f"the whole body did not arrive within {BODY_SECONDS} seconds.")
        case PolyheadError():
            return HTTPException(422, str(error))
    # An error's own message could quote a user's text.
    log.error("%s, at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return HTTPException(500, "the server failed on this request. Its log shows where.")


def parse_json(body: bytes) -> Any:
    def finite(text: str) -> float:
        if not math.isfinite(number := float(text)):
            raise ValueError(f"{text[:20]} is not a finite number")
        return number

    try:
        return json.loads(body, parse_float=finite, parse_constant=finite)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f'the body is not JSON such as {{"text": "..."}}: {error}.') from None


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Escaped to ASCII, so that half an emoji goes back as it came."""
    return Response(json.dumps(value), status, headers, "application/json")
