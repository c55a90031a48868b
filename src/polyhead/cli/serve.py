"""Answer HTTP requests with one model or several.

examples:
  polyhead serve checkpoint=bundles/tickets
  curl localhost:8000/predict --json '{"text": "what a lovely day"}'
  polyhead serve 'checkpoint=[bundles/tickets,bundles/exam]' host=0.0.0.0

settings:
  checkpoint=DIR          a bundle or a checkpoint, served under its folder's name
                          several: '[DIR,DIR]' or '{NAME:DIR,NAME:DIR}'
  head=NAME               only this head of a model that has several
  host=ADDRESS            (default: 127.0.0.1, this computer only). There is no authentication
  port=N                  (default: 8000; 0 takes a free one)
  limits.body_mb=N        a request's size (default: 8), and limits.rows=N its inputs (10,000)
  limits.queue=N          requests in flight (default: 1,024), and limits.queue_mb=N their size (64)
  device=cpu|cuda         and precision=fp32|bf16 (default: the fastest)

routes: / (a page), /docs, /predict, /models/NAME/predict, /v2 (Open Inference Protocol), /metrics
"""

import gc
import logging
import signal
import socket
from pathlib import Path

from polyhead.config.schema import ServeConfig
from polyhead.errors import PolyheadError, require

SCHEMA = ServeConfig
log = logging.getLogger(__name__)
GRACE_SECONDS = 300


def run(config: ServeConfig) -> None:
    import uvicorn

    from polyhead.loading import open_predictor
    from polyhead.serving.http.app import create_app
    from polyhead.serving.http.service import Service
    from polyhead.serving.manifest import Manifest

    models = {
        name: open_predictor(folder, Manifest.load(folder).only(config.head), config.device, config.precision)
        for name, folder in _folders(config.checkpoint).items()
    }
    app, version_6 = create_app(Service(models, config.limits)), ":" in config.host
    try:
        listener = socket.create_server(
            (config.host, config.port), family=socket.AF_INET6 if version_6 else socket.AF_INET
        )
    except OSError as error:
        raise PolyheadError(f"cannot listen: {error.strerror}. Choose another host= or port=.") from error
    address = f"[{config.host}]" if version_6 else config.host
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=GRACE_SECONDS)
    )
    signal.signal(signal.SIGTERM, server.handle_exit)  # uvicorn raises it again once it is done: that is a clean exit
    log.info("Serving %s at http://%s:%d", ", ".join(models), address, listener.getsockname()[1])
    gc.freeze()
    gc.set_threshold(2000)  # the commands collect rarely, so as to start fast, but a server lives long
    server.run([listener])


def _folders(given: object) -> dict[str, Path]:
    places = given.values() if isinstance(given, dict) else given if isinstance(given, list) else [given]
    folders = [Path(str(place)).expanduser() for place in places]
    names = [str(name) for name in given] if isinstance(given, dict) else [folder.absolute().name for folder in folders]
    require(names, "checkpoint= names no folder.")
    require(len(set(names)) == len(names), "two folders have the same name. Name them: 'checkpoint={a:DIR,b:DIR}'.")
    return dict(zip(names, folders, strict=True))
