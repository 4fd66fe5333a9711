"""What a facilitator asks of a model."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import Move, Session
from gcsd.model.checkpoint import ModelSource


class CutOff(Exception):
    """The model reached its token limit without ending its turn."""


@dataclass(frozen=True)
class Steer:
    """Wishes for a draft. An endpoint cannot follow them."""

    start: str = ""  # Its first words, which the writer gives back like any others.
    tried: tuple[str, ...] = ()  # Drafts of this turn that were not wanted.


FREELY = Steer()


class Writer(Protocol):
    """A local model or an endpoint, before any check."""

    engine: str  # What runs it, for people to read.

    def write(self, session: Session, plan: Plan, seed: int, steer: Steer = FREELY) -> Generator[str, None, None]:
        """Pieces of the next turn, each of whole characters. Raises `CutOff`. Closing it stops the model."""

    def read_ahead(self, session: Session) -> None:
        """Prepare for a reply that has not been asked for yet."""


@runtime_checkable
class Local(Protocol):
    """A writer whose model is on this machine."""

    source: ModelSource

    @property
    def memory(self) -> Mapping[int, int]:
        """Bytes of weights, by the identity of each part."""


@runtime_checkable
class Listener(Protocol):
    """A writer that has learned to hear what the talk calls for. Each option comes with log odds to add to its own."""

    def choose_move(self, session: Session, moves: Mapping[Move, float]) -> Move: ...

    def choose_addressee(self, session: Session, move: Move, seats: Mapping[str, float]) -> str: ...


@runtime_checkable
class Actor(Protocol):
    """A writer that can play an elder."""

    def speak_as(self, session: Session, seat: str, seed: int) -> Generator[str, None, None]:
        """Pieces of that elder's next line, as `Writer.write` gives them."""


@runtime_checkable
class Reader(Protocol):
    """An actor that can judge a written line for its part."""

    def line_odds(self, session: Session, seat: str, line: str) -> float:
        """The mean log probability of its tokens, as that elder's next line."""
