"""Hydra's composition, with plain words for its errors and file names taken as typed."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from hydra import compose as hydra_compose
from hydra import initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import ConfigAttributeError, ConfigKeyError, MissingMandatoryValue, OmegaConfBaseException

from polyhead import tasks
from polyhead.config.schema import DataConfig, HeadConfig, TrainConfig
from polyhead.errors import PolyheadError, first_line, located, require, suggest

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"  # a wheel; a checkout
_GROUPS = ("task", "encoder", "experiment", "cluster")
# Hydra's grammar would reject `answers (1).csv`, and read `a,b.csv` as a sweep.
LITERAL = re.compile(
    r"out|init|teacher|host|checkpoint|input|output|encoder\.name|task\.tagger|data\.(train|dev|test|sheet|group|(columns|more_tests)\..+)"
)
LISTS = ("data.extra", "data.unlabelled", "slices")


def compose[Config](schema: type[Config], overrides: Sequence[str], config_dir: Path | None = None) -> Config:
    """`config_dir` holds the user's own `task/`, `encoder/` and `experiment/` files."""
    store, verb = ConfigStore.instance(), schema.__name__.removesuffix("Config").lower()
    store.store(f"{verb}_schema", schema)
    for kind in tasks.KINDS if schema is TrainConfig else ():
        store.store(kind, tasks.settings_class(kind), group="kind", package="task")
    arguments = [_literal(override) for override in overrides]
    # Hydra would take any verb's task= for a choice from conf/task.
    named = [argument for argument in arguments if argument.startswith("task=") and schema is not TrainConfig]
    arguments = [argument for argument in arguments if argument not in named]
    if config_dir:
        require(config_dir.is_dir(), f"{config_dir}: there is no such folder.")
        arguments.append(f"hydra.searchpath=[{_quoted(f'file://{config_dir.resolve()}')}]")

    with initialize_config_dir(str(CONF), version_base="1.3"):
        config = _composed(verb, arguments, dict(argument.split("=", 1) for argument in named))
        if isinstance(config, TrainConfig) and config.tasks:
            _compose_heads(config, arguments[-1:] if config_dir else [])
    return cast(Config, config)


def _composed(name: str, arguments: Sequence[str], changes: Mapping[str, Any] | None = None) -> Any:
    try:
        config = hydra_compose(name, list(arguments))
        OmegaConf.set_struct(config, None)  # mappings take the user's own keys, and the schemas still refuse others
        return OmegaConf.to_object(OmegaConf.merge(config, changes or {}))
    except (HydraException, OmegaConfBaseException, AssertionError) as error:
        raise PolyheadError(_explain(error, name, arguments)) from error


def _compose_heads(config: TrainConfig, search_path: Sequence[str]) -> None:
    """An entry of `tasks` is a task's name, or has it as `task` beside its `data` and any of its settings."""
    require(config.data == DataConfig(), "with tasks=, each task has its own data: '{task:targets,data:{train:FILE}}'.")
    for index, entry in enumerate(config.tasks):
        with located(f"entry {index + 1} of tasks"):
            settings = dict(entry) if isinstance(entry, Mapping) else {"task": entry}
            require("task" in settings, "name its task, as in '{task:targets,weight:2}'.")
            arguments = [f"task={_quoted(str(settings.pop('task')))}", *search_path]
            own = _composed("train", arguments, {"data": settings.pop("data", {}), "task": settings})
            require(not own.data.folds, "data.folds is for one task at a time.")
            require(0 < own.task.weight < float("inf"), "its weight must be above 0.")
            require(re.fullmatch(r"[\w-]+", own.task.name), "its name may have only letters, digits, _ and -.")
            own.task.share_encoder()
        config.tasks[index] = HeadConfig(own.task, own.data)
    names = [head.task.name for head in config.tasks]
    require(len(set(names)) == len(names), f"the heads {names} need different names: '{{task:sentiment,name:mood}}'.")
    if config.out == f"checkpoints/{config.task.name}":
        config.out = f"checkpoints/{'+'.join(names)}"
    config.task = config.tasks[0].task


def _literal(override: str) -> str:
    key, equals, value = override.partition("=")
    require(equals or key.startswith("~"), f"'{override}' is not a setting. Write KEY=VALUE, or see --help.")
    key = key.lstrip("+")  # Hydra's + would let a mistyped key in
    several = key == "checkpoint" and re.fullmatch(r"\[.*]|\{.*}", value)
    if LITERAL.fullmatch(key) and value != "null" and not several and not re.fullmatch(r"'.*'|\".*\"", value):
        require(value, f"{key} is empty.")
        value = _quoted(value.replace("${", r"\${"))
    listed = key in LISTS or (key == "checkpoint" and re.fullmatch(r"\[.*]", value))
    if listed and not re.match(r"\[\s*['\"\]]", value):  # one name, or [several]
        names = value[1:-1].split(",") if re.fullmatch(r"\[.*]", value) else [value]
        value = f"[{','.join(_quoted(name.strip()) for name in names)}]".replace("${", r"\${")
    if key.startswith(("data.columns.", "data.more_tests.", "task.class_weights", "cluster.sbatch")):
        key = f"++{key}"  # their keys are the user's own
    return f"{key}{equals}{value}"


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def _explain(error: BaseException, name: str, arguments: Sequence[str]) -> str:
    if isinstance(error, MissingConfigException) and error.missing_cfg_file:
        group, _, option = error.missing_cfg_file.partition("/")
        if group == "encoder" and "/" in option:
            return f"encoder= takes a preset. For any other model, write encoder.name={option}."
        options = GlobalHydra.instance().config_loader().get_group_options(group)
        return f"there is no {group} '{option}'. {suggest(option, options)}"
    if isinstance(error, AssertionError) and any("cluster." in argument for argument in arguments):
        return "the cluster. settings need cluster=slurm."
    if str(error).startswith("Ambiguous value"):
        return f"{first_line(error).split(' argument ')[1]} has several values. To sweep over them, add -m."
    cause = error
    while not isinstance(cause, OmegaConfBaseException) and (inner := cause.__cause__ or cause.__context__):
        cause = inner
    if not isinstance(cause, OmegaConfBaseException):
        return f"cannot read the settings: {first_line(error)}"
    if isinstance(cause, MissingMandatoryValue):
        return f"{cause.full_key}= is required. See --help."
    if isinstance(cause, ConfigKeyError | ConfigAttributeError):
        typed = [argument.partition("=")[0].lstrip("+~") for argument in arguments]
        key = next((key for key in typed if key.startswith(f"{cause.full_key}.")), str(cause.full_key))
        known = list(_keys(_defaults(name, arguments)))
        same_ending = [other for other in known if other.endswith(f".{key.rpartition('.')[2]}")]
        return f"there is no setting '{key}'. {suggest(key, same_ending or known)}"
    if choices := re.search(r"expected one of \[(.*?)\]", str(cause)):
        value = str(cause).split("'")[1]
        return f"{cause.full_key} cannot be '{value}'. {suggest(value, choices[1].split(', '))}"
    return f"{cause.full_key}: {first_line(cause)}"


def _defaults(name: str, arguments: Sequence[str]) -> DictConfig:
    """The chosen task's settings or, if its own file is at fault, the default task's."""
    try:
        return hydra_compose(name, [item for item in arguments if item.startswith(("task=", "hydra.searchpath="))])
    except (HydraException, OmegaConfBaseException):
        return hydra_compose(name)


def _keys(config: DictConfig) -> Iterator[str]:
    def walk(node: Mapping[Any, Any], prefix: str) -> Iterator[str]:
        for key, value in node.items():
            yield f"{prefix}{key}"
            if isinstance(value, dict):
                yield from walk(value, f"{prefix}{key}.")

    yield from walk(cast(dict[str, Any], OmegaConf.to_container(config)), "")
    yield from _GROUPS * ("task" in config)
