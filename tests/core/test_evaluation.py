import json

import numpy as np
import pytest

from gcsd import evaluation
from gcsd.commands import main
from gcsd.dialogue.files import session_lines
from gcsd.dialogue.identity import marks
from gcsd.dialogue.starter import starter_sessions
from gcsd.evaluation import Contestant, choose_shots, evaluate, resampled_scores
from gcsd.facilitator import safety
from gcsd.facilitator.conduct import Conduct, measure_conduct
from gcsd.facilitator.reply import Reply
from gcsd.metrics import Pair
from gcsd.model.planner import Plan
from gcsd.wording import GcsdError
from tests.tiny import dialogue, make_policy


class Echo:
    """Repeats the last line, or for the model called "silent" says nothing."""

    engine = "test"

    def __init__(self, name, asked):
        self.name, self.asked = name, asked

    def write(self, session, plan, seed, steer):
        self.asked.append((session, plan))
        yield "" if self.name == "silent" else session.turns[-1].dialogue if session.turns else "Hello."


@pytest.fixture
def asked(monkeypatch, home):
    calls = []
    monkeypatch.setattr(evaluation, "load_writer", lambda name, shots: Echo(name, calls))
    monkeypatch.setattr(evaluation, "bertscores", lambda pairs: [float(bool(pair.candidate)) for pair in pairs])
    monkeypatch.setattr(safety, "screen_lines", lambda lines, language: [None] * len(lines))
    monkeypatch.setattr(safety, "check_reply", lambda *_: None)
    monkeypatch.setattr("gcsd.facilitator.facilitator.is_upset", lambda line: False)
    return calls


def test_the_references_labels_do_not_reach_the_model(asked):
    session = dialogue()
    secret = session.turns[-1].replace(to=["Human_3"], move="close", principles=["fun"])
    evaluate([session.replace(turns=[*session.turns[:-1], secret])], [Contestant("echo")], "data")
    heard, plan = asked[-1]
    assert heard.turns == session.turns[:-1] and plan.move != "close"


def test_fallbacks_score_as_blanks_and_are_reported(asked, home, capsys):
    (home / "mine.jsonl").write_text(session_lines([dialogue(), dialogue(id="two")]))
    assert main(["evaluate", str(home / "mine.jsonl"), "--model", "echo", "--model", "silent", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    echo, silent = result["models"].values()
    assert (echo["fallback_share"], silent["fallback_share"], silent["rouge_l"]["value"]) == (0, 1, 0)
    assert silent["minus_first"]["rouge_l"]["value"] == -echo["rouge_l"]["value"] < 0
    assert echo["distinct_2"]["low"] is None and echo["bleu_2"]["low"] is not None
    assert "mine.jsonl" in result["note"] and "not comparable" in result["note"]


def test_a_dialogue_that_any_contestant_learned_from_is_left_out(asked, home, llama):
    policy = make_policy(llama)
    policy.manifest = policy.manifest.replace(seen=sorted(marks(dialogue())))
    policy.save(home / "checkpoints" / "mine")
    contestants = [Contestant("echo"), Contestant("mine")]
    result = evaluate([dialogue(id="renamed"), dialogue("yue")], contestants, "data")
    assert (result.seen_dialogues, {session.id for session, _ in result.contexts}) == (1, {"tiny-yue"})
    with pytest.raises(GcsdError, match="nothing to evaluate"):
        evaluate([dialogue()], contestants, "data")


def test_resampling_draws_whole_dialogues(asked):
    pairs = [Pair("en", "a b", "a b")] * 5 + [Pair("en", "a b", "c d")] * 5
    scores = resampled_scores(pairs, ["good"] * 5 + ["bad"] * 5, seed=0)["rouge_l"]
    assert scores[0] == pytest.approx(50) and set(np.round(scores)) == {0, 50, 100}


def test_shots_come_from_the_train_split(language):
    shots = choose_shots(language, 5)
    assert {shot.id for shot in shots} <= {session.id for session in starter_sessions(language, "train")}
    assert len({shot.turns[-1].move for shot in shots}) == 5


def test_conduct_counts():
    lines = [("Human_1", "Tea."), ("Human_2", "Coffee.")] * 5 + [("Assistant", "Lovely.")]
    said = ["Thank you both. Iris, tea?", "Thank you both, Mr Lee."]
    replies = [*(Reply(text, Plan()) for text in said), Reply("Iris?", Plan(), "fallback", rejected=("empty",))]
    assert measure_conduct([(dialogue(lines=lines), 10)] * 3, replies) == Conduct(
        replies=3, fallbacks=1, redrafted=1, strangers_named=1, commonest_opening=2, quiet_members=3, quiet_invited=1
    )
