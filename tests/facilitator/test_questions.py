"""Which written question a turn is handed."""

import pytest

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Card, Participant, Turn
from gcsd.facilitator.needs import need_odds
from gcsd.facilitator.questions import with_question
from gcsd.meeting.talking_points import mentions
from tests.tiny import dialogue

pytestmark = pytest.mark.weights

RHUBARB = mentions("rhubarb", "en")[0].point
FOLLOW, INVITE = Plan("follow_up", ("Human_1",)), Plan("bring_in", ("Human_2",))


def asked(plan, *turns, impairment="mild", unlike=None):
    group = [
        Participant(speaker=f"Human_{n}", name=name, impairment=impairment) for n, name in ((1, "Rose"), (2, "Al"))
    ]
    turns = [Turn(speaker="Human_1", dialogue=turn) if isinstance(turn, str) else turn for turn in turns]
    return with_question(plan, dialogue(participants=group, turns=turns), unlike).question


def said(text, **fields):
    return Turn(speaker="Assistant", dialogue=text, **fields)


def test_the_question_is_on_what_was_said_and_easier_for_moderate_impairment():
    assert asked(FOLLOW, "rhubarb") == RHUBARB.open
    assert asked(FOLLOW, "rhubarb", impairment="moderate") == RHUBARB.easy


def test_no_question_comes_twice_nor_in_both_of_two_replies():
    assert asked(FOLLOW, said(f"Al, {RHUBARB.open.lower()}"), "rhubarb") == RHUBARB.easy
    assert asked(FOLLOW, "rhubarb", unlike=f"Ah. {RHUBARB.open}") == RHUBARB.easy
    assert asked(FOLLOW, said(RHUBARB.open), said(RHUBARB.easy), "rhubarb") is None


def test_a_members_name_is_no_topic_and_distress_gets_no_question():
    assert asked(FOLLOW, "Rose") is None
    assert asked(Plan("comfort", ("Human_1",), question="From a file?"), "rhubarb") is None


@pytest.mark.parametrize(("answer", "question"), [("", "What would you grow?"), ("Rhubarb", RHUBARB.open)])
def test_only_a_card_with_no_answer_goes_to_a_second_member(answer, question):
    card = Card(title="Gardens", text="Think. What would you grow?", answer=answer)
    assert asked(INVITE, said("Rose, what would you grow?", card=card, to=["Human_1"]), "rhubarb") == question


@pytest.mark.parametrize(
    ("line", "need"),
    [
        ("what time do we eat", "answer"),
        ("the thing you stir with, oh whats it called", "help"),
        ("嗰樣嘢呢 用嚟夾餸嗰對 叫咩名呀", "help"),
        ("我好掛住我老伴", "comfort"),
    ],
)
def test_a_plain_need_is_heard(line, need):
    odds = need_odds(line)
    assert max(odds, key=odds.get) == need and odds[need] > 0
