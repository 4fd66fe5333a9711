from itertools import pairwise

import pytest

from gcsd.dialogue.plan import Override, Plan, describe_turn
from gcsd.dialogue.session import Activity, Item, Turn
from gcsd.dialogue.signals import asks_question, says_goodbye
from gcsd.facilitator.planner import plan_turn
from gcsd.facilitator.reply import Reply
from gcsd.meeting.agenda import agenda
from gcsd.wording import GcsdError
from tests.tiny import dialogue

# Iris has said nothing in these twelve turns.
WITHOUT_IRIS = [
    ("Assistant", "Tea, Mrs Chan?"),
    ("Human_1", "Yes, with milk."),
    ("Assistant", "And you, Walter?"),
    ("Human_2", "Coffee for me."),
] * 3


def planned(lines, override=None, language="en"):
    plan = plan_turn(dialogue(language, lines), override)
    return plan.move, plan.to


def test_an_empty_meeting_is_opened():
    assert planned([]) == ("open", ("Human_1",))


def test_a_member_who_just_spoke_is_followed_up_once_and_then_linked():
    lines = [
        ("Assistant", "Welcome. Tea, Walter?"),
        ("Human_3", "Hello."),
        ("Human_1", "Hi."),
        ("Human_2", "I like tea."),
    ]
    assert planned(lines) == ("follow_up", ("Human_2",))
    lines += [("Assistant", "How do you take it, Walter?"), ("Human_2", "Strong, with two sugars in it.")]
    assert planned(lines) == ("link", ("Human_3", "Human_2"))


def test_a_quiet_member_is_brought_in_but_not_pressed_twice_running():
    assert planned(WITHOUT_IRIS) == ("bring_in", ("Human_3",))
    assert "Human_3" not in planned([*WITHOUT_IRIS, ("Assistant", "Iris, tea?"), ("Human_1", "More for me.")])[1]


@pytest.mark.parametrize(
    ("language", "line", "move"),
    [
        ("en", "What did she say?", "answer"),
        ("en", "what time is lunch", "answer"),
        ("en", "I want to go home.", "comfort"),
        ("en", "Where’s my husband?", "comfort"),
        ("yue", "佢講咩話？", "answer"),
        ("yue", "我想返屋企。", "comfort"),
    ],
)
def test_a_question_or_distress_comes_first_even_when_someone_spoke_after_it(language, line, move):
    assert planned([*WITHOUT_IRIS, ("Human_1", line), ("Human_2", "Mm.")], language=language) == (move, ("Human_1",))


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ("Eh? What did he say? They all mutter.", "answer"),
        ("Please repeat, I am not hearing a thing.", "answer"),
        ("I can't hear. I feel so stupid.", "comfort"),
    ],
)
def test_a_member_who_did_not_hear_is_told_again_however_cross_they_sound(line, move):
    assert plan_turn(dialogue("en", [*WITHOUT_IRIS[:-1], ("Human_1", line)]), is_upset=lambda _: True).move == move


def test_a_question_that_another_member_answered_is_not_waiting():
    lines = [*WITHOUT_IRIS, ("Human_1", "Do you take sugar, Walter?"), ("Human_2", "Two.")]
    assert planned(lines) == ("bring_in", ("Human_3",))


@pytest.mark.parametrize(("question", "waiting"), [("And did it work?", False), ("Is my bus coming?", True)])
def test_a_question_about_a_members_story_is_theirs_to_answer(question, waiting):
    lines = [*WITHOUT_IRIS, ("Human_2", "I built a radio."), ("Human_1", question), ("Human_2", "Sometimes.")]
    assert (planned(lines) == ("answer", ("Human_1",))) == waiting


@pytest.mark.parametrize(
    "line", ["r we having chips", "cant see it wheres my glasses", "HOW MUCH", "Which arm?", "Soup, is that right"]
)
def test_questions_as_they_are_typed_in_a_hurry(line):
    assert asks_question(line)


@pytest.mark.parametrize(
    "line", ["Lovely, isn't it?", "Me? Tea.", "What a day!", "When I was young we walked.", "好食，係咪？"]
)
def test_not_everything_that_sounds_like_a_question_is_one(line):
    assert not asks_question(line)


@pytest.mark.parametrize("line", ["Good to see you", "Nice to see you again.", "我每個禮拜見醫生", "佢走先過我"])
def test_not_everything_that_sounds_like_a_goodbye_is_one(line):
    assert not says_goodbye(line)


def test_goodbyes_close_the_meeting():
    assert planned([*WITHOUT_IRIS, ("Human_1", "See you next week, then.")]) == ("close", ())


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        (Override(to="Human_1"), ("bring_in", ("Human_1",))),
        (Override(move="close"), ("close", ())),
        (Override(move="comfort"), ("comfort", ("Human_2",))),
        (Override(move="link", to="Human_1"), ("link", ("Human_1", "Human_2"))),
    ],
)
def test_the_clinician_overrides_the_plan(override, expected):
    assert planned(WITHOUT_IRIS, override) == expected


def test_a_said_turn_is_described_by_its_words():
    lines = [("Human_1", "Congee."), ("Assistant", "Mrs Chan likes congee. Do you, Iris?"), ("Assistant", "Hmm.")]
    assert describe_turn(dialogue(lines=lines), 1) == Plan("bring_in", ("Human_3",))
    assert describe_turn(dialogue(lines=lines), 2) == Plan("follow_up", ("Human_1",))


class Hears:
    def __init__(self, move):
        self.move = move

    def choose_move(self, session, moves):
        self.offered = set(moves)
        return self.move if self.move in moves else "bring_in"

    def choose_addressee(self, session, move, seats):
        return list(seats)[-1]


PRICES = Activity(title="Prices", items=[Item(text="A loaf?"), Item(text="Milk?")])


def played(move, turns, **options):
    """Two members talk in turn, and the third never does."""
    session = dialogue(lines=[], activity=PRICES)
    for number in range(turns):
        said = Reply("Well.", plan_turn(session, listener=Hears(move), **options)).as_turn()
        session = session.replace(
            turns=[*session.turns, said, Turn(speaker=f"Human_{1 + number % 2}", dialogue="Yes.")]
        )
    return session


def test_the_meeting_moves_on_through_its_cards_to_a_close_that_can_be_left():
    session = played("follow_up", 12)
    said = [turn for turn in session.turns if turn.is_facilitator]
    assert [(place, turn.card.text) for place, turn in enumerate(said) if turn.card] == [(3, "A loaf?"), (6, "Milk?")]
    assert (said[0].move, said[-1].move, agenda(session).stage) == ("open", "close", "closing")
    assert "Human_3" in {seat for turn in said for seat in turn.to}
    back = Reply("Well.", plan_turn(session, Override("bring_in"))).as_turn()
    assert agenda(session.replace(turns=[*session.turns, back])).card.text == "Milk?"
    assert plan_turn(session, Override("lead", card=1)).card.text == "A loaf?"
    with pytest.raises(GcsdError, match="no such card"):
        plan_turn(session, Override("lead"))


def test_cards_go_round_although_one_member_never_answers():
    session = dialogue(lines=[], activity=Activity(title="Prices", items=[Item(text="A loaf?")] * 5))
    for _ in range(5):
        said = Reply("Well.", plan_turn(session, Override("lead"))).as_turn()
        session = session.replace(turns=[*session.turns, said, *[Turn(speaker="Human_1", dialogue="Yes.")] * 2])
    holders = [turn.to[0] for turn in session.turns if turn.card]
    assert all(first != second for first, second in pairwise(holders))
    assert max(map(holders.count, holders)) == 2


def test_a_pressing_need_comes_before_the_agenda_and_the_quiet():
    assert {turn.move for turn in played("comfort", 9).turns[2::2]} == {"comfort"}


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ("Runner beans.", "bring_in"),
        ("Right, see you next week", "close"),
        ("Well, I'll say goodbye", "close"),
        ("He went so fast, I never got to say goodbye", "bring_in"),
        ("佢走得急 再見都冇講", "bring_in"),
    ],
)
def test_a_model_may_close_early_only_after_a_goodbye(line, move):
    session = played("follow_up", 6, paced=False)
    session = session.replace(turns=[*session.turns, Turn(speaker="Human_3", dialogue=line)])
    assert (plan_turn(session, listener=Hears("close"), paced=False).move == "close") == (move == "close")


@pytest.mark.parametrize(("heard", "move"), [("enjoy", "comfort"), ("bring_in", "comfort"), ("answer", "answer")])
def test_distress_that_the_model_passes_over_is_comforted(heard, move):
    session = dialogue(lines=[("Assistant", "Hello."), ("Human_2", "I feel so lonely.")])
    plan = plan_turn(session, listener=Hears(heard))
    assert (plan.move, plan.to) == (move, ("Human_2",))


def test_the_second_opinion_on_each_line_reaches_the_choice_of_move_and_member():
    class Undecided:
        def choose_move(self, session, moves):
            return max(moves, key=moves.get)

        def choose_addressee(self, session, move, seats):
            return max(seats, key=seats.get)

    odds = {"My tummy is rumbling.": {"answer": 2, "enjoy": -1}, "Toast.": {"answer": -5, "enjoy": 1}}
    session = dialogue(lines=[("Assistant", "Hello."), *zip(("Human_2", "Human_1"), odds, strict=True)])
    plan = plan_turn(session, listener=Undecided(), need_odds=odds.get)
    assert (plan.move, plan.to) == ("answer", ("Human_2",))


@pytest.mark.parametrize(("cards_to_come", "move"), [(True, "follow_up"), (False, "close")])
def test_a_hinted_goodbye_closes_only_a_meeting_with_no_cards_to_come(cards_to_come, move):
    class Closes(Hears):
        def choose_move(self, session, moves):
            return "close" if "close" in moves else "follow_up"

    lines = [("Assistant", "Go on."), ("Human_2", "Toast."), ("Human_3", "Jam."), ("Human_1", "Me too.")] * 3
    session = dialogue(lines=lines).replace(activity=PRICES if cards_to_come else None)
    assert plan_turn(session, listener=Closes(move), paced=False, need_odds=lambda line: {"close": 2}).move == move


@pytest.mark.parametrize(("line", "move"), [("Cocoa.", "follow_up"), ("...", "bring_in")])
def test_a_member_who_breaks_a_long_silence_is_heard_before_another_is_invited(line, move):
    session = dialogue(lines=[*WITHOUT_IRIS, ("Human_3", line)])
    assert plan_turn(session, listener=Hears("bring_in"), paced=False).move == move


def test_a_member_who_stays_silent_is_invited_again_but_not_at_every_other_turn():
    invitations = [n for n, turn in enumerate(played("follow_up", 14, paced=False).turns[::2]) if "Human_3" in turn.to]
    assert {later - earlier for earlier, later in pairwise(invitations)} == {3}


def test_unpaced_the_planner_brings_no_card():
    assert not any(turn.card for turn in played("lead", 9, paced=False).turns)


def test_after_a_silence_there_is_nobody_to_respond_to():
    listener = Hears("answer")
    assert plan_turn(dialogue(), listener=listener).move == "bring_in"
    assert listener.offered == {"bring_in"}
