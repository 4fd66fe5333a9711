"""Where a meeting is: its stage and its card. Both follow from the turns, so undoing a turn undoes them too."""

from dataclasses import dataclass
from typing import Literal

from gcsd.dialogue.session import Card, Session
from gcsd.dialogue.text import split_sentences
from gcsd.wording import Text

Stage = Literal["opening", "activity", "closing"]

STAGES: dict[Stage, Text] = {
    "opening": Text("Opening", "開場"),
    "activity": Text("Activity", "主題活動"),
    "closing": Text("Closing", "結束"),
}
OPENING_TURNS = 3  # Of the facilitator's, in a meeting that has no cards to mark where its activity begins.


@dataclass(frozen=True)
class Agenda:
    stage: Stage
    card: Card | None  # Before the group now.
    next_card: Card | None
    turns_spent: int  # The facilitator's, on this card, or on the opening or the close.


def agenda(session: Session) -> Agenda:
    """A turn that opens, closes or brings a card starts a step. Any turn that invites more talk ends a close."""
    stage: Stage = "opening"
    before_closing: Stage = stage
    card, spent, reached = None, 0, 0
    for turn in session.turns:
        if not turn.is_facilitator:
            continue
        if turn.card:
            stage, card, spent = "activity", turn.card, 0
            if session.activity and card.title == session.activity.title:  # A card from elsewhere may come between.
                reached = card.number
        elif turn.move == "open":
            stage, card, spent, reached = "opening", None, 0, 0
        elif turn.move == "close" and stage != "closing":
            stage, before_closing, spent = "closing", stage, 0
        elif stage == "closing" and turn.move in ("follow_up", "bring_in", "link"):
            stage, spent = before_closing, 0
        spent += 1
        if stage == "opening" and spent > OPENING_TURNS and not session.activity:
            stage = "activity"
    return Agenda(stage, card if stage == "activity" else None, _next_card(session, reached), spent)


def spent_questions(session: Session, coming: Card | None = None) -> list[str]:
    """The last sentences of the cards that are over. One with an answer is over once it has been asked."""
    live = coming or agenda(session).card
    shown = [turn.card for turn in session.turns if turn.card]
    over = (card for card in shown if card != live or (card.answer and not coming))
    return [card_question(card) for card in over]


def card_question(card: Card) -> str:
    return split_sentences(card.text.strip())[-1].strip()


def card_holders(session: Session) -> list[str]:
    """Who has been handed each card so far."""
    return [turn.to[0] for turn in session.turns if turn.card and turn.to]


def _next_card(session: Session, reached: int) -> Card | None:
    activity = session.activity
    return activity.card(reached + 1) if activity and reached < len(activity.items) else None
