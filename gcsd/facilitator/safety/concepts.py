"""Groups of words with one meaning, shared by both languages, so that each learns from the other's examples."""

import re
import tomllib
from functools import cache

from gcsd.dialogue.text import converter
from gcsd.facilitator.safety.spelling import SAFETY_DATA, spelling


def pattern(en: str, yue: str) -> re.Pattern[str]:
    """To be matched against `spelling(text)`. English matches from the start of a word."""
    return re.compile(rf"(?<![a-z])(?:{en})|{converter('t2s').convert(yue)}", re.ASCII)


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    groups = tomllib.loads((SAFETY_DATA / "concepts.toml").read_text(encoding="utf-8"))
    return {name: pattern(**group) for name, group in groups.items()}


def concepts(text: str) -> list[str]:
    text = spelling(text)
    return [name for name, words in _patterns().items() if words.search(text)]
