"""Cutting a long line into windows, so that a few alarming words are not averaged away in a ramble."""

import re
from itertools import pairwise

from gcsd.dialogue.text import HAN

# In words; a Chinese character counts as two thirds of one.
SHORT_LINE = 20
LONGEST_WHOLE = 70
SHORTEST_WINDOW = 4
LONGEST_WINDOW = 24
RUN = 16

_SENTENCE = re.compile(r"[^.!?。;…]+[.!?。;…]*")
_WORD = re.compile(rf"[{HAN}][^\w]*|[^\s{HAN}]{{1,30}}\s*")


def _length(text: str) -> float:
    return len(re.findall(f"[{HAN}]", text)) * 2 / 3 + len(re.findall(rf"[^\W{HAN}][^\s{HAN}]{{0,29}}", text))


def _runs(sentence: str) -> list[str]:
    """Half-overlapping runs of words, for talk with no full stops."""
    words = _WORD.findall(sentence)
    size = round(RUN * len(words) / _length(sentence))
    return ["".join(words[start : start + size]) for start in range(0, len(words) - size // 2, size // 2)]


def windows(line: str) -> list[str]:
    """The line itself unless it is very long, then its sentences, alone and in pairs."""
    length = _length(line)
    if length <= SHORT_LINE:
        return [line] if length else []
    sentences = _SENTENCE.findall(line)
    parts = [line] if length <= LONGEST_WHOLE else []
    for sentence in sentences:
        if _length(sentence) > LONGEST_WINDOW:
            parts += _runs(sentence)
        elif _length(sentence) >= SHORTEST_WINDOW:
            parts.append(sentence)
    for first, second in pairwise(sentences):
        if _length(first + second) <= LONGEST_WINDOW:
            parts.append(first + second)
        elif _length(first) < SHORTEST_WINDOW:  # Too short to judge alone, so it goes with the nearest words.
            parts.append(_runs(first + second)[0])
        elif _length(second) < SHORTEST_WINDOW:
            parts.append(_runs(first + second)[-1])
    return list(dict.fromkeys(part.strip() for part in parts))
