"""The facilitator's next turn: screen the elders, plan, write, and check each sentence before it is shown."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from threading import Event
from typing import get_args

import psutil

from gcsd.dialogue.plan import Override, Plan
from gcsd.dialogue.session import Language, Session, Turn
from gcsd.engines import load_writer
from gcsd.engines.writer import Actor, Listener, Local, Writer
from gcsd.facilitator import safety
from gcsd.facilitator.drafting import fixed_reply, write_reply
from gcsd.facilitator.elders import elder_line
from gcsd.facilitator.needs import is_upset, need_odds
from gcsd.facilitator.planner import plan_turn
from gcsd.facilitator.questions import with_written_words
from gcsd.facilitator.reply import Reply
from gcsd.facilitator.shelf import Shelf
from gcsd.meeting.talking_points import talking_points
from gcsd.model.checkpoint import checkpoint_stamp
from gcsd.model.prompts import name_of
from gcsd.wording import GcsdError, Text

MEMORY_SHARE = 0.4  # Of the computer's, for the weights of the facilitators that stay loaded.
BY_URGENCY = ("emergency", "self_harm", "abuse", "medication")


def safety_check(session: Session) -> Reply | None:
    """The fixed reply, if any line since the facilitator last spoke shows a risk. It needs no facilitator model."""
    waiting = session.waiting_turns()
    places = range(len(session.turns) - len(waiting), len(session.turns))
    earlier = [safety.earlier_lines(session.turns, place) for place in places]
    risks = safety.screen_lines([turn.dialogue for turn in waiting], session.language, earlier)
    hits = [(risk, turn) for risk, turn in zip(risks, waiting, strict=True) if risk]
    if not hits:
        return None
    risk, turn = min(hits, key=lambda hit: BY_URGENCY.index(hit[0]))
    words = safety.safety_reply(risk, name_of(session.participant(turn.speaker)), session.language)
    return Reply(words, Plan("comfort", (turn.speaker,), "distress"), source="safety", risk=risk)


def plan_reply(session: Session, override: Override | None = None) -> Plan:
    """By patterns alone, with no facilitator model."""
    return plan_turn(session, override, is_upset)


def turn_seed(seed: int, session: Session) -> int:
    """One seed for many turns would start every reply from the same random draws, and so with the same words."""
    return zlib.crc32(f"{seed}/{session.id}/{len(session.turns)}".encode())


class Facilitator:
    def __init__(self, name: str, writer: Writer) -> None:
        self.name, self._writer = name, writer
        local = writer if isinstance(writer, Local) else None
        self.memory = local.memory if local else {}
        self.weights = local.source.weights if local else None
        self._reads_cards = local is None or local.source.layout.reads_cards
        self._takes_questions = local is not None and local.source.layout.takes_questions
        for language in get_args(Language) if self._takes_questions else ():
            talking_points(language)  # Now, so that no reply waits for them.

    @property
    def engine(self) -> str:
        return self._writer.engine

    def read_ahead(self, session: Session) -> None:
        self._writer.read_ahead(session)

    def plan(self, session: Session, override: Override | None = None, paced: bool = True) -> Plan:
        listener = self._writer if isinstance(self._writer, Listener) else None
        return plan_turn(session, override, is_upset, listener, paced, partial(need_odds, board=session.board))

    def reply(
        self,
        session: Session,
        override: Override | None = None,
        seed: int | None = None,
        screen: bool = True,
        redraft: bool = True,
    ) -> Reply:
        *_, finished = self.stream(session, override, seed, screen, redraft=redraft)
        return finished

    def stream(
        self,
        session: Session,
        override: Override | None = None,
        seed: int | None = None,
        screen: bool = True,
        stop: Event | None = None,
        unlike: str | None = None,
        redraft: bool = True,
    ) -> Iterator[Reply]:
        """The reply so far, a checked sentence at a time. A new draft replaces the one before.

        The last item is `done`, unless `stop` was set. `screen=False` is the clinician dismissing a false alarm.
        `unlike` is a reply to this turn that they already have. Without `redraft`, the first draft is final.
        """
        if screen and (fixed := safety_check(session)):
            yield fixed
        else:
            yield from self.stream_plan(session, self.plan(session, override), seed, stop, unlike, redraft)

    def stream_plan(
        self,
        session: Session,
        plan: Plan,
        seed: int | None,
        stop: Event | None = None,
        unlike: str | None = None,
        redraft: bool = True,
        start: str = "",
    ) -> Iterator[Reply]:
        """A local model begins its drafts with `start`."""
        plan = with_written_words(plan, session, unlike) if self._takes_questions else replace(plan, question=None)
        empty = Reply("", plan, model=self.name, weights=self.weights, done=False)
        if plan.card and not self._reads_cards:
            return iter([fixed_reply(empty, session, seed or 0)])
        return write_reply(self._writer, session, empty, seed, stop, unlike, redraft, start)

    def speak_as(self, session: Session, seat: str, seed: int | None = None, stop: Event | None = None) -> Turn | None:
        """That elder's next line, marked as a model's. None if it was stopped, or no draft was fit to say."""
        if not isinstance(self._writer, Actor):
            raise GcsdError(
                f"{self.name} has not learned to play elders. Choose starter, one retrained from it, or an endpoint.",
                f"{self.name} 未學過扮演長者。請選擇 starter、由它再訓練的主持，或遠端服務。",
            )
        line = elder_line(self._writer, session, seat, seed, stop)
        return (
            Turn(speaker=seat, dialogue=line, source="model", model=self.name, weights=self.weights) if line else None
        )


_shelf: Shelf[Facilitator] = Shelf(int(MEMORY_SHARE * psutil.virtual_memory().total))


def load_facilitator(name: str, progress: Callable[[Text], None] | None = None) -> Facilitator:
    """`name` is a checkpoint, a base model or an endpoint. The latest stay in memory."""

    def load() -> Facilitator:
        safety.prepare()
        return Facilitator(name, load_writer(name, progress=progress))

    # A deleted checkpoint's name can be given to another.
    return _shelf.get(f"{name} {checkpoint_stamp(name)}", load)
