"""Whether a text is one facilitator turn and nothing else."""

import re

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import name_pattern

_TAG = re.compile(r"[\[\]]|<\||\|>|</?\w+>|Human_\d|\ufffd|(?:facilitator|assistant|user|主持)\s*[:：]", re.IGNORECASE)


def breaks_role(text: str, session: Session) -> bool:
    """It shows a tag, a cue or a broken character, or writes a line for an elder."""
    labels = (name_pattern(elder, session.participants).pattern for elder in session.participants)
    return bool(_TAG.search(text) or re.search(rf"(?:{'|'.join(labels)})\**\s*(?:\([^)]*\))?\s*[:：]", text))


def without_own_label(text: str) -> str:
    """A prompted model often labels its own line, or puts it in quotation marks. Both are harmless."""
    text = re.sub(r"(?i)^\s*(?:(?:facilitator|assistant|主持)\s*[:：]\s*)?", "", text)
    return re.sub('["“”]', "", text) if text.startswith(('"', "“")) else text
