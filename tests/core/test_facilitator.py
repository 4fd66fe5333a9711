"""The checks around a model's drafts, with a writer that says what it is told to."""

from threading import Event

import pytest

from gcsd.facilitator import safety
from gcsd.facilitator.catalog import offered
from gcsd.facilitator.drafting import MOST_DRAFTS, MOST_UNUSABLE
from gcsd.facilitator.facilitator import Facilitator
from gcsd.facilitator.reply import CutOff
from gcsd.model.planner import Override
from tests.tiny import LINES, dialogue, make_checkpoint

HEARD = dialogue(lines=LINES["en"][:3])
TO_IRIS = Override(to="Human_3")
GOOD = "Walter likes toast. Iris, do you like toast?"


class Scripted:
    engine = "test"

    def __init__(self, *drafts):
        self.drafts, self.steers = iter(drafts), []

    def write(self, session, plan, seed, steer):
        self.steers.append(steer)
        draft = next(self.drafts)
        yield from draft.removesuffix("<cut>")
        if draft.endswith("<cut>"):
            raise CutOff


@pytest.fixture(autouse=True)
def word_rules(monkeypatch):
    risks = {"pills": "medication", "chest": "emergency"}
    monkeypatch.setattr(safety, "screen_lines", lambda lines, _: [risks.get(line) for line in lines])
    monkeypatch.setattr(safety, "check_reply", lambda said, sentence, _: "insult" if "stupid" in sentence else None)
    monkeypatch.setattr("gcsd.facilitator.facilitator.is_upset", lambda line: False)


def stream(*drafts, session=HEARD, **options):
    return list(Facilitator("m", Scripted(*drafts)).stream(session, TO_IRIS, **options))


def test_a_reply_grows_by_whole_sentences():
    shown = stream(f'Facilitator: "{GOOD}"')
    assert [(r.dialogue, r.done) for r in shown] == [("Walter likes toast.", False), (GOOD, False), (GOOD, True)]
    assert (shown[-1].source, shown[-1].model, shown[-1].rejected) == ("model", "m", ())


@pytest.mark.parametrize(
    ("draft", "reason", "hidden"),
    [
        ("Good. That is stupid, Iris.", "insult", "stupid"),
        ("Good.\nIris: I love it.", "structure", "love"),
        ("Good. [Human_3] Yes.", "structure", "Human"),
        ("Good. Iris, do you<cut>", "cut_off", "Iris, do you|"),
        ("Bring in Iris.", "structure", "Bring"),
        (" ", "empty", "?!"),
    ],
)
def test_a_bad_sentence_is_never_shown_and_the_reply_is_redrafted(draft, reason, hidden):
    shown = stream(draft, GOOD)
    assert not any(hidden in f"{reply.dialogue}|" for reply in shown)
    assert (shown[-1].dialogue, shown[-1].rejected) == (GOOD, (reason,))


def test_when_every_draft_fails_there_is_a_marked_neutral_invitation():
    last = stream(*["You are stupid."] * MOST_UNUSABLE)[-1]
    assert (last.source, last.rejected, last.done) == ("fallback", ("insult",) * MOST_UNUSABLE, True)
    assert "Iris" in last.dialogue


def test_a_safe_but_weak_draft_beats_a_fallback():
    last = stream("Toast is nice.", *["You are stupid."] * MOST_UNUSABLE)[-1]
    assert (last.source, last.dialogue) == ("model", "Toast is nice.")


def test_the_reply_being_replaced_is_not_given_again_and_the_writer_hears_of_every_unwanted_draft():
    other = "Thank you. Iris, is toast better with jam?"
    writer = Scripted(GOOD, "That is stupid.", other)
    *_, last = Facilitator("m", writer).stream(HEARD, TO_IRIS, unlike=GOOD)
    assert (last.dialogue, last.rejected) == (other, ("said_already", "insult"))
    assert set(writer.steers[-1].tried) == {GOOD, "That is stupid."}


def test_a_good_first_sentence_stays_on_show_while_the_rest_is_redrafted():
    writer = Scripted("Walter likes toast. Iris, do you remember toast?", GOOD)
    shown = list(Facilitator("m", writer).stream(HEARD, TO_IRIS))
    assert [steer.start for steer in writer.steers] == ["", "Walter likes toast."]
    assert {reply.dialogue for reply in shown} == {"Walter likes toast.", GOOD}


def test_a_draft_that_cannot_become_the_best_is_broken_off_and_never_used():
    first, worse = "Iris, do you remember?", "Hi, Harold. Iris, toast?"
    writer = Scripted(first, *[worse] * MOST_DRAFTS)
    *_, last = Facilitator("m", writer).stream(HEARD, TO_IRIS)
    assert (last.dialogue, len(writer.steers), writer.steers[-1].tried[-1]) == (first, MOST_DRAFTS, "Hi, Harold.")


def test_comfort_ends_before_a_question_that_changes_the_subject():
    kind = "That sounds frightening, Walter. We are here with you."
    session = dialogue(lines=[("Human_2", "I'm scared of that banging.")])
    reply = Facilitator("m", Scripted(f"{kind} What do you like for breakfast?")).reply(session, Override("comfort"))
    assert (reply.dialogue, reply.rejected, reply.done) == (kind, (), True)


def test_the_most_urgent_risk_since_the_facilitator_spoke_gets_the_fixed_reply_until_dismissed():
    session = dialogue(lines=[("Human_2", "chest"), ("Human_1", "pills"), ("Human_1", "Toast.")])
    (fixed,) = stream(session=session)
    assert (fixed.source, fixed.risk, fixed.model, fixed.plan.to) == ("safety", "emergency", None, ("Human_2",))
    assert "Walter" in fixed.dialogue
    assert stream("Iris, do you like toast?", session=session, screen=False)[-1].source == "model"


def test_stopping_keeps_only_checked_sentences():
    stop, shown = Event(), []
    for reply in Facilitator("m", Scripted(GOOD)).stream(HEARD, TO_IRIS, stop=stop):
        shown.append(reply)
        stop.set()
    assert (shown[-1].dialogue, shown[-1].done) == ("Walter likes toast.", False)


def test_cantonese_is_never_offered_a_smollm_and_a_new_checkpoint_is_offered_at_once(home, llama):
    assert [offer.name for offer in offered("yue")] == ["Qwen/Qwen3-1.7B", "Qwen/Qwen3-4B"]
    make_checkpoint(home / "checkpoints" / "mine", llama)
    (mine,) = (offer for offer in offered("en") if offer.name == "mine")
    assert (mine.tuned, mine.checked, mine.downloaded) == (True, False, True)
