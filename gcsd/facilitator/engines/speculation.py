"""Prompt lookup: guessing a reply's next tokens from what followed the same words earlier in the talk.

Checking several guesses in one step costs less than a step for each. A wrong guess changes nothing but the time.
"""

from collections.abc import Sequence

import numpy as np

MATCHED = 3  # Tokens that must agree. After fewer, guesses fail too often to repay checking them.
GUESSED = 3


def guess(ids: Sequence[int], vocabulary_size: int) -> list[int]:
    """What followed the latest earlier place where the last few tokens stood together."""
    if len(ids) <= MATCHED:
        return []
    tokens = np.array(ids)
    runs = np.lib.stride_tricks.sliding_window_view(tokens[:-1], MATCHED)
    places = np.flatnonzero((runs == tokens[-MATCHED:]).all(axis=1))
    if not len(places):
        return []
    following = ids[places[-1] + MATCHED :][:GUESSED]
    return list(following) if max(following) < vocabulary_size else []  # A model never writes a speaker's token.
