"""What a local engine must do. The cache, the sampler and the reply loop are the same for all of them."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Memory(Protocol):
    """The keys and values of one run of tokens."""

    @property
    def size(self) -> int:
        """In bytes."""

    def read(self, embeddings: Floats, start: int, rows: int) -> Floats:
        """Forget all from position `start` on and read [tokens, hidden] there. Gives the last [rows, vocabulary].

        It waits for its turn at the processor, so the caller must not hold `TRAFFIC.step`.
        """

    def reserve(self, keep: int, length: int) -> None:
        """Make room for `length` positions, if that is slow. The first `keep` stay."""

    def copy(self, length: int) -> "Memory":
        """The first `length` positions."""


class Runner(Protocol):
    name: str
    memory: dict[int, int]  # Bytes of weights, by the identity of each part.

    def embed(self, ids: NDArray[np.int64]) -> Floats:
        """[tokens] -> [tokens, hidden]"""

    def new_memory(self) -> Memory: ...
