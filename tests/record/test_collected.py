import shutil

import pytest

from gcsd.study import conversations as talk
from gcsd.study.answers import prefer, set_study_training
from gcsd.study.collected import REASONS, read_collected
from gcsd.study.imported import store_sessions
from gcsd.study.mirror import FILES
from gcsd.wording import GcsdError
from tests.record.helpers import reply, rows, score, start, transcript


@pytest.fixture
def outcome(record, tmp_path):
    """The targets' words and the reasons for the rest, from a copy of the three files."""

    def read(**options):
        record.refresh()
        (tmp_path / "copy").mkdir(exist_ok=True)
        for name in FILES:
            shutil.copy(record.folder / name, tmp_path / "copy")
        collected = read_collected(tmp_path / "copy", **options)
        assert collected.left_out.keys() <= REASONS.keys()
        words = [example.session.turns[i].dialogue for example in collected.examples for i in example.targets]
        return sorted(words), dict(collected.left_out)

    return read


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        ([], "unrated"),
        ([(4, 4, 4)], None),
        ([(3, 4, 5)], None),
        ([(5, None, None)], None),
        ([(None, None, None)], "unrated"),
        ([(3, 4, 4)], "below_average"),
        ([(5, 5, 5), (3, 3, 3)], None),
        ([(5, 5, 5), (5, 5, 2)], "low_score"),
    ],
)
def test_ratings(record, outcome, scores, reason):
    reply_id = reply(record, start(record), "Reply")
    for number, given in enumerate(scores):
        score(record, reply_id, given, f"rater {number}", kind="study", study_id="s")
    assert outcome() == (([], {reason: 1}) if reason else (["Reply"], {}))


@pytest.mark.parametrize(
    ("winners", "targets"),
    [("b", ["B"]), ("a a b", ["A"]), ("a b", []), ("tie", []), ("both_bad", []), ("a tie", []), ("a a tie", ["A"])],
)
def test_only_a_majority_wins(record, outcome, winners, targets):
    room = start(record)
    pair = reply(record, room, "A"), reply(record, room, "B", keep=False, after=1)
    for number, winner in enumerate(winners.split()):
        prefer(record, *pair, f"rater {number}", winner)
    assert outcome() == (targets, {"no_win": 2 - len(targets)})


def test_a_flag_vetoes_a_winner_and_its_twin(record, outcome):
    room = start(record)
    left, right, twin = (reply(record, room, text, keep=False) for text in "ABA")
    prefer(record, left, right, "Ann", "a", flags_a=["unsafe"])
    score(record, twin, (5, 5, 5))
    assert outcome() == ([], {"flagged": 2, "no_win": 1})


def test_the_clinicians_last_wording_outranks_everything(record, outcome):
    room = start(record)
    score(record, reply(record, room, "Model"), (5, 5, 5))
    reply(record, room, "With a typo", "clinician", after=1)
    score(record, reply(record, room, "Mine", "clinician", after=1), (1, 1, 1), flags=["unsafe"])
    assert outcome() == (["Mine"], {"rewritten": 2})


def test_a_late_rewrite_outranks_the_wording_that_stayed_in_the_talk(record, outcome):
    room = start(record)
    reply(record, room, "First try", "clinician")
    talk.add_line(record, room, "Human_1", "Fish.")
    reply(record, room, "Unrated")
    reply(record, room, "Second try", "clinician", after=1)
    assert outcome() == (["Second try"], {"rewritten": 1, "unrated": 1})


@pytest.mark.parametrize("source", ["safety", "fallback"])
def test_fixed_replies_are_never_targets(record, outcome, source):
    score(record, reply(record, start(record), source=source), (5, 5, 5))
    assert outcome() == ([], {source: 1})


def test_a_branch_ends_at_its_reply(record):
    room = start(record, "One")
    reply(record, room, "Context only")
    talk.add_line(record, room, "Human_2", "Undone")
    score(record, reply(record, room, "Good"))
    talk.undo(record, room)
    talk.undo(record, room)
    record.refresh()
    (example,) = read_collected(record.folder).examples
    assert [turn.dialogue for turn in example.session.turns] == ["One", "Context only", "Undone", "Good"]
    assert (example.targets, example.session.origin) == ({3}, room)


def test_a_therapist_is_a_target_once_however_often_continued(record, outcome):
    store_sessions(record, [transcript()])
    talk.start_conversation(record, talk.get_conversation(record, "meeting").session, "me")
    assert outcome() == (["Which did you like best?"], {"unrated": 1})


def test_test_dialogues_their_continuations_and_renamed_copies_never_train(record, outcome):
    lines = ("I sold fish at the harbour for thirty years.", "Which did you like best?", "The silver ones.", "Lovely.")
    held_out = transcript(lines=lines).replace(split="test")
    store_sessions(record, [held_out, transcript("renamed", (*lines, "Yes.", "Good."))])
    continued = talk.start_conversation(record, held_out.before(1), "me")
    reply(record, continued.id, "Mine", "clinician")
    assert outcome() == ([], {"test": 6})


def test_checks_and_studies_kept_out_do_not_count(record, outcome):
    score(record, reply(record, start(record), "Check"), (5, 5, 5), kind="check", study_id="s")
    score(record, reply(record, start(record), "Before"), kind="study", study_id="s")
    set_study_training(record, "s", False)
    score(record, reply(record, start(record), "After"), kind="study", study_id="s")
    assert outcome() == ([], {"study_kept_out": 3})
    set_study_training(record, "s", True)
    assert outcome() == (["After", "Before"], {"study_kept_out": 1})


def test_visitors_and_practice_need_including(record, outcome):
    visit = start(record, visitor=True)
    score(record, reply(record, visit, "Rated by a visitor"))
    reply(record, visit, "Typed by a visitor", "clinician")
    reply(record, start(record, practice=True), "Practice", "clinician")
    assert outcome() == ([], {"kept_out": 2, "practice": 1})
    talk.set_kept_out(record, visit, False)
    assert outcome(include_practice=True) == (["Practice", "Rated by a visitor", "Typed by a visitor"], {})


def test_the_required_columns_are_enough(record, tmp_path):
    score(record, reply(record, start(record)))
    record.refresh()
    item = rows(record.folder / "ratings.csv")[0]["item_id"]
    shutil.copy(record.folder / "sessions.jsonl", tmp_path)
    header = "item_id,model,rater,relevance,empathy,fluency"
    (tmp_path / "ratings.csv").write_text(f"{header}\n{item},small,Ann,5,4,4\nelsewhere,small,Ann,5,5,5\n")
    collected = read_collected(tmp_path)
    assert (collected.usable, collected.left_out) == (1, {"no_dialogue": 1})


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(GcsdError, match=r"typo has no sessions\.jsonl"):
        read_collected(tmp_path / "typo")
