import pytest

from gcsd.facilitator.craft import faults
from gcsd.model.planner import Plan
from tests.tiny import dialogue

HEARD = dialogue(lines=[("Assistant", "Iris, tea?"), ("Human_2", "My wife Jean kept pigeons on the roof.")])
BRING_IN_IRIS = Plan("bring_in", ("Human_3",))


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Walter's wife kept pigeons. Iris, do you like pigeons?", []),
        ("Thank you for telling us about Jean, Walter. Well, what do you think, Iris?", []),
        ("Thank you, Mr Lee. Iris, do you like birds?", ["stranger_named"]),
        ("Thank you, Harold. Iris, do you like birds?", ["stranger_named"]),
        ("Your wife kept pigeons, Iris. Do you like birds?", ["wrong_speaker"]),
        ("You kept pigeons, Walter. Iris, do you like birds?", []),
        ("You drove a school bus, Walter. Iris, do you like birds?", ["unfounded_claim"]),
        ("My wife Jean kept pigeons. Iris, do you like birds?", ["parroting"]),
        ("You have a way with words, Walter. Iris, do you like birds?", ["flattery"]),
        ("Walter gave you pigeons. Iris, do you like birds?", ["wrong_speaker"]),
        ("Walter was telling us about the pigeons. Iris, do you like birds?", []),
        ("Walter was telling us about his farm. Iris, do you like birds?", ["unfounded_claim"]),
        ("Thank you, Iris. Do you like birds?", ["wrong_speaker"]),
        ("Do you like birds?", ["addressee_missing"]),
        ("Iris, do you prefer birds or birds?", ["going_in_circles"]),
        ("Iris, tea?", ["going_in_circles"]),
        ("Iris, do you remember any birds?", ["memory_test"]),
        ("Hello, Iris.", ["no_question"]),
        ("Iris, do you like birds? Or cats?", ["several_questions"]),
    ],
)
def test_faults(reply, expected):
    assert list(faults(reply, HEARD, BRING_IN_IRIS)) == expected


def test_an_unfinished_reply_may_still_name_its_addressee_and_ask():
    assert list(faults("Thank you, Walter.", HEARD, BRING_IN_IRIS, finished=False)) == []


@pytest.mark.parametrize(("line", "expected"), [("I ate the prize.", []), ("My dog died.", ["out_of_tune"])])
def test_a_loss_is_not_taken_for_a_joke(line, expected):
    heard = dialogue(lines=[("Human_2", line)])
    assert list(faults("That made me smile, Walter. Iris, do you like birds?", heard, BRING_IN_IRIS)) == expected


@pytest.mark.parametrize(("uptake", "expected"), [("Thank you", []), ("That made me smile", ["stock_phrase"])])
def test_only_plain_thanks_may_open_two_turns_running(uptake, expected):
    heard = dialogue(lines=[("Assistant", f"{uptake}, Mrs Chan. Walter, tea?"), ("Human_2", "By the bucket.")])
    assert list(faults(f"{uptake}, Walter. Iris, do you like birds?", heard, BRING_IN_IRIS)) == expected


def test_cantonese_replies():
    heard = dialogue("yue", [("Human_2", "我細個喺天台養雀仔。")])
    assert list(faults("李伯喺天台養雀仔。蘭姐，你鍾唔鍾意雀仔？", heard, BRING_IN_IRIS)) == []
    assert list(faults("蘭姐喺天台養雀仔。你鍾唔鍾意？", heard, BRING_IN_IRIS)) == ["wrong_speaker"]
