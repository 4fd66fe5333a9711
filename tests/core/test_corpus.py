from itertools import combinations

from gcsd.dialogue.cst import PRINCIPLES, THEMES
from gcsd.dialogue.identity import all_marks, was_seen
from gcsd.dialogue.starter import is_excerpt, starter_sessions
from gcsd.facilitator.catalog import default_model
from gcsd.model.checkpoint import find_model

SPLITS = ("train", "dev", "test")


def test_the_corpus_has_its_stated_size_and_covers_every_theme(language):
    sessions = [session for split in SPLITS for session in starter_sessions(language, split)]
    excerpts = sum(map(is_excerpt, sessions))
    long = [session for session in sessions if len(session.turns) > 30 and not is_excerpt(session)]
    sizes = (len(long), len(sessions) - len(long) - excerpts, excerpts)
    assert sizes == {"en": (140, 165, 888), "yue": (71, 93, 0)}[language]
    assert {session.theme for session in long} == set(THEMES)
    assert {len(session.participants) for session in long} == {5, 6}
    assert {name for session in sessions for turn in session.turns for name in turn.principles} <= set(PRINCIPLES)
    assert (
        len({session.participants for session in sessions})
        == len({session.id for session in sessions})
        == len(sessions)
    )


def test_no_split_shares_talk_with_another_and_training_never_met_the_test_cast(language):
    for one, other in combinations(SPLITS, 2):
        seen = all_marks(starter_sessions(language, one))
        assert not any(was_seen(session, seen) for session in starter_sessions(language, other))
    train, test = (
        {(p.name, p.about) for s in starter_sessions(language, split) for p in s.participants if p.about}
        for split in ("train", "test")
    )
    assert not train & test


def test_the_starter_is_small_and_learned_only_the_train_split():
    starter = find_model(default_model("en"))
    assert (starter.name, starter.manifest.sources) == ("starter-en", ("simulated",))
    assert sum(path.stat().st_size for path in starter.folder.iterdir()) < 20_000_000
    for split in SPLITS:
        assert {starter.saw(session) for session in starter_sessions("en", split)} == {split == "train"}
