"""What a facilitator gives back, and what it asks of a model."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Literal, Protocol

from gcsd.dialogue.session import ASSISTANT, Session, Turn
from gcsd.model.planner import Plan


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


@dataclass(frozen=True)
class Reply:
    dialogue: str
    plan: Plan
    source: Literal["model", "safety", "fallback"] = "model"
    model: str | None = None  # None for a safety reply; for a fallback, the model that failed.
    risk: str | None = None  # For a safety reply: a key of `safety.RISKS`, heard from `plan.to[0]`.
    rejected: tuple[str, ...] = ()  # Why each earlier draft was thrown away.
    done: bool = True  # False while it is still growing, and when it was stopped.

    def as_turn(self) -> Turn:
        return Turn(
            speaker=ASSISTANT,
            dialogue=self.dialogue,
            to=self.plan.to,
            move=self.plan.move,
            principles=self.plan.principles,
            source=self.source,
            model=self.model,
        )
