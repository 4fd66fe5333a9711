"""From dialogues to training inputs."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from gcsd.dialogue.cleaning import clean
from gcsd.dialogue.session import SEATS, Example, Session
from gcsd.model.context import Context, ModelInput
from gcsd.model.layout import Layout
from gcsd.model.planner import describe_turn
from gcsd.model.state import states_over_time
from gcsd.model.vocabulary import Vocabulary


def shuffle_seats(session: Session, rng: random.Random) -> Session:
    """The same talk under other `[Human_i]` tags, so that all nine are learned and none stands for a kind of person."""
    elders = session.participants
    seats = dict(zip((elder.speaker for elder in elders), rng.sample(SEATS, len(elders)), strict=True))
    moved = sorted((e.model_copy(update={"speaker": seats[e.speaker]}) for e in elders), key=lambda e: e.speaker)
    turns = tuple(
        turn.model_copy(
            update={
                "speaker": seats.get(turn.speaker, turn.speaker),
                "to": turn.to and tuple(seats.get(seat, seat) for seat in turn.to),
            }
        )
        for turn in session.turns
    )
    return session.model_copy(update={"participants": tuple(moved), "turns": turns})


def _context(example: Example, vocabulary: Vocabulary, layout: Layout) -> tuple[Context, Example]:
    cleaned = clean(example)
    raw_states = states_over_time(example.session)
    states = [*(raw_states[index] for index in cleaned.raw_indices), raw_states[-1]]
    return Context(vocabulary, layout, cleaned.example.session, states), cleaned.example


@dataclass(frozen=True)
class Window:
    """One forward pass. Its tokens are built when they are needed, so that 10,000 dialogues fit in memory."""

    example: Example
    turns: tuple[int, ...]  # The targets, as indices into the cleaned dialogue.
    prompt_tokens: tuple[int, ...]  # Before each target.
    tokens: int
    target_tokens: int

    def build(self, vocabulary: Vocabulary, layout: Layout, rng: random.Random | None = None) -> list[ModelInput]:
        """One input, or several under a layout that windows the dialogue differently."""
        session = shuffle_seats(self.example.session, rng) if rng else self.example.session
        context, _ = _context(Example(session, self.example.targets), vocabulary, layout)
        return context.windows(set(self.turns))

    def prompt(self, vocabulary: Vocabulary, layout: Layout, turn: int) -> tuple[ModelInput, str]:
        """The prompt for one target, and what was really said."""
        context, cleaned = _context(self.example, vocabulary, layout)
        return context.prompt(describe_turn(cleaned.session, turn), turn), cleaned.session.turns[turn].dialogue


def make_windows(examples: Iterable[Example], vocabulary: Vocabulary, layout: Layout) -> list[Window]:
    windows = []
    for example in examples:
        context, cleaned = _context(example, vocabulary, layout)
        windows += [
            Window(
                example,
                turns=tuple(target.turn for target in built.targets),
                prompt_tokens=tuple(target.start for target in built.targets),
                tokens=len(built.ids),
                target_tokens=sum(len(target.offsets) + 1 for target in built.targets),
            )
            for built in context.windows(cleaned.targets)
        ]
    return windows


def cleaning_counts(examples: Iterable[Example]) -> Counter[str]:
    return sum((clean(example).counts for example in examples), Counter())
