"""Guessing a reply from its plan. Most take up a few of a member's words, name them, and end with written ones.

A guess is only read ahead, and never changes the reply.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import islice

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Language, Move, Session, Turn
from gcsd.dialogue.starter import finishing_stage
from gcsd.dialogue.text import named_in, split_sentences, word_gap
from gcsd.engines.copying import STOPS, going_on, has_said, rest_of_opening, written_sentences
from gcsd.engines.phrasebook import Guess
from gcsd.engines.variety import PAUSES
from gcsd.model.prompts import name_of
from gcsd.model.vocabulary import Vocabulary

COMMA, STOP = {"en": ",", "yue": "，"}, {"en": ".", "yue": "。"}
# Roughly how often each kind of guess is right, in the meetings that `starter` has led.
BEGUN_SENTENCE, NEXT_SENTENCE, NAMING, ECHO = 0.99, 0.75, 0.87, 0.6
FORMULAIC_STAGES = (8, 9)
UNSEEN = 0.7  # Added to a count of replies, for the ways of going on that none of them took.
MOST_ECHOED = 16  # The reply's last characters, looked for in the member's line.
TAKING_UP = ("follow_up", "bring_in", "lead")
SPEAKS_OF = "講起"  # After a name, it begins about half of the Cantonese replies with those moves.

_LETTER = re.compile("[a-zA-Z]")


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
            yield f"{ending.removeprefix(begun) if begun or said.endswith(' ') else gap + ending}\n"


def _taken(to: Sequence[str], session: Session) -> Turn | None:
    """The line that a reply's first sentence takes up."""
    heard = session.waiting_turns()[::-1]
    return next((turn for turn in heard if turn.speaker in to), heard[0]) if heard else None


def _taking_up(text: str, plan: Plan, session: Session) -> Turn | None:
    return None if text.endswith(tuple(STOPS)) or split_sentences(text)[1:] else _taken(plan.to, session)


def _naming(text: str, plan: Plan, session: Session) -> Iterator[str]:
    """The member's name: after a comma in the first sentence, or at the head of a Cantonese one."""
    if taken := _taking_up(text, plan, session):
        name, language = name_of(session.participant(taken.speaker)), session.language
        if language == "yue" and plan.move in TAKING_UP and (name + SPEAKS_OF).startswith(text):
            yield (name + SPEAKS_OF).removeprefix(text)
        naming, (before, comma, begun) = word_gap(language) + name + STOP[language], text.rpartition(COMMA[language])
        if comma and name not in before and naming.startswith(begun):
            yield naming.removeprefix(begun)


def _echo(text: str, plan: Plan, session: Session) -> Iterator[str]:
    """The rest of the member's clause, where the first sentence has begun to repeat it."""
    taken, said = _taking_up(text, plan, session), text.lower()
    line = taken.dialogue if taken else ""
    for length in range(min(len(text), MOST_ECHOED), 0, -1):
        start = line.lower().find(said[-length:])
        if start >= 0 and not _LETTER.search(line[:start][-1:] + line[start + length :][:1]):
            clause = re.split(f"[{PAUSES}]", line[start + length :])[0]
            yield clause.rstrip() + (COMMA["en"] if session.language == "en" else STOP["yue"])
            return


@cache
def first_sentences(language: Language) -> dict[Move | None, Counter[tuple[str, ...]]]:
    """How the corpus's last stages begin a reply, by its move. Each is cut where the member is named."""
    found: dict[Move | None, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for session in (session for stage in FORMULAIC_STAGES for session in finishing_stage(stage, language)):
        for index, turn in enumerate(session.turns):
            if turn.move and (taken := _taken(turn.to or (), session.before(index))):
                name = name_of(session.participant(taken.speaker))
                found[turn.move][tuple(split_sentences(turn.dialogue)[0].strip().split(name))] += 1
    return dict(found)


class Expectation:
    """Of one reply."""

    def __init__(self, plan: Plan, session: Session, vocabulary: Vocabulary) -> None:
        self._plan, self._session, self._vocabulary = plan, session, vocabulary
        self._beginnings: list[tuple[list[int], int]] = []
        if taken := _taken(plan.to, session):
            name, gap = name_of(session.participant(taken.speaker)), word_gap(session.language)
            usual = first_sentences(session.language).get(plan.move, Counter())
            self._beginnings = [(vocabulary.encode(gap + name.join(cut)), count) for cut, count in usual.items()]

    def guesses(self, ids: list[int]) -> Iterator[Guess]:
        """Tokens that may follow `ids`, the reply so far."""
        plan, session, words = self._plan, self._session, self._vocabulary
        for rest in islice(going_on(ids, lambda text: _written(text, plan, session), words), 1):
            yield Guess(NEXT_SENTENCE if words.decode(ids).endswith(tuple(STOPS)) else BEGUN_SENTENCE, rest[0])
        for ways, chance in ((_naming, NAMING), (_echo, ECHO)):
            for rest in islice(going_on(ids, partial(ways, plan=plan, session=session), words), 1):
                yield Guess(chance, rest[0])
        sequels: Counter[int] = Counter()
        for beginning, count in self._beginnings:
            if len(beginning) > len(ids) and beginning[: len(ids)] == ids:
                sequels[beginning[len(ids)]] += count
        for token, count in sequels.most_common(1):
            yield Guess(count / (sequels.total() + UNSEEN), token)
