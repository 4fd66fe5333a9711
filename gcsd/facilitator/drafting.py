"""Drafting a reply until one passes the checks, and showing it a sentence at a time."""

import random
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from threading import Event

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import one_line, split_sentences, units
from gcsd.facilitator import craft, safety, tact
from gcsd.facilitator.reply import CutOff, Reply, Steer, Writer
from gcsd.facilitator.structure import breaks_role, reads_out_cue, without_own_label
from gcsd.model.planner import Plan
from gcsd.model.prompts import name_of

MOST_DRAFTS = 8
MOST_UNUSABLE = 4
PATIENCE = 300  # New bytes in weak drafts, after which the best is used: a wordy model must not keep the room waiting.
TRIES_PER_START = 3  # Good sentences may still lead only to poor ones.
MAX_SENTENCES = 4  # An untuned model may not stop by itself.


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


def _checked(
    sentences: Generator[str, None, None], session: Session, plan: Plan, stop: Event | None
) -> Generator[str, None, None]:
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


def _weight(faults: list[str]) -> int:
    return sum(craft.WEIGHTS[fault] for fault in faults)


def _can_end_with(start: str, session: Session, plan: Plan) -> bool:
    """Comfort and answers need no question, so a poor one at their end can just be left off."""
    whole = plan.move in ("comfort", "answer") and len(split_sentences(start)) > 1
    return whole and not any(craft.faults(start, session, plan))


def _fallback(reply: Reply, session: Session, seed: int) -> Reply:
    plan = reply.plan
    name = name_of(session.participant(plan.to[0]) if plan.to else session.participants[0])
    words = safety.neutral_invitation(name, session.language, plan.move or "bring_in", seed)
    return replace(reply, dialogue=words, source="fallback", done=True)


def write_reply(
    writer: Writer, session: Session, reply: Reply, seed: int | None, stop: Event | None, unlike: str | None
) -> Iterator[Reply]:
    """`reply` is still empty. A weak draft's good first sentences are kept for the next."""
    plan, seeds = reply.plan, random.Random(seed)
    lead_in = tact.lead_in(session, plan)
    starts, tried = [lead_in], [unlike] if unlike else []
    weak: dict[str, int] = {}  # Drafts that are safe to say but poor, and how poor.
    unusable = spent = 0
    while len(starts) <= MOST_DRAFTS and unusable < MOST_UNUSABLE and spent <= PATIENCE:
        pieces = writer.write(session, plan, seeds.getrandbits(31), Steer(starts[-1], tuple(tried)))
        good, beaten = "", False
        try:
            with closing(_checked(_sentences(pieces, stop), session, plan, stop)) as growing:
                for text in growing:
                    if not (faults := list(craft.faults(text, session, plan, finished=False))):
                        good = text
                        yield replace(reply, dialogue=text)
                    elif beaten := bool(weak) and _weight(faults) >= min(weak.values()):
                        break  # It cannot become the best, so its end is not worth the wait.
        except _Rejected as rejected:
            reason, text = rejected.args
            unusable, good = unusable + 1, ""
        else:
            if stop and stop.is_set():
                yield replace(reply, dialogue=good)
                return
            if good != unlike and _can_end_with(good, session, plan):
                text, beaten = good, False
            if not beaten:
                faults = list(craft.faults(text, session, plan))
                if text == unlike:
                    faults.append("said_already")
                if not faults:
                    yield replace(reply, dialogue=text, done=True)
                    return
                weak[text] = _weight(faults)
            reason, spent = faults[0], spent + len(text.removeprefix(starts[-1]).encode())
        tried.append(text)
        starts.append(good if good not in ("", text) and starts.count(good) < TRIES_PER_START else lead_in)
        reply = replace(reply, rejected=(*reply.rejected, reason))
    if weak:
        yield replace(reply, dialogue=min(weak, key=weak.__getitem__), done=True)
    else:
        yield _fallback(reply, session, seeds.getrandbits(16))
