import pytest

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Card, Participant, Session, Turn
from gcsd.engines.expecting import Expectation
from gcsd.engines.phrasebook import Guess, likely_run
from tests.engines.test_copying import Bytes

ASKS = Plan("follow_up", ("Human_1",), question="Who baked it?")
INVITES = Plan("bring_in", ("Human_2",), question="Who baked it?")
CARD = Plan("lead", ("Human_2",), card=Card(title="Tea", number=2, text="Tea is up. Milk?"))


def guessed(said, plan, line="we had a pie, warm", language="en", names=("Al", "Jo")):
    group = [Participant(speaker=f"Human_{seat}", name=name) for seat, name in enumerate(names, 1)]
    talk = Session(id="t", language=language, participants=group, turns=[Turn(speaker="Human_1", dialogue=line)])
    return bytes(likely_run(list(said), Expectation(plan, talk, Bytes()).guesses))


@pytest.mark.parametrize(
    ("said", "plan", "rest"),
    [
        (b" Zz", ASKS, b""),
        (b" Zz we had", ASKS, b" "),
        (b" Zz a pie", ASKS, b", A"),
        (b" Zz,", ASKS, b" Al. Who bak"),
        (b" A pie, Al.", ASKS, b" Who baked it?"),
        (b" No h", Plan("help", ("Human_1",)), b"urry, Al."),
        (b" A pie, Al. Who", ASKS, b" baked it?"),
        (b" A pie, Al. Why", ASKS, b""),
        (b" A pie, Al. Who baked it?", ASKS, b""),
        (b" A pie, Al. Jo", INVITES, b", who baked it?"),
        (b" A pie, Al. Tea", CARD, b" is up. Jo, milk?"),
        (b" Thanks, Jo. Tea", CARD, b" is up. Milk?"),
        (b" Lunch", Plan("answer", opening="Lunch is at one."), b" is at one."),
    ],
)
def test_the_rest_of_a_reply_is_guessed_from_its_plan(said, plan, rest):
    assert guessed(said, plan) == rest


def test_a_guess_goes_on_from_the_middle_of_a_character():
    reply, plan = "多謝。李伯，邊個整？".encode(), Plan("bring_in", ("Human_2",), question="邊個整？")
    assert guessed(reply[:13], plan, "蘿蔔糕", "yue", ("蓮姐", "李伯")) == reply[13:]


def test_a_cantonese_reply_is_guessed_to_begin_with_the_member_who_spoke():
    assert guessed(b"", ASKS, "蘿蔔糕", "yue", ("蓮姐", "李伯")).startswith("蓮姐".encode())


def test_a_run_takes_the_best_guess_each_time_and_stops_once_it_is_unlikely():
    assert list(likely_run([7], lambda ids: [Guess(0.1, 0), Guess(0.7, ids[-1] + 1)])) == [8, 9]
