"""Finding near-duplicates among thousands of dialogues, by MinHash."""

import zlib

import numpy as np

from gcsd.dialogue.session import Session
from gcsd.dialogue.text import units, without_names

HASHES = 128
RUN = 4  # Words, or characters in Chinese.
NEAR = 0.35  # Jaccard overlap of runs. Changing one word in ten leaves about 0.5.
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=(HASHES, 1), dtype=np.uint64) * 2 + 1


def signature(session: Session) -> np.ndarray:
    """Names are left out, so the same talk with another cast is the same dialogue."""
    words = units(without_names(" ".join(turn.dialogue for turn in session.turns), session.participants))
    runs = [zlib.crc32(" ".join(words[start : start + RUN]).encode()) for start in range(max(1, len(words) - RUN + 1))]
    return (_MULTIPLIERS * np.array(runs, np.uint64)).min(axis=1)


class Known:
    def __init__(self, sessions: list[Session]) -> None:
        self._signatures = np.array([signature(session) for session in sessions], np.uint64).reshape(-1, HASHES)

    def add_if_new(self, session: Session) -> bool:
        new = signature(session)
        if ((self._signatures == new).mean(axis=1) >= NEAR).any():
            return False
        self._signatures = np.vstack([self._signatures, new])
        return True
