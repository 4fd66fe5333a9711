"""A line for an elder whom a model plays."""

import random
from contextlib import closing
from itertools import islice
from threading import Event

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import name_pattern, one_line, units
from gcsd.engines.writer import Actor, CutOff, Reader
from gcsd.facilitator import craft, safety
from gcsd.facilitator.elder_answers import written_lines
from gcsd.facilitator.structure import breaks_role

ATTEMPTS = 4
RECENT_TURNS = 8
READ = 3  # Written lines that the model chooses among.


def _echoes(line: str, session: Session) -> bool:
    """It is a recent line again, or holds more than a phrase of one."""
    words, length = units(line), craft.PHRASE[session.language] + 1
    own = set(craft.runs(words, length))
    heard = (units(turn.dialogue) for turn in session.turns[-RECENT_TURNS:])
    return any(words == other or not own.isdisjoint(craft.runs(other, length)) for other in heard)


def _is_fit(line: str, session: Session, seat: str) -> bool:
    """It is this elder's own, is not another's line again, and holds no risk, which comes only when asked for."""
    if not units(line) or breaks_role(line, session):
        return False
    if name_pattern(session.participant(seat), session.participants).search(line):
        return False  # Nobody calls themselves by name: this is someone speaking to them.
    if craft.loops(line, session.language) or _echoes(line, session):
        return False
    earlier = [turn.dialogue for turn in session.turns[-RECENT_TURNS:] if turn.speaker == seat]
    return safety.screen_lines([line], session.language, [earlier]) == [None]


def _chosen(reader: Reader, session: Session, seat: str, chance: random.Random, stop: Event | None) -> str | None:
    written = written_lines(session, seat)
    fit = (line for line in chance.sample(written, len(written)) if _is_fit(line, session, seat))
    odds = {line: reader.line_odds(session, seat, line) for line in islice(fit, READ) if not (stop and stop.is_set())}
    return max(odds, key=odds.__getitem__, default=None)


def elder_line(actor: Actor, session: Session, seat: str, seed: int | None, stop: Event | None) -> str | None:
    """A written answer where there is one to choose, and otherwise the model's own words."""
    seeds = random.Random(seed)
    chosen = _chosen(actor, session, seat, seeds, stop) if isinstance(actor, Reader) else None
    if stop and stop.is_set():
        return None
    if chosen:
        return chosen
    for _ in range(ATTEMPTS):
        line = ""
        try:
            with closing(actor.speak_as(session, seat, seeds.getrandbits(31))) as pieces:
                for piece in pieces:
                    if stop and stop.is_set():
                        return None
                    line += piece
        except CutOff:
            continue
        if _is_fit(one_line(line), session, seat):
            return one_line(line)
    return None
