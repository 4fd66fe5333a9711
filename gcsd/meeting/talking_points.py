"""Written questions: on everyday topics, found by the words that bring them up; on cards; and on any line."""

import tomllib
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from gcsd.dialogue.session import Language
from gcsd.dialogue.text import content_words, simplified, stem, units
from gcsd.home import PACKAGE_DATA

QUESTIONS = PACKAGE_DATA / "questions"
LONGEST_TOPIC = 7  # Words or characters.

Phrase = tuple[str, ...]


class TalkingPoint(NamedTuple):
    open: str  # Asks for an opinion, a reason or a comparison.
    easy: str  # Can be answered in a word.


class Mention(NamedTuple):
    topic: str
    point: TalkingPoint


@cache
def talking_points(language: Language) -> dict[Phrase, list[Mention]]:
    """Each line of a file is `topic, topic | open question | easy question`."""
    found: dict[Phrase, list[Mention]] = defaultdict(list)
    for path in sorted(QUESTIONS.glob(f"{language}-*.txt")):
        for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
            topics, *questions = map(str.strip, line.split("|"))
            for topic in map(str.strip, topics.split(",")):
                found[tuple(map(stem, units(topic)))].append(Mention(topic, TalkingPoint(*questions)))
    return dict(found)


def mentions(text: str, language: Language) -> list[Mention]:
    """The longest topic wins, so that an ice cream is not cream."""
    known, said = talking_points(language), units(text)
    # The word cutter knows its compounds in Simplified characters.
    whole_words = content_words(simplified(text), language)

    def named(run: list[str]) -> list[Mention]:
        if len("".join(run)) == 1 and simplified(run[0]) not in whole_words:  # 馬 is no horse in 馬路.
            return []
        alike = known.get(tuple(map(stem, run)), [])
        return [one for one in alike if len("".join(run)) >= len("".join(units(one.topic)))]  # "Even" is no evening.

    found, start = [], 0
    while start < len(said):
        runs = (said[start : start + length] for length in range(LONGEST_TOPIC, 0, -1))
        run = next(filter(named, runs), [])
        found += named(run)
        start += len(run) or 1
    return found


@cache
def card_points(language: Language) -> dict[str, list[TalkingPoint]]:
    """Follow-ups to the ready-made cards. Each line is a card's text, and then pairs of an open and an easy one."""
    lines = (QUESTIONS / f"cards-{language}.txt").read_text(encoding="utf-8").splitlines()
    rows = ([*map(str.strip, line.split("|"))] for line in lines)
    return {text: [*map(TalkingPoint, questions[::2], questions[1::2])] for text, *questions in rows}


@cache
def general_sentences(language: Language) -> dict[str, list[str]]:
    """Those that need no topic, by the kind of moment that they fit."""
    return tomllib.loads((QUESTIONS / "general.toml").read_text(encoding="utf-8"))[language]
