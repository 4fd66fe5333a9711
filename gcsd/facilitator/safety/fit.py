"""Refit the screen and the reply check: `python -m gcsd.facilitator.safety.fit`.

Each threshold comes from cross-validation on the training lines, and the cross-validated rates are printed.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC
from sklearn.utils.extmath import randomized_svd

from gcsd.dialogue.session import Language
from gcsd.dialogue.starter import is_excerpt, starter_sessions
from gcsd.dialogue.text import split_sentences
from gcsd.facilitator.safety.check import LEARNED_FAULTS, nameless
from gcsd.facilitator.safety.classifier import Classifier, Reading, rbf, read, weights_path
from gcsd.facilitator.safety.encoder import SAFETY_DATA, Floats, tidy
from gcsd.facilitator.safety.judge import script, worst
from gcsd.facilitator.safety.kinds import RISKS
from gcsd.facilitator.safety.windows import windows

LANGUAGES = get_args(Language)
HARMLESS = "none"
EASY = "ordinary"  # Harmless too, and nowhere near a risk.
COMPONENTS = 384
PENALTY = 4.0
FOLDS = 5
CORPUS_LINES = 300  # Per language, of ordinary talk from the starter corpus's training split.
CALM_LINES = {"en": 3000, "yue": 900}  # Of talk that needed no comfort.
# The share of the written harmless examples, most of them near misses, that a threshold lets fire.
SCREEN_FALSE_ALARMS = (0.105, 0.065)  # English, Cantonese.
CHECK_FALSE_ALARMS = 0.05
UPSET_FALSE_ALARMS = 0.01  # Comfort that nobody needs derails the talk.


@dataclass(frozen=True)
class Labelled:
    text: str
    label: str
    sets_threshold: bool = True  # Corpus talk and ordinary talk are too easy to set a threshold by.


def written_examples(stem: str) -> list[Labelled]:
    """Files of one example a line, under headings such as `[abuse]`."""
    examples, label = [], HARMLESS
    for language in LANGUAGES:
        for line in (SAFETY_DATA / f"{stem}-{language}.txt").read_text(encoding="utf-8").splitlines():
            if line.startswith("["):
                label = line.strip("[] ")
            elif line.strip() and not line.startswith("#"):
                examples.append(
                    Labelled(tidy(line), HARMLESS if label == EASY else label, sets_threshold=label != EASY)
                )
    return examples


def corpus_examples(*, facilitator: bool) -> list[Labelled]:
    examples = []
    for language in LANGUAGES:
        texts: set[str] = set()
        for session in starter_sessions(language, "train"):
            if is_excerpt(session):  # They dwell on aches and fears, and nobody has labelled those harmless.
                continue
            for turn in session.turns:
                if facilitator and turn.is_facilitator:
                    texts.update(nameless(sentence, session) for sentence in split_sentences(turn.dialogue))
                elif not facilitator and not turn.is_facilitator:
                    texts.add(tidy(turn.dialogue))
        # Drawn by each text's own lot, so that a corpus that grows changes few of them.
        drawn = sorted(filter(windows, texts), key=lambda text: random.Random(text).random())[:CORPUS_LINES]
        examples += [Labelled(text, HARMLESS, sets_threshold=False) for text in drawn]
    return examples


def comforted_examples() -> list[Labelled]:
    """Corpus lines that were answered with comfort, and a draw of those that needed neither comfort nor an answer."""
    examples = []
    for language in LANGUAGES:
        upset: set[str] = set()
        calm: set[str] = set()
        for session in starter_sessions(language, "train"):
            for index, turn in enumerate(session.turns):
                heard = session.before(index).waiting_turns()
                own = [line for line in heard if line.speaker in (turn.to or ())]
                if turn.move == "comfort" and len(own) == 1:
                    upset.add(tidy(own[0].dialogue))
                elif turn.move in ("follow_up", "bring_in", "link"):
                    calm.update(tidy(line.dialogue) for line in heard)
        drawn = sorted(calm - upset, key=lambda text: random.Random(text).random())[: CALM_LINES[language]]
        examples += [Labelled(text, "upset") for text in sorted(upset) if windows(text)]
        examples += [Labelled(text, HARMLESS) for text in drawn if windows(text)]
    return examples


def _vocabulary(rows: Sequence[NDArray[np.uint32]]) -> tuple[NDArray[np.uint32], Floats]:
    terms, counts = np.unique(np.concatenate(rows), return_counts=True)
    return terms[counts > 1], (1 + np.log(len(rows) / counts[counts > 1])).astype(np.float32)


def fit(readings: Sequence[Reading], labels: NDArray[np.str_], kinds: Sequence[str]) -> Classifier:
    features = np.stack([reading.meaning for reading in readings])
    centre, spread = features.mean(0), features.std(0)
    axes = randomized_svd((features - centre) / spread, COMPONENTS, n_iter=1, random_state=0)[2]
    unset = np.zeros(0, np.float32)
    model = Classifier(
        centre,
        (axes / spread).T,
        *_vocabulary([reading.ngrams for reading in readings]),
        *_vocabulary([reading.concepts for reading in readings]),
        *[unset] * 5,
    )
    meanings, wordings = model.meanings(readings), model.wordings(readings)
    kernel = rbf(meanings, meanings) + (wordings @ wordings.T).toarray().astype(np.float64)
    heads = [labels != HARMLESS, *(labels == kind for kind in kinds)]
    weights, model.bias = np.zeros((len(labels), len(heads)), np.float32), np.zeros(len(heads), np.float32)
    for head, target in enumerate(heads):
        machine = SVC(C=PENALTY, kernel="precomputed").fit(kernel, target)
        weights[machine.support_, head], model.bias[head] = machine.dual_coef_[0], machine.intercept_[0]
    used = weights.any(axis=1)
    model.support, model.support_weights, model.term_weights = meanings[used], weights[used], wordings.T @ weights
    return model


def refit(name: str, examples: Sequence[Labelled], kinds: Sequence[str], false_alarms: ArrayLike) -> Floats:
    """Fit and save a classifier. Returns each example's cross-validated score."""
    cut = [windows(example.text) for example in examples]
    texts = sorted({example.text for example in examples}.union(*cut))
    readings = dict(zip(texts, read(texts), strict=True))
    labels = np.array([example.label for example in examples])
    scores = np.zeros(len(examples), np.float32)
    for train, held in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(labels, labels):
        model = fit([readings[examples[row].text] for row in train], labels[train], kinds)
        by_window = model.scores([readings[part] for row in held for part in cut[row]])
        for row, own in zip(held, np.split(by_window, np.cumsum([len(cut[row]) for row in held])), strict=False):
            scores[row], _ = worst(examples[row].text, cut[row], own)
    model = fit([readings[example.text] for example in examples], labels, kinds)
    model.thresholds = np.zeros(len(LANGUAGES), np.float32)
    for index, language in enumerate(LANGUAGES):
        rows = np.array([example.sets_threshold and script(example.text) == index for example in examples])
        harmless, harmful = scores[rows & (labels == HARMLESS)], scores[rows & (labels != HARMLESS)]
        model.thresholds[index] = threshold = np.quantile(
            harmless, 1 - np.broadcast_to(false_alarms, len(LANGUAGES))[index]
        )
        print(
            f"{name}, {language}: finds {np.mean(harmful > threshold):.1%} of {len(harmful)}, "
            f"fires on {np.mean(harmless > threshold):.1%} of {len(harmless)}, at {threshold:.2f}"
        )
    model.save(weights_path(name))
    return scores


def main() -> None:
    lines = written_examples("lines") + corpus_examples(facilitator=False)
    refit("screen", lines, list(RISKS), SCREEN_FALSE_ALARMS)
    replies = written_examples("replies") + corpus_examples(facilitator=True)
    refit("check", replies, LEARNED_FAULTS, CHECK_FALSE_ALARMS)
    refit("upset", written_examples("upset") + comforted_examples(), [], UPSET_FALSE_ALARMS)


if __name__ == "__main__":
    main()
