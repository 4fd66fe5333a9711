import itertools
import threading

import pytest

from gcsd.dialogue.session import ASSISTANT
from gcsd.model.planner import Override, describe_turn
from gcsd.study import answering
from gcsd.study.answers import stored_answers
from gcsd.study.database import Database
from gcsd.study.jobs import collect_job
from gcsd.study.recap import plain_transcript, principles_aimed_at
from gcsd.study.record import delete_conversation
from gcsd.study.room import Room, Settings
from gcsd.study.rows import Preference, Rating
from gcsd.wording import GcsdError

FOURS = {"relevance": 4, "empathy": 4, "fluency": 4}


def finished(job):
    assert job.ended.wait(60)
    assert job.error is None
    return job


def turns(room):
    return room.conversation().session.turns


def said(room):
    return [turn.dialogue for turn in turns(room)]


def exchange(room, text="I like soup.", speaker="Human_1"):
    room.say(speaker, text)
    finished(answering.answer(room))
    return turns(room)[-1]


def test_several_lines_get_one_reply_with_its_plan(room, models):
    room.say("Human_1", "I like soup.")
    finished(answering.listen(room))
    reply = exchange(room, "What day is it?", "Human_2")
    assert said(room) == ["I like soup.", "What day is it?", "Well. first says 1."]
    assert (reply.move, reply.to, room.shown()[reply.reply_id].reason) == ("answer", ("Human_2",), "question")
    assert models["first"].read.wait(60)


def test_a_rating_stays_with_the_reply_that_was_rated(room, record):
    reply = exchange(room)
    room.rate(reply.reply_id, "Ann", FOURS)
    finished(answering.regenerate(room, reply.reply_id))
    assert room.shown()[turns(room)[-1].reply_id].rating is None
    room.undo()
    room.rate(reply.reply_id, "Ann", FOURS | {"empathy": 2})
    assert [(r.reply, r.model, r.scores) for r in stored_answers(record, Rating)] == [
        ("Well. first says 1.", "first", (4, 2, 4))
    ]


def test_regenerating_hides_the_old_reply_and_keeps_an_override(room, models):
    room.say("Human_1", "I like soup.")
    finished(answering.answer(room, Override("bring_in", "Human_5")))
    finished(answering.regenerate(room, turns(room)[-1].reply_id))
    assert said(room) == ["I like soup.", "Well. first says 2."]
    assert turns(room)[-1].to == ("Human_5",)
    assert [turn.dialogue for turn in models["first"].heard[-1].turns] == ["I like soup."]


def test_a_rewrite_replaces_the_latest_reply_and_gets_its_own_cue(room):
    room.rewrite(exchange(room).reply_id, "Doreen, do you like soup too?")
    assert (turns(room)[-1].source, said(room)[-1]) == ("clinician", "Doreen, do you like soup too?")
    assert describe_turn(room.conversation().session, 1).to == ("Human_3",)
    room.rewrite(turns(room)[-1].reply_id, "Winnie, do you like soup too?")
    assert room.shown()[turns(room)[-1].reply_id].rewrite is None


def test_a_rewrite_of_an_earlier_reply_is_kept_beside_it(room):
    earlier = exchange(room)
    exchange(room, "And noodles.")
    room.rewrite(earlier.reply_id, "Which soup is best?")
    assert said(room)[1] == earlier.dialogue
    assert room.shown()[earlier.reply_id].rewrite == "Which soup is best?"


def test_a_models_words_cannot_be_saved_as_the_clinicians(room):
    reply = exchange(room)
    with pytest.raises(GcsdError, match="unchanged"):
        room.rewrite(reply.reply_id, f" {reply.dialogue}\n")


@pytest.mark.parametrize(("winner", "side"), [("a", 0), ("b", 1), ("tie", 0), ("both_bad", None)])
def test_the_chosen_reply_continues_and_a_second_click_changes_nothing(room, record, winner, side):
    room.configure("first", "second", practice=False)
    exchange(room)
    pair = room.pair()
    room.choose(pair[0].id, "Ann", winner)
    room.choose(pair[0].id, "Ann", "b")
    assert said(room)[1:] == ([] if side is None else [pair[side].turn.dialogue])
    (stored,) = stored_answers(record, Preference)
    assert (stored.winner, stored.model_a, stored.model_b) == (winner, pair[0].turn.model, pair[1].turn.model)


def test_either_model_may_be_on_the_left_and_nothing_streams(room):
    room.configure("first", "second", practice=False)
    room.say("Human_1", "I like soup.")
    on_left = set()
    for _ in range(30):
        assert finished(answering.answer(room)).draft == ""
        on_left.add(room.pair()[0].turn.model)
        room.undo()
    assert on_left == {"first", "second"}
    assert said(room) == ["I like soup."]


def test_identical_samples_are_not_offered_as_a_pair(room, models):
    models["first"].numbers = itertools.repeat(1)
    room.configure("first", "first", practice=False)
    exchange(room)
    assert (room.pair(), len(turns(room)), collect_job(room.id).outcome) == ([], 2, answering.SAME_TWICE)


def test_stopping_keeps_nothing_and_frees_the_room(room, models):
    old = exchange(room)
    models["first"].may_finish.clear()
    models["first"].halfway.clear()
    job = answering.regenerate(room, old.reply_id)
    assert models["first"].halfway.wait(60)
    assert job.draft == "Well."
    with pytest.raises(GcsdError, match="still answering"):
        room.undo()
    job.stop()
    models["first"].may_finish.set()
    for thread in threading.enumerate():
        if thread.name == "room":
            thread.join()
    room.say("Human_2", "Noodles.")
    assert said(room) == ["I like soup.", old.dialogue, "Noodles."]
    assert room.conversation().session.branches == ()


@pytest.mark.parametrize("facilitator", ["first", None])
def test_a_risk_is_answered_at_once_even_with_no_model(room, models, facilitator):
    room.configure(facilitator, None, practice=False)
    room.say("Human_2", "I need help.")
    finished(answering.listen(room))
    alarm = room.alarm()
    assert (alarm.to, room.shown()[alarm.reply_id].risk) == (("Human_2",), "emergency")
    assert "Mr Lee" in alarm.dialogue
    assert models["first"].heard == []


def test_a_dismissed_alarm_gives_way_to_the_model_but_hides_no_other(room, models):
    room.say("Human_2", "A second helping, please.")
    finished(answering.listen(room))
    room.say("Human_3", "Me too.")
    room.dismiss(room.alarm().reply_id)
    finished(answering.answer(room))
    assert said(room) == ["A second helping, please.", "Me too.", "Well. first says 1."]
    assert len(models["first"].heard[0].turns) == 2
    finished(answering.regenerate(room, turns(room)[-1].reply_id))
    assert room.alarm() is None
    room.undo()
    assert exchange(room, "Now I do need help.", "Human_2").source == "safety"


def test_an_alert_stays_until_it_is_acknowledged(room):
    alarm = exchange(room, "Please help.")
    exchange(room)
    assert room.alarm() == alarm
    room.acknowledge(alarm.reply_id)
    assert (room.alarm(), turns(room)[1]) == (None, alarm)


def test_undoing_a_script_line_offers_it_again(room):
    room.say("Human_1", "My own version of it.", script_line=0)
    assert [used for _, _, used in room.script()[:2]] == [True, False]
    room.undo()
    assert not any(used for _, _, used in room.script())


def test_everything_is_there_for_a_new_process(room, record):
    room.configure("first", "second", practice=True)
    room.say("Human_1", "Soup.", script_line=0)
    finished(answering.answer(room))
    reopened = Room(Database(record.folder), "ann", room.id)
    assert (reopened.settings().rival, reopened.script()[0][2], len(reopened.pair())) == ("second", True, 2)
    assert reopened.conversation().session.practice
    reopened.db.close()


def test_nobody_else_can_read_or_change_it(room, record, session):
    reply = exchange(room)
    other = Room(record, "bob", room.id)
    own = Room.start(record, "bob", session, Settings())
    for attempt in (
        other.shown,
        other.undo,
        lambda: other.say("Human_1", "Hello."),
        lambda: other.configure(None, None, True),
        lambda: answering.answer(other),
        lambda: own.rate(reply.reply_id, "Bob", FOURS),
    ):
        with pytest.raises(GcsdError, match="no longer there"):
            attempt()


@pytest.mark.parametrize(("name", "visitor"), [("somebody/else", False), ("far", True)])
def test_only_an_offered_facilitator_can_be_chosen(record, models, session, name, visitor):
    with pytest.raises(GcsdError, match="not available"):
        Room.start(record, "ann", session, Settings(facilitator=name), visitor)


def test_deleting_a_conversation_removes_its_settings(room, record):
    delete_conversation(record, room.id)
    assert room.settings() == Settings()


def test_the_recap_counts_aims_and_names_speakers(room):
    exchange(room)
    exchange(room, "Please help.")
    room.say(ASSISTANT, "Doreen, tea or coffee?")
    session = room.conversation().session
    assert principles_aimed_at(session) == {"opinions": 1, "language": 1, "inclusion": 1, "choice": 1}
    assert plain_transcript(session, "zh").splitlines()[:4] == [
        "\ufeff食物",
        "",
        "Mrs Chan: I like soup.",
        "主持: Well. first says 1.",
    ]
