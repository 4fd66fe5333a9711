"""Written lines for played elders: answers to each ready-made card and its follow-ups, memories, and asides."""

from functools import cache
from typing import NamedTuple

from gcsd.dialogue.session import Language
from gcsd.home import PACKAGE_DATA

NO_CARD = "(no card)"
WELCOME, CARD, MEMORY, ASIDE = "welcome", "card", "memory", "aside"  # Any other row is named by a follow-up.


class Answers(NamedTuple):
    fluent: list[str]
    brief: list[str]


def _row(line: str) -> tuple[str, Answers]:
    name, lines = line.split("|", 1)
    return name.strip(), Answers(*([*map(str.strip, part.split("|"))] for part in lines.split("||")))


@cache
def card_answers(language: Language) -> dict[str, dict[str, Answers]]:
    """Each block of the file is a card's text, and then rows of `name | fluent | fluent || brief | brief`."""
    blocks = (PACKAGE_DATA / "answers" / f"{language}.txt").read_text(encoding="utf-8").strip().split("\n\n")
    return {text: dict(map(_row, rows)) for text, *rows in map(str.splitlines, blocks)}
