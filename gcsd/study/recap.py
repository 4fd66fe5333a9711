"""Looking back on a conversation: the principles that were aimed at, and the talk as plain text."""

from collections import Counter

from gcsd.dialogue.cst import PRINCIPLES, THEMES
from gcsd.dialogue.session import Session
from gcsd.model.planner import describe_turn
from gcsd.wording import Locale, Text

FACILITATOR = Text("Facilitator", "主持")


def principles_aimed_at(session: Session) -> Counter[str]:
    """As recorded with each facilitator's turn, or else those of the move that its words make."""
    aims: Counter[str] = Counter()
    for index, turn in enumerate(session.turns):
        if turn.is_facilitator and turn.source != "safety":
            aims.update(key for key in turn.principles or describe_turn(session, index).principles if key in PRINCIPLES)
    return aims


def theme_of(session: Session) -> Text:
    return THEMES.get(session.theme, Text(session.theme or "No theme", session.theme or "沒有主題"))


def plain_transcript(session: Session, locale: Locale) -> str:
    """For reading and printing, with a BOM so that Windows opens Chinese correctly."""
    names = {elder.speaker: elder.name for elder in session.participants}
    lines = [
        f"{names.get(turn.speaker, FACILITATOR(locale))}: {' '.join(turn.dialogue.split())}" for turn in session.turns
    ]
    return "\ufeff" + "\r\n".join([theme_of(session)(locale), "", *lines, ""])
