"""A support vector machine over a sentence's meaning (RBF kernel) and its wording (linear kernel)."""

import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.sparse import csr_array, hstack

from gcsd.dialogue.text import units
from gcsd.facilitator.safety import encoder
from gcsd.facilitator.safety.concepts import concepts, spelling
from gcsd.facilitator.safety.encoder import SAFETY_DATA, Floats

# Chosen by cross-validation.
SHARPNESS = 2.5
NGRAM_WEIGHT = 0.4
CONCEPT_WEIGHT = 0.45


def _hashes(terms: Sequence[str]) -> NDArray[np.uint32]:
    return np.unique(np.array([zlib.crc32(term.encode()) for term in terms], np.uint32))


def _ngrams(text: str) -> list[str]:
    words = units(spelling(text))
    padded = [f"<{word}>" for word in words if word.isascii()]  # Parts of words survive typing slips.
    parts = [f"#{word[start : start + 4]}" for word in padded for start in range(len(word) - 3)]
    return [*words, *map(" ".join, pairwise(words)), *parts]


def _concept_pairs(text: str) -> list[str]:
    found = concepts(text)
    return ["any", *found, *map("+".join, combinations(found, 2))]


@dataclass(frozen=True)
class Reading:
    """All that the classifier knows of one text."""

    meaning: Floats
    ngrams: NDArray[np.uint32]
    concepts: NDArray[np.uint32]


def read(texts: Sequence[str]) -> list[Reading]:
    return [
        Reading(meaning.ravel(), _hashes(_ngrams(text)), _hashes(_concept_pairs(text)))
        for text, meaning in zip(texts, encoder.embed(texts), strict=True)
    ]


def tf_idf(rows: Sequence[NDArray[np.uint32]], terms: NDArray[np.uint32], idf: Floats) -> csr_array:
    """Rows of unit length over the sorted `terms`; other terms are dropped."""
    places = [np.searchsorted(terms, row) % len(terms) for row in rows]
    columns = [place[terms[place] == row] for place, row in zip(places, rows, strict=True)]
    values = [idf[found] / np.linalg.norm(idf[found]) for found in columns]
    starts = np.cumsum([0, *map(len, columns)])
    return csr_array((np.concatenate(values), np.concatenate(columns), starts), shape=(len(rows), len(terms)))


def rbf(left: Floats, right: Floats) -> Floats:
    return np.exp(SHARPNESS * (left @ right.T - 1))


@dataclass
class Classifier:
    """Head 0 says whether anything is wrong; each other head tells one kind from all else."""

    centre: Floats  # [features]
    projection: Floats  # [features, components]
    ngram_terms: NDArray[np.uint32]
    ngram_idf: Floats
    concept_terms: NDArray[np.uint32]
    concept_idf: Floats
    support: Floats  # [support vectors, components]
    support_weights: Floats  # [support vectors, heads]
    term_weights: Floats  # [n-grams and concepts, heads]
    bias: Floats  # [heads]
    thresholds: Floats  # [languages]

    def meanings(self, readings: Sequence[Reading]) -> Floats:
        vectors = (np.stack([reading.meaning for reading in readings]) - self.centre) @ self.projection
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def wordings(self, readings: Sequence[Reading]) -> csr_array:
        ngrams = tf_idf([reading.ngrams for reading in readings], self.ngram_terms, self.ngram_idf)
        pairs = tf_idf([reading.concepts for reading in readings], self.concept_terms, self.concept_idf)
        return hstack([ngrams * NGRAM_WEIGHT, pairs * CONCEPT_WEIGHT], format="csr")

    def scores(self, readings: Sequence[Reading]) -> Floats:
        """[readings, heads]"""
        by_meaning = rbf(self.meanings(readings), self.support) @ self.support_weights
        return by_meaning + self.wordings(readings) @ self.term_weights + self.bias

    def save(self, path: Path) -> None:
        large = ("projection", "support")
        arrays = {name: array.astype(np.float16) if name in large else array for name, array in asdict(self).items()}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays: dict[str, Any] = load_file(path)
        return cls(**{name: a if a.dtype == np.uint32 else a.astype(np.float32) for name, a in arrays.items()})


def weights_path(name: str) -> Path:
    return SAFETY_DATA / f"{name}.safetensors"


@cache
def fitted(name: str) -> Classifier:
    return Classifier.load(weights_path(name))
