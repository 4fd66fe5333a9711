"""Keeping a model from copying its own last replies, which it does however badly they fit.

A phrase is discouraged only where it would begin. Once begun it is left alone, since a small model that is pushed off a
phrase in the middle breaks its grammar.
"""

import re
from collections import Counter

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Session
from gcsd.dialogue.text import word_gap
from gcsd.engines.runner import Floats
from gcsd.meeting.agenda import spent_questions
from gcsd.model.prompts import name_of
from gcsd.model.vocabulary import Vocabulary

PAUSES = ",.!?，。！？"
# The other moves give a card or a fact, and must be free to give it again.
IN_ITS_OWN_WORDS = ("follow_up", "enjoy", "comfort", "help", "settle", "accept")
REMEMBERED_REPLIES = 3  # With the same move.
PENALTY = 1.5  # In log odds, for each use.


def _not_again(session: Session, plan: Plan) -> list[str]:
    if plan.move in ("bring_in", "link") and not plan.question:  # A question after a name has no capital.
        return [question.lower() for question in spent_questions(session)] * 2
    alike = [turn.dialogue.removesuffix(turn.question or "") for turn in session.turns if turn.move == plan.move]
    return alike[-REMEMBERED_REPLIES:] if plan.move in IN_ITS_OWN_WORDS else []


def worn_openings(session: Session, plan: Plan, vocabulary: Vocabulary) -> Counter[int]:
    """How often each token began a clause that should not come again. Names and written questions are spared."""
    gap = word_gap(session.language)
    written = [plan.question] if plan.question else []
    clauses = (clause.strip() for said in _not_again(session, plan) for clause in re.split(f"[{PAUSES}]", said))
    spared = {vocabulary.encode(gap + words)[0] for words in (*map(name_of, session.participants), *written)}
    openings = (vocabulary.encode(gap + clause)[0] for clause in clauses if clause)
    return Counter(token for token in openings if token not in spared)


def freshened(logits: Floats, text: str, worn: Counter[int]) -> Floats:
    """`text` is the reply so far."""
    if text[-1:] not in PAUSES:
        return logits
    lowered = logits.copy()
    lowered[list(worn)] -= [PENALTY * uses for uses in worn.values()]
    return lowered
