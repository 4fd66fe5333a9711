"""Every step of a run, in order. It follows from the recipe alone, so a resumed run takes the same steps."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Literal

from gcsd.model.layout import Layout
from gcsd.model.vocabulary import Vocabulary
from gcsd.training.request import Recipe
from gcsd.training.settings import Settings
from gcsd.training.windows import Window, make_windows

Stage = Literal["simulated", "real", "mrpo"]

# Costs are in tokens read forwards; going backwards through frozen weights costs as much again.
# Writing a token takes about as long as reading this many, on a CPU.
WRITTEN_TOKEN_COST = 30
REPLY_TOKENS = 40


@dataclass(frozen=True)
class Step:
    stage: Stage
    rate: float
    windows: tuple[Window, ...]
    turns: tuple[int, ...] = ()  # For MRPO, the turn to prompt for in each window.
    cost: float = 0


@dataclass(frozen=True)
class Schedule:
    steps: list[Step]
    trained_check: list[Window]
    held_out_check: list[Window]
    shown: list[tuple[Window, int]]  # The turns for which old and new replies are shown.

    @property
    def check_cost(self) -> float:
        """Of measuring the model once."""
        replies = sum(_prompt_tokens(*prompt) + REPLY_TOKENS * WRITTEN_TOKEN_COST / 2 for prompt in self.shown)
        return replies + sum(window.tokens for window in (*self.trained_check, *self.held_out_check))

    @property
    def cost(self) -> float:
        return 2 * self.check_cost + sum(step.cost for step in self.steps)


def _prompt_tokens(window: Window, turn: int) -> int:
    return window.prompt_tokens[window.turns.index(turn)]


def learning_rate(step: int, steps: int, peak: float, settings: Settings) -> float:
    """The paper's linear warm-up and cosine decay. Neither end is reached, so no step of a short run is wasted."""
    warmup = math.ceil(settings.warmup * steps)
    rising = step < warmup
    height = (step + 1) / warmup if rising else (1 + math.cos(math.pi * (step + 1 - warmup) / (steps + 1 - warmup))) / 2
    return settings.lowest_rate + (peak - settings.lowest_rate) * height


def _shuffled(windows: Sequence[Window], rng: random.Random) -> list[Window]:
    return rng.sample(windows, len(windows))


def _take_turns(windows: Iterator[Window], turns: float) -> list[Window]:
    taken: list[Window] = []
    while sum(len(window.turns) for window in taken) < turns and (window := next(windows, None)):
        taken.append(window)
    return taken


def _batches(own: list[Window], replay: list[Window], settings: Settings, rng: random.Random) -> Iterator[list[Window]]:
    # Short dialogues let the mix follow `settings.replay` closely.
    replay = [window for window in replay if len(window.turns) <= settings.batch_turns / 2] or replay
    replayed = chain.from_iterable(_shuffled(replay, rng) for _ in count()) if replay else iter(())
    epochs = steps = 0
    while epochs < settings.epochs or steps < settings.min_steps:
        remaining = iter(_shuffled(own, rng))
        while batch := _take_turns(remaining, settings.batch_turns):
            yield batch + _take_turns(replayed, settings.replay * sum(len(window.turns) for window in batch))
            steps += 1
        epochs += 1


def _within(batches: Iterator[list[Window]], tokens: float) -> list[list[Window]]:
    """The first batch, and as many more as fit."""
    kept: list[list[Window]] = []
    for batch in batches:
        tokens -= sum(window.tokens for window in batch)
        if kept and tokens < 0:
            break
        kept.append(batch)
    return kept


def _check_set(windows: Sequence[Window], settings: Settings) -> list[Window]:
    """The same for every seed, so that runs can be compared."""
    singles = ([window] for window in _shuffled(windows, random.Random(0)))
    return [window for (window,) in _within(singles, settings.check_tokens)]


def make_schedule(recipe: Recipe, vocabulary: Vocabulary, layout: Layout) -> Schedule:
    settings = recipe.settings
    rng = random.Random(settings.seed)
    simulated, real = (make_windows(examples, vocabulary, layout) for examples in (recipe.simulated, recipe.real))
    stages: dict[Stage, list[Window]] = {"simulated": simulated, "real": real}
    stages = {stage: windows for stage, windows in stages.items() if windows and settings.epochs}
    steps = []
    for stage, windows in stages.items():
        replay = make_windows(recipe.replay(), vocabulary, layout) if stage == "real" else []
        all_batches = islice(_batches(windows, replay, settings, rng), settings.max_steps)
        batches = _within(all_batches, (settings.token_budget or math.inf) / len(stages))
        for index, batch in enumerate(batches):
            rate = learning_rate(index, len(batches), settings.learning_rate, settings)
            steps.append(Step(stage, rate, tuple(batch), cost=2 * sum(window.tokens for window in batch)))

    newest = real or simulated
    prompts = [(window, turn) for window in newest for turn in window.turns]
    if settings.token_budget:  # A run that must be short prompts only where there is little to read.
        prompts = sorted(prompts, key=lambda prompt: _prompt_tokens(*prompt))[: len(prompts) // 2 + 2]
    for index in range(settings.mrpo_steps if prompts else 0):
        chosen = rng.choices(prompts, k=settings.mrpo_prompts)
        replies = REPLY_TOKENS * (WRITTEN_TOKEN_COST + 4 * settings.group_size)
        cost = sum(3 * _prompt_tokens(*prompt) + replies for prompt in chosen)
        rate = learning_rate(index, settings.mrpo_steps, settings.mrpo_rate, settings)
        steps.append(Step("mrpo", rate, tuple(w for w, _ in chosen), tuple(turn for _, turn in chosen), cost))

    trained = {id(window) for step in steps for window in step.windows}
    learned = [prompt for prompt in prompts if id(prompt[0]) in trained]
    return Schedule(
        steps,
        trained_check=_check_set([window for window in newest if id(window) in trained], settings),
        held_out_check=_check_set(make_windows(recipe.held_out, vocabulary, layout), settings),
        shown=rng.sample(learned, min(len(learned), settings.shown_replies)),
    )
