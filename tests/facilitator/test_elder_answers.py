from threading import Event
from typing import get_args

import pytest

from gcsd.dialogue.session import ASSISTANT, Language, Participant, Session, Turn
from gcsd.facilitator.elder_answers import written_lines
from gcsd.facilitator.elders import READ, elder_line
from gcsd.meeting.activities import ready_made_activity
from gcsd.meeting.answers import ASIDE, CARD, MEMORY, NO_CARD, WELCOME, card_answers
from gcsd.meeting.talking_points import card_points

GROUP = [
    Participant(speaker="Human_1", name="Walter"),
    Participant(speaker="Human_2", name="Iris", impairment="moderate"),
    Participant(speaker="Human_3", name="Noor"),
]
ACTIVITY = ready_made_activity("en", "Physical games")
WAVE = ACTIVITY.card(1)
ROWS = card_answers("en")[WAVE.text]
SHOWN = Turn(speaker=ASSISTANT, dialogue="Walter, who would you like to wave to?", move="lead", card=WAVE)
ANSWER = Turn(speaker="Human_1", dialogue=ROWS[CARD].fluent[0])
TRAIN = "Do you wave when a train goes by?"


def talk(*turns):
    return Session(id="t", language="en", participants=GROUP, activity=ACTIVITY, turns=turns)


def asks(words, move=None):
    return Turn(speaker=ASSISTANT, dialogue=words, move=move)


@pytest.mark.parametrize("language", get_args(Language))
def test_every_ready_made_question_has_answers_of_both_lengths(language):
    written = card_answers(language)
    assert written.keys() == {NO_CARD, *card_points(language)}
    for text, points in card_points(language).items():
        assert written[text].keys() == {CARD, MEMORY, ASIDE, *(question for point in points for question in point)}
        for name, row in written[text].items():
            assert all(row) and all(line and ("{" in line) == (name == ASIDE) for line in row.fluent + row.brief)


@pytest.mark.weights
@pytest.mark.parametrize(
    ("turns", "seat", "lines"),
    [
        ([], "Human_1", []),
        ([asks("Welcome. How is everyone today?")], "Human_1", card_answers("en")[NO_CARD][WELCOME].fluent),
        ([SHOWN], "Human_1", ROWS[CARD].fluent),
        ([SHOWN], "Human_2", ROWS[CARD].brief),
        ([SHOWN, ANSWER, asks("Noor, what comes to mind for you?")], "Human_3", ROWS[CARD].fluent[1:]),
        ([SHOWN, ANSWER, asks("and noor do you wave when a train passes")], "Human_3", ROWS[TRAIN].fluent),
        ([SHOWN, ANSWER, asks("Iris, what does that remind you of?")], "Human_2", ROWS[MEMORY].brief),
        ([SHOWN, ANSWER, asks("Tell us more about that.")], "Human_1", []),
        ([SHOWN, ANSWER, asks("Noor, did you ever keep hens?")], "Human_3", []),
        ([SHOWN, ANSWER, asks("What else comes back to you?", "comfort")], "Human_3", []),
        ([SHOWN, Turn(speaker="Human_1", dialogue="Is that your hat, Noor?")], "Human_3", []),
    ],
)
def test_written_lines_answer_what_was_asked_and_nothing_else(turns, seat, lines):
    assert written_lines(talk(*turns), seat) == lines


@pytest.mark.weights
def test_a_member_who_joins_in_may_speak_to_the_last():
    lines = written_lines(talk(SHOWN, ANSWER), "Human_3")
    assert "Save me a seat in your carriage, Walter." in lines and ANSWER.dialogue not in lines


class Player:
    def __init__(self):
        self.read = []

    def line_odds(self, session, seat, line):
        self.read.append(line)
        return -len(line)

    def speak_as(self, session, seat, seed):
        yield "Six brown ones."


@pytest.mark.weights
def test_the_model_chooses_among_written_lines_or_finds_its_own():
    player, stop = Player(), Event()
    assert elder_line(player, talk(SHOWN), "Human_1", 0, stop) == min(player.read, key=len)
    assert elder_line(player, talk(asks("Did you keep hens?")), "Human_1", 0, stop) == "Six brown ones."
    stop.set()
    assert elder_line(player, talk(SHOWN), "Human_1", 0, stop) is None and len(player.read) == READ
