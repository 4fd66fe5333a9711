"""Faults in a reply that are no danger, but worth another draft."""

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import named_in
from gcsd.model.planner import Plan


def weakness(text: str, session: Session, plan: Plan) -> tuple[str, int] | None:
    """The worst fault, and how much all of them weigh."""
    if plan.to and plan.to[0] not in named_in(text, session.participants):
        return "addressee_missing", 1
    return None
