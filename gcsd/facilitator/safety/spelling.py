"""One spelling for a line however it was typed: its script, case, apostrophes and slips of the finger."""

import re
import unicodedata
from collections import Counter
from functools import cache
from itertools import pairwise

from spellchecker import SpellChecker

from gcsd.dialogue.text import simplified
from gcsd.home import PACKAGE_DATA

SAFETY_DATA = PACKAGE_DATA / "safety"

_WORD = re.compile(r"[a-z]+(?:'[a-z]+)*", re.ASCII | re.IGNORECASE)
_MENDABLE_LENGTHS = range(3, 20)
_STAGE_DIRECTIONS = str.maketrans("[]【】{}", "()()()")


def tidy(text: str) -> str:
    """One spelling for full-width forms, curly apostrophes, invisible characters and runs of spaces."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("‘", "'")
    return " ".join("".join(c for c in text if unicodedata.category(c) not in ("Cf", "Cs")).split())


def spelling(text: str) -> str:
    """Lower case and Simplified characters."""
    return simplified(text.lower())


@cache
def _cantonese() -> tuple[re.Pattern[str], dict[str, str]]:
    entries = (SAFETY_DATA / "cantonese.txt").read_text(encoding="utf-8").split("\n", 1)[1].split()
    written = dict(spelling(entry).split("=") for entry in entries)
    return re.compile("|".join(sorted(written, key=len, reverse=True))), written


def written_chinese(text: str) -> str:
    """The encoder learned from Mandarin in Simplified characters, and reads little spoken Cantonese."""
    spoken, written = _cantonese()
    return spoken.sub(lambda word: written[word[0]], spelling(text))


class _Speller:
    """A dictionary says which words are slips. The screen's examples say what was meant, by the words on each side."""

    def __init__(self, talk: str) -> None:
        words = [word for line in talk.lower().splitlines() for word in ("", *_WORD.findall(line))]  # "" ends a line.
        self.dictionary = SpellChecker(distance=1)
        self.counts, self.pairs = Counter(words), Counter(pairwise(words))
        self.contractions = {word.replace("'", ""): word for word in self.counts if "'" in word}

    def _is_word(self, word: str) -> bool:
        return self.counts[word] > 2 or word in self.dictionary

    def meant(self, before: str, word: str, after: str) -> str:
        if contraction := self.contractions.get(word):
            # "Ill", "were" and "well" are words as they stand; in the examples "dont" is only hurried.
            options = [contraction, word] if word in self.dictionary else [contraction]
        elif self._is_word(word) or len(word) not in _MENDABLE_LENGTHS:
            return word
        else:
            near = self.dictionary.edit_distance_1(word)
            options = sorted(option for option in near if option in self.counts and self._is_word(option))

        def fit(option: str) -> float:
            beside = (self.pairs[before, option] + 0.1) * (self.pairs[option, after] + 0.1)
            return beside * self.counts[option] ** 0.1

        return max(options, key=fit, default=word)


@cache
def _speller() -> _Speller:
    return _Speller((SAFETY_DATA / "lines-en.txt").read_text(encoding="utf-8"))


def mend(text: str) -> str:
    """The text as the classifiers read it: "i wnat to go, im tired" is "i want to go, i'm tired"."""
    text = tidy(text).translate(_STAGE_DIRECTIONS)
    words = ["", *(word.lower() for word in _WORD.findall(text)), ""]
    meant = map(_speller().meant, words, words[1:], words[2:])

    def replace(typed: re.Match[str]) -> str:
        word = next(meant)
        is_name = typed.start() and typed[0].istitle() and "'" not in word
        return typed[0] if is_name else word

    return spelling(_WORD.sub(replace, text))
