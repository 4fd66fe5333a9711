"""The facilitator's next turn: screen the elders, plan, write, and check each sentence before it is shown."""

import random
import zlib
from collections import OrderedDict
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from threading import Event, Lock

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import one_line, split_sentences, units
from gcsd.facilitator import craft, safety
from gcsd.facilitator.engines import load_writer
from gcsd.facilitator.reply import CutOff, Reply, Writer
from gcsd.facilitator.structure import breaks_role, reads_out_cue, without_own_label
from gcsd.facilitator.upset import is_upset
from gcsd.model.planner import Override, Plan, plan_turn
from gcsd.model.prompts import name_of
from gcsd.wording import Text

DRAFTS = 4
PATIENCE = 300  # Bytes of weak drafts, after which the best is used: a wordy model must not keep the room waiting.
MAX_SENTENCES = 4  # An untuned model may not stop by itself.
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


class _Rejected(Exception):
    """The draft may not be shown. The arguments are why, and its words so far."""


def _sentences(pieces: Generator[str, None, None], stop: Event | None) -> Generator[str, None, None]:
    written, given = "", 0
    try:
        with closing(pieces):
            for piece in pieces:
                if stop and stop.is_set():
                    return
                written += piece
                whole = split_sentences(without_own_label(written))[:-1]
                yield from whole[given:]
                given = len(whole)
    except CutOff as error:
        raise _Rejected("cut_off", written) from error
    yield from filter(str.strip, split_sentences(without_own_label(written))[given:])


def _checked(sentences: Generator[str, None, None], session: Session, plan: Plan, stop: Event | None) -> Iterator[str]:
    """The draft so far, after each sentence that may be shown."""
    said = ""
    with closing(sentences):
        for count, sentence in enumerate(sentences, 1):
            if breaks_role(said + sentence, session) or reads_out_cue(sentence, session, plan):
                raise _Rejected("structure", said + sentence)
            if fault := safety.check_reply(said, sentence, session):
                raise _Rejected(fault, said + sentence)
            said += sentence
            yield one_line(said)
            if count == MAX_SENTENCES:
                break
    if not units(said) and not (stop and stop.is_set()):
        raise _Rejected("empty", said)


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
        seeds, tried = random.Random(seed), [unlike] if unlike else []
        reply = Reply("", plan, model=self.name, done=False)
        weak: dict[str, int] = {}  # Drafts that are safe to say but poor, and how poor.
        for _ in range(DRAFTS):
            pieces = self._writer.write(session, plan, seeds.getrandbits(31), tuple(tried))
            try:
                for text in _checked(_sentences(pieces, stop), session, plan, stop):
                    if not any(craft.faults(text, session, plan, finished=False)):
                        reply = replace(reply, dialogue=text)
                        yield reply
            except _Rejected as rejected:
                reason, text = rejected.args
            else:
                if stop and stop.is_set():
                    yield reply
                    return
                if not (faults := [*craft.faults(text, session, plan), *["said_already"] * (text == unlike)]):
                    yield replace(reply, done=True)
                    return
                reason, weak[text] = faults[0], sum(craft.WEIGHTS[fault] for fault in faults)
            tried.append(text)
            reply = replace(reply, dialogue="", rejected=(*reply.rejected, reason))
            if len("".join(weak).encode()) > PATIENCE:
                break
        if weak:
            yield replace(reply, dialogue=min(weak, key=weak.__getitem__), done=True)
            return
        name = name_of(session.participant(plan.to[0]) if plan.to else session.participants[0])
        words = safety.neutral_invitation(name, session.language, plan.move or "bring_in", seeds.getrandbits(16))
        yield replace(reply, dialogue=words, source="fallback", done=True)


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
