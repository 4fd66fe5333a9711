import pytest

from gcsd.facilitator.craft import faults
from gcsd.facilitator.tact import lead_in
from gcsd.model.planner import Plan
from tests.tiny import dialogue

REFUSAL, WAITING = "I’m not singing that.", "My wife is late. Have you seen her?"


@pytest.mark.parametrize(
    ("move", "line", "reply", "expected"),
    [
        ("comfort", WAITING, "You are thinking about your wife, Walter. What is she like?", []),
        ("comfort", WAITING, "I am so sorry about your wife, Walter.", ["presumes_a_death"]),
        ("comfort", "My wife died. Where did the years go?", "What was she like, Walter?", []),
        ("comfort", "I want to go home.", "I am sorry you are cold, Walter.", ["unfounded_claim"]),
        ("comfort", "Mammy will be cross.", "You sound worried about your mum, Walter.", []),
        ("comfort", "I want to go home.", "Walter, we are glad you are here.", ["brush_off"]),
        ("comfort", "That noise scares me.", "Would you like a short break, Walter?", []),
        ("comfort", REFUSAL, "That sounds very hard, Walter.", ["brush_off"]),
        ("comfort", REFUSAL, "That is quite all right, Walter. We are glad you are here.", []),
        ("answer", "When is lunch?", "I am not sure, Walter. We can ask the staff.", []),
        ("answer", "when r we having lunch", "We are talking about food, Walter.", ["brush_off"]),
        ("follow_up", "I kept pigeons.", "Walter, did your wife like pigeons?", ["unfounded_claim"]),
        ("answer", "What day is it?", "It is Tuesday, Walter.", ["unfounded_claim"]),
        ("answer", "Is it Tuesday?", "I am not sure if it is Tuesday, Walter.", []),
        ("answer", "Do whales sleep?", "I am not sure, Walter. We can ask the staff.", ["brush_off"]),
        ("follow_up", "I kept pigeons.", "Thank you, Walter. Which pigeon was your favourite?", []),
        ("follow_up", "I kept pigeons.", "Thank you, Walter. What was that like?", []),
        ("follow_up", "I kept pigeons.", "Thank you, Walter. Do you like dancing?", ["off_the_point"]),
        ("follow_up", "I had a, the, erm", "That made me smile, Walter. What was it like?", ["out_of_tune"]),
    ],
)
def test_faults(move, line, reply, expected):
    assert list(faults(reply, dialogue(lines=[("Human_2", line)]), Plan(move, ("Human_2",)))) == expected


@pytest.mark.parametrize(
    ("request_", "start"),
    [
        ("What did she say?", "Iris said"),
        ("What's that she's saying?", "Iris said"),
        ("I didn't hear Mrs Chan.", "Mrs Chan said"),
        ("Is it raining?", ""),
    ],
)
def test_a_line_that_was_missed_is_said_again(request_, start):
    heard = dialogue(lines=[("Human_1", "Congee."), ("Human_3", "Kippers."), ("Human_2", request_)])
    plan = Plan("answer", ("Human_2",))
    assert lead_in(heard, plan) == start
    assert list(faults("I am not sure, Walter.", heard, plan)) == ["brush_off"] * bool(start)
