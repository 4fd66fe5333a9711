"""Handing the model written words to end its reply with. A small model copies a question well and invents one badly."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import LOCALES, Card, Session
from gcsd.dialogue.text import content_stems, is_question, units, without_names
from gcsd.facilitator.needs import KINDS_FOR, REMARK, SILENCE, kind_of
from gcsd.facilitator.orientation import answering_line
from gcsd.meeting.agenda import agenda, card_holders, card_question
from gcsd.meeting.cst import THEMES
from gcsd.meeting.talking_points import TalkingPoint, card_points, general_sentences, mentions
from gcsd.model.prompts import bounded, name_of, theme_name
from gcsd.wording import Text

ASKING = ("follow_up", "enjoy", "bring_in")
MOST_CANDIDATES = 8
# Least likenesses. In reviews, most questions below these took a word in passing for the topic, or left the activity.
NEAR_LINE, NEAR_CARD = 0.5, 0.3
LONGEST_LINE = 300  # Characters, from its end.
THE_ANSWER = Text("The card says {answer}.", "張卡話係{answer}。")
TOLD = Text("{fact}, {name}.", "{fact}，{name}。")
THANKS = Text("Thank you", "多謝")


@dataclass(frozen=True)
class _Moment:
    session: Session
    plan: Plan
    said: tuple[str, ...]  # The facilitator's replies so far, as bare words.

    @property
    def line(self) -> str:
        """The one that the reply takes up."""
        waiting = self.session.waiting_turns()
        own = [turn for turn in waiting if turn.speaker in self.plan.to] or waiting
        return own[-1].dialogue if own else ""

    def times_asked(self, question: str) -> int:
        words = " ".join(units(question))
        return sum(words in reply for reply in self.said)

    def unasked(self, point: TalkingPoint) -> str | None:
        easy = self.session.participant(self.plan.to[0]).impairment == "moderate"
        return next((q for q in ([point.easy] if easy else point) if not self.times_asked(q)), None)

    def general(self, kind: str) -> str | None:
        theme, written = theme_name(self.session), general_sentences(self.session.language).get(kind, [])
        theme = theme.lower() if theme in THEMES else theme
        if self.session.activity and self.session.language == "yue":  # Several themes' Chinese names are jargon.
            theme = bounded(self.session.activity.title)
        fitting = [words.format(theme=theme) for words in written if self.session.theme or "{theme}" not in words]
        random.Random(f"{self.session.id}/{len(self.session.turns)}").shuffle(fitting)
        return min(fitting, key=self.times_asked, default=None)


def _on_topic(moment: _Moment, card: Card | None) -> str | None:
    """Of the topics that the line names, the question nearest to it in meaning that keeps to the card."""
    from gcsd.facilitator.safety.encoder import likeness  # It imports torch, which takes seconds.

    line = without_names(moment.line[-LONGEST_LINE:], moment.session.participants)
    fresh = (moment.unasked(point) for _, point in mentions(line, moment.session.language))
    candidates = list(dict.fromkeys(filter(None, fresh)))[:MOST_CANDIDATES]
    if not candidates:
        return None
    to_line = likeness(line, candidates)
    to_card = likeness(f"{card.text} {card.answer}", candidates) if card else to_line
    fits = zip(to_line, to_card, candidates, strict=True)
    return max(((near, q) for near, kept, q in fits if near >= NEAR_LINE and kept >= NEAR_CARD), default=(0, None))[1]


def _answer_is_out(card: Card, session: Session) -> bool:
    shown = max(place for place, turn in enumerate(session.turns) if turn.card == card)
    since = " ".join(turn.dialogue for turn in session.turns[shown + 1 :])
    if wanted := content_stems(card.answer, session):
        return bool(wanted & content_stems(since, session))
    return set(units(card.answer)) <= set(units(since))  # A number, or a very common word.


def _hidden_answer(session: Session) -> str | None:
    """The answer of the card in play, as a sentence, while nobody has said it."""
    card = agenda(session).card
    if not (card and card.answer) or _answer_is_out(card, session):
        return None
    answer = re.sub(r"^(?:An?|The) ", lambda article: article[0].lower(), card.answer.strip().rstrip(".。"))
    return THE_ANSWER(LOCALES[session.language], answer=answer)


def _on_card(moment: _Moment, card: Card) -> Iterable[str | None]:
    """A follow-up may give the card's answer away."""
    if card.answer and not _answer_is_out(card, moment.session):
        return ()
    return map(moment.unasked, card_points(moment.session.language).get(card.text, []))


def _questions(moment: _Moment) -> Iterator[str | None]:
    """The most apt first."""
    session, plan = moment.session, moment.plan
    now, kind = agenda(session), kind_of(moment.line)
    card, invites = now.card, plan.move == "bring_in"
    if not invites and kind in (SILENCE, "kindness"):
        yield moment.general(kind)
    if plan.move == "enjoy":
        yield moment.general("joke")
    if invites and card and not card.answer and kind != "memory" and plan.to[0] not in card_holders(session)[-1:]:
        own = card_question(card)  # An open card goes to a second member.
        yield own if is_question(own) and moment.times_asked(own) < 2 else None
    if card and kind != "memory":
        yield from _on_card(moment, card)
    if kind in (REMARK, "memory"):  # A worry or a lost word is no topic to chat about.
        yield _on_topic(moment, card)
    if invites:
        yield moment.general("invite_memory" if kind == "memory" else "invite")
    if kind == "memory":
        yield moment.general(kind)
    if now.turns_spent == 1:  # The line answers the welcome, or the card.
        yield moment.general("greeting" if not card else "quiz" if card.answer else "choice")
    yield moment.general(REMARK)


def _told(fact: str, plan: Plan, session: Session) -> str:
    if not plan.to:
        return fact
    return TOLD(LOCALES[session.language], fact=fact.rstrip(".!。！"), name=name_of(session.participant(plan.to[0])))


def with_written_words(plan: Plan, session: Session, unlike: str | None = None) -> Plan:
    """`unlike` is a reply to this turn that the clinician already has."""
    replies = [*(turn.dialogue for turn in session.turns if turn.is_facilitator), unlike or ""]
    moment = _Moment(session, plan, tuple(" ".join(units(without_names(r, session.participants))) for r in replies))
    if plan.move == "lead":
        shown = agenda(session).card
        moves_on = shown and plan.card and plan.card.number > shown.number  # Going back must spoil no answer.
        return replace(plan, question=None, opening=_hidden_answer(session) if moves_on else None)
    guessed = plan.move == "follow_up" and agenda(session).turns_spent == 1 and kind_of(moment.line) == REMARK
    if guessed and _hidden_answer(session):  # The model would agree with any guess.
        return replace(plan, question=moment.general("guess"), opening=THANKS(LOCALES[session.language]))
    if plan.move in ASKING and plan.to:
        return replace(plan, question=next(filter(None, _questions(moment))))
    if plan.move == "answer" and (fact := answering_line(moment.line, session.board)):
        told = _told(fact, plan, session)
        return replace(plan, question=None, opening=None if told == unlike else told)
    if plan.move in ("answer", "help", "comfort"):
        return replace(plan, question=moment.general(kind_of(moment.line, KINDS_FOR[plan.move])))
    return replace(plan, question=moment.general(plan.move or ""))
