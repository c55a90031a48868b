"""Against a real SLURM. POLYHEAD_PARTITION names a partition whose nodes see the tests' temporary folder."""

import os
import re
import subprocess

import pytest
from conftest import failure, wait_for, weights

from polyhead.cli import main

PARTITION = os.environ.get("POLYHEAD_PARTITION")
CLUSTER = ["cluster=slurm", f"cluster.partition={PARTITION}", "cluster.gpus=0", "cluster.cpus=1", "cluster.minutes=10"]
pytestmark = pytest.mark.skipif(not PARTITION, reason="POLYHEAD_PARTITION is not set")


def ask(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def queued(job):
    return ask("squeue", "--noheader", "--format=%T", f"--jobs={job}")


@pytest.fixture
def submit(capsys):
    jobs = []

    def submitted(*settings):
        main(["train", *CLUSTER, *settings])
        jobs.append(re.search(r"Submitted .*(?:job|array) (\d+)", capsys.readouterr().err)[1])
        return jobs[-1]

    yield submitted
    ask("scancel", "--signal=KILL", "--full", *jobs)


def test_a_job_that_runs_out_of_time_and_is_pre_empted_ends_as_if_left_alone(recipe, submit, tmp_path):
    settings = [*recipe, "trainer.epochs=40", "trainer.patience=99", "cluster.tasks=2"]
    job = submit(*settings, f"out={tmp_path / 'alone'}")
    wait_for(lambda: not queued(job))
    job = submit(*settings, f"out={tmp_path / 'a run'}")
    log = tmp_path / f"a run/slurm/{job}_0_log.out"

    def scorings():
        return log.read_text().count("dev: ") if log.exists() else 0

    for interruption in (["scancel", "--signal=USR2"], ["scontrol", "requeue"]):
        before = scorings()
        wait_for(lambda before=before: scorings() > before)
        ask(*interruption, job)
        wait_for(lambda: queued(job) == "PENDING")
        ask("scontrol", "update", f"JobId={job}", "StartTime=now")  # or it waits two minutes
    wait_for(lambda: not queued(job))
    text = log.read_text()
    assert "on 2 x cpu" in text
    assert re.findall(r"stopped at step (\d+)", text) == re.findall(r"Resuming after step (\d+)", text)
    assert text.count("Resuming") == 2
    assert weights(tmp_path / "a run") == weights(tmp_path / "alone")


def test_a_search_goes_as_one_array(recipe, submit, tmp_path, capsys):
    search = ["-m", "trials=2", "trainer.lr=interval(1e-3,3e-3)", "trainer.epochs=1", "cluster.sbatch.mem=1"]
    job = submit(*recipe, *search, f"out={tmp_path}")
    wait_for(lambda: not queued(job))
    main(["runs", f"input={tmp_path}"])
    assert sorted(re.findall(r"trial-\d", capsys.readouterr().out)) == ["trial-0", "trial-1"]


def test_mistakes_show_before_the_queue(recipe, tmp_path):
    assert "no such file" in failure("train", *recipe, *CLUSTER, "data.train=nothing.csv", f"out={tmp_path}")
    assert "invalid partition" in failure("train", *recipe, *CLUSTER, "cluster.partition=none", f"out={tmp_path}")
