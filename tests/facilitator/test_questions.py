"""Which written words a turn is handed."""

import pytest

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Card, Participant, Turn
from gcsd.facilitator.questions import with_written_words
from gcsd.meeting.activities import ready_made_activity
from gcsd.meeting.talking_points import card_points, general_sentences, mentions
from tests.tiny import dialogue

pytestmark = pytest.mark.weights

RHUBARB = mentions("rhubarb", "en")[0].point
GENERAL = general_sentences("en")
FOLLOW, INVITE = Plan("follow_up", ("Human_1",)), Plan("bring_in", ("Human_2",))


def handed(plan, *turns, impairment="mild", unlike=None, **fields):
    group = [
        Participant(speaker=f"Human_{n}", name=name, impairment=impairment) for n, name in ((1, "Rose"), (2, "Al"))
    ]
    turns = [Turn(speaker="Human_1", dialogue=turn) if isinstance(turn, str) else turn for turn in turns]
    return with_written_words(plan, dialogue(participants=group, turns=turns).replace(**fields), unlike)


def asked(*args, **kwargs):
    return handed(*args, **kwargs).question


def said(text, **fields):
    return Turn(speaker="Assistant", dialogue=text, **fields)


def shown(card):
    return said(f"Rose, {card.text}", card=card, to=["Human_1"])


def test_the_question_is_on_what_was_said_and_easier_for_moderate_impairment():
    assert asked(FOLLOW, "rhubarb") == RHUBARB.open
    assert asked(FOLLOW, "rhubarb", impairment="moderate") == RHUBARB.easy


def test_no_question_comes_twice_nor_in_both_of_two_replies():
    assert asked(FOLLOW, said(f"Al, {RHUBARB.open.lower()}"), "rhubarb") == RHUBARB.easy
    assert asked(FOLLOW, "rhubarb", unlike=f"Ah. {RHUBARB.open}") == RHUBARB.easy
    assert asked(FOLLOW, said(RHUBARB.open), said(RHUBARB.easy), "rhubarb") in GENERAL["remark"]


def test_general_sentences_are_used_up_before_one_comes_again():
    turns = []
    for _ in GENERAL["settle"]:
        turns += [said(asked(Plan("settle", ("Human_1",)), *turns, "be quiet"))]
    assert {turn.dialogue for turn in turns} == set(GENERAL["settle"])


def test_a_members_name_is_no_topic_nor_is_a_word_far_from_the_card():
    assert asked(FOLLOW, "Rose") in GENERAL["remark"]
    card = Card(title="Skittles", text="Will you roll the ball gently or fast?")
    assert asked(FOLLOW, shown(card), said("Go on."), "that one fell when the door banged") in GENERAL["remark"]


@pytest.mark.parametrize(
    ("move", "line", "kind"),
    [
        ("comfort", "my wife died last spring and the house is so empty", "grief"),
        ("comfort", "i must get home, the children will be out of school", "muddle"),
        ("answer", "do you have any children yourself, leader", "personal"),
        ("answer", "is this a test", "doubt"),
        ("answer", "what is the capital of peru", "knowledge"),
        ("follow_up", "(looks out of the window)", "silence"),
    ],
)
def test_the_words_fit_the_kind_of_line(move, line, kind):
    assert asked(Plan(move, ("Human_1",), question="From a file?"), line) in GENERAL[kind]


def test_an_open_card_goes_to_a_second_member():
    card = Card(title="Gardens", text="Think. What would you grow?")
    assert asked(INVITE, shown(card), "rhubarb") == "What would you grow?"
    assert asked(INVITE, shown(card.replace(answer="Rhubarb")), "rhubarb") != "What would you grow?"


def test_a_ready_made_cards_follow_up_waits_until_its_answer_is_out():
    card = ready_made_activity("en", "Sounds").card(2)
    assert asked(FOLLOW, shown(card), "a kettle") == card_points("en")[card.text][0].open
    assert asked(FOLLOW, shown(card), "a saucepan") in GENERAL["guess"]


@pytest.mark.parametrize(
    ("answer", "guess", "opening"),
    [("A kettle", "kettles", None), ("A kettle", "a pan", "The card says a kettle."), ("50", "its 50", None)],
)
def test_an_answer_that_nobody_found_is_given_before_the_next_card(answer, guess, opening):
    card, following = Card(title="Quiz", text="Well?", answer=answer), Card(title="Quiz", text="And?", number=2)
    assert handed(Plan("lead", ("Human_2",), card=following), shown(card), guess).opening == opening
    assert handed(Plan("lead", ("Human_2",), card=card), shown(card), guess).opening is None


def test_the_welcome_names_the_theme_in_the_groups_language():
    assert "童年" in asked(Plan("open"), language="yue", theme="Childhood")
    assert "Trips to {London}" in asked(Plan("open"), theme="Trips to {London}")
    assert asked(Plan("open"), theme="") is None


def test_a_question_that_the_board_answers_is_handed_its_line():
    plan = handed(Plan("answer", ("Human_1",)), "whats for dinner", board=("It is spring.", "Lunch is fish pie."))
    assert (plan.opening, plan.question) == ("Lunch is fish pie, Rose.", None)


def test_a_second_reply_from_the_board_is_free_to_differ():
    answer, board = Plan("answer", ("Human_1",)), ("Lunch is fish pie.",)
    assert handed(answer, "whats for dinner", board=board, unlike="Lunch is fish pie, Rose.").opening is None
