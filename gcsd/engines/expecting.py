"""Guessing a reply from its plan. Most take up a few of a member's words, name them, and end with written ones.

A guess is only read ahead. The model still chooses every token.
"""

import re
from collections.abc import Iterator

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Session
from gcsd.dialogue.text import named_in, split_sentences, word_gap
from gcsd.engines.copying import STOPS, going_on, has_said, rest_of_opening, written_sentences
from gcsd.engines.variety import PAUSES
from gcsd.model.prompts import name_of
from gcsd.model.vocabulary import Vocabulary

COMMA, STOP = {"en": ",", "yue": "，"}, {"en": ".", "yue": "。"}
# A token read on a guess costs about a fifth of a step, so a doubtful guess is kept short.
SURE, DOUBTFUL = 32, 5
MOST_ECHOED = 16  # The reply's last characters, looked for in the member's line.
TAKING_UP = ("follow_up", "bring_in", "lead")
SPEAKS_OF = "講起"  # After a name, it begins about half of the Cantonese replies with those moves.


def _endings(said: str, plan: Plan, session: Session) -> Iterator[str]:
    """The written sentences that are left after the whole sentences `said`, the likeliest wording first."""
    gap, left = word_gap(session.language), [one for one in written_sentences(plan) if not has_said(one, said)]
    unnamed = plan.to and plan.to[0] not in named_in(said, session.participants)
    name = name_of(session.participant(plan.to[0])) + COMMA[session.language] if unnamed else ""
    for start in range(len(left)):
        first, *others = rest = left[start:]
        if plan.move not in ("lead", "bring_in"):
            yield gap.join(rest)
        if name:
            yield gap.join([*rest[:-1], name, rest[-1][0].lower() + rest[-1][1:]])
            yield gap.join([name, first[0].lower() + first[1:], *others])
        yield gap.join(rest)


def _written(text: str, plan: Plan, session: Session) -> Iterator[str]:
    gap = word_gap(session.language)
    if text != plan.opening:
        yield from rest_of_opening(text, plan, gap)
    begun = "" if text.endswith(tuple(STOPS)) else split_sentences(text)[-1]
    said = text.removesuffix(begun)
    for ending in _endings(said, plan, session) if said else ():
        if ending.startswith(begun):
            yield f"{ending.removeprefix(begun) if begun else gap + ending}\n"


def _taken_up(text: str, plan: Plan, session: Session) -> Iterator[str]:
    """The rest of the first sentence."""
    heard, language = session.waiting_turns(), session.language
    if not heard or text.endswith(tuple(STOPS)) or split_sentences(text)[1:]:
        return
    taken = next((turn for turn in reversed(heard) if turn.speaker in plan.to), heard[-1])
    name = name_of(session.participant(taken.speaker))
    credit, naming = name + SPEAKS_OF, f"{COMMA[language]}{word_gap(language)}{name}{STOP[language]}"
    if language == "yue" and plan.move in TAKING_UP and credit.startswith(text):
        yield credit.removeprefix(text)
        return
    if (
        name not in text
        and COMMA[language] in text
        and naming.startswith(begun := text[text.rindex(COMMA[language]) :])
    ):
        yield naming.removeprefix(begun)
    for length in range(min(len(text), MOST_ECHOED), 0, -1):
        if found := re.search(rf"(?i)(?<![a-z]){re.escape(text[-length:])}(?![a-z])([^{PAUSES}]*)", taken.dialogue):
            yield found[1].rstrip() + (naming if language == "en" else STOP[language])
            return


def expected(ids: list[int], plan: Plan, session: Session, vocabulary: Vocabulary) -> list[int]:
    """The tokens that are likely to follow `ids`, the reply so far."""
    for rest in going_on(ids, lambda text: _written(text, plan, session), vocabulary):
        return rest[: DOUBTFUL if vocabulary.decode(ids).endswith(tuple(STOPS)) else SURE]
    return next(going_on(ids, lambda text: _taken_up(text, plan, session), vocabulary), [])[:DOUBTFUL]
