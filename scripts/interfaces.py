"""Calling Polyhead or a peer as users do: from Python, as a command, or over HTTP."""

import asyncio
import json
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import peers

import polyhead

Records = list[dict[str, Any]]
Ready = Callable[[Records], Callable[[], object]]
"""Does the caller's own work on the records, and gives the call to time."""
HOST = "127.0.0.1"


class Runtime(NamedTuple):
    folder: Path
    peer: str | None = None

    def command(self, verb: str, **settings: object) -> list[str]:
        if self.peer:
            return [sys.executable, peers.__file__, self.peer, str(self.folder), verb, *map(str, settings.values())]
        named = (f"{name}={value}" for name, value in settings.items())
        return [sys.executable, "-m", "polyhead", verb, f"checkpoint={self.folder}", *named]


@contextmanager
def in_python(runtime: Runtime) -> Iterator[Ready]:
    if runtime.peer:
        predict = peers.PEERS[runtime.peer](runtime.folder)
        yield lambda records: partial(predict, peers.texts_of(records))
    else:
        model = polyhead.load(runtime.folder)
        yield lambda records: partial(model.predict, records)


@contextmanager
def as_command(runtime: Runtime) -> Iterator[Ready]:
    """From one file of JSON Lines to another, start-up included."""
    with TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in.jsonl"), Path(scratch, "out.jsonl")

        def ready(records: Records) -> Callable[[], object]:
            source.write_text("".join(json.dumps(record) + "\n" for record in records))
            return partial(subprocess.run, runtime.command("predict", input=source, output=target), check=True)

        yield ready


@contextmanager
def over_http(runtime: Runtime, clients: int, rows: int) -> Iterator[Ready]:
    """Each client sends so many `rows` in a request. The clients share the cores with the server."""
    with socket.create_server((HOST, 0)) as listener:
        port = listener.getsockname()[1]

    async def send(bodies: list[str]) -> None:
        waiting = iter(bodies)
        await asyncio.gather(*(_client(port, waiting) for _ in bodies[:clients]))

    def ready(records: Records) -> Callable[[], object]:
        bodies = [json.dumps(records[start : start + rows]) for start in range(0, len(records), rows)]
        return lambda: runner.run(send(bodies))

    command = runtime.command("serve", port=port)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server, asyncio.Runner() as runner:
        try:
            while server.poll() is None and not _is_up(port):
                time.sleep(0.1)
            yield ready
        finally:
            server.kill()


async def _client(port: int, bodies: Iterator[str]) -> None:
    """Bare HTTP, since a full client would take much of a core."""
    reader, writer = await asyncio.open_connection(HOST, port)
    for body in bodies:
        headers = f"Host: {HOST}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"POST /predict HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(answer.decode())
    writer.close()


def _is_up(port: int) -> bool:
    with socket.socket() as line:
        return line.connect_ex((HOST, port)) == 0


INTERFACES = {
    "Python": in_python,
    "command": as_command,
    "HTTP": partial(over_http, clients=1, rows=1000),
    "clients": partial(over_http, clients=32, rows=1),
}
