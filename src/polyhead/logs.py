"""What a command shows as it runs."""

import logging
import os
import sys
import threading

from tqdm import tqdm


class _AboveProgressBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tqdm.write(self.format(record), sys.stderr)


def set_up_logging() -> None:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which starts a process to watch it
    log = logging.getLogger("polyhead")
    log.setLevel(logging.INFO)
    log.handlers, log.propagate = [_AboveProgressBar()], False
