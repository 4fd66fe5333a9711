"""Hearing what kind of line an elder said, also when it does not say so ("They'll shut the gate and dock my pay").

It uses the safety screen's kind of classifier (safety/fit.py).
"""

import re
from collections.abc import Sequence

import numpy as np

from gcsd.dialogue.session import Move
from gcsd.dialogue.signals import says_goodbye, shows_distress
from gcsd.dialogue.text import units
from gcsd.facilitator.orientation import asks_for_board
from gcsd.facilitator.safety.judge import judge, weigh
from gcsd.facilitator.safety.windows import Passage

REMARK, SILENCE = "remark", "silence"
# The kinds of line, under the move that each calls for.
KINDS_FOR: dict[Move, tuple[str, ...]] = {
    "follow_up": (REMARK, "memory", "kindness"),
    "enjoy": ("enjoy",),
    "comfort": ("grief", "shame", "muddle"),
    "help": ("help", "unheard"),
    "answer": ("today", "knowledge", "personal", "doubt"),
    "settle": ("settle",),
    "accept": ("accept",),
    "close": ("goodbye",),
}
KINDS = tuple(kind for kinds in KINDS_FOR.values() for kind in kinds if kind != REMARK)
COMMON = (*KINDS_FOR["follow_up"], "goodbye")  # A goodbye is listened for only where one is likely.
TRUST = 0.6  # The classifier adds up two judgements of one line, and so is too sure.
RARER = 3.5  # In log odds. Needs are far commoner among its examples than in a meeting.
GOODBYE_ODDS = 3.0  # For a line that has a word of goodbye.
BOARD_ODDS = 3.0  # For a line that asks what the board tells.

_STAGE_DIRECTION = re.compile(r"[(\[（【].*?[)\]）】]")


def is_upset(line: str) -> bool:
    return shows_distress(line) or judge("upset", [Passage(line)])[0] is not None


def is_silence(line: str) -> bool:
    """Or only a gesture."""
    return not units(_STAGE_DIRECTION.sub("", line))


def _kind_odds(line: str) -> dict[str, float]:
    weighed = zip(KINDS, weigh("needs", Passage(line)), strict=True)
    return {REMARK: 0.0, **{kind: odds - RARER * (kind not in COMMON) for kind, odds in weighed}}


def kind_of(line: str, among: Sequence[str] = (REMARK, *KINDS)) -> str:
    return SILENCE if is_silence(line) else max(among, key=_kind_odds(line).__getitem__)


def need_odds(line: str, board: Sequence[str] = ()) -> dict[Move, float]:
    """The log odds of each move's kinds, against the line needing no more than a follow-up."""
    if is_silence(line):
        return {}
    kinds = _kind_odds(line)
    odds = {move: float(np.logaddexp.reduce([kinds[kind] for kind in own])) for move, own in KINDS_FOR.items()}
    ordinary = odds.pop("follow_up")
    odds = {move: TRUST * (own - ordinary) for move, own in odds.items()}
    if asks_for_board(line, board):
        odds["answer"] = max(odds["answer"], 0) + BOARD_ODDS
    if says_goodbye(line):
        odds["close"] = max(odds["close"] + GOODBYE_ODDS, 0)
    return odds
