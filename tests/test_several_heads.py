"""Several tasks on one encoder."""

import json

import pytest
from conftest import assert_close, failure, interrupted, toy_answers, toy_rows, toy_stories, train, write_jsonl
from safetensors.torch import load_file

import polyhead
from polyhead.cli import main
from polyhead.modeling.encoder import Encoder

STORY = "user so the day . it was bad . user moved ."


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    home = tmp_path_factory.mktemp("heads")
    moods = [{"text": row["text"], "mood": row["label"]} for row in toy_rows(240)]
    rows = {"moods": moods, "stories": toy_stories(120), "answers": toy_answers(30)}
    return {name: write_jsonl(home / f"{name}.jsonl", own) for name, own in rows.items()}


@pytest.fixture(scope="module")
def plain(recipe):
    return [setting for setting in recipe if not setting.startswith("data.")]


@pytest.fixture(scope="module")
def joint(plain, files):
    entries = [
        "{task:classification,name:mood,weight:2,data:{train:%(moods)s,test:%(moods)s,columns:{label:mood}}}",
        "{task:targets,data:{train:%(stories)s}}",
        "{task:anaphora,hidden:32,data:{train:%(stories)s}}",
        "{task:grading,weight:0.1,data:{train:%(answers)s,dev_share:0}}",
    ]
    return [*plain, f"tasks=[{','.join(entries) % files}]"]


@pytest.fixture(scope="module")
def run(joint, tmp_path_factory):
    out = tmp_path_factory.mktemp("joint")
    return out, train(out, *joint)


def test_each_head_learns_and_their_weighted_mean_chooses(run):
    dev = run[1]["dev"]
    scores = [dev["mood.macro_f1"], dev["targets.labelled_f1"], dev["anaphora.conll"]]
    assert min(scores) > 0.9
    assert dev["joint"] == pytest.approx((sum(scores) + scores[0]) / 4)


def test_the_encoder_reads_a_text_once_for_all_heads(run, monkeypatch):
    read, forward = [], Encoder.forward
    monkeypatch.setattr(Encoder, "forward", lambda self, tokens: read.append(len(tokens.ids)) or forward(self, tokens))
    prediction = polyhead.load(run[0]).predict(STORY)["prediction"]
    assert list(prediction) == ["mood", "targets", "anaphora"]
    assert read == [len(STORY.split()) + 2]


def test_together_equals_each_head_alone(run):
    rows = [{"text": STORY}, {"text": ""}, {"text": "good " * 90} | toy_answers(1)[0], toy_answers(2)[1]]
    together = polyhead.load(run[0], "cpu", "fp32").predict(rows)
    assert [len(row["prediction"]) for row in together] == [3, 3, 4, 1]
    for row in together:
        for name, prediction in row["prediction"].items():
            assert_close(prediction, polyhead.load(run[0], "cpu", "fp32", head=name).predict(row)["prediction"])
    with pytest.raises(polyhead.PolyheadError, match="it needs the field 'text'"):
        polyhead.load(run[0]).predict({"words": "a"})


def test_evaluation_takes_one_head_with_its_own_columns(run, files, tmp_path):
    command = ["evaluate", f"checkpoint={run[0]}", f"data.test={files['moods']}"]
    assert "with head=: mood, targets, anaphora, grading" in failure(*command)
    assert "Did you mean 'mood'?" in failure(*command, "head=mod")
    main([*command, "head=mood", f"out={tmp_path}"])
    assert json.loads((tmp_path / "metrics.json").read_text())["test"]["accuracy"] == run[1]["test"]["mood.accuracy"]


def test_a_joint_run_resumes_to_the_same_weights(run, joint, tmp_path, monkeypatch):
    interrupted(monkeypatch, 9, *joint, f"out={tmp_path}")
    changed = joint[-1].replace("weight:2", "weight:3")
    assert "tasks.mood.weight was 2.0 and is 3.0" in failure("train", *joint[:-1], changed, f"out={tmp_path}")
    train(tmp_path, *joint)
    assert (tmp_path / "model.safetensors").read_bytes() == (run[0] / "model.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["tasks=[sentiment,sentiment]"], "need different names"),
        (["tasks=[sentiment,target]"], "entry 2 of tasks: there is no task 'target'. Did you mean 'targets'?"),
        (["tasks=[{task:targets,wieght:2}]"], "Did you mean 'task.weight'?"),
        (["tasks=[{weight:2}]"], "name its task"),
        (["tasks=[{task:targets,weight:0}]"], "weight must be above 0"),
        (["tasks=[{task:targets,data:{folds:3}}]"], "one task at a time"),
        (["tasks=[targets]", "data.train=a.csv"], "each task has its own data"),
        (["init=nowhere"], "init: nowhere: there is no such folder"),
    ],
)
def test_a_wrong_setting_is_named(settings, message, tmp_path):
    assert message in failure("train", *settings, f"out={tmp_path}")


def test_init_finds_each_part_of_a_head_among_the_old_heads(run, files, tmp_path):
    frozen = ["trainer.lr=0", "trainer.head_lr=0", "trainer.epochs=1", f"data.train={files['stories']}"]
    train(tmp_path, f"init={run[0]}", "task=opinions", "task.hidden=32", "task.span_weight=2", *frozen)
    old, new = (load_file(folder / "model.safetensors") for folder in (run[0], tmp_path))
    for name, tensor in new.items():
        assert tensor.equal(old[name.replace("opinions.resolver", "anaphora").replace("opinions.tagger", "targets")])
