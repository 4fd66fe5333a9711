import itertools
from dataclasses import replace
from datetime import timedelta, timezone

import pytest

from gcsd.dialogue.plan import Override, describe_turn
from gcsd.dialogue.session import ASSISTANT, Turn
from gcsd.jobs import collect_job
from gcsd.room import answering
from gcsd.room.recap import parts, plain_transcript, principles_aimed_at
from gcsd.room.room import UNNAMED, Room, RoomSettings
from gcsd.room.script import script
from gcsd.room.shown import shown_replies
from gcsd.room.steering import Wish, rewritten
from gcsd.store.alerts import all_alerts
from gcsd.store.answers import stored_answers
from gcsd.store.database import Database
from gcsd.store.deleting import delete_conversation
from gcsd.store.rows import Preference, Rating
from gcsd.wording import GcsdError
from tests.room.playing import exchange, finished, let_finish, said, slow_reply, steer, turns

FOURS = {"relevance": 4, "empathy": 4, "fluency": 4}


def test_several_lines_get_one_reply_with_its_plan(room, models):
    room.say("Human_1", "I like soup.")
    finished(answering.listen(room))
    reply = exchange(room, "What day is it?", "Human_2")
    assert said(room) == ["I like soup.", "What day is it?", "Well. first says 1."]
    assert (reply.move, reply.to, shown_replies(room)[reply.reply_id].reason) == ("answer", ("Human_2",), "question")
    assert models["first"].read.wait(60)


def test_a_rating_stays_with_the_reply_that_was_rated(room, record):
    reply = exchange(room)
    room.rate(reply.reply_id, "Ann", FOURS)
    finished(answering.regenerate(room, reply.reply_id))
    assert shown_replies(room)[turns(room)[-1].reply_id].rating is None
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


@pytest.mark.parametrize(
    ("raters", "kept"),
    [
        ((UNNAMED, "Ann"), ["Ann"]),
        (("Ann", UNNAMED), [UNNAMED]),
        (("ann", "Ann"), ["Ann"]),
        (("Ann", "Bob"), ["Ann", "Bob"]),
    ],
)
def test_adding_a_name_to_a_rating_does_not_store_it_twice(room, record, raters, kept):
    reply = exchange(room)
    for rater in raters:
        room.rate(reply.reply_id, rater, FOURS)
    assert [rating.rater for rating in stored_answers(record, Rating)] == kept


@pytest.mark.parametrize(
    "text", ["That sounds hard. We are here with you.", "Doreen misses hers too. Winnie, we are here."]
)
def test_a_rewrite_keeps_the_plan_that_it_will_be_served_under(room, text):
    room.say("Human_5", "I miss him.")
    room.rewrite(steer(room, Wish("comfort", "Human_5")).reply_id, text)
    plan = describe_turn(room.conversation().session, 1)
    assert (plan.move, plan.to, turns(room)[-1].principles) == ("comfort", ("Human_5",), ())


def test_a_rewrite_keeps_the_question_that_its_cue_will_hold(room):
    old = exchange(room).replace(move="follow_up", to=["Human_1"], question="Is soup best hot?")
    assert rewritten(room.conversation().session, old, "Go on.").question == "Is soup best hot?"


def test_a_rewrite_that_addresses_someone_else_gets_its_own_cue(room):
    room.rewrite(exchange(room).reply_id, "Doreen, do you like soup too?")
    assert (turns(room)[-1].source, said(room)[-1]) == ("clinician", "Doreen, do you like soup too?")
    assert describe_turn(room.conversation().session, 1).to == ("Human_3",)
    room.rewrite(turns(room)[-1].reply_id, "Winnie, do you like soup too?")
    assert shown_replies(room)[turns(room)[-1].reply_id].rewrite is None


def test_a_rewrite_of_an_earlier_reply_is_kept_beside_it(room):
    earlier = exchange(room)
    exchange(room, "And noodles.")
    room.rewrite(earlier.reply_id, "Which soup is best?")
    assert said(room)[1] == earlier.dialogue
    assert shown_replies(room)[earlier.reply_id].rewrite == "Which soup is best?"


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


@pytest.mark.parametrize("rival", ["first", "second"])
def test_replies_that_differ_by_a_word_are_not_offered_as_a_pair(room, models, rival):
    alike = itertools.cycle(["Doreen, who did you play that game with?", "Mr Lee, who did you play it with?"])
    models["first"].words = models["second"].words = alike
    room.configure("first", rival, practice=False)
    exchange(room)
    assert (room.pair(), len(turns(room)), collect_job(room.id).outcome) == ([], 2, answering.TOO_ALIKE)


def test_a_line_sent_while_a_pair_waits_keeps_the_pair_and_follows_the_winner(room):
    room.configure("first", "second", practice=False)
    exchange(room)
    pair = room.pair()
    exchange(room, "And noodles.", "Human_2")
    assert (room.pair(), collect_job(room.id).outcome) == (pair, answering.CHOOSE_FIRST)
    room.say("Human_3", "A slip.")
    assert (room.undo().dialogue, room.pair()) == ("A slip.", pair)
    room.choose(pair[0].id, "Ann", "b")
    assert said(room) == ["I like soup.", pair[1].turn.dialogue, "And noodles."]


def test_lines_and_wishes_sent_during_a_reply_are_stored_at_once_and_follow_it(room, models):
    room.say("Human_1", "I like soup.")
    job = slow_reply(room, models["first"])
    for seat, text in (("Human_2", "Noodles."), ("Human_3", "Crumble.")):
        room.say(seat, text, script_line=int(seat[-1]))
        answering.answer(room, if_waiting=True)
    answering.answer(room, Wish("bring_in", "Human_5"))
    assert said(room) == ["I like soup.", "Noodles.", "Crumble."]
    models["first"].may_finish.set()
    finished(job)
    speakers = ["Human_1", ASSISTANT, "Human_2", "Human_3", ASSISTANT, ASSISTANT]
    assert ([turn.speaker for turn in turns(room)], turns(room)[-1].to) == (speakers, ("Human_5",))
    assert [cue.number for cue in script(room) if cue.said] == [2, 3]


def test_a_line_sent_again_after_a_lost_answer_is_stored_once(room):
    for key in ("one", "two", "one", "", ""):
        room.say("Human_1", "Yes.", key=key)
    assert len(turns(room)) == 4


def test_stopping_keeps_nothing_and_frees_the_room(room, models):
    old = exchange(room)
    job = slow_reply(room, models["first"])
    assert job.draft == "Well."
    with pytest.raises(GcsdError, match="still answering"):
        room.rewrite(old.reply_id, "Mine.")
    answering.answer(room, Wish("close"))
    assert room.stop()
    let_finish(models["first"])
    room.say("Human_2", "Noodles.")
    assert said(room) == ["I like soup.", old.dialogue, "Noodles."]
    assert room.conversation().session.branches == ()


def test_undoing_a_script_line_offers_it_again(room):
    room.say("Human_1", "My own version of it.", script_line=0)
    assert [cue.said for cue in script(room)[:2]] == [True, False]
    room.undo()
    assert not any(cue.said for cue in script(room))


def test_a_turn_reads_no_earlier_turn_from_the_database_again(room, monkeypatch):
    for number in range(20):
        exchange(room, f"Line {number}.")
    parsed, parse = [], Turn.model_validate_json
    monkeypatch.setattr(Turn, "model_validate_json", lambda text: parsed.append(text) or parse(text))
    exchange(room)
    assert len(shown_replies(room, 38)) == 2
    assert len(parsed) == 1  # The new reply.


def test_a_turn_that_was_rolled_back_is_not_remembered(room):
    with pytest.raises(ZeroDivisionError), room.db.write():
        room.say("Human_1", "Never said.")
        raise ZeroDivisionError
    room.say("Human_2", "Said.")
    assert said(room) == ["Said."]


def test_everything_is_there_for_a_new_process(room, record):
    room.configure("first", "second", practice=True)
    room.say("Human_1", "Soup.", script_line=0)
    finished(answering.answer(room))
    reopened = Room(Database(record.folder), "ann", room.id)
    assert (reopened.settings().rival, script(reopened)[0].said, len(reopened.pair())) == ("second", True, 2)
    assert reopened.conversation().session.practice
    reopened.db.close()


def test_nobody_else_can_read_or_change_it(room, record, session):
    reply = exchange(room)
    other = Room(record, "bob", room.id)
    own = Room.start(record, "bob", session, RoomSettings())
    for attempt in (
        lambda: shown_replies(other),
        other.alerts,
        other.stop,
        lambda: other.picture("p-1"),
        lambda: other.set_level("harder"),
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
        Room.start(record, "ann", session, RoomSettings(facilitator=name), visitor)


def test_deleting_a_conversation_removes_its_settings(room, record):
    delete_conversation(record, room.id)
    assert room.settings() == RoomSettings()


def test_only_real_invitations_and_planned_aims_are_counted(room):
    steer(room, Wish("bring_in", "Human_1"))
    exchange(room, "When is lunch?", "Human_2")
    exchange(room, "Please help.", "Human_4")
    assert [(part.invitations, part.invited) for part in parts(room.conversation().session)[1:]] == [(0, False)] * 4
    room.say(ASSISTANT, "Be quiet, Winnie.")
    room.say(ASSISTANT, "Doreen, tea or coffee?")
    room.say("Human_3", "Tea, please, with milk.")
    session = room.conversation().session
    assert [(part.answered, part.invitations) for part in parts(session)] == [(0, 1), (0, 0), (1, 1), (0, 0), (0, 0)]
    assert [part.share for part in parts(session)] == [0, 3 / 9, 4 / 9, 2 / 9, 0]
    assert principles_aimed_at(session) == {"inclusion": 1, "choice": 1, "respect": 1, "orientation": 1}


def test_the_text_has_its_date_and_marks_what_no_model_wrote(room, record):
    earlier = exchange(room)
    room.rewrite(exchange(room, "And\nnoodles.").reply_id, "Which kind?")
    exchange(room, "Please help.", "Human_2")
    room.clear(room.alerts()[0].id, "handled", "Ann")
    conversation = replace(room.conversation(), created="2025-05-09T23:30:00.000Z")
    zone, alerts = timezone(timedelta(hours=8)), all_alerts(record, room.id)
    lines = plain_transcript(conversation, "en", zone, alerts, {earlier.reply_id: "Better."}).splitlines()
    assert lines[:8] == [
        "\ufeffFood",
        "2025-05-10 07:30",
        "",
        "Mrs Chan: I like soup.",
        "Facilitator: Well. first says 1.",
        "[Rewritten afterwards] Better.",
        "Mrs Chan: And noodles.",
        "Facilitator (clinician's wording): Which kind?",
    ]
    assert lines[9].startswith("Facilitator (safety reply, fixed wording): ")
    assert "Medical emergency. Mr Lee: Please help. (Handled, Ann, " in lines[-1]
