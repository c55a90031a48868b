"""Downloading all that a run needs, for nodes that have no network."""

import logging
from collections.abc import Iterable

from polyhead.config.schema import TrainConfig
from polyhead.training.splits import Splits
from polyhead.training.tracking import check_installed

log = logging.getLogger(__name__)
OFFLINE = ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_EVALUATE_OFFLINE")


def fetch(configs: Iterable[TrainConfig]) -> None:
    """It loads each thing as a run would, so a mistake shows now and not after the wait in a queue."""
    done = set()
    for config in configs:
        check_installed(config.track)
        needs = repr([(head.task, head.data) for head in config.heads()] + [config.metrics])
        if needs not in done:
            heads = [Splits.read(head) for head in config.heads()]

            from polyhead.training.judge import Judge

            Judge(heads)
            for splits in heads:
                log.info("Read %s rows for %s.", f"{sum(map(len, splits.parts.values())):,}", splits.name)
        if (origin := config.init or config.encoder.name) not in done:
            from polyhead.training.start import Start

            Start.of(config, {})
            log.info("Loaded %s.", origin)
        done |= {needs, origin}
