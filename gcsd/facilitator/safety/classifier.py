"""A fitted classifier of lines: the sum of a judgement by meaning and one by wording, against a threshold."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors import safe_open
from safetensors.numpy import load_file, save_file
from scipy.special import logsumexp

from gcsd.facilitator.safety.encoder import ENGLISH, MULTILINGUAL
from gcsd.facilitator.safety.network import Network
from gcsd.facilitator.safety.spelling import SAFETY_DATA
from gcsd.facilitator.safety.terms import Floats, TermModel
from gcsd.facilitator.safety.windows import Passage, passages, script

WORDING_WEIGHT = 0.7
# A window has lost its surroundings ("when I was a nurse…"), and a long line has many, so each must be surer.
WINDOW_MARGIN = 1.0
# The larger encoder is too slow for every line. It reads those with more than these log odds, and then counts most.
DOUBTFUL, FIRST_WEIGHT = -6.0, 0.5
SECOND = "second."


def alarm(logits: Floats) -> Floats:
    """The log odds that something is wrong. Label 0 is harmless."""
    return logsumexp(logits[:, 1:], axis=1) - logits[:, 0]


@dataclass
class Classifier:
    kinds: Sequence[str]
    network: Network
    wording: TermModel
    thresholds: Sequence[float]  # By script.
    context_margin: float = 0.0  # What a line needs on top where only the earlier talk makes it alarming.
    alone_margin: float = 0.0  # And where the earlier talk makes it harmless.
    second: Network | None = None  # A second opinion on doubtful English.

    def logits(self, read: Sequence[Passage]) -> Floats:
        logits = self.network.logits(read).numpy() + WORDING_WEIGHT * self.wording.logits(read)
        if self.second:
            rows = [row for row in np.flatnonzero(alarm(logits) > DOUBTFUL).tolist() if not script(read[row].text)]
            logits[rows] = FIRST_WEIGHT * logits[rows] + self.second.logits([read[row] for row in rows]).numpy()
        return logits

    def scores(self, lines: Sequence[Passage]) -> list[tuple[float, str]]:
        """For each line, the log odds of its most alarming passage, and the likeliest kind there."""
        cut = [passages(line) for line in lines]
        read = [passage for parts in cut for passage in parts]
        logits = self.logits(read) if read else np.zeros((0, 0), np.float32)
        scores = []
        for parts, (start, end) in zip(cut, pairwise(np.cumsum([0, *map(len, cut)])), strict=True):
            if not parts:
                scores.append((-np.inf, self.kinds[0]))
                continue
            own = logits[start:end]
            odds = alarm(own) - WINDOW_MARGIN * (len(parts) > 1 and not parts[-1].earlier)
            if parts[-1].earlier:
                odds[:-1] -= self.alone_margin
                odds[-1] -= self.context_margin
            scores.append((float(odds.max()), self.kinds[int(own[odds.argmax(), 1:].argmax())]))
        return scores

    def verdicts(self, lines: Sequence[Passage]) -> list[str | None]:
        scored = zip(lines, self.scores(lines), strict=True)
        return [kind if score > self.thresholds[script(line.text)] else None for line, (score, kind) in scored]

    def _learned(self) -> dict[str, torch.nn.Parameter]:
        second = self.second.learned() if self.second else {}
        return self.network.learned() | {SECOND + name: weight for name, weight in second.items()}

    def save(self, path: Path) -> None:
        arrays = {name: weight.detach().numpy() for name, weight in self._learned().items()}
        arrays |= {"idf": self.wording.vectorizer.idf_, "weights": self.wording.weights, "bias": self.wording.bias}
        vocabulary = self.wording.vectorizer.get_feature_names_out().tolist()
        facts = {
            "kinds": self.kinds,
            "thresholds": self.thresholds,
            "context_margin": self.context_margin,
            "alone_margin": self.alone_margin,
            "vocabulary": vocabulary,
        }
        save_file(
            {name: np.ascontiguousarray(array, np.float16) for name, array in arrays.items()},
            path,
            {"facts": json.dumps(facts, ensure_ascii=False, separators=(",", ":"))},
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with safe_open(path, "numpy") as file:
            facts = json.loads(file.metadata()["facts"])
        arrays = {name: array.astype(np.float32) for name, array in load_file(path).items()}
        with torch.random.fork_rng():  # A new adapter draws random weights, which must not move a seeded reply.
            labels = 1 + len(facts["kinds"])
            network = Network(labels, MULTILINGUAL)
            second = Network(labels, ENGLISH) if any(name.startswith(SECOND) for name in arrays) else None
        wording = TermModel.restore(facts["vocabulary"], arrays["idf"], arrays["weights"], arrays["bias"])
        margins = {name: value for name, value in facts.items() if name.endswith("_margin")}
        classifier = cls(facts["kinds"], network, wording, facts["thresholds"], second=second, **margins)
        for name, weight in classifier._learned().items():
            weight.data = torch.from_numpy(arrays[name])
        return classifier


def weights_path(name: str) -> Path:
    return SAFETY_DATA / f"{name}.safetensors"


@cache
def fitted(name: str) -> Classifier:
    return Classifier.load(weights_path(name))
