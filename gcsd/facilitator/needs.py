"""Hearing what an elder's line needs, also when it does not say so ("They'll shut the gate and dock my pay").

It uses the safety screen's kind of classifier (safety/fit.py).
"""

import re

from gcsd.dialogue.session import Move
from gcsd.dialogue.signals import says_goodbye, shows_distress
from gcsd.dialogue.text import units
from gcsd.facilitator.safety.judge import judge, weigh
from gcsd.facilitator.safety.windows import Passage

NEEDS: tuple[Move, ...] = ("answer", "help", "comfort", "settle", "accept", "enjoy")
TRUST = 0.6  # The classifier adds up two judgements of one line, and so is too sure.
GOODBYE_ODDS = 3.0

_STAGE_DIRECTION = re.compile(r"[(\[（【].*?[)\]）】]")


def is_upset(line: str) -> bool:
    return shows_distress(line) or judge("upset", [Passage(line)])[0] is not None


def needs_nothing(line: str) -> bool:
    return all(odds < 0 for move, odds in need_odds(line).items() if move != "enjoy")


def need_odds(line: str) -> dict[Move, float]:
    """The log odds of each need, against the line being an ordinary remark."""
    if says_goodbye(line):  # To the classifier, leaving sounds like wanting to go home.
        return {"close": GOODBYE_ODDS}
    if not units(_STAGE_DIRECTION.sub("", line)):  # A silence or a gesture.
        return {}
    return {need: TRUST * odds for need, odds in zip(NEEDS, weigh("needs", Passage(line)), strict=True)}
