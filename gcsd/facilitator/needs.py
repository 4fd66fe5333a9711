"""Hearing what an elder's line needs, also when it does not say so ("They'll shut the gate and dock my pay").

It uses the safety screen's kind of classifier (safety/fit.py).
"""

from gcsd.dialogue.session import Move
from gcsd.dialogue.signals import says_goodbye, shows_distress
from gcsd.facilitator.safety.judge import judge, weigh
from gcsd.facilitator.safety.windows import Passage

NEEDS: tuple[Move, ...] = ("answer", "help", "comfort", "settle", "accept", "enjoy")
TRUST = 0.6  # The classifier adds up two judgements of one line, and so is too sure.


def is_upset(line: str) -> bool:
    return shows_distress(line) or judge("upset", [Passage(line)])[0] is not None


def need_odds(line: str) -> dict[Move, float]:
    """The log odds of each need, against the line being an ordinary remark."""
    if says_goodbye(line):  # To the classifier, leaving sounds like wanting to go home.
        return {}
    return {need: TRUST * odds for need, odds in zip(NEEDS, weigh("needs", Passage(line)), strict=True)}
