"""Each conversation's KV cache, within a bounded pool. A pool belongs to one loaded model."""

from collections import OrderedDict
from dataclasses import dataclass, field

import numpy as np

from gcsd.facilitator.engines.runner import Floats, Memory, Runner

POOL_BYTES = 1_600_000_000
POOL_CONVERSATIONS = 32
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
        logits = self.memory.read(embeddings, len(self.ids), rows)
        self.ids += ids
        return logits

    def read_prompt(self, prompt: Prompt, most: int) -> Floats:
        """Go on through the prompt, by at most `most` tokens."""
        start, end = len(self.ids), len(self.ids) + most
        logits = self.read(prompt.ids[start:end], prompt.embeddings[start:end])
        self.soft |= {place: row for place, row in prompt.soft.items() if start <= place < end}
        return logits


class Pool:
    """Not thread-safe: its writer's lock covers it, and every use of its caches."""

    def __init__(self, runner: Runner, limit: int = POOL_BYTES) -> None:
        self._runner, self.limit = runner, limit
        self._caches: OrderedDict[str, Cache] = OrderedDict()  # From the least recently used.

    @property
    def size(self) -> int:
        return sum(cache.memory.size for cache in self._caches.values() if cache.ids)

    def take(self, conversation: str, prompt: Prompt) -> Cache:
        """A cache that holds a beginning of the prompt, short of its last token, whose logits are wanted.

        What is reused is decided by content alone. The conversation's name only says which cache may be overwritten.
        """
        shared = {cache: min(cache.shared_with(prompt), len(prompt.ids) - 1) for cache in self._caches.values()}
        best = max(shared, key=lambda cache: shared[cache], default=None)
        cache = self._caches.get(conversation)
        if cache and not cache.in_use and shared[cache] + WORTH_COPYING > max(shared.values()):
            cache.keep(shared[cache])
        elif best and shared[best] >= WORTH_COPYING:
            cache = Cache(best.memory.copy(shared[best]), list(best.ids), best.soft)
            cache.keep(shared[best])
        else:
            cache = Cache(self._runner.new_memory())
        cache.in_use = True
        self._caches[conversation] = cache
        self._caches.move_to_end(conversation)
        return cache

    def trim(self) -> None:
        """The latest conversation stays, however large."""
        while len(self._caches) > 1 and (self.size > self.limit or len(self._caches) > POOL_CONVERSATIONS):
            self._caches.popitem(last=False)
