"""The experiment does what it says, on a tiny model. Whether a taste is learned takes real weights."""

import json
import random

from gcsd.bench.raters import TASTES, judge
from gcsd.bench.tastes import moments
from gcsd.commands import main
from gcsd.training.runs import list_runs
from tests.tiny import make_policy

BRIEF, LONG = "Go on.", "Well " + "now then " * 12


def test_raters_show_their_taste_through_the_noise():
    offers = [(moment, (BRIEF, LONG)) for moment in moments("en", "train", 100, 0)]

    def winners(name, noise):
        examples = judge(TASTES[name], offers, noise, random.Random(0)).examples
        return [example.session.turns[index].dialogue for example in examples for index in example.targets]

    assert winners("short", 0) == [BRIEF] * 100
    assert 80 < winners("short", 0.15).count(BRIEF) < 100
    assert 35 < winners("random", 0).count(BRIEF) < 65


def test_a_taste_shown_by_low_scores_gives_nothing_to_imitate():
    offers = [(m, (m.talk.turns[-1].dialogue, BRIEF)) for m in moments("en", "train", 8, 0)]
    collected = judge(TASTES["no_echo"], offers, 0, random.Random(0))
    rejections = [rejection for example in collected.examples for rejection in example.rejections]
    assert collected.usable == 0 and rejections and not any(rejection.paired for rejection in rejections)


def test_the_command_retrains_reports_and_leaves_nothing_behind(home, llama, monkeypatch, capsys):
    monkeypatch.setenv("GCSD_ENGINE", "pytorch")
    monkeypatch.setitem(TASTES, "no_echo", TASTES["no_echo"]._replace(likes=lambda *_: False))
    policy = make_policy(llama, moved=True, frame="script")
    policy.manifest = policy.manifest.replace(sampling={"max_tokens": 4})
    policy.save(home / "checkpoints" / "start")
    sizes = ["--judgements=2", "--fresh=2", "--noise=0", "--set=max-steps=1", "--set=replay=0", "--set=check_tokens=0"]
    assert main(["tastes", "no_echo", "--model=start", *sizes]) == 0
    head, *rows = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(row["method"], row.get("usable_turns")) for row in rows] == [("old", None), ("winners", 0), ("dpo", 2)]
    assert len(head["moments"]) == len(rows[-1]["replies"]) == 2 and rows[-1]["against_winners"] == "unclear"
    assert [folder.name for folder in home.glob("checkpoints/[!.]*")] == ["start"] and not list_runs()
    assert main(["tastes", "--model=start", "--set=epochs=many"]) == 1
