"""`polyhead serve` and FastAPI around transformers' pipeline, under clients that each send one tweet at a time.

    python scripts/benchmark_http.py bundles/semeval2013 sentence-transformers/all-MiniLM-L6-v2
    python scripts/benchmark_http.py bundles/semeval2013 --requests 10000 --rounds 10      # alone, for memory

The servers take turns, and share the cores with the clients.
"""

import argparse
import asyncio
import json
import multiprocessing
import re
import socket
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from polyhead.cli import main as polyhead
from polyhead.data.corpora import CORPORA

HOST = "127.0.0.1"


def serve_pipeline(encoder: str, port: int) -> None:
    import transformers
    import uvicorn
    from fastapi import FastAPI

    app, pipeline = FastAPI(), transformers.pipeline("text-classification", encoder)

    @app.post("/predict")
    async def predict(body: dict[str, str]) -> list:  # one at a time: from FastAPI's threads, torch is slower
        return pipeline(body["text"])

    uvicorn.run(app, host=HOST, port=port, log_level="warning")


async def client(port: int, texts: Iterator[str], seconds: list[float]) -> None:
    """Bare HTTP, since a full client would take much of a core. Only a 200 is recorded."""
    reader, writer = await asyncio.open_connection(HOST, port)
    for text in texts:
        body, started = json.dumps({"text": text}), time.perf_counter()
        headers = f"Host: {HOST}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        writer.write(f"POST /predict HTTP/1.1\r\n{headers}\r\n\r\n{body}".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
        if head.startswith(b"HTTP/1.1 200"):
            seconds.append(time.perf_counter() - started)
    writer.close()


async def load(port: int, texts: Iterator[str], clients: int) -> tuple[list[float], float]:
    seconds: list[float] = []
    started = time.perf_counter()
    await asyncio.gather(*(client(port, texts, seconds) for _ in range(clients)))
    return seconds, time.perf_counter() - started


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def is_up(port: int) -> bool:
    with socket.socket() as line:
        return line.connect_ex((HOST, port)) == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bundle")
    parser.add_argument("encoder", nargs="?", help="for the pipeline")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--requests", type=int, default=500, help="in a round")
    parser.add_argument("--rounds", type=int, default=3, help="after a short one to warm up")
    options = parser.parse_args()
    tweets = [tweet["text"] for _, tweet in CORPORA["semeval2017"].rows("test")]
    context, ports = multiprocessing.get_context("spawn"), {"polyhead": free_port(), "pipeline": free_port()}
    command = ["serve", f"checkpoint={options.bundle}", f"port={ports['polyhead']}"]
    servers = {"polyhead": context.Process(target=polyhead, args=[command], daemon=True)}
    if options.encoder:
        servers["pipeline"] = context.Process(
            target=serve_pipeline, args=[options.encoder, ports["pipeline"]], daemon=True
        )
    for name, server in servers.items():
        server.start()
        while server.is_alive() and not is_up(ports[name]):
            time.sleep(0.1)
        asyncio.run(load(ports[name], iter(tweets[-100:]), options.clients))
    texts = {name: cycle(tweets) for name in servers}
    print("| | requests/s | p50 ms | p99 ms | lost | memory MB |\n|---|---|---|---|---|---|")
    for _ in range(options.rounds):
        for name, server in servers.items():
            seconds, total = asyncio.run(load(ports[name], islice(texts[name], options.requests), options.clients))
            p50, p99 = 1000 * np.percentile(seconds, [50, 99])
            memory = int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0]) // 1024
            lost = options.requests - len(seconds)
            print(f"| {name} | {len(seconds) / total:.1f} | {p50:.0f} | {p99:.0f} | {lost} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
