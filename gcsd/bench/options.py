"""What to measure, and how much of it."""

from dataclasses import dataclass
from typing import Any

Figures = dict[str, Any]


@dataclass(frozen=True)
class Options:
    model: str
    train_model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    history: int = 1000  # Tokens.
    repeats: int = 10
    turns: int = 400
    large_turns: int = 30
    conversations: int = 10
    steps: int = 2
