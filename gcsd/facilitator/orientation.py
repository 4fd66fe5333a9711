"""Finding the line of the board that an elder is asking for, also in other words ("Will I need my brolly?").

One classifier, of the safety screen's kind (safety/fit.py), names the topic of a question and of a board's line.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gcsd.facilitator.safety.judge import weigh
from gcsd.facilitator.safety.windows import Passage

TOPICS = (
    "day", "year", "season", "weather", "place", "group", "song", "facilitator",
    "meal", "snack", "leaving", "next", "visitor", "occasion", "toilet",
)  # fmt: skip
LIKELY, POSSIBLE = 0.5, 0.25  # Chances that what was said and a line of the board have one topic.
VERY_NEAR, TOPIC_BONUS = 0.55, 0.4  # Likenesses.


def _chances(text: str) -> NDArray[np.float64]:
    odds = np.exp(weigh("board", Passage(text)))
    return odds / (1 + odds.sum())


def _on_topic(said: str, board: Sequence[str], least: float) -> list[str]:
    if not board or (asked := _chances(said)).sum() < least:
        return []
    return [line for line in board if asked @ _chances(line) >= least]


def asks_for_board(said: str, board: Sequence[str]) -> bool:
    return bool(_on_topic(said, board, LIKELY))


def answering_line(question: str, board: Sequence[str]) -> str | None:
    """The nearest in meaning of the lines on its topic. Staff write on any topic, so a very near line also does."""
    from gcsd.facilitator.safety.encoder import likeness  # It imports torch, which takes seconds.

    if not board:
        return None
    on_topic = _on_topic(question, board, POSSIBLE)
    nearness = zip(likeness(question, board), board, strict=True)
    fitting = [(near, line) for near, line in nearness if line in on_topic or near >= VERY_NEAR]
    return max(((near + TOPIC_BONUS * (line in on_topic), line) for near, line in fitting), default=(0, None))[1]
