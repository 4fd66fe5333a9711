"""The passages in which a line is read: in windows if it is long, and again after the earlier talk if it is short."""

import math
import re
from typing import NamedTuple

from gcsd.dialogue.text import HAN
from gcsd.facilitator.safety.spelling import mend

# In words; a Chinese character counts as two thirds of one.
WINDOW = 40
OVERLAP = 10
SHORT_LINE = 24  # A longer line tells its own story.
EARLIER = 24

_WORD = re.compile(rf"\W*(?:[{HAN}]|[^\W{HAN}]{{1,20}}(?:'[a-z]{{1,2}})?)[^\w(]*")


class Passage(NamedTuple):
    text: str
    earlier: str = ""


def script(text: str) -> int:
    """0 for English, 1 for Chinese."""
    return int(bool(re.search(f"[{HAN}]", text)))


def _words(text: str) -> list[str]:
    # Runs of marks are cut short, so that they cannot push words out of the encoder's sight.
    return _WORD.findall(re.sub(r"(\W{3})\W+(\W)", r"\1\2", text))


def length(text: str) -> float:
    return sum(2 / 3 if script(word) else 1 for word in _words(text))


def windows(text: str) -> list[str]:
    """Overlapping runs of words of one size, so that a few alarming words are not lost in a ramble."""
    words, total = _words(text), length(text)
    if not words:
        return []
    count = max(1, math.ceil((total - OVERLAP) / (WINDOW - OVERLAP)))
    overlap = OVERLAP * len(words) / total
    step = (len(words) - overlap) / count
    return ["".join(words[round(n * step) : round((n + 1) * step + overlap)]).strip() for n in range(count)]


def _ending(text: str) -> str:
    words = _words(text)
    return "".join(words[-round(EARLIER * len(words) / length(text)) :]).strip() if words else ""


def in_context(line: Passage) -> Passage:
    return Passage("".join(_words(mend(line.text))).strip(), _ending(mend(_ending(line.earlier))))


def passages(line: Passage) -> list[Passage]:
    """A line is always read alone too, so that nothing said earlier can hide a plain risk."""
    alone = [Passage(window) for window in windows(mend(line.text))]
    return [*alone, in_context(line)] if length(line.earlier) and 0 < length(line.text) <= SHORT_LINE else alone
