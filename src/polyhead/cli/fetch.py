"""Download and check all that a training run needs, for a machine with no network.

examples:
  polyhead fetch experiment=semeval2013 encoder=roberta
  HF_HUB_OFFLINE=1 polyhead train experiment=semeval2013 encoder=roberta

It takes the settings of train, and -m for those of a sweep. Encoders, Hub data sets and metrics go to
Hugging Face's cache ($HF_HOME), and public corpora to ~/.cache/polyhead. cluster=slurm fetches by itself.
"""

from polyhead.config.schema import TrainConfig
from polyhead.errors import require_training
from polyhead.jobs.space import Space

SCHEMA = TrainConfig


def run(*configs: TrainConfig) -> None:
    require_training("fetching")

    from polyhead.jobs.fetch import fetch

    fetch(configs)


def sweep(space: Space) -> None:
    run(*map(space.config, space.corners()))
