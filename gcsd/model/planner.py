"""Turn planning: whom the facilitator addresses next, and with which move."""

from collections.abc import Callable
from dataclasses import dataclass

from gcsd.dialogue.session import Move, Session, Turn
from gcsd.dialogue.text import named_in, units
from gcsd.model.signals import asks_question, is_for_facilitator, only_missed_something, says_goodbye, shows_distress
from gcsd.model.state import ElderState, GroupState, addressees, group_state
from gcsd.wording import Text

LONG_QUIET = 10
WORTH_LINKING = 5  # Words; a bare "yes" gives another member nothing to respond to.

REASONS = {
    "start": Text("the meeting is starting", "小組剛開始"),
    "distress": Text("they sounded upset", "對方似乎不安"),
    "question": Text("they asked a question", "對方提出了問題"),
    "goodbye": Text("the meeting is ending", "小組即將結束"),
    "quiet": Text("they have been quiet the longest", "對方最久沒有發言"),
    "fresh": Text("they have just joined in", "對方剛剛發言"),
    "connect": Text("another member can respond to this", "可請另一位組員回應"),
    "override": Text("you asked for this", "由你指定"),
}
AIMS: dict[Move, tuple[str, ...]] = {
    "open": ("orientation", "continuity"),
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

    @property
    def principles(self) -> tuple[str, ...]:
        return AIMS[self.move] if self.move else ()


@dataclass(frozen=True)
class Override:
    """The clinician's wish. The planner fills in whatever is left out."""

    move: Move | None = None
    to: str | None = None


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


def _needs_reply(waiting: tuple[Turn, ...], session: Session, is_upset: Callable[[str], bool]) -> Plan | None:
    for turn in reversed(waiting):
        if is_upset(turn.dialogue) and not only_missed_something(turn.dialogue):
            return Plan("comfort", (turn.speaker,), "distress")
    for position, turn in reversed(list(enumerate(waiting))):
        if asks_question(turn.dialogue) and not _answered_by_member(waiting, position, session):
            return Plan("answer", (turn.speaker,), "question")
    return None


def _quietest(group: GroupState, but: str | None) -> ElderState:
    """Someone who let the last invitation pass is not pressed again at once."""
    others = [state for state in group if state.elder.speaker != but] or list(group)

    def need(state: ElderState) -> tuple[bool, bool, int, int, float]:
        unanswered = state.invited_ago is not None and 2 * state.invited_ago < state.quiet_for
        waited = min(state.quiet_for, 2 * state.invited_ago) if unanswered and state.invited_ago else state.quiet_for
        return state.invited_ago != 0, state.quiet_for >= LONG_QUIET, waited, -state.lines, -state.share

    return max(others, key=need)


def _overridden(override: Override, group: GroupState, last: str | None) -> Plan:
    move = override.move or ("follow_up" if override.to == last else "bring_in")
    if move == "close":
        return Plan(move, (), "override")
    to_last = last if move in ("follow_up", "comfort", "answer") else None
    to = override.to or to_last or _quietest(group, but=last).elder.speaker
    if move != "link":
        return Plan(move, (to,), "override")
    return Plan(move, (to, last), "override") if last and last != to else Plan("bring_in", (to,), "override")


def plan_turn(
    session: Session, override: Override | None = None, is_upset: Callable[[str], bool] = shows_distress
) -> Plan:
    group = group_state(session)
    waiting = session.waiting_turns()
    last = next((turn.speaker for turn in reversed(session.turns) if not turn.is_facilitator), None)
    if override and (override.move or override.to):
        return _overridden(override, group, last)
    if not session.turns:
        return Plan("open", (group[0].elder.speaker,), "start")
    if urgent := _needs_reply(waiting, session, is_upset):
        return urgent

    spoken = [index for index, turn in enumerate(session.turns) if turn.is_facilitator]
    moves = [describe_turn(session, index).move for index in spoken[-2:]]
    if moves[-1:] == ["close"] or (waiting and says_goodbye(waiting[-1].dialogue) and len(session.turns) > LONG_QUIET):
        return Plan("close", (), "goodbye")
    quietest = _quietest(group, but=last)
    bring_in = Plan("bring_in", (quietest.elder.speaker,), "quiet")
    if not waiting or last is None or (quietest.quiet_for >= LONG_QUIET and quietest.invited_ago != 0):
        return bring_in
    if len(group) == 1 or moves[-1:] != ["follow_up"]:
        return Plan("follow_up", (last,), "fresh")
    if quietest.lines and "link" not in moves and len(units(waiting[-1].dialogue)) >= WORTH_LINKING:
        return Plan("link", (quietest.elder.speaker, last), "connect")
    return bring_in


def describe_turn(session: Session, index: int) -> Plan:
    """The cue for a facilitator's turn that has been said: as recorded, or else read from its words."""
    turn = session.turns[index]
    to = addressees(turn, session)
    if turn.move:
        return Plan(turn.move, to)
    if index == 0:
        return (
            Plan("open", to[:1])
            if "welcome" in turn.dialogue.lower() or "歡迎" in turn.dialogue
            else Plan(None, to[:1])
        )
    if not to:
        return Plan("close") if says_goodbye(turn.dialogue) else Plan()
    waiting = session.before(index).waiting_turns()
    urgent = _needs_reply(waiting, session, shows_distress)
    if urgent and urgent.to[0] == to[0]:
        return Plan(urgent.move, urgent.to)
    if not turn.dialogue.rstrip().endswith(("?", "？")):
        return Plan(None, to[:1])
    return Plan("follow_up" if waiting and waiting[-1].speaker == to[0] else "bring_in", to[:1])
