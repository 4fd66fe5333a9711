"""The dialogues that a study can be made from."""

from collections.abc import Iterable

from gcsd.dialogue.session import Language
from gcsd.dialogue.starter import starter_sessions
from gcsd.study.conversations import Summary, list_conversations
from gcsd.study.database import Database
from gcsd.study.imported import store_sessions

STARTER, COLLECTED, IMPORTED = "set:starter", "set:collected", "set:imported"


def own_dialogues(db: Database, language: Language) -> dict[str, list[Summary]]:
    """By set. A public visitor's talk is not shown to raters until an admin includes it."""
    usable = [
        summary
        for summary in list_conversations(db)
        if summary.head.language == language and summary.length and not (summary.visitor and summary.head.kept_out)
    ]
    return {
        COLLECTED: [summary for summary in usable if summary.kind == "room" and not summary.head.practice],
        IMPORTED: [summary for summary in usable if summary.kind == "imported"],
    }


def dialogue_ids(db: Database, language: Language, picked: Iterable[str]) -> list[str]:
    """`picked` holds sets and single dialogues. The starter's test dialogues are copied into the record."""
    own = own_dialogues(db, language)
    ids = []
    for pick in picked:
        if pick == STARTER:
            sessions = [session.replace(split="test") for session in starter_sessions(language, "test")]
            ids += [stored.id for stored in store_sessions(db, sessions, kind="study")]
        else:
            ids += [summary.id for name in own for summary in own[name] if pick in (name, summary.id)]
    return list(dict.fromkeys(ids))
