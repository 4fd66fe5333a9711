"""Talk to measure on, made from the starter corpus."""

import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import cycle, islice, pairwise

from gcsd.dialogue.plan import Override, Plan
from gcsd.dialogue.session import Language, Session, Turn
from gcsd.dialogue.starter import Split, starter_sessions
from gcsd.dialogue.text import name_pattern
from gcsd.engines.local import LocalWriter
from gcsd.engines.runner import Floats
from gcsd.engines.writer import FREELY, Steer
from gcsd.facilitator.facilitator import Facilitator, plan_reply
from gcsd.model.checkpoint import Sampling
from gcsd.wording import GcsdError

NEW_TOKENS = 40
REPLY_TOKENS = 35
MEETINGS_SEARCHED = 60  # For replies of that length: most are shorter.


def meetings(split: Split = "dev", language: Language = "en", cards: bool = False) -> list[Session]:
    sessions = starter_sessions(language, split)
    return (
        [s for s in sessions if s.activity] if cards else [s for s in sessions if len(s.turns) > 30 and not s.activity]
    )


def _recast(meeting: Session, group: Session) -> Iterator[Turn]:
    parts = dict(zip(meeting.participants, cycle(group.participants), strict=False))
    seats = {old.speaker: new.speaker for old, new in parts.items()}
    for turn in meeting.turns:
        words = turn.dialogue
        for old, new in parts.items():
            words = name_pattern(old, meeting.participants).sub(new.name, words)
        to = turn.to and [seats[seat] for seat in turn.to]
        yield turn.replace(speaker=seats.get(turn.speaker, turn.speaker), dialogue=words, to=to)


def long_talk(turns: int, number: int = 0, language: Language = "en", cards: bool = False) -> Session:
    """Meetings one after another, all played by one group. Each `number` has another group and another start."""
    held = meetings("dev", language, cards)
    ordered = held[number % len(held) :] + held[: number % len(held)]
    played = (turn for meeting in cycle(ordered) for turn in _recast(meeting, ordered[0]))
    # The number is in the prompt's first line, so that no conversation can borrow another's cache.
    return ordered[0].replace(id=f"bench-{number}", theme=f"Meeting {number}", turns=list(islice(played, turns)))


def full_window(writer: LocalWriter, talk: Session) -> Session:
    """The talk up to where its window is fullest."""
    windows = writer.context(talk).windows({index for index, turn in enumerate(talk.turns) if turn.is_facilitator})
    return talk.before(windows[0].targets[-1].turn)


class ScriptedWriter(LocalWriter):
    """Does all the work of a reply, sampling included, and then says what it was told to.

    Replies then have the same length on every engine, and real wording even from random weights.
    """

    def __init__(self, writer: LocalWriter) -> None:
        vars(self).update(vars(writer))
        self.script: list[int] = []
        self.moments: list[float] = []  # When each token was chosen.

    def rehearse(self, words: str) -> None:
        encode, script = self.vocabulary.encode, self.source.layout.is_script
        self.script = encode(f" {words}\n") if script else [*encode(words), self.vocabulary.end_of_reply]
        self.moments = []

    def write(self, session: Session, plan: Plan, seed: int, steer: Steer = FREELY) -> Generator[str, None, None]:
        return super().write(session, plan, seed)  # The script has its own start.

    def choose(self, logits: Floats, sampling: Sampling, seed: int, position: int) -> int:
        super().choose(logits, sampling, seed, position)
        self.moments.append(time.perf_counter())
        return self.script[position]


@dataclass(frozen=True)
class Case:
    """A new line after the shared history, and the reply to it."""

    session: Session
    override: Override
    reply: str

    @property
    def plan(self) -> Plan:
        return plan_reply(self.session, self.override)


def override_for(turn: Turn) -> Override:
    return Override(turn.move, turn.to[0] if turn.to else None)


class _Reciter:
    engine = ""

    def __init__(self, words: str) -> None:
        self._words = words

    def write(self, session: Session, plan: Plan, seed: int, steer: Steer = FREELY) -> Generator[str, None, None]:
        yield self._words

    def read_ahead(self, session: Session) -> None:
        """There is nothing to read."""


def passes_checks(case: Case) -> bool:
    """A script that the app rejected would be written several times over, or not at all."""
    reciter = Facilitator("", _Reciter(case.reply))
    reply = reciter.reply(case.session, case.override, seed=0)
    return reply.source == "model" and not reply.rejected


def history_of(writer: LocalWriter, tokens: int) -> Session:
    """The start of the long talk that is nearest to `tokens` tokens and ends with a reply."""
    talk = long_talk(90)
    starts = [talk.before(index + 1) for index, turn in enumerate(talk.turns) if turn.is_facilitator]
    return min(starts, key=lambda start: abs(len(writer.context(start).history().ids) - tokens))


def history_and_cases(writer: LocalWriter, tokens: int, count: int) -> tuple[Session, list[Case]]:
    """A history of about `tokens` tokens, and the endings that come nearest to 40 new tokens and a reply of 35."""
    history = history_of(writer, tokens)
    held = len(writer.context(history).history().ids)
    cases = [
        Case(history.replace(turns=[*history.turns, line]), override_for(reply), reply.dialogue)
        for meeting in meetings("train")[:MEETINGS_SEARCHED]
        for line, reply in pairwise(_recast(meeting, history))
        if reply.is_facilitator and not line.is_facilitator
    ]

    def misfit(case: Case) -> int:
        return abs(len(writer.vocabulary.encode(case.reply)) - REPLY_TOKENS)

    def distance(case: Case) -> int:
        new = len(writer.context(case.session).prompt(case.plan).ids) - held
        return abs(new - NEW_TOKENS) + 4 * misfit(case)

    nearest = sorted(sorted(cases, key=misfit)[: 20 * count], key=distance)
    if not (chosen := list(islice(filter(passes_checks, nearest), count))):
        raise GcsdError("The app's checks reject every scripted reply, so there is nothing to time.")
    return history, chosen
