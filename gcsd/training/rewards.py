"""MRPO's four rewards, each from 0 to 1."""

from collections.abc import Sequence

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import units
from gcsd.facilitator.structure import breaks_role
from gcsd.metrics import Pair, bertscores, distinct_2, smoothed_bleu_4

# Structure outweighs the other three together, so a broken reply always ranks last.
# Distinct-2 of one short reply is nearly always 1: it only punishes loops, and gets little weight.
WEIGHTS = {"bleu": 0.15, "bertscore": 0.25, "distinct": 0.05, "structure": 0.55}


def structure(reply: str, ended: bool, session: Session) -> float:
    """One facilitator turn that ends by itself and speaks for no elder."""
    return float(ended and bool(units(reply)) and not breaks_role(reply, session))


def score_replies(
    replies: Sequence[str], ended: Sequence[bool], reference: str, session: Session
) -> dict[str, list[float]]:
    pairs = [Pair(session.language, reply, reference) for reply in replies]
    return {
        "bleu": [smoothed_bleu_4(pair) for pair in pairs],
        "bertscore": bertscores(pairs),
        "distinct": [distinct_2([reply]) for reply in replies],
        "structure": [structure(reply, end, session) for reply, end in zip(replies, ended, strict=True)],
    }


def combine(scores: dict[str, list[float]]) -> list[float]:
    weighted = ([WEIGHTS[name] * score for score in column] for name, column in scores.items())
    return [sum(parts) for parts in zip(*weighted, strict=True)]
