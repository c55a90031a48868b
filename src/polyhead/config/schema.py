"""Every setting, with its type, default and range. docs/settings.md explains them."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from omegaconf import MISSING

from polyhead.errors import require


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


class Precision(StrEnum):
    auto = "auto"
    fp32 = "fp32"
    bf16 = "bf16"
    fp16 = "fp16"


class BundlePrecision(StrEnum):
    auto = "auto"
    fp32 = "fp32"
    int8 = "int8"


class ExportFormat(StrEnum):
    bundle = "bundle"
    transformers = "transformers"


class Tracker(StrEnum):
    tensorboard = "tensorboard"
    wandb = "wandb"
    mlflow = "mlflow"


@dataclass
class TaskConfig:
    """What every kind of head has. Each kind extends it in its own `settings.py`."""

    kind: str = MISSING
    name: str = MISSING
    metric: str | None = None
    sample: str = MISSING
    weight: float = 1.0

    def helper(self) -> str | None:
        """The checkpoint of a model whose predictions this head reads. A copy is kept with the new model."""
        return None

    def share_encoder(self) -> None:
        """Called if other heads are trained with this one."""


@dataclass
class EncoderConfig:
    name: str = MISSING
    window: int = 512
    overlap: float = 0.125
    check_language: bool = True
    layers: int | None = None

    def __post_init__(self) -> None:
        require(self.layers is None or self.layers > 0, "encoder.layers must be above 0.")
        require(self.window >= 16, "encoder.window must be at least 16.")
        require(0 <= self.overlap <= 0.5, "encoder.overlap is a share of the window, from 0 to 0.5.")


@dataclass
class TableConfig:
    """How to read a table."""

    columns: dict[str, str] = field(default_factory=dict)
    sheet: str | None = None


@dataclass
class TestDataConfig(TableConfig):
    test: str = MISSING
    train: str | None = None
    group: str | None = None


@dataclass
class DevDataConfig(TableConfig):
    dev: str | None = None


@dataclass
class DataConfig(TableConfig):
    train: str | None = None
    dev: str | None = None
    test: str | None = None
    extra: list[str] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    train_rows: int | None = None
    extra_rows: int | None = None
    more_tests: dict[str, str] = field(default_factory=dict)
    dev_share: float = 0.1
    folds: int | None = None
    group: str | None = None

    def __post_init__(self) -> None:
        require(0 <= self.dev_share < 1, "data.dev_share must be from 0 to below 1.")
        require(self.folds is None or self.folds >= 2, "data.folds must be at least 2.")
        for name in ("train_rows", "extra_rows"):
            require(getattr(self, name) is None or getattr(self, name) > 0, f"data.{name} must be above 0.")
        require(
            not (self.folds and (self.train_rows or self.unlabelled)), "data.folds takes no train_rows or unlabelled."
        )
        for name in self.more_tests:
            require(name.startswith("test_"), f"data.more_tests.{name}: the name must start with test_.")


@dataclass
class HeadConfig:
    task: TaskConfig
    data: DataConfig


@dataclass
class TrainerConfig:
    epochs: float | None = None
    batch_size: int | None = None
    accumulation: int = 1
    lr: float | None = None
    head_lr: float = 1e-3
    warmup: float = 0.1
    weight_decay: float = 0.01
    clip: float = 1.0
    scorings_per_epoch: int = 1
    patience: int = 3
    save_minutes: float = 5
    device: Device = Device.auto
    precision: Precision = Precision.auto
    freeze: int | None = None
    lora: int | None = None
    recompute: bool = False
    cuda_graphs: bool = False

    def __post_init__(self) -> None:
        given = {name: value for name, value in vars(self).items() if value is not None}
        for name in given.keys() & {"epochs", "batch_size", "accumulation", "scorings_per_epoch", "patience", "lora"}:
            require(0 < given[name] < float("inf"), f"trainer.{name} must be above 0.")
        for name in given.keys() & {"lr", "head_lr", "weight_decay", "clip", "save_minutes", "freeze"}:
            require(given[name] >= 0, f"trainer.{name} must not be negative.")
        require(0 <= self.warmup < 1, "trainer.warmup is a share of the steps, from 0 to below 1.")


@dataclass
class ClusterConfig:
    """What to ask of SLURM for each run."""

    partition: str | None = None
    account: str | None = None
    nodes: int = 1
    gpus: int = 1
    """On each node."""
    tasks: int | None = None
    """Ranks on each node. None: one for each GPU."""
    cpus: int = 4
    """For each rank."""
    memory_gb: int | None = None
    minutes: int = 240
    notice_seconds: int = 120
    requeues: int = 20
    parallel: int = 8
    offline: bool = True
    setup: list[str] = field(default_factory=list)
    sbatch: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 0 if name in ("gpus", "requeues") else 1
            require(type(value) is not int or value >= least, f"cluster.{name} must be at least {least}.")
        # SLURM may send the notice up to a minute early.
        require(60 * self.minutes > self.notice_seconds + 60, "cluster.minutes must be well above notice_seconds.")


@dataclass
class TrainConfig:
    task: TaskConfig = MISSING
    encoder: EncoderConfig = field(default_factory=EncoderConfig)
    data: DataConfig = field(default_factory=DataConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    tasks: list[Any] = field(default_factory=list)
    """Once composed, a `HeadConfig` each. They take the place of `task` and `data`."""
    init: str | None = None
    teacher: str | None = None
    metrics: list[Any] = field(default_factory=list)
    seed: int = 0
    out: str = MISSING
    overwrite: bool = False
    track: list[Tracker] = field(default_factory=list)
    cluster: ClusterConfig | None = None
    trials: int | None = None

    def __post_init__(self) -> None:
        require(self.trials is None or self.trials > 0, "trials must be above 0.")
        require(0 <= self.seed < 2**32, "seed must be from 0 to 4294967295.")

    def heads(self) -> list["TrainConfig"]:
        """This run as each of its heads sees it."""
        return [replace(self, task=head.task, data=head.data) for head in self.tasks] or [self]


@dataclass
class ModelConfig:
    """How to run a saved model."""

    checkpoint: str = MISSING
    head: str | None = None
    device: Device = Device.auto
    precision: Precision = Precision.auto


@dataclass
class EvaluateConfig(ModelConfig):
    checkpoint: Any = MISSING
    """A folder, a baseline or a file of predictions; a list of these; or these by name."""
    task: str | None = None
    metric: str | None = None
    data: TestDataConfig = field(default_factory=TestDataConfig)
    metrics: list[Any] = field(default_factory=list)
    slices: list[str] = field(default_factory=list)
    out: str | None = None


@dataclass
class ExportConfig:
    checkpoint: str = MISSING
    head: str | None = None
    out: str | None = None
    overwrite: bool = False
    format: ExportFormat = ExportFormat.bundle
    precision: BundlePrecision = BundlePrecision.auto
    data: DevDataConfig = field(default_factory=DevDataConfig)


@dataclass
class Limits:
    """What a server accepts."""

    body_mb: float = 8
    rows: int = 10_000
    queue: int = 1024
    queue_mb: float = 64

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            require(0 < value < float("inf"), f"limits.{name} must be above 0.")


@dataclass
class ServeConfig(ModelConfig):
    checkpoint: Any = MISSING
    """A folder, a list of folders, or folders by name."""
    host: str = "127.0.0.1"
    port: int = 8000
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        require(0 <= self.port < 65536, "port must be from 0 to 65535.")


@dataclass
class FilesConfig:
    input: str | None = None
    output: str | None = None
    data: TableConfig = field(default_factory=TableConfig)


@dataclass
class TrainDataConfig(TableConfig):
    train: str | None = None
    """For a baseline that learns."""


@dataclass
class PredictConfig(ModelConfig, FilesConfig):
    data: TrainDataConfig = field(default_factory=TrainDataConfig)


@dataclass
class SuggestConfig(PredictConfig):
    top: int = 100

    def __post_init__(self) -> None:
        require(0 < self.top <= 10_000, "top must be from 1 to 10,000.")


@dataclass
class RunsConfig:
    input: str = MISSING
    output: str | None = None


@dataclass
class SummarizeConfig(FilesConfig):
    words: int = 100


@dataclass
class RankConfig(FilesConfig):
    top: int = 20
    examples: int = 2

    def __post_init__(self) -> None:
        require(self.top > 0 and self.examples >= 0, "top must be above 0, and examples not below it.")
