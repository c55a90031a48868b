import csv
import json
import shutil
from statistics import mean, stdev

import optuna
import pytest
from conftest import failure, interrupted, toy_rows, train, weights, write_csv
from optuna.storages.journal import JournalFileBackend, JournalStorage

from polyhead.cli import main
from polyhead.jobs.space import Interval, Space


@pytest.fixture(scope="module")
def recipe(recipe):
    return [*recipe, "trainer.epochs=4"]


@pytest.fixture(scope="module")
def grid(recipe, tmp_path_factory):
    settings = ["-m", *recipe, "seed=0,1", "trainer.lr=1e-6,3e-3"]
    out = tmp_path_factory.mktemp("grid")
    main(["train", *settings, f"out={out}"])
    return out, settings


def test_the_table_ranks_settings_by_their_mean_over_seeds(grid, tmp_path):
    main(["runs", f"input={grid[0]}", f"output={tmp_path / 'table.csv'}"])
    first, second = csv.DictReader((tmp_path / "table.csv").open(encoding="utf-8-sig"))
    scores = [json.loads(path.read_text())["dev"]["macro_f1"] for path in grid[0].glob("*lr=0.003*/metrics.json")]
    assert list(first) == ["macro_f1", "sd", "runs", "trainer.lr", "best run"]
    assert [float(first[key]) for key in list(first)[:4]] == pytest.approx([mean(scores), stdev(scores), 2, 3e-3])
    assert float(first["macro_f1"]) > float(second["macro_f1"])


def test_a_run_in_a_sweep_equals_that_run_alone(grid, recipe, tmp_path):
    train(tmp_path, *recipe, "seed=1")
    assert weights(tmp_path) == weights(grid[0] / "seed=1,trainer.lr=0.003")


def test_a_sweep_resumes_and_repeats_nothing(grid, tmp_path, monkeypatch, capsys):
    out = shutil.copytree(grid[0], tmp_path / "sweep")
    shutil.rmtree(out / "seed=1,trainer.lr=1e-06")
    interrupted(monkeypatch, 5, *grid[1], f"out={out}")
    main(["runs", f"input={out}"])
    assert "not finished: 1" in capsys.readouterr().out
    main(["train", *grid[1], f"out={out}"])
    shown = capsys.readouterr().err
    assert (shown.count("Saved the model"), shown.count("Resuming")) == (1, 1)
    assert "trainer.clip was 1.0 and is 2.0" in failure("train", *grid[1], "trainer.clip=2", f"out={out}")


def test_a_failed_run_does_not_end_the_sweep(recipe, tmp_path, capsys):
    assert "1 of the sweep's runs failed" in failure("train", "-m", *recipe, "trainer.lr=1e30,1e-3", f"out={tmp_path}")
    assert "trainer.lr=0.001" in capsys.readouterr().out


def test_runs_on_different_dev_sets_are_ranked_apart(recipe, tmp_path, capsys):
    files = ",".join(str(write_csv(tmp_path / f"set ({n}).csv", toy_rows(30, n))) for n in range(2))
    main(["train", *recipe, "-m", f"data.train={files}", f"out={tmp_path / 'sweep'}"])
    assert capsys.readouterr().out.count("macro_f1") == 2


def test_a_search_scores_each_point_by_its_seeds_and_can_be_extended(recipe, tmp_path):
    settings = ["-m", *recipe, "trainer.lr=tag(log,interval(1e-5,1e-2))", "trainer.clip=0,1", "seed=0,1"]
    for trials in (2, 3):
        main(["train", *settings, f"trials={trials}", f"out={tmp_path}"])
    study = optuna.load_study(study_name=None, storage=JournalStorage(JournalFileBackend(f"{tmp_path}/optuna.log")))
    assert len({trial.params["trainer.lr"] for trial in study.trials}) == len(study.trials) == 3
    for trial in study.trials:
        found = [json.loads(path.read_text()) for path in tmp_path.glob(f"trial-{trial.number}/*/metrics.json")]
        assert trial.value == pytest.approx(sum(metrics["dev"]["macro_f1"] for metrics in found) / 2)


def test_hydras_grammar_for_sweeps(tmp_path):
    (tmp_path / "a,b.csv").touch()
    fixed = [f"data.train={tmp_path}/a,b.csv", "tasks=[a,b]", "data.dev=x (1).csv"]
    space = Space.parse([*fixed, "seed=range(0,3)", "a=int(interval(1,4))", "b=interval(0,1)", "init=x,y"], None)
    assert space.fixed == fixed
    assert space.varied == {
        "seed": ["0", "1", "2"],
        "a": Interval(1, 4, log=False, whole=True),
        "b": Interval(0, 1, log=False, whole=False),
        "init": ["x", "y"],
    }


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["-m", "trainer.lr=interval(1e-5,1e-4)"], "trials=N"),
        (["-m", "seed=range(0,1000000000)"], "1 to 1,000 values"),
        (
            ["-m", *(f"{key}=range(1,7)" for key in ("seed", "trainer.clip", "trainer.lr", "trainer.epochs"))],
            "over 1,000 runs",
        ),
        (["-m", "encoder=minilm,robetra"], "Did you mean 'roberta'"),
        (["-m", "seed=0,1", "data.dev_share=0"], "dev set"),
        (["-m", "seed=0,1", "trials=3"], "name a setting to search"),
        (["trials=3"], "Add -m"),
        (["seed=0,1"], "-m"),
        (["cluster.nodes=2"], "cluster=slurm"),
    ],
)
def test_mistakes_are_named(settings, words, tmp_path):
    assert words in failure("train", *settings, f"out={tmp_path}")
    assert not list(tmp_path.iterdir())
