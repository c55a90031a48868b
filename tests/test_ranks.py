"""Real processes on gloo, against one process."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
import torch
from conftest import PATIENCE, TOY_ROWS, assert_close, toy_rows, train, wait_for, write_csv, write_jsonl
from hypothesis import given
from hypothesis import strategies as st

import polyhead
from polyhead.ranks.sharding import deal

TASKS = ["sentiment", "targets", "grading", "complexity", "anaphora", "opinions"]
# Each rank draws its own dropout masks, so runs can be compared only without them.
TRAIN_ALL = """
import json, sys, torch
from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig
from polyhead.jobs.single import train
from polyhead.ranks.launch import join
from polyhead.training.optimizer import Optimizer
torch.nn.Dropout.__init__ = lambda self, p=0, init=torch.nn.Dropout.__init__: init(self, 0.0)
steps = []
def watched(optimizer, rate, step=Optimizer.step):
    gradients = {name: slot.gradient.clone() for name, slot in optimizer.slots.items() if slot.gradient is not None}
    steps.append([rate, gradients])
    return step(optimizer, rate)
Optimizer.step = watched
with join("cpu", None) as ranks:
    for name, settings in json.loads(sys.argv[1]).items():
        steps.clear()
        train(compose(TrainConfig, [*settings, f"out={sys.argv[2]}/{name}"]), ranks)
        torch.save(steps, f"{sys.argv[2]}/{name}/steps.pt")
"""
PREDICT_ALL = """
import json, sys, polyhead
from polyhead.ranks.launch import join
from polyhead.ranks.sharding import shard
with join("cpu", None) as ranks:
    predictor = shard(ranks.build(polyhead.load, sys.argv[1], "cpu", "fp32"), ranks)
    print(json.dumps([predictor.predict(rows) for rows in json.loads(sys.argv[2])]))
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def started(count, *arguments):
    place = {"WORLD_SIZE": str(count), "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    with ExitStack() as stack:
        processes = []
        for rank in map(str, range(count)):
            own = os.environ | place | {"RANK": rank, "LOCAL_RANK": rank, "OMP_NUM_THREADS": "1"}
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            processes.append(stack.enter_context(subprocess.Popen([sys.executable, *arguments], env=own, **pipes)))
            stack.callback(processes[-1].kill)
        yield processes


def run(count, *arguments):
    """The main rank's output. The others must have none."""
    with started(count, *arguments) as processes:
        first, *others = (process.communicate(timeout=PATIENCE) for process in processes)
    assert [process.returncode for process in processes] == [0] * count, (first, others)
    assert others == [("", "")] * (count - 1)
    return first[0]


@pytest.fixture(scope="module")
def compared(encoder, tmp_path_factory):
    """The same runs in the folders 1 and 2, on that many ranks."""
    folder = tmp_path_factory.mktemp("ranks")
    files = {task: write_jsonl(folder / f"{task}.jsonl", TOY_ROWS[task](41)) for task in TASKS}
    tuning = ["epochs=1", "batch_size=4", "accumulation=2", "lr=1e-3", "device=cpu", "precision=fp32"]
    common = [f"encoder.name={encoder}", *(f"trainer.{setting}" for setting in tuning)]
    cases = {task: [f"task={task}", f"data.train={path}", f"data.test={path}"] for task, path in files.items()}
    cases["folds"] = [*cases["sentiment"], "data.folds=2"]
    heads = ",".join(f"{{task:{task},data:{{train:'{files[task]}'}}}}" for task in TASKS[:4])
    cases["together"] = [f"tasks=[{heads}]"]
    cases["idle"] = [*cases["sentiment"], "trainer.batch_size=1", "trainer.accumulation=1", "trainer.epochs=0.2"]
    for count in (1, 2):
        run(
            count, "-c", TRAIN_ALL, json.dumps({name: common + own for name, own in cases.items()}), folder / str(count)
        )
    return folder


@pytest.mark.parametrize("case", [*TASKS, "folds", "together", "idle"])
def test_two_ranks_give_the_gradients_rates_and_metrics_of_one(compared, case):
    one, two = compared / "1" / case, compared / "2" / case
    steps = [torch.load(out / "steps.pt") for out in (one, two)]
    assert len(steps[0]) >= 5
    torch.testing.assert_close(*steps, rtol=1e-3, atol=1e-4)
    assert_close(
        *(
            json.loads((out / "metrics.json").read_text())
            | dict.fromkeys(("examples_per_second", "seconds", "hardware"))
            for out in (one, two)
        )
    )
    assert sorted(path.name for path in one.iterdir()) == sorted(path.name for path in two.iterdir())


@given(st.lists(st.integers(1, 500), max_size=40), st.integers(1, 8))
def test_shares_hold_each_item_once_and_differ_by_at_most_one(sizes, count):
    shares = deal(sizes, count)
    loads = [sum(sizes[index] for index in share) for share in shares]
    assert sorted(index for share in shares for index in share) == list(range(len(sizes)))
    assert max(loads) - min(loads) <= max(sizes, default=0)


def test_three_ranks_predict_each_row_once_and_in_order(checkpoint):
    calls = [toy_rows(count, count) for count in (1, 7, 23)] + [[{"text": ""}, {"text": "good"}]]
    alone = polyhead.load(checkpoint, "cpu", "fp32")
    assert_close(json.loads(run(3, "-c", PREDICT_ALL, checkpoint, json.dumps(calls))), list(map(alone.predict, calls)))


def test_torchrun_predicts_into_one_stream(checkpoint, tmp_path):
    rows = toy_rows(23)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={free_port()}"]
    settings = [f"checkpoint={checkpoint}", f"input={write_csv(tmp_path / 'a.csv', rows)}", "device=cpu"]
    done = subprocess.run([*launcher, "-m", "polyhead", "predict", *settings], capture_output=True, timeout=PATIENCE)
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == [row["text"] for row in rows], done.stderr


def test_a_run_outlives_a_stop_and_the_death_of_either_rank_and_ends_on_one(recipe, tmp_path, capsys):
    settings = [*recipe, "trainer.epochs=30", "trainer.patience=99", "trainer.save_minutes=0"]
    state = tmp_path / "unfinished/state.safetensors"
    faults = [(1, signal.SIGTERM, "stopped at step"), (1, signal.SIGKILL, "lost contact"), (0, signal.SIGKILL, "")]
    for victim, number, words in faults:
        before = state.read_bytes() if state.exists() else None
        with started(2, "-m", "polyhead", "train", *settings, f"out={tmp_path}") as processes:
            wait_for(lambda before=before: state.exists() and state.read_bytes() != before)
            processes[victim].send_signal(number)
            logs = [process.communicate(timeout=20)[1] for process in processes]  # they must exit at once
        assert all(process.returncode for process in processes)
        assert words in logs[0]
        assert "Traceback" not in logs[0]
        assert not logs[1]
    assert train(tmp_path, *settings[:-1])["dev"]["accuracy"] > 0.9
    assert "Resuming" in capsys.readouterr().err
