"""`gcsd train` as a whole, on a tiny model."""

import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from gcsd.commands import main
from gcsd.dialogue.files import session_lines
from gcsd.dialogue.starter import starter_sessions
from gcsd.model.checkpoint import WEIGHTS, checkpoints_that_saw, find_model
from gcsd.model.policy import Policy
from gcsd.training import rewards
from gcsd.training.request import Request, make_recipe
from gcsd.training.runs import Run, forget, list_runs
from gcsd.training.schedule import make_schedule
from gcsd.training.trainer import make_accelerator, train
from gcsd.wording import GcsdError
from tests.core.conftest import ROOT
from tests.tiny import dialogue, make_checkpoint, make_policy

SMALL = {
    "epochs": 2,
    "min_steps": 0,
    "batch_turns": 6,
    "replay": 0,
    "mrpo_steps": 2,
    "group_size": 2,
    "check_tokens": 1,
    "shown_replies": 0,
}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]


@pytest.fixture(autouse=True)
def no_bert(monkeypatch):
    monkeypatch.setattr(rewards, "bertscores", lambda pairs: [len(pair.candidate) / 1000 for pair in pairs])


@pytest.fixture
def data(home):
    sessions = [dialogue("en", source="simulated"), dialogue("yue"), dialogue("en", id="real")]
    (home / "s.jsonl").write_text(session_lines(sessions), encoding="utf-8")
    return home / "s.jsonl"


@pytest.fixture
def start(home, llama):
    policy = make_policy(llama, moved=True)
    policy.manifest = policy.manifest.replace(sampling={"max_tokens": 6}, seen=["id:ancestor"])
    policy.save(home / "checkpoints" / "start")
    return "start"


def test_training_makes_a_new_folder_with_a_card_and_never_replaces_it(data, start, capsys):
    command = [
        "train",
        str(data),
        "--model",
        start,
        "--name",
        "mine",
        "--keep-sft",
        *FLAGS,
        "--shown-replies=1",
        "--temperature=0.2",
    ]
    assert main(command) == 0
    folder = data.parent / "checkpoints" / "mine"
    assert capsys.readouterr().out.strip() == str(folder)
    status = Run("mine").status()
    assert [entry.stage for entry in status.history] == [
        "before",
        *["simulated"] * 2,
        *["real"] * 2,
        *["mrpo"] * 2,
        "after",
    ]
    assert status.result.after.trained_loss < status.result.before.trained_loss
    assert (status.result.learned_turns, len(status.result.comparisons)) == (9, 1)
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "| real | yue | 1 | 3 |" in card and "held-out dialogues" in card and "seed 0" in card
    assert str(data.parent.parent) not in card and "congee" not in card
    assert checkpoints_that_saw(dialogue("yue", id="renamed")) == ["mine-sft", "mine"]
    assert find_model("mine").sampling.temperature == 0.2
    assert find_model("mine").saw(dialogue(id="ancestor", lines=[]))

    weights = (folder / WEIGHTS).read_bytes()
    assert main(command) == 1
    assert "already a checkpoint called mine" in capsys.readouterr().err
    assert (folder / WEIGHTS).read_bytes() == weights


def test_a_run_stopped_after_every_step_matches_an_unbroken_one(data, start):
    recipe = make_recipe(Request(start, files=(data,), changes=SMALL))
    whole = train(Run.create("whole", recipe), make_accelerator())
    run, stops = Run.create("broken", recipe), 0
    while not (folder := train(run, make_accelerator(), lambda _: run.stop())):
        assert run.status().state == "stopped"
        stops += 1
    assert stops == 6
    torch.testing.assert_close(load_file(folder / WEIGHTS), load_file(whole / WEIGHTS), atol=0, rtol=0)


def test_two_processes_give_the_same_weights_as_one(data, start):
    command = ["train", str(data), "--model", start, *FLAGS, "--mrpo-steps=0"]
    assert main([*command, "--name", "one"]) == 0
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    ]
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    subprocess.run(
        [*launch, "-m", "gcsd", *command, "--name", "two"], check=True, cwd=ROOT, env=environment, timeout=300
    )
    one, two, old = (load_file(find_model(name).folder / WEIGHTS) for name in ("one", "two", start))
    apart, moved = (sum((one[name] - other[name]).float().abs().sum() for name in one) for other in (two, old))
    assert apart < 0.01 * moved


def test_test_and_dev_dialogues_never_become_targets_even_when_renamed(home, llama):
    test, dev = starter_sessions("en", "test")[0], starter_sessions("en", "dev")[0]
    copies = [session.replace(id=f"copy-{session.id}", split=None, source="real") for session in (test, dev)]
    (home / "s.jsonl").write_text(session_lines([*copies, dialogue()]), encoding="utf-8")
    recipe = make_recipe(Request(llama, files=(home / "s.jsonl",)))
    assert [example.session.id for example in recipe.examples] == ["tiny-en"]
    assert sorted(recipe.left_out.values()) == sorted(sum(t.is_facilitator for t in s.turns) for s in (test, dev))


def test_the_quick_preset_mixes_in_starter_dialogues_of_the_same_language_within_its_budget(home, llama):
    (home / "s.jsonl").write_text(session_lines([dialogue("yue")]), encoding="utf-8")
    recipe, policy = make_recipe(Request(llama, "quick", (home / "s.jsonl",))), make_policy(llama)
    steps = [s for s in make_schedule(recipe, policy.vocabulary, policy.manifest.layout).steps if s.stage == "real"]
    assert sum(window.tokens for step in steps for window in step.windows) <= recipe.settings.token_budget
    for step in steps:
        assert {(w.example.session.language, w.example.session.split) for w in step.windows} == {
            ("yue", None),
            ("yue", "train"),
        }


def test_the_paper_preset(data, llama):
    assert make_recipe(Request(preset="paper", files=(data,))).model == "Qwen/Qwen2.5-3B-Instruct"
    assert (
        main(
            [
                "train",
                str(data),
                "--model",
                llama,
                "--name",
                "p",
                "--preset=paper",
                "--mrpo-steps=0",
                "--check-tokens=1",
                "--shown-replies=0",
            ]
        )
        == 0
    )
    settings = Run("p").recipe().settings
    assert (find_model("p").layout.soft_prompt, settings.learning_rate, settings.batch_turns) == ("prefix", 5e-5, 16)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--name", "../up"], "cannot name a checkpoint"),
        (["--name", "x", "--epochs", "many"], "Setting epochs"),
        (["--name", "x", "--soft-prompt", "prefix"], "start from its base"),
        (["--name", "x", "--resume"], "no run called x"),
    ],
)
def test_bad_requests_say_why(data, start, capsys, arguments, cause):
    assert main(["train", str(data), "--model", start, *arguments]) == 1
    assert cause in capsys.readouterr().err


def test_with_nothing_usable_it_says_what_to_collect(home, llama, capsys):
    (home / "s.jsonl").write_text(session_lines([dialogue(lines=[("Human_1", "Hello")])]))
    assert main(["train", str(home / "s.jsonl"), "--model", llama, "--name", "x"]) == 1
    assert "Rewrite some replies" in capsys.readouterr().err


def test_a_deleted_dialogue_leaves_the_run_folders(data, start):
    Run.create("waiting", make_recipe(Request(start, files=(data,))))
    assert forget(dialogue(id="other", lines=[("Human_1", "Hello")])) == []
    assert forget(dialogue("yue")) == ["waiting"]
    assert list_runs() == []


@pytest.mark.parametrize("name", ["gcsd.json", WEIGHTS])
def test_a_damaged_checkpoint_is_named(home, llama, name):
    folder = home / "checkpoints" / "hurt"
    make_checkpoint(folder, llama)
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(GcsdError, match="checkpoint hurt is damaged"):
        Policy.load(find_model("hurt"))
