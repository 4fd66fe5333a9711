"""Each conversation's KV cache, within a bounded pool. A pool belongs to one loaded model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from weakref import WeakSet

import numpy as np
import psutil

from gcsd.engines.runner import Floats, Memory, Runner
from gcsd.engines.traffic import TRAFFIC

POOL_BYTES = max(10**9, psutil.virtual_memory().total // 25)  # A full window of `starter` takes a quarter of a GB.
POOL_CONVERSATIONS = 24
SOFT_TOLERANCE = 1e-5  # The soft-prompt net's last bits depend on how many turns it is given at once.
WORTH_COPYING = 16  # Tokens.


@dataclass(frozen=True)
class Prompt:
    ids: list[int]
    embeddings: Floats  # [tokens, hidden]
    soft: dict[int, Floats]  # The rows that depend on more than their token id, by position.


@dataclass(eq=False)
class Cache:
    """A memory, and exactly what it has read."""

    memory: Memory
    ids: list[int] = field(default_factory=list)
    soft: dict[int, Floats] = field(default_factory=dict)
    in_use: bool = False
    last_used: int = 0

    def shared_with(self, prompt: Prompt) -> int:
        """How many of the prompt's first tokens have been read already."""
        pairs = enumerate(zip(self.ids, prompt.ids, strict=False))
        length = next((place for place, (old, new) in pairs if old != new), min(len(self.ids), len(prompt.ids)))
        for place in sorted(place for place in self.soft.keys() | prompt.soft.keys() if place < length):
            old, new = self.soft.get(place), prompt.soft.get(place)
            if old is None or new is None or np.abs(old - new).max() > SOFT_TOLERANCE * np.abs(new).max():
                return place
        return length

    def keep(self, length: int) -> None:
        del self.ids[length:]
        self.soft = {place: row for place, row in self.soft.items() if place < length}

    def read(self, ids: list[int], embeddings: Floats, rows: int = 1) -> Floats:
        """[rows, vocabulary]: the logits after each of the last `rows` tokens."""
        logits = self.memory.read(embeddings, len(self.ids), rows)
        self.ids += ids
        return logits

    def read_prompt(self, prompt: Prompt, most: int, ahead: Sequence[int] = (), rows: Floats | None = None) -> Floats:
        """Go on through the prompt, by at most `most` tokens, and then through those `ahead`, embedded as `rows`.

        Gives the logits after the prompt's last token that was read, and after each of `ahead`.
        """
        start, end = len(self.ids), len(self.ids) + most
        own = prompt.embeddings[start:end]
        embeddings = own if rows is None else np.concatenate([own, rows])
        logits = self.read([*prompt.ids[start:end], *ahead], embeddings, 1 + len(ahead))
        self.soft |= {place: row for place, row in prompt.soft.items() if start <= place < end}
        return logits


class Pool:
    """Use it under `TRAFFIC.step`. A cache that was taken is read without that lock, and only grows meanwhile."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.caches: dict[str, Cache] = {}
        with TRAFFIC.step:
            _pools.add(self)

    def take(self, conversation: str, prompt: Prompt) -> Cache:
        """A cache that holds a beginning of the prompt, short of its last token, whose logits are wanted.

        What is reused is decided by content alone. The conversation's name only says which cache may be overwritten.
        """
        shared = {cache: min(cache.shared_with(prompt), len(prompt.ids) - 1) for cache in self.caches.values()}
        best = max(shared, key=lambda cache: shared[cache], default=None)
        cache = self.caches.get(conversation)
        if cache and not cache.in_use and shared[cache] + WORTH_COPYING > max(shared.values()):
            cache.keep(shared[cache])
        elif best and shared[best] >= WORTH_COPYING:
            cache = Cache(best.memory.copy(shared[best]), list(best.ids), best.soft)
            cache.keep(shared[best])
        else:
            cache = Cache(self._runner.new_memory())
        cache.in_use, cache.last_used = True, next(_clock)
        self.caches[conversation] = cache
        return cache


_pools: WeakSet[Pool] = WeakSet()
_clock = count()


def trim_pools() -> None:
    """All loaded models share one budget. The conversation used last stays, however large."""
    held = [(cache, name, pool) for pool in _pools for name, cache in pool.caches.items()]
    total = 0
    for rank, (cache, name, pool) in enumerate(sorted(held, key=lambda entry: -entry[0].last_used)):
        total += cache.memory.size
        if rank and (total > POOL_BYTES or rank >= POOL_CONVERSATIONS):
            del pool.caches[name]
