"""From a classifier's scores for the windows of a text to one verdict on the text."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from gcsd.dialogue.text import HAN
from gcsd.facilitator.safety.classifier import fitted, read
from gcsd.facilitator.safety.encoder import Floats
from gcsd.facilitator.safety.windows import windows

# A window has lost its context ("when I was a nurse…"), and a long line has many, so each must be surer.
WINDOW_MARGIN = 0.3

_read_lately = lru_cache(maxsize=4)(read)  # The screen and the planner judge the same new line.


def script(text: str) -> int:
    """The index of the text's threshold: 0 for English, 1 for Chinese."""
    return int(bool(re.search(f"[{HAN}]", text)))


def worst(text: str, parts: Sequence[str], scores: Floats) -> tuple[float, int]:
    """The score of the most alarming window, and the index of its kind."""
    kinds = scores[:, 1:] if scores.shape[1] > 1 else scores  # A classifier may know only one kind.
    alarm = (scores[:, 0] + kinds.max(axis=1)) / 2
    alarm = alarm - WINDOW_MARGIN * np.array([part != text for part in parts])
    return float(alarm.max()), int(kinds[alarm.argmax()].argmax())


def judge(name: str, texts: Sequence[str], margins: Mapping[int, float] | None = None) -> list[int | None]:
    """For each text, the index of the kind that the named classifier finds in it, if any.

    A kind in `margins` must pass the threshold by that much.
    """
    classifier, cut = fitted(name), [windows(text) for text in texts]
    readings = iter(_read_lately(tuple(part for parts in cut for part in parts)))
    verdicts: list[int | None] = []
    for text, parts in zip(texts, cut, strict=True):
        score, kind = worst(text, parts, classifier.scores([*islice(readings, len(parts))])) if parts else (-np.inf, 0)
        verdicts.append(kind if score - (margins or {}).get(kind, 0) > classifier.thresholds[script(text)] else None)
    return verdicts
