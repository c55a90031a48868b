"""The benchmarks run, and count the work that they were given. Nothing here is timed."""

import importlib
from pathlib import Path

import pytest
from conftest import TOY_ROWS, toy_rows, write_jsonl

from polyhead.config.compose import compose
from polyhead.config.schema import TrainConfig
from polyhead.serving.manifest import Manifest

SCRIPTS = Path(__file__).parents[1] / "scripts"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return importlib.import_module


class Tally(list):
    """Takes the place of `Turns`."""

    done = list.append

    def start(self):
        pass

    restart = start


@pytest.mark.parametrize("name", sorted({path.stem for path in SCRIPTS.glob("*.py")} - {"summaries"}))  # it needs sumy
def test_a_script_loads_and_says_what_it_is_for(script, name):
    assert script(name).__doc__


@pytest.mark.parametrize("task", ["sentiment", "targets", "anaphora", "grading"])
def test_both_trainers_take_the_same_turns(script, task, recipe, tmp_path):
    benchmark, data = script("benchmark_training"), write_jsonl(tmp_path / "a.jsonl", TOY_ROWS[task](64))
    config = compose(TrainConfig, [*recipe, f"task={task}", f"data.train={data}", "trainer.precision=fp32"])
    ours, theirs, course = Tally(), Tally(), benchmark.Course(steps=4, turn=2)
    benchmark.run_polyhead(config, course, ours)
    benchmark.run_trainer("tuned", config, course, theirs)
    assert ours == theirs == [32, 32]


@pytest.mark.parametrize("interface", ["Python", "command", "HTTP", "clients"])
def test_each_interface_is_called(script, interface, bundle):
    benchmark, calls = script("benchmark_prediction"), Tally()
    sizes = [benchmark.Size(1), benchmark.Size(3, joined=20)]
    benchmark.play(interface, benchmark.Runtime(bundle), toy_rows(9), sizes, calls)
    assert calls == [1, 3]


def test_a_peer_reads_all_of_a_long_text(script, bundle, tmp_path):
    peers, manifest = script("peers"), Manifest.load(bundle)
    peers.prepare(["torch"], manifest.encoder, manifest.tokenizer, [], tmp_path)
    assert len(peers.PEERS["torch"](tmp_path)(["good", "so " * 100])) == 1 + 3
