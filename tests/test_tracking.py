import json
import os
import subprocess
import sys

from conftest import PATIENCE
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

STOPPED_AND_RESUMED = """
import contextlib, os, signal, sys
from polyhead.cli import main
from polyhead.training.loop import Loop
factor = Loop.rate_factor
Loop.rate_factor = lambda loop, done: (done == 17 and os.kill(os.getpid(), signal.SIGTERM)) or factor(loop, done)
with contextlib.suppress(SystemExit):
    main(["train", *sys.argv[1:]])
Loop.rate_factor = factor
main(["train", *sys.argv[1:]])
import json, mlflow
[run] = mlflow.search_runs(experiment_names=["polyhead"], output_format="list")
curve = mlflow.MlflowClient().get_metric_history(run.info.run_id, "dev/macro_f1")
print(json.dumps([run.data.params["trainer.lr"], [[point.step, point.value] for point in curve]]))
"""


def test_each_tracker_gets_one_whole_curve_and_keeps_it_here(recipe, tmp_path):
    settings = [*recipe, "trainer.epochs=3", "track=[tensorboard,wandb,mlflow]", "out=run"]
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("WANDB", "MLFLOW"))}
    command = [sys.executable, "-c", STOPPED_AND_RESUMED, *settings]
    done = subprocess.run(command, cwd=tmp_path, env=plain, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    history = json.loads((tmp_path / "run/metrics.json").read_text())["history"]
    curve = [[entry["step"], entry["dev"]["macro_f1"]] for entry in history]
    assert json.loads(done.stdout.splitlines()[-1]) == ["0.003", curve]
    board = EventAccumulator(str(tmp_path / "run/tensorboard/polyhead")).Reload()
    assert [event.step for event in board.Scalars("dev/macro_f1")] == [14, 28, 42]
    offline = list(tmp_path.glob("run/wandb/offline-run-*/*.wandb"))
    assert len({path.name for path in offline}) == 1
    assert all(b"dev/macro_f1" in path.read_bytes() for path in offline)
