import numpy as np
import pytest

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Card
from gcsd.engines.copying import LEAN, departs, ending, leaning
from tests.tiny import dialogue

LUNCH = Plan("answer", opening="Lunch is fish pie.")
PICNIC = Plan("lead", ("Human_2",), card=Card(title="Picnic", text="Think. Would you pack a pork pie or a roll?"))
PANDA = Plan("lead", card=Card(title="動物", text="黑白色 鍾意食竹 係咩？"))


class Bytes:
    """A token for each byte, so that a Chinese character takes three."""

    def encode(self, text):
        return list(text.encode())

    def decode(self, ids):
        return bytes(ids).decode(errors="replace")


def favoured(said, plan, language="en"):
    raised = leaning(np.zeros(256, np.float32), list(said), plan, dialogue().replace(language=language), Bytes())
    assert set(raised) <= {0, LEAN}
    return bytes(np.flatnonzero(raised).tolist())


@pytest.mark.parametrize(
    ("said", "plan", "wanted"),
    [
        (b" Lunch is ", LUNCH, b"f"),
        (b" Lunch is fish pie.", LUNCH, b"\n"),
        (b" I don't", LUNCH, b""),
        (b" Thank you. Al, would you pack a ", PICNIC, b"p"),
        (b" Would you", PICNIC, b""),
        (b" Walter, would you pack a pork pie or a roll?", PICNIC, b"\n"),
        (b" What was that like? What was that l", Plan("follow_up", question="What was that like?"), b""),
        (b" Thank you.", PICNIC, b""),
        (b" Thank you. Think.", PICNIC, b" "),
        (b" Walter. Think.", PICNIC, b" "),
        (b" Ah, a pork pie", PICNIC, b""),
        (b" Ah. What was that l", Plan("follow_up", question="What was that like?"), b"i"),
    ],
)
def test_written_words_are_favoured_once_begun(said, plan, wanted):
    assert favoured(said, plan) == wanted


def test_a_cards_holder_is_named_once():
    session = dialogue().replace(language="yue")
    plan = Plan("lead", ("Human_2",), card=Card(title="動物", text="黑白色。係咩？"))
    for said, wanted in (("黑白色。", "W"), ("Walter，黑白色。", "係")):
        raised = leaning(np.zeros(256, np.float32), list(said.encode()), plan, session, Bytes())
        assert bytes(np.flatnonzero(raised).tolist()) == wanted.encode()[:1]


def test_a_fact_is_favoured_from_the_first_token():
    assert favoured(b"", Plan("answer", opening="今日落雨。"), "yue") == "今".encode()[:1]


def test_a_character_is_followed_through_its_tokens():
    begun, character = "多謝。黑白色 鍾".encode(), "意".encode()
    assert [favoured(begun + character[:n], PANDA, "yue") for n in range(3)] == [bytes([byte]) for byte in character]


@pytest.mark.parametrize(
    ("said", "plan", "rest"),
    [
        ("Think. Al, would you pack", PICNIC, " a pork pie or a roll?"),
        ("Think. Al, would you", PICNIC, None),
        ("Would you pack", PICNIC, None),
        ("Would you pack a pork pie or a roll? Would you pack", PICNIC, None),
        ("Thanks. Lunch is fish", LUNCH, None),
        ("多謝。黑白色", PANDA, " 鍾意食竹 係咩？"),
    ],
)
def test_only_a_last_written_sentence_that_follows_another_is_finished(said, plan, rest):
    assert ending(said, plan) == rest


@pytest.mark.parametrize(
    ("reply", "differs"),
    [
        ("Think. Al, would you pack a pork pie or a roll?", False),
        ("Thank you, Al.", False),
        ("Think. Al, would you pack a pork pie or a roll? Take your time.", True),
        ("Think. Would you pack a pork pie or a roll, Al?", True),
    ],
)
def test_a_reply_departs_if_it_begins_the_written_ending_and_ends_otherwise(reply, differs):
    assert departs(reply, PICNIC) == differs
