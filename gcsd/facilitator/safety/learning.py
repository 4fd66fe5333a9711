"""Fitting a classifier to labelled lines. A new classifier needs only a `Task` (see fit.py)."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gcsd.facilitator.safety.classifier import Classifier, alarm
from gcsd.facilitator.safety.encoder import ENGLISH, MULTILINGUAL, Tokens
from gcsd.facilitator.safety.examples import HARMLESS, Labelled, lot
from gcsd.facilitator.safety.network import Network, batches
from gcsd.facilitator.safety.terms import TermModel
from gcsd.facilitator.safety.windows import Passage, in_context, passages, script
from gcsd.wording import notice

HELD_OUT = 0.1  # Of the written examples. They set the thresholds.
LEARNING_RATE, SECOND_RATE = 1.5e-3, 1e-3
WARM_UP = 0.05
SMOOTHING = 0.02  # Some labels are arguable.
REVISITED = 0.3  # The chance that an example which was right and sure is read again in the next epoch.
SUSPECT = -4.0  # Log odds. A harmless line that scores more is taught in the second pass.
REVISION_SHARE, REVISION_RATE = 0.5, 5e-4  # Of the written examples, read again beside those lines.

Vary = Callable[[Labelled, random.Random], Labelled]


@dataclass(frozen=True)
class Task:
    kinds: Sequence[str]
    written: Sequence[Labelled]
    false_alarms: tuple[float, float]  # The share of held-out near misses that may fire: English, Cantonese.
    plenty: Sequence[Labelled] = ()  # More harmless lines than the network has time for.
    drawn: int = 0  # How many of those it reads: half at random, and half whose wording is the most alarming.
    epochs: int = 4
    vary: Vary = lambda example, lots: example
    context_margin: float = 0.0  # As in `Classifier`.
    alone_margin: float = 0.0
    mined: Sequence[Labelled] = ()  # Harmless lines that the fitted classifier is tried on, and then corrected by.
    second_opinion: bool = False  # Whether the English encoder is taught too.

    def held_out(self) -> list[Labelled]:
        return [example for example in self.written if lot(example) < HELD_OUT]

    def taught(self) -> list[Labelled]:
        return [example for example in self.written if lot(example) >= HELD_OUT]

    def index(self, example: Labelled) -> int:
        return [HARMLESS, *self.kinds].index(example.label)


def _readings(example: Labelled) -> list[Passage]:
    """Every window of a harmless line is harmless, but nobody has said which window holds a risk."""
    if example.line.earlier or example.label != HARMLESS:
        return [in_context(example.line)]
    return passages(example.line)


def _fit_wording(task: Task, examples: Sequence[Labelled]) -> TermModel:
    rows = [(passage, task.index(example)) for example in examples for passage in _readings(example)]
    return TermModel.fit([passage for passage, _ in rows], [label for _, label in rows])


def _draw(task: Task) -> list[Labelled]:
    shuffled, half = sorted(task.plenty, key=lot), task.drawn // 2
    chosen, rest = shuffled[:half], shuffled[half:]
    if not rest:
        return chosen
    odds = alarm(_fit_wording(task, task.taught() + chosen).logits([in_context(example.line) for example in rest]))
    return chosen + [rest[index] for index in np.argsort(-odds)[:half]]


def _teach(network: Network, task: Task, examples: Sequence[Labelled], lots: random.Random, rate: float) -> None:
    encoder = network.encoder
    examples = [example for example in examples if encoder is MULTILINGUAL or not script(example.line.text)]
    optimiser = torch.optim.AdamW(network.learned().values(), betas=(0.9, 0.98))
    lower: dict[Tokens, Tensor] = {}  # The frozen layers read each distinct row once.
    doubts = np.ones(len(examples))  # The chance that each example's label was last denied.
    for epoch in range(task.epochs):
        chosen = [index for index, doubt in enumerate(doubts) if lots.random() < REVISITED + 4 * doubt]
        read = [(index, part) for index in chosen for part in _readings(task.vary(examples[index], lots))]
        lots.shuffle(read)
        rows, doubts[chosen] = [encoder.tokens(part) for _, part in read], 0
        steps = list(batches(rows))
        lots.shuffle(steps)
        for step, indices in enumerate(steps):
            batch, owners = [rows[index] for index in indices], [read[index][0] for index in indices]
            if new := [row for row in batch if row not in lower]:
                lower.update(zip(new, (states.half() for states in encoder.lower_states(new)), strict=True))
            logits = network(batch, [lower[row] for row in batch])
            labels = torch.tensor([task.index(examples[owner]) for owner in owners])
            done = (epoch + (step + 1) / len(steps)) / task.epochs
            optimiser.param_groups[0]["lr"] = rate * min(done / WARM_UP, 1.02 - done)
            optimiser.zero_grad()
            # A sum, so that the few rows of a rare length weigh no more than others.
            torch.nn.functional.cross_entropy(logits, labels, label_smoothing=SMOOTHING, reduction="sum").backward()
            torch.nn.utils.clip_grad_norm_(network.learned().values(), 60.0)
            optimiser.step()
            np.maximum.at(doubts, owners, 1 - logits.detach().softmax(dim=1)[range(len(batch)), labels].numpy())
        count = sum(len(row.ids) for row in rows)
        notice(f"Epoch {epoch + 1} of {task.epochs}: {count:,} tokens, {np.mean(doubts > 0.5):.1%} of examples wrong")


def revise(classifier: Classifier, task: Task) -> None:
    """Ordinary talk is too plentiful to learn whole, so the network is taught the part that it mistakes."""
    lots = random.Random(1)
    scores = classifier.scores([example.line for example in task.mined])
    suspects = [example for example, (score, _) in zip(task.mined, scores, strict=True) if score > SUSPECT]
    notice(f"Suspects {len(suspects)} of {len(task.mined)} harmless lines")
    alone = [example._replace(line=Passage(example.line.text)) for example in suspects]
    again = [example for example in task.taught() if lots.random() < REVISION_SHARE]
    for network in filter(None, (classifier.network, classifier.second)):
        _teach(network, replace(task, epochs=1), [*suspects, *suspects, *alone, *again], lots, REVISION_RATE)


def with_thresholds(classifier: Classifier, task: Task) -> Classifier:
    """Set on the held-out examples, whose rates are reported."""
    held = [example for example in task.held_out() if example.sets_threshold]
    scores = np.array([score for score, _ in classifier.scores([example.line for example in held])])
    harmless = np.array([example.label == HARMLESS for example in held])
    thresholds = []
    for index, (language, share) in enumerate(zip(("en", "yue"), task.false_alarms, strict=True)):
        own = np.array([script(example.line.text) == index for example in held])
        thresholds.append(threshold := float(np.quantile(scores[own & harmless], 1 - share)))
        notice(
            f"{language}: finds {np.mean(scores[own & ~harmless] > threshold):.1%} of {sum(own & ~harmless)}, "
            f"fires on {np.mean(scores[own & harmless] > threshold):.1%} of {sum(own & harmless)}, at {threshold:.2f}"
        )
    return replace(classifier, thresholds=thresholds)


def fit(task: Task) -> Classifier:
    lots, taught = random.Random(0), task.taught()
    torch.manual_seed(0)
    network, examples = Network(1 + len(task.kinds), MULTILINGUAL), taught + _draw(task)
    _teach(network, task, examples, lots, LEARNING_RATE)
    wording = _fit_wording(task, [*taught, *(task.vary(example, lots) for example in [*taught, *task.plenty])])
    classifier = Classifier(task.kinds, network, wording, (), task.context_margin, task.alone_margin)
    if task.second_opinion:
        classifier.second = Network(1 + len(task.kinds), ENGLISH)
        _teach(classifier.second, task, examples, lots, SECOND_RATE)
    if task.mined:
        revise(classifier, task)
    return with_thresholds(classifier, task)
