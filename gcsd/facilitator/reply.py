"""What a facilitator gives back."""

from dataclasses import dataclass
from typing import Literal

from gcsd.dialogue.plan import Plan
from gcsd.dialogue.session import ASSISTANT, Turn


@dataclass(frozen=True)
class Reply:
    dialogue: str
    plan: Plan
    source: Literal["model", "safety", "fallback"] = "model"
    model: str | None = None  # None for a safety reply; for a fallback, the model that failed.
    weights: str | None = None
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
            weights=self.weights,
            card=self.plan.card,
            question=self.plan.question,
        )
