"""The facilitator's next turn: screen the elders, plan, write, and check each sentence before it is shown."""

import zlib
from collections import OrderedDict
from collections.abc import Callable, Iterator
from threading import Event, Lock

from gcsd.dialogue.session import Session
from gcsd.facilitator import safety
from gcsd.facilitator.drafting import write_reply
from gcsd.facilitator.engines import load_writer
from gcsd.facilitator.reply import Reply, Writer
from gcsd.facilitator.upset import is_upset
from gcsd.model.planner import Override, Plan, plan_turn
from gcsd.model.prompts import name_of
from gcsd.wording import Text

LOADED_AT_ONCE = 2  # Enough for compare mode.
BY_URGENCY = ("emergency", "self_harm", "abuse", "medication")


def safety_check(session: Session) -> Reply | None:
    """The fixed reply, if any line since the facilitator last spoke shows a risk. It needs no facilitator model."""
    waiting = session.waiting_turns()
    risks = safety.screen_lines([turn.dialogue for turn in waiting], session.language)
    hits = [(risk, turn) for risk, turn in zip(risks, waiting, strict=True) if risk]
    if not hits:
        return None
    risk, turn = min(hits, key=lambda hit: BY_URGENCY.index(hit[0]))
    words = safety.safety_reply(risk, name_of(session.participant(turn.speaker)), session.language)
    return Reply(words, Plan("comfort", (turn.speaker,), "distress"), source="safety", risk=risk)


def plan_reply(session: Session, override: Override | None = None) -> Plan:
    return plan_turn(session, override, is_upset)


def turn_seed(seed: int, session: Session) -> int:
    """One seed for many turns would start every reply from the same random draws, and so with the same words."""
    return zlib.crc32(f"{seed}/{session.id}/{len(session.turns)}".encode())


class Facilitator:
    def __init__(self, name: str, writer: Writer) -> None:
        self.name, self._writer = name, writer

    @property
    def engine(self) -> str:
        return self._writer.engine

    def read_ahead(self, session: Session) -> None:
        self._writer.read_ahead(session)

    def reply(
        self, session: Session, override: Override | None = None, seed: int | None = None, screen: bool = True
    ) -> Reply:
        *_, finished = self.stream(session, override, seed, screen)
        return finished

    def stream(
        self,
        session: Session,
        override: Override | None = None,
        seed: int | None = None,
        screen: bool = True,
        stop: Event | None = None,
        unlike: str | None = None,
    ) -> Iterator[Reply]:
        """The reply so far, a checked sentence at a time. A new draft replaces the one before.

        The last item is `done`, unless `stop` was set. `screen=False` is the clinician dismissing a false alarm.
        `unlike` is a reply to this turn that they already have.
        """
        if screen and (fixed := safety_check(session)):
            yield fixed
        else:
            yield from self.stream_plan(session, plan_reply(session, override), seed, stop, unlike)

    def stream_plan(
        self, session: Session, plan: Plan, seed: int | None, stop: Event | None = None, unlike: str | None = None
    ) -> Iterator[Reply]:
        return write_reply(self._writer, session, Reply("", plan, model=self.name, done=False), seed, stop, unlike)


_loaded: OrderedDict[str, Facilitator] = OrderedDict()
_loading = Lock()


def load_facilitator(name: str, progress: Callable[[Text], None] | None = None) -> Facilitator:
    """`name` is a checkpoint, a base model or an endpoint. The latest few stay in memory."""
    with _loading:
        if name not in _loaded:
            safety.prepare()
            _loaded[name] = Facilitator(name, load_writer(name, progress=progress))
        _loaded.move_to_end(name)
        while len(_loaded) > LOADED_AT_ONCE:
            _loaded.popitem(last=False)
        return _loaded[name]
