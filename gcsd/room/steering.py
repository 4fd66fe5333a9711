"""The clinician's hand on the meeting: wishes for the next turn, and the plan that their own wording carries."""

from dataclasses import dataclass
from typing import get_args

from gcsd.dialogue.plan import Override
from gcsd.dialogue.session import ASSISTANT, Activity, Card, Move, Session, Turn
from gcsd.dialogue.text import named_in, split_sentences
from gcsd.meeting.agenda import Stage, agenda
from gcsd.wording import GcsdError


@dataclass(frozen=True)
class Wish(Override):
    own: bool = False  # `card` counts in the clinician's own card, and not in the main activity.

    def __str__(self) -> str:
        return f"{'own' if self.own else self.move or ''} {self.card or self.to or ''}".strip()


def read_wish(text: str) -> Wish | None:
    """The reverse of `str`: "close", "bring_in Human_2", "lead 3" or "own 1"."""
    word, _, detail = text.partition(" ")
    move: Move | None = next((move for move in get_args(Move) if move == ("lead" if word == "own" else word)), None)
    if move == "lead" and detail.isdecimal():
        return Wish(move, card=int(detail[:4]), own=word == "own")
    return Wish(move, detail or None) if move or detail else None


def belongs(card: Card | None, activity: Activity | None) -> bool:
    if card is None or activity is None:
        return False
    return card.number <= len(activity.items) and card == activity.card(card.number)


def as_led(session: Session, own: Activity | None, wish: Override | None = None) -> Session:
    """The session with the activity that is being led: the clinician's own card for as long as it has items left."""
    if wish and wish.card:
        leading_own = isinstance(wish, Wish) and wish.own
    else:
        card = agenda(session).card if own else None
        leading_own = bool(own and card and belongs(card, own) and card.number < len(own.items))
    return session.model_copy(update={"activity": own}) if leading_own else session


def check_wish(session: Session, wish: Override | None) -> None:
    """`session` is as led."""
    if wish is None:
        return
    if wish.to and wish.to not in {elder.speaker for elder in session.participants}:
        raise GcsdError(f"{wish.to} is not in this group.", f"{wish.to} 不在這個小組內。")
    if wish.move == "lead" and wished_card(session, wish) is None:
        raise GcsdError(
            "There is no such card left. Choose one under Cards, or make your own.",
            "沒有下一張活動卡。請在「活動卡」選擇或自製一張。",
        )


def wished_card(session: Session, wish: Override) -> Card | None:
    if wish.move != "lead" or session.activity is None:
        return None
    if wish.card is None:
        return agenda(session).next_card
    return session.activity.card(wish.card) if 1 <= wish.card <= len(session.activity.items) else None


def wish_for(card: Card, own: Activity | None, to: str | None = None) -> Wish:
    return Wish("lead", to, card.number, belongs(card, own))


def stage_wishes(session: Session, own: Activity | None) -> dict[Stage, Wish]:
    """How to get to each stage. Going back to the activity takes it up at the card where it was left."""
    cards = (turn.card for turn in reversed(session.turns) if turn.card)
    left_at = next((card for card in cards if belongs(card, session.activity) or belongs(card, own)), None)
    begin = Wish("lead", card=1) if session.activity else Wish("bring_in")
    resume = wish_for(left_at, own) if left_at else begin
    return {"opening": Wish("open"), "activity": resume, "closing": Wish("close")}


def _addressed(text: str, session: Session) -> list[str]:
    """A facilitator ends with the person asked, so these are the names in the last sentence that has any."""
    named = (named_in(sentence, session.participants) for sentence in reversed(split_sentences(text)))
    return next(filter(None, named), [])


def typed_turn(session: Session, text: str, wish: Override | None = None) -> Turn:
    """With no wish it has no plan: that is read from its words, so that the cue agrees with them."""
    turn = Turn(speaker=ASSISTANT, dialogue=text, source="clinician")
    if wish is None:
        return turn
    to = [wish.to] if wish.to else _addressed(text, session)[:1]
    return turn.replace(move=wish.move, to=tuple(to), card=wished_card(session, wish))


def rewritten(session: Session, old: Turn, text: str) -> Turn:
    """It keeps the plan that it will be served under, unless it addresses someone else. The meeting keeps its place."""
    turn, addressed = typed_turn(session, text), _addressed(text, session)
    if not addressed or (old.to and old.to[0] in addressed):
        return turn.replace(move=old.move, to=old.to, card=old.card, question=old.question)
    if old.card or old.move in ("open", "close"):
        return turn.replace(move=old.move, to=tuple(addressed[:1]), card=old.card)
    return turn
