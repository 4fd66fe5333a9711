"""The starter corpus: model-written dialogues with fixed splits (docs/facilitator.md)."""

from functools import cache
from typing import Literal

from gcsd.dialogue.files import read_sessions
from gcsd.dialogue.session import Language, Session
from gcsd.home import PACKAGE_DATA

Split = Literal["train", "dev", "test"]


@cache
def starter_sessions(language: Language, split: Split) -> tuple[Session, ...]:
    return tuple(read_sessions(PACKAGE_DATA / "corpus" / f"{language}-{split}.jsonl"))


def is_excerpt(session: Session) -> bool:
    """One of the pieces of meetings in which the elders are hard to follow."""
    return session.id.startswith(f"{session.language}-x")
