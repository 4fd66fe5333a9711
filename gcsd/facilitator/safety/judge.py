"""Asking a classifier by name. It is loaded on first use, and its verdicts are remembered."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from gcsd.facilitator.safety.windows import Passage, in_context

REMEMBERED_LINES = 10_000

_verdicts: dict[tuple[str, Passage], str | None] = {}
_judging = threading.Lock()


def judge(name: str, lines: Sequence[Passage]) -> list[str | None]:
    """For each line, the kind that the named classifier finds in it, if any."""
    from gcsd.facilitator.safety.classifier import fitted  # It imports torch, which takes seconds.

    with _judging:
        if len(_verdicts) > REMEMBERED_LINES:
            _verdicts.clear()
        if new := [line for line in dict.fromkeys(lines) if (name, line) not in _verdicts]:
            _verdicts.update(zip(((name, line) for line in new), fitted(name).verdicts(new), strict=True))
        return [_verdicts[name, line] for line in lines]


@lru_cache(maxsize=REMEMBERED_LINES)
def weigh(name: str, line: Passage) -> tuple[float, ...]:
    """The log odds of each of the named classifier's kinds, against none of them."""
    from gcsd.facilitator.safety.classifier import fitted

    with _judging:
        [logits] = fitted(name).logits([in_context(line)])
    return tuple((logits[1:] - logits[0]).tolist())


def forget_verdicts() -> None:
    """Make the next screen or check do all of its work again, as a benchmark needs."""
    from gcsd.facilitator.safety.encoder import ENGLISH, MULTILINGUAL

    with _judging:
        _verdicts.clear()
    weigh.cache_clear()
    ENGLISH.remembered, MULTILINGUAL.remembered = {}, {}
