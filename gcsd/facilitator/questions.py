"""Handing the model a written question on what was just said. A small model copies one well and invents one badly."""

from collections.abc import Iterator
from dataclasses import replace

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Session
from gcsd.dialogue.text import split_sentences, units, without_names
from gcsd.facilitator.needs import needs_nothing
from gcsd.meeting.agenda import agenda
from gcsd.meeting.talking_points import mentions

ASKING = ("follow_up", "enjoy", "bring_in")
MOST_CANDIDATES = 8
LEAST_FIT = 0.3  # Below this likeness, the line most often used the topic's word in another sense.
LONGEST_LINE = 300  # Characters, from its end.


def _times_asked(question: str, session: Session, unlike: str) -> int:
    said = [*(turn.dialogue for turn in session.turns if turn.is_facilitator), unlike]
    return sum(" ".join(units(question)) in " ".join(units(without_names(text, session.participants))) for text in said)


def _on_topic(text: str, session: Session, seat: str, unlike: str) -> str | None:
    """Of the topics that the text names, the question nearest to it in meaning that has not been asked."""
    from gcsd.facilitator.safety.encoder import likeness  # It imports torch, which takes seconds.

    text = without_names(text[-LONGEST_LINE:], session.participants)
    easy = session.participant(seat).impairment == "moderate"
    fresh = {}
    for topic, point in mentions(text, session.language):
        questions = [point.easy] if easy else [point.open, point.easy]
        if question := next((q for q in questions if not _times_asked(q, session, unlike)), None):
            fresh[question] = f"{topic}. {question}"
    candidates = list(fresh)[:MOST_CANDIDATES]
    fits = likeness(text, [fresh[question] for question in candidates]) if candidates else []
    fit, question = max(zip(fits, candidates, strict=True), default=(0, None))
    return question if fit >= LEAST_FIT else None


def _offers(session: Session, plan: Plan, unlike: str) -> Iterator[str | None]:
    """The most apt first."""
    seat, card, invites = plan.to[0], agenda(session).card, plan.move == "bring_in"
    if invites and card and not card.answer:  # An open card goes to a second member.
        own = next((part.strip() for part in reversed(split_sentences(card.text)) if units(part)), "")
        if own.endswith(("?", "？")) and _times_asked(own, session, unlike) < 2 and seat != _holder(session):
            yield own
    heard = [turn.dialogue for turn in session.waiting_turns() if invites or turn.speaker == seat]
    for line in filter(needs_nothing, reversed(heard)):  # A worry or a lost word is no topic to chat about.
        yield _on_topic(line, session, seat, unlike)
    if card and invites:
        yield _on_topic(card.text, session, seat, unlike)


def _holder(session: Session) -> str | None:
    return next((turn.to[0] for turn in reversed(session.turns) if turn.card and turn.to), None)


def with_question(plan: Plan, session: Session, unlike: str | None = None) -> Plan:
    """`unlike` is a reply to this turn that the clinician already has."""
    if plan.move not in ASKING or not plan.to:
        return replace(plan, question=None)
    return replace(plan, question=next(filter(None, _offers(session, plan, unlike or "")), None))
