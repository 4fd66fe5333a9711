"""Recognising a dialogue again, after it was continued, cut short, renamed or given pseudonyms."""

import hashlib
import re
from collections.abc import Iterable, Set

from gcsd.dialogue.session import Session

# Shorter runs of talk ("Yes." "Good morning.") recur between unrelated dialogues.
RUN_TURNS = 3
RUN_CHARACTERS = {"en": 60, "yue": 24}
KEPT_RUNS = 12


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _runs(session: Session) -> list[str]:
    names = {part for p in session.participants for part in (p.name, *p.name.split()) if part.strip()}
    pattern = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    name = re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])|\W", re.IGNORECASE)
    lines = [name.sub("", turn.dialogue).lower() for turn in session.turns]
    runs = ("|".join(lines[start : start + RUN_TURNS]) for start in range(max(1, len(lines) - RUN_TURNS + 1)))
    return [_digest(run) for run in runs if len(run) >= RUN_CHARACTERS[session.language]]


def marks(session: Session) -> frozenset[str]:
    """What a checkpoint keeps of a dialogue that it saw: its id, and hashes of runs of talk from start to end."""
    runs = _runs(session)
    ids = {f"id:{name}" for name in (session.id, session.origin) if name}
    return frozenset({*ids, *runs[:: max(1, len(runs) // KEPT_RUNS)]})


def all_marks(sessions: Iterable[Session]) -> frozenset[str]:
    return frozenset(mark for session in sessions for mark in marks(session))


def was_seen(session: Session, seen: Set[str]) -> bool:
    return f"id:{session.id}" in seen or f"id:{session.origin}" in seen or not seen.isdisjoint(_runs(session))
