"""Polyhead works when installed, away from its checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import assert_close, serving, toy_rows, web, write_csv

import polyhead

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
    said = run(command, "predict", "checkpoint=checkpoints/sentiment", input="good day", stderr=subprocess.STDOUT)
    record = json.loads(said)  # and nothing else
    assert set(record["prediction"]["probabilities"]) == {"negative", "neutral", "positive"}


def test_a_service_host_needs_no_torch(bundle, checkpoint, tmp_path):
    if subprocess.run([sys.executable, "-m", "pip", "index", "--retries=0", "versions", "pip"], check=False).returncode:
        pytest.skip("no package index can be reached")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "host"], check=True)
    python = tmp_path / "host/bin/python"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-compile", ROOT], check=True)
    installed = {path.name for path in tmp_path.glob("host/lib/*/site-packages/*")}
    assert installed & {"onnxruntime", "torch", "transformers"} == {"onnxruntime"}

    def run(*arguments):
        command = [python, "-m", "polyhead", *arguments]
        return subprocess.run(command, input="a good day", cwd=tmp_path, text=True, capture_output=True, check=False)

    expected = polyhead.load(bundle).predict("a good day")
    assert_close(json.loads(run("predict", f"checkpoint={bundle}").stdout), expected)
    test = write_csv(tmp_path / "test.csv", toy_rows(9, 1))
    assert "report.html" in run("evaluate", f"checkpoint={bundle}", f"data.test={test}", "out=report").stdout
    with serving(f"checkpoint={bundle}", python=python) as (url, _):
        assert_close(web.post(f"{url}/predict", json="a good day").json(), expected)
        assert "<title>Polyhead" in web.get(url).text
    for arguments in (["train"], ["predict", f"checkpoint={checkpoint}"], ["export", f"checkpoint={checkpoint}"]):
        assert run(*arguments).stderr.endswith("pip install '.[train]'\n")


def test_onnx_runtime_loads_only_once_its_telemetry_is_off(checkpoint, tmp_path):
    """Without the setting, the import is stopped before it can send anything."""
    script = """if True:
        import os, sys
        from polyhead.cli import main
        def watch(event, details):
            if event == "import" and details[0].startswith("onnxruntime"):
                os.environ.get("ORT_DISABLE_TELEMETRY") == "1" or os._exit(3)
        sys.addaudithook(watch)
        main(sys.argv[1:])
        assert "onnxruntime" in sys.modules
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    arguments = ["export", f"checkpoint={checkpoint}", f"out={tmp_path}"]
    subprocess.run([sys.executable, "-c", script, *arguments], env=environment, check=True)
