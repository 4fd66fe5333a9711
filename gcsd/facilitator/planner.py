"""Turn planning: whom the facilitator addresses next, with which move, and when the meeting moves on.

A model that has learned moves says which one the talk calls for; for any other, patterns do. Rules then keep the
meeting fair and to its agenda, and the clinician's wish comes before all of them.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping

from gcsd.dialogue.plan import Override, Plan, describe_turn, needs_reply
from gcsd.dialogue.session import Card, Move, Session
from gcsd.dialogue.signals import says_goodbye, shows_distress
from gcsd.dialogue.state import ElderState, GroupState, group_state
from gcsd.dialogue.text import units
from gcsd.engines.writer import Listener
from gcsd.meeting.agenda import Agenda, agenda, card_holders
from gcsd.wording import GcsdError

LONG_QUIET = 10
LEFT_IN_PEACE = 2  # Facilitator turns, after an invitation that a quiet member let pass.
WORTH_LINKING = 5  # Words; a bare "yes" gives another member nothing to respond to.
TURNS_PER_STEP = 3  # Of the facilitator's, on the opening or on one card, after which it has run its course.
TURNS_ON_LAST_CARD = 5
SHORTEST_MEETING = 10  # Turns. An earlier goodbye is one member's wish to leave.
SURE_OF_GOODBYE = 1.0  # Log odds, on the last card.
OWN_NEED = 2.0  # The weight of whose line it was, against the model's habit of answering whoever spoke last.
# What a member needs now, before anyone's turn or the agenda.
PRESSING: tuple[Move, ...] = ("answer", "help", "comfort", "settle", "accept")
RESPONDING: tuple[Move, ...] = (*PRESSING, "follow_up", "enjoy")

NeedOdds = Callable[[str], Mapping[Move, float]]  # A second opinion on a line, in log odds.


def _quietest(group: GroupState, but: str | None) -> ElderState:
    """Someone who let the last invitation pass is not pressed again at once."""
    others = [state for state in group if state.elder.speaker != but] or list(group)

    def need(state: ElderState) -> tuple[bool, bool, int, int, float]:
        unanswered = state.invited_ago is not None and 2 * state.invited_ago < state.quiet_for
        waited = min(state.quiet_for, 2 * state.invited_ago) if unanswered and state.invited_ago else state.quiet_for
        return state.invited_ago != 0, state.quiet_for >= LONG_QUIET, waited, -state.lines, -state.share

    return max(others, key=need)


def _last_speaker(session: Session) -> str | None:
    return next((turn.speaker for turn in reversed(session.turns) if not turn.is_facilitator), None)


def hand_out(card: Card, session: Session) -> Plan:
    """To the quietest member, but cards go round: nobody gets two running, or a third before all have had one."""
    holders = card_holders(session)
    held, group = Counter(holders), group_state(session)
    fewest = min(held[state.elder.speaker] for state in group)
    due = tuple(s for s in group if held[s.elder.speaker] <= fewest + 1 and s.elder.speaker not in holders[-1:])
    return Plan("lead", (_quietest(due or group, but=_last_speaker(session)).elder.speaker,), "agenda", card)


def _overridden(override: Override, session: Session, quietest: str, last: str | None) -> Plan:
    move = override.move or ("follow_up" if override.to == last else "bring_in")
    if move == "close":
        return Plan(move, (), "override")
    to = override.to or (last if move in RESPONDING else None) or quietest
    if move == "link":
        return Plan(move, (to, last), "override") if last and last != to else Plan("bring_in", (to,), "override")
    if move != "lead":
        return Plan(move, (to,), "override")
    activity, card = session.activity, agenda(session).next_card
    if override.card is not None:
        card = activity.card(override.card) if activity and 1 <= override.card <= len(activity.items) else None
    if card is None:
        raise GcsdError("The activity has no such card.", "活動沒有這張卡。")
    return Plan(move, (to,) if override.to else hand_out(card, session).to, "override", card)


def _hears_goodbye(session: Session) -> bool:
    return len(session.turns) > SHORTEST_MEETING and any(says_goodbye(t.dialogue) for t in session.waiting_turns())


def _by_patterns(session: Session, now: Agenda, quietest: ElderState, is_upset: Callable[[str], bool]) -> Plan:
    waiting = session.waiting_turns()
    if urgent := needs_reply(waiting, session, is_upset):
        return urgent
    if _hears_goodbye(session) or now.stage == "closing":
        return Plan("close", (), "goodbye")
    spoken = [index for index, turn in enumerate(session.turns) if turn.is_facilitator]
    moves = [describe_turn(session, index).move for index in spoken[-2:]]
    if waiting and (len(session.participants) == 1 or moves[-1:] != ["follow_up"]):
        return Plan("follow_up", (waiting[-1].speaker,), "fresh")
    if waiting and quietest.lines and "link" not in moves and len(units(waiting[-1].dialogue)) >= WORTH_LINKING:
        return Plan("link", (quietest.elder.speaker, waiting[-1].speaker), "connect")
    return Plan("bring_in", (quietest.elder.speaker,), "quiet")


def _by_model(
    session: Session, now: Agenda, quietest: ElderState, listener: Listener, paced: bool, need_odds: NeedOdds
) -> Plan:
    speakers = list(dict.fromkeys(turn.speaker for turn in reversed(session.waiting_turns())))  # The latest first.
    invited = quietest.elder.speaker
    heard = [(turn.speaker, need_odds(turn.dialogue)) for turn in session.waiting_turns()]

    def odds(move: Move, seats: Collection[str]) -> float:
        return max((needs.get(move, 0) for seat, needs in heard if seat in seats), default=0)

    # A hint of goodbye may be only a wish to go home, so it ends no meeting that has cards to come.
    hinted = len(session.turns) > SHORTEST_MEETING and not now.next_card and odds("close", speakers) > 0
    possible: dict[Move, object] = {
        **dict.fromkeys(RESPONDING, speakers),
        "open": not any(turn.is_facilitator for turn in session.turns),
        "lead": paced and now.next_card and now.stage != "closing",
        "bring_in": now.stage != "closing",
        "link": now.stage != "closing" and speakers and speakers[0] != invited,
        "follow_up": now.stage != "closing" and speakers,
        # Left to itself, a model closes when the talk is as long as the meetings that it learned from.
        "close": now.stage == "closing" or _hears_goodbye(session) or hinted,
    }
    if hinted and now.card and odds("close", speakers) >= SURE_OF_GOODBYE:
        return Plan("close", (), "goodbye")
    move = listener.choose_move(session, {move: odds(move, speakers) for move, allowed in possible.items() if allowed})
    if move in RESPONDING:
        seats = {seat: OWN_NEED * odds(move, [seat]) for seat in speakers}
        return Plan(move, (listener.choose_addressee(session, move, seats),), "heard")
    if move in ("open", "close"):
        return Plan(move, (), "heard")
    if move == "link":
        return Plan(move, (invited, speakers[0]), "connect")
    return hand_out(now.next_card, session) if move == "lead" and now.next_card else Plan(move, (invited,), "quiet")


def _heeding_distress(plan: Plan, session: Session, is_upset: Callable[[str], bool]) -> Plan:
    """A model takes some grief for a plain remark or a joke, which hurts more than comfort that was not needed."""
    if plan.move in (*PRESSING, "open", "close"):
        return plan
    upset = next((turn for turn in reversed(session.waiting_turns()) if is_upset(turn.dialogue)), None)
    return Plan("comfort", (upset.speaker,), "distress") if upset else plan


def _has_the_floor(session: Session, now: Agenda) -> bool:
    """Whoever has just broken a long silence, or answered a quiz card, is heard before anyone else is invited."""
    if not session.waiting_turns() or not units(session.turns[-1].dialogue):
        return False
    before, speaker = group_state(session.before(len(session.turns) - 1)), session.turns[-1].speaker
    broke_silence = any(state.elder.speaker == speaker and state.quiet_for >= LONG_QUIET for state in before)
    return broke_silence or bool(now.card and now.card.answer and now.turns_spent == 1)


def plan_turn(
    session: Session,
    override: Override | None = None,
    is_upset: Callable[[str], bool] = shows_distress,
    listener: Listener | None = None,
    paced: bool = True,
    need_odds: NeedOdds = lambda line: {},
) -> Plan:
    """Without `paced`, someone else says when a card comes out and when the activity is over."""
    last = _last_speaker(session)
    quietest, now = _quietest(group_state(session), but=last), agenda(session)
    invited = (quietest.elder.speaker,)
    if override and (override.move or override.to):
        return _overridden(override, session, invited[0], last)
    if not session.turns:
        return Plan("open", () if listener else invited, "start")
    if listener:
        plan = _heeding_distress(_by_model(session, now, quietest, listener, paced, need_odds), session, is_upset)
    else:
        plan = _by_patterns(session, now, quietest, is_upset)
    if plan.move in (*PRESSING, "open", "lead", "close") or now.stage == "closing":
        return plan
    if paced and now.next_card and now.turns_spent >= TURNS_PER_STEP:
        return hand_out(now.next_card, session)
    if paced and session.activity and now.card and not now.next_card and now.turns_spent >= TURNS_ON_LAST_CARD:
        return Plan("close", (), "finished")
    if listener and plan.move in ("bring_in", "link") and last and _has_the_floor(session, now):
        return Plan("follow_up", (last,), "fresh")
    rested = quietest.invited_ago is None or quietest.invited_ago >= LEFT_IN_PEACE
    if quietest.quiet_for >= LONG_QUIET and rested and plan.to[:1] != invited:
        return Plan("bring_in", invited, "quiet")
    return plan
