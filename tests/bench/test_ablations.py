import json

import pytest

from gcsd.bench import ablations
from gcsd.commands import main
from gcsd.dialogue.starter import finishing_stage


def test_a_difference_is_paired_and_its_interval_covers_the_seeds():
    by_seed = [
        {"sft": [1, 5, 9], "steady": [1.5, 5.5, 9.5], "lucky": [1 + luck, 5 + luck, 9 + luck]} for luck in (-1, 0, 4)
    ]
    figures = ablations.summarise(by_seed)
    assert (figures["sft_loss"], figures["seeds"], figures["meetings"]) == (5, 3, 3)
    assert figures["steady"] == pytest.approx({"minus_sft": 0.5, "low": 0.5, "high": 0.5})
    assert figures["lucky"]["low"] < 0 < figures["lucky"]["minus_sft"] == 1 < figures["lucky"]["high"]


def test_the_command_trains_every_variant_and_leaves_nothing_behind(home, llama, monkeypatch, capsys):
    monkeypatch.setenv("GCSD_ENGINE", "pytorch")
    monkeypatch.setattr(ablations, "MRPO_STEPS", 1)
    monkeypatch.setattr(ablations, "finishing_stage", lambda *which: [s.before(6) for s in finishing_stage(*which)[:2]])
    monkeypatch.setattr(
        "gcsd.training.request.starter_sessions",
        lambda language, split: finishing_stage(7, language)[:2] * (split == "train"),
    )
    assert main(["ablations", f"--model={llama}", "--seeds=2", "--tokens=500"]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert all(figures[name]["minus_sft"] for name in ("no_simulated_stage", "no_state_model", "no_planner"))
    assert {"with_mrpo", "no_csfal"} < figures.keys() and not list(home.glob("checkpoints/[!.]*"))
