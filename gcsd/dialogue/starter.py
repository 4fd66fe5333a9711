"""The starter corpus: model-written dialogues with fixed splits (docs/facilitator.md)."""

from functools import cache
from typing import Literal

from gcsd.dialogue.files import read_sessions
from gcsd.dialogue.session import Language, Session
from gcsd.home import PACKAGE_DATA

Split = Literal["train", "dev", "test"]
LAST_STAGE = 9


@cache
def starter_sessions(language: Language, split: Split) -> tuple[Session, ...]:
    return tuple(read_sessions(PACKAGE_DATA / "corpus" / f"{language}-{split}.jsonl"))


@cache
def finishing_sessions() -> tuple[Session, ...]:
    """What `starter` learned last: its own meetings corrected, and drills of the moments that it got wrong."""
    files = sorted((PACKAGE_DATA / "corpus" / "finishing").glob("*.jsonl"))
    return tuple(session for path in files for session in read_sessions(path))


def finishing_stage(number: int, language: Language) -> list[Session]:
    sessions = read_sessions(PACKAGE_DATA / "corpus" / "finishing" / f"stage{number}.jsonl")
    return [session for session in sessions if session.language == language]


def last_sessions(language: Language) -> list[Session]:
    """Those that set how `starter` words its replies."""
    return finishing_stage(LAST_STAGE, language)
