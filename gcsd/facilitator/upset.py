"""Hearing that an elder needs comfort, also when they do not say so ("They'll shut the gate and dock my pay").

It uses the safety screen's kind of classifier, and is refitted with it.
"""

from functools import lru_cache

from gcsd.facilitator.safety.encoder import tidy
from gcsd.facilitator.safety.judge import judge
from gcsd.model.signals import shows_distress


@lru_cache(maxsize=1024)
def is_upset(line: str) -> bool:
    return shows_distress(line) or judge("upset", [tidy(line)])[0] is not None
