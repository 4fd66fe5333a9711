"""Leading a recorded meeting afresh: its elders' lines are kept, and every facilitator turn is written anew."""

from itertools import takewhile

from gcsd.dialogue.session import Card, Session, Turn
from gcsd.dialogue.text import is_question, split_sentences
from gcsd.facilitator.facilitator import Facilitator, safety_check, turn_seed
from gcsd.facilitator.planner import PRESSING, hand_out
from gcsd.facilitator.reply import Reply


def _reply(facilitator: Facilitator, heard: Session, card: Card | None, paced: bool, seed: int | None) -> Reply:
    """The room would hold a card back for a member's pressing need. A recorded card cannot wait, so it follows."""
    seed = None if seed is None else turn_seed(seed, heard)
    plan, start = facilitator.plan(heard, paced=paced), ""
    if not card or plan.move in PRESSING:
        *_, reply = facilitator.stream_plan(heard, plan, seed)
        start = "".join(takewhile(lambda said: not is_question(said), split_sentences(reply.dialogue))).strip()
    if card:
        *_, reply = facilitator.stream_plan(heard, hand_out(card, heard), seed, start=start)
    return reply


def lead_whole(facilitator: Facilitator, session: Session, seed: int | None) -> tuple[Session, list[Reply]]:
    """Recorded cards come out where they did, since the elders' lines answer them. Otherwise the planner paces."""
    paced = not any(turn.card for turn in session.turns)
    turns: list[Turn] = []
    replies = []
    for index, turn in enumerate(session.turns):
        if turn.is_facilitator:
            heard = session.before(index).model_copy(update={"turns": tuple(turns)})
            replies.append(safety_check(heard) or _reply(facilitator, heard, turn.card, paced, seed))
            turn = replies[-1].as_turn().replace(board=turn.board)
        turns.append(turn)
    return session.replace(turns=turns, branches=()), replies
