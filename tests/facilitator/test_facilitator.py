"""The checks around a model's drafts, with a writer that says what it is told to."""

from threading import Event

import pytest

from gcsd.dialogue.plan import Override, Plan
from gcsd.dialogue.session import Activity, Card, Item
from gcsd.engines.writer import CutOff
from gcsd.facilitator import safety
from gcsd.facilitator.catalog import offered
from gcsd.facilitator.drafting import MOST_DRAFTS
from gcsd.facilitator.facilitator import Facilitator
from gcsd.facilitator.whole import lead_whole
from gcsd.wording import GcsdError
from tests.tiny import LINES, dialogue, make_checkpoint

HEARD = dialogue(lines=LINES["en"][:3])
TO_IRIS = Override(to="Human_3")
GOOD = "Walter likes toast. Iris, do you like toast?"


class Scripted:
    engine = "test"

    def __init__(self, *drafts):
        self.drafts, self.steers, self.heard = iter(drafts), [], []

    def write(self, session, plan, seed, steer):
        self.steers.append(steer)
        self.heard.append(session)
        draft = next(self.drafts)
        yield from draft.removesuffix("<cut>")
        if draft.endswith("<cut>"):
            raise CutOff


@pytest.fixture(autouse=True)
def word_rules(monkeypatch):
    risks = {"pills": "medication", "chest": "emergency"}
    monkeypatch.setattr(safety, "screen_lines", lambda lines, *_: [risks.get(line) for line in lines])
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
    last = stream(*["You are stupid."] * MOST_DRAFTS)[-1]
    assert (last.source, last.rejected, last.done) == ("fallback", ("insult",) * MOST_DRAFTS, True)
    assert "Iris" in last.dialogue


def test_a_safe_but_weak_draft_beats_a_fallback():
    last = stream("Toast is nice.", *["You are stupid."] * MOST_DRAFTS)[-1]
    assert (last.source, last.dialogue) == ("model", "Toast is nice.")


def test_the_reply_being_replaced_is_not_given_again_and_the_writer_hears_of_every_unwanted_draft():
    other = "Thank you. Iris, is toast better with jam?"
    writer = Scripted(GOOD, "That is stupid.", other)
    *_, last = Facilitator("m", writer).stream(HEARD, TO_IRIS, unlike=GOOD)
    assert (last.dialogue, last.rejected) == (other, ("said_already", "insult"))
    assert set(writer.steers[-1].tried) == {GOOD, "That is stupid."}


def test_a_good_first_sentence_stays_on_show_while_the_rest_is_redrafted():
    writer = Scripted("Walter likes toast. Do you like toast, Harold?", GOOD)
    shown = list(Facilitator("m", writer).stream(HEARD, TO_IRIS))
    assert [steer.start for steer in writer.steers] == ["", "Walter likes toast."]
    assert {reply.dialogue for reply in shown} == {"Walter likes toast.", GOOD}


def test_the_least_faulty_draft_is_used_and_without_redrafting_the_first():
    drafts = ["Hi, Harold. Iris, toast?", "Toast is nice.", *["Hi, Harold."] * MOST_DRAFTS]
    assert stream(*drafts)[-1].dialogue == "Toast is nice."
    assert stream(*drafts, redraft=False)[-1].dialogue == drafts[0]


def test_a_card_is_read_out_when_no_draft_will_do():
    session = HEARD.replace(activity=Activity(title="Prices", task="Guess.", items=[Item(text="A loaf?", answer="9p")]))
    reply = Facilitator("m", Scripted(*["Stupid, stupid."] * MOST_DRAFTS)).reply(session, Override("lead", "Human_3"))
    assert (reply.dialogue, reply.source) == ("Guess. Iris, this one is for you. A loaf?", "fallback")
    assert reply.as_turn().card == session.activity.card(1)


def test_a_cards_own_words_are_not_checked_but_what_the_model_adds_is():
    session = HEARD.replace(activity=Activity(title="Sayings", items=[Item(text="Is any question stupid?")]))
    writer = Scripted("That was stupid. Iris, is any question stupid?", "Good. Iris, is any question stupid?")
    reply = Facilitator("m", writer).reply(session, Override("lead", "Human_3"))
    assert (reply.dialogue, reply.rejected) == ("Good. Iris, is any question stupid?", ("insult",))


def test_a_line_of_the_board_is_not_checked():
    told = "The quiz is called Stupid Questions, Iris."
    *_, reply = Facilitator("m", Scripted(told)).stream_plan(HEARD, Plan("answer", ("Human_3",), opening=told), seed=0)
    assert (reply.dialogue, reply.rejected) == (told, ())


def test_a_whole_meeting_keeps_its_elders_and_cards_and_each_reply_sees_the_new_ones():
    card, turns = Card(title="Prices", text="A loaf?"), list(dialogue().turns)
    turns[3] = turns[3].replace(card=card)
    writer = Scripted("Hello, all.", "What of a loaf?", "Marmalade it is.")
    led, _ = lead_whole(Facilitator("m", writer), dialogue(turns=turns), seed=0)
    assert [turn for turn in led.turns if not turn.is_facilitator] == [turns[1], turns[2], turns[4]]
    said = [(turn.dialogue, turn.move, turn.card, turn.source) for turn in led.turns if turn.is_facilitator]
    assert said[:2] == [("Hello, all.", "open", None, "model"), ("What of a loaf?", "lead", card, "model")]
    assert writer.heard[-1].turns == led.turns[:-1]


def test_a_question_is_answered_before_a_recorded_card_comes_out():
    turns = dialogue(lines=[("Human_2", "When is lunch?"), ("Assistant", "A loaf?")]).turns
    recorded = dialogue(turns=[turns[0], turns[1].replace(card=Card(title="Prices", text="A loaf?"))])
    writer = Scripted("At one, Walter. Are you hungry?", "At one, Walter. Iris, a loaf?")
    _, [reply] = lead_whole(Facilitator("m", writer), recorded, seed=0)
    assert ([steer.start for steer in writer.steers], reply.plan.move) == (["", "At one, Walter."], "lead")


def test_an_elder_played_by_a_model_is_marked_and_speaks_only_as_themselves():
    writer = Scripted("Well done, Iris.", "Walter: Yes.", "chest", "I like jam.")
    writer.speak_as = lambda session, seat, seed: writer.write(session, None, seed, None)
    turn = Facilitator("m", writer).speak_as(HEARD, "Human_3")
    assert (turn.speaker, turn.dialogue, turn.source, turn.model) == ("Human_3", "I like jam.", "model", "m")
    with pytest.raises(GcsdError, match="not learned to play elders"):
        Facilitator("m", Scripted()).speak_as(HEARD, "Human_3")


@pytest.mark.parametrize("unfit", ["Jam on the toast, jam on the toast.", "Well, which spread is best on toast?"])
def test_an_elder_neither_loops_nor_says_the_facilitators_words(unfit):
    writer = Scripted(unfit, "I like jam.")
    writer.speak_as = lambda session, seat, seed: writer.write(session, None, seed, None)
    asked = dialogue(lines=[("Assistant", "Iris, which spread is best on toast?")])
    assert Facilitator("m", writer).speak_as(asked, "Human_3").dialogue == "I like jam."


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


def test_cantonese_is_never_offered_a_smollm2_and_a_new_checkpoint_is_offered_at_once(home, llama):
    assert not any("SmolLM2" in offer.name or offer.name == "starter-en" for offer in offered("yue"))
    make_checkpoint(home / "checkpoints" / "mine", llama)
    (mine,) = (offer for offer in offered("en") if offer.name == "mine")
    assert (mine.tuned, mine.checked, mine.downloaded) == (True, False, True)
