"""`gcsd train` as a whole, on a tiny model."""

import math
import os
import subprocess
import sys

import psutil
import pytest
import torch
from safetensors.torch import load_file

from gcsd.commands import main
from gcsd.dialogue.files import session_lines
from gcsd.dialogue.starter import last_sessions, starter_sessions
from gcsd.model.checkpoint import WEIGHTS, checkpoints_that_saw, find_model
from gcsd.model.policy import Policy
from gcsd.training import rewards
from gcsd.training.request import Request, make_recipe
from gcsd.training.runs import Run
from gcsd.training.schedule import make_schedule
from gcsd.training.trainer import make_accelerator, train
from gcsd.wording import GcsdError
from tests.conftest import ROOT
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
    lost = [{"after": 3, "turns": [{"speaker": "Assistant", "dialogue": "Wrong.", "source": "model"}]}]
    sessions = [dialogue("en", source="simulated", branches=lost), dialogue("yue"), dialogue(id="real", branches=lost)]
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
    assert status.result.agreement is None and 0 < status.history[-2].figures["conduct"] <= 1
    assert status.history[1].figures["contrast"] == pytest.approx(math.log(2) / 3)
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


@pytest.mark.parametrize(("more", "finishes"), [("", True), (" Take your time.", False)])
def test_a_model_that_is_taught_to_go_on_after_written_words_is_left_to_finish_them(home, llama, more, finishes):
    policy = make_policy(llama, moved=True, frame="script", takes_questions=True)
    policy.manifest = policy.manifest.replace(sampling={"max_tokens": 6, "finishes_written": True})
    policy.save(home / "checkpoints" / "start")
    *before, last = dialogue().turns
    question = "Is toast best hot?"
    reply = last.replace(dialogue=f"Toast. {question}{more}", move="follow_up", to=["Human_1"], question=question)
    (home / "s.jsonl").write_text(session_lines([dialogue(turns=[*before, reply])]), encoding="utf-8")
    recipe = make_recipe(Request("start", files=(home / "s.jsonl",), changes=SMALL | {"mrpo_steps": 0}))
    assert find_model(str(train(Run.create("mine", recipe), make_accelerator()))).sampling.finishes_written == finishes


def test_a_run_stopped_after_every_step_matches_an_unbroken_one(data, start):
    recipe = make_recipe(Request(start, files=(data,), changes=SMALL))
    whole = train(Run.create("whole", recipe), make_accelerator())
    run, stops = Run.create("broken", recipe), 0
    while not (folder := train(run, make_accelerator(), lambda _: run.stop())):
        assert run.status().state == "stopped"
        stops += 1
    assert stops == 6
    torch.testing.assert_close(load_file(folder / WEIGHTS), load_file(whole / WEIGHTS), atol=0, rtol=0)


@pytest.mark.skipif(not hasattr(psutil.Process, "memory_maps"), reason="macOS does not list mapped files")
def test_a_resumed_run_lets_go_of_its_state_file_which_windows_could_not_replace(data, start):
    run, mapped = Run.create("resumed", make_recipe(Request(start, files=(data,), changes=SMALL))), []

    def look(_):
        mapped.append([part.path for part in psutil.Process().memory_maps() if run.state_file.name in part.path])
        run.stop()

    train(run, make_accelerator(), lambda _: run.stop())
    train(run, make_accelerator(), look)
    assert mapped == [[]]


def test_a_script_model_rehearses_the_last_finishing_stage_in_the_language_learned(data, start):
    recipe = make_recipe(Request(start, files=(data,)))
    expected = {s.id for language in recipe.languages for s in last_sessions(language)}
    assert {example.session.id for example in recipe.replay(script=True)} == expected != set()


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


def test_a_short_run_starts_with_what_its_parent_has_not_seen(home, llama):
    sessions = [dialogue(id=f"talk-{n}", lines=[("Assistant", f"Hello {n}.")], source="simulated") for n in range(12)]
    (home / "s.jsonl").write_text(session_lines(sessions), encoding="utf-8")
    policy = make_policy(llama)
    policy.manifest = policy.manifest.replace(seen=[f"id:talk-{n}" for n in range(10)])
    policy.save(home / "checkpoints" / "parent")
    changes = {"max_steps": 1, "batch_turns": 2, "mrpo_steps": 0}
    recipe = make_recipe(Request("parent", files=(home / "s.jsonl",), changes=changes))
    [step] = make_schedule(recipe, policy.vocabulary, policy.manifest.layout).steps
    assert {window.example.session.id for window in step.windows} == {"talk-10", "talk-11"}


def test_mrpo_prompts_with_what_sft_did_not_read_unless_it_follows_the_paper(data, llama):
    policy = make_policy(llama)
    for preset, fresh in (("standard", True), ("paper", False)):
        recipe = make_recipe(Request(llama, preset, (data,), changes=SMALL))
        steps = make_schedule(recipe.replace(held_out=()), policy.vocabulary, policy.manifest.layout).steps
        read = {w.example.session.id for step in steps if step.stage != "mrpo" for w in step.windows}
        assert [step.windows[0].example.session.id not in read for step in steps[-2:]] == [fresh] * 2


def test_held_back_judgements_show_that_it_helped(home, start):
    def judged(number):
        lines = [line for topic in "ab" for line in (("Human_1", f"{topic}{number}"), ("Assistant", "Tea, then?"))]
        lost = [{"speaker": "Assistant", "dialogue": "Be quiet.", "source": "model"}]
        return dialogue(id=f"talk-{number}", lines=lines, branches=[{"after": at, "turns": lost} for at in (1, 3)])

    (home / "s.jsonl").write_text(session_lines(map(judged, range(40))), encoding="utf-8")
    changes = SMALL | {"mrpo_steps": 0, "max_steps": 5, "batch_turns": 2, "learning_rate": 0.01, "shown_replies": 1}
    recipe = make_recipe(Request(start, files=(home / "s.jsonl",), changes=changes))
    held = [example for example in recipe.held_out if example.rejections]
    assert {e.session.id for e in held}.isdisjoint(e.session.id for e in recipe.examples)
    train(run := Run.create("mine", recipe.replace(held_out=held)), make_accelerator())
    result = run.status().result
    found = result.agreement
    assert (found.pairs, found.conversations, found.new.value) == (2 * len(held), len(held), 1)
    assert result.comparisons[0].heard == held[0].session.turns[0].dialogue
    assert not find_model("mine").saw(held[0].session)


def test_the_paper_preset(data, llama):
    assert not any(e.rejections for e in make_recipe(Request(llama, "paper", (data,))).examples)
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


@pytest.mark.parametrize("name", ["gcsd.json", WEIGHTS])
def test_a_damaged_checkpoint_is_named(home, llama, name):
    folder = home / "checkpoints" / "hurt"
    make_checkpoint(folder, llama)
    (folder / name).write_bytes((folder / name).read_bytes()[:50])
    with pytest.raises(GcsdError, match="checkpoint hurt is damaged"):
        Policy.load(find_model("hurt"))
