import pytest

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Card, Participant, Session, Turn
from gcsd.engines.expecting import DOUBTFUL, expected
from tests.engines.test_copying import Bytes

ASKS = Plan("follow_up", ("Human_1",), question="Who baked it?")
INVITES = Plan("bring_in", ("Human_2",), question="Who baked it?")
CARD = Plan("lead", ("Human_2",), card=Card(title="Tea", number=2, text="Tea is up. Milk?"))


def guessed(said, plan, line="we had a pie, warm", language="en", names=("Al", "Jo")):
    group = [Participant(speaker=f"Human_{seat}", name=name) for seat, name in enumerate(names, 1)]
    talk = Session(id="t", language=language, participants=group, turns=[Turn(speaker="Human_1", dialogue=line)])
    return bytes(expected(list(said), plan, talk, Bytes()))


@pytest.mark.parametrize(
    ("said", "plan", "rest"),
    [
        (b" Oh", ASKS, b""),
        (b" A", ASKS, b" pie, Al."[:DOUBTFUL]),
        (b" A pie", ASKS, b", Al."),
        (b" Ah,", ASKS, b" Al."),
        (b" A pie, Al.", ASKS, b" Who baked it?"[:DOUBTFUL]),
        (b" A pie, Al. Who", ASKS, b" baked it?\n"),
        (b" A pie, Al. Why", ASKS, b""),
        (b" A pie, Al. Who baked it?", ASKS, b""),
        (b" A pie, Al. Jo", INVITES, b", who baked it?\n"),
        (b" A pie, Al. Tea", CARD, b" is up. Jo, milk?\n"),
        (b" Thanks, Jo. Tea", CARD, b" is up. Milk?\n"),
        (b" Lunch", Plan("answer", opening="Lunch is at one."), b" is at one.\n"),
    ],
)
def test_the_rest_of_a_reply_is_guessed_from_its_plan(said, plan, rest):
    assert guessed(said, plan) == rest


def test_a_guess_goes_on_from_the_middle_of_a_character():
    reply, plan = "多謝。李伯，邊個整？\n".encode(), Plan("bring_in", ("Human_2",), question="邊個整？")
    assert guessed(reply[:13], plan, "蘿蔔糕", "yue", ("蓮姐", "李伯")) == reply[13:]


def test_a_cantonese_reply_is_guessed_to_begin_with_the_member_who_spoke():
    assert guessed(b"", ASKS, "蘿蔔糕", "yue", ("蓮姐", "李伯")) == "蓮姐講起".encode()[:DOUBTFUL]
