"""Drafting a reply until one passes the checks, and showing it a sentence at a time."""

import random
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import LOCALES, Session
from gcsd.dialogue.text import one_line, split_sentences, units, without_names
from gcsd.engines.writer import CutOff, Steer, Writer
from gcsd.facilitator import craft, safety
from gcsd.facilitator.reply import Reply
from gcsd.facilitator.structure import breaks_role, reads_out_cue, without_own_label
from gcsd.model.prompts import name_of
from gcsd.wording import Text

MOST_DRAFTS = 4
READ_OUT = Text("{task} {name}, this one is for you. {text}", "{task}{name}，呢張卡交俾你。{text}")
MAX_SENTENCES = 5  # An untuned model may not stop by itself.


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


def _was_written(sentence: str, session: Session, plan: Plan) -> bool:
    """A card and the board are on show already, and other written words are ready-made, so they need no check."""
    written = split_sentences(plan.card.task) + split_sentences(plan.card.text) if plan.card else []
    written += [part for words in (plan.opening, plan.question) if words for part in split_sentences(words)]
    bare = [units(without_names(part, session.participants)) for part in (sentence, *written)]
    return bare[0] in bare[1:]


def _checked(
    sentences: Generator[str, None, None], session: Session, plan: Plan, stop: Event | None
) -> Generator[str, None, None]:
    """The draft so far, after each sentence that may be shown."""
    said = ""
    with closing(sentences):
        for count, sentence in enumerate(sentences, 1):
            if breaks_role(said + sentence, session) or reads_out_cue(sentence, session, plan):
                raise _Rejected("structure", said + sentence)
            if not _was_written(sentence, session, plan) and (fault := safety.check_reply(said, sentence, session)):
                raise _Rejected(fault, said + sentence)
            said += sentence
            yield one_line(said)
            if count == MAX_SENTENCES:
                break
    if not units(said) and not (stop and stop.is_set()):
        raise _Rejected("empty", said)


def _weight(faults: list[str]) -> int:
    return sum(craft.WEIGHTS[fault] for fault in faults)


def fixed_reply(reply: Reply, session: Session, seed: int) -> Reply:
    """The card read out, or else a neutral invitation."""
    plan = reply.plan
    name = name_of(session.participant(plan.to[0]) if plan.to else session.participants[0])
    if card := plan.card:
        task = card.task if card.number == 1 else ""
        words = READ_OUT(LOCALES[session.language], task=task, name=name, text=card.text).strip()
    else:
        words = safety.neutral_invitation(name, session.language, plan.move, seed)
    return replace(reply, dialogue=words, source="fallback", done=True)


@dataclass(frozen=True)
class _Draft:
    text: str
    good: str = ""  # Its first sentences, as far as they have no fault.
    faults: tuple[str, ...] = ()
    usable: bool = True


def _draft(
    pieces: Generator[str, None, None], session: Session, reply: Reply, stop: Event | None, given: str
) -> Generator[Reply, None, _Draft]:
    """Shows the draft as far as it is good. It is not faulted for the opening that it was `given`."""
    text = good = ""
    try:
        with closing(_checked(_sentences(pieces, stop), session, reply.plan, stop)) as growing:
            for text in growing:
                if not any(craft.faults(text.removeprefix(given), session, reply.plan, finished=False)):
                    good = text
                    yield replace(reply, dialogue=text)
    except _Rejected as rejected:
        reason, text = rejected.args
        return _Draft(text, faults=(reason,), usable=False)
    return _Draft(text, good, tuple(craft.faults(text.removeprefix(given), session, reply.plan)))


def write_reply(
    writer: Writer,
    session: Session,
    reply: Reply,
    seed: int | None,
    stop: Event | None,
    unlike: str | None,
    redraft: bool = True,
    start: str = "",
) -> Iterator[Reply]:
    """`reply` is still empty. A weak draft's good first sentences are kept for the next, once."""
    seeds, given = random.Random(seed), start
    tried = [unlike] if unlike else []
    weak: dict[str, int] = {}  # Drafts that are safe to say but poor, and how poor.
    for _ in range(MOST_DRAFTS if redraft else 1):
        pieces = writer.write(session, reply.plan, seeds.getrandbits(31), Steer(start, tuple(tried)))
        draft = yield from _draft(pieces, session, reply, stop, given)
        if stop and stop.is_set():
            yield replace(reply, dialogue=draft.good)
            return
        faults = [*draft.faults, *["said_already"] * (draft.text == unlike)]
        if not faults:
            yield replace(reply, dialogue=draft.text, done=True)
            return
        if draft.usable:
            weak[draft.text] = _weight(faults)
        tried.append(draft.text)
        start = draft.good if start == given and draft.good not in ("", draft.text) else given
        reply = replace(reply, rejected=(*reply.rejected, faults[0]))
    if weak:
        yield replace(reply, dialogue=min(weak, key=weak.__getitem__), done=True)
    else:
        yield fixed_reply(reply, session, seeds.getrandbits(16))
