"""Polyhead works when installed, away from its checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_trains_and_predicts_in_an_empty_folder(origin, encoder, tmp_path):
    site, empty = tmp_path / "site", tmp_path / "empty"
    empty.mkdir()

    def run(*command, **options):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output([sys.executable, *command], cwd=empty, env=environment, text=True, **options)

    if origin == "wheel":
        run("-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT)  # by way of the source archive
        [package] = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("not a git checkout")
    run("-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--target", site, package)

    assert str(site) in run("-c", "from polyhead.config.compose import CONF; print(CONF)")
    command = site / "bin/polyhead"
    run(command, "train", f"encoder.name={encoder}", "encoder.check_language=false", "trainer.epochs=1")
    record = json.loads(run(command, "predict", "checkpoint=checkpoints/sentiment", input="good day"))
    assert set(record["prediction"]["probabilities"]) == {"negative", "neutral", "positive"}
