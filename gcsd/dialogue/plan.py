"""A facilitator turn's plan: its move and whom it addresses, as intended or as read from its words."""

from collections.abc import Callable
from dataclasses import dataclass

from gcsd.dialogue.session import Card, Move, Session, Turn
from gcsd.dialogue.signals import asks_question, is_for_facilitator, only_missed_something, says_goodbye, shows_distress
from gcsd.dialogue.state import addressees
from gcsd.dialogue.text import is_question, named_in
from gcsd.wording import Text

REASONS = {
    "start": Text("the meeting is starting", "小組剛開始"),
    "distress": Text("they sounded upset", "對方似乎不安"),
    "question": Text("they asked a question", "對方提出了問題"),
    "goodbye": Text("the meeting is ending", "小組即將結束"),
    "quiet": Text("they have been quiet the longest", "對方最久沒有發言"),
    "fresh": Text("they have just joined in", "對方剛剛發言"),
    "connect": Text("another member can respond to this", "可請另一位組員回應"),
    "heard": Text("the model judged that this fits what was said", "模型判斷這樣最切合剛才的說話"),
    "agenda": Text("it is time for the next card", "是時候轉下一張活動卡"),
    "finished": Text("the activity is over", "活動已經完成"),
    "override": Text("you asked for this", "由你指定"),
}
AIMS: dict[Move, tuple[str, ...]] = {
    "open": ("orientation", "continuity"),
    "lead": ("stimulation", "opinions"),
    "help": ("triggers", "potential"),
    "settle": ("respect", "relationships"),
    "accept": ("choice", "respect"),
    "enjoy": ("fun", "involvement"),
    "follow_up": ("opinions", "language"),
    "bring_in": ("inclusion", "choice"),
    "link": ("relationships", "new_ideas"),
    "comfort": ("person_centred", "respect"),
    "answer": ("respect", "orientation"),
    "close": ("continuity", "involvement"),
}


@dataclass(frozen=True)
class Plan:
    """An empty plan is the "unknown" cue. For a link, `to` is the member asked and then the member quoted."""

    move: Move | None = None
    to: tuple[str, ...] = ()
    reason: str | None = None  # A key of `REASONS`.
    card: Card | None = None  # Put before the group with this turn.
    question: str | None = None  # A written one, or a written sentence, that the model may end with.
    opening: str | None = None  # Written words to begin with, such as the line of the board that was asked for.

    @property
    def principles(self) -> tuple[str, ...]:
        return AIMS[self.move] if self.move else ()


@dataclass(frozen=True)
class Override:
    """The clinician's wish. The planner fills in whatever is left out."""

    move: Move | None = None
    to: str | None = None
    card: int | None = None  # With the move "lead", the number of the activity's card. By default, the next.


def _answered_by_member(waiting: tuple[Turn, ...], position: int, session: Session) -> bool:
    """The member asked has spoken since: one who was named, or else the one whose remark prompted the question."""
    question, later = waiting[position], waiting[position + 1 :]
    asked = set(named_in(question.dialogue, session.participants)) - {question.speaker}
    if asked:
        return any(turn.speaker in asked for turn in later)
    prompted_by = waiting[position - 1].speaker if position else question.speaker
    return (
        bool(later)
        and later[0].speaker == prompted_by != question.speaker
        and not is_for_facilitator(question.dialogue)
    )


def needs_reply(waiting: tuple[Turn, ...], session: Session, is_upset: Callable[[str], bool]) -> Plan | None:
    for turn in reversed(waiting):
        if is_upset(turn.dialogue) and not only_missed_something(turn.dialogue):
            return Plan("comfort", (turn.speaker,), "distress")
    for position, turn in reversed(list(enumerate(waiting))):
        if asks_question(turn.dialogue) and not _answered_by_member(waiting, position, session):
            return Plan("answer", (turn.speaker,), "question")
    return None


def describe_turn(session: Session, index: int) -> Plan:
    """The cue for a facilitator's turn that has been said: as recorded, or else one that could have asked for it.

    What a model learns under a cue that the planner never gives, it is never asked to say.
    """
    turn = session.turns[index]
    to = addressees(turn, session)
    if turn.move and (to or turn.source != "clinician" or turn.move in ("open", "close")):
        return Plan(turn.move, to, card=turn.card, question=turn.question)
    earlier = (session.turns[place] for place in reversed(range(index)))
    last = next((said.speaker for said in earlier if not said.is_facilitator), None)
    if turn.move:  # A clinician chose the move, and named nobody.
        return Plan(turn.move, (last or session.participants[0].speaker,), card=turn.card)
    if last is None:
        return Plan("bring_in" if index and to else "open", to[:1])
    if says_goodbye(turn.dialogue) and not is_question(turn.dialogue):
        return Plan("close")
    waiting = session.before(index).waiting_turns()
    urgent = needs_reply(waiting, session, shows_distress)
    if urgent and to[:1] in ((), urgent.to):
        return Plan(urgent.move, urgent.to)
    if not to:
        return Plan("follow_up", (last,))
    return Plan("follow_up" if any(said.speaker == to[0] for said in waiting) else "bring_in", to[:1])
